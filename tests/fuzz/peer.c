// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A misbehaving peer against a live node on the simulator. The input is a script:
 * each move starts from what an honest peer would send, and may spoil it. Whatever
 * happens, the node keeps its books, completes each operation once and leaks nothing.
 */
#include "tests/support/bare_end.h"
#include "tests/support/fuzz.h"

#include <lnd/lnd.h>

#define NODE_NID   0x00050000c0000201ULL
#define PEER_NID   0x00050000c0000202ULL
#define PORTAL	   1
#define MOST_OPS   32
#define MOST_MOVES 200
#define MATCH_LEN  16384

struct game {
	const uint8_t *script;
	size_t left;
	struct lnd_sim *sim;
	struct lnd_node *node;
	uint64_t node_stamp, peer_stamp;
	uint16_t version;
	struct lnd_msg last_request, last_put_ack; /* from the node */
	struct lnd_frag request_sink, ack_sink;
	uint8_t owed;
	struct lnd_key *key;
	struct lnd_exposed sink;
	void *buffers[MOST_OPS];
	unsigned int started, completed;
};

static struct bare_end peer;

static void die(const struct lnd_error *why)
{
	fprintf(stderr, "%s\n", why->text);
	abort();
}

static uint8_t take(struct game *g)
{
	if (!g->left)
		return 0;
	g->left--;
	return *g->script++;
}

static uint32_t take_size(struct game *g)
{
	static const uint32_t sizes[] = {
		0, 1, 64, 3976, 3977, MATCH_LEN, MATCH_LEN + 1, LND_MAX_TRANSFER
	};

	return sizes[take(g) % 8];
}

/* Overwrite up to three bytes; most often, none. */
static void spoil(struct game *g, void *bytes, size_t len)
{
	for (int count = take(g) % 8 - 4; count > 0; count--) {
		size_t at = take(g) % len;

		((uint8_t *)bytes)[at] = take(g);
	}
}

static void begin_message(struct game *g, struct lnd_msg *msg, uint8_t type)
{
	*msg = (struct lnd_msg){ .magic = LND_MSG_MAGIC,
				 .version = g->version,
				 .type = type,
				 .len = lnd_msg_min_len(type),
				 .src_nid = PEER_NID,
				 .src_incarnation = g->peer_stamp,
				 .dst_nid = NODE_NID,
				 .dst_incarnation = g->node_stamp };
}

static void finish_message(struct game *g, struct lnd_msg *msg)
{
	uint32_t len = msg->len;
	uint8_t style = take(g);

	lnd_msg_pack(msg, style & 1, style == 2);
	spoil(g, msg, len);
}

static void drop_ep(struct game *g)
{
	if (!peer.ep)
		return;
	BARE(&peer, ep_destroy, peer.ep);
	BARE(&peer, key_close, g->key);
	peer.ep = NULL;
}

static void replace_ep(struct game *g, struct lnd_request *request)
{
	drop_ep(g);
	bare_ep_open(&peer, request, BARE_RECEIVES);
	FUZZ_CHECK(BARE(&peer, key_open, peer.rail, &g->key) == 0);
	FUZZ_CHECK(BARE(&peer, expose, peer.ep, g->key, peer.mr, peer.memory.bulk, BARE_BULK,
			&g->sink) == 0);
	g->owed = 0;
}

static void dial(struct game *g)
{
	struct lnd_msg msg;
	uint8_t style = take(g);

	g->version = style & 1 ? LND_WIRE_V1 : LND_WIRE_V2;
	g->peer_stamp += style >> 1 & 1;
	begin_message(g, &msg, LND_MSG_CONNREQ);
	msg.params = (struct lnd_conn_params){ 8, 256, LND_MSG_SIZE };
	finish_message(g, &msg);
	replace_ep(g, NULL);
	BARE(&peer, connect, peer.ep, NODE_NID, &msg, LND_CONN_MSG_LEN);
}

