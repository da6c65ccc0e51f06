// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/state.h"

#include "model/event.h"
#include "readers/settings/lnetctl.h"
#include "util/paste.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FULL_HEALTH 1000

struct state_reader {
	struct input *in;
	struct source_totals *totals;
	struct yaml_file yaml;		    /* has no root for a debugfs table */
	const struct yaml *section, *group; /* such as "net", and one net of it */
	const struct yaml *item;
	struct source_event current;
	char text[256];
};

static bool is_table_heading(const char *line)
{
	char first[8], second[8];

	return sscanf(line, "%7s %7s", first, second) == 2 && !strcmp(first, "nid") &&
	       !strcmp(second, "status");
}

bool state_recognise(const char *line)
{
	return lnetctl_starts_section(line) || is_table_heading(line);
}

int state_open(struct input *in, struct source_totals *totals, struct state_reader **out,
	       struct lnd_error *why)
{
	struct state_reader *reader = calloc(1, sizeof(*reader));
	struct input_line line;
	int err;

	if (!reader)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	reader->in = in;
	reader->totals = totals;
	err = input_line(in, &line, why);
	if (err > 0 && !is_table_heading(line.text)) {
		input_unread_line(in);
		err = yaml_read(in, &lnetctl_yaml_options, &reader->yaml, why);
	}
	if (err < 0) {
		free(reader);
		return err;
	}
	reader->section = yaml_first(reader->yaml.root);
	*out = reader;
	return 0;
}

void state_close(struct state_reader *reader)
{
	if (reader)
		yaml_free(&reader->yaml);
	free(reader);
}

/* Lustre can leave the status down after the fatal flag has cleared. */
static void describe_ni(struct lnd_event *ev, lnd_nid_t nid, bool up, const char *fatal)
{
	bool is_fatal = fatal && strcmp(fatal, "0") != 0;

	lnd_event_init(ev, up && !is_fatal ? LND_EV_NI_UP : LND_EV_NI_DOWN);
	LND_EVENT_SET(ev, nid, nid);
	LND_EVENT_SET_TEXT(ev, cause, fatal && !is_fatal && !up ? "status-stuck" : "snapshot");
}

static int next_table_row(struct state_reader *reader, struct lnd_error *why)
{
	struct input_line line;
	char name[64], status[8];
	lnd_nid_t nid;
	int got;

	while ((got = input_line(reader->in, &line, why)) > 0) {
		paste_tidy(line.text);
		if (sscanf(line.text, "%63s %7s", name, status) != 2 ||
		    nid_parse(name, &nid, NULL) || nid == LND_NID_LO)
			continue;
		describe_ni(&reader->current.event, nid, !strcasecmp(status, "up"), NULL);
		reader->current.line = line.number;
		reader->current.text = line.text;
		break;
	}
	return got;
}

/* The next entry of any "local NI(s)" or "peer ni" list. */
static const struct yaml *next_item(struct state_reader *reader)
{
	if (reader->item)
		reader->item = reader->item->next;
	while (!reader->item && reader->section) {
		reader->group = reader->group ? reader->group->next : reader->section->first;
		if (!reader->group)
			reader->section = reader->section->next;
		else if (yaml_get(reader->group, "status"))
			return reader->group; /* the layout from before Multi-Rail */
		else if (yaml_get(reader->group, "peer ni"))
			reader->item = yaml_get(reader->group, "peer ni")->first;
		else
			reader->item = yaml_first(yaml_get(reader->group, "local NI(s)"));
	}
	return reader->item;
}

static const char *text_of(const struct yaml *value)
{
	return value && *value->text ? value->text : NULL;
}

static bool describe_item(struct state_reader *reader, const struct yaml *item)
{
	const struct yaml *name = yaml_get(item, "nid"), *stats = yaml_get(item, "health stats");
	const char *status = text_of(yaml_get(item, "status"));
	const char *fatal = text_of(yaml_get(stats, "fatal_error"));
	const char *health = text_of(yaml_get(stats, "health value"));
	struct lnd_event *ev = &reader->current.event;
	lnd_nid_t nid;

	if (!name || nid_parse(name->text, &nid, NULL) || nid == LND_NID_LO)
		return false;
	if (status) {
		describe_ni(ev, nid, !strcasecmp(status, "up"), fatal);
		LND_EVENT_SET_TEXT(ev, netdev, text_of(yaml_first(yaml_get(item, "interfaces"))));
	} else if (health && strtol(health, NULL, 10) < FULL_HEALTH) {
		lnd_event_init(ev, LND_EV_HEALTH);
		LND_EVENT_SET(ev, peer, nid);
		LND_EVENT_SET_TEXT(ev, cause, "recovering");
	} else {
		return false;
	}
	if (health)
		event_parse(ev, LND_FIELD_health, health, NULL);
	snprintf(reader->text, sizeof(reader->text), "nid: %s%s%.16s%s%.16s%s%.16s",
		 nid_str(nid).text, status ? ", status: " : "", status ? status : "",
		 fatal ? ", fatal_error: " : "", fatal ? fatal : "",
		 health ? ", health value: " : "", health ? health : "");
	reader->current.line = name->line;
	reader->current.text = reader->text;
	return true;
}

static int next_yaml_item(struct state_reader *reader)
{
	const struct yaml *item;

	while ((item = next_item(reader)))
		if (describe_item(reader, item))
			return 1;
	return 0;
}

int state_next(struct state_reader *reader, const struct source_event **out, struct lnd_error *why)
{
	int got = reader->yaml.root ? next_yaml_item(reader) : next_table_row(reader, why);

	if (!got && !reader->totals->relevant)
		source_warn(reader->totals,
			    "it gives no interface's status; for settings, use 'lndtrace check'");
	if (got <= 0)
		return got;
	LND_EVENT_SET(&reader->current.event, source, LND_SOURCE_LOG);
	LND_EVENT_SET_TEXT(&reader->current.event, host, input_name(reader->in));
	reader->totals->lines = reader->current.line;
	reader->totals->relevant++;
	*out = &reader->current;
	return 1;
}
