// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The nets that lnet's options "networks" and "ip2nets" bring up. */
#include "model/nidset.h"
#include "model/settings/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

struct parser {
	struct config *config;
	struct place place;
	const char *at;
	bool is_guess; /* the rule may not apply, so it may repeat another */
};

static bool refuse(const struct parser *p, const char *problem)
{
	config_refuse(p->config, MODULE_LNET, p->place, "%s, at '%.40s'; LNet will not start",
		      problem, p->at);
	return false;
}

static void skip(struct parser *p, size_t len)
{
	p->at += len;
	p->at += strspn(p->at, BLANKS);
}

const char *config_refuses_partitions(const struct config *config, const char *list)
{
	const struct config_partitions *given = &config->partitions;
	int count = given->has_no_pattern ? given->asked : given->in_pattern;
	static char problem[80];

	for (; count > 0 && *list && *list != ']'; list++) {
		if (strtol(list, NULL, 10) < count)
			continue;
		snprintf(problem, sizeof(problem), "%s allows only the CPU partitions 0 to %d",
			 given->has_no_pattern ? "cpu_npartitions" : "cpu_pattern", count - 1);
		return problem;
	}
	return NULL;
}

static bool skip_partitions(struct parser *p)
{
	const char *problem;
	size_t len;

	if (*p->at != '[')
		return true;
	len = 1 + strspn(p->at + 1, "0123456789,-/* ");
	if (len == 1 || p->at[len] != ']')
		return refuse(p, "this is no list of CPU partitions, such as [0,1]");
	problem = config_refuses_partitions(p->config, p->at);
	if (problem)
		return refuse(p, problem);
	skip(p, len + 1);
	return true;
}

static bool start_ni(const struct parser *p, struct config_net *net, const char *netdev)
{
	for (size_t i = 0; !p->is_guess && *netdev && i < net->ni_count; i++)
		if (!strcmp(net->nis[i].netdev, netdev))
			return refuse(p, "the net has this interface twice");
	if (config_lacks_netdev(p->config, netdev, net->id))
		config_refuse(
			p->config, MODULE_LNET, p->place,
			"the node has no interface %s that is up and has an address, so %s cannot come up and LNet will not start",
			netdev, config_net_name(net->id).text);
	config_add_ni(p->config, net, netdev, config_nid_of(p->config, netdev, net->id));
	return true;
}

static bool start_default_ni(const struct parser *p, struct config_net *net)
{
	const struct config *config = p->config;

	if (!config->address_count)
		return true;
	if (config_net_is_o2ib(net))
		return start_ni(p, net, config->texts[TEXT_ipif_name] ?: "ib0");
	return module_of_net(net->id) != MODULE_SOCKLND ||
	       start_ni(p, net, config_first_netdev(config));
}

/* "(ib0[0],ib1)". @net may be NULL. */
static bool read_interfaces(struct parser *p, struct config_net *net)
{
	if (!strchr(p->at, ')'))
		return refuse(p, "a ')' is missing, as when a list with spaces has no quotes");
	do {
		char netdev[16];
		size_t len;

		skip(p, 1);
		len = strcspn(p->at, BLANKS "[],)");
		if (!len)
			return refuse(p, "an interface's name is missing");
		snprintf(netdev, sizeof(netdev), "%.*s", (int)len, p->at);
		if (net && !start_ni(p, net, netdev))
			return false;
		skip(p, len);
		if (!skip_partitions(p))
			return false;
	} while (*p->at == ',');
	if (*p->at != ')')
		return refuse(p, "interfaces are separated by commas");
	skip(p, 1);
	return true;
}

static bool skip_to_next_net(struct parser *p)
{
	size_t len = strcspn(p->at, ",");

	if (len && strchr(":()[]", *p->at))
		return refuse(p, "a comma should follow the net");
	if (len)
		config_note(
			p->config, SEVERITY_WARNING, "no-effect", p->place,
			"'%.*s' has no effect, and does not start: nets are separated by commas",
			(int)(len < 64 ? len : 64), p->at);
	skip(p, len + (p->at[len] == ','));
	return true;
}

