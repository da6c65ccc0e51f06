// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "diagnose/check/predict.h"
#include "model/nid.h"
#include "util/json.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_LUSTRE = 256, KEY_OPA, KEY_JSON, KEY_ALL };

struct node {
	const char *name, *path;
	int release;
	bool opa;
	struct config *config;
};

struct check {
	struct node nodes[2];
	int count, releases;
	bool json, all;
};

static void parse_releases(struct check *check, char *text)
{
	char *second = strchr(text, ',');
	struct lnd_error why;

	if (second)
		*second++ = 0;
	check->releases = second ? 2 : 1;
	if (second && strchr(second, ','))
		exit(command_fail(STATUS_USAGE, "--lustre takes one release, or A's and B's"));
	if (release_parse(text, &check->nodes[0].release, &why) ||
	    release_parse(second ? second : text, &check->nodes[1].release, &why))
		exit(command_fail(STATUS_USAGE, "--lustre: %s", why.text));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct check *check = state->input;

	switch (key) {
	case KEY_LUSTRE:
		parse_releases(check, arg);
		return 0;
	case KEY_OPA:
		if (arg && strcasecmp(arg, "A") != 0 && strcasecmp(arg, "B") != 0)
			argp_error(state, "--opa takes A or B, or nothing for both");
		for (int i = 0; i < 2; i++)
			check->nodes[i].opa |= !arg || !strcasecmp(arg, check->nodes[i].name);
		return 0;
	case KEY_JSON:
		check->json = true;
		return 0;
	case KEY_ALL:
		check->all = true;
		return 0;
	case ARGP_KEY_ARG:
		if (check->count == 2)
			argp_error(state,
				   "give at most two nodes; join one node's files with commas");
		else
			check->nodes[check->count++].path = arg;
		return 0;
	case ARGP_KEY_END:
		if (!check->count)
			argp_error(state, "name a node's settings, such as /etc/modprobe.d");
		if (check->releases > check->count)
			argp_error(state, "--lustre gives two releases, but there is one node");
		if (check->count == 2 && !strcmp(check->nodes[0].path, "-") &&
		    !strcmp(check->nodes[1].path, "-"))
			argp_error(state, "only one node can come from standard input");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "lustre", KEY_LUSTRE, "VERSION[,VERSION]", 0,
	  "The release of both nodes, or A's and B's: 2.10 to 2.17 (default 2.17)", 0 },
	{ "opa", KEY_OPA, "NODE", OPTION_ARG_OPTIONAL,
	  "There is an Omni-Path or qib device: in both nodes, or in A or B", 0 },
	{ "all", KEY_ALL, NULL, 0, "Show every setting, also those left at their default", 0 },
	{ "json", KEY_JSON, NULL, 0, "Print JSON lines; the last is the verdict for A dialling B",
	  0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "A [B]",
	.doc = "Show the LNet settings that take effect on a node, and the lines that have none. With two nodes, predict their handshake in each direction.\v"
	       "A node is a modprobe.d file or folder, lnetctl's YAML ('lnetctl net show -v', 'lnetctl export --backup', lnet.conf), '-' for standard input, or several of these joined by commas. "
	       "The exit status is 1 if LNet would not start or the nodes would not connect.\n\n"
	       "Example:\n  lndtrace check client.yaml server/modprobe.d --lustre 2.15,2.12",
};

static void print_note_json(const struct node *node, const struct config_note *note)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "node", node->name);
	json_put_text(line, "severity", severity_name(note->severity));
	json_put_text(line, "cause", note->cause);
	json_put_text(line, "file", note->place.file);
	if (note->place.line)
		json_put_number(line, "line", note->place.line);
	json_put_text(line, "summary", note->text);
	json_print_line(stdout, line);
}

static void print_place(struct place place)
{
	text_print(stdout, place.file);
	if (place.line)
		printf(":%u", place.line);
}

static void print_note(const struct config_note *note)
{
	printf("  ");
	severity_print(stdout, note->severity);
	if (note->place.file) {
		print_place(note->place);
		printf(": ");
	}
	text_print(stdout, note->text);
	putchar('\n');
}

static void print_net_json(const struct node *node, const struct config_net *net)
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
	json_print_line(stdout, line);
}

static void print_setting(enum param_id id, const struct setting *setting)
{
	printf("    %-31s %6d  ", config_params[id].name, setting->value);
	if (!setting->place.file) {
		puts("default");
		return;
	}
	if (setting->asked != setting->value)
		printf("given as %d at ", setting->asked);
	print_place(setting->place);
	putchar('\n');
}

