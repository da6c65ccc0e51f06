// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What the hosts' own guards say of a rehearsal, before anything is injected. */
#include "inject/host/fault.h"
#include "inject/rehearse/rehearsal.h"
#include "model/nid.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <string.h>

/* Only Soft-RoCE can be made to lose packets. On adapters, held completions come nearest. */
static int foresee_step(const struct rehearsal *r, struct agents *agents,
			struct rehearsal_step *step, struct foresight *sight, struct lnd_error *why)
{
	const char *host = r->hosts[step->end];
	bool is_silent = !step->fault.kind;
	int err;

	if (is_silent)
		step->fault.kind = LND_FAULT_BLACKHOLE;
	err = agents_foresee(agents, host, &step->fault, sight, why);
	if (!err && is_silent && sight->verdict == FORESEEN_REFUSED) {
		step->fault.kind = LND_FAULT_HOLD_COMPLETIONS;
		err = agents_foresee(agents, host, &step->fault, sight, why);
	}
	if (!err && sight->verdict == FORESEEN_REFUSED)
		return lnd_fail(why, -EBUSY, "%s refuses %s on %s: %s", host,
				host_fault_name(step->fault.kind), nid_str(step->fault.nid).text,
				sight->why.text);
	return err;
}

static void print_step(FILE *out, const struct rehearsal *r, size_t index, const char *hits)
{
	const struct rehearsal_step *step = &r->steps[index];
	const struct host_rail *rail = &r->facts[step->end]->rails[step->rail];

	fprintf(out, "%zu. %s", index + 1, host_fault_name(step->fault.kind));
	if (step->fault.duration_ns)
		fprintf(out, " for %s", duration_str(step->fault.duration_ns).text);
	fputs(" on ", out);
	text_print(out, rail->device);
	fprintf(out, "/%u of ", rail->port);
	text_print(out, r->hosts[step->end]);
	fputs(" would hit:\n", out);
	text_print_lines(out, hits);
}

static void print_step_json(FILE *out, const struct rehearsal *r, size_t index,
			    struct json_object *impact)
{
	const struct rehearsal_step *step = &r->steps[index];
	const struct host_rail *rail = &r->facts[step->end]->rails[step->rail];
	struct json_object *line = impact ? json_adopt(impact) : json_object_new_object();

	json_put_text(line, "fault", host_fault_name(step->fault.kind));
	json_put_text(line, "device", rail->device);
	json_put_number(line, "port", rail->port);
	json_put_text(line, "host", r->hosts[step->end]);
	json_put_text(line, "nid", nid_str(step->fault.nid).text);
	if (step->fault.duration_ns)
		json_put_number(line, "duration_ns", step->fault.duration_ns);
	json_print_line(out, line);
}

int rehearsal_foresee(struct rehearsal *r, struct agents *agents, FILE *out, bool json,
		      struct lnd_error *why)
{
	for (size_t i = 0; i < r->step_count; i++) {
		struct rehearsal_step *step = &r->steps[i];
		struct foresight sight;
		int err = foresee_step(r, agents, step, &sight, why);

		if (err)
			return err;
		if (out && json)
			print_step_json(out, r, i, sight.impact);
		else if (out)
			print_step(out, r, i, sight.hits);
	}
	return 0;
}
