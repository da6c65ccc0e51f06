// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/lnetctl.h"

#include "model/nid.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static const char *const global_keys[] = {
	"numa_range",  "max_intf",	     "max_interfaces",		"drop_asym_route",
	"lnd_timeout", "router_sensitivity", "max_recovery_ping_count", "seq_no",
	NULL
};

struct reader {
	struct config *config;
	struct config_net *net; /* whose NIs come next; NULL to pass them over */
	enum tri on_router;
	const char *file;
	struct lnd_error *why;
};

static bool is_one_of(const char *key, const char *const *keys)
{
	while (*keys && strcmp(key, *keys) != 0)
		keys++;
	return *keys;
}

static struct place place_of(const struct reader *r, const struct yaml *value)
{
	return (struct place){ r->file, value->line };
}

static void note_unknown(const struct reader *r, const struct yaml *value, const char *const *keys,
			 enum module module)
{
	struct guess guess = { .word = value->key };
	const char *exact = NULL;

	while (keys && *keys)
		guess_offer(&guess, *keys++);
	for (const struct param *param = config_params; param->name; param++) {
		if (param->module != module)
			continue;
		if (param->yaml_key)
			guess_offer(&guess, param->yaml_key);
		if (!strcmp(param->name, value->key))
			exact = param->yaml_key ? param->yaml_key : "";
	}
	if (exact && !*exact)
		config_note(r->config, SEVERITY_WARNING, "unknown-option", place_of(r, value),
			    "%s has no effect here: it is an option of the %s module only",
			    value->key, module_names[module]);
	else if (exact || guess.best)
		config_note(r->config, SEVERITY_WARNING, "unknown-option", place_of(r, value),
			    "lnetctl has no key '%.64s', so it has no effect; did you mean %s?",
			    value->key, exact ? exact : guess.best);
	else
		config_note(r->config, SEVERITY_WARNING, "unknown-option", place_of(r, value),
			    "lnetctl has no key '%.64s' here, so it has no effect", value->key);
}

static const struct param *param_with_key(enum module module, const char *key)
{
	for (const struct param *param = config_params; param->name; param++)
		if (param->module == module && param->yaml_key && !strcmp(param->yaml_key, key))
			return param;
	return NULL;
}

static int read_number(const struct reader *r, const struct yaml *value, enum param_id id,
		       int32_t *out)
{
	bool is_flag = id == PARAM_map_on_demand || id == PARAM_fmr_cache ||
		       id == PARAM_lnet_peer_discovery_disabled;
	char *end;
	long number = strtol(value->text, &end, strncasecmp(value->text, "0x", 2) ? 10 : 16);
	bool flag;

	if (end != value->text && !*end && number >= INT32_MIN && number <= INT32_MAX)
		*out = number;
	else if (is_flag && !yaml_bool(value, &flag, NULL))
		*out = flag;
	else
		return yaml_fail(value, r->why, "%s must be a whole number%s, not '%.40s'",
				 value->key, is_flag ? ", true or false" : "", value->text);
	if (id == PARAM_lnet_peer_discovery_disabled)
		*out = !*out;
	return 0;
}

static void note_empty(const struct reader *r, const struct yaml *value)
{
	config_note(r->config, SEVERITY_WARNING, "no-effect", place_of(r, value),
		    "%s has no value, and is taken as left out; give it one, or delete the line",
		    value->key);
}

/* lnetctl's way to say "as the module has it". */
static bool means_default(enum param_id id, int32_t value)
{
	if (config_params[id].module == MODULE_LNET || id == PARAM_map_on_demand)
		return false;
	if (id == PARAM_peer_timeout || id == PARAM_peer_buffer_credits || id == PARAM_tos)
		return value < 0;
	return value <= 0;
}

static int read_setting(const struct reader *r, const struct yaml *value, enum param_id id,
			struct setting *setting)
{
	int32_t number = 0;

