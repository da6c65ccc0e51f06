// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/node_flags.h"

#include "cli/command.h"
#include "model/nid.h"
#include "model/settings/route_list.h"
#include "readers/settings/apply.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { OPT_SERVICE = 0x200, OPT_PEER_CREDITS, OPT_ROUTES };

static const struct argp_option options[] = {
	{ "nid", 'n', "NID,...", 0, "The local NIDs; by default a free one is picked", 0 },
	{ "on", SETS(struct node_args, plan.transport.name), "verbs|ofi", 0,
	  "RDMA, which is the default, or libfabric", 0 },
	{ "provider", SETS(struct node_args, plan.transport.provider), "NAME", 0,
	  "libfabric's provider; the default is tcp", 0 },
	{ "service", OPT_SERVICE, "PORT", 0, "The listeners' port; the default is 987", 0 },
	{ "peer-credits", OPT_PEER_CREDITS, "N", 0, "The queue depth; the default is 8", 0 },
	{ "routes", OPT_ROUTES, "ROUTES", 0,
	  "Reach far nets through routers, in LNet's syntax: 'o2ib1 192.0.2.[1-2]@o2ib'", 0 },
	{ "set", 's', "NAME=VALUE", 0, "Set any tunable; '--set help' lists them", 0 },
	{ "lnet-config", SETS(struct node_args, config), "FILE", 0,
	  "Start from the settings in a modprobe.d file or folder, or in lnetctl's YAML", 0 },
	{ "json", SETS(struct node_args, json), NULL, 0, "Print one JSON object a line", 0 },
	{ 0 },
};

static struct lnd_node *_Atomic sleeper;

static void list_tunables(void)
{
	const struct lnd_tunable_info *info;
	char range[32];

	printf("%-31s %7s  %-13s %s\n", "NAME", "DEFAULT", "RANGE", "MEANING");
	for (size_t i = 0; (info = lnd_tunable_at(i)); i++) {
		snprintf(range, sizeof(range), "%d..%d", info->least, info->most);
		printf("%-31s %7d  %-13s %s\n", info->name, info->initial, range, info->meaning);
	}
}

static void add_setting(struct node_args *args, const char *name, const char *value)
{
	if (args->setting_count == MAX_SETTINGS)
		exit(command_fail(STATUS_USAGE, "at most %d tunables can be set", MAX_SETTINGS));
	args->settings[args->setting_count++] = (struct setting){ name, value };
}

static void parse_settings(struct node_args *args, char *text)
{
	char *name;

	if (strcmp(text, "help") == 0) {
		list_tunables();
		exit(STATUS_OK);
	}
	while ((name = strsep(&text, ", "))) {
		char *equals = strchr(name, '=');

		if (!*name)
			continue;
		if (!equals)
			exit(command_fail(
				STATUS_USAGE,
				"--set takes NAME=VALUE, not '%s'; '--set help' lists the names",
				name));
		*equals = '\0';
		/* The kernel reads a dash in a parameter's name as an underscore, too. */
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		add_setting(args, name, equals + 1);
	}
}

static void apply_setting(struct lnd_tunables *tunables, const struct setting *setting)
{
	struct guess guess = { .word = setting->name };
	const struct lnd_tunable_info *info;
	struct lnd_error why;
	int err = lnd_tunables_set(tunables, setting->name, setting->value, &why);

	if (!err)
		return;
	if (err != -ENOENT)
		exit(command_fail(STATUS_USAGE, "%s", why.text));
	for (size_t i = 0; (info = lnd_tunable_at(i)); i++)
		guess_offer(&guess, info->name);
	if (guess.best)
		exit(command_fail(STATUS_USAGE, "there is no tunable '%s'; did you mean %s?",
				  setting->name, guess.best));
	exit(command_fail(STATUS_USAGE, "there is no tunable '%s'; '--set help' lists them",
			  setting->name));
}

