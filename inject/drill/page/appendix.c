// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The end of a drill's page: the rails' traffic, the hosts, the checks and the method. */
#include "inject/drill/page/page.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define MOST_RAIL_COLUMNS 8
#define MOST_HOST_COLUMNS 8

static const char method[] =
	"<h2>How to read this</h2>\n<dl>\n"
	"<dt>Noticed in</dt><dd>From the fault's start to the first reaction of LNet or its LND on "
	"that rail, at either end.</dd>\n"
	"<dt>Longest stall</dt><dd>The longest that the load waited, from the fault's start to the "
	"next one's.</dd>\n"
	"<dt>Throughput</dt><dd>Payload that arrived: since the last recovery, while the fault "
	"lasted, and from its recovery on. For a single event, \"during\" is until the recovery."
	"</dd>\n"
	"<dt>That rail</dt><dd>Its port's counters in the second half of the fault, against the "
	"time before. They count others' traffic too.</dd>\n"
	"<dt>Recovered in</dt><dd>From the fault's end until the NIs were up and the load moved "
	"again. Where a step waits for recovery, LNet's health had to be full too.</dd>\n"
	"<dt>port-err, device-fatal</dt><dd>These are faked: the LND is told of a failure, while "
	"the link goes on working.</dd>\n"
	"<dt>-</dt><dd>Not measured.</dd>\n</dl>\n";

static void write_rail_row(FILE *out, const struct drill_history *history, const struct outcome *o)
{
	fputs("<tr>", out);
	page_write_cell(out, "", outcome_title(o).text);
	for (size_t i = 0; i < MIN(history->rail_count, MOST_RAIL_COLUMNS); i++) {
		const struct rail_history *rail = &history->rails[i];

		fprintf(out, "<td class=\"%s\">", rail->nid == o->step->fault.nid ? "fault" : "");
		for (int phase = 0; phase < DRILL_PHASES; phase++) {
			struct reading rate = rail_rate(history, rail, o->phases[phase]);

			fputs(phase ? " &rarr; " : "", out);
			fprintf(out, rate.known ? "%.1f" : "-", (double)rate.value / (1 << 20));
		}
		fputs("</td>", out);
	}
	fputs("</tr>\n", out);
}

static void write_rails(FILE *out, const struct drill_report *report)
{
	const struct drill_history *history = &report->result.history;

	fputs("<h2>Where the traffic went</h2>\n<p>MiB/s in and out of each port: before, during "
	      "and after. The rail that was hit is marked.",
	      out);
	if (history->rail_count > MOST_RAIL_COLUMNS)
		fprintf(out, " These are the first %d rails.", MOST_RAIL_COLUMNS);
	fputs("</p>\n<div class=\"wide\"><table id=\"rails\"><thead><tr><th></th>", out);
	for (size_t i = 0; i < MIN(history->rail_count, MOST_RAIL_COLUMNS); i++) {
		const struct rail_history *rail = &history->rails[i];

		fputs("<th>", out);
		html_write_text(out, report_member_name(rail->node, rail->member).text);
		html_write_element(out, "small", nid_str(rail->nid).text);
		fputs("</th>", out);
	}
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; i < report->drill->step_count; i++)
		if (report->outcomes.list[i].has_started)
			write_rail_row(out, history, &report->outcomes.list[i]);
	fputs("</tbody></table></div>\n", out);
}

static const char *setting_of(const struct host_facts *facts, const char *name)
{
	for (size_t i = 0; i < facts->setting_count; i++)
		if (!strcmp(facts->settings[i].name, name))
			return facts->settings[i].value;
	return "";
}

/* A row, in which what differs from the first host stands out if @should_agree. */
static void write_values(FILE *out, const char *name, const char *const *values, size_t count,
			 bool should_agree)
{
	fputs("<tr>", out);
	html_write_element(out, "th", name);
	for (size_t i = 0; i < count; i++)
		page_write_cell(out,
				should_agree && strcmp(values[i], values[0]) != 0 ? "warning" : "",
				*values[i] ? values[i] : "-");
	fputs("</tr>\n", out);
}

static void write_versions(FILE *out, const struct host_history *hosts, size_t count)
{
	static const struct {
		const char *name;
		size_t offset;
	} rows[] = {
		{ "Host", offsetof(struct host_facts, hostname) },
		{ "Lustre", offsetof(struct host_facts, lustre) },
		{ "Lustre's tools", offsetof(struct host_facts, lustre_tools) },
		{ "Linux", offsetof(struct host_facts, kernel) },
		{ "lndtrace", offsetof(struct host_facts, lndtrace) },
	};
	const char *values[MOST_HOST_COLUMNS];

	for (size_t row = 0; row < sizeof(rows) / sizeof(*rows); row++) {
		for (size_t i = 0; i < count; i++)
			values[i] = (const char *)&hosts[i].facts + rows[row].offset;
		write_values(out, rows[row].name, values, count, row > 0);
	}
}

