// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The routes, routing, buffers and peers of lnetctl's YAML. */
#include "readers/settings/import.h"
#include "util/table.h"

#include <errno.h>
#include <string.h>

#define MOST_GATEWAYS 128 /* in one entry's range */

static const char *const route_keys[] = {
	"net", "gateway", "hop", "priority", "health_sensitivity", "state", "type", "seq_no", NULL
};

struct adding {
	struct import *im;
	struct config_route route;
	size_t count;
};

static int add_gateway(void *context, char *word)
{
	struct adding *a = context;
	int err;

	if (++a->count > MOST_GATEWAYS || !gateway_parse(word, &a->route.gateway))
		return -EINVAL;
	err = config_add_route(a->im->config, &a->route);
	return err == -EINVAL || (!import_is_old(a->im) && !a->im->file->is_listing) ? err : 0;
}

static int read_number(struct import *im, const struct yaml *entry, const char *key, int32_t *out)
{
	const struct yaml *value = import_find(im, entry, key);

	if (!value || value->kind == YAML_EMPTY || import_refuses_number(im, value, true))
		return 0;
	return import_number(im, value, out);
}

/* Leaves @problem NULL if the route is added. */
static int read_route(struct import *im, const struct yaml *entry, const char **problem)
{
	const struct yaml *net = import_find(im, entry, "net");
	const struct yaml *gateway = import_find(im, entry, "gateway");
	struct adding a = { im, { .hops = -1, .place = import_place(im, entry) }, 0 };
	int32_t priority = 0;
	int err;

	for (const struct yaml *value = entry->first; value; value = value->next)
		if (!import_key_is_in(value->key, route_keys))
			import_note_unknown(im, value, route_keys, MODULE_OTHER);
	if (read_number(im, entry, "hop", &a.route.hops) ||
	    read_number(im, entry, "priority", &priority))
		return -EINVAL;
	if (im->stopped)
		return 0;
	a.route.priority = priority < 0 ? 0 : priority;
	if (!net || !gateway || lnd_net_parse(net->text, &a.route.net, NULL) ||
	    (!im->file->is_listing && !config_knows_net(im->config, a.route.net))) {
		*problem = "a route needs a 'net', such as o2ib1, and a 'gateway'";
		return 0;
	}
	if (strchr(gateway->text, '[') && !import_is_old(im)) {
		*problem = "from 2.16 a gateway cannot be a range; give each a route of its own";
		return 0;
	}
	err = brackets_expand(gateway->text, add_gateway, &a);
	*problem =
		err == -EEXIST	     ? "the net is local, or the route is there already" :
		err == -EHOSTUNREACH ? "the gateway is on no local net" :
		err ? "the gateway must be a NID on another net than the route's, and hop from 1 to 255" :
		      NULL;
	return 0;
}

int import_routes(struct import *im, const struct yaml *section)
{
	int err = yaml_expect(section, YAML_LIST, im->why);

	if (!err && section->count > CONFIG_MAX_ROUTES)
		return yaml_fail(section, im->why, "more than the limit of %d routes",
				 CONFIG_MAX_ROUTES);
	for (const struct yaml *entry = section->first; !err && entry && !im->stopped;
	     entry = entry->next) {
		const char *problem = NULL;

		if (entry->kind != YAML_EMPTY)
			err = yaml_expect(entry, YAML_MAP, im->why) ?:
								      read_route(im, entry, &problem);
		if (!problem)
			continue;
		if (im->file->is_listing)
			return yaml_fail(entry, im->why, "%s", problem);
		/* From 2.16 the kernel gets the section whole, and its answer is read at the end.
		 */
		config_note(im->config, SEVERITY_ERROR, "import-fails", import_place(im, entry),
			    "'lnetctl import' refuses this route%s: %s",
			    entry->next && !import_is_old(im) ? " and those after it" : "",
			    problem);
		if (!import_is_old(im))
			break;
	}
	return err;
}

/* Before 2.16 any number but 0 turns it on, and later only 1. */
static enum tri read_enable(struct import *im, const struct yaml *section)
{
	const struct yaml *value = yaml_get(section, "enable");
	int32_t number;

	if (im->file->is_listing)
		return lnetctl_forwards(im->file->yaml.root);
	for (const struct yaml *entry = section->first; entry; entry = entry->next)
		value = yaml_get(entry, "enable") ?: value;
	if (!value || import_refuses_number(im, value, true) ||
	    !import_parse_number(im, value, &number))
		return TRI_UNKNOWN;
	return number == 1 || (number && import_is_old(im)) ? TRI_TRUE : TRI_FALSE;
}

