/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What each end has said of each operation, and the rules that hold the two to one story. */
#ifndef SERVICE_LEDGER_H
#define SERVICE_LEDGER_H

#include "service/traffic.h"

/* An operation's match bits are its id, below the index of its spec. */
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

static inline uint64_t ledger_bits(const struct traffic *traffic, const struct flow_spec *spec,
				   uint64_t id)
{
	return (uint64_t)(spec - traffic->specs) << LEDGER_ID_BITS | id;
}

void traffic_blame(struct traffic *traffic, enum flaw flaw, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Returns 0 or -ENOMEM. */
int ledger_add_row(struct traffic *traffic, uint64_t *id);

/* Add @fate to the operation with @bits, and blame it if the ends now contradict each other. */
void ledger_note(struct traffic *traffic, uint64_t bits, enum fate fate);

/* Note a target's completion. Returns whether it is the operation's first success there. */
bool ledger_note_target(struct traffic *traffic, const struct lnd_completion *done, uint64_t began);

#endif
