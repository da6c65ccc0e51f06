// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/check.h"
#include "cli/command.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_LUSTRE = 256, KEY_OPA };

struct check {
	struct check_node nodes[2];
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
	check->nodes[0].release_given = check->nodes[1].release_given = true;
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
		return option_store(key, arg, state);
	}
}

static const struct argp_option options[] = {
	{ "lustre", KEY_LUSTRE, "VERSION[,VERSION]", 0,
	  "The release of both nodes, or A's and B's: 2.10 to 2.17 (default 2.17)", 0 },
	{ "opa", KEY_OPA, "NODE", OPTION_ARG_OPTIONAL,
	  "There is an Omni-Path or qib device: in both nodes, or in A or B", 0 },
	{ "all", SETS(struct check, all), NULL, 0,
	  "Show every setting, also those left at their default", 0 },
	{ "json", SETS(struct check, json), NULL, 0,
	  "Print JSON lines; the last is the verdict for A dialling B", 0 },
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

static int load(struct check_node *node)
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

static void report_node(const struct check *check, const struct check_node *node)
{
	if (check->json) {
		check_print_node_json(stdout, node);
	} else {
		if (node != check->nodes)
			putchar('\n');
		check_print_node(stdout, node, check->all);
	}
	if (node->config->notes_dropped)
		command_warn("%zu more notes on %s are not shown", node->config->notes_dropped,
			     node->name);
}

/* Returns whether the nodes fail to connect. */
static bool report_direction(const struct check *check, int from)
{
	const struct check_node *dialler = &check->nodes[from], *listener = &check->nodes[!from];
	const char *const names[] = { dialler->name, listener->name };
	struct prediction verdicts[CONFIG_MAX_NETS];
	size_t count = predict(dialler->config, listener->config, names, verdicts);

	for (size_t i = 0; i < count; i++) {
		if (check->json)
			prediction_print_json(stdout, names, &verdicts[count - 1 - i]);
		else
			prediction_print(stdout, names, &verdicts[i]);
	}
	return predictions_fail(verdicts, count);
}

static int report(const struct check *check)
{
	bool problem = false;

	for (int i = 0; i < check->count; i++) {
		report_node(check, &check->nodes[i]);
		problem |= settings_fail(check->nodes[i].config);
	}
	/* JSON ends with A dialling B, on A's first net. */
	for (int i = 0; check->count == 2 && i < 2; i++)
		problem |= report_direction(check, check->json ? !i : i);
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
