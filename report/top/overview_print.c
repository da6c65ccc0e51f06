// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/event.h"
#include "model/nid.h"
#include "report/top/overview.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <libsmartcols/libsmartcols.h>
#include <string.h>

#define CELL_CHARS 320
#define NIS	   (1 << ROW_NI)
#define PEERS	   (1 << ROW_PEER)

/* A moment below this is a time since boot, or the simulator's. */
#define EARLIEST_DATE (365 * 86400 * LND_SEC)

static const struct column {
	const char *title;
	const char *key;
	int tables;
	const char *size_suffix; /* NULL for a plain number */
} columns[OVERVIEW_COLUMNS] = {
	[COLUMN_DEPTH] = { "DEPTH", "queue_depth", PEERS, NULL },
	[COLUMN_CREDITS] = { "CREDITS", "credits", NIS | PEERS, NULL },
	[COLUMN_HEALTH] = { "HEALTH", "health", NIS | PEERS, NULL },
	[COLUMN_CONNECTIONS] = { "CONNS", "connections", NIS | PEERS, NULL },
	[COLUMN_REJECTS] = { "REJECTS", "rejects", NIS | PEERS, NULL },
	[COLUMN_FLAPS] = { "FLAPS", "flaps", NIS | PEERS, NULL },
	[COLUMN_ERRORS] = { "ERRORS", "errors", NIS | PEERS, NULL },
	[COLUMN_STALLS] = { "STARVED", "starvations", NIS | PEERS, NULL },
	[COLUMN_SENT] = { "SENT", "sent_bytes", NIS, "" },
	[COLUMN_RECEIVED] = { "RECEIVED", "received_bytes", NIS, "" },
	[COLUMN_RATE] = { "RATE", "bytes_per_second", NIS, "/s" },
};

static const char *state_of(const struct overview_row *row)
{
	if (!row->up.known)
		return NULL;
	return row->up.value ? "up" : "down";
}

/* A table being filled. Until it has a line, each cell makes a column instead. */
struct filler {
	struct libscols_table *table;
	struct libscols_line *line;
	size_t column;
	bool failed;
};

static void add_cell(struct filler *filler, const char *title, int flags, const char *text)
{
	char safe[CELL_CHARS] = "";
	FILE *out = fmemopen(safe, sizeof(safe) - 1, "w");

	if (out) {
		text_print(out, text && *text ? text : "-");
		fclose(out);
	}
	if (!filler->line)
		filler->failed |= !scols_table_new_column(filler->table, title, 0, flags);
	else
		filler->failed |= scols_line_set_data(filler->line, filler->column++, safe) != 0;
}

static void add_number(struct filler *filler, const struct column *column, struct reading reading)
{
	char text[48] = "";

	if (reading.known && column->size_suffix)
		snprintf(text, sizeof(text), "%s%s", size_str((uint64_t)reading.value).text,
			 column->size_suffix);
	else if (reading.known)
		snprintf(text, sizeof(text), "%" PRId64, reading.value);
	add_cell(filler, column->title, SCOLS_FL_RIGHT, text);
}

static void add_cells(struct filler *filler, const struct overview_row *row, bool with_host)
{
	bool is_ni = row->type == ROW_NI;
	char device[sizeof(row->device) + 16];

	if (with_host)
		add_cell(filler, "HOST", 0, row->host);
	add_cell(filler, is_ni ? "NI" : "PEER", 0,
		 row->nid ? nid_str(row->nid).text :
		 is_ni	  ? "" :
			    "other");
	snprintf(device, sizeof(device), row->port ? "%s:%u" : "%s", row->device, row->port);
	if (is_ni)
		add_cell(filler, "DEVICE", 0, device);
	add_cell(filler, "STATE", 0, row->injected ? "down (injected)" : state_of(row));
	for (size_t i = 0; i < OVERVIEW_COLUMNS; i++)
		if (columns[i].tables & 1 << row->type)
			add_number(filler, &columns[i], row->values[i]);
	if (!is_ni)
		add_cell(filler, "LAST REJECT", 0,
			 row->last_reject ? lnd_reason_name(row->last_reject) : "");
}

