// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/check.h"

#include "model/nid.h"
#include "report/findings/severity.h"
#include "util/json.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

void check_put_place(struct json_object *object, struct place place)
{
	json_put_text(object, "file", place.file);
	if (place.line)
		json_put_number(object, "line", place.line);
}

/* @id as the net's driver has it in this release, or NULL. */
static const struct param *shown_as(const struct config *config, const struct config_net *net,
				    enum param_id id)
{
	const struct param *param = param_on(module_of_net(net->id), id);

	return param && param->since <= config->release ? param : NULL;
}

static void print_note_json(FILE *out, const struct site_group *node,
			    const struct config_note *note)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "node", node->name);
	json_put_text(line, "severity", severity_name(note->severity));
	json_put_text(line, "cause", note->cause);
	check_put_place(line, note->place);
	json_put_text(line, "summary", note->text);
	json_print_line(out, line);
}

void check_print_place(FILE *out, struct place place)
{
	text_print(out, place.file);
	if (place.line)
		fprintf(out, ":%u", place.line);
}

void check_print_note(FILE *out, const struct config_note *note)
{
	fprintf(out, "  ");
	severity_print(out, note->severity);
	if (note->place.file) {
		check_print_place(out, note->place);
		fprintf(out, ": ");
	}
	text_print(out, note->text);
	fputc('\n', out);
}

static void print_net_json(FILE *out, const struct site_group *node, const struct config_net *net)
{
	struct json_object *line = json_object_new_object(), *nids, *netdevs, *settings;
	char release[16];

	snprintf(release, sizeof(release), "2.%d", node->config->release);
	json_put_text(line, "node", node->name);
	json_put_text(line, "lustre", release);
	json_put_text(line, "net", net->id ? config_net_name(net->id).text : NULL);
	nids = json_put_array(line, "nids");
	netdevs = json_put_array(line, "netdevs");
	for (const struct config_ni *ni = net->nis; ni < net->nis + net->ni_count; ni++) {
		if (ni->nid && node->count == 1)
			json_object_array_add(nids, json_text(nid_str(ni->nid).text));
		if (ni->netdev[0])
			json_object_array_add(netdevs, json_text(ni->netdev));
	}
	if (config_net_is_o2ib(net) && !net->is_unsound) {
		json_put_number(line, "queue_depth", net->settings[PARAM_peer_credits].value);
		json_put_number(line, "max_frags", net->max_frags);
	}
	settings = json_put_object(line, "settings");
	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		const struct param *param = shown_as(node->config, net, id);

		if (param)
			json_object_object_add(settings, param->name,
					       json_object_new_int(net->settings[id].value));
	}
	json_print_line(out, line);
}

static void put_routes(struct json_object *array, const struct config *config)
{
	for (size_t i = 0; i < config->route_count; i++) {
		const struct config_route *route = &config->routes[i];
		struct json_object *item = json_object_new_object();

		json_put_text(item, "net", config_net_name(route->net).text);
		json_put_text(item, "gateway", nid_str(route->gateway).text);
		if (route->hops > 0)
			json_put_number(item, "hops", route->hops);
		json_put_number(item, "priority", route->priority);
		json_object_array_add(array, item);
	}
}

static void print_start_json(FILE *out, const struct site_group *node)
{
	static const char *const sizes[] = { "tiny", "small", "large" };
	const struct config *config = node->config;
	struct json_object *line = json_object_new_object(), *buffers;

	json_put_text(line, "node", node->name);
	if (config_starts(config) != TRI_UNKNOWN)
		json_put_flag(line, "starts", config_starts(config) == TRI_TRUE);
	if (config->forwards != TRI_UNKNOWN)
		json_put_flag(line, "forwards", config->forwards == TRI_TRUE);
	if (!config->routes_unseen)
		put_routes(json_put_array(line, "routes"), config);
	buffers = config->forwards == TRI_TRUE ? json_put_object(line, "router_buffers") : NULL;
	for (size_t i = 0; buffers && i < ARRAY_SIZE(sizes); i++)
		json_put_number(buffers, sizes[i],
				config_router_buffers(config, PARAM_tiny_router_buffers + i));
	json_print_line(out, line);
}

static void print_setting(FILE *out, const struct param *param, const struct setting *setting)
{
	fprintf(out, "    %-31s %6d  ", param->name, setting->value);
	if (!setting->place.file) {
		fputs(!setting->value && !strcmp(param->name, "conns_per_peer") ?
			      "default: by the link's speed\n" :
			      "default\n",
		      out);
		return;
	}
	if (setting->left_out)
		fputs("left out at ", out);
	else if (setting->asked != setting->value)
		fprintf(out, "given as %d at ", setting->asked);
	check_print_place(out, setting->place);
	fputc('\n', out);
}

