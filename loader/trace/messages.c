// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/messages.h"

#include "bpf/message_records.h"
#include "loader/trace/lists.h"
#include "loader/trace/modules.h"
#include "loader/trace/stalls.h"
#include "loader/trace/traffic.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>

#define REPORT_PERIOD LND_SEC
#define MOST_DOUBTS   256 /* messages that may pass the probes without proving a layout */

#define NOT_CONFIGURED "LNet is not configured"
#define STATE_ALONE    "; only LNet's state is known"

struct messages {
	struct emitter *out;
	bool wants_ops;

	uint64_t load;			  /* of lnet, to which all the rest belongs */
	struct message_programs programs; /* not loaded unless lnet is, and can be read */
	struct lists lists;
	struct flights flights;
	struct stalls stalls;
	struct traffic traffic;
	uint32_t unproved_walks; /* in a row */
	uint64_t walk_due;
	uint64_t report_due;

	bool is_watching;
	bool missing;		  /* it is not, though there may be messages */
	struct lnd_error problem; /* why not */
};

static void tell(struct messages *messages, enum lnd_event_kind kind, const char *cause)
{
	struct lnd_event ev;

	lnd_event_init(&ev, kind);
	LND_EVENT_SET_TEXT(&ev, name, STALL_HOOK);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	if (messages->missing)
		LND_EVENT_SET_TEXT(&ev, detail, messages->problem.text);
	emit(messages->out, &ev, clock_ns(CLOCK_MONOTONIC));
}

static void start_watching(struct messages *messages)
{
	messages->missing = false;
	if (!messages->is_watching)
		tell(messages, LND_EV_HOOK_ATTACHED, "timer");
	messages->is_watching = true;
	if (messages->wants_ops)
		traffic_attach(&messages->traffic);
}

static void stop_watching(struct messages *messages, const char *cause, const char *problem,
			  bool missing)
{
	bool is_news = messages->is_watching || (missing && !messages->missing);

	lnd_fail(&messages->problem, 0, "%s", problem);
	messages->is_watching = false;
	messages->missing = missing;
	stalls_abandon(&messages->stalls, problem, clock_ns(CLOCK_MONOTONIC));
	traffic_detach(&messages->traffic, cause, missing ? problem : NULL);
	if (is_news)
		tell(messages, LND_EV_HOOK_DETACHED, cause);
}

static void unload(struct messages *messages)
{
	traffic_forget(&messages->traffic);
	flights_free(&messages->flights);
	message_programs_close(&messages->programs);
	messages->unproved_walks = 0;
}

static void give_up(struct messages *messages, const char *cause, const char *problem)
{
	stop_watching(messages, cause, problem, true);
	unload(messages);
}

static int load_programs(struct messages *messages, struct lnd_error *why)
{
	struct message_programs *programs = &messages->programs;
	int err = message_programs_load(programs, messages->wants_ops, why);

	if (err)
		return err;
	messages->lists = (struct lists){ .programs = programs };
	return lists_locate(&messages->lists, why);
}

static void report(struct messages *messages)
{
	if (messages->programs.state && messages->wants_ops && !messages->programs.state->misfits)
		traffic_report(&messages->traffic);
	messages->report_due = clock_ns(CLOCK_MONOTONIC) + REPORT_PERIOD;
}

static void follow_lnet(struct messages *messages)
{
	uint64_t load = lustre_module_load("lnet");
	struct lnd_error why;

	if (load == messages->load)
		return;
	messages->load = load;
	report(messages);
	stop_watching(messages, "module-unloaded", "lnet is not loaded", false);
	unload(messages);
	if (load != NOT_LOADED && load_programs(messages, &why))
		give_up(messages, "unreadable", why.text);
}

/* One bad reading may be of a message that was changing. The same one, walk after walk, is not. */
static bool is_disproved(const struct messages *messages)
{
	TABLE_FOR_EACH(struct flight, flight, &messages->flights.all)
		if (flight->wait == WAIT_MISREAD && flight->still >= STALL_WALKS - 1)
			return true;
	return messages->programs.state->misfits;
}

static bool fits_no_layout(const struct messages *messages)
{
	const struct message_state *state = messages->programs.state;

	return !state->proved &&
	       (messages->unproved_walks >= STALL_WALKS || state->doubts >= MOST_DOUBTS);
}

