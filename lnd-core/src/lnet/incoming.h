/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A peer's operation that outlasts its request. */
#ifndef CORE_INCOMING_H
#define CORE_INCOMING_H

#include "match.h"
#include "peer.h"

/* A peer's operation that holds a match, or a place in a queue. */
struct incoming {
	struct pool_item item;
	struct callback done;	 /* before that, the entry is on a parked list, a queue or none */
	struct lnd_match *match; /* NULL while it has only a queue */
	struct lnd_completion result;

	struct lnd_lnet_header request;
	struct lnd_node *node;
	struct tx *tx;
	struct session *session; /* while its initiator may resend it */
	uint64_t seq;
	bool sent;	      /* a GET's bytes went out whole */
	bool confirmed;	      /* and its initiator has them */
	struct list in_doubt; /* on its session's list, once that has no record of it */
	struct timer expiry;

	/* Of a PUT: see overlap.c. */
	struct list in_match;
	struct lnd_buffer stage;
	uint64_t claimed_at;
	struct timer eviction;
	bool evicted;

	/* Of a PUT that came before its match: see queue.c. */
	struct queue *queue;
	uint64_t came_on;    /* its connection's id, once all its bytes are here */
	lnd_nid_t came_from; /* that connection's far end */
	uint64_t owed_since; /* its ACK has found no descriptor */
};

extern const struct pool_kind incoming_kind;

/* NULL if its request, which came on @conn, has to wait. @far is its session, if it is routed. */
struct incoming *incoming_new(struct conn *conn, const struct session *far);
/* The callback that hands it to its match's owner. */
void incoming_complete(struct lnd_node *node, struct callback *callback);
/* End it with the bytes moved, or a negative errno. */
void incoming_finish(struct incoming *incoming, int32_t result);
/* Returns true if it queued @tx again, as the ACK. */
bool incoming_tx_ended(struct incoming *incoming, struct tx *tx);
/* Its initiator will not resend it: it has the bytes if @confirmed, and is gone if not. */
void incoming_forget(struct incoming *incoming, bool confirmed);
/* Its initiator has moved on without saying how it ended. It may join @doubted for a receipt. */
void incoming_doubt(struct incoming *incoming, struct list *doubted);
void incoming_resume(struct incoming *incoming);

#endif
