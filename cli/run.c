// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/host_flags.h"
#include "cli/session.h"
#include "inject/drill/bind.h"
#include "inject/drill/parse/shipped.h"
#include "util/array.h"

#include <stdlib.h>
#include <string.h>

enum { OPT_ON = 0x100, OPT_SEED, OPT_STRICT, OPT_NO_STRICT, OPT_HOST };

struct request {
	struct session session;
	bool list;
	glob_t files;
	bool has_fabric;
	struct agents_opts reach;
	struct drill_place *places;
	size_t place_count;
};

static const struct argp_option options[] = {
	{ "on", OPT_ON, "TRANSPORT", 0, "sim, verbs or ofi (sim; with a named host, verbs)", 0 },
	{ "provider", SETS(struct request, session.opts.provider), "NAME", 0,
	  "libfabric's provider, for --on ofi (tcp)", 0 },
	{ "seed", OPT_SEED, "N", 0, "Use this seed instead of the drill's", 0 },
	{ "strict-timing", OPT_STRICT, NULL, 0, "Fail on a missed time limit (the default)", 0 },
	{ "no-strict-timing", OPT_NO_STRICT, NULL, 0,
	  "Off the simulator, only report it: for emulated machines", 0 },
	{ "list", SETS(struct request, list), NULL, 0,
	  "Describe the shipped drills, or those given; run none", 0 },
	{ NULL, 0, NULL, 0, "On verbs:", 0 },
	{ "no-kernel", SETS(struct request, session.no_kernel), NULL, 0,
	  "Do not trace the kernel's events", 0 },
	{ "yes", 'y', NULL, 0, "Allow faults on devices that others use", 0 },
	{ "force", SETS(struct request, session.opts.force), NULL, 0,
	  "Allow them on LNet's last healthy rail too", 0 },
	{ "host", OPT_HOST, "NODE=HOST", 0, "Put this kernel node on that host, or range of hosts",
	  0 },
	{ 0 },
};

static enum drill_fabric option_fabric(const char *name)
{
	for (int i = 0; drill_fabric_names[i]; i++)
		if (!strcmp(name, drill_fabric_names[i]))
			return i;
	exit(command_fail(STATUS_USAGE, "--on is '%s', but must be sim, verbs or ofi", name));
}

static void find(struct request *q, const char *word)
{
	struct lnd_error why;

	if (drills_find(word, &q->files, &why))
		exit(command_fail(word ? STATUS_USAGE : STATUS_UNABLE, "%s", why.text));
}

static void add_place(struct request *q, char *text)
{
	char *hosts = strchr(text, '=');
	struct drill_place *place;

	if (!hosts || hosts == text || !hosts[1])
		exit(command_fail(STATUS_USAGE, "--host is '%s', but must be like server=oss01",
				  text));
	place = ARRAY_ADD(q->places, q->place_count);
	if (!place)
		exit(command_fail(STATUS_UNABLE, "out of memory"));
	*hosts++ = '\0';
	*place = (struct drill_place){ text, hosts };
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *q = state->input;

	switch (key) {
	case OPT_ON:
		q->session.opts.on = option_fabric(arg);
		q->has_fabric = true;
		return 0;
	case OPT_HOST:
		add_place(q, arg);
		return 0;
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &q->session;
		state->child_inputs[1] = &q->reach;
		return 0;
	case OPT_SEED:
		q->session.opts.has_seed = true;
		q->session.opts.seed = option_number("--seed", arg, 0, UINT64_MAX);
		return 0;
	case OPT_STRICT:
	case OPT_NO_STRICT:
		q->session.opts.strict_timing = key == OPT_STRICT;
		return 0;
	case ARGP_KEY_ARG:
		find(q, arg);
		return 0;
	case ARGP_KEY_END:
		if (!q->files.gl_pathc && !q->list)
			argp_error(state, "name a drill; --list shows the shipped ones");
		if (q->session.page.path && q->files.gl_pathc > 1)
			argp_error(state,
				   "--report is of one drill; run each by itself, or use --junit");
		if (q->session.opts.provider && q->session.opts.on != DRILL_ON_OFI)
			argp_error(state, "--provider needs --on ofi");
		return 0;
	case 'y':
		q->session.opts.hit_others = true;
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &session_flags, .group = 10 },
						 { .argp = &host_flags, .group = 11 },
						 { 0 } },
	.args_doc = "DRILL...",
	.doc = "Run drills: checked traffic, faults, and a verdict. A DRILL is a file, a folder of "
	       "them, or the name of a shipped drill, in which * and ? match as in the shell.\v"
	       "Exit status: 0 all passed; 1 one failed; 2 a drill is mistyped; 3 none failed, but one "
	       "cannot run on this transport or machine.\n\n"
	       "Example:\n  lndtrace run port-err-failover\n  lndtrace run 'lu-*' --junit drills.xml\n"
	       "  lndtrace run accept.yaml --host server=oss01 --host client=cn001 --yes",
};

