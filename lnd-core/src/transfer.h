/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Operations at both ends, and the messages that carry them. */
#ifndef CORE_TRANSFER_H
#define CORE_TRANSFER_H

#include "conn.h"
#include "handle.h"

#include <endian.h>

/* Besides LND_OP_PUT and LND_OP_GET: tells a target what it may let go of. Its tag is word 1. */
#define OP_RECEIPT 3

/* An operation that we started. */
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
		bool posted;  /* ever */
		bool on_wire; /* on this connection */
		bool resend_due;
		bool out_of_turn; /* its deadline comes before that of an older one */
		bool finished, maybe_delivered;
	} is;
};

struct lnd_match {
	struct hash_entry by_key; /* in the table only if it is the oldest with its key */
	struct list same_key;
	struct list in_node;
	struct lnd_node *node;
	struct lnd_match_opts opts;
	struct list writers; /* large PUTs, from their sink's offer to their callback */
	struct list landed;  /* of those, the ones that wait to be copied in */
	uint32_t users;
	bool in_table, detached;
};

/* A peer's operation that holds a match. */
struct incoming {
	struct pool_item item;
	struct callback done; /* before that, the entry is on a parked list or none */
	struct lnd_match *match;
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
};

/* What a target remembers of one operation. */
struct record {
	uint8_t msg_type, lnet_type; /* zero while it has not been seen */
	uint8_t attempt;
	bool busy;
	int32_t result;
	union {
		struct incoming *incoming; /* while busy */
		void *bytes;		   /* that a small GET was answered with */
	};
};

/* What becomes of a receive buffer. */
enum rx_outcome {
	RX_HOLD,     /* not handled: try again later */
	RX_OWED,     /* repost, and owe the peer a credit */
	RX_RESERVED, /* repost: there is room for another answer */
	RX_REPOST,
};

extern const struct pool_kind tx_kind, key_kind, op_kind, incoming_kind;

/*
 * What we start may fill only half of a pool. The rest is for answers, or two
 * nodes could each wait for the other with all that they have.
 */
static inline uint32_t pool_share(const struct pool *pool, bool answer)
{
	return (answer ? pool->limit : pool->limit / 2) + pool->excused;
}

/* What a descriptor or a key is taken for. */
enum tx_use { USE_REQUEST, USE_CONTROL, USE_ANSWER };

/* share.c: what a connection may have, whatever the others hold */
/* Whether @conn has no message in progress for @use. */
bool share_is_unused(struct conn *conn, enum tx_use use);
/* An item beyond @pool's bound, if so. Otherwise NULL. */
void *share_overdraw(struct conn *conn, struct pool *pool, enum tx_use use);
/* Put it among its NI's starved connections: first, if it need not wait for the others. */
void share_starve(struct conn *conn);
/* It has given something back, which it or another may be waiting for. */
void share_freed(struct conn *conn);
/* From now on, this much does not count against its NI's bounds. */
void share_excuse(struct conn *conn, struct holdings now);
/* Excuse what it holds if it is silent. *@next is no later than the next look. */
void share_review(struct conn *conn, uint64_t *next);

static inline void *share_get(struct conn *conn, struct pool *pool, enum tx_use use)
{
	void *item = pool_get(pool, pool_share(pool, use != USE_REQUEST));

	return likely(item) ? item : share_overdraw(conn, pool, use);
}

/* tx.c: a message's life */
static inline struct tx *tx_new(struct conn *conn, enum tx_use use)
{
	struct tx *tx = share_get(conn, &conn->ni->txs, use);

	if (likely(tx)) {
		tx->conn = conn;
		tx->op = NULL;
		tx->is = (struct tx_state){ 0 };
	}
	return tx;
}

static inline struct lnd_msg *tx_compose(struct tx *tx, struct lnd_msg *msg, uint8_t type,
					 uint32_t len)
{
	memcpy(msg, &tx->conn->header, LND_HEADER_LEN);
	msg->type = type;
	msg->len = len;
	tx->is.type = type;
	tx->send.msg = msg;
	tx->send.len = len;
	return msg;
}

