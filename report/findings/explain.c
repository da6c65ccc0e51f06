// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/explain.h"

#include "model/event.h"
#include "model/nid.h"
#include "report/findings/severity.h"
#include "util/json.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WIDTH  100
#define INDENT "  "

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
	if (LND_EVENT_HAS(facts, net))
		json_put_text(line, "net", facts->net);
	if (LND_EVENT_HAS(facts, health))
		json_put_number(line, "health", facts->health);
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

static void put_candidates(struct json_object *line, const char *const *causes)
{
	struct json_object *list = causes ? json_put_array(line, "candidates") : NULL;

	for (; causes && *causes; causes++)
		json_object_array_add(list, json_text(*causes));
}

void finding_print_json(FILE *out, const struct finding *finding)
{
	struct json_object *line = json_object_new_object(), *list;

	json_put_text(line, "cause", finding->cause);
	json_put_text(line, "severity", severity_name(finding->severity));
	json_put_text(line, "summary", finding->summary);
	put_ends(line, finding);
	put_facts(line, &finding->facts);
	json_put_text(line, "side", finding->side);
	json_put_text(line, "at_fault", *finding->at_fault ? finding->at_fault : NULL);
	json_put_text(line, "at_fault_host", finding->at_fault_host);
	put_candidates(line, finding->candidates);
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
	json_print_line(out, line);
}

/* Wrapped only on a terminal, so that grep finds whole sentences. */
static void print_paragraph(FILE *out, const char *label, const char *text)
{
	size_t column = fprintf(out, INDENT "%s", label),
	       width = isatty(fileno(out)) ? WIDTH : SIZE_MAX;
	char word[LND_FIELD_CHARS];

	while (*text) {
		size_t len = strcspn(text, " ");

		if (column + len > width)
			column = fprintf(out, "\n" INDENT) - 1;
		snprintf(word, sizeof(word), "%.*s", (int)len, text);
		text_print(out, word);
		text += len + (text[len] != 0);
		column += len + 1;
		if (*text && column + strcspn(text, " ") <= width)
			fputc(' ', out);
	}
	fputc('\n', out);
}

static void print_moment(FILE *out, const char *before, struct moment moment)
{
	time_t seconds = moment.ns / LND_SEC;
	char text[32] = "";
	struct tm tm;

	if (moment.clock == CLOCK_SINCE_BOOT)
		snprintf(text, sizeof(text), "%.1f s", (double)moment.ns / LND_SEC);
	else if (localtime_r(&seconds, &tm))
		strftime(text, sizeof(text), "%F %T", &tm);
	fprintf(out, "%s%s", before, text);
}

