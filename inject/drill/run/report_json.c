// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/run/report.h"
#include "model/nid.h"
#include "util/json.h"
#include "util/text.h"

static void put_counts(struct json_object *object, const uint64_t *counts, uint32_t measured)
{
	for (int i = 0; i < TALLY_COUNTS; i++) {
		const char *key = i == TALLY_MAX_STALL ? "max_stall_ms" : drill_count_names[i];

		if ((!counts[i] || (i == TALLY_MAX_STALL && measured)) &&
		    !drill_count_is_known(measured, i))
			continue;
		if (i == TALLY_MAX_STALL)
			json_put_real(object, key, (double)counts[i] / LND_MSEC);
		else
			json_put_number(object, key, counts[i]);
	}
}

static void put_checks(struct json_object *summary, const struct drill_result *result)
{
	struct json_object *list = json_put_array(summary, "checks");

	for (const struct drill_check *c = result->checks; c < result->checks + result->check_count;
	     c++) {
		struct json_object *check = json_object_new_object();

		json_put_text(check, "kind", c->kind);
		json_put_text(check, "verdict", drill_verdict_names[c->verdict]);
		if (c->line)
			json_put_number(check, "line", c->line);
		json_put_text(check, "wanted", c->wanted);
		json_put_text(check, "seen", c->seen);
		if (!strcmp(c->kind, "counts"))
			put_counts(check, c->counts, c->measured);
		json_object_array_add(list, check);
	}
}

static void put_reading(struct json_object *object, const char *key, struct reading reading)
{
	if (reading.known)
		json_put_number(object, key, (uint64_t)reading.value);
}

static void put_delay(struct json_object *object, const char *flag, const char *key,
		      struct delay delay)
{
	if (delay.happened != TRI_UNKNOWN)
		json_put_flag(object, flag, delay.happened == TRI_TRUE);
	if (delay.happened == TRI_TRUE)
		json_put_real(object, key, (double)delay.ns / LND_MSEC);
}

static void put_outcome(struct json_object *step, const struct outcome *o)
{
	static const char *const rates[] = { "bytes_per_sec_before", "bytes_per_sec_during",
					     "bytes_per_sec_after" };
	static const char *const courses[] = { NULL, "was-idle", "went-idle", "fell",
					       "stayed-busy" };

	json_put_text(step, "node", o->step->node->name);
	json_put_text(step, "nid", o->step->fault.nid ? nid_str(o->step->fault.nid).text : NULL);
	json_put_text(step, "verdict", outcome_verdict_names[o->verdict]);
	json_put_text(step, "reason", *o->reason ? o->reason : NULL);
	put_delay(step, "noticed", "notice_ms", o->notice);
	if (o->stall.known)
		json_put_real(step, "max_stall_ms", (double)o->stall.value / LND_MSEC);
	put_reading(step, "failed", o->failed);
	put_reading(step, "corrupt", o->corrupt);
	for (int phase = 0; phase < DRILL_PHASES; phase++)
		put_reading(step, rates[phase], o->rates[phase]);
	json_put_text(step, "rail", courses[o->course]);
	put_delay(step, "recovered", "recovery_ms", o->recovery);
	if (o->has_relapsed)
		json_put_flag(step, "relapsed", true);
}

static void put_steps(struct json_object *summary, const struct drill_report *report)
{
	struct json_object *list = json_put_array(summary, "steps");

	for (size_t i = 0; i < report->drill->step_count; i++) {
		struct json_object *step = json_object_new_object();

		json_put_text(step, "fault", report->drill->steps[i].name);
		json_put_text(step, "via", drill_way_names[report->result.ways[i]]);
		if (i < report->outcomes.count)
			put_outcome(step, &report->outcomes.list[i]);
		json_object_array_add(list, step);
	}
}

static void put_host(struct json_object *hosts, const struct host_history *host)
{
	const struct host_facts *facts = &host->facts;
	struct json_object *object =
		json_put_object(hosts, report_member_name(host->node, host->member).text);
	struct json_object *rails, *settings;

	json_put_text(object, "hostname", facts->hostname);
	json_put_text(object, "lustre", *facts->lustre ? facts->lustre : NULL);
	json_put_text(object, "lustre_tools", *facts->lustre_tools ? facts->lustre_tools : NULL);
	json_put_text(object, "kernel", facts->kernel);
	json_put_text(object, "lndtrace", facts->lndtrace);
	json_put_flag(object, "traced", facts->is_traced);
	json_put_real(object, "clock_offset_ms", (double)facts->clock_offset / LND_MSEC);
	json_put_real(object, "clock_error_ms", (double)facts->clock_error / LND_MSEC);
	rails = json_put_object(object, "rails");
	for (const struct host_rail *r = facts->rails; r < facts->rails + facts->rail_count; r++) {
		struct json_object *rail = json_put_object(rails, nid_str(r->nid).text);

		json_put_text(rail, "netdev", *r->netdev ? r->netdev : NULL);
		if (*r->device) {
			json_put_text(rail, "device", r->device);
			json_put_number(rail, "port", r->port);
		}
	}
	settings = json_put_object(object, "settings");
	for (size_t i = 0; i < facts->setting_count; i++)
		if (text_is_utf8(facts->settings[i].name))
			json_put_text(settings, facts->settings[i].name, facts->settings[i].value);
}

