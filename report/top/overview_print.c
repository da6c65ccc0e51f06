// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/event.h"
#include "model/nid.h"
#include "report/top/overview.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define CELL_CHARS	 320
#define COLUMN_GAP	 2
#define NAMING_COLUMNS	 6 /* those that add_cells() has besides the numbers */
#define NIS		 (1 << ROW_NI)
#define PEERS		 (1 << ROW_PEER)
#define SCREEN_ROUTES	 6
#define TABLE_HEAD_LINES 2

/* A moment below this is a time since boot, or the simulator's. */
#define EARLIEST_DATE (365 * 86400 * LND_SEC)

enum unit { PLAIN, BYTES, BYTES_PER_SECOND, NANOSECONDS };

/* A table shows a column if some row has a value for it, or @always says so. */
static const struct column {
	const char *title; /* NULL if only JSON has it */
	const char *key;
	int always;
	enum unit unit;
} columns[OVERVIEW_COLUMNS] = {
	[COLUMN_DEPTH] = { "DEPTH", "queue_depth", PEERS, PLAIN },
	[COLUMN_CREDITS] = { "CREDITS", "credits", NIS | PEERS, PLAIN },
	[COLUMN_HEALTH] = { "HEALTH", "health", NIS | PEERS, PLAIN },
	[COLUMN_LOWEST] = { "LOWEST", "lowest_credits", 0, PLAIN },
	[COLUMN_QUEUED] = { "QUEUED", "queued_bytes", 0, BYTES },
	[COLUMN_MESSAGE_RATE] = { "MSGS/S", "messages_per_second", 0, PLAIN },
	[COLUMN_LATENCY] = { "LATENCY", "latency_ns", 0, NANOSECONDS },
	[COLUMN_DROPS] = { "DROPS", "drops", 0, PLAIN },
	[COLUMN_TIMEOUTS] = { "TIMEOUTS", "timeouts", 0, PLAIN },
	[COLUMN_CONNECTIONS] = { "CONNS", "connections", NIS | PEERS, PLAIN },
	[COLUMN_REJECTS] = { "REJECTS", "rejects", NIS | PEERS, PLAIN },
	[COLUMN_FLAPS] = { "FLAPS", "flaps", NIS | PEERS, PLAIN },
	[COLUMN_ERRORS] = { "ERRORS", "errors", NIS | PEERS, PLAIN },
	[COLUMN_STARVED] = { "STARVED", "starvations", 0, PLAIN },
	[COLUMN_PORT_ERRORS] = { "PORT ERRORS", "port_errors", 0, PLAIN },
	[COLUMN_SENT] = { "SENT", "sent_bytes", 0, BYTES },
	[COLUMN_RECEIVED] = { "RECEIVED", "received_bytes", 0, BYTES },
	[COLUMN_FORWARDED] = { "FORWARDED", "forwarded_bytes", 0, BYTES },
	[COLUMN_RATE] = { "RATE", "bytes_per_second", 0, BYTES_PER_SECOND },
	[COLUMN_RESENDS] = { "RESENDS", "resends", 0, PLAIN },
	[COLUMN_BUFFERS] = { "COUNT", "buffers", 0, PLAIN },
	[COLUMN_FREE] = { "FREE", "free", 0, PLAIN },
	[COLUMN_LOWEST_FREE] = { "LOWEST", "lowest_free", 0, PLAIN },
	[COLUMN_STALLED] = { NULL, "stalled_messages", 0, PLAIN },
	[COLUMN_SENT_MESSAGES] = { NULL, "sent_messages", 0, PLAIN },
	[COLUMN_RECEIVED_MESSAGES] = { NULL, "received_messages", 0, PLAIN },
};

/* Each type of row is known by a NID, a name or both, and has titles and JSON keys for those. */
static const struct row_kind {
	const char *type, *nid_title, *nid_key, *name_title, *name_key;
} row_kinds[ROW_TYPES] = {
	[ROW_NI] = { "ni", "NI", "nid", "DEVICE", "device" },
	[ROW_LNET] = { "lnet", NULL, NULL, "LNET", "role" },
	[ROW_BUFFERS] = { "buffers", NULL, NULL, "BUFFERS", "size" },
	[ROW_ROUTE] = { "route", "GATEWAY", "gateway", "TO NET", "net" },
	[ROW_PEER] = { "peer", "PEER", "peer", NULL, NULL },
};

static const char *state_of(const struct overview_row *row)
{
	if (!row->up.known)
		return NULL;
	return row->up.value ? "up" : "down";
}

/* A table's rows are gone through twice: to measure them, and to print them. */
struct filler {
	FILE *out; /* NULL while measuring */
	bool titles;
	size_t column;
	int widths[NAMING_COLUMNS + OVERVIEW_COLUMNS];
	int owed; /* blanks, which are left out at the end of a line */
	bool failed;
};

enum alignment { LEFT, RIGHT };

static void add_cell(struct filler *filler, const char *title, enum alignment side,
		     const char *text)
{
	char safe[CELL_CHARS] = "";
	wchar_t wide[CELL_CHARS] = L"";
	FILE *out = fmemopen(safe, sizeof(safe) - 1, "w");
	int *widest = &filler->widths[filler->column++];
	int width, spare;

	filler->failed |= !out;
	if (!out)
		return;
	text_print(out, filler->titles ? title : text && *text ? text : "-");
	fclose(out);
	mbstowcs(wide, safe, CELL_CHARS - 1);
	width = wcswidth(wide, CELL_CHARS);
	*widest = width > *widest ? width : *widest;
	if (!filler->out)
		return;
	spare = *widest - width;
	fprintf(filler->out, "%*s%s", filler->owed + (side == RIGHT ? spare : 0), "", safe);
	filler->owed = COLUMN_GAP + (side == LEFT ? spare : 0);
}