static void answer_request(struct game *g)
{
	struct lnd_reject reject = { LND_MSG_MAGIC,	     LND_WIRE_V2, take(g), 0, g->peer_stamp,
				     { 8, 16, LND_MSG_SIZE } };
	struct lnd_msg request = { 0 }, msg;

	memcpy(&request, peer.event.data, LND_CONN_MSG_LEN);
	FUZZ_CHECK(!lnd_msg_unpack(&request, LND_CONN_MSG_LEN));
	g->node_stamp = request.src_incarnation;
	g->version = request.version;
	if (reject.reason && reject.reason < 12) {
		spoil(g, &reject, sizeof(reject));
		BARE(&peer, reject, peer.event.request, &reject, sizeof(reject));
		return;
	}
	begin_message(g, &msg, LND_MSG_CONNACK);
	msg.params = request.params;
	finish_message(g, &msg);
	replace_ep(g, peer.event.request);
	BARE(&peer, accept, peer.ep, &msg, LND_CONN_MSG_LEN);
}

static void hear_message(struct game *g)
{
	struct lnd_msg *msg = peer.event.tag;

	FUZZ_CHECK(!lnd_msg_unpack(msg, peer.event.len));
	if (msg->type == LND_MSG_PUT_ACK) {
		g->last_put_ack = *msg;
		memcpy(&g->ack_sink, &msg->put_ack.sink + 1, sizeof(g->ack_sink));
	} else if (msg->len >= LND_IMMEDIATE_LEN) {
		g->last_request = *msg;
		memcpy(&g->request_sink, &msg->request.sink + 1, sizeof(g->request_sink));
		g->owed++;
	}
	BARE(&peer, recv, peer.ep, msg, LND_MSG_SIZE, peer.mr, msg);
}

static void pass_time(struct game *g, uint64_t time)
{
	uint64_t until = lnd_sim_now(g->sim) + time;

	while (bare_next(&peer, until - lnd_sim_now(g->sim))) {
		if (peer.event.kind == LND_TP_REQUEST)
			answer_request(g);
		else if (peer.event.kind == LND_TP_RECEIVED && !peer.event.status)
			hear_message(g);
		else if (peer.event.kind == LND_TP_ESTABLISHED && peer.event.len) {
			struct lnd_msg ack = { 0 };

			memcpy(&ack, peer.event.data, LND_CONN_MSG_LEN);
			FUZZ_CHECK(!lnd_msg_unpack(&ack, LND_CONN_MSG_LEN));
			g->node_stamp = ack.src_incarnation;
		}
	}
}

static void add_sink(struct game *g, struct lnd_msg *msg, struct lnd_sink *sink, uint32_t len)
{
	struct lnd_frag *frags = (struct lnd_frag *)(sink + 1);

	*sink = (struct lnd_sink){ g->sink.key, 1 + take(g) % 3 };
	for (uint32_t i = 0; i < sink->count; i++)
		frags[i] = (struct lnd_frag){ len / sink->count,
					      g->sink.addr + i * (len / sink->count) };
	msg->len = (char *)&frags[sink->count] - (char *)msg;
}

/* A push or a ping's answer, which may claim further NIs, or the node's own. */
static uint32_t add_ping_data(struct game *g, void *payload)
{
	uint8_t style = take(g);
	struct lnd_ping_info info = { .features = 0x1e,
				      .pid = LND_PID,
				      .sequence = style >> 3,
				      .count = 1 + style % 4,
				      .liblnd = style & 4 };

	for (uint32_t i = 0; i < info.count; i++) {
		uint8_t pick = take(g);

		info.nis[i].nid = (PEER_NID + i) ^ (pick % 4);
		info.nis[i].up = pick < 128;
	}
	return lnd_ping_pack(&info, false, payload);
}

