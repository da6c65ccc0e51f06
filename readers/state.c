// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/state.h"

#include "readers/lnet/lnetctl.h"
#include "readers/lnet/pasted.h"
#include "readers/lnet/tables.h"
#include "readers/state_events.h"
#include "util/paste.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct state_reader {
	struct input *in;
	struct source_totals *totals;
	struct log_reader *log;
	struct snapshot snapshot;
	struct yaml_file yaml; /* with no root unless it is lnetctl's output */
	uint64_t lines_before;

	size_t next_part, next_event;
	const struct yaml *section, *entry; /* to be described next */
	bool is_settings;
	struct state_events events;
	struct source_event current;
};

static bool is_table_heading(const char *line)
{
	char first[8], second[8];

	if (tables_start_snapshot(line))
		return true;
	return sscanf(line, "%7s %7s", first, second) == 2 && !strcmp(first, "nid") &&
	       !strcmp(second, "status");
}

bool state_recognise(const char *line)
{
	return pasted_starts_output(line) || is_table_heading(line);
}

static int read_tables(struct input *in, struct snapshot *out, struct lnd_error *why)
{
	struct tables_reader tables = { .out = out };
	struct input_line line;
	struct lnd_error cause;
	int err = 0, got = 0, cut;

	while (!err && (got = input_line(in, &line, why)) > 0) {
		paste_tidy(line.text);
		err = tables_read_line(&tables, line.text, line.number, &cause);
	}
	cut = tables_finish(&tables, err ? NULL : &cause);
	if (got < 0 || (!err && !cut))
		return got;
	return lnd_fail(why, err ?: cut, "%s: %s", input_name(in), cause.text);
}

static bool is_for_log(void *log, const char *line)
{
	return log_reader_wants(log, line);
}

static int read_snapshot(struct state_reader *reader, struct lnd_error *why)
{
	struct input *in = reader->in;
	struct input_line line;
	int err = input_line(in, &line, why);

	if (err <= 0)
		return err;
	input_unread_line(in);
	if (is_table_heading(line.text))
		return read_tables(in, &reader->snapshot, why);
	err = pasted_read(in, is_for_log, reader->log, &reader->yaml, &reader->lines_before, why);
	if (err)
		return err;
	if (reader->yaml.root->kind == YAML_MAP)
		reader->section = reader->yaml.root->first;
	reader->entry = yaml_first(reader->section);
	err = lnetctl_snapshot(reader->yaml.root, &reader->snapshot);
	reader->snapshot.first_unread_line += reader->lines_before;
	return err ? lnd_fail(why, err, "out of memory reading %s", input_name(in)) : 0;
}

/* Whether a part of the YAML is one that only a running LNet prints, and lnet.conf lacks. */
static int is_live(enum lnetctl_part part, const struct yaml *entry, void *context)
{
	(void)context;
	if (part == LNETCTL_SECTION)
		return yaml_get(entry, "send_count") || yaml_get(entry, "msgs_alloc");
	return yaml_get(entry, "state") || yaml_get(entry, "health stats");
}

static bool holds_failure(struct state_reader *reader)
{
	size_t found = 0;

	for (const struct yaml *part = reader->section; part && !found; part = part->next) {
		for (const struct yaml *entry = part->first; entry && !found; entry = entry->next) {
			state_describe_failure(part, entry, &reader->events);
			found = reader->events.count;
		}
	}
	reader->events.count = 0;
	return found;
}

/* A mail may hold many outputs with the same gap. */
static void warn_once(struct source_totals *totals, const char *text)
{
	if (!strstr(totals->warning.text, text))
		source_warn(totals, "%s", text);
}

static void warn_of_no_status(struct state_reader *reader)
{
	if (holds_failure(reader))
		return;
	reader->is_settings =
		!reader->snapshot.buffer_count &&
		!(reader->yaml.root && lnetctl_walk(reader->yaml.root, is_live, NULL));
	warn_once(reader->totals,
		  reader->is_settings ?
			  "it gives no interface's status; for settings, use 'lndtrace check'" :
			  "it gives no local interface's status; add 'lnetctl net show -v 3'");
}

static void warn_of_gaps(struct state_reader *reader)
{
	const struct snapshot *snapshot = &reader->snapshot;
	struct source_totals *totals = reader->totals;
	size_t stated = 0, unknown = 0;
	struct lnd_error unread;

	for (size_t i = 0; i < snapshot->ni_count; i++) {
		stated += snapshot->nis[i].status != TRI_UNKNOWN;
		unknown += ni_is_usable(&snapshot->nis[i]) == TRI_UNKNOWN;
	}
	if (snapshot->unread && !totals->unknown)
		totals->first_unknown = snapshot->first_unread_line;
	totals->unknown += snapshot->unread;
	if (snapshot_check_whole(snapshot, &unread))
		warn_once(totals, unread.text);
	else if (!stated)
		warn_of_no_status(reader);
	if (stated && unknown)
		source_warn(
			totals,
			"for %zu of its %zu interfaces it lacks the status or the fatal flag, so they are not known to work; use 'lnetctl net show -v 3'",
			unknown, snapshot->ni_count);
}

int state_open(struct input *in, struct log_reader *log, struct source_totals *totals,
	       struct state_reader **out, struct lnd_error *why)
{
	struct state_reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	reader->in = in;
	reader->log = log;
	reader->totals = totals;
	err = read_snapshot(reader, why);
	if (err) {
		state_close(reader);
		return err;
	}
	warn_of_gaps(reader);
	totals->has_unwatched_sends |=
		!reader->snapshot.has_still_peers && snapshot_has_busy_peer(&reader->snapshot);
	*out = reader;
	return 0;
}

const struct snapshot *state_snapshot(const struct state_reader *reader)
{
	return &reader->snapshot;
}

void state_close(struct state_reader *reader)
{
	if (!reader)
		return;
	snapshot_free(&reader->snapshot);
	yaml_file_free(&reader->yaml);
	free(reader);
}

/* The node's counters and lnetctl's errors are no part of a snapshot. */
static bool describe_next_entry(struct state_reader *reader)
{
	if (!reader->section)
		return false;
	if (reader->entry) {
		state_describe_failure(reader->section, reader->entry, &reader->events);
		reader->entry = reader->entry->next;
		return true;
	}
	if (!strcmp(reader->section->key, "statistics"))
		state_describe_statistics(reader->section, &reader->events);
	reader->section = reader->section->next;
	reader->entry = yaml_first(reader->section);
	return true;
}

static const char *host_of(const struct state_reader *reader)
{
	return *reader->snapshot.host && !input_host(reader->in) ? reader->snapshot.host :
								   log_reader_host(reader->log);
}

int state_next(struct state_reader *reader, const struct source_event **out)
{
	struct source_event *current = &reader->current;
	const struct state_event *item;

	while (reader->next_event == reader->events.count) {
		reader->next_event = reader->events.count = 0;
		if (reader->is_settings ||
		    (!state_describe_part(&reader->snapshot, reader->next_part++,
					  &reader->events) &&
		     !describe_next_entry(reader)))
			return 0;
	}
	item = &reader->events.items[reader->next_event++];
	current->event = item->event;
	current->line = item->line + reader->lines_before;
	current->text = item->text;
	LND_EVENT_SET(&current->event, source, LND_SOURCE_LOG);
	LND_EVENT_SET_TEXT(&current->event, host, host_of(reader));
	if (reader->snapshot.time)
		LND_EVENT_SET(&current->event, time, reader->snapshot.time);
	if (reader->totals->lines < current->line)
		reader->totals->lines = current->line;
	reader->totals->relevant++;
	*out = current;
	return 1;
}
