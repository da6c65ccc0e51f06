// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/check.h"
#include "cli/command.h"
#include "readers/settings/hosts.h"
#include "report/findings/site.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_LUSTRE = 256, KEY_OPA };

#define MAX_RELEASES 64

struct check {
	char **paths;
	size_t count, release_count;
	int releases[MAX_RELEASES];
	bool opa[2], json, html, all;

	struct hosts hosts;
	bool is_site; /* rather than a node A, or A and B */
	struct site site;
	struct site_report report;
};

static void parse_releases(struct check *check, char *text)
{
	struct lnd_error why;
	char *release;

	for (check->release_count = 0; (release = strsep(&text, ","));) {
		if (check->release_count == MAX_RELEASES)
			exit(command_fail(STATUS_USAGE, "--lustre takes at most %d releases",
					  MAX_RELEASES));
		if (release_parse(release, &check->releases[check->release_count++], &why))
			exit(command_fail(STATUS_USAGE, "--lustre: %s", why.text));
	}
}

static void check_arguments(const struct check *check, struct argp_state *state)
{
	size_t from_stdin = 0;

	for (size_t i = 0; i < check->count; i++)
		from_stdin += !strcmp(check->paths[i], "-");
	if (!check->count)
		argp_error(state, "name a node's settings, such as /etc/modprobe.d");
	if (check->release_count > 1 && check->release_count != check->count)
		argp_error(state, "--lustre takes one release, or one for each argument");
	if (from_stdin > 1)
		argp_error(state, "only one node can come from standard input");
	if (check->opa[0] != check->opa[1] && check->count > 2)
		argp_error(state, "--opa=A and --opa=B need at most two arguments");
	if (check->html && check->json)
		argp_error(state, "give --html or --json, not both");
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
			argp_error(state, "--opa takes A or B, or nothing for all");
		check->opa[0] |= !arg || !strcasecmp(arg, "A");
		check->opa[1] |= !arg || !strcasecmp(arg, "B");
		return 0;
	case ARGP_KEY_ARGS:
		check->paths = state->argv + state->next;
		check->count = state->argc - state->next;
		return 0;
	case ARGP_KEY_END:
		check_arguments(check, state);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_option options[] = {
	{ "lustre", KEY_LUSTRE, "VERSION[,VERSION...]", 0,
	  "The release of all nodes, or of each argument: 2.10 to 2.17 (default: what a bundle says, or 2.17)",
	  0 },
	{ "opa", KEY_OPA, "NODE", OPTION_ARG_OPTIONAL,
	  "There is an Omni-Path or qib device: in all nodes, or in A or B", 0 },
	{ "all", SETS(struct check, all), NULL, 0,
	  "Leave nothing out: settings at their default, and every group and path", 0 },
	{ "json", SETS(struct check, json), NULL, 0,
	  "Print JSON lines; the last is the verdict for the site, or for A dialling B", 0 },
	{ "html", SETS(struct check, html), NULL, 0,
	  "Print a page that draws the nets, routers and groups", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "A [B]\nNODES...",
	.doc = "Show the LNet settings that take effect on a node, and the lines that have none. With two nodes, predict their handshake in each direction. With more, say who can reach whom.\v"
	       "A node is a modprobe.d file or folder, lnetctl's YAML ('lnetctl net show -v', 'lnetctl export --backup', lnet.conf), the output of 'ip address', '-' for standard input, or several of these joined by commas. "
	       "Many come in a bundle, in a folder or archive with a folder for each host, or in the output of clush or pdsh. "
	       "The exit status is 1 if a node would not start, or a path that the settings ask for does not work.\n\n"
	       "Example:\n  lndtrace check client.yaml server/modprobe.d --lustre 2.15,2.12\n"
	       "  clush -a cat /etc/modprobe.d/lustre.conf | lndtrace check -",
};

static int gather(struct check *check)
{
	struct lnd_error why;

	check->hosts.joins_files = check->count > 2;
	for (size_t i = 0; i < check->count; i++)
		if (hosts_add(&check->hosts, check->paths[i], &why))
			return command_fail(STATUS_USAGE, "%s", why.text);
	check->is_site = check->count > 2 || check->hosts.count != check->count || check->html;
	for (size_t i = 0; !check->is_site && i < check->count; i++)
		check->is_site = check->hosts.all[i]->argument != i;
	check->site.keeps_apart = !check->is_site;
	return STATUS_OK;
}

static int release_of(struct check *check, const struct host *host)
{
	int release = check->release_count > 1 ? check->releases[host->argument] :
		      check->releases[0]       ?:
						 host_lustre_release(host);

	check->report.release_guessed |= !release;
	return release ?: RELEASE_NEWEST;
}

static int load(struct check *check, const struct host *host, const char *name)
{
	struct config *config;
	struct lnd_error why;

	if (host_read(host, release_of(check, host), check->opa[host->argument > 0], &config,
		      &why)) {
		if (!check->is_site)
			return command_fail(STATUS_USAGE, "%s", why.text);
		if (check->report.unread++ < 10 || check->all)
			command_warn("%s is not checked: %s", name, why.text);
		return STATUS_OK;
	}
	if (config->notes_dropped && !check->is_site)
		command_warn("%zu more notes on %s are not shown", config->notes_dropped, name);
	if (site_add(&check->site, name, config, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	return STATUS_OK;
}

static int load_all(struct check *check)
{
	int status = STATUS_OK;

	if (check->is_site && !hosts_shorten_names(&check->hosts))
		return command_fail(STATUS_UNABLE, "out of memory");
	for (size_t i = 0; !status && i < check->hosts.count; i++)
		status = load(check, check->hosts.all[i],
			      check->is_site ? check->hosts.all[i]->name :
			      i		     ? "B" :
					       "A");
	if (!status && !check->site.node_count)
		return command_fail(STATUS_USAGE, "no node could be read");
	if (!status && !site_name_groups(&check->site))
		return command_fail(STATUS_UNABLE, "out of memory");
	/* One node's files, given twice, show how two such nodes would connect. */
	if (!check->is_site && check->count == 2 && !strcmp(check->paths[0], check->paths[1]))
		table_clear(&check->site.nids);
	return status;
}

/* Returns whether the nodes fail to connect. */
static bool report_direction(const struct check *check, int from)
{
	const struct site_group *dialler = check->site.groups[from];
	const struct site_group *listener = check->site.groups[!from];
	const char *const names[] = { dialler->name, listener->name };
	struct prediction verdicts[CONFIG_MAX_NETS];
	size_t count = predict_pair(&check->site, dialler, listener, verdicts);
	bool fails = false;

	for (size_t i = 0; i < count; i++) {
		if (check->json)
			prediction_print_json(stdout, names, &verdicts[count - 1 - i]);
		else
			prediction_print(stdout, names, &verdicts[i]);
		fails |= verdicts[i].connects == TRI_FALSE;
	}
	return fails;
}

/* JSON ends with A's last net, or with A dialling B on A's first. */
static bool report_nodes(const struct check *check, bool *problem)
{
	bool ok;

	if (check->json)
		site_print_findings_json(stdout, &check->report);
	for (size_t i = 0; i < check->count; i++) {
		if (check->json) {
			check_print_node_json(stdout, check->site.groups[i]);
			continue;
		}
		fputs(i ? "\n" : "", stdout);
		check_print_node(stdout, check->site.groups[i], check->paths[i],
				 !check->release_count && !host_lustre_release(check->hosts.all[i]),
				 check->all);
	}
	ok = check->json || site_print_findings(stdout, &check->report);
	for (int i = 0; check->count == 2 && i < 2; i++)
		*problem |= report_direction(check, check->json ? !i : i);
	return ok;
}

static int report(struct check *check)
{
	struct review review;
	bool ok, problem;

	review_site(&check->site, check->is_site, &review);
	check->report.site = &check->site;
	check->report.review = &review;
	check->report.all = check->all;
	problem = review.has_errors;
	ok = !review.out_of_memory;
	if (ok && !check->is_site)
		ok = report_nodes(check, &problem);
	else if (ok && check->json)
		site_print_json(stdout, &check->report);
	else if (ok)
		ok = (check->html ? site_write_html : site_print)(stdout, &check->report);
	review_free(&review);
	check->report.review = NULL;
	if (!ok)
		return command_fail(STATUS_UNABLE, "out of memory");
	return check->report.unread ? STATUS_USAGE : problem ? STATUS_PROBLEM : STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct check check = { .hosts = hosts_empty(), .site = site_empty() };
	int status;

	command_parse(&argp, argc, argv, &check);
	status = gather(&check) ?: load_all(&check) ?: report(&check);
	site_free(&check.site);
	hosts_free(&check.hosts);
	return status;
}

COMMAND(check, "show effective LNet settings, and who can reach whom with them", &argp, run);