static inline void tx_queue(struct tx *tx, enum tx_place place)
{
	struct conn *conn = tx->conn;

	tx->is.place = place;
	tx->deadline = conn->node->now + conn->node->send_timeout;
	list_append(&conn->txs[place], &tx->entry);
	conn->queued++;
	conn->answers += !tx->op;
	conn_mark(conn);
}

/* From its queue to TX_POSTED. */
static inline void tx_unqueue(struct conn *conn, struct tx *tx)
{
	conn->queued--;
	conn->answers -= !tx->op;
	tx->is.place = TX_POSTED;
	list_move(&conn->txs[TX_POSTED], &tx->entry);
}

/* Give back one that was never queued. */
void tx_discard(struct tx *tx);
/* Take back one that is queued and was never posted. */
void tx_cancel(struct tx *tx);
/* Nothing uses it any more: free what it holds, and tell its owner. */
void tx_end(struct tx *tx);
/* Give it part of a buffer to write from or, with a key, to be written to. As mapping_open(). */
int tx_map(struct tx *tx, const struct lnd_buffer *buffer, uint32_t offset, uint32_t len,
	   bool sink);

static inline void tx_end_if_idle(struct tx *tx)
{
	if (!tx->is.sends && !tx->is.awaits_peer && tx->is.place == TX_POSTED && !tx->exposed)
		tx_end(tx);
}

/* rdma.c: the exchanges around RDMA WRITEs. The first four queue a mapped @tx. */
void rdma_request(struct tx *tx, uint8_t type);
void rdma_offer_sink(struct tx *tx, const struct lnd_msg *put_req);
void rdma_answer_get(struct tx *tx, struct lnd_msg *get_req);
/* PUT_NAK or GET_DONE, with no data. */
void rdma_decline(struct tx *tx, const struct lnd_msg *request, int32_t status);
enum rx_outcome rdma_answered(struct conn *conn, struct lnd_msg *msg);
void rdma_revoked(struct conn *conn, struct tx *tx, int status);
/* Expose its sink or add its WRITEs, and post it. */
int rdma_post(struct tx *tx);

/* op.c: starting and finishing */
static inline bool ops_are_full(const struct lnd_node *node)
{
	return node->op_pool.in_use >= (uint32_t)node->tun.max_ops;
}

/* Whether an operation to @nid may start now. Returns 0, or as lnd_put() does. */
int op_find_target(struct lnd_node *node, lnd_nid_t nid, struct remote **target);
/* @target, and @pinned if any, come from the caller. Returns 0 or -EAGAIN. */
int op_start_control(struct remote *target, struct link *pinned, uint8_t type,
		     const struct lnd_op *req);
/* As lnd_put() and lnd_get(). */
int op_start(struct lnd_node *node, const struct lnd_op *given, enum lnd_op_type type);
/* Put it where its deadline finds it, counting from @op->started. */
void op_set_deadline(struct lnd_node *node, struct op *op);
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

static inline void op_note_posted(struct op *op, const struct conn *conn, uint64_t now)
{
	op->is.on_wire = true;
	if (op->is.posted)
		return;
	op->is.posted = true;
	op->first_posted = now;
	op->incarnation = conn->header.dst_incarnation;
}

/* What the completion of @req says however it ends. */
static inline void op_describe(const struct lnd_op *req, struct lnd_completion *done)
{
	done->tag = req->tag;
	done->asked = req->buffer.len;
	done->offset = req->offset;
	done->match_bits = req->match_bits;
	done->user_data = req->user_data;
}

/* Free it, and then tell its user. */
static inline void op_hand_back(struct lnd_node *node, struct op *op,
				const struct lnd_completion *done)
{
	pool_put(&node->op_pool, &op->item);
	op->req.fn(op->req.ctx, done);
}

/* quick.c: a small PUT that wants no ACK */
void quick_sent(struct lnd_node *node, struct tx *tx);
/* Make @conn's quick PUTs into operations like any other. */
void quick_enlist(struct conn *conn);

