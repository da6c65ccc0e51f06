// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/host_flags.h"
#include "inject/drill/bind.h"
#include "inject/drill/parse/shipped.h"
#include "inject/drill/run/report.h"
#include "inject/drill/run/timeline.h"
#include "loader/trace/tracer.h"
#include "report/events/recorder.h"
#include "util/array.h"
#include "util/stop.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPT_ON = 0x100, OPT_SEED, OPT_STRICT, OPT_NO_STRICT, OPT_HOST };

struct session {
	struct drill_run_opts opts;
	bool json, verbose, list, no_kernel;
	const char *output, *junit;
	glob_t files;
	bool has_fabric;
	struct agents_opts reach;
	struct drill_place *places;
	size_t place_count;

	struct drill_report *reports;
	size_t count;
	int name_width; /* 0 for a single drill */
	struct timeline timeline;
	struct recorder *recorder;
	FILE *junit_file;
	bool junit_is_stream;
};

static const struct argp_option options[] = {
	{ "on", OPT_ON, "TRANSPORT", 0, "sim, verbs or ofi (sim; with a named host, verbs)", 0 },
	{ "provider", SETS(struct session, opts.provider), "NAME", 0,
	  "libfabric's provider, for --on ofi (tcp)", 0 },
	{ "seed", OPT_SEED, "N", 0, "Use this seed instead of the drill's", 0 },
	{ "strict-timing", OPT_STRICT, NULL, 0, "Fail on a missed time limit (the default)", 0 },
	{ "no-strict-timing", OPT_NO_STRICT, NULL, 0,
	  "Off the simulator, only report it: for emulated machines", 0 },
	{ "list", SETS(struct session, list), NULL, 0,
	  "Describe the shipped drills, or those given; run none", 0 },
	{ NULL, 0, NULL, 0, "Output:", 0 },
	{ "verbose", 'v', NULL, 0, "Show every event of every drill", 0 },
	{ "json", SETS(struct session, json), NULL, 0, "Print an event a line, and a summary last",
	  0 },
	{ "output", 'o', "FILE", 0, "Record every event; an earlier FILE becomes FILE.1", 0 },
	{ "stats", SETS(struct session, opts.stats), NULL, 0,
	  "Add each second's ni-stats and conn-stats events", 0 },
	{ "junit", SETS(struct session, junit), "FILE", 0, "Write the verdicts as JUnit XML", 0 },
	{ NULL, 0, NULL, 0, "On verbs:", 0 },
	{ "no-kernel", SETS(struct session, no_kernel), NULL, 0, "Do not trace the kernel's events",
	  0 },
	{ "yes", 'y', NULL, 0, "Allow faults on devices that others use", 0 },
	{ "force", SETS(struct session, opts.force), NULL, 0,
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

static void find(struct session *s, const char *word)
{
	struct lnd_error why;

	if (drills_find(word, &s->files, &why))
		exit(command_fail(word ? STATUS_USAGE : STATUS_UNABLE, "%s", why.text));
}

static void add_place(struct session *s, char *text)
{
	char *hosts = strchr(text, '=');
	struct drill_place *place;

	if (!hosts || hosts == text || !hosts[1])
		exit(command_fail(STATUS_USAGE, "--host is '%s', but must be like server=oss01",
				  text));
	place = ARRAY_ADD(s->places, s->place_count);
	if (!place)
		exit(command_fail(STATUS_UNABLE, "out of memory"));
	*hosts++ = '\0';
	*place = (struct drill_place){ text, hosts };
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct session *s = state->input;

	switch (key) {
	case OPT_ON:
		s->opts.on = option_fabric(arg);
		s->has_fabric = true;
		return 0;
	case OPT_HOST:
		add_place(s, arg);
		return 0;
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &s->reach;
		return 0;
	case OPT_SEED:
		s->opts.has_seed = true;
		s->opts.seed = option_number("--seed", arg, 0, UINT64_MAX);
		return 0;
	case OPT_STRICT:
	case OPT_NO_STRICT:
		s->opts.strict_timing = key == OPT_STRICT;
		return 0;
	case 'o':
		s->output = arg;
		return 0;
	case ARGP_KEY_ARG:
		find(s, arg);
		return 0;
	case ARGP_KEY_END:
		if (!s->files.gl_pathc && !s->list)
			argp_error(state, "name a drill; --list shows the shipped ones");
		if (s->opts.provider && s->opts.on != DRILL_ON_OFI)
			argp_error(state, "--provider needs --on ofi");
		return 0;
	case 'v':
		s->verbose = true;
		return 0;
	case 'y':
		s->opts.hit_others = true;
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &host_flags }, { 0 } },
	.args_doc = "DRILL...",
	.doc = "Run drills: checked traffic, faults, and a verdict. A DRILL is a file, a folder of "
	       "them, or the name of a shipped drill, in which * and ? match as in the shell.\v"
	       "Exit status: 0 all passed; 1 one failed; 2 a drill is mistyped; 3 none failed, but one "
	       "cannot run on this transport or machine.\n\n"
	       "Example:\n  lndtrace run port-err-failover\n  lndtrace run 'lu-*' --junit drills.xml\n"
	       "  lndtrace run accept.yaml --host server=oss01 --host client=cn001 --yes",
};

/* Whether a drill has a node on a named host; with a @name, that node. */
static bool names_a_host(const struct session *s, const char *name)
{
	for (const struct drill_report *r = s->reports; r < s->reports + s->count; r++)
		for (size_t i = 0; i < r->drill->node_count; i++)
			if (r->drill->nodes[i].hosts.count &&
			    (!name || !strcmp(r->drill->nodes[i].name, name)))
				return true;
	return false;
}

static int plan_hosts(struct session *s)
{
	struct lnd_error why;

	for (size_t i = 0; i < s->place_count; i++)
		if (!names_a_host(s, s->places[i].node))
			return command_fail(STATUS_USAGE,
					    "--host: no drill here has a kernel node named '%s'",
					    s->places[i].node);
	if (!s->has_fabric && names_a_host(s, NULL))
		s->opts.on = DRILL_ON_VERBS;
	for (size_t i = 0; i < s->count; i++)
		s->reports[i].on = s->opts.on;
	s->reach.no_trace = s->no_kernel;
	if (agents_open(&s->reach, &s->opts.agents, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	return STATUS_OK;
}

/* All are read first, so that a slip in the last does not come after faults have been injected. */
static int load_all(struct session *s)
{
	int status = STATUS_OK;

	s->reports = calloc(s->files.gl_pathc, sizeof(*s->reports));
	if (!s->reports)
		return command_fail(STATUS_UNABLE, "out of memory");
	for (size_t i = 0; i < s->files.gl_pathc; i++) {
		struct drill_report *report = &s->reports[s->count];

		*report = (struct drill_report){ .path = s->files.gl_pathv[i], .on = s->opts.on };
		if (drill_load(report->path, &report->drill, &report->why) ||
		    drill_place(report->drill, s->places, s->place_count, &report->why)) {
			status = command_fail(STATUS_USAGE, "%s", report->why.text);
			s->count++;
			continue;
		}
		lnd_fail(&report->why, 0, "interrupted");
		s->count++;
		if (s->files.gl_pathc > 1 && (int)strlen(report->drill->name) > s->name_width)
			s->name_width = (int)strlen(report->drill->name);
	}
	return status ?: plan_hosts(s);
}

static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct session *s = ctx;
	struct event_printer printer = { .out = stdout, .json = true };

	/* It is in the file before it is shown. A failure comes back when that is closed. */
	if (s->recorder && !recorder_write(s->recorder, ev, NULL))
		recorder_flush(s->recorder, NULL);
	if (s->json)
		event_print(&printer, ev);
	else
		timeline_add(&s->timeline, ev);
	if (s->opts.on != DRILL_ON_SIM)
		command_flush();
	/* Files are still worth finishing when nothing can be shown. */
	if (ferror(stdout) && !s->output && !s->junit)
		stop_request();
}

static void print_outcome(struct session *s, const struct drill_report *report, const char *kept)
{
	bool color = text_is_fancy(stdout);

	if (s->json) {
		report_print_json(stdout, report);
		return;
	}
	if (report->ran && (!kept || !report->result.passed)) {
		if (kept)
			printf("\n%s", kept);
		report_print_checks(stdout, report, color);
	}
	report_print_verdict(stdout, report, s->name_width, color);
}

/* Written anew after each drill, so that a killed run leaves what it had found. */
static void save_junit(struct session *s)
{
	if (!s->junit_file || s->junit_is_stream)
		return;
	if (ftruncate(fileno(s->junit_file), 0))
		exit(command_fail(STATUS_UNABLE, "cannot write %s: %m", s->junit));
	report_print_junit(s->junit_file, s->reports, s->count);
	fflush(s->junit_file);
}

static void warn_of_untraced(const struct drill_history *history)
{
	for (size_t i = 0; i < history->host_count; i++) {
		const struct host_facts *facts = &history->hosts[i].facts;

		if (!facts->is_traced)
			return command_warn("the kernel's events of %s are left out: %s",
					    facts->hostname, facts->not_traced.text);
	}
}

/* One of many shows its timeline only if it fails. */
static int run_one(struct session *s, struct drill_report *report)
{
	uint64_t started = clock_ns(CLOCK_MONOTONIC);
	char *kept = NULL;
	size_t len;
	FILE *memory = s->name_width && !s->verbose ? open_memstream(&kept, &len) : NULL;
	int err = s->opts.on == DRILL_ON_VERBS ?
			  drill_bind(report->drill, s->opts.agents, &report->why) :
			  0;

	timeline_init(&s->timeline, report->drill, memory ?: stdout, text_is_fancy(stdout),
		      s->verbose);
	err = err ?: drill_run(report->drill, &s->opts, &report->result, &report->why);
	report->ran = !err;
	report->cannot_run_here = err == -EOPNOTSUPP;
	report->took = clock_ns(CLOCK_MONOTONIC) - started;
	timeline_end(&s->timeline);
	if (memory)
		fclose(memory);
	save_junit(s);
	if (!s->no_kernel)
		warn_of_untraced(&report->result.history);
	if (err != -EINVAL)
		print_outcome(s, report, kept);
	command_flush();
	free(kept);
	return err;
}

static int run_all(struct session *s)
{
	struct report_totals totals;

	command_catch_signals();
	if (s->output || s->junit) {
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
	}
	s->opts.stop = &stop_requested;
	s->opts.event = on_event;
	s->opts.ctx = s;
	for (struct drill_report *r = s->reports; r < s->reports + s->count && !stop_requested; r++)
		if (run_one(s, r) == -EINVAL)
			return command_fail(STATUS_USAGE, "%s", r->why.text);
	if (s->count > 1)
		(s->json ? report_print_json_totals : report_print_totals)(stdout, s->reports,
									   s->count);
	totals = report_totals(s->reports, s->count);
	if (s->count == 1 && totals.not_run)
		command_warn("%s", s->reports->why.text);
	return totals.failed ? STATUS_PROBLEM : totals.not_run ? STATUS_UNABLE : STATUS_OK;
}

static int open_recording(struct session *s)
{
	const struct recorder_opts opts = {
		.max_bytes = RECORDER_UNLIMITED,
		.clock = s->opts.on == DRILL_ON_SIM ? "virtual" : NULL,
		.others = { .inputs = s->files.gl_pathv, .output = s->junit },
		.warn = command_warn,
	};
	struct lnd_error why;

	if (s->output && recorder_open(s->output, &opts, &s->recorder, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	return STATUS_OK;
}

/* An earlier report is replaced once nothing can be refused, lest it pass for this run's. */
static int open_junit_and_recording(struct session *s)
{
	const struct output_kind kind = {
		"a JUnit report of lndtrace's",
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"lndtrace\"",
		.comes_last = true,
	};
	const struct command_files others = { .inputs = s->files.gl_pathv, .output = s->output };
	struct lnd_error why;
	struct output out;
	FILE *file;

	if (output_check(s->junit, &kind, &others, &out, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	file = fopen(out.path, "ae");
	if (!file)
		return command_fail(STATUS_USAGE, "cannot write %s: %m", s->junit);
	if (open_recording(s)) {
		fclose(file);
		if (!out.exists)
			unlink(out.path);
		return STATUS_USAGE;
	}
	s->junit_file = file;
	s->junit_is_stream = out.is_stream;
	save_junit(s);
	return STATUS_OK;
}

static int open_outputs(struct session *s)
{
	int status = s->junit ? open_junit_and_recording(s) : open_recording(s);
	struct tracer_opts trace = { .no_pin = true };
	bool needs_tracer = false; /* agents have their own */
	struct lnd_error why;

	if (status)
		return status;
	for (size_t i = 0; i < s->count; i++)
		needs_tracer |= !s->reports[i].drill->hosted_count;
	if (s->opts.on == DRILL_ON_VERBS && !s->no_kernel && needs_tracer &&
	    tracer_open(&trace, &s->opts.tracer, &why))
		command_warn("the kernel's events are left out: %s", why.text);
	return STATUS_OK;
}

static int close_outputs(struct session *s, int status)
{
	struct lnd_error why;

	tracer_close(s->opts.tracer);
	if (recorder_close(s->recorder, &why))
		status = command_fail(STATUS_UNABLE, "%s", why.text);
	if (!s->junit_file)
		return status;
	command_flush();
	if (s->junit_is_stream)
		report_print_junit(s->junit_file, s->reports, s->count);
	if (ferror(s->junit_file) | fclose(s->junit_file))
		return command_fail(STATUS_UNABLE, "cannot write %s: %m", s->junit);
	return status;
}

static int run(int argc, char **argv)
{
	struct session s = { .opts.strict_timing = true };
	int status;

	command_parse(&parser, argc, argv, &s);
	if (!s.files.gl_pathc)
		find(&s, NULL);
	status = load_all(&s);
	if (!status && s.list) {
		for (size_t i = 0; i < s.count; i++)
			report_print_drill(stdout, &s.reports[i], s.name_width, s.json);
	} else if (!status) {
		status = open_outputs(&s);
		status = close_outputs(&s, status ?: run_all(&s));
	} else if (s.junit && s.count && !s.list) {
		/* The report says why nothing ran. Earlier recordings keep their names. */
		s.output = NULL;
		status = close_outputs(&s, open_junit_and_recording(&s) ?: status);
	}
	for (size_t i = 0; i < s.count; i++) {
		drill_result_free(&s.reports[i].result);
		drill_free(s.reports[i].drill);
	}
	agents_close(s.opts.agents);
	free(s.places);
	free(s.reports);
	globfree(&s.files);
	return status;
}

COMMAND(run, "run drills: traffic, faults and a verdict", &parser, run);