static void add_lnet(struct game *g, struct lnd_msg *msg)
{
	struct lnd_lnet_header *lnet = &msg->request.lnet;
	uint8_t style = take(g);
	uint32_t size = take_size(g), portal = style & 4 ? LND_PING_PORTAL : PORTAL;

	*lnet = (struct lnd_lnet_header){
		.dst_nid = NODE_NID,
		.src_nid = PEER_NID,
		.dst_pid = LND_PID,
		.src_pid = LND_PID,
		.type = style % 4,
		/* With its top bit set, a handle is liblnd's kind, which may be a duplicate. */
		.handle = { (uint64_t)(style >> 3 & 1) << 63 | 1, style >> 4 },
		.match_bits = style & 4 ? LND_PING_BITS : 0,
	};
	if (msg->type == LND_MSG_IMMEDIATE && lnet->type % 2) {
		size = style & 4 ? add_ping_data(g, (char *)msg + LND_IMMEDIATE_LEN) :
				   size % (LND_INLINE_MAX + 1);
		msg->len += size;
	}
	lnet->payload_len = lnet->type % 2 ? size : 0;
	if (lnet->type == LND_LNET_PUT) {
		lnet->put.portal = portal;
	} else if (lnet->type == LND_LNET_GET) {
		lnet->get.portal = portal;
		lnet->get.sink_len = size;
	} else {
		memcpy(lnet->handle, g->last_request.request.lnet.handle, sizeof(lnet->handle));
		lnet->ack.accepted = size;
	}
	if (msg->type == LND_MSG_GET_REQ)
		add_sink(g, msg, &msg->request.sink, size);
}

static void send_message(struct game *g)
{
	char bytes[LND_MSG_SIZE] = { 0 };
	struct lnd_msg *msg = (struct lnd_msg *)bytes;
	uint8_t style = take(g), type = LND_MSG_NOOP + style % 8;
	const struct lnd_frag *sink = type == LND_MSG_PUT_DONE ? &g->ack_sink : &g->request_sink;
	struct lnd_write write = { peer.memory.bulk, sink->addr, sink->len % (BARE_BULK + 1) };
	uint32_t key = g->last_request.request.sink.key, len;

	begin_message(g, msg, type);
	msg->credits = style & 8 ? 0 : g->owed;
	g->owed -= msg->credits;
	if (type == LND_MSG_PUT_ACK) {
		msg->put_ack.src_cookie = g->last_request.request.cookie;
		add_sink(g, msg, &msg->put_ack.sink,
			 style & 16 ? take_size(g) : g->last_request.request.lnet.payload_len);
	} else if (msg->len >= LND_IMMEDIATE_LEN) {
		add_lnet(g, msg);
	} else if (type != LND_MSG_NOOP) {
		msg->done.cookie = g->last_request.request.cookie;
		msg->done.status = style & 16 ? (int32_t)take_size(g) - 61 : (int32_t)sink->len;
	}
	if (type == LND_MSG_PUT_DONE) {
		msg->done.cookie = g->last_put_ack.put_ack.sink_cookie;
		key = g->last_put_ack.put_ack.sink.key;
	}
	len = style >= 240 ? take(g) : msg->len;
	finish_message(g, msg);
	if (peer.ep)
		bare_send(&peer, msg, len, style & 32 ? &write : NULL, key);
}

/* The buffer goes at once, so that a late write into it is caught. */
static void on_completion(void *ctx, const struct lnd_completion *completion)
{
	struct game *g = ctx;

	FUZZ_CHECK(g->buffers[completion->tag]);
	FUZZ_CHECK(completion->status <= 0 && completion->len <= completion->asked);
	free(g->buffers[completion->tag]);
	g->buffers[completion->tag] = NULL;
	g->completed++;
}

static void on_match(void *ctx, const struct lnd_completion *completion)
{
	(void)ctx;
	FUZZ_CHECK(!completion->len || (uint64_t)completion->offset + completion->len <= MATCH_LEN);
}

static void on_ping(void *ctx, int status, const struct lnd_ping_info *info)
{
	FUZZ_CHECK(!status == !!info);
	((struct game *)ctx)->completed++;
}

