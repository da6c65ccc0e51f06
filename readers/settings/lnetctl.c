// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The sections of lnetctl's YAML, and "global". */
#include "readers/settings/import.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>

/* Before 2.16 they are set in this order, whatever the file's. */
static const char *const global_keys[] = {
	"max_interfaces",     "numa_range",	     "discovery",	   "drop_asym_route",
	"retry_count",	      "transaction_timeout", "health_sensitivity", "recovery_interval",
	"router_sensitivity", "response_tracking",   "recovery_limit",	   NULL
};

static const char *const other_global_keys[] = { "max_intf", "lnd_timeout",
						 "max_recovery_ping_count", "seq_no", NULL };

static int set_global(struct import *im, const struct yaml *value)
{
	const struct param *param = param_with_key(MODULE_LNET, value->key);
	struct place place = import_place(im, value);
	const char *refusal = NULL;
	int32_t number = 0;

	if (value->kind == YAML_EMPTY) {
		import_note_empty(im, value);
		return 0;
	}
	if (import_number(im, value, &number))
		return -EINVAL;
	if (import_refuses_number(im, value, false))
		return 0;
	if (param == &config_params[PARAM_lnet_peer_discovery_disabled])
		number = !number;
	if (im->file->is_listing && number >= param->least)
		im->config->options[param - config_params] =
			(struct setting){ .value = number, .asked = number, .place = place };
	else if (param->since <= im->config->release)
		refusal = config_set_option(im->config, param, number, place);
	return refusal ?
		       import_fail(im, value, "%s cannot be %d: %s", value->key, number, refusal) :
		       0;
}

static int read_global(struct import *im, const struct yaml *section)
{
	int err = yaml_expect(section, YAML_MAP, im->why);

	for (const struct yaml *value = section->first; !err && value && !im->stopped;
	     value = value->next) {
		if (param_with_key(MODULE_LNET, value->key)) {
			err = import_refuse_repeat(im, section, value);
			if (!err && !import_is_old(im))
				err = set_global(im, value);
		} else if (!import_key_is_in(value->key, other_global_keys)) {
			import_note_unknown(im, value, other_global_keys, MODULE_LNET);
			if (!im->file->is_listing && !import_is_old(im))
				import_fail(im, value, "it does not know this key");
		}
	}
	for (const char *const *key = global_keys; !err && import_is_old(im) && *key; key++)
		if (yaml_get(section, *key))
			err = set_global(im, yaml_get(section, *key));
	return err;
}

static int read_nets(struct import *im, const struct yaml *section, bool are_rules)
{
	size_t before = im->config->net_count;
	int err = yaml_expect(section, YAML_LIST, im->why);

	if (!err && section->count > CONFIG_MAX_ROUTES)
		return yaml_fail(section, im->why, "more than the limit of %d entries",
				 CONFIG_MAX_ROUTES);
	for (const struct yaml *entry = section->first; !err && entry && !im->stopped;
	     entry = entry->next)
		if (entry->kind != YAML_EMPTY)
			err = yaml_expect(entry, YAML_MAP, im->why) ?:
				      import_net(im, entry, are_rules);
	if (err || !are_rules || im->stopped)
		return err;
	if (im->config->net_count == before && im->config->release >= 17)
		return import_fail(im, section, "no rule matches an address of the node");
	if (!im->config->address_count) {
		im->config->nets_assumed = im->config->net_count > before + 1;
		config_note(
			im->config, SEVERITY_INFO, "assumed", import_place(im, section),
			"which nets of ip2nets apply depends on the node's addresses; all are taken to. Add the output of 'ip address' to know");
	}
	return 0;
}

static void refuse_section(struct import *im, const struct yaml *section)
{
	import_note_unknown(im, section, lnetctl_yaml_options.keys, MODULE_OTHER);
	if (im->file->is_listing)
		return;
	im->stopped = true;
	import_fail(im, section, "it does not know this section");
}

/* Before 2.16 only the start of a section's name counts, so "routes" does for "route". */
static const char *name_of(const struct import *im, const struct yaml *section)
{
	for (const char *const *key = lnetctl_yaml_options.keys; import_is_old(im) && *key; key++)
		if (!strncmp(section->key, *key, strlen(*key)))
			return *key;
	return section->key;
}

static int read_section(struct import *im, const struct yaml *section)
{
	static const char *const unsure_in_2_16[] = { "ip2nets", "routing", "buffers", NULL };
	const char *key = name_of(im, section);

	if (!import_key_is_in(key, lnetctl_yaml_options.keys))
		refuse_section(im, section);
	if (section->kind == YAML_EMPTY)
		return 0;
	im->config->has_settings = true;
	if (!strcmp(key, "udsp"))
		config_note(im->config, SEVERITY_INFO, "not-checked", import_place(im, section),
			    "selection policies are not checked");
	if (im->config->release == 16 && !im->file->is_listing &&
	    import_key_is_in(key, unsure_in_2_16))
		config_note(
			im->config, SEVERITY_WARNING, "not-checked", import_place(im, section),
			"2.16's import has no reader for '%s', and may refuse it; it is taken as 2.17 takes it",
			key);
	if (!strcmp(key, "routing"))
		import_routing(im, section);
	if (!strcmp(key, "net") || !strcmp(key, "ip2nets"))
		return read_nets(im, section, *key == 'i');
	return !strcmp(key, "global")  ? read_global(im, section) :
	       !strcmp(key, "route")   ? import_routes(im, section) :
	       !strcmp(key, "buffers") ? import_buffers(im, section) :
	       !strcmp(key, "peer")    ? import_peers(im, section) :
					 0;
}

static int find_mark(enum lnetctl_part part, const struct yaml *entry, void *context)
{
	(void)context;
	if (part == LNETCTL_SECTION)
		return yaml_get(entry, "lnd_timeout") != NULL;
	return yaml_get(entry, part == LNETCTL_ROUTE ? "state" : "status") != NULL;
}

bool lnetctl_is_listing(const struct yaml *root)
{
	return lnetctl_walk(root, find_mark, NULL);
}

int lnetctl_read(struct config *config, const struct lnetctl_file *file, struct lnd_error *why)
{
	struct import im = { config, file, false, why };
	int err = yaml_expect(file->yaml.root, YAML_MAP, why);

	for (const struct yaml *section = file->yaml.root->first; !err && section && !im.stopped;
	     section = section->next)
		err = read_section(&im, section);
	return err;
}
