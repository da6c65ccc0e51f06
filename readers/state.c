// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/state.h"

#include "model/event.h"
#include "readers/lnet/lnetctl.h"
#include "readers/lnet/tables.h"
#include "util/paste.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct state_reader {
	struct input *in;
	struct source_totals *totals;
	struct snapshot snapshot;
	size_t next_ni, next_peer_ni;
	struct source_event current;
	char text[256];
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
	return lnetctl_starts_section(line) || is_table_heading(line);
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

static int read_snapshot(struct input *in, struct snapshot *out, struct lnd_error *why)
{
	struct input_line line;
	struct yaml_file yaml;
	int err = input_line(in, &line, why);

	if (err <= 0)
		return err;
	input_unread_line(in);
	if (is_table_heading(line.text))
		return read_tables(in, out, why);
	err = yaml_read(in, &lnetctl_yaml_options, &yaml, why);
	if (err)
		return err;
	err = lnetctl_snapshot(yaml.root, out);
	yaml_free(&yaml);
	return err ? lnd_fail(why, err, "out of memory reading %s", input_name(in)) : 0;
}

static void warn_of_gaps(const struct snapshot *snapshot, struct source_totals *totals)
{
	size_t stated = 0, unknown = 0;
	struct lnd_error unread;

	for (size_t i = 0; i < snapshot->ni_count; i++) {
		stated += snapshot->nis[i].status != TRI_UNKNOWN;
		unknown += ni_is_usable(&snapshot->nis[i]) == TRI_UNKNOWN;
	}
	totals->relevant = stated ? unknown : 0; /* the rest are counted with their events */
	totals->unknown = snapshot->unread;
	totals->first_unknown = snapshot->first_unread_line;
	if (snapshot_check_whole(snapshot, &unread))
		source_warn(totals, "%s", unread.text);
	else if (!stated)
		source_warn(totals,
			    "it gives no interface's status; for settings, use 'lndtrace check'");
	if (stated && unknown)
		source_warn(
			totals,
			"for %zu of its %zu interfaces it lacks the status or the fatal flag, so they are not known to work; use 'lnetctl net show -v 3'",
			unknown, snapshot->ni_count);
}

int state_open(struct input *in, struct source_totals *totals, struct state_reader **out,
	       struct lnd_error *why)
{
	struct state_reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	reader->in = in;
	reader->totals = totals;
	err = read_snapshot(in, &reader->snapshot, why);
	if (err) {
		state_close(reader);
		return err;
	}
	warn_of_gaps(&reader->snapshot, totals);
	*out = reader;
	return 0;
}

const struct snapshot *state_snapshot(const struct state_reader *reader)
{
	return &reader->snapshot;
}

void state_close(struct state_reader *reader)
{
	if (reader)
		snapshot_free(&reader->snapshot);
	free(reader);
}

/* Finish the current event, with the values that it rests on as its text. */
static void quote(struct state_reader *reader, const struct ni_state *ni)
{
	static const char *const statuses[] = { "", ", status: down", ", status: up" };
	static const char *const flags[] = { "", ", fatal_error: 0", ", fatal_error: 1" };
	struct source_event *current = &reader->current;
	int len = snprintf(reader->text, sizeof(reader->text), "nid: %s%s%s", nid_str(ni->nid).text,
			   statuses[ni->status], flags[ni->fatal]);

	if (ni->health.known) {
		LND_EVENT_SET(&current->event, health, ni->health.value);
		snprintf(reader->text + len, sizeof(reader->text) - len, ", health value: %" PRId64,
			 ni->health.value);
	}
	LND_EVENT_SET(&current->event, source, LND_SOURCE_LOG);
	LND_EVENT_SET_TEXT(&current->event, host,
			   input_host(reader->in)	  ?:
				   *reader->snapshot.host ? reader->snapshot.host :
							    input_name(reader->in));
	if (reader->snapshot.time)
		LND_EVENT_SET(&current->event, time, reader->snapshot.time);
	current->line = ni->line;
	current->text = reader->text;
}

static bool describe_ni(struct state_reader *reader, const struct ni_state *ni)
{
	static const char *const causes[] = {
		[NI_TROUBLE_UNKNOWN] = "snapshot",   [NI_TROUBLE_LINK] = "snapshot",
		[NI_TROUBLE_HEALTH] = "health-lost", [NI_TROUBLE_SILENCE] = "net-silent",
		[NI_TROUBLE_STUCK] = "status-stuck",
	};
	struct lnd_event *ev = &reader->current.event;
	enum tri usable = ni_is_usable(ni);

	if (usable == TRI_UNKNOWN)
		return false;
	lnd_event_init(ev, usable == TRI_FALSE ? LND_EV_NI_DOWN : LND_EV_NI_UP);
	LND_EVENT_SET(ev, nid, ni->nid);
	LND_EVENT_SET_TEXT(ev, cause, causes[ni_why_down(ni)]);
	LND_EVENT_SET_TEXT(ev, netdev, *ni->netdev ? ni->netdev : NULL);
	quote(reader, ni);
	return true;
}

static bool describe_peer_ni(struct state_reader *reader, const struct peer_ni_state *peer)
{
	struct lnd_event *ev = &reader->current.event;

	if (!peer->health.known || peer->health.value >= FULL_HEALTH)
		return false;
	lnd_event_init(ev, LND_EV_HEALTH);
	LND_EVENT_SET(ev, peer, peer->nid);
	LND_EVENT_SET_TEXT(ev, cause, "recovering");
	quote(reader, &(struct ni_state){ peer->nid, peer->line, .health = peer->health });
	return true;
}

int state_next(struct state_reader *reader, const struct source_event **out)
{
	const struct snapshot *snapshot = &reader->snapshot;
	bool found = false;

	while (!found && reader->next_ni < snapshot->ni_count)
		found = describe_ni(reader, &snapshot->nis[reader->next_ni++]);
	while (!found && reader->next_peer_ni < snapshot->peer_ni_count)
		found = describe_peer_ni(reader, &snapshot->peer_nis[reader->next_peer_ni++]);
	if (!found)
		return 0;
	reader->totals->lines = reader->current.line;
	reader->totals->relevant++;
	*out = &reader->current;
	return 1;
}