static void start_operation(struct game *g)
{
	uint8_t style = take(g);
	size_t len = take_size(g) % BARE_BULK;
	struct lnd_op op = { .sz = sizeof(op),
			     .peer = PEER_NID,
			     .portal = PORTAL,
			     .buffer.len = len,
			     .flags = style & 2 ? (style & 1 ? LND_OP_EXACT : LND_OP_ACK) : 0,
			     .timeout_ns = style & 4 ? LND_SEC : 0,
			     .fn = on_completion,
			     .ctx = g,
			     .tag = g->started };

	if (g->started == MOST_OPS)
		return;
	if (style >= 224) {
		g->started += lnd_ping(g->node, PEER_NID, LND_SEC, on_ping, g) == 0;
		return;
	}
	op.buffer.addr = calloc(1, len ? len : 1);
	if (style & 1 ? lnd_get(g->node, &op) : lnd_put(g->node, &op))
		free(op.buffer.addr);
	else
		g->buffers[g->started++] = op.buffer.addr;
}

static void make_move(struct game *g)
{
	uint8_t move = take(g);
	struct lnd_error why;

	if (move % 8 == 0)
		dial(g);
	else if (move % 8 == 1)
		start_operation(g);
	else if (move % 8 == 2)
		pass_time(g, LND_MSEC << take(g) % 17);
	else if (move == 3)
		drop_ep(g);
	else
		send_message(g);
	if (move < 192)
		pass_time(g, 200 * LND_USEC);
	if (lnd_node_audit(g->node, &why))
		die(&why);
}

static void start_node(struct game *g, struct lnd_transport *tp, void *memory)
{
	uint8_t style = take(g);
	struct lnd_tunables tunables;
	struct lnd_node_opts opts = { .sz = sizeof(opts), .tunables = &tunables };
	struct lnd_match_opts match = { .sz = sizeof(match),
					.portal = PORTAL,
					.buffer = { .addr = memory, .len = MATCH_LEN },
					.flags = LND_MATCH_PUT | LND_MATCH_GET |
						 (style & 1 ? LND_MATCH_TRUNCATE : 0) |
						 (style & 2 ? LND_MATCH_ONCE : 0),
					.fn = on_match };

	lnd_tunables_init(&tunables, sizeof(tunables));
	tunables.lnet_peer_discovery_disabled = !(style & 4);
	tunables.peer_credits = style & 8 ? 10 : 8;
	tunables.max_frags = style & 16 ? 2 : 0;
	tunables.race = style >> 5 & 1;
	tunables.fmr_pool_size = style & 64 ? 2 : 512;
	FUZZ_CHECK(lnd_node_new(tp, &opts, &g->node, NULL) == 0);
	FUZZ_CHECK(lnd_ni_add(g->node, NODE_NID, NULL, NULL) == 0);
	FUZZ_CHECK(lnd_match_attach(g->node, &match, NULL) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct game g = { .script = data, .left = size, .peer_stamp = 1, .version = LND_WIRE_V2 };
	struct lnd_sim_opts opts = { .sz = sizeof(opts), .disorder = take(&g) & 1 ? 30 : 0 };
	struct lnd_transport *node_tp, *peer_tp;
	void *memory = calloc(1, MATCH_LEN);
	struct lnd_error why;

	FUZZ_CHECK(lnd_sim_new(&opts, &g.sim, NULL) == 0);
	FUZZ_CHECK(lnd_sim_transport_new(g.sim, &node_tp) == 0);
	FUZZ_CHECK(lnd_sim_transport_new(g.sim, &peer_tp) == 0);
	lnd_sim_excuse(peer_tp);
	bare_open(&peer, peer_tp, PEER_NID);
	start_node(&g, node_tp, memory);
	for (int moves = 0; g.left && moves < MOST_MOVES; moves++)
		make_move(&g);
	lnd_node_free(g.node);
	free(memory);
	FUZZ_CHECK(g.completed == g.started);
	drop_ep(&g);
	bare_close(&peer);
	lnd_transport_free(node_tp);
	lnd_transport_free(peer_tp);
	if (lnd_sim_violations(g.sim, &why))
		die(&why);
	lnd_sim_free(g.sim);
	return 0;
}
