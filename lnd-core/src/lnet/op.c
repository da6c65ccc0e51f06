// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* An operation from its start to its one completion. */
#include "op.h"

#include "far.h"
#include "initiator.h"
#include "lnd-core/src/base/opts.h"
#include "lnd-core/src/lnd/report.h"
#include "lnd-core/src/lnd/tx.h"
#include "reminder.h"
#include "routed.h"
#include "select.h"

#define KNOWN_FLAGS (LND_OP_ACK | LND_OP_EXACT)
/* Closing its connection hurts other operations, so a cancelled transfer may first run this long.
 */
#define CANCEL_GRACE (250 * LND_MSEC)

const struct pool_kind op_kind = { "operations", .item_size = sizeof(struct op) };

static COLD int reach_target(struct lnd_node *node, lnd_nid_t nid, struct remote **target)
{
	int err;

	if (*target) {
		list_each(remote, &(*target)->peer->remotes, struct remote, in_peer)
			if (nid_is_reachable(node, remote->nid))
				return 0;
	}
	if (!nid_is_reachable(node, nid))
		return -ENETUNREACH;
	err = remote_get(node, nid, target);
	return err == -ENOMEM ? -EAGAIN : err;
}

static bool ops_are_full(const struct lnd_node *node)
{
	return node->op_pool.in_use >= (uint32_t)node->tun.max_ops;
}

static COLD bool is_busy(const struct remote *target)
{
	list_each(conn, &target->peer->ready, struct conn, in_peer)
		if (conn->busy)
			return true;
	return remote_has_ops(target);
}

int op_find_target(struct lnd_node *node, lnd_nid_t nid, struct remote **target)
{
	if (unlikely(node->closing))
		return -ESHUTDOWN;
	*target = remote_find(node, nid);
	/* Those in progress may all be to dead peers, so any other may still have one. */
	if (unlikely(ops_are_full(node)) && *target && is_busy(*target))
		return -EAGAIN;
	if (likely(*target && !list_empty(&(*target)->peer->ready)))
		return 0;
	return reach_target(node, nid, target);
}

/* A buffer that a device may still touch comes back only when its connection has drained. */
static void expire(struct op *op)
{
	list_remove(&op->by_deadline);
	if (!op->is.finished)
		op_fail(op, ETIMEDOUT, failures[FAIL_DEADLINE].cause);
	if (op->is.tx)
		conn_close(op->is.tx->conn, FAIL_DEADLINE);
	if (op->is.reply)
		conn_close(op->is.reply->conn, FAIL_DEADLINE);
}

static void expire_out_of_turn(struct timer *timer)
{
	expire(OWNER(timer, struct op, own_deadline));
}

static NOINLINE void set_own_deadline(struct lnd_node *node, struct op *op)
{
	op->is.out_of_turn = true;
	list_append(&op->target->out_of_turn, &op->by_deadline);
	timer_init(&op->own_deadline, expire_out_of_turn);
	timer_set(&node->timers, &op->own_deadline, op->deadline);
}

/* Deadlines mostly come in order, and those that do share one timer. */
static void set_deadline(struct lnd_node *node, struct op *op)
{
	struct list *list = &op->target->by_deadline;

	op->deadline = op->started + (op->req.timeout_ns ? MIN(op->req.timeout_ns, LND_NEVER / 2) :
							   node->op_timeout);
	if (!list_empty(list) &&
	    unlikely(OWNER(list->prev, struct op, by_deadline)->deadline > op->deadline)) {
		set_own_deadline(node, op);
		return;
	}
	list_append(list, &op->by_deadline);
	timer_hasten(&node->timers, &op->target->deadline, op->deadline);
}

static inline void prepare(struct lnd_node *node, struct op *op, struct remote *target)
{
	op->target = target;
	op->nid = LND_NID_ANY;
	op->peer = target->nid;
	list_init(&op->done.entry);
	buffer_hold(&op->req.buffer);
	op->started = node->now;
	set_deadline(node, op);
}

static inline void start(struct lnd_node *node, struct op *op, struct remote *target)
{
	prepare(node, op, target);
	select_for_op(op);
}

struct op *op_prepare_forward(struct remote *target, const struct lnd_op *req)
{
	struct op *op = pool_take(&target->peer->node->op_pool);

	op->req = *req;
	op->is = (struct op_state){ .type = OP_FORWARD };
	prepare(target->peer->node, op, target);
	return op;
}

static int start_own(struct remote *target, const struct lnd_op *req, struct op_state is)
{
	struct lnd_node *node = target->peer->node;
	struct op *op = node->stopping ? NULL : pool_get(&node->op_pool, UINT32_MAX);

	if (!op)
		return -EAGAIN;
	op->req = *req;
	op->is = is;
	start(node, op, target);
	return 0;
}

int op_start_control(struct remote *target, struct link *pinned, uint8_t type,
		     const struct lnd_op *req)
{
	return start_own(target, req,
			 (struct op_state){ .pinned = pinned, .type = type, .control = true });
}

