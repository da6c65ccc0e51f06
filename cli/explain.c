// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/explain/explain.h"
#include "model/event.h"
#include "model/nid.h"

#include "cli/command.h"
#include "util/json.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WIDTH	 100
#define INDENT	 "  "
#define KEY_JSON 256

struct report {
	char **paths;
	int path_count;
	bool json;

	struct json_object *files;
	struct recording_part *parts;
	uint64_t findings[SEVERITIES], relevant, unknown;
	int unread, empty, limited; /* files */
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static char *standard_input[] = { "-" };
	struct report *report = state->input;

	(void)arg;
	switch (key) {
	case KEY_JSON:
		report->json = true;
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
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "json", KEY_JSON, NULL, 0, "Print a JSON line for each finding, then a summary", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[FILE...]",
	.doc = "Say what went wrong, which side is at fault and what to do, from the files of one or more nodes.\v"
	       "A FILE is a kernel log (dmesg, syslog, journalctl, lctl dk), a RoCE capture, a recording, or the output of 'lnetctl net show'; gzipped or not. '-', or none, is standard input. "
	       "The exit status is 1 if a finding is an error, and 2 if a file could not be read.\n\n"
	       "Example:\n  lndtrace explain client.dmesg server-messages.gz",
};

static void count_file(struct report *report, const struct source *source, struct json_object *file)
{
	const struct source_totals *totals = source_totals(source);

	report->relevant += totals->relevant;
	report->unknown += totals->unknown;
	report->empty += !totals->lines && totals->format == SOURCE_LOG;
	json_put_text(file, "format", source_format_name(totals->format));
	json_put_number(file, totals->format == SOURCE_CAPTURE ? "frames" : "lines", totals->lines);
	json_put_number(file, "relevant", totals->relevant);
	json_put_number(file, "not_understood", totals->unknown);
	if (!totals->warning.text[0])
		return;
	report->limited++;
	json_put_text(file, "warning", totals->warning.text);
	command_warn("%s: %s", source_name(source), totals->warning.text);
}

static void read_file(struct report *report, struct explainer *explainer, const char *path)
{
	struct json_object *file = json_object_new_object();
	struct source *source = NULL;
	struct lnd_error why;
	const struct source_options reading = { .progress = true, .parts = &report->parts };
	int err = source_open(path, &reading, &source, &why);

	json_object_array_add(report->files, file);
	json_put_text(file, "file", path);
	if (!err) {
		err = explainer_read(explainer, source, &why);
		count_file(report, source, file);
	}
	source_close(source);
	if (!err)
		return;
	report->unread++;
	json_put_text(file, "error", why.text);
	command_warn("%s", why.text);
}

static void put_moment(struct json_object *line, const char *time_key, const char *uptime_key,
		       struct moment moment)
{
	char text[LND_FIELD_CHARS];
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_NONE);
	LND_EVENT_SET(&ev, time, moment.ns);
	if (moment.clock == CLOCK_SINCE_BOOT)
		json_put_number(line, uptime_key, moment.ns);
	else if (moment.clock && event_format(&ev, LND_FIELD_time, text) > 0)
		json_put_text(line, time_key, text);
}

static void put_facts(struct json_object *line, const struct lnd_event *facts)
{
	if (LND_EVENT_HAS(facts, device))
		json_put_text(line, "device", facts->device);
	if (LND_EVENT_HAS(facts, port))
		json_put_number(line, "port", facts->port);
	if (LND_EVENT_HAS(facts, netdev))
		json_put_text(line, "netdev", facts->netdev);
	if (LND_EVENT_HAS(facts, offered_depth))
		json_put_number(line, "offered_depth", facts->offered_depth);
	if (LND_EVENT_HAS(facts, queue_depth))
		json_put_number(line, "queue_depth", facts->queue_depth);
	if (LND_EVENT_HAS(facts, offered_frags))
		json_put_number(line, "offered_frags", facts->offered_frags);
	if (LND_EVENT_HAS(facts, max_frags))
		json_put_number(line, "max_frags", facts->max_frags);
}