static void apply_config(struct station_plan *plan, const char *path)
{
	struct config_nids found;
	struct lnd_error why;

	if (config_apply(path, &plan->tunables, &found, command_warn, &why))
		exit(command_fail(STATUS_USAGE, "--lnet-config: %s", why.text));
	for (size_t i = 0; i < found.count && i < LND_MAX_NIS; i++)
		plan->wished.at[plan->wished.count++] = found.nids[i];
	if (plan->routes) {
		free(found.routes);
		return;
	}
	plan->routes = found.routes;
	plan->route_count = found.route_count;
}

/* A flag overrides the file, wherever it stands. */
static void settle_tunables(struct node_args *args)
{
	struct lnd_tunables *tunables = &args->plan.tunables;
	struct lnd_error why;

	lnd_tunables_init(tunables, sizeof(*tunables));
	if (args->config)
		apply_config(&args->plan, args->config);
	tunables->push = !args->visiting;
	for (size_t i = 0; i < args->setting_count; i++)
		apply_setting(tunables, &args->settings[i]);
	if (args->visiting && tunables->push)
		exit(command_fail(
			STATUS_USAGE,
			"push stays 0 here, so that no multi-rail record is left on the peer"));
	if (lnd_tunables_check(tunables, &why))
		exit(command_fail(STATUS_USAGE, "%s", why.text));
}

void option_peers(const char *flag, char *text, struct nid_list *list)
{
	const char *word;

	while ((word = strsep(&text, ","))) {
		lnd_nid_t nid = option_nid(flag, word);

		if (nid_is_large(nid))
			exit(command_fail(STATUS_USAGE, "%s: no o2ib message can hold %s", flag,
					  word));
		if (nid_list_has(list, nid))
			exit(command_fail(STATUS_USAGE, "%s: %s is given twice", flag, word));
		if (list->count == LND_MAX_NIS)
			exit(command_fail(STATUS_USAGE, "%s: at most %d NIDs", flag, LND_MAX_NIS));
		list->at[list->count++] = nid;
	}
}

void option_nids(const char *flag, char *text, struct nid_list *list)
{
	option_peers(flag, text, list);
	for (size_t i = 0; i < list->count; i++)
		if (!nid_is_o2ib(list->at[i]))
			exit(command_fail(STATUS_USAGE,
					  "%s: %s is not on an o2ib net, the only kind spoken here",
					  flag, nid_str(list->at[i]).text));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct node_args *args = state->input;
	struct lnd_error why;

	switch (key) {
	case 'n':
		option_nids("--nid", arg, &args->plan.named);
		break;
	case OPT_SERVICE:
		add_setting(args, "service", arg);
		break;
	case OPT_PEER_CREDITS:
		add_setting(args, "peer_credits", arg);
		break;
	case OPT_ROUTES:
		if (route_list_from_text(arg, &args->plan.routes, &args->plan.route_count, &why))
			exit(command_fail(STATUS_USAGE, "--routes: %s", why.text));
		args->has_route_flag = true;
		break;
	case 's':
		parse_settings(args, arg);
		break;
	case ARGP_KEY_END:
		settle_tunables(args);
		args->printer = (struct event_printer){ .out = stdout,
							.json = args->json,
							.color = text_is_fancy(stdout) };
		break;
	default:
		return option_store(key, arg, state);
	}
	return 0;
}

static const struct argp argp = { .options = options, .parser = parse_option };

const struct argp_child node_flags[] = { { &argp, 0, "The local node:", 1 }, { 0 } };

int station_failure(int err, const struct lnd_error *why)
{
	return command_fail(err == -EINVAL ? STATUS_USAGE : STATUS_UNABLE, "%s", why->text);
}

void print_node_event(void *printer, const struct lnd_event *ev)
{
	if (event_print(printer, ev) || fflush(((struct event_printer *)printer)->out))
		stop_request();
}

static void wake_sleeper(void)
{
	struct lnd_node *node = sleeper;

	if (node)
		lnd_node_wake(node);
}

void wake_on_stop(struct lnd_node *node)
{
	sleeper = node;
	stop_wakes(wake_sleeper);
}

void node_idle(struct lnd_node *node, uint64_t since, uint64_t duration)
{
	uint64_t passed;

	while (!stop_requested && (passed = lnd_node_now(node) - since) < duration)
		lnd_node_wait(node, duration == LND_NEVER ? LND_NEVER : duration - passed);
}