/* "o2ib1(ib0,ib1)[0,1]" */
static bool read_net(struct parser *p)
{
	size_t len = strcspn(p->at, BLANKS ":()[],");
	struct config_net *net = NULL;
	char name[32];
	uint32_t id;

	snprintf(name, sizeof(name), "%.*s", (int)len, p->at);
	if (lnd_net_parse(name, &id, NULL))
		return refuse(p, *name == '\'' ?
					 "single quotes are kept in the value; use double ones" :
					 "this is not an LNet net, such as o2ib1 or tcp");
	if (!config_knows_net(p->config, id))
		return refuse(p, "this type of net came with a later release of Lustre");
	if (id >> 16 != nid_net(LND_NID_LO) >> 16)
		net = config_add_net(p->config, id, p->place);
	skip(p, len);
	if (*p->at == '(' ? !read_interfaces(p, net) : net && !start_default_ni(p, net))
		return false;
	return skip_partitions(p) && skip_to_next_net(p);
}

static void read_networks(struct parser *p, const char *text)
{
	p->at = text;
	for (skip(p, 0); *p->at && read_net(p);)
		;
}

int ip_pattern_matches(const char *pattern, uint32_t ipv4)
{
	struct nidset set = { 0 };
	char range[256];
	int dots = 0, matches;
	uint32_t tcp = 0;

	for (const char *c = pattern; *c; c++)
		dots += *c == '.';
	if (dots != 3 || strchr(pattern, '@') || strchr(strrchr(pattern, ']') ?: pattern, '/'))
		return -EINVAL;
	snprintf(range, sizeof(range), "%s@tcp", pattern);
	if (lnd_net_parse("tcp", &tcp, NULL) || nidset_add(&set, range, NULL))
		return -EINVAL;
	matches = nidset_has(&set, lnd_nid_make(tcp, ipv4));
	nidset_free(&set);
	return matches;
}

/* "o2ib0(ib0) 10.0.0.* 10.0.[2-4].*". Returns whether it applies, or may. */
static bool read_rule(struct parser *p, char *rule)
{
	const struct config *config = p->config;
	char *rest, *nets = strtok_r(rule, BLANKS, &rest);
	bool applies = false;

	while (nets && (p->at = strtok_r(NULL, BLANKS, &rest))) {
		if (ip_pattern_matches(p->at, 0) < 0)
			return refuse(p, "this is no pattern of addresses, such as 10.0.[1-4].*");
		applies |= p->is_guess;
		for (size_t i = 0; i < config->address_count; i++)
			applies |= config->addresses[i].ipv4 && !config->addresses[i].is_down &&
				   ip_pattern_matches(p->at, config->addresses[i].ipv4) > 0;
	}
	if (applies)
		read_networks(p, nets);
	return applies;
}

static void read_ip2nets(struct config *config, char *text)
{
	struct parser p = { config, config_text_place(config, TEXT_ip2nets),
			    .is_guess = !config->address_count };
	size_t applied = 0;
	char *rule;

	while ((rule = strsep(&text, ";"))) {
		rule[strcspn(rule, "#")] = 0;
		applied += read_rule(&p, rule);
	}
	if (!applied && !config->refused[MODULE_LNET])
		config_refuse(
			config, MODULE_LNET, p.place,
			"no rule of ip2nets matches an address of the node; LNet will not start");
	else if (p.is_guess)
		config_note(
			config, SEVERITY_INFO, "assumed", p.place,
			"which nets of ip2nets apply depends on the node's addresses; all are taken to. Add the output of 'ip address' to know");
	config->nets_assumed = p.is_guess && applied > 1 && config->net_count > 1;
}

void config_start_nets(struct config *config)
{
	const char *networks = config_text(config, TEXT_networks);
	struct parser p = { config, config_text_place(config, TEXT_networks), .at = networks };
	char *ip2nets = strdup(config_text(config, TEXT_ip2nets));

	if (!ip2nets) {
		config->out_of_memory = true;
		return;
	}
	config->names_nets = *networks || *ip2nets;
	if (*networks && *ip2nets)
		config_refuse(config, MODULE_LNET, config_text_place(config, TEXT_ip2nets),
			      "LNet will not start with both networks and ip2nets; keep one");
	if (*networks)
		read_networks(&p, networks);
	else if (*ip2nets)
		read_ip2nets(config, ip2nets);
	free(ip2nets);
}