/* From the start, since jq would round a time since the epoch. */
static void put_moment(struct json_object *object, const char *key,
		       const struct drill_history *history, uint64_t time)
{
	if (time != LND_NEVER)
		json_put_number(object, key, time - history->start);
}

static void append(struct json_object *array, uint64_t number)
{
	json_object_array_add(array, json_object_new_int64((int64_t)number));
}

static void put_series(struct json_object *object, const struct drill_history *history)
{
	struct json_object *load = json_put_array(object, "load");
	struct json_object *rails = json_put_object(object, "rails");

	for (size_t i = 0; history->load_count && i < history->slot_count; i++) {
		struct json_object *row = json_object_new_array();
		struct load_slot slot = load_in_slot(history, i);

		append(row, slot.bytes);
		append(row, slot.delivered);
		append(row, slot.failed);
		append(row, slot.corrupt);
		append(row, slot.longest);
		json_object_array_add(load, row);
	}
	for (const struct rail_history *r = history->rails;
	     r < history->rails + history->rail_count; r++) {
		struct json_object *row = json_put_array(rails, nid_str(r->nid).text);

		for (size_t i = 0; i < history->slot_count; i++) {
			if (r->bytes[i].known)
				append(row, (uint64_t)r->bytes[i].value);
			else
				json_object_array_add(row, NULL);
		}
	}
}

static void put_history(struct json_object *summary, const struct drill_report *report)
{
	const struct drill_history *history = &report->result.history;
	struct json_object *object = json_put_object(summary, "history");
	struct json_object *steps = json_put_array(object, "steps");
	char start[LND_FIELD_CHARS];
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_NONE);
	LND_EVENT_SET(&ev, time, history->start);
	lnd_event_format(&ev, LND_FIELD_time, start);
	json_put_text(object, "start", start);
	put_moment(object, "end_ns", history, history->end);
	json_put_number(object, "period_ns", history->period);
	for (size_t i = 0; i < report->drill->step_count; i++) {
		struct json_object *step = json_object_new_object();

		put_moment(step, "start_ns", history, history->steps[i].start);
		put_moment(step, "end_ns", history, history->steps[i].end);
		put_moment(step, "settled_ns", history, history->steps[i].settled);
		if (*history->steps[i].unsettled)
			json_put_text(step, "unsettled", history->steps[i].unsettled);
		json_object_array_add(steps, step);
	}
	put_series(object, history);
}

static void put_hosts(struct json_object *summary, const struct drill_history *history)
{
	struct json_object *hosts = history->host_count ? json_put_object(summary, "hosts") : NULL;

	for (size_t i = 0; i < history->host_count; i++)
		put_host(hosts, &history->hosts[i]);
}

static void put_run(struct json_object *summary, const struct drill_report *report)
{
	const struct drill_result *result = &report->result;

	put_counts(summary, result->counts, result->measured);
	json_put_number(summary, "late", report_count_late(result));
	json_put_number(summary, "seed", result->seed);
	put_steps(summary, report);
	put_checks(summary, result);
}

void report_print_json(FILE *out, const struct drill_report *report, bool with_history)
{
	struct json_object *summary = json_object_new_object();

	json_put_text(summary, "drill", report_name(report));
	json_put_text(summary, "transport", drill_fabric_names[report->on]);
	json_put_flag(summary, "passed", report->ran && report->result.passed);
	if (report->ran)
		put_run(summary, report);
	else
		json_put_text(summary, "not_run", report->why.text);
	if (!report->ran && report->outcomes.count)
		put_steps(summary, report);
	put_hosts(summary, &report->result.history);
	if (with_history && report->result.history.period)
		put_history(summary, report);
	json_print_line(out, summary);
}

void report_print_json_totals(FILE *out, const struct drill_report *reports, size_t count)
{
	struct report_totals totals = report_totals(reports, count);
	struct json_object *summary = json_object_new_object();
	uint64_t counts[TALLY_COUNTS] = { 0 };
	uint32_t measured = 0, unknown = 0;

	for (size_t i = 0; i < count; i++) {
		measured |= reports[i].result.measured;
		if (!drill_count_is_known(reports[i].result.measured, TALLY_FAILED))
			unknown = DRILL_COUNTS_OF_UNFINISHED;
		for (int which = 0; which < TALLY_COUNTS; which++)
			drill_count_add(counts, which, reports[i].result.counts[which]);
	}
	json_put_text(summary, "transport", drill_fabric_names[reports->on]);
	json_put_flag(summary, "passed", totals.passed == count);
	put_counts(summary, counts, measured & ~unknown);
	json_put_number(summary, "seed", reports->result.seed);
	json_put_number(summary, "drills", count);
	json_put_number(summary, "drills_failed", totals.failed);
	json_put_number(summary, "drills_not_run", totals.not_run);
	json_put_number(summary, "drills_late", totals.late);
	json_print_line(out, summary);
}