/* Whether a drill has a node on a named host; with a @name, that node. */
static bool names_a_host(const struct request *q, const char *name)
{
	for (const struct drill_report *r = q->session.reports;
	     r < q->session.reports + q->session.count; r++)
		for (size_t i = 0; i < r->drill->node_count; i++)
			if (r->drill->nodes[i].hosts.count &&
			    (!name || !strcmp(r->drill->nodes[i].name, name)))
				return true;
	return false;
}

static int plan_hosts(struct request *q)
{
	struct lnd_error why;

	for (size_t i = 0; i < q->place_count; i++)
		if (!names_a_host(q, q->places[i].node))
			return command_fail(STATUS_USAGE,
					    "--host: no drill here has a kernel node named '%s'",
					    q->places[i].node);
	if (!q->has_fabric && names_a_host(q, NULL))
		q->session.opts.on = DRILL_ON_VERBS;
	for (size_t i = 0; i < q->session.count; i++)
		q->session.reports[i].on = q->session.opts.on;
	q->reach.no_trace = q->session.no_kernel;
	if (agents_open(&q->reach, &q->session.opts.agents, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	return STATUS_OK;
}

/* All are read first, so that a slip in the last does not come after faults have been injected. */
static int load_all(struct request *q)
{
	int status = STATUS_OK;

	q->session.reports = calloc(q->files.gl_pathc, sizeof(*q->session.reports));
	if (!q->session.reports)
		return command_fail(STATUS_UNABLE, "out of memory");
	for (size_t i = 0; i < q->files.gl_pathc; i++) {
		struct drill_report *report = &q->session.reports[q->session.count];

		*report = (struct drill_report){ .path = q->files.gl_pathv[i],
						 .on = q->session.opts.on };
		if (drill_load(report->path, &report->drill, &report->why) ||
		    drill_place(report->drill, q->places, q->place_count, &report->why)) {
			status = command_fail(STATUS_USAGE, "%s", report->why.text);
			q->session.count++;
			continue;
		}
		lnd_fail(&report->why, 0, "interrupted");
		q->session.count++;
		if (q->files.gl_pathc > 1 &&
		    (int)strlen(report->drill->name) > q->session.name_width)
			q->session.name_width = (int)strlen(report->drill->name);
	}
	return status ?: plan_hosts(q);
}

static int run(int argc, char **argv)
{
	struct request q = { .session.opts.strict_timing = true };
	struct session *s = &q.session;
	int status;

	command_parse(&parser, argc, argv, &q);
	if (!q.files.gl_pathc)
		find(&q, NULL);
	s->inputs = q.files.gl_pathv;
	status = load_all(&q);
	if (!q.list)
		status = status ? session_refuse(s, status) : session_run(s);
	for (size_t i = 0; !status && q.list && i < s->count; i++)
		report_print_drill(stdout, &s->reports[i], s->name_width, s->json);
	session_free(s);
	free(q.places);
	free(s->reports);
	globfree(&q.files);
	return status;
}

COMMAND(run, "run drills: traffic, faults and a verdict", &parser, run);
