// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * replay_drill DRILL RUN page|junit|json|text: measure and report anew a run across hosts, from
 * what "--json --stats" printed. The drill's nodes must give their "nids".
 */
#include "inject/drill/page/page.h"
#include "readers/recording/reader.h"
#include "util/json.h"

#include <assert.h>
#include <stdlib.h>

#define get	       json_object_object_get
#define item	       json_object_array_get_idx
#define length	       json_object_array_length
#define number	       json_object_get_int64
#define real	       json_object_get_double
#define COPY(to, from) snprintf(to, sizeof(to), "%s", json_object_get_string(from) ?: "")

static uint64_t moment(const struct drill_history *history, json_object *object, const char *key)
{
	return get(object, key) ? history->start + number(get(object, key)) : LND_NEVER;
}

static void read_facts(json_object *host, struct host_facts *facts)
{
	COPY(facts->hostname, get(host, "hostname"));
	COPY(facts->lustre, get(host, "lustre"));
	COPY(facts->kernel, get(host, "kernel"));
	COPY(facts->lndtrace, get(host, "lndtrace"));
	facts->is_traced = json_object_get_boolean(get(host, "traced"));
	facts->clock_offset = real(get(host, "clock_offset_ms")) * LND_MSEC;
	facts->clock_error = real(get(host, "clock_error_ms")) * LND_MSEC;
	json_object_object_foreach(get(host, "rails"), nid, port) {
		struct host_rail *rail = &facts->rails[facts->rail_count++];

		nid_parse(nid, &rail->nid, NULL);
		COPY(rail->device, get(port, "device"));
		COPY(rail->netdev, get(port, "netdev"));
		rail->port = number(get(port, "port"));
	}
	json_object_object_foreach(get(host, "settings"), name, value) {
		struct host_setting *setting = &facts->settings[facts->setting_count++];

		snprintf(setting->name, sizeof(setting->name), "%s", name);
		COPY(setting->value, value);
	}
}

static void read_series(json_object *from, const struct drill *drill, struct drill_history *history)
{
	json_object *load = get(from, "load");

	history->slot_count = length(load);
	history->load_count = 1;
	history->loads = calloc(1, sizeof(*history->loads));
	history->loads->slots = calloc(history->slot_count, sizeof(struct load_slot));
	for (size_t i = 0; i < history->slot_count; i++) {
		json_object *row = item(load, i);

		history->loads->slots[i] =
			(struct load_slot){ number(item(row, 0)), number(item(row, 1)),
					    number(item(row, 2)), number(item(row, 3)),
					    number(item(row, 4)) };
	}
	history->rails = calloc(HISTORY_MAX_SERIES, sizeof(*history->rails));
	json_object_object_foreach(get(from, "rails"), nid, row) {
		struct rail_history *rail = &history->rails[history->rail_count++];
		size_t index;

		nid_parse(nid, &rail->nid, NULL);
		rail->node = drill_node_with(drill, rail->nid, &rail->member, &index);
		rail->bytes = calloc(history->slot_count, sizeof(*rail->bytes));
		for (size_t i = 0; i < history->slot_count; i++)
			rail->bytes[i] = (struct reading){ item(row, i), number(item(row, i)) };
	}
}

static void read_history(json_object *summary, const struct drill *drill,
			 struct drill_history *history)
{
	json_object *from = get(summary, "history");
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_NONE);
	lnd_event_parse(&ev, LND_FIELD_time, json_object_get_string(get(from, "start")), NULL);
	history->start = ev.time;
	history->end = moment(history, from, "end_ns");
	history->period = number(get(from, "period_ns"));
	history->steps = calloc(drill->step_count, sizeof(*history->steps));
	for (size_t i = 0; i < drill->step_count; i++) {
		json_object *step = item(get(from, "steps"), i);
		struct step_history *to = &history->steps[i];

		*to = (struct step_history){ moment(history, step, "start_ns"),
					     moment(history, step, "end_ns"),
					     moment(history, step, "settled_ns"),
					     .is_skipped = !get(step, "start_ns") };
		COPY(to->unsettled, get(step, "unsettled"));
	}
	history->hosts = calloc(drill->node_count, sizeof(*history->hosts));
	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++) {
		history->hosts[history->host_count].node = n;
		read_facts(get(get(summary, "hosts"), n->name),
			   &history->hosts[history->host_count++].facts);
	}
	read_series(from, drill, history);
}

