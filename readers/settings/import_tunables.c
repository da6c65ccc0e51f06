// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which of a net's tunables each release's import takes, and from where. */
#include "readers/settings/import.h"

#include <errno.h>
#include <string.h>

#define COMMON "tunables"
#define OWN    "lnd tunables"

/* Keys of a net or an NI that hold no setting. */
static const char *const ni_keys[] = {
	"net",		 "net type",	 "net-spec",
	"ip-range",	 "local NI(s)",	 "nid",
	"status",	 "interfaces",	 "tunables",
	"lnd tunables",	 "CPT",		 "dev cpt",
	"statistics",	 "sent_stats",	 "received_stats",
	"dropped_stats", "health stats", "udsp info",
	"tcp bonding",	 "seq_no",	 NULL,
};

struct choice {
	struct import *im;
	struct config_net *net;
	enum module module;
	const struct yaml *values[PARAM_COUNT];
};

typedef int key_visitor(struct choice *c, const struct yaml *block, const struct yaml *value);

static const char *block_of(enum param_id id)
{
	return id == PARAM_peer_timeout || id == PARAM_peer_credits ||
			       id == PARAM_peer_buffer_credits || id == PARAM_credits ?
		       COMMON :
		       OWN;
}

/* PARAM_COUNT if it is no tunable of this net's. */
static enum param_id id_of(const struct choice *c, const char *key)
{
	const struct param *param = param_with_key(MODULE_O2IBLND, key);

	return param && param_on(c->module, param - config_params) ? param - config_params :
								     PARAM_COUNT;
}

static bool import_reads(const struct choice *c, enum param_id id)
{
	int release = c->im->config->release;

	if (id == PARAM_timeout || param_on(c->module, id)->since > release)
		return false;
	if (release >= 17)
		return !strcmp(block_of(id), COMMON) || id == PARAM_conns_per_peer ||
		       id == PARAM_tos;
	return id != (release == 16 ? PARAM_map_on_demand : PARAM_peer_credits_hiw);
}

static int visit_block(struct choice *c, const struct yaml *block, key_visitor *visit)
{
	int err = block->kind == YAML_EMPTY ? 0 : yaml_expect(block, YAML_MAP, c->im->why);

	for (const struct yaml *value = block->first; !err && value; value = value->next)
		err = strcmp(value->key, OWN) ? visit(c, block, value) :
						visit_block(c, value, visit);
	return err;
}

/* An NI, or a net: before Multi-Rail they were one. A key outside the blocks has a NULL block. */
static int visit_keys(struct choice *c, const struct yaml *entry, key_visitor *visit)
{
	int err = entry->kind == YAML_EMPTY ? 0 : yaml_expect(entry, YAML_MAP, c->im->why);

	for (const struct yaml *value = entry->first; !err && value; value = value->next) {
		if (!strcmp(value->key, COMMON) || !strcmp(value->key, OWN)) {
			err = visit_block(c, value, visit);
		} else if (strcmp(value->key, "local NI(s)") != 0) {
			err = visit(c, NULL, value);
		} else if (value->kind != YAML_EMPTY) {
			err = yaml_expect(value, YAML_LIST, c->im->why);
			for (const struct yaml *ni = value->first; !err && ni; ni = ni->next)
				err = visit_keys(c, ni, visit);
		}
	}
	return err;
}

/* 2.17 gathers the blocks of all of a net's NIs into one, so there the last value wins. */
static int choose(struct choice *c, const struct yaml *block, const struct yaml *value)
{
	enum param_id id = id_of(c, value->key);
	bool imported = c->net->imported;

	if (!block || id == PARAM_COUNT || value->kind == YAML_EMPTY ||
	    (imported && (!import_reads(c, id) || strcmp(block->key, block_of(id)) != 0)))
		return 0;
	if (!c->values[id] || (imported && c->im->config->release >= 17))
		c->values[id] = value;
	return 0;
}

/* lnetctl's way to say "as the module has it". */
static bool means_default(enum param_id id, int32_t value)
{
	if (id == PARAM_peer_timeout || id == PARAM_tos || id == PARAM_map_on_demand)
		return value < 0;
	return value <= 0;
}

static void leave_out(const struct choice *c, enum param_id id, int32_t value,
		      const struct yaml *block)
{
	if (param_on(c->module, id) && !c->net->settings[id].place.file)
		c->net->settings[id] =
			(struct setting){ value, value, import_place(c->im, block), true };
}

static int take_values(const struct choice *c)
{
	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		bool zero_counts = !c->net->imported && id == PARAM_peer_buffer_credits;
		int32_t number = 0;

		if (!c->values[id] || c->values[id]->kind == YAML_EMPTY)
			continue;
		if (import_number(c->im, c->values[id], &number))
			return -EINVAL;
		if (import_refuses_number(c->im, c->values[id], c->im->config->release == 16))
			return 0;
		if (!number && id == PARAM_peer_timeout && import_is_old(c->im))
			continue;
		if (!means_default(id, number) || (zero_counts && !number))
			c->net->settings[id] =
				(struct setting){ number, number,
						  import_place(c->im, c->values[id]), false };
	}
	return 0;
}

