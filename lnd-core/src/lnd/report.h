/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Raising events: to USDT probes at once, and to handlers when the current step ends. */
#ifndef CORE_REPORT_H
#define CORE_REPORT_H

#include "node.h"

struct conn;
struct link;

/* A tracer raises these while it is attached. */
extern __attribute__((visibility("hidden"))) volatile unsigned short lnd_event_semaphore,
	lnd_op_semaphore;

void report(struct lnd_node *node, struct lnd_event *ev);
void report_op(const struct lnd_completion *done, uint64_t latency, uint64_t credit_wait);

/* Tell handlers what was raised, and what had to be dropped. */
void report_to_handlers(struct lnd_node *node);

/* Start an event that says whom it is about. */
void event_of_ni(struct lnd_event *ev, enum lnd_event_kind kind, const struct ni *ni);
void event_of_link(struct lnd_event *ev, enum lnd_event_kind kind, const struct link *link);
void event_of_conn(struct lnd_event *ev, enum lnd_event_kind kind, const struct conn *conn);

void event_set_ni(struct lnd_event *ev, const struct ni *ni);
void event_set_offer(struct lnd_event *ev, const struct lnd_offer *offer);
void event_set_credits(struct lnd_event *ev, const struct conn *conn);

static inline const char *op_type_name(enum lnd_op_type type)
{
	return type == LND_OP_GET ? "get" : "put";
}

#endif