/* initiator.c: an operation's messages */
/* Returns false, having changed nothing, if the NI lacks something for now. */
bool op_launch(struct op *op, struct conn *conn);
/* Give it the next sequence number. Returns false if the window is full. */
bool op_number(struct op *op);
/* Tell @target soon how far our window has moved, unless a request does so first. */
void window_moved(struct remote *target);
void window_tell(struct timer *timer);
void op_tx_ended(struct op *op, struct tx *tx);
enum rx_outcome op_answered(struct conn *conn, struct lnd_msg *msg);
/* Take back the operations that @conn has not posted or, once it has drained, all. */
void ops_rescue(struct conn *conn, bool drained);

/* target.c: serving a peer's operation */
static inline bool lnet_wants_ack(const struct lnd_lnet_header *put)
{
	return (put->handle[0] & put->handle[1]) != HANDLE_NO_ACK;
}

/* An inline PUT that wants no answer. */
enum rx_outcome target_take_put(struct conn *conn, struct lnd_msg *msg);
/* Any other request. */
enum rx_outcome target_request(struct conn *conn, struct lnd_msg *msg);
void target_ack(struct tx *tx, const struct lnd_lnet_header *request, int32_t result);

/* incoming.c: one that outlasts its request */
/* NULL if its request, which came on @conn, has to wait. */
struct incoming *incoming_new(struct conn *conn);
/* The callback that hands it to its match's owner. */
void incoming_complete(struct lnd_node *node, struct callback *callback);
/* Returns true if it queued @tx again, as the ACK. */
bool incoming_tx_ended(struct incoming *incoming, struct tx *tx);
/* Its initiator will not resend it: it has the bytes if @confirmed, and is gone if not. */
void incoming_forget(struct incoming *incoming, bool confirmed);
/* Its initiator has moved on without saying how it ended. It may join @doubted for a receipt. */
void incoming_doubt(struct incoming *incoming, struct list *doubted);
void incoming_resume(struct incoming *incoming);

/* overlap.c: PUTs to the same bytes of a match */
/* Whether @request has to wait for PUTs that came before it. */
bool overlap_delays(struct lnd_match *match, const struct lnd_completion *request, bool small_put);
/* Give @tx the sink for @put. As tx_map(). */
int overlap_map(struct incoming *put, struct tx *tx);
/* Put its bytes in place for its callback. Returns false if it will be deferred again instead. */
bool overlap_deliver(struct incoming *put);
/* Nothing more is written for it, unless it is mapped again. */
void overlap_leave(struct incoming *put);
void overlap_evict(struct timer *timer);

/* match.c */
int match_attach(struct lnd_node *node, const struct lnd_match_opts *opts, struct lnd_match **out);
/* The match for what @request says, setting its len; NULL if none takes it. */
struct lnd_match *match_find(struct lnd_node *node, uint32_t portal,
			     struct lnd_completion *request);
void match_stop(struct lnd_match *match);
/* Returns true if it did. */
bool match_free_if_unused(struct lnd_match *match);

static inline void match_take(struct lnd_match *match)
{
	match->users++;
	if (match->opts.flags & LND_MATCH_ONCE)
		match_stop(match);
}

/* Returns true if that freed it. */
static inline bool match_release(struct lnd_match *match)
{
	match->users--;
	return unlikely(match->detached) && match_free_if_unused(match);
}

/* session.c: recognising duplicates */
/* Returns 0, -EAGAIN (no memory), -ESTALE (its initiator is done with it) or -EBUSY. */
int session_admit(struct lnd_node *node, uint64_t word0, uint64_t word1, struct session **out,
		  uint64_t *seq);
struct record *session_record(struct session *session, uint64_t seq);
void session_receipt(struct lnd_node *node, uint64_t word0, uint64_t word1);
/* Keep a copy of a GET's answer. Returns 0, or -EAGAIN if the GET has to wait. */
int session_save(struct session *session, uint64_t seq, const void *bytes, uint32_t len);
void sessions_free(struct lnd_node *node);

#endif
