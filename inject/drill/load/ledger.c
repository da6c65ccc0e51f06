// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/load/ledger.h"

#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Either end may speak first, so each of these is looked for whenever one does. */
static const struct contradiction {
	uint8_t with, without;
	enum rule rule;
	const char *what;
} contradictions[] = {
	{ FATE_ARRIVED | FATE_DENIED, 0, RULE_COMPLETION,
	  "arrived, yet failed as one that cannot have" },
	{ FATE_ARRIVED | FATE_UNFILLED, 0, RULE_AGREEMENT,
	  "succeeded at its target, yet its bytes never reached the initiator" },
	{ FATE_SUCCEEDED | FATE_TARGET_DONE, FATE_ARRIVED | FATE_UNSURE, RULE_AGREEMENT,
	  "succeeded, yet its target never said that it may have been served" },
};

int ledger_add_row(struct ledger *ledger, uint64_t *id)
{
	if (ledger->len == ledger->room) {
		uint64_t room = 2 * ledger->room + 1024;
		uint8_t *fates = realloc(ledger->fates, room);

		if (!fates)
			return -ENOMEM;
		ledger->fates = fates;
		ledger->room = room;
	}
	*id = ledger->len++;
	ledger->fates[*id] = 0;
	return 0;
}

static const struct drill_traffic *traffic_of(const struct run *run, uint64_t bits)
{
	return &run->drill->traffic[bits >> LEDGER_ID_BITS];
}

static void blame(struct run *run, uint64_t bits, enum rule rule, const char *what)
{
	const struct drill_traffic *traffic = traffic_of(run, bits);

	rule_break(run, rule, "%s %" PRIu64 " from %s to %s %s",
		   traffic->op == DRILL_PUT ? "PUT" : "GET", (uint64_t)(bits & LEDGER_ID_MASK),
		   traffic->from->name, traffic->to->name, what);
}

void ledger_note(struct ledger *ledger, struct run *run, uint64_t bits, enum fate fate)
{
	uint8_t all = ledger->fates[bits & LEDGER_ID_MASK] |= fate;

	for (size_t i = 0; i < ARRAY_SIZE(contradictions); i++) {
		const struct contradiction *c = &contradictions[i];

		if ((all & (c->with | c->without)) == c->with)
			blame(run, bits, c->rule, c->what);
	}
}

bool ledger_note_target(struct ledger *ledger, struct run *run, const struct lnd_completion *done,
			uint64_t began)
{
	uint64_t bits = done->match_bits;

	if (bits >> LEDGER_ID_BITS >= run->drill->traffic_count ||
	    (bits & LEDGER_ID_MASK) >= ledger->len) {
		if (!done->status)
			rule_break(run, RULE_CORRUPT, "an operation that nobody sent came from %s",
				   lnd_nid_str(done->peer).text);
		return false;
	}
	if (done->status) {
		if (done->maybe_delivered)
			ledger_note(ledger, run, bits, FATE_UNSURE);
		return false;
	}
	if (ledger->fates[bits & LEDGER_ID_MASK] & FATE_ARRIVED) {
		judge_count(run, traffic_of(run, bits), began, DRILL_DUPLICATED, 1);
		blame(run, bits, RULE_DUPLICATED, "took effect twice");
		return false;
	}
	ledger_note(ledger, run, bits, FATE_ARRIVED);
	return true;
}
