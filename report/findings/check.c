// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/check.h"

#include "model/nid.h"
#include "report/findings/severity.h"
#include "util/json.h"
#include "util/text.h"

static void print_note_json(FILE *out, const struct check_node *node,
			    const struct config_note *note)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "node", node->name);
	json_put_text(line, "severity", severity_name(note->severity));
	json_put_text(line, "cause", note->cause);
	json_put_text(line, "file", note->place.file);
	if (note->place.line)
		json_put_number(line, "line", note->place.line);
	json_put_text(line, "summary", note->text);
	json_print_line(out, line);
}

static void print_place(FILE *out, struct place place)
{
	text_print(out, place.file);
	if (place.line)
		fprintf(out, ":%u", place.line);
}

static void print_note(FILE *out, const struct config_note *note)
{
	fprintf(out, "  ");
	severity_print(out, note->severity);
	if (note->place.file) {
		print_place(out, note->place);
		fprintf(out, ": ");
	}
	text_print(out, note->text);
	fputc('\n', out);
}

static void print_net_json(FILE *out, const struct check_node *node, const struct config_net *net)
{
	struct json_object *line = json_object_new_object(), *nids, *netdevs, *settings;
	char release[16];

	snprintf(release, sizeof(release), "2.%d", node->release);
	json_put_text(line, "node", node->name);
	json_put_text(line, "lustre", release);
	json_put_text(line, "net", net->id ? config_net_name(net->id).text : NULL);
	nids = json_put_array(line, "nids");
	netdevs = json_put_array(line, "netdevs");
	for (const struct config_ni *ni = net->nis; ni < net->nis + net->ni_count; ni++) {
		if (ni->nid)
			json_object_array_add(nids, json_text(nid_str(ni->nid).text));
		if (ni->netdev[0])
			json_object_array_add(netdevs, json_text(ni->netdev));
	}
	if (config_net_is_o2ib(net)) {
		json_put_number(line, "queue_depth", net->settings[PARAM_peer_credits].value);
		json_put_number(line, "max_frags", net->max_frags);
		settings = json_put_object(line, "settings");
		for (enum param_id id = 0; id < PARAM_COUNT; id++)
			if (config_params[id].since <= node->release)
				json_object_object_add(
					settings, config_params[id].name,
					json_object_new_int(net->settings[id].value));
	}
	json_print_line(out, line);
}

static void print_setting(FILE *out, enum param_id id, const struct setting *setting)
{
	fprintf(out, "    %-31s %6d  ", config_params[id].name, setting->value);
	if (!setting->place.file) {
		fputs("default\n", out);
		return;
	}
	if (setting->asked != setting->value)
		fprintf(out, "given as %d at ", setting->asked);
	print_place(out, setting->place);
	fputc('\n', out);
}

static void print_net(FILE *out, const struct check_node *node, const struct config_net *net,
		      bool all)
{
	fprintf(out, "  %s", net->id ? config_net_name(net->id).text : "any o2ib net");
	for (const struct config_ni *ni = net->nis; ni < net->nis + net->ni_count; ni++) {
		fprintf(out, "%s %s%s", ni == net->nis ? ":" : ",",
			ni->nid ? nid_str(ni->nid).text : "",
			ni->nid && ni->netdev[0] ? " on " : "");
		text_print(out, ni->netdev);
	}
	fputc('\n', out);
	if (!config_net_is_o2ib(net))
		return;
	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		const struct setting *setting = &net->settings[id];
		bool is_default = setting->asked == param_default(id, node->release);

		if (config_params[id].since <= node->release &&
		    (all || id <= PARAM_timeout || !is_default))
			print_setting(out, id, setting);
	}
	fprintf(out, "    %-31s %6u  in this release\n", "max_frags", net->max_frags);
}

void prediction_print_json(FILE *out, const char *const names[2], const struct prediction *verdict)
{
	const struct lnd_handshake *shake = &verdict->handshake;
	struct json_object *line = json_object_new_object(), *rejects;

	json_put_text(line, "from", names[0]);
	json_put_text(line, "to", names[1]);
	json_put_text(line, "net", verdict->net_id ? config_net_name(verdict->net_id).text : NULL);
	json_put_flag(line, "connects", shake->connects);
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
	if (!shake->connects)
		fprintf(out, ": no connection (%s)\n", verdict->cause);
	else
		fprintf(out, ": connects at queue depth %u with %u fragments, after %s\n",
			shake->last.queue_depth, shake->last.max_frags,
			shake->reject_count > 1 ? "two rejects" :
			shake->reject_count	? "one reject" :
						  "no reject");
	fprintf(out, "  %s.\n", verdict->text);
}

void check_print_node(FILE *out, const struct check_node *node, bool all)
{
	fprintf(out, "%s: ", node->name);
	text_print(out, node->path);
	fprintf(out, ", as Lustre 2.%d%s\n", node->release,
		node->release_given ? "" : " (for another release, give --lustre)");
	for (size_t i = 0; i < node->config->note_count; i++)
		print_note(out, &node->config->notes[i]);
	for (size_t i = 0; i < node->config->net_count; i++)
		print_net(out, node, &node->config->nets[i], all);
}

void check_print_node_json(FILE *out, const struct check_node *node)
{
	for (size_t i = 0; i < node->config->note_count; i++)
		print_note_json(out, node, &node->config->notes[i]);
	for (size_t i = 0; i < node->config->net_count; i++)
		print_net_json(out, node, &node->config->nets[i]);
}
