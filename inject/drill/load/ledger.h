/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What each end has said of each operation, and the rules that hold the two to one story. */
#ifndef INJECT_DRILL_LOAD_LEDGER_H
#define INJECT_DRILL_LOAD_LEDGER_H

#include "inject/drill/runner.h"

/* An operation's match bits are its id, below the index of its traffic entry. */
#define LEDGER_ID_BITS 48
#define LEDGER_ID_MASK ((1ULL << LEDGER_ID_BITS) - 1)

enum fate {
	FATE_ARRIVED = 1 << 0,	   /* the target reported success */
	FATE_UNSURE = 1 << 1,	   /* it reported a failure that may have taken effect */
	FATE_TARGET_DONE = 1 << 2, /* it has taken back its match for a GET, and will say no more */
	FATE_SUCCEEDED = 1 << 3,   /* the initiator reported success */
	FATE_DENIED = 1 << 4,	   /* it was told that its PUT cannot have arrived */
	FATE_UNFILLED = 1 << 5,	   /* its large GET failed, and the bytes are not in its buffer */
};

/* All zeros is ready for use. */
struct ledger {
	uint8_t *fates; /* by id */
	uint64_t len, room;
};

static inline uint64_t ledger_bits(const struct run *run, const struct drill_traffic *traffic,
				   uint64_t id)
{
	return (uint64_t)(traffic - run->drill->traffic) << LEDGER_ID_BITS | id;
}

/* Returns 0 or -ENOMEM. */
int ledger_add_row(struct ledger *ledger, uint64_t *id);

/* Add @fate to the operation with @bits, and break a rule if the ends now contradict each other. */
void ledger_note(struct ledger *ledger, struct run *run, uint64_t bits, enum fate fate);

/* Note a target's completion. Returns whether it is the operation's first success there. */
bool ledger_note_target(struct ledger *ledger, struct run *run, const struct lnd_completion *done,
			uint64_t began);

#endif
