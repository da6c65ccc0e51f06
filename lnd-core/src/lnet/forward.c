// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Store and forward. Each message becomes an operation of its own, and so waits, dials and fails
 * as any other does.
 *
 * A message that finds no buffer keeps its sender's credit, which slows that sender down to the
 * pace of its destination. That would stop all of the sender's traffic if the destination stood
 * still. So each destination has a share of the buffers, and beyond that share, what is meant for
 * a stalled one is dropped.
 */
#include "forward.h"

#include "discovery.h"
#include "lnd-core/src/lnd/rdma.h"
#include "lnd-core/src/lnd/report.h"
#include "routed.h"
#include "select.h"

#define DEFAULT_SMALL_BUFFERS 16384
#define DEFAULT_LARGE_BUFFERS 1024
#define SHARES		      16
#define STALLED_AFTER	      LND_SEC
#define RECENTLY	      (10 * LND_SEC)
#define SILENT_SENDER	      (250 * LND_MSEC)
#define SWEEP_EVERY	      (100 * LND_MSEC)
/* Peers learn that we have withdrawn by their next ping at the latest. */
#define WITHDRAWAL (120 * LND_SEC)

struct forwarding {
	struct lnd_node *node;
	uint64_t until; /* LND_NEVER while it is on */
	struct list parcels;
	uint32_t used[2]; /* small buffers and large */
	uint64_t swept_at;
	struct list spare; /* large buffers, the longest unused first */
	struct timer idle;
};

struct large_buffer {
	struct list entry;
	struct lnd_buffer buffer;
	uint64_t spare_since;
};

/* A message on its way through. */
struct parcel {
	struct list in_node;
	struct op *op;
	struct remote *sender, *to;
	struct large_buffer *large; /* if it has none, its bytes follow */
	bool has_landed;
	struct lnd_lnet_header header;
	char bytes[];
};

static uint32_t len_of(const struct lnd_lnet_header *header)
{
	return le32toh(header->payload_len);
}

static bool is_large(const struct lnd_lnet_header *header)
{
	return len_of(header) > LND_INLINE_MAX;
}

static size_t parcel_size(const struct lnd_lnet_header *header)
{
	return sizeof(struct parcel) + (is_large(header) ? 0 : len_of(header));
}

static void large_free(struct lnd_node *node, struct large_buffer *large)
{
	lnd_region_free(large->buffer.region);
	if (large->buffer.addr)
		memory_free(&node->memory, large->buffer.addr, LND_MAX_TRANSFER);
	memory_free(&node->memory, large, sizeof(*large));
}

static struct large_buffer *large_get(struct forwarding *forwarding)
{
	struct lnd_node *node = forwarding->node;
	struct large_buffer *large;

	if (!list_empty(&forwarding->spare)) {
		large = OWNER(forwarding->spare.prev, struct large_buffer, entry);
		list_unlink(&large->entry);
		return large;
	}
	large = memory_zalloc(&node->memory, sizeof(*large));
	if (!large)
		return NULL;
	large->buffer.addr = memory_alloc(&node->memory, LND_MAX_TRANSFER);
	if (large->buffer.addr && !lnd_region_new(node, large->buffer.addr, LND_MAX_TRANSFER,
						  &large->buffer.region, NULL))
		return large;
	large_free(node, large);
	return NULL;
}

static void large_put(struct forwarding *forwarding, struct large_buffer *large)
{
	struct lnd_node *node = forwarding->node;

	large->spare_since = node->now;
	list_append(&forwarding->spare, &large->entry);
	timer_hasten(&node->timers, &forwarding->idle, node->now + node->tun.pool_idle * LND_SEC);
}

static void free_idle_buffers(struct timer *timer)
{
	struct forwarding *forwarding = OWNER(timer, struct forwarding, idle);
	struct lnd_node *node = forwarding->node;

	list_each(large, &forwarding->spare, struct large_buffer, entry) {
		uint64_t due = large->spare_since + node->tun.pool_idle * LND_SEC;

		if (due > node->now) {
			timer_set(&node->timers, timer, due);
			return;
		}
		list_unlink(&large->entry);
		large_free(node, large);
	}
}

static void parcel_free(struct lnd_node *node, struct parcel *parcel)
{
	if (parcel->large)
		large_put(node->forwarding, parcel->large);
	memory_free(&node->memory, parcel, parcel_size(&parcel->header));
}

