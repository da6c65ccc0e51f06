// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The nets of lnetctl's YAML: as a listing shows them, or as each release's import adds them. */
#include "readers/settings/import.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define NIS "local NI(s)"

static void note_status(const struct import *im, const struct yaml *entry, const char *name)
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
	struct ni_state ni = { .on_router = lnetctl_forwards(im->file->yaml.root) };

	lnetctl_ni_state(entry, &ni);
	if (ni_is_usable(&ni) == TRI_FALSE)
		config_note(im->config, SEVERITY_WARNING, "ni-down",
			    import_place(im, yaml_get(entry, "status") ?: entry), "%s %s", name,
			    troubles[ni_why_down(&ni)]);
}

static int list_ni(const struct import *im, const struct yaml *ni, struct config_net *net)
{
	const struct yaml *name = yaml_get(ni, "nid"), *netdevs = yaml_get(ni, "interfaces");
	struct lnd_error why;
	lnd_nid_t nid = 0;

	/* Other kinds of net may have IPv6 NIDs. */
	if (name && *name->text && nid_parse(name->text, &nid, &why) && config_net_is_o2ib(net))
		return yaml_fail(name, im->why, "%s", why.text);
	if (nid && nid_net(nid) != net->id)
		return yaml_fail(name, im->why, "%s is listed under net %s; make the two agree",
				 name->text, config_net_name(net->id).text);
	if (nid)
		note_status(im, ni, name->text);
	if (netdevs && netdevs->kind == YAML_SCALAR)
		config_add_ni(im->config, net, netdevs->text, nid);
	else if (nid && !yaml_first(netdevs))
		config_add_ni(im->config, net, "", nid);
	for (const struct yaml *netdev = yaml_first(netdevs); netdev; netdev = netdev->next) {
		if (*netdev->text || nid)
			config_add_ni(im->config, net, netdev->text, nid);
		nid = 0;
	}
	return 0;
}

static int list_net(struct import *im, const struct yaml *entry, const struct config_net *listed)
{
	bool is_new = !config_find_net(im->config, listed->id);
	struct config_net *net = config_add_net(im->config, listed->id, listed->place);
	int err;

	if (!net)
		return 0;
	if (is_new)
		*net = *listed;
	err = list_ni(im, entry, net);
	for (const struct yaml *ni = yaml_first(yaml_get(entry, NIS)); !err && ni; ni = ni->next)
		err = list_ni(im, ni, net);
	return err;
}

static void want(struct config_net *net, const char *netdev, lnd_nid_t nid)
{
	if (net->ni_count == CONFIG_MAX_NIS)
		return;
	snprintf(net->nis[net->ni_count].netdev, sizeof(net->nis->netdev), "%.*s",
		 (int)strcspn(netdev, "["), netdev);
	net->nis[net->ni_count++].nid = nid;
}

/* The NID that is written beside an interface is only a hint: import gives it its own address. */
static int want_interfaces(struct import *im, const struct yaml *ni, const struct yaml *netdevs,
			   struct config_net *net)
{
	const struct yaml *written = yaml_get(ni, "nid");
	struct lnd_error why;
	lnd_nid_t nid = 0;

	if (written && *written->text && nid_parse(written->text, &nid, &why))
		return yaml_fail(written, im->why, "%s", why.text);
	if (nid && nid_net(nid) != net->id)
		return yaml_fail(written, im->why, "%s is listed under net %s; make the two agree",
				 written->text, config_net_name(net->id).text);
	if (netdevs && netdevs->kind != YAML_MAP &&
	    (netdevs->kind != YAML_LIST || im->config->release >= 17))
		return import_fail(im, netdevs, "write each interface on its own line, as in '0: ib0'") ?:
			       1;
	if (!netdevs && nid && im->config->release == 16)
		want(net, "", nid);
	for (const struct yaml *netdev = yaml_first(netdevs); netdev; netdev = netdev->next) {
		if (*netdev->text)
			want(net, netdev->text, nid);
		nid = 0;
	}
	return 0;
}

/* Before 2.16 lnetctl reads an NI's CPT only if the net has "tunables". */
static int check_partitions(struct import *im, const struct yaml *entry, const struct yaml *ni)
{
	const struct yaml *list = yaml_get(ni, "CPT");
	const char *problem = list ? config_refuses_partitions(im->config, list->text) : NULL;

	for (const struct yaml *one = yaml_first(list); !problem && one; one = one->next)
		problem = config_refuses_partitions(im->config, one->text);
	if (!problem || (import_is_old(im) && !import_find(im, entry, "tunables")))
		return 0;
	return import_fail(im, list, "%s", problem) ?: 1;
}

/* Returns 0, 1 if import refuses the entry, or -EINVAL. */
static int want_nis(struct import *im, const struct yaml *entry, struct config_net *net)
{
	const struct yaml *list = import_find(im, entry, NIS);
	int got = 0;

	if (im->config->release >= 17)
		got = want_interfaces(im, entry, yaml_get(entry, "interfaces"), net);
	else if (!list)
		return import_fail(im, entry, "the net has no '" NIS "'") ?: 1;
	for (const struct yaml *ni = yaml_first(list); !got && ni; ni = ni->next)
		got = check_partitions(im, entry, ni) ?:
			      want_interfaces(im, ni, import_find(im, ni, "interfaces"), net);
	if (got || net->ni_count || module_of_net(net->id) == MODULE_OTHER)
		return got;
	if (im->config->release < 17)
		return import_fail(im, entry, "the net has no 'interfaces'") ?: 1;
	config_note(
		im->config, SEVERITY_WARNING, "assumed", net->place,
		"the net has no 'interfaces', so import gives it the node's first, whatever its NID says");
	want(net, config_first_netdev(im->config), 0);
	return 0;
}