int op_start_own_put(struct remote *target, const struct lnd_op *req)
{
	return start_own(target, req, (struct op_state){ .type = LND_OP_PUT });
}

static int pin(struct lnd_node *node, struct op *op, struct remote *target)
{
	struct ni *ni = ni_find(node, op->req.from);

	if (!ni || (ni->down & DOWN_DELETED))
		return -ENETUNREACH;
	if (lnd_nid_net(ni->nid) != lnd_nid_net(target->nid))
		return far_is_reached_from(target, ni) ? 0 : -ENETUNREACH;
	op->is.pinned = link_get(ni, target);
	return op->is.pinned ? 0 : -EAGAIN;
}

static inline int read_request(struct lnd_node *node, struct lnd_op *req,
			       const struct lnd_op *given)
{
	if (likely(given && given->sz == sizeof(*given))) {
		*req = *given;
	} else {
		int err = opts_read(req, sizeof(*req), given, NULL);

		if (err)
			return err;
	}
	if (unlikely(req->portal - 1 >= LND_PORTALS - 1 || !req->fn ||
		     (req->flags & ~KNOWN_FLAGS) || !buffer_is_valid(node, &req->buffer)))
		return -EINVAL;
	return req->buffer.len > LND_MAX_TRANSFER ? -EMSGSIZE : 0;
}

static int op_start(struct lnd_node *node, const struct lnd_op *given, enum lnd_op_type type)
{
	struct remote *target = NULL;
	struct op *op;
	int err;

	node_enter(node);
	/* It counts towards max_ops only once it is taken. */
	op = pool_peek(&node->op_pool, UINT32_MAX);
	if (unlikely(!op))
		return -EAGAIN;
	op->is = (struct op_state){ .type = type };
	err = read_request(node, &op->req, given);
	if (likely(!err))
		err = op_find_target(node, op->req.peer, &target);
	if (unlikely(!err && op->req.from))
		err = pin(node, op, target);
	if (unlikely(err))
		return err;
	target->peer->used = true;
	start(node, pool_take(&node->op_pool), target);
	node_leave(node);
	return 0;
}

int lnd_put(struct lnd_node *node, const struct lnd_op *op)
{
	return op_start(node, op, LND_OP_PUT);
}

int lnd_get(struct lnd_node *node, const struct lnd_op *op)
{
	return op_start(node, op, LND_OP_GET);
}

static void complete(struct lnd_node *node, struct callback *callback)
{
	struct op *op = OWNER(callback, struct op, done);
	struct lnd_completion done = { .sz = sizeof(done), .op = op->is.type };

	done.tag = op->req.tag;
	done.asked = op->req.buffer.len;
	done.offset = op->req.offset;
	done.match_bits = op->req.match_bits;
	done.user_data = op->req.user_data;
	done.status = MIN(op->result, 0);
	done.maybe_delivered = op->is.maybe_delivered;
	done.len = MAX(op->result, 0);
	done.resends = op->is.attempt - op->is.resend_due;
	done.nid = op->nid;
	done.peer = op->peer;
	if (unlikely(lnd_op_semaphore) && !op->is.control && op->is.type != OP_FORWARD)
		report_op(&done, node->now - op->started,
			  (op->is.posted ? op->first_posted : node->now) - op->started);
	buffer_release(&op->req.buffer);
	pool_put(&node->op_pool, &op->item);
	op->req.fn(op->req.ctx, &done);
}

/* Its deadline stands until now: even once answered, it may wait for a send to complete. */
void op_complete_if_free(struct lnd_node *node, struct op *op)
{
	if (!op->is.finished || op->is.tx || op->is.reply)
		return;
	list_unlink(&op->by_deadline);
	if (unlikely(op->is.out_of_turn))
		timer_cancel(&node->timers, &op->own_deadline);
	if (unlikely(op->is.routed))
		routed_forget(op);
	node_defer(node, &op->done, complete);
}

static void open_window(struct remote *target)
{
	struct list admitted;

	list_init(&admitted);
	while (!list_empty(&target->backlog) &&
	       op_number(list_first(&target->backlog, struct op, done.entry)))
		list_append(&admitted, list_shift(&target->backlog));
	while (!list_empty(&admitted))
		select_again(OWNER(admitted.prev, struct op, done.entry));
}

/* Requests stop vouching when a large GET fails, until one that is past it has been answered. */
static COLD void review_doubt(struct op *op)
{
	struct remote *target = op->target;

	if (op->result >= 0) {
		if (op->seq - handle_lag(le64toh(op->handle[1])) >= target->doubt_below)
			target->doubt_below = 0;
	} else if (op->is.type == LND_OP_GET && op->is.posted &&
		   op->req.buffer.len > LND_INLINE_MAX) {
		target->doubt_below = MAX(target->doubt_below, op->seq + 1);
	}
}

static COLD void review_trouble(struct op *op)
{
	if (op->is.attempt || op->is.maybe_delivered)
		op->target->strays_until = op->target->peer->node->now + SESSION_IDLE;
	review_doubt(op);
}

