// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* An agent's faults. Each takes the course that "inject" gives it, with every guard. */
#include "inject/agent/serve/parts.h"
#include "inject/host/course.h"
#include "inject/host/print.h"
#include "util/units.h"

#include <stdlib.h>
#include <string.h>

struct agent_strike {
	struct agent_strike *next;
	uint64_t number;
	struct course course;
};

static struct agent_strike *strikes;

static int aim(struct json_object *request, struct course *course, struct lnd_error *why)
{
	const struct lnd_fault_info *info = lnd_fault_named(message_text(request, "fault"));
	struct host_fault *fault = &course->fault;

	if (!info)
		return lnd_fail(why, -EINVAL, "its lndtrace does not know this fault; update it");
	/* The drill's own expectations judge LNet's recovery. */
	*course = (struct course){ .verifying = VERIFY_NEVER,
				   .yes = message_tri(request, "yes") == TRI_TRUE,
				   .force = message_tri(request, "force") == TRI_TRUE };
	fault->kind = info->kind;
	fault->duration_ns = message_number(request, "duration_ns");
	*(info->kind == LND_FAULT_FLAP ? &fault->period_ns : &fault->delay_ns) =
		message_number(request, "delay_ns");
	fault->loss = json_object_get_double(message_part(request, "share", json_type_double));
	fault->peer = message_nid(request, "peer");
	MESSAGE_COPY(fault->value, request, "value");
	return host_fault_aim(fault, message_text(request, "nid"), why) ?:
									  lifelines_check(fault, why);
}

struct forecast {
	const struct host_fault *fault;
	struct json_object *answer;
	FILE *hits;
};

static void list_hits(void *ctx, const struct impact *impact)
{
	const struct forecast *forecast = ctx;
	FILE *out = forecast->hits;

	json_object_object_add(forecast->answer, "impact",
			       inject_impact_json(forecast->fault, impact));
	if (impact->nis_unknown)
		fputs("  NI       unknown: LNet's state cannot be read\n", out);
	for (size_t i = 0; i < impact->ni_count; i++)
		fprintf(out, "  NI       %s\n", nid_str(impact->nis[i]).text);
	for (const struct holder *holder = impact->holders.at;
	     holder < impact->holders.at + impact->holders.count; holder++) {
		if (holder->pid)
			fprintf(out, "  process  %d %s\n", holder->pid, holder->name);
		else
			fprintf(out, "  module   %s\n", holder->name);
	}
	if (*impact->bond.name)
		fprintf(out, "  bond     %s\n", impact->bond.name);
}

int strikes_foresee(struct exchange *exchange)
{
	struct lnd_error *why = &exchange->why;
	struct course course;
	struct forecast forecast = { .fault = &course.fault, .answer = exchange->answer };
	char *hits = NULL;
	size_t len;
	int err = aim(exchange->request, &course, why) ?: host_fault_prepare(&course.fault, why);

	if (err)
		return err;
	forecast.hits = open_memstream(&hits, &len);
	if (!forecast.hits)
		return lnd_fail(why, -ENOMEM, "out of memory");
	course.ctx = &forecast;
	course.foresee = list_hits;
	err = course_check(&course, why);
	if (!fclose(forecast.hits))
		json_put_text(exchange->answer, "hits", hits);
	free(hits);
	json_put_flag(exchange->answer, "needs_yes", err == COURSE_NEEDS_CONSENT);
	return err;
}

static void tell_event(void *ctx, const struct lnd_event *ev)
{
	const struct agent_strike *strike = ctx;
	const struct host_fault *fault = &strike->course.fault;
	struct json_object *message = message_of("strike", strike->number);
	bool starts = ev->kind == LND_EV_FAULT_START;

	json_put_text(message, "stage", starts ? "start" : "end");
	json_put_number(message, "time", ev->time);
	if (!starts && fault->has_hits)
		json_put_number(message, "hits", fault->hits);
	message_say(message);
}

static void tell_done(uint64_t number, int err, const struct lnd_error *why)
{
	struct json_object *message = message_of("strike", number);

	json_put_text(message, "stage", "done");
	json_put_text(message, "error", err && err != -ECANCELED ? why->text : NULL);
	message_say(message);
}

int strikes_start(struct exchange *exchange)
{
	uint64_t number = message_number(exchange->request, "strike");
	struct agent_strike *strike = calloc(1, sizeof(*strike)), **last = &strikes;
	int err = strike ? aim(exchange->request, &strike->course, &exchange->why) :
			   lnd_fail(&exchange->why, -ENOMEM, "out of memory");

	if (err || !strike) {
		tell_done(number, err, &exchange->why);
		free(strike);
		return err;
	}
	strike->number = number;
	strike->course.event = tell_event;
	strike->course.ctx = strike;
	while (*last)
		last = &(*last)->next;
	*last = strike;
	return 0;
}

int strikes_undo(struct exchange *exchange)
{
	for (struct agent_strike *strike = strikes; strike; strike = strike->next)
		if (strike->number == message_number(exchange->request, "strike"))
			course_stop(&strike->course);
	return 0;
}

bool strikes_tend(bool undo)
{
	for (struct agent_strike **link = &strikes, *strike; (strike = *link);) {
		struct lnd_error why;
		int err = 0;

		if (undo)
			course_stop(&strike->course);
		if (clock_ns(CLOCK_MONOTONIC) >= strike->course.due_ns)
			err = course_step(&strike->course, &why);
		if (strike->course.stage != COURSE_DONE) {
			link = &strike->next;
			continue;
		}
		tell_done(strike->number, err, &why);
		*link = strike->next;
		free(strike);
	}
	return strikes != NULL;
}
