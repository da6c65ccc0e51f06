// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/filter_flags.h"
#include "model/event.h"
#include "readers/merge.h"
#include "report/events/print.h"
#include "report/timeline/chart.h"
#include "util/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEY_SINCE = 256, KEY_UNTIL };

struct show {
	struct merge_opts files;
	struct event_filter filter;
	struct event_printer printer;
	const char *host;
	uint64_t since;
	uint64_t until;
	uint64_t undated; /* events that --since or --until could not place */
	bool html;
	bool list;
};

static const struct argp_option options[] = {
	{ "json", SETS(struct show, printer.json), NULL, 0, "Print one JSON object a line", 0 },
	{ "html", SETS(struct show, html), NULL, 0,
	  "Print a self-contained timeline, a lane for each rail", 0 },
	{ "relative", 'r', NULL, 0, "Give times as seconds since the first event", 0 },
	{ "host", SETS(struct show, host), "PATTERN", 0, "Only these hosts, such as oss1 or 'oss*'",
	  0 },
	{ "since", KEY_SINCE, "TIME", 0,
	  "From this time on: '2026-01-31 12:00' is local, 2026-01-31T12:00:00Z is UTC", 0 },
	{ "until", KEY_UNTIL, "TIME", 0, "Before this time", 0 },
	{ "messages", SETS(struct show, files.source.messages), NULL, 0,
	  "Include every o2ib message of a capture", 0 },
	{ "list-events", SETS(struct show, list), NULL, 0, "Name the kinds of event, and stop", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct show *show = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &show->filter;
		return 0;
	case 'r':
		show->printer.relative = true;
		return 0;
	case KEY_SINCE:
		show->since = option_time("--since", arg);
		return 0;
	case KEY_UNTIL:
		show->until = option_time("--until", arg);
		return 0;
	case ARGP_KEY_ARGS:
		show->files.paths = state->argv + state->next;
		show->files.count = (size_t)(state->argc - state->next);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_child children[] = { { .argp = &filter_flags }, { 0 } };

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "FILE...",
	.doc = "Print recordings, kernel logs and captures as events, merged by time. "
	       "A FILE may be compressed, a folder, tar or zip of files, a bundle or a sosreport, "
	       "or - for standard input.\v"
	       "Examples:\n"
	       "  lndtrace show --event reject --nid '192.0.2.[1-9]@o2ib' oss*.jsonl\n"
	       "  lndtrace show --html client.jsonl server.jsonl >timeline.html",
	.children = children,
};

static bool is_wanted(struct show *show, const struct lnd_event *ev)
{
	if (!filter_passes(&show->filter, ev) ||
	    (show->host && (!LND_EVENT_HAS(ev, host) || fnmatch(show->host, ev->host, 0))))
		return false;
	if (LND_EVENT_HAS(ev, time))
		return ev->time >= show->since && ev->time < show->until;
	if (!show->since && show->until == LND_NEVER)
		return true;
	show->undated++;
	return false;
}

static int print_events(struct show *show, struct merge *merge)
{
	bool live = merge_is_live(&show->files);
	const struct lnd_event *ev;
	struct lnd_error why;
	int got;

	while ((got = merge_next(merge, &ev, &why)) > 0) {
		int err = is_wanted(show, ev) ? event_print(&show->printer, ev) : 0;

		/* A failed output is reported at the exit. */
		if ((err || live) && command_flush())
			return STATUS_OK;
	}
	return got ? command_fail(STATUS_USAGE, "%s", why.text) : STATUS_OK;
}

static int print_page(struct show *show, struct merge *merge, struct chart *chart)
{
	const struct lnd_event *ev;
	struct lnd_error why;
	int got;

	while ((got = merge_next(merge, &ev, &why)) > 0)
		if (is_wanted(show, ev) && chart_add(chart, ev))
			break;
	if (got < 0)
		return command_fail(STATUS_USAGE, "%s", why.text);
	if (got || chart_make_lanes(chart))
		return command_fail(STATUS_UNABLE, "out of memory for the timeline");
	chart_write_html(chart, NULL, stdout);
	if (chart->left_out)
		command_warn("the page holds %d events, and %" PRIu64 " later ones did not fit; "
			     "choose with --since, --until, --nid or --event",
			     CHART_MAX_EVENTS, chart->left_out);
	return STATUS_OK;
}

static int show_files(struct show *show)
{
	struct chart chart = { 0 };
	struct merge *merge;
	struct lnd_error why;
	int status;

	if (show->html && show->printer.json)
		return command_fail(STATUS_USAGE, "give --html or --json, not both");
	if (!show->files.count)
		return command_fail(STATUS_USAGE, "name a recording, a kernel log or a capture, "
						  "or - for standard input");
	show->files.source.messages |= show->filter.wanted[LND_EV_MESSAGE];
	show->files.source.progress = show->files.count == 1 && !isatty(STDOUT_FILENO);
	if (merge_open(&show->files, &merge, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	status = show->html ? print_page(show, merge, &chart) : print_events(show, merge);
	if (show->undated)
		command_warn("left out %" PRIu64 " events that have no date; "
			     "drop --since and --until to see them",
			     show->undated);
	chart_free(&chart);
	merge_close(merge);
	return status;
}

static int run(int argc, char **argv)
{
	struct show show = {
		.files.warn = command_warn,
		.printer = { .out = stdout, .hosts = true, .dates = true },
		.until = LND_NEVER,
	};
	int status = STATUS_OK;

	command_parse(&argp, argc, argv, &show);
	show.printer.color = text_is_fancy(stdout);
	if (show.list)
		event_print_kinds(stdout, show.printer.json);
	else
		status = show_files(&show);
	filter_free(&show.filter);
	return status;
}

COMMAND(show, "print, filter and merge recordings, kernel logs and captures", &argp, run);
