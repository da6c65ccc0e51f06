// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/verify.h"

#include "model/nid.h"

#include <stdio.h>

static void look(struct ni_watch *watch, const struct snapshot *sample)
{
	const struct ni_state *ni = snapshot_ni(sample, watch->nid);

	watch->present = ni != NULL;
	watch->fatal = ni ? ni->fatal : TRI_UNKNOWN;
	watch->trouble = ni ? ni_why_down(ni) : NI_TROUBLE_UNKNOWN;
	/* The status alone will do here: no NI passes unless it was seen to go down first. */
	watch->up = ni && ni->status == TRI_TRUE && ni_is_usable(ni) != TRI_FALSE;
}

void ni_watch_init(struct ni_watch *watch, lnd_nid_t nid, const struct snapshot *before)
{
	*watch = (struct ni_watch){ .nid = nid };
	look(watch, before);
	watch->was_up = watch->up;
}

bool ni_watch_update(struct ni_watch *watch, const struct snapshot *sample, uint64_t now_ns)
{
	bool was_up = watch->up;

	watch->unread = !sample;
	if (!sample)
		return false;
	look(watch, sample);
	if (watch->down_ns && !watch->up && watch->fatal == TRI_FALSE && !watch->cleared_ns)
		watch->cleared_ns = now_ns;
	if (watch->up == was_up)
		return false;
	if (watch->up)
		watch->up_ns = now_ns;
	else if (!watch->down_ns)
		watch->down_ns = now_ns;
	if (watch->up && watch->down_ns && !watch->back_ns)
		watch->back_ns = now_ns;
	return true;
}

/* Nothing tells LNet of a blackhole, and a quick flap can fall between two samples. */
static bool must_go_down(enum lnd_fault_kind kind)
{
	return kind == LND_FAULT_PORT_ERR || kind == LND_FAULT_DEVICE_FATAL ||
	       kind == LND_FAULT_LINK_DOWN;
}

uint64_t ni_watch_released_ns(const struct ni_watch *watch, enum lnd_fault_kind kind)
{
	if (kind == LND_FAULT_FLAP || !host_fault_lasts(kind) || host_fault_is_in_lnet(kind))
		return 0;
	/* LNet sends on an NI again once its fatal flag clears, whatever its status says. */
	if (must_go_down(kind) && watch->cleared_ns &&
	    (!watch->back_ns || watch->cleared_ns < watch->back_ns))
		return watch->cleared_ns;
	return watch->back_ns;
}

enum ni_verdict ni_watch_verdict(const struct ni_watch *watch, enum lnd_fault_kind kind,
				 uint64_t held_ns)
{
	uint64_t released_ns = ni_watch_released_ns(watch, kind);

	if (released_ns && released_ns <= held_ns)
		return NI_BACK_EARLY;
	if (watch->unread)
		return NI_NOT_KNOWN;
	if (!watch->up)
		return watch->was_up ? NI_STAYED_DOWN : NI_WAS_DOWN;
	if (watch->down_ns)
		return NI_RECOVERED;
	return watch->was_up && must_go_down(kind) ? NI_NEVER_DOWN : NI_NOT_KNOWN;
}

const char *ni_verdict_name(enum ni_verdict verdict)
{
	static const char *const names[] = {
		[NI_RECOVERED] = "recovered",	  [NI_NOT_KNOWN] = "not-known",
		[NI_BACK_EARLY] = "back-early",	  [NI_NEVER_DOWN] = "never-down",
		[NI_STAYED_DOWN] = "stayed-down", [NI_WAS_DOWN] = "was-down",
	};

	return names[verdict];
}

bool ni_verdict_passes(enum ni_verdict verdict)
{
	return verdict == NI_RECOVERED;
}

struct ni_remedy ni_watch_remedy(const struct ni_watch *watch)
{
	struct ni_remedy remedy = { "" };

	/* LNet sets the status to up whenever the health is set to its maximum. */
	if (watch->present && !watch->up &&
	    (watch->trouble == NI_TROUBLE_STUCK || watch->trouble == NI_TROUBLE_UNKNOWN))
		snprintf(remedy.command, sizeof(remedy.command),
			 "lnetctl net set --nid %s --health 1000", nid_str(watch->nid).text);
	return remedy;
}
