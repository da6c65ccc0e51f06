// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A node's routes, and lnet's options "routes" and "forwarding". */
#include "model/settings/config.h"
#include "util/array.h"

#include <errno.h>
#include <stdio.h>

#define BLANKS	   " \t"
#define MOST_HOPS  255
#define MOST_WORDS 1024 /* that one entry's nets, or its gateways, stand for */
#define WORD_CHARS 256

struct entry {
	const struct config *config;
	size_t net_count, gateway_count;
	uint32_t nets[MOST_WORDS];
	lnd_nid_t gateways[MOST_WORDS];
	uint32_t priority;
	bool priorities_differ;
};

static bool is_lo(uint32_t net)
{
	return net >> 16 == nid_net(LND_NID_LO) >> 16;
}

static bool is_local(const struct config *config, uint32_t net)
{
	return config_find_net(config, net);
}

int config_add_route(struct config *config, const struct config_route *route)
{
	bool nets_known = config->names_nets && !config->nets_assumed;
	struct config_route *room;

	if (is_lo(route->net) || is_lo(nid_net(route->gateway)) ||
	    nid_net(route->gateway) == route->net ||
	    (route->hops != -1 && (route->hops < 1 || route->hops > MOST_HOPS)))
		return -EINVAL;
	if (nets_known && is_local(config, route->net))
		return -EEXIST;
	for (size_t i = 0; i < config->route_count; i++)
		if (config->routes[i].net == route->net &&
		    config->routes[i].gateway == route->gateway && !config->routes[i].stranded)
			return -EEXIST;
	if (config->route_count == CONFIG_MAX_ROUTES) {
		config_note(config, SEVERITY_WARNING, "not-read", (struct place){ 0 },
			    "routes after the first %d are not checked", CONFIG_MAX_ROUTES);
		return 0;
	}
	room = ARRAY_ADD(config->routes, config->route_count);
	config->out_of_memory |= !room;
	if (!room)
		return 0;
	*room = *route;
	room->stranded = config->names_nets && !is_local(config, nid_net(route->gateway));
	return room->stranded ? -EHOSTUNREACH : 0;
}

struct expansion {
	const char *text, *open, *close;
	int (*visit)(void *context, char *word);
	void *context;
};

static int expand_with(const struct expansion *e, const char *item, int len)
{
	char word[WORD_CHARS];

	snprintf(word, sizeof(word), "%.*s%.*s%s", (int)(e->open - e->text), e->text, len, item,
		 e->close + 1);
	return brackets_expand(word, e->visit, e->context);
}

/* A word, "N-M" or "N-M/STEP". */
static int expand_item(const struct expansion *e, const char *item, int len)
{
	char *end;
	long first = strtol(item, &end, 10), last, step = 1;
	int err = 0;

	if (end == item || *end != '-')
		return len ? expand_with(e, item, len) : -EINVAL;
	last = strtol(end + 1, &end, 10);
	if (*end == '/')
		step = strtol(end + 1, &end, 10);
	if (end != item + len || first < 0 || last < first || last > INT32_MAX || step < 1 ||
	    step > INT32_MAX || (last - first) % step)
		return -EINVAL;
	for (long n = first; !err && n <= last; n += step) {
		char number[24];

		err = expand_with(e, number, snprintf(number, sizeof(number), "%ld", n));
	}
	return err;
}

int brackets_expand(const char *text, int (*visit)(void *context, char *word), void *context)
{
	struct expansion e = { text, strchr(text, '['), NULL, visit, context };
	char word[WORD_CHARS];
	int err = 0;

	if (snprintf(word, sizeof(word), "%s", text) >= WORD_CHARS)
		return -EINVAL;
	if (!e.open)
		return visit(context, word);
	e.close = strchr(e.open, ']');
	if (!e.close)
		return -EINVAL;
	for (const char *item = e.open + 1; !err && item <= e.close;
	     item += strcspn(item, ",]") + 1)
		err = expand_item(&e, item, (int)strcspn(item, ",]"));
	return err;
}

