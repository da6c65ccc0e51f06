// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/explain.h"
#include "cli/command.h"
#include "cli/filter_flags.h"
#include "readers/evidence.h"
#include "readers/source.h"
#include "report/findings/explain_page.h"
#include "util/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEY_SINCE = 256, KEY_UNTIL };

struct report {
	char **paths;
	int path_count;
	bool json, html;
	struct question question;
	struct nidset nids;

	const char *path; /* that is being read */
	struct explainer *explainer;
	struct explain_page page;
	struct file_read *files; /* an archive counts as those in it */
	size_t file_count;
	struct recording_part *parts;
	struct verdict verdict;
	size_t empty; /* files */
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static char *standard_input[] = { "-" };
	struct report *report = state->input;
	struct lnd_error why;

	switch (key) {
	case KEY_SINCE:
		report->question.since = option_time("--since", arg);
		return 0;
	case KEY_UNTIL:
		report->question.until = option_time("--until", arg) ?: 1;
		return 0;
	case 'n':
		if (nidset_add(&report->nids, arg, &why))
			exit(command_fail(STATUS_USAGE, "--nid: %s", why.text));
		report->question.nids = &report->nids;
		return 0;
	case ARGP_KEY_END:
		if (report->html && report->json)
			argp_error(state, "give --html or --json, not both");
		if (report->question.until && report->question.until <= report->question.since)
			argp_error(state, "--until must be later than --since");
		return 0;
	case ARGP_KEY_ARGS:
		report->paths = state->argv + state->next;
		report->path_count = state->argc - state->next;
		return 0;
	case ARGP_KEY_NO_ARGS:
		if (isatty(STDIN_FILENO))
			argp_error(state, "name a log, a capture or a recording, or pipe one in");
		report->paths = standard_input;
		report->path_count = 1;
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_option options[] = {
	{ "json", SETS(struct report, json), NULL, 0,
	  "Print a JSON line for each finding, then a summary", 0 },
	{ "html", SETS(struct report, html), NULL, 0,
	  "Print a self-contained page: the findings over the timeline", 0 },
	{ "since", KEY_SINCE, "TIME", 0,
	  "Only trouble from this time on, with its cause: '2026-01-31 12:00' is local, 2026-01-31T12:00:00Z is UTC",
	  0 },
	{ "until", KEY_UNTIL, "TIME", 0, "Only trouble before this time", 0 },
	{ "nid", 'n', "RANGE,...", 0,
	  "Only trouble that touched these nodes, with its cause: 192.0.2.1@o2ib or 192.0.2.[1-9]@o2ib",
	  0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[FILE...]",
	.doc = "Say what went wrong, which side is at fault and what to do, from the files of one or more nodes.\v"
	       "A FILE is a kernel log (dmesg, syslog, journalctl, lctl dk), a RoCE capture, a recording, or the output of 'lnetctl net show'; compressed or not, or a folder, tar or zip of those, a bundle from 'lndtrace collect' or a sosreport. '-', or none, is standard input. "
	       "The exit status is 1 if a finding is an error, and 2 if a file could not be read.\n\n"
	       "Examples:\n  lndtrace explain client.dmesg server-messages.gz\n"
	       "  lndtrace explain --nid 192.0.2.17@o2ib --since '2026-01-31 03:00' site.tgz",
};

static void count_file(struct report *report, const struct source *source, struct file_read *file)
{
	const struct source_totals *totals = source_totals(source);

	file->format = source_format_name(totals->format);
	file->has_frames = totals->format == SOURCE_CAPTURE;
	file->lines = totals->lines;
	file->relevant = totals->relevant;
	file->unknown = totals->unknown;
	file->warning = totals->warning;
	report->verdict.relevant += totals->relevant;
	report->verdict.unknown += totals->unknown;
	report->empty += !totals->lines && totals->format == SOURCE_LOG;
	if (totals->has_unwatched_sends && !file->warning.text[0])
		lnd_fail(
			&file->warning, 0,
			"it has sends under way, and does not tell whether they move; 'lndtrace collect' does");
	if (!file->warning.text[0])
		return;
	report->verdict.limited++;
	command_warn("%s: %s", source_name(source), file->warning.text);
}

static struct file_read *add_file(struct report *report, const char *name)
{
	struct file_read file = { .path = strdup(name) };

	report->files = reallocarray(report->files, report->file_count + 1, sizeof(file));
	if (!report->files || !file.path)
		exit(command_fail(STATUS_UNABLE, "out of memory"));
	report->files[report->file_count] = file;
	return &report->files[report->file_count++];
}

static void count_unread(struct report *report, struct file_read *file, const struct lnd_error *why)
{
	report->verdict.unread++;
	file->error = *why;
	/* An archive's damage ends both the member that it hits and the archive. */
	if (file == report->files || strcmp(file[-1].error.text, why->text) != 0)
		command_warn("%s", why->text);
}

/* What came before an error is kept. */
static int hand_over(struct report *report, struct source *source, struct lnd_error *why)
{
	const struct source_event *item;
	int got = 0, err = explainer_begin_file(report->explainer, source_name(source));

	while (!err && (got = source_next(source, &item, why)) > 0) {
		err = explainer_take(report->explainer, item);
		if (!err && report->html)
			err = explain_page_add(&report->page, &report->question, &item->event);
	}
	return err ? lnd_fail(why, err, "out of memory reading %s", source_name(source)) : got;
}

static int read_file(void *context, struct input *in, struct lnd_error *why)
{
	struct report *report = context;
	const struct source_options reading = { .progress = true, .parts = &report->parts };
	bool piped = !strcmp(input_name(in), INPUT_STDIN_NAME);
	struct file_read *file = add_file(report, piped ? report->path : input_name(in));
	struct source *source = NULL;
	int err = source_open_input(in, &reading, &source, why);

	if (!err) {
		err = hand_over(report, source, why);
		count_file(report, source, file);
	}
	source_close(source);
	if (err)
		count_unread(report, file, why);
	return 0;
}

static int print_findings(struct report *report, struct explainer *explainer)
{
	ssize_t count = explainer_finish(explainer);
	struct verdict *verdict = &report->verdict;
	struct finding finding;

	if (count < 0)
		return command_fail(STATUS_UNABLE, "out of memory");
	verdict->shortfall = *explainer_shortfall(explainer);
	for (ssize_t i = 0; i < count; i++) {
		explainer_finding(explainer, i, &finding);
		verdict->findings[finding.severity]++;
		if (!report->html)
			(report->json ? finding_print_json : finding_print)(stdout, &finding);
	}
	if (report->html && explain_page_write(stdout, &report->page, explainer, count, verdict))
		return command_fail(STATUS_UNABLE, "out of memory for the timeline");
	if (report->json)
		verdict_print_json(stdout, verdict, report->files, report->file_count);
	else if (!report->html)
		verdict_print(stdout, verdict);
	if (verdict->unread || report->empty == report->file_count)
		return STATUS_USAGE;
	return verdict->findings[SEVERITY_ERROR] ? STATUS_PROBLEM : STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct report report = { 0 };
	struct site_visitor visitor = { read_file, &report, .warn = command_warn };
	struct lnd_error why;
	int status;

	command_parse(&argp, argc, argv, &report);
	/* Any other file that cannot be read leaves the rest to be explained. */
	for (int i = 0; i < report.path_count; i++)
		if (output_spares(report.paths[i], &why))
			return command_fail(STATUS_USAGE, "%s", why.text);
	report.explainer = explainer_new(&report.question);
	if (!report.explainer)
		return command_fail(STATUS_UNABLE, "out of memory");
	for (int i = 0; i < report.path_count; i++) {
		report.path = report.paths[i];
		if (site_each_evidence(report.path, &visitor, &why))
			count_unread(&report, add_file(&report, report.path), &why);
	}
	report.verdict.limited += visitor.gaps;
	report.verdict.limited += recording_parts_report(report.parts, command_warn);
	recording_parts_free(report.parts);
	status = print_findings(&report, report.explainer);
	for (size_t i = 0; i < report.file_count; i++)
		free((char *)report.files[i].path);
	free(report.files);
	explainer_free(report.explainer);
	chart_free(&report.page.chart);
	nidset_free(&report.nids);
	return status;
}

COMMAND(explain, "diagnose logs, captures and recordings", &argp, run);
