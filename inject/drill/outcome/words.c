// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A fault's outcome in the words that the terminal, the page and JUnit share. */
#include "inject/drill/outcome/outcome.h"

#include <inttypes.h>

/* A stall is a freeze from this long, and from this many times the longest before the fault. */
#define FREEZE_NS     ((int64_t)LND_SEC)
#define FREEZE_FACTOR 4

static const struct unit_text unknown = { "-" };

struct unit_text delay_str(struct delay delay, const char *never)
{
	struct unit_text out = unknown;

	if (delay.happened == TRI_FALSE || (delay.happened == TRI_TRUE && !delay.ns))
		snprintf(out.text, sizeof(out.text), "%s",
			 delay.happened == TRI_FALSE ? never : "at once");
	return delay.ns ? duration_str(delay.ns) : out;
}

struct unit_text stall_str(struct reading stall)
{
	return stall.known ? duration_str((uint64_t)stall.value) : unknown;
}

struct unit_text rate_str(struct reading rate)
{
	struct unit_text out = unknown;

	if (rate.known)
		snprintf(out.text, sizeof(out.text), "%.28s/s",
			 size_str((uint64_t)rate.value).text);
	return out;
}

struct unit_text count_str(struct reading count)
{
	struct unit_text out = unknown;

	if (count.known)
		snprintf(out.text, sizeof(out.text), "%" PRId64, count.value);
	return out;
}

struct outcome_text outcome_title(const struct outcome *o)
{
	struct outcome_text out;

	snprintf(out.text, sizeof(out.text), "%zu. %s on %s", o->number, o->step->name, o->target);
	return out;
}

struct outcome_text outcome_figures(const struct outcome *o)
{
	struct outcome_text out;

	snprintf(out.text, sizeof(out.text),
		 "time to notice: %s; longest stall: %s; failed: %s; corrupt: %s; "
		 "throughput before, during, after: %s, %s, %s; time to recover: %s",
		 delay_str(o->notice, "unnoticed").text, stall_str(o->stall).text,
		 count_str(o->failed).text, count_str(o->corrupt).text,
		 rate_str(o->rates[DRILL_BEFORE]).text, rate_str(o->rates[DRILL_DURING]).text,
		 rate_str(o->rates[DRILL_AFTER]).text, delay_str(o->recovery, "did not").text);
	return out;
}

const char *outcome_course(const struct outcome *o)
{
	static const char *const words[] = {
		[COURSE_UNKNOWN] = "",		 [COURSE_WAS_IDLE] = "was idle",
		[COURSE_LEFT] = "went idle",	 [COURSE_FELL] = "fell",
		[COURSE_STAYED] = "stayed busy",
	};

	return words[o->course];
}

bool outcome_froze(const struct outcome *o)
{
	return o->stall.value >= FREEZE_NS &&
	       o->stall.value >= FREEZE_FACTOR * o->usual_stall.value;
}

/* These leave the link working, so that traffic moves only if LNet moves it. */
static bool is_faked_outage(const struct outcome *o)
{
	return o->step->fault.kind == LND_FAULT_PORT_ERR ||
	       o->step->fault.kind == LND_FAULT_DEVICE_FATAL;
}

struct outcome_text outcome_caution(const struct outcome *o)
{
	struct outcome_text out = { "" };
	FILE *text = fmemopen(out.text, sizeof(out.text) - 1, "w");

	if (!text)
		return out;
	if (outcome_froze(o))
		fprintf(text, "An operation froze for %s. ", stall_str(o->stall).text);
	if (o->has_relapsed)
		fputs("Its rail had errors again after it seemed to have recovered. ", text);
	if (o->disturbed_by)
		fprintf(text,
			"Fault %zu's rail had errors in this time, which may explain the figures. ",
			o->disturbed_by);
	if (o->failed.value && o->verdict != OUTCOME_FAILED)
		fprintf(text, "%s of the load's operations failed, which this drill allows. ",
			count_str(o->failed).text);
	if (o->course == COURSE_WAS_IDLE)
		fputs("The rail was idle before, so the fault showed little. ", text);
	if (o->course >= COURSE_FELL && is_faked_outage(o))
		fputs("Traffic did not leave the rail, whose link a faked event leaves working, "
		      "so failover was not shown. ",
		      text);
	if (o->recovery.happened == TRI_FALSE && !o->step->settle)
		fprintf(text, "%s did not come back up. ", nid_str(o->still_down).text);
	fclose(text);
	if (*out.text)
		out.text[strlen(out.text) - 1] = 0;
	return out;
}