static void add_number(struct filler *filler, const struct column *column, struct reading reading)
{
	char text[48] = "";

	if (reading.known && column->unit == NANOSECONDS)
		snprintf(text, sizeof(text), "%s", duration_str((uint64_t)reading.value).text);
	else if (reading.known && column->unit != PLAIN)
		snprintf(text, sizeof(text), "%s%s", size_str((uint64_t)reading.value).text,
			 column->unit == BYTES ? "" : "/s");
	else if (reading.known)
		snprintf(text, sizeof(text), "%" PRId64, reading.value);
	add_cell(filler, column->title, RIGHT, text);
}

static void add_cells(struct filler *filler, const struct overview *overview,
		      const struct overview_row *row)
{
	const struct row_kind *kind = &row_kinds[row->type];
	const char *nameless = row->type == ROW_PEER ? "other" : "";
	char name[sizeof(row->name) + 16];

	snprintf(name, sizeof(name), row->port ? "%s:%u" : "%s", row->name, row->port);
	if (overview->host_count > 1)
		add_cell(filler, "HOST", LEFT, row->host);
	if (kind->nid_title)
		add_cell(filler, kind->nid_title, LEFT,
			 row->nid ? nid_str(row->nid).text : nameless);
	if (kind->name_title)
		add_cell(filler, kind->name_title, LEFT, name);
	if (kind->nid_title)
		add_cell(filler, "STATE", LEFT, row->injected ? "down (injected)" : state_of(row));
	if (overview->has_trouble[row->type])
		add_cell(filler, "WHY", LEFT, row->trouble.why);
	for (size_t i = 0; i < OVERVIEW_COLUMNS; i++)
		if (columns[i].title &&
		    (columns[i].always & 1 << row->type || overview->known[row->type] & 1U << i))
			add_number(filler, &columns[i], row->values[i]);
	if (row->type == ROW_PEER)
		add_cell(filler, "LAST REJECT", LEFT,
			 row->last_reject ? lnd_reason_name(row->last_reject) : "");
}

static void add_lines(struct filler *filler, const struct overview *overview, size_t first,
		      size_t count)
{
	for (size_t line = 0; line <= count; line++) {
		filler->titles = !line;
		filler->column = 0;
		filler->owed = 0;
		add_cells(filler, overview, &overview->rows[line ? first + line - 1 : first]);
		if (filler->out)
			fputc('\n', filler->out);
	}
}

static int print_table(const struct overview *overview, size_t first, size_t count, FILE *out)
{
	struct filler filler = { 0 };

	add_lines(&filler, overview, first, count);
	fputc('\n', out);
	filler.out = out;
	add_lines(&filler, overview, first, count);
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
	if (overview->is_traced)
		fprintf(out, "  %s  events %" PRIu64 ", lost %" PRIu64 ", active faults %" PRIu64,
			when, overview->events, overview->lost, overview->faults);
	else
		fprintf(out, "  %s  state only", when);
	if (overview->lacks_peers)
		fputs(", not all peers could be read\n", out);
	else
		fprintf(out, ", peers %zu\n", overview->counts[ROW_PEER]);
}

static size_t rows_on_screen(const struct overview *overview, enum row_type type)
{
	return type == ROW_ROUTE && overview->counts[type] > SCREEN_ROUTES ? SCREEN_ROUTES :
									     overview->counts[type];
}

size_t overview_lines_above_peers(const struct overview *overview)
{
	size_t lines = overview->counts[ROW_ROUTE] > SCREEN_ROUTES;

	for (enum row_type type = 0; type < ROW_PEER; type++)
		if (overview->counts[type])
			lines += TABLE_HEAD_LINES + rows_on_screen(overview, type);
	return lines;
}

int overview_print(const struct overview *overview, size_t first_peer, size_t peers, FILE *out)
{
	size_t first = 0, left;
	int err = 0;

	print_summary(overview, out);
	if (!overview->count)
		fputs("\nNo port, NI or peer has been seen.\n", out);
	for (enum row_type type = 0; !err && type < ROW_PEER; first += overview->counts[type++]) {
		size_t count = overview->counts[type];
		size_t shown = peers == SIZE_MAX ? count : rows_on_screen(overview, type);

		if (shown)
			err = print_table(overview, first, shown, out);
		if (shown < count)
			fprintf(out, "and %zu more, which --batch lists\n", count - shown);
	}
	first += first_peer;
	left = first < overview->count ? overview->count - first : 0;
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
	static const char *const ranks[] = { NULL, "errors", "queue", "health", "down", "stall" };
	const struct row_kind *kind = &row_kinds[row->type];
	struct json_object *line = new_line(overview, kind->type);

	json_put_text(line, "host", row->host);
	if (row->nid)
		json_put_text(line, kind->nid_key, nid_str(row->nid).text);
	if (row->name[0])
		json_put_text(line, kind->name_key, row->name);
	if (row->port)
		json_put_number(line, "port", row->port);
	json_put_text(line, "state", state_of(row));
	if (row->injected)
		json_put_flag(line, "injected", true);
	json_put_text(line, "trouble", ranks[row->trouble.rank]);
	json_put_text(line, "why", row->trouble.rank ? row->trouble.why : NULL);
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

	if (overview->is_traced) {
		json_put_number(summary, "events", overview->events);
		json_put_number(summary, "lost", overview->lost);
		json_put_number(summary, "active_faults", overview->faults);
	}
	json_print_line(out, summary);
	for (size_t i = 0; i < overview->count; i++)
		print_json_row(overview, &overview->rows[i], out);
}
