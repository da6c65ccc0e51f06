/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the files say as a whole, and whether they said enough for that. */
#ifndef DIAGNOSE_EXPLAIN_VERDICT_H
#define DIAGNOSE_EXPLAIN_VERDICT_H

#include "model/severity.h"

#include <lnd/base.h>

/* Where the reasoning fell short of the question. */
struct shortfall {
	bool covered; /* there is evidence from LNet, of the time and NIDs asked about */
	uint64_t harmless, serious; /* events past a bound, which lost their node and time */
	uint64_t unmatched; /* events past a bound, which may be counted once for each copy */
};

struct verdict {
	struct shortfall shortfall;
	uint64_t findings[SEVERITIES];
	uint64_t relevant,
		unknown; /* LNet's and Lustre's lines, and those of them that were not understood */
	int unread, limited; /* files */
};

static inline bool verdict_is_healthy(const struct verdict *verdict)
{
	return verdict->shortfall.covered && !verdict->shortfall.serious && verdict->relevant &&
	       !verdict->unknown && !verdict->unread && !verdict->limited &&
	       !verdict->findings[SEVERITY_ERROR] && !verdict->findings[SEVERITY_WARNING];
}

/*
 * Where files neither show trouble nor cover the question: the causes that a node with stock
 * settings may not have logged at all, ended by NULL. Otherwise NULL.
 */
static inline const char *const *verdict_candidates(const struct verdict *verdict)
{
	static const char *const unlogged[] = { "no-listener",	"path-loss", "link-down",
						"device-fatal", "addr-lost", NULL };
	bool is_silent = verdict->relevant && !verdict->shortfall.covered &&
			 !verdict->findings[SEVERITY_ERROR] && !verdict->findings[SEVERITY_WARNING];

	return is_silent ? unlogged : NULL;
}

#endif