bool gateway_parse(const char *text, lnd_nid_t *nid)
{
	char whole[WORD_CHARS];

	snprintf(whole, sizeof(whole), "%s%s", text, strchr(text, '@') ? "" : "@tcp");
	return !nid_parse(whole, nid, NULL) && !is_lo(nid_net(*nid));
}

static int add_net(void *context, char *word)
{
	struct entry *entry = context;

	if (entry->net_count == MOST_WORDS)
		return -E2BIG;
	if (lnd_net_parse(word, &entry->nets[entry->net_count], NULL) ||
	    !config_knows_net(entry->config, entry->nets[entry->net_count]))
		return -EINVAL;
	return is_lo(entry->nets[entry->net_count++]) ? -EINVAL : 0;
}

static int add_gateway(void *context, char *word)
{
	struct entry *entry = context;
	char *colon = strchr(word, ':'), *end = NULL;
	uint32_t priority = colon ? strtoul(colon + 1, &end, 10) : 0;

	if (entry->gateway_count == MOST_WORDS)
		return -E2BIG;
	if (colon && (end == colon + 1 || *end))
		return -EINVAL;
	if (colon)
		*colon = 0;
	entry->priorities_differ |= entry->gateway_count && priority != entry->priority;
	entry->priority = priority;
	return gateway_parse(word, &entry->gateways[entry->gateway_count++]) ? 0 : -EINVAL;
}

static enum tri is_own_nid(const struct config *config, lnd_nid_t nid)
{
	const struct config_net *net = config_find_net(config, nid_net(nid));
	bool all_known = net && net->ni_count;

	for (size_t i = 0; net && i < net->ni_count; i++) {
		if (net->nis[i].nid == nid)
			return TRI_TRUE;
		all_known &= net->nis[i].nid != 0;
	}
	return net && !all_known ? TRI_UNKNOWN : TRI_FALSE;
}

/* A node that is itself a gateway forwards, unless it is told otherwise. */
static void add_route(struct config *config, const struct config_route *route)
{
	enum tri own = is_own_nid(config, route->gateway);

	if (own == TRI_TRUE ||
	    (own == TRI_UNKNOWN && is_local(config, route->net) && config->forwards == TRI_FALSE)) {
		config->forwards = own;
		config->forwards_place = route->place;
	}
	if (own != TRI_TRUE && config_add_route(config, route) == -EINVAL)
		config_refuse(
			config, MODULE_LNET, route->place,
			"the route to %s through %s keeps LNet from starting: %s",
			config_net_name(route->net).text, nid_str(route->gateway).text,
			nid_net(route->gateway) == route->net ?
				"name the gateway by its NID on this node's net, not on the far one" :
				"hops must be from 1 to 255");
}

static void add_entry(struct config *config, const struct entry *entry, int32_t hops,
		      struct place place)
{
	if (entry->priorities_differ)
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"every gateway to %s gets priority %u, that of the last in its entry; give each an entry of its own",
			config_net_name(entry->nets[0]).text, entry->priority);
	for (size_t i = 0; i < entry->net_count; i++)
		for (size_t j = 0; j < entry->gateway_count; j++)
			add_route(config,
				  &(struct config_route){ entry->nets[i], entry->gateways[j], hops,
							  entry->priority, place, false });
}

static bool parse_hops(const char *word, int32_t *hops)
{
	char *end;
	long number = strtol(word, &end, 10);

	if (*end || number < 1 || number > MOST_HOPS)
		return false;
	*hops = number;
	return true;
}