static void put_ends(struct json_object *line, const struct finding *finding)
{
	struct json_object *list;

	json_put_text(line, "host", finding->host);
	if (finding->nid)
		json_put_text(line, "nid", nid_str(finding->nid).text);
	if (finding->peer)
		json_put_text(line, "peer", nid_str(finding->peer).text);
	if (finding->host_count > 1) {
		json_put_number(line, "host_count", finding->host_count);
		list = json_put_array(line, "hosts");
		for (size_t i = 0; i < finding->host_count && i < FINDING_NAMES; i++)
			json_object_array_add(list, json_text(finding->hosts[i]));
	}
	if (finding->peer_count > 1) {
		json_put_number(line, "peer_count", finding->peer_count);
		list = json_put_array(line, "peers");
		for (size_t i = 0; i < finding->peer_count && i < FINDING_NAMES; i++)
			json_object_array_add(list, json_text(nid_str(finding->peers[i]).text));
	}
}

static void print_json(const struct finding *finding)
{
	struct json_object *line = json_object_new_object(), *list;

	json_put_text(line, "cause", finding->cause);
	json_put_text(line, "severity", severity_name(finding->severity));
	json_put_text(line, "summary", finding->summary);
	put_ends(line, finding);
	put_facts(line, finding->facts);
	json_put_text(line, "side", finding->side);
	json_put_text(line, "at_fault", *finding->at_fault ? finding->at_fault : NULL);
	list = finding->candidates ? json_put_array(line, "candidates") : NULL;
	for (const char *const *cause = finding->candidates; cause && *cause; cause++)
		json_object_array_add(list, json_text(*cause));
	json_put_text(line, "settled_by", *finding->settled_by ? finding->settled_by : NULL);
	if (finding->injected)
		json_put_flag(line, "injected", true);
	json_put_number(line, "count", finding->count);
	if (finding->skipped)
		json_put_number(line, "skipped", finding->skipped);
	put_moment(line, "first", "first_uptime_ns", finding->first);
	put_moment(line, "last", "last_uptime_ns", finding->last);
	list = json_put_array(line, "evidence");
	for (size_t i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = finding->evidence[i];
		struct json_object *item = json_object_new_object();

		json_put_text(item, "file", evidence->file);
		json_put_number(item, evidence->is_frame ? "frame" : "line", evidence->line);
		json_put_text(item, "text", evidence->text);
		json_object_array_add(list, item);
	}
	json_put_text(line, "advice", finding->advice);
	json_print_line(stdout, line);
}

/* Wrapped only on a terminal, so that grep finds whole sentences. */
static void print_paragraph(const char *label, const char *text)
{
	size_t column = printf(INDENT "%s", label),
	       width = isatty(STDOUT_FILENO) ? WIDTH : SIZE_MAX;
	char word[LND_FIELD_CHARS];

	while (*text) {
		size_t len = strcspn(text, " ");

		if (column + len > width)
			column = printf("\n" INDENT) - 1;
		snprintf(word, sizeof(word), "%.*s", (int)len, text);
		text_print(stdout, word);
		text += len + (text[len] != 0);
		column += len + 1;
		if (*text && column + strcspn(text, " ") <= width)
			putchar(' ');
	}
	putchar('\n');
}

static void print_moment(const char *before, struct moment moment)
{
	time_t seconds = moment.ns / LND_SEC;
	char text[32] = "";
	struct tm tm;

	if (moment.clock == CLOCK_SINCE_BOOT)
		snprintf(text, sizeof(text), "%.1f s", (double)moment.ns / LND_SEC);
	else if (localtime_r(&seconds, &tm))
		strftime(text, sizeof(text), "%F %T", &tm);
	printf("%s%s", before, text);
}

static void print_heading(const struct finding *finding)
{
	bool lasted = finding->last.ns >= finding->first.ns + LND_SEC;

	severity_print(stdout, finding->severity);
	printf("%s%s", finding->cause, finding->injected ? " (injected)" : "");
	if (finding->count > 1)
		printf(", %" PRIu64 " times", finding->count);
	if (finding->skipped)
		printf(" (%" PRIu64 " skipped in the log, maybe with other peers)",
		       finding->skipped);
	if (finding->first.clock)
		print_moment(lasted ? ", from " : ", at ", finding->first);
	if (finding->first.clock && lasted)
		print_moment(" to ", finding->last);
	puts(finding->first.clock == CLOCK_SINCE_BOOT ? " after boot" : "");
}