void import_routing(struct import *im, const struct yaml *section)
{
	struct config *config = im->config;
	const char *option = config_text(config, TEXT_forwarding);
	enum tri forwards = read_enable(im, section);

	if (forwards == TRI_TRUE && section->kind == YAML_LIST && !im->file->is_listing &&
	    config->release >= 17) {
		config_note(
			config, SEVERITY_WARNING, "no-effect", import_place(im, section),
			"routing is turned off, not on: 2.17 does not find 'enable' in a list; remove the '-'");
		forwards = TRI_FALSE;
	}
	if (forwards == TRI_TRUE && !im->file->is_listing && *option &&
	    strcmp(option, "enabled") != 0) {
		config_note(
			config, SEVERITY_ERROR, "import-fails", import_place(im, section),
			"routing gets no buffers while lnet has forwarding=%.40s; remove that option",
			option);
		return;
	}
	for (int id = PARAM_tiny_router_buffers; id <= PARAM_large_router_buffers; id++) {
		if (forwards != TRI_TRUE || config->options[id].value >= 0)
			continue;
		config_note(config, SEVERITY_ERROR, "import-fails", import_place(im, section),
			    "routing cannot be enabled while %s is negative",
			    config_params[id].name);
		return;
	}
	if (forwards == TRI_UNKNOWN) {
		config_note(config, SEVERITY_WARNING, "no-effect", import_place(im, section),
			    "routing has no effect without 'enable: 1' or 'enable: 0'");
		return;
	}
	config->forwards = forwards;
	config->forwards_place = import_place(im, section);
}

int import_buffers(struct import *im, const struct yaml *section)
{
	static const char *const keys[] = { "tiny", "small", "large", NULL };

	if (im->config->forwards != TRI_TRUE && !im->file->is_listing) {
		config_note(im->config, SEVERITY_WARNING, "no-effect", import_place(im, section),
			    "buffers have no effect unless routing is enabled before them");
		return 0;
	}
	for (size_t i = 0; keys[i]; i++) {
		enum param_id id = PARAM_tiny_router_buffers + i;
		int32_t count = -1, had = config_router_buffers(im->config, id);

		if (read_number(im, section, keys[i], &count))
			return -EINVAL;
		if (count > 0 && count < had && !im->file->is_listing)
			config_note(
				im->config, SEVERITY_INFO, "clamped", import_place(im, section),
				"the router starts with %d %s buffers, and sheds them down to %d only as it uses them; set %s to start with fewer",
				had, keys[i], count, config_params[id].name);
		else if (count >= 0)
			config_set_option(im->config, &config_params[id], count,
					  import_place(im, section));
	}
	return 0;
}

struct peer_nid {
	lnd_nid_t nid;
	const struct yaml *peer;
};

static void claim(struct import *im, struct table *claimed, const struct yaml *peer,
		  const struct yaml *value)
{
	struct peer_nid *claim;
	lnd_nid_t nid;

	if (!value || strpbrk(value->text, "[,"))
		return;
	if (!gateway_parse(value->text, &nid)) {
		config_note(im->config, SEVERITY_ERROR, "import-fails", import_place(im, value),
			    "'lnetctl import' refuses this peer: '%.64s' is no NID", value->text);
		return;
	}
	claim = table_get(claimed, &nid);
	if (claim && claim->peer && claim->peer != peer)
		config_note(im->config, SEVERITY_WARNING, "conflict", import_place(im, value),
			    "%s belongs to the peer on line %u already, and a NID has one peer",
			    value->text, import_place(im, claim->peer).line);
	else if (claim)
		claim->peer = peer;
}

int import_peers(struct import *im, const struct yaml *section)
{
	struct table claimed = TABLE_OF(struct peer_nid, nid, SIZE_MAX);

	if (im->file->is_listing)
		return 0;
	if (yaml_expect(section, YAML_LIST, im->why))
		return -EINVAL;
	for (const struct yaml *peer = section->first; peer; peer = peer->next) {
		if (peer->kind != YAML_EMPTY && !yaml_get(peer, "primary nid"))
			config_note(im->config, SEVERITY_ERROR, "import-fails",
				    import_place(im, peer),
				    "'lnetctl import' refuses this peer: it has no 'primary nid'");
		claim(im, &claimed, peer, yaml_get(peer, "primary nid"));
		for (const struct yaml *ni = yaml_first(yaml_get(peer, "peer ni")); ni;
		     ni = ni->next)
			claim(im, &claimed, peer, yaml_get(ni, "nid"));
	}
	table_clear(&claimed);
	return 0;
}
