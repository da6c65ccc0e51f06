// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/apply.h"

#include "model/settings/route_list.h"
#include "readers/settings/hosts.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

static lnd_nid_t nid_of_netdev(const struct ifaddrs *all, const char *netdev, uint32_t net)
{
	for (; all; all = all->ifa_next)
		if (all->ifa_addr && all->ifa_addr->sa_family == AF_INET &&
		    !strcmp(all->ifa_name, netdev))
			return lnd_nid_make(net, ntohl(((const struct sockaddr_in *)all->ifa_addr)
							       ->sin_addr.s_addr));
	return 0;
}

static void list_nids(const struct config *config, struct config_nids *nids)
{
	struct ifaddrs *all = NULL;

	if (getifaddrs(&all))
		all = NULL;
	nids->count = 0;
	for (const struct config_net *net = config->nets; net < config->nets + config->net_count;
	     net++) {
		for (size_t i = 0; config_net_is_o2ib(net) && i < net->ni_count; i++) {
			const struct config_ni *ni = &net->nis[i];
			lnd_nid_t nid = ni->nid ? ni->nid : nid_of_netdev(all, ni->netdev, net->id);

			if (nid && nids->count < CONFIG_MAX_NIS)
				nids->nids[nids->count++] = nid;
		}
	}
	freeifaddrs(all);
}

static int set_tunables(const struct config_net *net, struct lnd_tunables *tunables,
			struct lnd_error *why)
{
	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		const struct setting *setting = &net->settings[id];
		struct lnd_error problem;
		char text[16];

		snprintf(text, sizeof(text), "%d", setting->value);
		if (setting->place.file &&
		    lnd_tunables_set(tunables, config_params[id].name, text, &problem) == -ERANGE)
			return lnd_fail(why, -ERANGE, "%s:%u: %s", setting->place.file,
					setting->place.line, problem.text);
	}
	return 0;
}

static bool same_settings(const struct config_net *a, const struct config_net *b)
{
	for (enum param_id id = 0; id < PARAM_COUNT; id++)
		if (a->settings[id].value != b->settings[id].value)
			return false;
	return true;
}

/* A userspace node has one set of tunables for all its nets. */
static const struct config_net *choose_net(struct config *config)
{
	const struct config_net *first = NULL;

	for (const struct config_net *net = config->nets; net < config->nets + config->net_count;
	     net++) {
		if (!config_net_is_o2ib(net))
			continue;
		if (!first)
			first = net;
		else if (!same_settings(first, net))
			config_note(
				config, SEVERITY_WARNING, "no-effect", net->place,
				"the settings of %s differ from those of %s, which are used for all",
				config_net_name(net->id).text, config_net_name(first->id).text);
	}
	return first;
}

static int tell_notes(const struct config *config, const char *path,
		      void (*warn)(const char *format, ...), struct lnd_error *why)
{
	for (const struct config_note *note = config->notes;
	     note < config->notes + config->note_count; note++) {
		struct lnd_error text;

		lnd_fail(&text, 0, "%s%s%.0u: %s", note->place.file ? note->place.file : path,
			 note->place.line ? ":" : "", note->place.line, note->text);
		if (note->severity == SEVERITY_ERROR && config->will_not_start)
			return lnd_fail(why, -EINVAL, "%s", text.text);
		if (warn && note->severity >= SEVERITY_WARNING)
			warn("%s", text.text);
	}
	return 0;
}

static int apply(struct config *config, const char *path, struct lnd_tunables *tunables,
		 void (*warn)(const char *format, ...), struct lnd_error *why)
{
	const struct config_net *net = choose_net(config);
	int err = tell_notes(config, path, warn, why);

	if (err)
		return err;
	if (!net)
		return lnd_fail(why, -EINVAL, "%s has no o2ib net to take settings from", path);
	return set_tunables(net, tunables, why);
}

static int read_one_node(const char *path, struct config **config, struct lnd_error *why)
{
	struct hosts hosts = hosts_empty();
	int err = hosts_add(&hosts, path, why);

	if (!err && hosts.count != 1)
		err = lnd_fail(why, -EINVAL, "%s holds the settings of %zu nodes; give one's", path,
			       hosts.count);
	if (!err)
		err = host_read(hosts.all[0], RELEASE_NEWEST, false, config, why);
	hosts_free(&hosts);
	return err;
}

int config_apply(const char *path, struct lnd_tunables *tunables, struct config_nids *nids,
		 void (*warn)(const char *format, ...), struct lnd_error *why)
{
	struct config *config = NULL;
	int err = read_one_node(path, &config, why);

	nids->routes = NULL;
	nids->route_count = 0;
	if (!config)
		return err;
	err = apply(config, path, tunables, warn, why);
	if (!err) {
		list_nids(config, nids);
		err = route_list_from_config(config, &nids->routes, &nids->route_count, why);
	}
	config_free(config);
	return err;
}
