/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What is wrong with an NI, a peer, a route or a router now. top, doctor and export all ask here.
 */
#ifndef DIAGNOSE_TROUBLE_H
#define DIAGNOSE_TROUBLE_H

#include "model/model.h"

/* Without tracing, sends are stalled if surveys this far apart show that none has completed. */
#define STUCK_NS (1500 * LND_MSEC)

/* From the least to the worst. */
enum trouble_rank {
	TROUBLE_NONE,
	TROUBLE_ERRORS,
	TROUBLE_QUEUE,
	TROUBLE_HEALTH,
	TROUBLE_DOWN,
	TROUBLE_STALL,
};

struct trouble {
	enum trouble_rank rank;
	bool is_sick;	       /* a full queue, or a few errors, can be part of healthy work */
	bool is_unused;	       /* of a peer that seems to have left, which goes after all others */
	uint64_t weight;       /* orders those of one rank */
	char why[128];	       /* a few words; "" for none */
	const char *statement; /* the same at length, to follow its name; may be NULL */
	const char *fix;       /* may be NULL */
};

struct trouble ni_trouble(const struct model *model, const struct host *host, const struct ni *ni);
struct trouble peer_trouble(const struct model *model, const struct peer *peer);
bool peer_has_recent_errors(const struct model *model, const struct peer *peer);
struct trouble port_trouble(const struct model *model, const struct port *port);
struct trouble route_trouble(const struct model *model, const struct route *route);
struct trouble buffers_trouble(const struct buffer_state *buffers);

/* Negative if @a is the worse. */
int trouble_compare(const struct trouble *a, const struct trouble *b);

/* The stall that surveys alone show, of no NI; false if there is none. */
bool stall_in_counts(const struct kernel_counts *counts, struct reading credits, struct stall *out);

/* Not known if neither tracing nor two surveys could have shown a stall. */
struct reading ni_stalled_messages(const struct host *host, const struct ni *ni);

#endif