void check_print_net(FILE *out, const struct config *config, const struct config_net *net, bool all)
{
	fprintf(out, "  %s", net->id ? config_net_name(net->id).text : "any o2ib net");
	for (const struct config_ni *ni = net->nis; ni < net->nis + net->ni_count; ni++) {
		fprintf(out, "%s %s%s", ni == net->nis ? ":" : ",",
			ni->nid ? nid_str(ni->nid).text : "",
			ni->nid && ni->netdev[0] ? " on " : "");
		text_print(out, ni->netdev);
	}
	fputc('\n', out);
	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		const struct param *param = shown_as(config, net, id);
		const struct setting *setting = &net->settings[id];
		bool is_main = id <= PARAM_timeout;

		if (param &&
		    (all || is_main || setting->asked != param_default(param, config->release)))
			print_setting(out, param, setting);
	}
	if (config_net_is_o2ib(net) && !net->is_unsound)
		fprintf(out, "    %-31s %6u  in this release\n", "max_frags", net->max_frags);
}

static void print_routing(FILE *out, const struct config *config)
{
	for (size_t i = 0; i < config->route_count; i++) {
		char *gateways = config_route_is_first(config, &config->routes[i]) ?
					 config_fold_gateways(config, config->routes[i].net) :
					 NULL;

		if (gateways)
			fprintf(out, "  route to %s through %s\n",
				config_net_name(config->routes[i].net).text, gateways);
		free(gateways);
	}
	if (config->forwards == TRI_TRUE)
		fprintf(out, "  forwards, with %d tiny, %d small and %d large buffers\n",
			config_router_buffers(config, PARAM_tiny_router_buffers),
			config_router_buffers(config, PARAM_small_router_buffers),
			config_router_buffers(config, PARAM_large_router_buffers));
}

void prediction_print_json(FILE *out, const char *const names[2], const struct prediction *verdict)
{
	const struct lnd_handshake *shake = &verdict->handshake;
	struct json_object *line = json_object_new_object(), *rejects;

	json_put_text(line, "from", names[0]);
	json_put_text(line, "to", names[1]);
	json_put_text(line, "net", verdict->net_id ? config_net_name(verdict->net_id).text : NULL);
	if (verdict->connects != TRI_UNKNOWN)
		json_put_flag(line, "connects", verdict->connects == TRI_TRUE);
	if (shake->connects) {
		json_put_number(line, "queue_depth", shake->last.queue_depth);
		json_put_number(line, "max_frags", shake->last.max_frags);
		json_put_number(line, "hiw", verdict->hiw);
	}
	if (shake->first.queue_depth) {
		json_put_number(line, "offered_depth", shake->first.queue_depth);
		json_put_number(line, "offered_frags", shake->first.max_frags);
	}
	rejects = json_put_array(line, "rejects");
	for (uint32_t i = 0; i < shake->reject_count; i++)
		json_object_array_add(rejects, json_text(lnd_reason_name(shake->rejects[i])));
	json_put_text(line, "cause", verdict->cause);
	json_put_text(line, "summary", verdict->text);
	json_print_line(out, line);
}

void prediction_print(FILE *out, const char *const names[2], const struct prediction *verdict)
{
	const struct lnd_handshake *shake = &verdict->handshake;

	fprintf(out, "\n%s dials %s", names[0], names[1]);
	if (verdict->net_id)
		fprintf(out, " on %s", config_net_name(verdict->net_id).text);
	if (verdict->connects != TRI_TRUE)
		fprintf(out, ": %s (%s)\n",
			verdict->connects == TRI_FALSE ? "no connection" : "not checked",
			verdict->cause);
	else if (!shake->connects)
		fputs(": connects\n", out);
	else
		fprintf(out, ": connects at queue depth %u with %u fragments, after %s\n",
			shake->last.queue_depth, shake->last.max_frags,
			shake->reject_count > 1 ? "two rejects" :
			shake->reject_count	? "one reject" :
						  "no reject");
	fprintf(out, "  %s.\n", verdict->text);
}

void check_print_node(FILE *out, const struct site_group *node, const char *path,
		      bool release_guessed, bool all)
{
	const struct config *config = node->config;

	fprintf(out, "%s: ", node->name);
	text_print(out, path);
	fprintf(out, ", as Lustre 2.%d%s\n", config->release,
		release_guessed ? " (for another release, give --lustre)" : "");
	for (size_t i = 0; i < config->note_count; i++)
		check_print_note(out, &config->notes[i]);
	for (size_t i = 0; i < config->net_count; i++)
		check_print_net(out, config, &config->nets[i], all);
	if (!config->will_not_start)
		print_routing(out, config);
}

void check_print_node_json(FILE *out, const struct site_group *node)
{
	for (size_t i = 0; i < node->config->note_count; i++)
		print_note_json(out, node, &node->config->notes[i]);
	print_start_json(out, node);
	for (size_t i = 0; i < node->config->net_count; i++)
		print_net_json(out, node, &node->config->nets[i]);
}