/* It sends the first blocks that it finds, whole, with a zero for each key that they lack. */
static int take_as_before_2_16(struct choice *c, const struct yaml *entry)
{
	const struct yaml *common = import_find(c->im, entry, COMMON);
	const struct yaml *own = common ? import_find(c->im, entry, OWN) : NULL;
	bool fills_zeros = c->im->config->release >= 14;

	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		const struct param *param = &config_params[id];
		const struct yaml *block = strcmp(block_of(id), COMMON) ? own : common;

		if (block && param->yaml_key && id_of(c, param->yaml_key) == id &&
		    import_reads(c, id))
			c->values[id] = import_find(c->im, block, param->yaml_key);
	}
	if (take_values(c))
		return -EINVAL;
	if (!common)
		return 0;
	leave_out(c, PARAM_peer_timeout, fills_zeros ? 180 : 0, common);
	leave_out(c, PARAM_peer_credits, fills_zeros ? 8 : 0, common);
	leave_out(c, PARAM_credits, fills_zeros ? 256 : 0, common);
	leave_out(c, PARAM_peer_buffer_credits, 0, common);
	leave_out(c, PARAM_concurrent_sends, 0, own ?: common);
	leave_out(c, PARAM_map_on_demand, c->im->config->release > 12, own ?: common);
	if (own && !c->values[PARAM_conns_per_peer])
		leave_out(c, PARAM_conns_per_peer, 1, own);
	else if (c->module == MODULE_SOCKLND)
		leave_out(c, PARAM_conns_per_peer, 0, common);
	return 0;
}

/* An export names every tunable, so most of those that import passes over lose nothing. */
static bool holds_anyway(const struct choice *c, enum param_id id, int32_t number)
{
	const struct config *config = c->im->config;
	const struct setting *given = &c->net->settings[PARAM_peer_credits];
	int32_t option = config_option(config, param_on(c->module, id));
	int32_t depth = given->place.file ? given->value : CONFIG_OPTION(config, peer_credits);

	if (c->net->settings[id].place.file)
		return number == c->net->settings[id].value;
	if (id == PARAM_peer_credits_hiw && option < depth / 2)
		return number == depth / 2;
	if (id == PARAM_concurrent_sends && !option)
		return number == depth;
	return number == option || id == PARAM_timeout || (id == PARAM_map_on_demand && option);
}

static void note_unused(const struct choice *c, const struct yaml *block, const struct yaml *value,
			enum param_id id)
{
	struct config *config = c->im->config;
	struct place place = import_place(c->im, value);

	if (c->net->imported && !import_reads(c, id))
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"%s has no effect: the import of 2.%d does not read it; set %s's option %s",
			value->key, config->release, module_names[c->module],
			param_on(c->module, id)->name);
	else if (!block || (c->net->imported && strcmp(block->key, block_of(id)) != 0))
		config_note(config, SEVERITY_WARNING, "no-effect", place,
			    "%s has no effect here: import reads it only under '%s'", value->key,
			    block_of(id));
	else if (c->values[id])
		config_note(
			config, SEVERITY_WARNING, "conflict", place,
			"%s is %.20s here but %.20s on line %u, for the same net; that one is used",
			value->key, value->text, c->values[id]->text,
			import_place(c->im, c->values[id]).line);
	else
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"%s has no effect: before 2.16 import reads a net's first blocks only, and '" OWN
			"' only if there is '" COMMON "' too",
			value->key);
}

static void note_stranger(const struct choice *c, const struct yaml *block,
			  const struct yaml *value)
{
	static const char *const shown[] = { "CPT", "traffic_class_num", NULL };

	if (!block && !import_key_is_in(value->key, ni_keys))
		import_note_unknown(c->im, value, ni_keys, MODULE_OTHER);
	else if (block && c->module != MODULE_OTHER && !import_key_is_in(value->key, shown) &&
		 !(c->module == MODULE_KFILND && param_find(c->module, value->key)))
		import_note_unknown(c->im, value, NULL, c->module);
}

static int review(struct choice *c, const struct yaml *block, const struct yaml *value)
{
	enum param_id id = id_of(c, value->key);
	int32_t number = 0;

	if (c->net->imported && c->im->config->release == 16 && block &&
	    !strcmp(block->key, COMMON) && c->module != MODULE_OTHER &&
	    (id == PARAM_COUNT || strcmp(block_of(id), COMMON) != 0))
		return import_fail(c->im, value, "'%.64s' is no key of '" COMMON "'", value->key);
	if (id == PARAM_COUNT)
		note_stranger(c, block, value);
	else if (value->kind == YAML_EMPTY)
		import_note_empty(c->im, value);
	else if ((block && import_refuse_repeat(c->im, block, value)) ||
		 import_number(c->im, value, &number))
		return -EINVAL;
	/* 2.17 parses a value before it looks at the key, so even one that it ignores can stop it.
	 */
	else if (block && c->net->imported && c->im->config->release >= 17 &&
		 import_refuses_number(c->im, value, false))
		return 0;
	else if (c->values[id] != value && !holds_anyway(c, id, number) &&
		 !means_default(id, number))
		note_unused(c, block, value, id);
	return 0;
}

int import_tunables(struct import *im, const struct yaml *entry, struct config_net *net)
{
	struct choice c = { im, net, module_of_net(net->id), { 0 } };
	int err = import_is_old(im)		? take_as_before_2_16(&c, entry) :
		  visit_keys(&c, entry, choose) ?:
						  take_values(&c);

	return err ?: visit_keys(&c, entry, review);
}