static void count(struct parcel *parcel, int change)
{
	bool large = is_large(&parcel->header);

	parcel->to->peer->node->forwarding->used[large] += change;
	parcel->to->transit.booked[large] += change;
	parcel->sender->transit.brought += change;
}

static void on_ended(void *ctx, const struct lnd_completion *done)
{
	struct parcel *parcel = ctx;
	struct transit *transit = &parcel->to->transit;
	struct lnd_node *node = parcel->to->peer->node;

	if (done->status) {
		node->totals.dropped++;
	} else {
		node->totals.forwarded++;
		transit->moved_at = node->now;
	}
	if (parcel->has_landed) {
		transit->queued--;
		transit->left_at = node->now;
		transit->refuses = done->status && list_empty(&parcel->to->peer->ready);
	}
	count(parcel, -1);
	list_unlink(&parcel->in_node);
	parcel_free(node, parcel);
	for (uint32_t i = 0; i < node->ni_count; i++)
		ni_mark(node->nis[i]);
}

static uint32_t merit_of(const struct link *link)
{
	return (uint32_t)link->ni->up << 13 | (uint32_t)!link->failed << 12 |
	       (uint32_t)(link->ready != 0) << 11 | link->ni->health;
}

/* Equals take turns. NULL if there is no NI on @to's net, or no memory. */
static struct link *choose_link(struct remote *to)
{
	struct lnd_node *node = to->peer->node;
	struct link *best = NULL;

	for (uint32_t i = 1; i <= node->ni_count; i++) {
		struct ni *ni = node->nis[(to->turn + i) % node->ni_count];
		struct link *link;

		if (lnd_nid_net(ni->nid) != lnd_nid_net(to->nid) || (ni->down & DOWN_DELETED))
			continue;
		link = link_get(ni, to);
		if (link && (!best || merit_of(link) > merit_of(best)))
			best = link;
	}
	if (best)
		to->turn = best->ni->index;
	return best;
}

/* It keeps to the NID that its sender chose, which then has a queue of its own. */
static void send_on(struct parcel *parcel)
{
	struct transit *transit = &parcel->to->transit;
	struct lnd_node *node = parcel->to->peer->node;

	parcel->has_landed = true;
	if (parcel->large)
		transit->booked_at = 0;
	/* A stall outlasts the dropping of all that waited. */
	if (!transit->queued++ && (!transit->left_at || transit->moved_at == transit->left_at ||
				   node->now > transit->left_at + STALLED_AFTER))
		transit->moved_at = node->now;
	parcel->to->peer->used = true;
	parcel->op->is.pinned = choose_link(parcel->to);
	select_for_op(parcel->op);
}

void forward_landed(struct op *op, const struct tx *tx)
{
	/* What was posted is the sink, not the message. */
	op->is.posted = false;
	op->is.on_wire = false;
	if (tx->is.has_result && tx->result == (int32_t)op->req.buffer.len)
		send_on(op->req.ctx);
	else
		op_fail(op, ECONNABORTED, "not-received");
}

/* A destination that was named by a far NID may have another on one of our nets. */
void forward_bind(const struct op *op, struct lnd_lnet_header *lnet)
{
	uint64_t next_hop = lnet->dst_nid;

	*lnet = ((const struct parcel *)op->req.ctx)->header;
	lnet->dst_nid = next_hop;
}

static struct parcel *parcel_new(struct remote *sender, struct remote *to,
				 const struct lnd_lnet_header *header)
{
	struct lnd_node *node = to->peer->node;
	struct parcel *parcel = memory_alloc(&node->memory, parcel_size(header));

	if (!parcel)
		return NULL;
	*parcel = (struct parcel){ .sender = sender, .to = to, .header = *header };
	parcel->large = is_large(header) ? large_get(node->forwarding) : NULL;
	if (parcel->large || !is_large(header))
		return parcel;
	parcel_free(node, parcel);
	return NULL;
}

static struct lnd_buffer buffer_of(struct parcel *parcel)
{
	struct lnd_buffer buffer = { .addr = parcel->bytes };

	if (parcel->large)
		buffer = parcel->large->buffer;
	buffer.len = len_of(&parcel->header);
	return buffer;
}