static ALWAYS_INLINE void finish(struct op *op, int32_t result)
{
	struct remote *target = op->target;
	struct tx *tx = op->is.tx;

	op->is.finished = true;
	op->result = result;
	list_unlink(&op->done.entry);
	if (op->is.has_seq) {
		list_unlink(&op->numbered);
		if (unlikely(result < 0 || target->doubt_below || op->is.attempt) &&
		    op->is.in_session)
			review_trouble(op);
		if (op->is.type == LND_OP_GET && op->req.buffer.len <= LND_INLINE_MAX)
			target->kept_below = MAX(target->kept_below, op->seq + 1);
		if (target->told_oldest < target->kept_below)
			window_moved(target);
		if (unlikely(!list_empty(&target->backlog)))
			open_window(target);
	}
	if (likely(!tx)) {
		op_complete_if_free(target->peer->node, op);
	} else if (!op->is.on_wire) {
		tx_cancel(tx);
	} else if (!tx->is.bulk) {
		/* Its bytes were copied, so there is no need to wait for the send to complete. */
		tx->op = NULL;
		op_tx_ended(op, tx);
	}
}

static COLD void report_failure(struct op *op, int error, const char *cause)
{
	struct lnd_node *node = op->target->peer->node;
	struct lnd_event ev;

	if (op->is.control)
		return;
	lnd_event_init(&ev, LND_EV_OP_FAILED);
	if (op->nid != LND_NID_ANY)
		LND_EVENT_SET(&ev, nid, op->nid);
	LND_EVENT_SET(&ev, peer, op->peer);
	LND_EVENT_SET_TEXT(&ev, op,
			   op->is.type == OP_FORWARD ? "forward" : op_type_name(op->is.type));
	LND_EVENT_SET(&ev, bytes, op->req.buffer.len);
	LND_EVENT_SET(&ev, error, error);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	LND_EVENT_SET(&ev, duration_ns, node->now - op->started);
	if (op->is.maybe_delivered)
		LND_EVENT_SET_TEXT(&ev, detail, "may have been delivered");
	report(node, &ev);
}

static bool found_no_match(int32_t result)
{
	return result == -ENODATA || result == -EOVERFLOW || result == -ENOBUFS ||
	       result == -ESHUTDOWN;
}

void op_finish(struct op *op, int32_t result)
{
	if (unlikely(result < 0)) {
		/* A target that stopped waiting for a resend may have served the first attempt. */
		op->is.maybe_delivered = op->is.attempt && !found_no_match(result);
		report_failure(op, -result, "refused");
	}
	finish(op, result);
}

void op_fail(struct op *op, int error, const char *cause)
{
	op->is.maybe_delivered = op->is.posted;
	report_failure(op, error, cause);
	finish(op, -error);
}

static void hasten_deadline(struct lnd_node *node, struct op *op, uint64_t when)
{
	if (when >= op->deadline)
		return;
	list_unlink(&op->by_deadline);
	if (op->is.out_of_turn)
		timer_cancel(&node->timers, &op->own_deadline);
	op->deadline = when;
	set_own_deadline(node, op);
}

/* It is no failure of the network's, so it raises no event. */
static void cancel(struct lnd_node *node, struct op *op)
{
	struct remote *target = op->target;

	hasten_deadline(node, op, node->now + CANCEL_GRACE);
	if (op->is.finished)
		return;
	op->is.maybe_delivered = op->is.posted;
	/* Its target may hold a buffer or a place in a queue for it, until our window moves. */
	if (op->is.posted && op->is.in_session) {
		target->kept_below = MAX(target->kept_below, op->seq + 1);
		reminder_schedule(op);
	}
	finish(op, -ECANCELED);
}

/* One at a time, since ending one operation may end others. */
static struct op *find_uncancelled(struct list *ops, const void *ctx, uint64_t tag)
{
	list_each(op, ops, struct op, by_deadline)
		if (op->req.ctx == ctx && op->req.tag == tag && !op->is.control &&
		    !op->is.cancelled)
			return op;
	return NULL;
}

int lnd_cancel(struct lnd_node *node, lnd_nid_t peer, const void *ctx, uint64_t tag)
{
	struct remote *target = remote_find(node, peer);
	int err = -ENOENT;
	struct op *op;

	if (!target)
		return err;
	node_enter(node);
	while ((op = find_uncancelled(&target->by_deadline, ctx, tag) ?:
			     find_uncancelled(&target->out_of_turn, ctx, tag))) {
		op->is.cancelled = true;
		cancel(node, op);
		err = 0;
	}
	node_leave(node);
	return err;
}

void op_expire(struct timer *timer)
{
	struct remote *target = OWNER(timer, struct remote, deadline);
	struct lnd_node *node = target->peer->node;

	while (!list_empty(&target->by_deadline)) {
		struct op *op = list_first(&target->by_deadline, struct op, by_deadline);

		if (op->deadline > node->now) {
			timer_set(&node->timers, timer, op->deadline);
			return;
		}
		expire(op);
	}
}