	if (value->kind == YAML_EMPTY) {
		note_empty(r, value);
		return 0;
	}
	if (read_number(r, value, id, &number))
		return -EINVAL;
	if (means_default(id, number))
		return 0;
	if (!setting->place.file || config_params[id].module == MODULE_LNET)
		*setting = (struct setting){ number, number, place_of(r, value) };
	else if (setting->asked != number)
		config_note(
			r->config, SEVERITY_WARNING, "conflict", place_of(r, value),
			"%s is %d here but %d at %.150s:%u, for the same net; the first is used here, and LNet keeps credits per net",
			value->key, number, setting->asked, setting->place.file,
			setting->place.line);
	return 0;
}

/* Two values under one key: lnetctl's releases differ on which one wins. */
static int refuse_repeat(const struct reader *r, const struct yaml *map, const struct yaml *value)
{
	const struct yaml *first = yaml_get(map, value->key);

	if (first == value || !*first->text || !*value->text || !strcmp(first->text, value->text))
		return 0;
	return yaml_fail(value, r->why, "'%s' is given twice, here and on line %u; keep one",
			 value->key, first->line);
}

static int read_settings(const struct reader *r, const struct yaml *map, enum module module,
			 struct setting *settings)
{
	const char *const *others = module == MODULE_LNET ? global_keys : NULL;
	size_t known = 0;

	if (map->kind != YAML_EMPTY && yaml_expect(map, YAML_MAP, r->why))
		return -EINVAL;
	for (const struct yaml *value = map->first; value; value = value->next) {
		const struct param *param = param_with_key(module, value->key);

		if (param && ++known > PARAM_COUNT)
			return yaml_fail(value, r->why, "'%s' holds its keys many times over",
					 map->key);
		if (param && (refuse_repeat(r, map, value) ||
			      read_setting(r, value, param - config_params,
					   &settings[param - config_params])))
			return -EINVAL;
		if (param || (others && is_one_of(value->key, others)) ||
		    !strcmp(value->key, "CPT"))
			continue;
		if (strcmp(value->key, "lnd tunables") != 0)
			note_unknown(r, value, others, module);
		else if (read_settings(r, value, module, settings))
			return -EINVAL;
	}
	return 0;
}

static void note_status(const struct reader *r, const struct yaml *entry, const char *name)
{
	static const char *const troubles[] = {
		[NI_TROUBLE_UNKNOWN] =
			"was down when this was written; 'lnetctl net show -v 3' tells why",
		[NI_TROUBLE_LINK] =
			"was down when this was written: its link or its device had failed",
		[NI_TROUBLE_HEALTH] =
			"was down when this was written: its sends had failed until its health was 0",
		[NI_TROUBLE_SILENCE] =
			"was down when this was written: no node on its net had pinged this router",
		[NI_TROUBLE_STUCK] =
			"shows as down although its fatal flag is clear; Lustre can leave the status so after a link has come back",
	};
	struct ni_state ni = { .on_router = r->on_router };

	lnetctl_ni_state(entry, &ni);
	if (ni_is_usable(&ni) == TRI_FALSE)
		config_note(r->config, SEVERITY_WARNING, "ni-down",
			    place_of(r, yaml_get(entry, "status") ?: entry), "%s %s", name,
			    troubles[ni_why_down(&ni)]);
}

static int read_addresses(const struct reader *r, const struct yaml *ni, struct config_net *net)
{
	const struct yaml *name = yaml_get(ni, "nid"), *netdevs = yaml_get(ni, "interfaces");
	struct lnd_error why;
	lnd_nid_t nid = 0;

	/* Other kinds of net may have IPv6 NIDs. */
	if (name && *name->text && nid_parse(name->text, &nid, &why) && config_net_is_o2ib(net))
		return yaml_fail(name, r->why, "%s", why.text);
	if (nid && nid_net(nid) != net->id)
		return yaml_fail(name, r->why, "%s is listed under net %s; make the two agree",
				 name->text, config_net_name(net->id).text);
	if (nid)
		note_status(r, ni, name->text);
	if (netdevs && netdevs->kind == YAML_SCALAR)
		config_add_ni(r->config, net, netdevs->text, nid);
	else if (nid && !yaml_first(netdevs))
		config_add_ni(r->config, net, "", nid);
	for (const struct yaml *netdev = yaml_first(netdevs); netdev; netdev = netdev->next) {
		if (*netdev->text || nid)
			config_add_ni(r->config, net, netdev->text, nid);
		nid = 0;
	}
	return 0;
}