/* The pool must have an operation ready. */
static void start(struct parcel *parcel)
{
	struct lnd_node *node = parcel->to->peer->node;
	const struct lnd_op req = { .buffer = buffer_of(parcel),
				    .timeout_ns = node->send_timeout,
				    .fn = on_ended,
				    .ctx = parcel };

	parcel->op = op_prepare_forward(parcel->to, &req);
	list_append(&node->forwarding->parcels, &parcel->in_node);
	count(parcel, 1);
}

static bool fetch(struct conn *conn, const struct lnd_msg *put_req, struct parcel *parcel)
{
	struct tx *tx = conn->state == CONN_ESTABLISHED ? tx_new(conn, USE_ANSWER) : NULL;
	const struct lnd_buffer buffer = buffer_of(parcel);

	if (!tx)
		return false;
	if (tx_map(tx, &buffer, 0, buffer.len, true)) {
		tx_discard(tx);
		return false;
	}
	start(parcel);
	parcel->to->transit.booked_at = conn->node->now;
	tx->mapping.buffer = &parcel->op->req.buffer;
	tx->op = parcel->op;
	tx->op->is.reply = tx;
	rdma_offer_sink(tx, put_req);
	return true;
}

static enum rx_outcome store(struct conn *conn, struct lnd_msg *msg, struct remote *to)
{
	const struct lnd_lnet_header *header = &msg->request.lnet;
	struct parcel *parcel = pool_peek(&conn->node->op_pool, UINT32_MAX) ?
					parcel_new(conn->link->remote, to, header) :
					NULL;

	if (!parcel)
		return RX_HOLD;
	if (msg->type == LND_MSG_IMMEDIATE) {
		memcpy(parcel->bytes, msg_payload(msg), len_of(header));
		conn->ni->totals.received_bytes += len_of(header);
		start(parcel);
		send_on(parcel);
		return RX_OWED;
	}
	if (fetch(conn, msg, parcel))
		return RX_REPOST;
	parcel_free(conn->node, parcel);
	return RX_HOLD;
}

static bool is_stalled(const struct remote *to)
{
	const struct transit *transit = &to->transit;
	uint64_t now = to->peer->node->now;

	if (transit->refuses && list_empty(&to->peer->ready) && now < transit->left_at + RECENTLY)
		return true;
	return transit->queued && now >= transit->moved_at + STALLED_AFTER;
}

/* Buffers have run out, so stalled destinations give back what no device holds. */
static void sweep(struct forwarding *forwarding, bool large)
{
	uint64_t now = forwarding->node->now;

	if (now < forwarding->swept_at + SWEEP_EVERY)
		return;
	forwarding->swept_at = now;
	list_each(parcel, &forwarding->parcels, struct parcel, in_node) {
		struct op *op = parcel->op;

		if (is_large(&parcel->header) == large && parcel->has_landed && !op->is.finished &&
		    !op->is.on_wire && is_stalled(parcel->to))
			op_fail(op, ENOBUFS, "stalled");
	}
}

static uint32_t buffer_limit(const struct lnd_tunables *tun, bool large)
{
	if (large)
		return tun->large_router_buffers ?: DEFAULT_LARGE_BUFFERS;
	return tun->small_router_buffers ?: DEFAULT_SMALL_BUFFERS;
}

/* What is booked for it comes from senders that have fallen silent. */
static bool is_kept_waiting(const struct remote *to)
{
	return !to->transit.queued && to->peer->node->now >= to->transit.booked_at + SILENT_SENDER;
}

/*
 * Past the share, a sender may have one message here, so that none is shut out by quicker ones.
 * Past the limit, so may a destination, since a device can hold buffers for long. A large one
 * takes a connection, for senders can name any number of destinations.
 */
static bool has_room(struct forwarding *forwarding, const struct remote *sender,
		     const struct remote *to, bool large)
{
	uint32_t limit = buffer_limit(&forwarding->node->tun, large);
	uint32_t booked = to->transit.booked[large];

	if (forwarding->used[large] < limit)
		return booked < MAX(limit / SHARES, 1) || is_kept_waiting(to) ||
		       (!sender->transit.brought && !is_stalled(to));
	sweep(forwarding, large);
	if (!large)
		return !booked;
	return (!booked || is_kept_waiting(to)) && !list_empty(&to->peer->ready);
}