static const char *fault_in_words(const struct finding *finding)
{
	static const char *const words[][2] = { { "both", "the two nodes' settings, together" },
						{ "path", "the peer, or the path to it" },
						{ "neither", "neither side" } };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcmp(finding->side, words[i][0]))
			return words[i][1];
	return *finding->at_fault ? finding->at_fault : "cannot tell from this";
}

static void print_text(const struct finding *finding)
{
	char text[512] = "";
	size_t len = 0;

	print_heading(finding);
	print_paragraph("", finding->summary);
	print_paragraph("At fault: ", fault_in_words(finding));
	for (const char *const *cause = finding->candidates; cause && *cause; cause++)
		len += snprintf(text + len, sizeof(text) - len, "%s%s", len ? ", " : "", *cause);
	if (*finding->settled_by)
		snprintf(text + len, sizeof(text) - len, ". The kernel log of %s would settle it.",
			 finding->settled_by);
	if (len)
		print_paragraph("Candidates: ", text);
	print_paragraph("What to do: ", finding->advice);
	for (size_t i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = finding->evidence[i];

		printf(INDENT INDENT);
		text_print(stdout, evidence->file);
		printf("%s%" PRIu64 ": ", evidence->is_frame ? ", frame " : ":", evidence->line);
		text_print(stdout, evidence->text);
		putchar('\n');
	}
	putchar('\n');
}

static bool is_complete(const struct report *report)
{
	return !report->unread && !report->limited && !report->unknown && report->relevant;
}

static bool is_healthy(const struct report *report)
{
	return is_complete(report) && !report->findings[SEVERITY_ERROR] &&
	       !report->findings[SEVERITY_WARNING];
}

static void print_summary_json(const struct report *report)
{
	struct json_object *line = json_object_new_object();

	json_put_flag(line, "healthy", is_healthy(report));
	json_put_number(line, "errors", report->findings[SEVERITY_ERROR]);
	json_put_number(line, "warnings", report->findings[SEVERITY_WARNING]);
	json_put_number(line, "harmless", report->findings[SEVERITY_INFO]);
	json_put_number(line, "not_understood", report->unknown);
	json_object_object_add(line, "files", json_object_get(report->files));
	json_print_line(stdout, line);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_summary(const struct report *report)
{
	const uint64_t *findings = report->findings;

	if (!report->relevant) {
		puts("Nothing from LNet was read, so nothing can be said of its health.");
		return;
	}
	printf("%" PRIu64 " error%s, %" PRIu64 " warning%s, %" PRIu64 " harmless; %" PRIu64
	       " LNet line%s not understood.",
	       findings[SEVERITY_ERROR], plural(findings[SEVERITY_ERROR]),
	       findings[SEVERITY_WARNING], plural(findings[SEVERITY_WARNING]),
	       findings[SEVERITY_INFO], report->unknown, plural(report->unknown));
	if (report->unread || report->limited)
		printf(" Not every file told all, so there may be more.");
	else if (is_healthy(report))
		printf(" These files show nothing wrong.");
	putchar('\n');
}

static int print_findings(struct report *report, struct explainer *explainer)
{
	ssize_t count = explainer_finish(explainer);
	struct finding finding;

	if (count < 0)
		return command_fail(STATUS_UNABLE, "out of memory");
	for (ssize_t i = 0; i < count; i++) {
		explainer_finding(explainer, i, &finding);
		report->findings[finding.severity]++;
		(report->json ? print_json : print_text)(&finding);
	}
	if (report->json)
		print_summary_json(report);
	else if (report->relevant || !report->unread)
		print_summary(report);
	if (report->unread || report->empty == report->path_count)
		return STATUS_USAGE;
	return report->findings[SEVERITY_ERROR] ? STATUS_PROBLEM : STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct report report = { 0 };
	struct explainer *explainer;
	int status;

	command_parse(&argp, argc, argv, &report);
	explainer = explainer_new();
	if (!explainer)
		return command_fail(STATUS_UNABLE, "out of memory");
	report.files = json_object_new_array();
	for (int i = 0; i < report.path_count; i++)
		read_file(&report, explainer, report.paths[i]);
	report.limited += recording_parts_report(report.parts, command_warn);
	recording_parts_free(report.parts);
	status = print_findings(&report, explainer);
	json_object_put(report.files);
	explainer_free(explainer);
	return status;
}

COMMAND(explain, "diagnose logs, captures and recordings", &argp, run);
