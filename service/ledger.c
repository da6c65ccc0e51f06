// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/ledger.h"

#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Either end may speak first, so each of these is looked for whenever one does. */
static const struct contradiction {
	uint8_t with, without;
	enum flaw flaw;
	const char *what;
} contradictions[] = {
	{ FATE_ARRIVED | FATE_DENIED, 0, FLAW_COMPLETION,
	  "arrived, yet failed as one that cannot have" },
	{ FATE_ARRIVED | FATE_UNFILLED, 0, FLAW_AGREEMENT,
	  "succeeded at its target, yet its bytes never reached the initiator" },
	{ FATE_SUCCEEDED | FATE_TARGET_DONE, FATE_ARRIVED | FATE_UNSURE, FLAW_AGREEMENT,
	  "succeeded, yet its target never said that it may have been served" },
};

int ledger_add_row(struct traffic *traffic, uint64_t *id)
{
	if (traffic->fate_count == traffic->fate_room) {
		uint64_t room = 2 * traffic->fate_room + 1024;
		uint8_t *fates = realloc(traffic->fates, room);

		if (!fates)
			return -ENOMEM;
		traffic->fates = fates;
		traffic->fate_room = room;
	}
	*id = traffic->fate_count++;
	traffic->fates[*id] = 0;
	return 0;
}

void traffic_blame(struct traffic *traffic, enum flaw flaw, const char *format, ...)
{
	char what[320];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	traffic->ops->blame(traffic, flaw, what);
}

static void blame(struct traffic *traffic, uint64_t bits, enum flaw flaw, const char *what)
{
	const struct flow_spec *spec = &traffic->specs[bits >> LEDGER_ID_BITS];

	traffic_blame(traffic, flaw, "%s %" PRIu64 " from %s to %s %s",
		      spec->op == FLOW_PUT ? "PUT" : "GET", (uint64_t)(bits & LEDGER_ID_MASK),
		      spec->from, spec->to, what);
}

void ledger_note(struct traffic *traffic, uint64_t bits, enum fate fate)
{
	uint8_t all = traffic->fates[bits & LEDGER_ID_MASK] |= fate;

	for (size_t i = 0; i < ARRAY_SIZE(contradictions); i++) {
		const struct contradiction *c = &contradictions[i];

		if ((all & (c->with | c->without)) == c->with)
			blame(traffic, bits, c->flaw, c->what);
	}
}

bool ledger_note_target(struct traffic *traffic, const struct lnd_completion *done, uint64_t began)
{
	uint64_t bits = done->match_bits;

	if (bits >> LEDGER_ID_BITS >= traffic->spec_count ||
	    (bits & LEDGER_ID_MASK) >= traffic->fate_count) {
		if (!done->status)
			traffic_blame(traffic, FLAW_CORRUPT,
				      "an operation that nobody sent came from %s",
				      lnd_nid_str(done->peer).text);
		return false;
	}
	if (done->status) {
		if (done->maybe_delivered)
			ledger_note(traffic, bits, FATE_UNSURE);
		return false;
	}
	if (traffic->fates[bits & LEDGER_ID_MASK] & FATE_ARRIVED) {
		traffic->ops->count(traffic, &traffic->specs[bits >> LEDGER_ID_BITS], began,
				    TALLY_DUPLICATED, 1);
		blame(traffic, bits, FLAW_DUPLICATED, "took effect twice");
		return false;
	}
	ledger_note(traffic, bits, FATE_ARRIVED);
	return true;
}