static void read_check(json_object *from, const struct drill *drill, struct drill_check *check)
{
	check->kind = json_object_get_string(get(from, "kind"));
	check->wanted = json_object_get_string(get(from, "wanted"));
	check->line = number(get(from, "line"));
	COPY(check->seen, get(from, "seen"));
	while (strcmp(drill_verdict_names[check->verdict],
		      json_object_get_string(get(from, "verdict"))) != 0)
		check->verdict++;
	for (size_t i = 0; i < drill->expect_count; i++)
		if (drill->expects[i].line == check->line)
			check->wanted = drill->expects[i].text;
	for (size_t i = 0; i < drill->step_count; i++)
		if (drill->steps[i].line == check->line)
			check->step = &drill->steps[i];
}

static void read_result(json_object *summary, const struct drill *drill,
			struct drill_result *result)
{
	result->passed = json_object_get_boolean(get(summary, "passed"));
	for (int i = 0; i < TALLY_MAX_STALL; i++) {
		result->counts[i] = number(get(summary, drill_count_names[i]));
		result->measured |= !!get(summary, drill_count_names[i]) << i;
	}
	result->counts[TALLY_MAX_STALL] = real(get(summary, "max_stall_ms")) * LND_MSEC;
	result->ways = calloc(drill->step_count, sizeof(*result->ways));
	result->check_count = length(get(summary, "checks"));
	result->checks = calloc(result->check_count, sizeof(*result->checks));
	for (size_t i = result->check_count; i--;) {
		read_check(item(get(summary, "checks"), i), drill, &result->checks[i]);
		if (result->checks[i].verdict == DRILL_MISSED)
			result->failure = &result->checks[i];
	}
	read_history(summary, drill, &result->history);
}

/* Returns the last line, which is the summary. */
static json_object *read_events(const char *path, const struct drill *drill, struct chart *events)
{
	struct recording_reader *reader = recording_reader_new();
	FILE *file = fopen(path, "r");
	json_object *summary = NULL;
	struct lnd_event ev;
	char *line = NULL;
	size_t room;

	assert(file);
	for (ssize_t len; (len = getline(&line, &room, file)) > 0;) {
		if (strstr(line, "\"history\":"))
			summary = json_tokener_parse(line);
		else if (recording_read_line(reader, line, len, &ev, NULL) > 0)
			outcomes_note_event(drill, events, &ev);
	}
	assert(summary);
	free(line);
	fclose(file);
	recording_reader_free(reader);
	return summary;
}

int main(int argc, char **argv)
{
	static struct drill_report report = { .on = DRILL_ON_VERBS, .ran = true };
	static struct chart events;
	static json_object *summary;

	assert(argc == 4);
	report.path = argv[1];
	if (drill_load(report.path, &report.drill, &report.why))
		return fprintf(stderr, "%s\n", report.why.text) > 0;
	summary = read_events(argv[2], report.drill, &events);
	read_result(summary, report.drill, &report.result);
	if (outcomes_measure(report.drill, &report.result, &events, &report.outcomes))
		return 1;
	if (!strcmp(argv[3], "page"))
		return page_write(stdout, &report, &events) != 0;
	if (!strcmp(argv[3], "junit"))
		report_print_junit(stdout, &report, 1);
	else if (!strcmp(argv[3], "json"))
		report_print_json(stdout, &report, false);
	else
		report_print_faults(stdout, &report, false);
	return 0;
}
