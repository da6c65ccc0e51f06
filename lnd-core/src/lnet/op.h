/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An operation that we started, from its start to its one completion. */
#ifndef CORE_OP_H
#define CORE_OP_H

#include "lnd-core/src/wire/handle.h"
#include "peer.h"

/* Besides LND_OP_PUT and LND_OP_GET: tells a target what it may let go of. Its tag is word 1. */
#define OP_RECEIPT 3
/* Another node's message, which we pass on as a router. */
#define OP_FORWARD 4

struct op {
	struct pool_item item;
	struct lnd_op req;
	struct callback done; /* until it finishes, the entry is on a queue or a connection */
	struct list by_deadline, numbered;
	struct timer own_deadline; /* set only while it is out of turn */
	struct remote *target;
	uint64_t started, deadline, queued_at;
	uint64_t handle[2]; /* as on the wire */
	uint64_t seq;
	uint64_t incarnation, first_posted; /* once posted */
	lnd_nid_t nid, peer;
	int32_t result;
	struct op_state {
		struct link *pinned;
		struct conn *conn;
		struct tx *tx, *reply; /* while one uses the buffer */
		uint8_t type;
		uint8_t attempt, charged;
		bool control;	 /* the node's own, and harmless to repeat */
		bool in_session; /* its target recognises a resend */
		bool has_seq;
		bool routed;  /* it goes through a gateway, and @far is in use */
		bool posted;  /* ever */
		bool on_wire; /* on this connection */
		bool resend_due;
		bool out_of_turn; /* its deadline comes before that of an older one */
		bool finished, cancelled, maybe_delivered;
	} is;
	struct far_state {
		struct hash_entry by_handle;
		struct timer timer; /* for its answer, or for the gateway to take it */
		struct route *route;
		lnd_nid_t to;
		uint64_t launched_at;
		uint32_t life; /* of its target */
		uint8_t losses;
		bool filed;
		bool got_through; /* the latest attempt was answered, though not for good */
		bool is_due;	  /* to be resent as soon as its request has been sent */
		bool insists;	  /* see LIFE_INSISTS */
		bool turned_away; /* no life of its target has had it */
	} far;
};

extern const struct pool_kind op_kind;

/* Whether an operation to @nid may start now. Returns 0, or as lnd_put() does. */
int op_find_target(struct lnd_node *node, lnd_nid_t nid, struct remote **target);
/* @target, and @pinned if any, come from the caller. Returns 0 or -EAGAIN. */
int op_start_control(struct remote *target, struct link *pinned, uint8_t type,
		     const struct lnd_op *req);
/* A PUT of the node's own that is numbered and resent as a user's is. Returns 0 or -EAGAIN. */
int op_start_own_put(struct remote *target, const struct lnd_op *req);
/* One whose deadline runs, but that waits for select_for_op(). The pool must have one ready. */
struct op *op_prepare_forward(struct remote *target, const struct lnd_op *req);
/* @result is the bytes moved, or a negative errno that the peer gave. */
void op_finish(struct op *op, int32_t result);
void op_fail(struct op *op, int error, const char *cause);
void op_complete_if_free(struct lnd_node *node, struct op *op);
void op_expire(struct timer *timer);

static inline bool remote_has_ops(const struct remote *remote)
{
	return !list_empty(&remote->by_deadline) || !list_empty(&remote->out_of_turn);
}

static inline bool op_wants_answer(const struct op *op)
{
	return op->is.type == LND_OP_GET || (op->req.flags & LND_OP_ACK);
}

#endif