static int print_table(const struct overview *overview, size_t first, size_t count, FILE *out)
{
	struct filler filler = { .table = scols_new_table() };
	bool with_host = overview->host_count > 1;

	if (!filler.table)
		return -ENOMEM;
	scols_table_set_stream(filler.table, out);
	scols_table_set_termforce(filler.table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(filler.table, true);
	scols_table_set_column_separator(filler.table, "  ");
	add_cells(&filler, &overview->rows[first], with_host);
	for (size_t i = first; !filler.failed && i < first + count; i++) {
		filler.line = scols_table_new_line(filler.table, NULL);
		filler.column = 0;
		filler.failed = !filler.line;
		if (filler.line)
			add_cells(&filler, &overview->rows[i], with_host);
	}
	fputc('\n', out);
	filler.failed = filler.failed || scols_print_table(filler.table);
	scols_unref_table(filler.table);
	return filler.failed ? -ENOMEM : 0;
}

static void print_summary(const struct overview *overview, FILE *out)
{
	time_t seconds = (time_t)(overview->now / LND_SEC);
	struct tm local;
	char when[48];

	if (overview->now < EARLIEST_DATE)
		snprintf(when, sizeof(when), "at %s", duration_str(overview->now).text);
	else
		strftime(when, sizeof(when), "%F %T", localtime_r(&seconds, &local));
	if (overview->host_count == 1)
		text_print(out, overview->first_host);
	else
		fprintf(out, "%zu hosts", overview->host_count);
	fprintf(out,
		"  %s  events %" PRIu64 ", lost %" PRIu64 ", active faults %" PRIu64
		", peers %zu\n",
		when, overview->events, overview->lost, overview->faults,
		overview->count - overview->ni_count);
}

int overview_print(const struct overview *overview, size_t first_peer, size_t peers, FILE *out)
{
	size_t first = overview->ni_count + first_peer;
	size_t left = first < overview->count ? overview->count - first : 0;
	int err = 0;

	print_summary(overview, out);
	if (!overview->count)
		fputs("\nNo port, NI or peer has been seen.\n", out);
	if (overview->ni_count)
		err = print_table(overview, 0, overview->ni_count, out);
	if (!err && left && peers)
		err = print_table(overview, first, peers < left ? peers : left, out);
	return err;
}

static struct json_object *new_line(const struct overview *overview, const char *type)
{
	struct json_object *line = json_object_new_object();
	struct lnd_event ev = { 0 };
	char time[LND_FIELD_CHARS];

	LND_EVENT_SET(&ev, time, overview->now);
	event_format(&ev, LND_FIELD_time, time);
	json_put_text(line, "type", type);
	json_put_text(line, "time", overview->now < EARLIEST_DATE ? NULL : time);
	return line;
}

static void print_json_row(const struct overview *overview, const struct overview_row *row,
			   FILE *out)
{
	struct json_object *line = new_line(overview, row->type == ROW_NI ? "ni" : "peer");

	json_put_text(line, "host", row->host);
	if (row->nid)
		json_put_text(line, row->type == ROW_NI ? "nid" : "peer", nid_str(row->nid).text);
	json_put_text(line, "device", row->device[0] ? row->device : NULL);
	if (row->port)
		json_put_number(line, "port", row->port);
	json_put_text(line, "state", state_of(row));
	if (row->injected)
		json_put_flag(line, "injected", true);
	for (size_t i = 0; i < OVERVIEW_COLUMNS; i++)
		if (row->values[i].known)
			json_object_object_add(line, columns[i].key,
					       json_object_new_int64(row->values[i].value));
	json_put_text(line, "last_reject",
		      row->last_reject ? lnd_reason_name(row->last_reject) : NULL);
	json_print_line(out, line);
}

void overview_print_json(const struct overview *overview, FILE *out)
{
	struct json_object *summary = new_line(overview, "summary");

	json_put_number(summary, "events", overview->events);
	json_put_number(summary, "lost", overview->lost);
	json_put_number(summary, "active_faults", overview->faults);
	json_print_line(out, summary);
	for (size_t i = 0; i < overview->count; i++)
		print_json_row(overview, &overview->rows[i], out);
}