static void write_host_rails(FILE *out, const struct host_facts *facts)
{
	for (const struct host_rail *r = facts->rails; r < facts->rails + facts->rail_count; r++) {
		fprintf(out, "%s on ", nid_str(r->nid).text);
		html_write_text(out, r->netdev);
		if (*r->device) {
			fputs(", ", out);
			html_write_text(out, r->device);
			fprintf(out, " port %u", r->port);
		}
		fputs("<br>", out);
	}
	html_write_text(out, facts->unread.text);
}

static void write_host_clock(FILE *out, const struct host_facts *facts)
{
	if (!facts->clock_error) {
		fputs("that of this page", out);
		return;
	}
	fprintf(out, "%s %s, give or take %s; corrected here",
		duration_str((uint64_t)llabs(facts->clock_offset)).text,
		facts->clock_offset < 0 ? "behind" : "ahead",
		duration_str(facts->clock_error).text);
}

static void write_host_tracing(FILE *out, const struct host_facts *facts)
{
	fputs(facts->is_traced ? "yes" : "no. ", out);
	html_write_text(out, facts->not_traced.text);
}

static void write_each(FILE *out, const char *name, const struct host_history *hosts, size_t count,
		       void (*write)(FILE *out, const struct host_facts *facts))
{
	fprintf(out, "<tr><th>%s</th>", name);
	for (size_t i = 0; i < count; i++) {
		fputs("<td>", out);
		write(out, &hosts[i].facts);
		fputs("</td>", out);
	}
	fputs("</tr>\n", out);
}

static void write_settings(FILE *out, const struct host_history *hosts, size_t count)
{
	const char *values[MOST_HOST_COLUMNS];

	for (size_t first = 0; first < count; first++) {
		for (size_t s = 0; s < hosts[first].facts.setting_count; s++) {
			const char *name = hosts[first].facts.settings[s].name;
			bool is_written = false;

			for (size_t i = 0; i < count; i++) {
				values[i] = setting_of(&hosts[i].facts, name);
				is_written |= i < first && *values[i];
			}
			if (!is_written)
				write_values(out, name, values, count, true);
		}
	}
}

static void write_hosts(FILE *out, const struct drill_history *history)
{
	const struct host_history *hosts = history->hosts;
	size_t count = MIN(history->host_count, MOST_HOST_COLUMNS);

	fputs("<h2>Versions and settings</h2>\n<p>As read before the first fault. What differs from "
	      "the first host is marked.",
	      out);
	if (count < history->host_count)
		fprintf(out, " These are the first %zu of %zu hosts.", count, history->host_count);
	fputs("</p>\n<div class=\"wide\"><table id=\"hosts\"><thead><tr><th></th>", out);
	for (size_t i = 0; i < count; i++)
		html_write_element(out, "th",
				   report_member_name(hosts[i].node, hosts[i].member).text);
	fputs("</tr></thead><tbody>\n", out);
	write_versions(out, hosts, count);
	write_each(out, "Rails", hosts, count, write_host_rails);
	write_each(out, "Clock", hosts, count, write_host_clock);
	write_each(out, "Traced", hosts, count, write_host_tracing);
	write_settings(out, hosts, count);
	fputs("</tbody></table></div>\n", out);
}

static void write_checks(FILE *out, const struct drill_result *result)
{
	static const char *const tones[] = { "good", "bad", "warning" };

	fputs("<h2>Checks</h2>\n<table id=\"checks\"><thead><tr><th></th><th>Wanted</th><th>Seen</th>"
	      "</tr></thead><tbody>\n",
	      out);
	for (const struct drill_check *c = result->checks; c < result->checks + result->check_count;
	     c++) {
		fputs("<tr>", out);
		page_write_cell(out, tones[c->verdict], drill_verdict_names[c->verdict]);
		page_write_cell(out, "", c->wanted);
		page_write_cell(out, "", c->seen);
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table>\n", out);
}

static void write_lines(FILE *out, const char *text)
{
	char *copy = strdup(text), *rest = copy;

	fputs("<pre>", out);
	for (const char *line; (line = strsep(&rest, "\n")); fputc('\n', out))
		html_write_text(out, line);
	fputs("</pre>\n", out);
	free(copy);
}

void page_write_appendix(FILE *out, const void *context)
{
	const struct drill_report *report = ((const struct page *)context)->report;
	const struct drill_result *result = &report->result;

	if (!result->history.period)
		return;
	if (report->outcomes.count && result->history.rail_count)
		write_rails(out, report);
	if (result->history.host_count)
		write_hosts(out, &result->history);
	if (result->check_count)
		write_checks(out, result);
	fputs(method, out);
	fputs("<h2>The drill</h2>\n", out);
	if (report->text) {
		fputs("<p>To repeat it, save this text and give it to <code>lndtrace run</code>.</p>\n",
		      out);
		write_lines(out, report->text);
		return;
	}
	fputs("<p>", out);
	html_write_element(out, "code", report->path);
	fprintf(out, ", on %s, with seed %" PRIu64 ".</p>\n", drill_fabric_names[report->on],
		result->seed);
}
