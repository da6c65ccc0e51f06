// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/session.h"

#include "cli/command.h"
#include "inject/drill/bind.h"
#include "inject/drill/page/page.h"
#include "loader/trace/tracer.h"
#include "report/events/recorder.h"
#include "util/stop.h"
#include "util/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "Output:", 0 },
	{ "report", SETS(struct session, page.path), "FILE", 0,
	  "Write one HTML page: the verdict, each fault and the timeline", 0 },
	{ "verbose", 'v', NULL, 0, "Show every event of every drill", 0 },
	{ "json", SETS(struct session, json), NULL, 0, "Print an event a line, and a summary last",
	  0 },
	{ "output", 'o', "FILE", 0, "Record every event; an earlier FILE becomes FILE.1", 0 },
	{ "stats", SETS(struct session, opts.stats), NULL, 0,
	  "Add each second's ni-stats and conn-stats events", 0 },
	{ "junit", SETS(struct session, junit.path), "FILE", 0,
	  "Write JUnit XML, with a case for each drill and fault", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct session *s = state->input;

	switch (key) {
	case 'o':
		s->output = arg;
		return 0;
	case 'v':
		s->verbose = true;
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

const struct argp session_flags = { .options = options, .parser = parse_option };

static bool writes_files(const struct session *s)
{
	return s->output || s->junit.path || s->page.path;
}

static void forget_events(struct session *s)
{
	chart_free(&s->events);
	s->events = (struct chart){ 0 };
}

static void write_document(struct session *s, const struct document *document)
{
	if (document == &s->junit)
		report_print_junit(document->file, s->reports, s->count);
	else if (page_write(document->file, s->reports, &s->events))
		s->lacks_memory = true;
	fflush(document->file);
}

static void save_document(struct session *s, const struct document *document)
{
	if (!document->file || document->found.is_stream)
		return;
	if (ftruncate(fileno(document->file), 0))
		exit(command_fail(STATUS_UNABLE, "cannot write %s: %m", document->path));
	write_document(s, document);
}

/* Written anew after each drill, so that a killed run leaves what it had found. */
static void save_documents(struct session *s)
{
	save_document(s, &s->junit);
	save_document(s, &s->page);
}

static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct session *s = ctx;
	struct event_printer printer = { .out = stdout, .json = true };

	/* It is in the file before it is shown. A failure comes back when that is closed. */
	if (s->recorder && !recorder_write(s->recorder, ev, NULL))
		recorder_flush(s->recorder, NULL);
	if (s->opts.keeps_series && outcomes_note_event(s->timeline.drill, &s->events, ev))
		s->lacks_memory = true;
	if (s->json)
		event_print(&printer, ev);
	else
		timeline_add(&s->timeline, ev);
	if (s->opts.on != DRILL_ON_SIM)
		command_flush();
	/* Files are still worth finishing when nothing can be shown. */
	if (ferror(stdout) && !writes_files(s))
		stop_request();
}

static void print_outcome(struct session *s, const struct drill_report *report, const char *kept)
{
	bool color = text_is_fancy(stdout);

	if (s->json) {
		report_print_json(stdout, report, s->opts.stats);
		return;
	}
	if (s->shows_faults) {
		report_print_faults(stdout, report, color);
	} else if (report->ran && (!kept || !report->result.passed)) {
		if (kept)
			printf("\n%s", kept);
		report_print_checks(stdout, report, color);
	}
	report_print_verdict(stdout, report, s->name_width, color);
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

	forget_events(s);
	timeline_init(&s->timeline, report->drill, memory ?: stdout, text_is_fancy(stdout),
		      s->verbose);
	err = err ?: drill_run(report->drill, &s->opts, &report->result, &report->why);
	report->ran = !err;
	report->cannot_run_here = err == -EOPNOTSUPP;
	report->took = clock_ns(CLOCK_MONOTONIC) - started;
	timeline_end(&s->timeline);
	if (memory)
		fclose(memory);
	if (report->result.history.period &&
	    outcomes_measure(report->drill, &report->result, &s->events, &report->outcomes))
		exit(command_fail(STATUS_UNABLE, "out of memory for the faults' figures"));
	save_documents(s);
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
	if (writes_files(s)) {
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
	}
	s->opts.stop = &stop_requested;
	s->opts.event = on_event;
	s->opts.ctx = s;
	s->opts.keeps_series = s->shows_faults || s->page.path || s->junit.path;
	for (struct drill_report *r = s->reports; r < s->reports + s->count && !stop_requested; r++)
		if (run_one(s, r) == -EINVAL)
			return command_fail(STATUS_USAGE, "%s", r->why.text);
	if (s->count > 1)
		(s->json ? report_print_json_totals : report_print_totals)(stdout, s->reports,
									   s->count);
	if (s->lacks_memory)
		return command_fail(STATUS_UNABLE, "out of memory for the faults' figures");
	totals = report_totals(s->reports, s->count);
	if (s->count == 1 && totals.not_run)
		command_warn("%s", s->reports->why.text);
	return totals.failed ? STATUS_PROBLEM : totals.not_run ? STATUS_UNABLE : STATUS_OK;
}

static int check_document(const struct session *s, struct document *document,
			  const struct output_kind *kind, const char *sibling)
{
	const struct command_files recording = { .inputs = s->inputs, .output = s->output };
	const struct command_files other = { .inputs = s->inputs, .output = sibling };
	struct lnd_error why;

	if (document->path &&
	    (output_check(document->path, kind, &recording, &document->found, &why) ||
	     output_check(document->path, kind, &other, &document->found, &why)))
		return command_fail(STATUS_USAGE, "%s", why.text);
	return STATUS_OK;
}

int session_check_outputs(struct session *s)
{
	static const struct output_kind junit = {
		"a JUnit report of lndtrace's",
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"lndtrace\"",
		.comes_last = true,
	};
	static const struct output_kind page = { "a page of lndtrace's", CHART_PAGE_START,
						 .comes_last = true };

	return check_document(s, &s->junit, &junit, s->page.path) ?:
		       check_document(s, &s->page, &page, s->junit.path);
}

static int open_document(struct document *document)
{
	if (document->path && !(document->file = fopen(document->found.path, "ae")))
		return command_fail(STATUS_USAGE, "cannot write %s: %m", document->path);
	return STATUS_OK;
}

static void abandon_document(struct document *document)
{
	if (!document->file)
		return;
	fclose(document->file);
	document->file = NULL;
	if (!document->found.exists)
		unlink(document->found.path);
}

static int open_recording(struct session *s)
{
	const struct recorder_opts opts = {
		.max_bytes = RECORDER_UNLIMITED,
		.clock = s->opts.on == DRILL_ON_SIM ? "virtual" : NULL,
		.others = { .inputs = s->inputs, .output = s->junit.path ?: s->page.path },
		.warn = command_warn,
	};
	struct lnd_error why;

	if (s->output && recorder_open(s->output, &opts, &s->recorder, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	return STATUS_OK;
}

/* An earlier report is replaced once nothing can be refused, lest it pass for this run's. */
static int open_outputs(struct session *s)
{
	if (session_check_outputs(s) || open_document(&s->junit) || open_document(&s->page) ||
	    open_recording(s)) {
		abandon_document(&s->junit);
		abandon_document(&s->page);
		return STATUS_USAGE;
	}
	save_documents(s);
	return STATUS_OK;
}

static void open_tracer(struct session *s)
{
	struct tracer_opts trace = { .no_pin = true };
	bool needs_tracer = false; /* agents have their own */
	struct lnd_error why;

	for (size_t i = 0; i < s->count; i++)
		needs_tracer |= !s->reports[i].drill->hosted_count;
	if (s->opts.on == DRILL_ON_VERBS && !s->no_kernel && needs_tracer &&
	    tracer_open(&trace, &s->opts.tracer, &why))
		command_warn("the kernel's events are left out: %s", why.text);
}

static int close_document(struct session *s, struct document *document, int status)
{
	if (!document->file)
		return status;
	command_flush();
	if (document->found.is_stream)
		write_document(s, document);
	if (ferror(document->file) | fclose(document->file))
		return command_fail(STATUS_UNABLE, "cannot write %s: %m", document->path);
	return status;
}

static int close_outputs(struct session *s, int status)
{
	struct lnd_error why;

	if (recorder_close(s->recorder, &why))
		status = command_fail(STATUS_UNABLE, "%s", why.text);
	return close_document(s, &s->page, close_document(s, &s->junit, status));
}

int session_run(struct session *s)
{
	int status;

	for (size_t i = 0; i < s->count; i++)
		lnd_fail(&s->reports[i].why, 0, "interrupted");
	status = open_outputs(s);
	if (status)
		return status;
	open_tracer(s);
	status = run_all(s);
	tracer_close(s->opts.tracer);
	return close_outputs(s, status);
}

int session_refuse(struct session *s, int status)
{
	if (!s->count)
		return status;
	/* Earlier recordings keep their names. */
	s->output = NULL;
	return open_outputs(s) ?: close_outputs(s, status);
}

void session_free(struct session *s)
{
	for (size_t i = 0; i < s->count; i++)
		report_free(&s->reports[i]);
	agents_close(s->opts.agents);
	forget_events(s);
}
