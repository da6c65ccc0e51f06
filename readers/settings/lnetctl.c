// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/lnetctl.h"

#include "model/nid.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const sections[] = { "net",	   "ip2nets",  "global", "route",      "peer",
					"routing", "buffers",  "numa",	 "statistics", "udsp",
					"ping",	   "discover", "show",	 NULL };

const struct yaml_options lnetctl_yaml_options = { .max_size = CONFIG_MAX_SIZE,
						   .allow_duplicates = true,
						   .keys = sections };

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

struct reading {
	struct config *config;
	const char *file;
	struct lnd_error *why;
};

static bool is_one_of(const char *key, const char *const *keys)
{
	while (*keys && strcmp(key, *keys) != 0)
		keys++;
	return *keys;
}

bool lnetctl_starts_section(const char *line)
{
	char key[16];
	size_t len;

	line += strspn(line, " \t");
	len = strcspn(line, ": \t");
	snprintf(key, sizeof(key), "%.*s", (int)len, line);
	line += len + strspn(line + len, " \t");
	return *line == ':' && strchr("#[{", line[1 + strspn(line + 1, " \t")]) &&
	       is_one_of(key, sections);
}

static struct place place_of(const struct reading *r, const struct yaml *value)
{
	return (struct place){ r->file, value->line };
}

static void note_unknown(const struct reading *r, const struct yaml *value, const char *const *keys,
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

static int read_number(const struct reading *r, const struct yaml *value, enum param_id id,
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

static void note_empty(const struct reading *r, const struct yaml *value)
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

static int read_setting(const struct reading *r, const struct yaml *value, enum param_id id,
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
static int refuse_repeat(const struct reading *r, const struct yaml *map, const struct yaml *value)
{
	const struct yaml *first = yaml_get(map, value->key);

	if (first == value || !*first->text || !*value->text || !strcmp(first->text, value->text))
		return 0;
	return yaml_fail(value, r->why, "'%s' is given twice, here and on line %u; keep one",
			 value->key, first->line);
}

static int read_settings(const struct reading *r, const struct yaml *map, enum module module,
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

static void note_status(const struct reading *r, const struct yaml *ni, const char *name)
{
	const struct yaml *status = yaml_get(ni, "status");
	const struct yaml *fatal = yaml_get(yaml_get(ni, "health stats"), "fatal_error");
	bool down = status && !strcasecmp(status->text, "down");

	if (down && fatal && !strcmp(fatal->text, "0"))
		config_note(
			r->config, SEVERITY_WARNING, "ni-down", place_of(r, status),
			"%s shows as down although its fatal flag is clear; Lustre can leave the status so after a link has come back",
			name);
	else if (down || (fatal && !strcmp(fatal->text, "1")))
		config_note(r->config, SEVERITY_WARNING, "ni-down",
			    place_of(r, down ? status : fatal),
			    "%s was down when this was written: its link or its device had failed",
			    name);
}

static int read_addresses(const struct reading *r, const struct yaml *ni, struct config_net *net)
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

static void note_unread_hiw(const struct reading *r, const struct yaml *ni, const struct yaml *map)
{
	const struct yaml *hiw = yaml_get(map, "peercredits_hiw");

	if (hiw && r->config->release < 16 && !yaml_get(ni, "status"))
		config_note(
			r->config, SEVERITY_INFO, "assumed", place_of(r, hiw),
			"'lnetctl import' does not read peercredits_hiw before 2.16; it holds only if ko2iblnd's peer_credits_hiw agrees");
}

/* An NI, or a net: before Multi-Rail they were one, and lnet.conf still allows that. */
static int read_ni(const struct reading *r, const struct yaml *ni, struct config_net *net)
{
	if (ni->kind == YAML_EMPTY)
		return 0;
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
		} else if (!strcmp(value->key, "local NI(s)")) {
			if (value->kind != YAML_EMPTY && yaml_expect(value, YAML_LIST, r->why))
				return -EINVAL;
			for (const struct yaml *item = value->first; item; item = item->next)
				if (read_ni(r, item, net))
					return -EINVAL;
		}
	}
	return 0;
}

static int read_net(const struct reading *r, const struct yaml *item)
{
	static const char *const keys[] = { "net type", "net", "net-spec" };
	const struct yaml *name = NULL;
	struct config_net *net;
	struct lnd_error why;
	uint32_t id;

	for (size_t i = 0; !name && i < ARRAY_SIZE(keys); i++)
		name = yaml_get(item, keys[i]);
	if (!name)
		return yaml_fail(item, r->why,
				 "this net has no 'net type', as in '- net type: o2ib'");
	if (lnd_net_parse(name->text, &id, &why))
		return yaml_fail(name, r->why, "%s", why.text);
	if (id == nid_net(LND_NID_LO))
		return 0;
	net = config_add_net(r->config, id, place_of(r, name));
	return net ? read_ni(r, item, net) : 0;
}

static int read_section(const struct reading *r, const struct yaml *section)
{
	bool nets = !strcmp(section->key, "net") || !strcmp(section->key, "ip2nets");
	uint32_t id;

	if (!is_one_of(section->key, sections))
		note_unknown(r, section, sections, MODULE_OTHER);
	if (!strcmp(section->key, "global")) {
		r->config->has_settings = true;
		return read_settings(r, section, MODULE_LNET, r->config->options);
	}
	if (nets && section->kind != YAML_EMPTY && yaml_expect(section, YAML_LIST, r->why))
		return -EINVAL;
	r->config->has_settings |= nets;
	for (const struct yaml *item = section->first; item; item = item->next) {
		const struct yaml *routed =
			strcmp(section->key, "route") ? NULL : yaml_get(item, "net");

		if (nets && item->kind != YAML_EMPTY && read_net(r, item))
			return -EINVAL;
		if (routed && !lnd_net_parse(routed->text, &id, NULL))
			config_add_route(r->config, id);
	}
	return 0;
}

int lnetctl_read(struct config *config, const struct yaml *root, const char *file,
		 struct lnd_error *why)
{
	const struct reading reading = { config, file, why };

	if (yaml_expect(root, YAML_MAP, why))
		return -EINVAL;
	for (const struct yaml *section = root->first; section; section = section->next)
		if (read_section(&reading, section))
			return -EINVAL;
	return 0;
}