void finding_print_extent(FILE *out, const struct finding *finding)
{
	bool lasted = finding->last.ns >= finding->first.ns + LND_SEC;

	fputs(finding->injected ? " (injected)" : "", out);
	if (finding->count > 1)
		fprintf(out, ", %" PRIu64 " times", finding->count);
	if (finding->skipped)
		fprintf(out, " (%" PRIu64 " skipped in the log, maybe with other peers)",
			finding->skipped);
	if (finding->first.clock)
		print_moment(out, lasted ? ", from " : ", at ", finding->first);
	if (finding->first.clock && lasted)
		print_moment(out, " to ", finding->last);
	fputs(finding->first.clock == CLOCK_SINCE_BOOT ? " after boot\n" : "\n", out);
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

void finding_print_paragraphs(FILE *out, const struct finding *finding, paragraph_printer *print)
{
	const char *host = finding->at_fault_host, *words = fault_in_words(finding);
	char text[512];
	size_t len = 0;

	if (host && strcmp(host, words) != 0) {
		snprintf(text, sizeof(text), "%s (%s)", host, words);
		words = text;
	}
	print(out, "At fault: ", words);
	for (const char *const *cause = finding->candidates; cause && *cause; cause++)
		len += snprintf(text + len, sizeof(text) - len, "%s%s", len ? ", " : "", *cause);
	if (*finding->settled_by)
		snprintf(text + len, sizeof(text) - len, ". The kernel log of %s would settle it.",
			 finding->settled_by);
	if (len)
		print(out, "Candidates: ", text);
	print(out, "What to do: ", finding->advice);
}

void finding_print(FILE *out, const struct finding *finding)
{
	severity_print(out, finding->severity);
	fputs(finding->cause, out);
	finding_print_extent(out, finding);
	print_paragraph(out, "", finding->summary);
	finding_print_paragraphs(out, finding, print_paragraph);
	for (size_t i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = finding->evidence[i];

		fprintf(out, INDENT INDENT);
		text_print(out, evidence->file);
		fprintf(out, "%s%" PRIu64 ": ", evidence->is_frame ? ", frame " : ":",
			evidence->line);
		text_print(out, evidence->text);
		fputc('\n', out);
	}
	fputc('\n', out);
}

static struct json_object *file_json(const struct file_read *read)
{
	struct json_object *file = json_object_new_object();

	json_put_text(file, "file", read->path);
	if (read->format) {
		json_put_text(file, "format", read->format);
		json_put_number(file, read->has_frames ? "frames" : "lines", read->lines);
		json_put_number(file, "relevant", read->relevant);
		json_put_number(file, "not_understood", read->unknown);
	}
	json_put_text(file, "warning", *read->warning.text ? read->warning.text : NULL);
	json_put_text(file, "error", *read->error.text ? read->error.text : NULL);
	return file;
}

void verdict_print_json(FILE *out, const struct verdict *verdict, const struct file_read *read,
			size_t count)
{
	struct json_object *line = json_object_new_object(), *files;

	json_put_flag(line, "healthy", verdict_is_healthy(verdict));
	json_put_number(line, "errors", verdict->findings[SEVERITY_ERROR]);
	json_put_number(line, "warnings", verdict->findings[SEVERITY_WARNING]);
	json_put_number(line, "harmless", verdict->findings[SEVERITY_INFO]);
	json_put_number(line, "not_understood", verdict->unknown);
	json_put_flag(line, "covered", verdict->shortfall.covered);
	put_candidates(line, verdict_candidates(verdict));
	if (verdict->shortfall.harmless)
		json_put_number(line, "harmless_past_limit", verdict->shortfall.harmless);
	if (verdict->shortfall.serious)
		json_put_number(line, "serious_past_limit", verdict->shortfall.serious);
	if (verdict->shortfall.unmatched)
		json_put_number(line, "unmatched_past_limit", verdict->shortfall.unmatched);
	files = json_put_array(line, "files");
	for (size_t i = 0; i < count; i++)
		json_object_array_add(files, file_json(&read[i]));
	json_print_line(out, line);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_shortfall(FILE *out, const struct shortfall *shortfall)
{
	if (!shortfall->covered)
		fputs(" No evidence from LNet covers the question, so its health is not known.",
		      out);
	if (shortfall->harmless)
		fprintf(out,
			" At a limit, %" PRIu64
			" harmless events were counted without their nodes.",
			shortfall->harmless);
	if (shortfall->serious)
		fprintf(out,
			" At a limit, %" PRIu64
			" events that matter lost their nodes and times; give fewer files at once.",
			shortfall->serious);
	if (shortfall->unmatched)
		fprintf(out,
			" At a limit, %" PRIu64
			" events were not checked for copies, so counts may be high.",
			shortfall->unmatched);
}

static void print_unlogged(FILE *out, const char *const *causes)
{
	if (!causes)
		return;
	fputs("A stock node may log nothing about: ", out);
	for (; *causes; causes++)
		fprintf(out, "%s%s", *causes, causes[1] ? ", " : ".\n");
	fputs("A bundle from 'lndtrace collect' adds its state and settings, for explain and check.\n",
	      out);
}

void verdict_print(FILE *out, const struct verdict *verdict)
{
	const uint64_t *findings = verdict->findings;

	if (!verdict->relevant) {
		if (!verdict->unread)
			fputs("Nothing from LNet was read, so nothing can be said of its health.\n",
			      out);
		return;
	}
	fprintf(out,
		"%" PRIu64 " error%s, %" PRIu64 " warning%s, %" PRIu64 " harmless; %" PRIu64
		" LNet line%s not understood.",
		findings[SEVERITY_ERROR], plural(findings[SEVERITY_ERROR]),
		findings[SEVERITY_WARNING], plural(findings[SEVERITY_WARNING]),
		findings[SEVERITY_INFO], verdict->unknown, plural(verdict->unknown));
	print_shortfall(out, &verdict->shortfall);
	if (verdict->unread || verdict->limited)
		fprintf(out, " Not every file told all, so there may be more.");
	else if (verdict_is_healthy(verdict))
		fprintf(out, " These files show nothing wrong.");
	fputc('\n', out);
	print_unlogged(out, verdict_candidates(verdict));
}