static void note_unread_hiw(const struct reader *r, const struct yaml *ni, const struct yaml *map)
{
	const struct yaml *hiw = yaml_get(map, "peercredits_hiw");

	if (hiw && r->config->release < 16 && !yaml_get(ni, "status"))
		config_note(
			r->config, SEVERITY_INFO, "assumed", place_of(r, hiw),
			"'lnetctl import' does not read peercredits_hiw before 2.16; it holds only if ko2iblnd's peer_credits_hiw agrees");
}

/* An NI, or a net: before Multi-Rail they were one, and lnet.conf still allows that. */
static int read_ni(const struct reader *r, const struct yaml *ni, struct config_net *net)
{
	if (yaml_expect(ni, YAML_MAP, r->why) || read_addresses(r, ni, net))
		return -EINVAL;
	for (const struct yaml *value = ni->first; value; value = value->next) {
		bool tunables =
			!strcmp(value->key, "tunables") || !strcmp(value->key, "lnd tunables");

		if (tunables && config_net_is_o2ib(net)) {
			note_unread_hiw(r, ni, value);
			if (read_settings(r, value, MODULE_O2IBLND, net->settings))
				return -EINVAL;
		} else if (param_with_key(MODULE_O2IBLND, value->key)) {
			config_note(
				r->config, SEVERITY_WARNING, "no-effect", place_of(r, value),
				"%s has no effect here; indent it under 'tunables' or 'lnd tunables'",
				value->key);
		} else if (!is_one_of(value->key, ni_keys)) {
			note_unknown(r, value, ni_keys, MODULE_OTHER);
		} else if (!strcmp(value->key, "local NI(s)") && value->kind != YAML_EMPTY &&
			   yaml_expect(value, YAML_LIST, r->why)) {
			return -EINVAL;
		}
	}
	return 0;
}

static int read_net(struct reader *r, const struct yaml *item)
{
	static const char *const keys[] = { "net type", "net", "net-spec" };
	const struct yaml *name = NULL;
	struct lnd_error why;
	uint32_t id;

	for (size_t i = 0; !name && i < ARRAY_SIZE(keys); i++)
		name = yaml_get(item, keys[i]);
	if (!name)
		return yaml_fail(item, r->why,
				 "this net has no 'net type', as in '- net type: o2ib'");
	if (lnd_net_parse(name->text, &id, &why))
		return yaml_fail(name, r->why, "%s", why.text);
	r->net =
		id == nid_net(LND_NID_LO) ? NULL : config_add_net(r->config, id, place_of(r, name));
	return r->net ? read_ni(r, item, r->net) : 0;
}

static int read_section(const struct reader *r, const struct yaml *section)
{
	bool nets = !strcmp(section->key, "net") || !strcmp(section->key, "ip2nets");
	bool global = !strcmp(section->key, "global");

	if (!is_one_of(section->key, lnetctl_yaml_options.keys))
		note_unknown(r, section, lnetctl_yaml_options.keys, MODULE_OTHER);
	r->config->has_settings |= nets || global;
	if (global)
		return read_settings(r, section, MODULE_LNET, r->config->options);
	return nets && section->kind != YAML_EMPTY ? yaml_expect(section, YAML_LIST, r->why) : 0;
}

static int read_part(enum lnetctl_part part, const struct yaml *entry, void *context)
{
	const struct yaml *routed = part == LNETCTL_ROUTE ? yaml_get(entry, "net") : NULL;
	struct reader *r = context;
	uint32_t id;

	if (part == LNETCTL_SECTION)
		return read_section(r, entry);
	if (part == LNETCTL_NET)
		return read_net(r, entry);
	if (part == LNETCTL_NI && r->net)
		return read_ni(r, entry, r->net);
	if (routed && !lnd_net_parse(routed->text, &id, NULL))
		config_add_route(r->config, id);
	return 0;
}

int lnetctl_read(struct config *config, const struct yaml *root, const char *file,
		 struct lnd_error *why)
{
	struct reader reader = { config, NULL, lnetctl_forwards(root), file, why };

	return yaml_expect(root, YAML_MAP, why) ?: lnetctl_walk(root, read_part, &reader);
}