static void print_net(const struct node *node, const struct config_net *net, bool all)
{
	printf("  %s", net->id ? config_net_name(net->id).text : "any o2ib net");
	for (const struct config_ni *ni = net->nis; ni < net->nis + net->ni_count; ni++) {
		printf("%s %s%s", ni == net->nis ? ":" : ",", ni->nid ? nid_str(ni->nid).text : "",
		       ni->nid && ni->netdev[0] ? " on " : "");
		text_print(stdout, ni->netdev);
	}
	putchar('\n');
	if (!config_net_is_o2ib(net))
		return;
	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		const struct setting *setting = &net->settings[id];
		bool is_default = setting->asked == param_default(id, node->release);

		if (config_params[id].since <= node->release &&
		    (all || id <= PARAM_timeout || !is_default))
			print_setting(id, setting);
	}
	printf("    %-31s %6u  in this release\n", "max_frags", net->max_frags);
}

/* Returns whether there is an error. */
static bool print_node(const struct check *check, const struct node *node)
{
	const struct config *config = node->config;
	bool error = false;

	if (!check->json) {
		printf("%s%s: ", node == check->nodes ? "" : "\n", node->name);
		text_print(stdout, node->path);
		printf(", as Lustre 2.%d%s\n", node->release,
		       check->releases ? "" : " (for another release, give --lustre)");
	}
	for (size_t i = 0; i < config->note_count; i++) {
		error |= config->notes[i].severity == SEVERITY_ERROR;
		if (check->json)
			print_note_json(node, &config->notes[i]);
		else
			print_note(&config->notes[i]);
	}
	if (config->notes_dropped)
		command_warn("%zu more notes on %s are not shown", config->notes_dropped,
			     node->name);
	for (size_t i = 0; i < config->net_count; i++) {
		if (check->json)
			print_net_json(node, &config->nets[i]);
		else
			print_net(node, &config->nets[i], check->all);
	}
	return error;
}

static void print_verdict_json(const char *const names[2], const struct prediction *verdict)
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
	json_print_line(stdout, line);
}

static void print_verdict(const char *const names[2], const struct prediction *verdict)
{
	const struct lnd_handshake *shake = &verdict->handshake;

	printf("\n%s dials %s", names[0], names[1]);
	if (verdict->net_id)
		printf(" on %s", config_net_name(verdict->net_id).text);
	if (!shake->connects)
		printf(": no connection (%s)\n", verdict->cause);
	else
		printf(": connects at queue depth %u with %u fragments, after %s\n",
		       shake->last.queue_depth, shake->last.max_frags,
		       shake->reject_count > 1 ? "two rejects" :
		       shake->reject_count     ? "one reject" :
						 "no reject");
	printf("  %s.\n", verdict->text);
}

/* Returns whether the nodes fail to connect. */
static bool print_direction(const struct check *check, int from)
{
	const struct node *dialler = &check->nodes[from], *listener = &check->nodes[!from];
	const char *const names[] = { dialler->name, listener->name };
	struct prediction verdicts[CONFIG_MAX_NETS];
	size_t count = predict(dialler->config, listener->config, names, verdicts);
	bool fails = false;

	for (size_t i = 0; i < count; i++) {
		fails |=
			!verdicts[i].handshake.connects && strcmp(verdicts[i].cause, "routed") != 0;
		if (check->json)
			print_verdict_json(names, &verdicts[count - 1 - i]);
		else
			print_verdict(names, &verdicts[i]);
	}
	return fails;
}

static int load(struct node *node)
{
	struct lnd_error why;

	node->config = config_new(node->release, node->opa);
	if (!node->config)
		return command_fail(STATUS_UNABLE, "out of memory");
	if (config_read(node->config, node->path, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	config_settle(node->config);
	return STATUS_OK;
}

static int report(const struct check *check)
{
	bool problem = false;

	for (int i = 0; i < check->count; i++)
		problem |= print_node(check, &check->nodes[i]);
	/* JSON ends with A dialling B, on A's first net. */
	for (int i = 0; check->count == 2 && i < 2; i++)
		problem |= print_direction(check, check->json ? !i : i);
	return problem ? STATUS_PROBLEM : STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct check check = { .nodes = { { .name = "A", .release = RELEASE_NEWEST },
					  { .name = "B", .release = RELEASE_NEWEST } } };
	int status = STATUS_OK;

	command_parse(&argp, argc, argv, &check);
	for (int i = 0; !status && i < check.count; i++)
		status = load(&check.nodes[i]);
	if (!status)
		status = report(&check);
	config_free(check.nodes[0].config);
	config_free(check.nodes[1].config);
	return status;
}

COMMAND(check, "show effective LNet settings, and the handshake that they will give", &argp, run);