static COLD enum rx_outcome drop(struct conn *conn, const struct lnd_msg *msg, int error,
				 const char *cause)
{
	struct lnd_event ev;

	if (message_drop(conn, msg) == RX_HOLD)
		return RX_HOLD;
	conn->node->totals.dropped++;
	lnd_event_init(&ev, LND_EV_OP_FAILED);
	LND_EVENT_SET(&ev, peer, le64toh(msg->request.lnet.dst_nid));
	LND_EVENT_SET_TEXT(&ev, op, "forward");
	LND_EVENT_SET(&ev, bytes, len_of(&msg->request.lnet));
	LND_EVENT_SET(&ev, error, error);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	report(conn->node, &ev);
	return RX_OWED;
}

static bool is_allowed(const struct lnd_node *node, const struct lnd_lnet_header *header)
{
	return !node->allow || (node->allow(node->allow_ctx, le64toh(header->src_nid)) &&
				node->allow(node->allow_ctx, le64toh(header->dst_nid)));
}

/* LNet has no time to live, so two routers that name each other would go on for ever. */
static bool would_go_back(const struct conn *conn, lnd_nid_t nid)
{
	struct far_net *net = far_net_of(conn->node, nid);

	if (!net || net_is_local(conn->node, lnd_nid_net(nid)))
		return false;
	list_each(route, &net->routes, struct route, in_net)
		if (route->gateway->remote->peer == conn->link->remote->peer)
			return true;
	return false;
}

static bool is_forwardable(const struct conn *conn, const struct lnd_msg *msg)
{
	const struct lnd_lnet_header *header = &msg->request.lnet;

	return !ni_find(conn->node, le64toh(header->dst_nid)) &&
	       (msg->type == LND_MSG_IMMEDIATE ? !is_large(header) :
						 msg->type == LND_MSG_PUT_REQ && len_of(header));
}

enum rx_outcome forward_message(struct conn *conn, struct lnd_msg *msg)
{
	const struct lnd_lnet_header *header = &msg->request.lnet;
	lnd_nid_t nid = le64toh(header->dst_nid);
	struct lnd_node *node = conn->node;
	enum rx_outcome outcome;
	struct remote *to;

	if (!node->forwarding || node->now >= node->forwarding->until) {
		outcome = message_drop(conn, msg);
		node->totals.unmatched += outcome != RX_HOLD;
		return outcome;
	}
	if (!is_forwardable(conn, msg))
		return drop(conn, msg, EPROTO, "not-forwardable");
	if (!is_allowed(node, header))
		return drop(conn, msg, EACCES, "not-allowed");
	if (!nid_is_reachable(node, nid) || would_go_back(conn, nid))
		return drop(conn, msg, ENETUNREACH, "no-route");
	if (remote_get(node, nid, &to))
		return drop(conn, msg, ENOMEM, "no-resources");
	if (has_room(node->forwarding, conn->link->remote, to, is_large(header)))
		return store(conn, msg, to);
	return is_stalled(to) ? drop(conn, msg, ENOBUFS, "stalled") : RX_HOLD;
}

bool node_is_router(const struct lnd_node *node)
{
	return node->forwarding && node->forwarding->until == LND_NEVER;
}

int lnd_node_set_forwarding(struct lnd_node *node, bool on)
{
	struct forwarding *forwarding = node->forwarding;

	if (on == node_is_router(node))
		return 0;
	if (!forwarding) {
		forwarding = memory_zalloc(&node->memory, sizeof(*forwarding));
		if (!forwarding)
			return -ENOMEM;
		forwarding->node = node;
		list_init(&forwarding->parcels);
		list_init(&forwarding->spare);
		timer_init(&forwarding->idle, free_idle_buffers);
		node->forwarding = forwarding;
	}
	node_enter(node);
	forwarding->until = on ? LND_NEVER : node->now + WITHDRAWAL;
	discovery_announce(node);
	node_leave(node);
	return 0;
}

void forwarding_free(struct lnd_node *node)
{
	struct forwarding *forwarding = node->forwarding;

	if (!forwarding)
		return;
	list_each(large, &forwarding->spare, struct large_buffer, entry)
		large_free(node, large);
	timer_cancel(&node->timers, &forwarding->idle);
	memory_free(&node->memory, forwarding, sizeof(*forwarding));
}
