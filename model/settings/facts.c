// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/facts.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/hostfold.h"

#include <stdio.h>

#define ROUTE_TO "the route to"

struct listing {
	const struct config *config;
	struct facts *facts;
	bool failed;
};

static struct fact *add(struct listing *l, const char *name, const char *net, const char *value,
			struct place place)
{
	struct fact *fact = value ? ARRAY_ADD(l->facts->all, l->facts->count) : NULL;

	l->failed |= !fact;
	if (!fact)
		return NULL;
	snprintf(fact->name, sizeof(fact->name), "%s%s%s", name, *net ? " " : "", net);
	snprintf(fact->value, sizeof(fact->value), "%s", value);
	fact->hash = hash_text(HASH_START, value);
	fact->place = place;
	return fact;
}

static void add_number(struct listing *l, const char *name, const char *where,
		       const struct setting *setting)
{
	struct fact *fact;
	char value[16];

	snprintf(value, sizeof(value), "%d", setting->value);
	fact = add(l, name, where, value, setting->place);
	if (fact)
		fact->asked = setting->asked;
}

static void add_net(struct listing *l, const struct config_net *net)
{
	char on[NID_CHARS + 4], netdevs[CONFIG_MAX_NIS * 17] = "";
	size_t len = 0;

	snprintf(on, sizeof(on), "on %s", net->id ? config_net_name(net->id).text : "any net");
	for (size_t i = 0; i < net->ni_count; i++)
		len += sprintf(netdevs + len, "%s%s", i ? "," : "", net->nis[i].netdev);
	add(l, "interfaces", on, *netdevs ? netdevs : "not named", net->place);
	for (enum param_id id = 0; config_params[id].module != MODULE_LNET; id++) {
		const struct param *param = param_on(module_of_net(net->id), id);

		if (param)
			add_number(l, param->name, on, &net->settings[id]);
	}
}

/* Those of a net are listed with it. */
static void add_options(struct listing *l)
{
	for (const struct param *param = config_params; param->name; param++) {
		struct setting option = l->config->options[param - config_params];
		bool is_per_net = param->module == MODULE_O2IBLND ||
				  (param->module != MODULE_LNET && param->yaml_key);
		char of[16];

		option.value = config_option(l->config, param);
		if (!param->most || is_per_net || (!option.place.file && !param->yaml_key) ||
		    (param->initial && option.value == param->initial && !param->yaml_key))
			continue;
		snprintf(of, sizeof(of), "of %s", module_names[param->module]);
		add_number(l, param->name, param->module == MODULE_LNET ? "" : of, &option);
	}
	if (*config_text(l->config, TEXT_accept))
		add(l, "accept", "", config_text(l->config, TEXT_accept),
		    config_text_place(l->config, TEXT_accept));
}

bool config_route_is_first(const struct config *config, const struct config_route *route)
{
	for (const struct config_route *before = route; before-- > config->routes;)
		if (before->net == route->net)
			return false;
	return true;
}

char *config_fold_gateways(const struct config *config, uint32_t net)
{
	struct nid_text *texts = calloc(config->route_count + 1, sizeof(*texts));
	const char **names = calloc(config->route_count + 1, sizeof(*names));
	size_t count = 0;
	char *folded;

	for (size_t i = 0; texts && names && i < config->route_count; i++) {
		if (config->routes[i].net != net)
			continue;
		texts[count] = nid_str(config->routes[i].gateway);
		names[count] = texts[count].text;
		count++;
	}
	folded = texts && names ? hostfold(names, count) : NULL;
	free(texts);
	free(names);
	return folded;
}

static void add_routes(struct listing *l, const struct config_route *first)
{
	const struct config *config = l->config;
	struct nid_text net = config_net_name(first->net);
	char *gateways = config_fold_gateways(config, first->net), ranks[48];
	struct fact *fact;

	add(l, ROUTE_TO, net.text, gateways, first->place);
	free(gateways);
	snprintf(ranks, sizeof(ranks), "%d and %u", first->hops, first->priority);
	fact = add(l, "hop and priority to", net.text, ranks, first->place);
	if (fact)
		fact->hash = 0;
	for (const struct config_route *route = first;
	     fact && route < config->routes + config->route_count; route++)
		if (route->net == first->net)
			fact->hash |= 1ULL << (uint32_t)(route->hops * 7 + route->priority) % 64;
}

bool config_list_facts(const struct config *config, struct facts *out)
{
	static const char *const forwarding[] = { "not known", "off", "on" };
	struct listing l = { config, out, false };
	char release[16];

	*out = (struct facts){ 0 };
	snprintf(release, sizeof(release), "2.%d", config->release);
	add(&l, "Lustre", "", release, (struct place){ 0 });
	add(&l, "forwarding", "", forwarding[config->forwards], config->forwards_place);
	for (size_t i = 0; i < config->net_count; i++)
		add_net(&l, &config->nets[i]);
	for (size_t i = 0; i < config->route_count; i++)
		if (config_route_is_first(config, &config->routes[i]))
			add_routes(&l, &config->routes[i]);
	add_options(&l);
	return !l.failed;
}

const struct fact *facts_find(const struct facts *facts, const char *name)
{
	for (size_t i = 0; i < facts->count; i++)
		if (!strcmp(facts->all[i].name, name))
			return &facts->all[i];
	return NULL;
}

const struct fact *facts_find_route(const struct facts *facts, uint32_t net)
{
	char name[sizeof(ROUTE_TO) + NID_CHARS];

	snprintf(name, sizeof(name), ROUTE_TO " %s", config_net_name(net).text);
	return facts_find(facts, name);
}