static void walk(struct messages *messages)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC);
	enum lists_seen seen;
	uint64_t now;

	flights_begin(&messages->flights);
	seen = lists_walk(&messages->lists, &messages->flights);
	flights_end(&messages->flights, began, seen == LISTS_ALL);
	now = clock_ns(CLOCK_MONOTONIC);
	/* Once it has reached its limit, only a proof helps. */
	if (messages->unproved_walks < STALL_WALKS)
		messages->unproved_walks =
			seen == LISTS_UNPROVED ? messages->unproved_walks + 1 : 0;
	if (is_disproved(messages))
		return give_up(messages, "wrong-layout",
			       "a message contradicts the layout that others proved" STATE_ALONE);
	if (messages->wants_ops)
		traffic_list_starts(&messages->traffic, &messages->flights, now);
	if (fits_no_layout(messages))
		return stop_watching(messages, "unknown-layout",
				     "this Lustre's messages fit no known layout" STATE_ALONE,
				     true);
	start_watching(messages);
	stalls_judge(&messages->stalls, &messages->flights, now);
}

/* The lists are made before the first NI is, so an NI that was there before the search has some. */
static bool find_lists(struct messages *messages)
{
	struct snapshot lnet = { 0 };
	bool has_nis;

	if (lists_find(&messages->lists))
		return true;
	has_nis = kernel_nis_glance(&lnet, NULL) == 0 && lnet.ni_count;
	snapshot_free(&lnet);
	if (has_nis && lists_find(&messages->lists))
		return true;
	stop_watching(messages, "unknown-layout",
		      has_nis ? "this Lustre's lists of messages were not found" STATE_ALONE :
				NOT_CONFIGURED,
		      has_nis);
	return false;
}

static bool is_wanted(const struct messages *messages)
{
	return messages->wants_ops || filter_passes_kind(messages->out->filter, LND_EV_STALL) ||
	       filter_passes_kind(messages->out->filter, LND_EV_STALL_END);
}

void messages_tend(struct messages *messages)
{
	uint64_t now;

	if (is_wanted(messages))
		follow_lnet(messages);
	now = clock_ns(CLOCK_MONOTONIC);
	if (!messages->programs.state || now < messages->walk_due)
		return;
	messages->walk_due = now + WALK_PERIOD;
	if (find_lists(messages))
		walk(messages);
	if (now >= messages->report_due)
		report(messages);
}

uint64_t messages_due(const struct messages *messages)
{
	return messages->programs.state ? messages->walk_due : LND_NEVER;
}

void messages_finish(struct messages *messages)
{
	report(messages);
	unload(messages);
}

int messages_open(bool ops, struct inventory *inventory, struct emitter *out,
		  struct messages **result, struct lnd_error *why)
{
	struct messages *messages = calloc(1, sizeof(*messages));

	if (!messages)
		return lnd_fail(why, -ENOMEM, "out of memory");
	messages->out = out;
	messages->wants_ops = ops;
	flights_init(&messages->flights);
	stalls_init(&messages->stalls, inventory, out);
	traffic_init(&messages->traffic, &messages->programs, out);
	lnd_fail(&messages->problem, 0, "%s",
		 is_wanted(messages) ? "lnet is not loaded" : "the filter leaves its events out");
	messages_tend(messages);
	*result = messages;
	return 0;
}

void messages_close(struct messages *messages)
{
	if (!messages)
		return;
	unload(messages);
	stalls_free(&messages->stalls);
	free(messages);
}

size_t messages_hook_count(const struct messages *messages)
{
	return 1 + (messages->wants_ops ? TRAFFIC_PROBES : 0);
}

void messages_hook_status(const struct messages *messages, size_t index, struct hook_status *out)
{
	if (index)
		return traffic_probe_status(&messages->traffic, index - 1, out);
	*out = (struct hook_status){ .name = STALL_HOOK,
				     .module = "lnet",
				     .purpose = "stalls of LNet's messages",
				     .mechanism = messages->is_watching ? "timer" : NULL,
				     .problem =
					     messages->is_watching ? NULL : messages->problem.text,
				     .missing = messages->missing };
}

void messages_findings(const struct messages *messages, struct message_findings *out)
{
	const struct message_state *state = messages->programs.state;

	out->lists_at = messages->lists.word * sizeof(uint64_t);
	out->layout = state ? __builtin_ffs((int)state->proved) : 0;
}
