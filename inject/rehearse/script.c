// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A rehearsal as the text of a drill, which is what then runs. */
#include "inject/host/fault.h"
#include "inject/rehearse/rehearsal.h"
#include "model/nid.h"
#include "util/json.h"
#include "util/units.h"

#include <inttypes.h>

#define GAP LND_SEC /* from one step's steady time to the next step */

/* Exact, and as the drill's reader takes it. */
static struct unit_text time_str(uint64_t ns)
{
	struct unit_text out;

	if (ns % LND_SEC == 0)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "s", (uint64_t)(ns / LND_SEC));
	else
		snprintf(out.text, sizeof(out.text), "%.15gms", (double)ns / LND_MSEC);
	return out;
}

/* JSON's strings are YAML's too. */
static void write_quoted(FILE *out, const char *text)
{
	struct json_object *string = json_text(text);

	fputs(json_object_to_json_string(string), out);
	json_object_put(string);
}

/* When the step with this @index starts or, for the count of them, the drill ends. */
static uint64_t time_of_step(const struct rehearsal *r, size_t index)
{
	uint64_t at = r->baseline;

	for (size_t i = 0; i < index; i++)
		at += r->steps[i].fault.duration_ns + GAP;
	return at;
}

uint64_t rehearsal_duration(const struct rehearsal *r)
{
	return time_of_step(r, r->step_count) + r->step_count * r->baseline;
}

static void write_head(FILE *out, const struct rehearsal *r)
{
	char text[256];

	snprintf(text, sizeof(text), "Rehearsal of %.50s", r->hosts[END_SERVER]);
	fputs("name: ", out);
	write_quoted(out, text);
	snprintf(text, sizeof(text), "Faults on one rail at a time, under %s from %.64s.",
		 r->dir ? "checked file I/O" : "lst's checked writes", r->hosts[END_CLIENT]);
	fputs("\ndescription: ", out);
	write_quoted(out, text);
	fputs("\nnodes:\n", out);
	for (enum end end = 0; end < ENDS; end++) {
		fprintf(out, "  %s: {kind: kernel, host: ", end_names[end]);
		write_quoted(out, r->hosts[end]);
		fputs("}\n", out);
	}
	fputs("traffic:\n  - {from: client, ", out);
	fputs(r->dir ? "op: file, server: server, dir: " : "to: server, op: put", out);
	if (r->dir)
		write_quoted(out, r->dir);
	fprintf(out, ", size: %" PRIu64 "KiB, inflight: %" PRIu64 "}\n", r->size >> 10,
		r->inflight);
}

static void write_steps(FILE *out, const struct rehearsal *r)
{
	fputs("# With settle, these times stand still after a fault until recovery is full and steady.\nsteps:\n",
	      out);
	for (size_t i = 0; i < r->step_count; i++) {
		const struct rehearsal_step *step = &r->steps[i];

		fprintf(out, "  - {at: %s, inject: %s, target: %s/%zu",
			time_str(time_of_step(r, i)).text, host_fault_name(step->fault.kind),
			end_names[step->end], step->rail + 1);
		if (step->fault.duration_ns)
			fprintf(out, ", for: %s", time_str(step->fault.duration_ns).text);
		fprintf(out, ", settle: %s, steady: %s}  # %s\n", time_str(r->recover_within).text,
			time_str(r->baseline).text, nid_str(step->fault.nid).text);
	}
	fprintf(out, "duration: %s\n", time_str(time_of_step(r, r->step_count)).text);
}

/* Where the LND is told of a fault and the link still works, no message need be lost. */
static void write_lst_expectations(FILE *out, const struct rehearsal *r)
{
	fputs("  # Unlike Lustre, lst does not send again what a broken connection has lost.\n",
	      out);
	fprintf(out, "  - {failed: 0, until: %s}\n", time_str(r->baseline - GAP / 2).text);
	for (size_t i = 0; i < r->step_count; i++)
		if (host_fault_ways(r->steps[i].fault.kind) & HOST_BY_MODULE)
			fprintf(out, "  - {failed: 0, since: %s, until: %s}\n",
				time_str(time_of_step(r, i) - GAP / 2).text,
				time_str(time_of_step(r, i + 1) - GAP / 2).text);
}

static void write_expectations(FILE *out, const struct rehearsal *r)
{
	fputs("expect:\n  - {corrupt: 0, lost: 0}\n  - {never: assertion}\n", out);
	if (r->max_stall)
		fprintf(out, "  - {max_stall: %s}\n", time_str(r->max_stall).text);
	if (r->dir)
		fputs("  - {failed: 0}\n  - {never: eviction}\n", out);
	else
		write_lst_expectations(out, r);
	fputs("  # A fault on an idle rail shows nothing.\n", out);
	for (enum end end = 0; end < ENDS; end++)
		for (size_t rail = 0; rail < r->facts[end]->rail_count; rail++)
			if (r->chosen[end] >> rail & 1)
				fprintf(out, "  - {rail: %s/%zu, before: busy}\n", end_names[end],
					rail + 1);
}

void rehearsal_write_drill(FILE *out, const struct rehearsal *r)
{
	write_head(out, r);
	write_steps(out, r);
	write_expectations(out, r);
}