static bool in_ranges(const struct yaml *ranges, uint32_t ipv4)
{
	for (const struct yaml *range = yaml_first(ranges); range; range = range->next)
		if (ip_pattern_matches(range->text, ipv4) > 0)
			return true;
	return !yaml_first(ranges);
}

/* The same for a rule of ip2nets, which is also passed over if it does not match. */
static int want_matches(struct import *im, const struct yaml *entry, struct config_net *net)
{
	const struct yaml *ranges = import_find(im, entry, "ip-range");
	const struct config *config = im->config;
	int got = want_interfaces(im, entry, import_find(im, entry, "interfaces"), net);
	size_t named = net->ni_count, kept = 0;

	for (const struct yaml *range = yaml_first(ranges); !got && range; range = range->next)
		if (ip_pattern_matches(range->text, 0) < 0)
			return import_fail(im, range, "'%.64s' is no pattern of addresses", range->text) ?:
				       1;
	if (got || !config->address_count)
		return got;
	for (size_t i = 0; !named && i < config->address_count; i++)
		if (!config->addresses[i].is_down && in_ranges(ranges, config->addresses[i].ipv4) &&
		    (ranges || !net->ni_count))
			want(net, config->addresses[i].netdev, 0);
	for (size_t i = 0; i < net->ni_count; i++) {
		lnd_nid_t nid = config_nid_of(config, net->nis[i].netdev, net->id);

		if (!named || (nid && in_ranges(ranges, nid_ipv4(nid))))
			net->nis[kept++] = net->nis[i];
	}
	net->ni_count = kept;
	return !kept ||
	       (config->release >= 17 && (kept < named || config_find_net(config, net->id)));
}

static const char *obstacle_to(struct config *config, const struct config_net *wanted)
{
	enum module module = module_of_net(wanted->id);

	for (size_t i = 0; i < wanted->ni_count; i++)
		if (*wanted->nis[i].netdev &&
		    config_lacks_netdev(config, wanted->nis[i].netdev, wanted->id))
			return "the node lacks one of its interfaces, has it down, or has no address on it";
	for (size_t i = 0; i < config->route_count; i++)
		if (config->routes[i].net == wanted->id && !config->routes[i].stranded)
			return "there is a route to it already";
	if (module != MODULE_OTHER && config->refused[module])
		return "its driver does not load";
	return config_net_starts(config, wanted) ? NULL : "its settings are refused";
}

static bool has_netdev(const struct config_net *net, const char *netdev)
{
	for (size_t i = 0; *netdev && i < net->ni_count; i++)
		if (!strcmp(net->nis[i].netdev, netdev))
			return true;
	return false;
}

static int add_wanted(struct import *im, const struct yaml *entry, const struct config_net *wanted,
		      bool may_repeat)
{
	struct config *config = im->config;
	const char *obstacle = obstacle_to(config, wanted);
	struct nid_text name = config_net_name(wanted->id);
	bool is_new = !config_find_net(config, wanted->id);
	struct config_net *net;

	if (obstacle)
		return import_fail(im, entry, "%s does not come up, as %s", name.text, obstacle);
	net = config_add_net(config, wanted->id, wanted->place);
	if (net && is_new) {
		*net = *wanted;
		memset(net->nis, 0, sizeof(net->nis));
		net->ni_count = 0;
	}
	for (const struct config_ni *ni = wanted->nis; net && ni < wanted->nis + wanted->ni_count;
	     ni++) {
		if (has_netdev(net, ni->netdev) && !may_repeat)
			return import_fail(im, entry, "%s has %s already", name.text, ni->netdev);
		config_add_ni(config, net, ni->netdev,
			      config_nid_of(config, ni->netdev, net->id) ?: ni->nid);
	}
	return 0;
}

static const struct yaml *name_of(struct import *im, const struct yaml *entry, const char *key)
{
	const struct yaml *name = import_find(im, entry, key);

	if (im->file->is_listing)
		return name ?: yaml_get(entry, "net");
	if (!name)
		import_fail(im, entry, "the entry has no '%s'%s", key,
			    yaml_get(entry, "net") ? "; 'net' was its name before Multi-Rail" : "");
	else if (im->config->release >= 17 && name != entry->first)
		import_fail(im, entry, "'%s' must be the entry's first key", key);
	return im->stopped ? NULL : name;
}

int import_net(struct import *im, const struct yaml *entry, bool is_rule)
{
	const struct yaml *name = name_of(im, entry, is_rule ? "net-spec" : "net type");
	struct config_net wanted = { .imported = !im->file->is_listing };
	struct lnd_error why;
	int got;

	if (!name)
		return wanted.imported ?
			       0 :
			       yaml_fail(entry, im->why,
					 "this net has no 'net type', as in '- net type: o2ib'");
	if (lnd_net_parse(name->text, &wanted.id, &why))
		return yaml_fail(name, im->why, "%s", why.text);
	if (wanted.id == nid_net(LND_NID_LO))
		return 0;
	if (wanted.imported && !config_knows_net(im->config, wanted.id))
		return import_fail(im, name,
				   "the net type of %s came with a later release of Lustre",
				   config_net_name(wanted.id).text);
	wanted.place = import_place(im, name);
	got = import_tunables(im, entry, &wanted);
	if (got || im->stopped)
		return got;
	if (!wanted.imported)
		return list_net(im, entry, &wanted);
	got = is_rule ? want_matches(im, entry, &wanted) : want_nis(im, entry, &wanted);
	if (got)
		return got < 0 ? got : 0;
	return add_wanted(im, entry, &wanted, is_rule && !im->config->address_count);
}