/* "[o2ib1,tcp2] 2 10.0.0.[2-3]@o2ib:1 10.0.0.9@o2ib:1" */
static void read_entry(struct config *config, char *text, struct place place)
{
	char *rest, *nets = strtok_r(text, BLANKS, &rest), *word = nets;
	struct entry entry = { .config = config };
	int32_t hops = -1;
	int err;

	if (!nets)
		return;
	err = brackets_expand(nets, add_net, &entry);
	for (int i = 0; !err && (word = strtok_r(NULL, BLANKS, &rest)); i++)
		if (i || !parse_hops(word, &hops))
			err = brackets_expand(word, add_gateway, &entry);
	if (err == -E2BIG)
		config_note(config, SEVERITY_WARNING, "not-read", place,
			    "'%.64s' stands for over %d names, so its routes are not checked", word,
			    MOST_WORDS);
	else if (err)
		config_refuse(
			config, MODULE_LNET, place,
			"'%.64s' in routes is no %s; LNet will not start. Write 'NET [HOPS] GATEWAY...', with ';' between entries",
			word, word == nets ? "net" : "gateway");
	else if (!entry.gateway_count)
		config_refuse(
			config, MODULE_LNET, place,
			"the route to %.64s has no gateway; LNet will not start. A value with spaces needs double quotes",
			nets);
	else
		add_entry(config, &entry, hops, place);
}

static void start_forwarding(struct config *config)
{
	const char *forwarding = config_text(config, TEXT_forwarding);

	if (*forwarding) {
		config->forwards = tri_of(!strcmp(forwarding, "enabled"));
		config->forwards_place = config_text_place(config, TEXT_forwarding);
	}
	if (*forwarding && config->forwards == TRI_FALSE && strcmp(forwarding, "disabled") != 0)
		config_refuse(
			config, MODULE_LNET, config->forwards_place,
			"forwarding is 'enabled' or 'disabled', not '%.40s'; LNet will not start",
			forwarding);
	for (int id = PARAM_tiny_router_buffers; id <= PARAM_large_router_buffers; id++)
		if (config->forwards == TRI_TRUE && config->options[id].value < 0)
			config_refuse(config, MODULE_LNET, config->options[id].place,
				      "%s cannot be negative on a router; LNet will not start",
				      config_params[id].name);
}

void config_read_routes(struct config *config, const char *routes, struct place place)
{
	char *text = strdup(routes), *rest = text, *entry;

	config->out_of_memory |= !text;
	while ((entry = strsep(&rest, ";\r\n"))) {
		entry[strcspn(entry, "#")] = 0;
		read_entry(config, entry, place);
	}
	free(text);
}

void config_start_routes(struct config *config)
{
	config->forwards = TRI_FALSE;
	config_read_routes(config, config_text(config, TEXT_routes),
			   config_text_place(config, TEXT_routes));
	start_forwarding(config);
}

int32_t config_router_buffers(const struct config *config, enum param_id id)
{
	static const int32_t defaults[] = { 2048, 16384, 1024 };

	return config->options[id].value > 0 ? config->options[id].value :
					       defaults[id - PARAM_tiny_router_buffers];
}

static bool reaches(const struct config *config, uint32_t net)
{
	for (size_t i = 0; i < config->route_count; i++)
		if (config->routes[i].net == net && !config->routes[i].stranded)
			return true;
	return is_local(config, net);
}

void config_settle_routes(struct config *config)
{
	const struct config_route *last = NULL;
	size_t kept = 0;

	/* One line of routes often serves a whole site, so leaving some out may be the intent. */
	for (size_t i = 0; !config->will_not_start && i < config->route_count; i++) {
		const struct config_route *route = &config->routes[i];

		if (!route->stranded || (last && last->net == route->net))
			continue;
		last = route;
		config_note(config, reaches(config, route->net) ? SEVERITY_INFO : SEVERITY_ERROR,
			    "gateway-off-net", route->place,
			    "there is no route to %s through %s: that gateway is on no local net",
			    config_net_name(route->net).text, nid_str(route->gateway).text);
	}
	for (size_t i = 0; i < config->route_count; i++)
		if (!config->routes[i].stranded)
			config->routes[kept++] = config->routes[i];
	config->route_count = kept;
}
