// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Portal 0: answering pings, learning a peer's NIs from its answer or push, and pushing ours. */
#include "discovery.h"

#include "forward.h"
#include "gateway.h"
#include "lnd-core/src/lnd/report.h"
#include "match.h"
#include "op.h"
#include "rails.h"
#include "routed.h"

#define MAX_PUSHES 4 /* to one peer at a time; a later one overtakes one that is stuck */

#define ASK_AGAIN_AFTER (10 * LND_SEC)

struct discovery {
	struct lnd_match *answer;
	uint32_t sequence;
	bool changed; /* since some peer may have looked */
	char ours[LND_INLINE_MAX];
	char pushed[LND_INLINE_MAX];
};

/* A ping's sink, or a push's copy of our data. */
struct errand {
	struct remote *target;
	struct lnd_node *node;
	lnd_ping_fn fn;
	void *ctx;
	char data[LND_INLINE_MAX];
};

static bool is_multi_rail(const struct lnd_node *node)
{
	return node->tun.push && !node->tun.lnet_peer_discovery_disabled;
}

static void describe_self(struct lnd_node *node)
{
	struct discovery *discovery = node->discovery;
	struct lnd_ping_info info = { .features = LND_PING_NI_STATUS,
				      .pid = LND_PID,
				      .sequence = discovery->sequence++,
				      .liblnd = true };

	if (!node_is_router(node))
		info.features |= LND_PING_NOT_ROUTER;
	if (is_multi_rail(node))
		info.features |= LND_PING_MULTI_RAIL | LND_PING_DISCOVERY;
	for (uint32_t i = 0; i < node->ni_count; i++) {
		if (node->nis[i]->down & DOWN_DELETED)
			continue;
		info.nis[info.count].nid = node->nis[i]->nid;
		info.nis[info.count++].up = node->nis[i]->up;
	}
	discovery->answer->opts.buffer.len =
		lnd_ping_pack(&info, node->tun.swap_bytes, discovery->ours);
	ping_set_life(discovery->ours, handle_life(node->incarnation));
}

void discovery_announce(struct lnd_node *node)
{
	describe_self(node);
	node->discovery->changed |= !list_empty(&node->peers);
	list_each(peer, &node->peers, struct peer, in_node) {
		peer->push_due = peer->takes_push;
		if (peer->push_due)
			peer_changed(peer);
	}
}

static void set_remote_down(struct remote *remote, bool down)
{
	struct lnd_event ev;

	if (remote->down == down)
		return;
	remote->down = down;
	remote->told_at = remote->peer->node->now;
	lnd_event_init(&ev, down ? LND_EV_PEER_NI_DOWN : LND_EV_PEER_NI_UP);
	LND_EVENT_SET(&ev, peer, remote->nid);
	report(remote->peer->node, &ev);
	list_each(link, &remote->peer->links, struct link, in_peer)
		if (link->remote == remote)
			link_changed(link);
}

static int position_of(const struct lnd_ping_info *info, lnd_nid_t nid)
{
	for (uint32_t i = 0; i < info->count; i++)
		if (info->nis[i].nid == nid)
			return (int)i;
	return -1;
}

static void learn_nis(struct peer *peer, const struct lnd_ping_info *info)
{
	struct lnd_node *node = peer->node;
	struct remote *added;

	for (uint32_t i = 0; i < info->count; i++) {
		lnd_nid_t nid = info->nis[i].nid;

		if ((lnd_nid_net(nid) >> 16 == LND_NET_O2IB || far_net_of(node, nid)) &&
		    !ni_find(node, nid) && (!node->allow || node->allow(node->allow_ctx, nid)))
			peer_include(peer, nid, &added);
	}
	peer->ask_again_at = 0;
	list_each(remote, &peer->remotes, struct remote, in_peer) {
		int at = position_of(info, remote->nid);

		set_remote_down(remote, at < 0 || !info->nis[at].up);
		if (at >= 0 && remote->down)
			peer->ask_again_at = node->now + ASK_AGAIN_AFTER;
	}
}

/* @info is NULL if the peer answered with something else: it is then treated as a plain one. */
static void learn(struct remote *source, const struct lnd_ping_info *info, bool by_push)
{
	const uint32_t pushable = LND_PING_MULTI_RAIL | LND_PING_DISCOVERY;
	struct peer *peer = source->peer;
	struct lnd_node *node = peer->node;
	bool first = !peer->discovered;
	struct lnd_event ev;

	if (!first && (!info || (int32_t)(info->sequence - peer->sequence) < 0))
		return;
	peer->discovered = true;
	peer->liblnd = info && info->liblnd;
	peer->takes_push = info && (info->features & pushable) == pushable && is_multi_rail(node);
	peer->sequence = info ? info->sequence : 0;
	peer_changed(peer);
	if (first) {
		/* One that pushes has pinged us, but we may have changed since. */
		peer->push_due = peer->takes_push && (!by_push || node->discovery->changed);
		lnd_event_init(&ev, LND_EV_DISCOVERED);
		LND_EVENT_SET(&ev, peer, source->nid);
		LND_EVENT_SET(&ev, count, info ? info->count : 1);
		LND_EVENT_SET_TEXT(&ev, cause, by_push ? "push" : "ping");
		report(node, &ev);
	}
	if (info && (info->features & LND_PING_MULTI_RAIL) && position_of(info, source->nid) >= 0)
		learn_nis(peer, info);
	if (peer->is_gateway)
		gateways_hear(peer, info);
}

void discovery_hear(struct remote *source, const struct lnd_ping_info *info)
{
	if (source->peer->node->tun.lnet_peer_discovery_disabled)
		gateways_hear(source->peer, info);
	else
		learn(source, info, false);
}

static void push_arrived(void *ctx, const struct lnd_completion *done)
{
	struct lnd_node *node = ctx;
	struct remote *source;
	struct lnd_ping_info info;

	if (done->status || done->offset || node->stopping ||
	    node->tun.lnet_peer_discovery_disabled ||
	    lnd_ping_unpack(node->discovery->pushed, done->len, &info))
		return;
	/* A far peer has no connection to have made it known. */
	source = remote_find(node, done->peer);
	if (!source && (!far_net_of(node, done->peer) || remote_get(node, done->peer, &source)))
		return;
	source->peer->heard = true;
	routed_learn_life(source, info.liblnd ? ping_life(node->discovery->pushed) : 0);
	learn(source, &info, true);
}

static int start_errand(struct errand *errand, struct link *link, uint8_t type, struct lnd_op *req)
{
	int err;

	req->portal = LND_PING_PORTAL;
	req->match_bits = LND_PING_BITS;
	req->buffer.addr = errand->data;
	req->ctx = errand;
	err = op_start_control(errand->target, link, type, req);
	if (err)
		memory_free(&errand->node->memory, errand, sizeof(*errand));
	return err;
}

static struct errand *errand_new(struct remote *target)
{
	struct errand *errand = memory_alloc(&target->peer->node->memory, sizeof(*errand));

	if (errand) {
		errand->target = target;
		errand->node = target->peer->node;
	}
	return errand;
}

static void pushed(void *ctx, const struct lnd_completion *done)
{
	struct errand *errand = ctx;
	struct peer *peer = errand->target->peer;

	errand->target->pushes--;
	if (done->status && done->status != -ENODATA)
		peer->push_due = peer->takes_push;
	if (peer->push_due)
		peer_review_at(peer, peer->node->now + (done->status ? LND_SEC : 0));
	memory_free(&errand->node->memory, errand, sizeof(*errand));
}

void discovery_push(struct peer *peer)
{
	struct remote *target = list_first(&peer->remotes, struct remote, in_peer);
	struct discovery *discovery = peer->node->discovery;
	struct lnd_op req = { .buffer.len = discovery->answer->opts.buffer.len,
			      .flags = LND_OP_ACK,
			      .fn = pushed };
	struct errand *errand;

	if (target->pushes == MAX_PUSHES)
		return;
	errand = errand_new(target);
	if (errand)
		memcpy(errand->data, discovery->ours, req.buffer.len);
	if (!errand || start_errand(errand, NULL, LND_OP_PUT, &req)) {
		peer_review_at(peer, peer->node->now + MEMORY_RETRY);
		return;
	}
	target->pushes++;
	peer->push_due = false;
}

static void ping_answered(void *ctx, const struct lnd_completion *done)
{
	struct errand *errand = ctx;
	struct lnd_ping_info info;
	int status = done->status;

	if (!status && lnd_ping_unpack(errand->data, done->len, &info))
		status = -EBADMSG;
	if (!status)
		routed_learn_life(errand->target, info.liblnd ? ping_life(errand->data) : 0);
	errand->fn(errand->ctx, status, status ? NULL : &info);
	memory_free(&errand->node->memory, errand, sizeof(*errand));
}

/* Its tag names the gateway that it must take, if any. */
static int start_ping(struct remote *target, struct link *link, lnd_nid_t gateway, uint64_t timeout,
		      lnd_ping_fn fn, void *ctx)
{
	struct lnd_op req = { .buffer.len = LND_INLINE_MAX,
			      .timeout_ns = timeout,
			      .tag = gateway,
			      .fn = ping_answered };
	struct errand *errand = errand_new(target);

	if (!errand)
		return -EAGAIN;
	errand->fn = fn;
	errand->ctx = ctx;
	return start_errand(errand, link, LND_OP_GET, &req);
}

int ping_start(struct remote *target, struct link *link, uint64_t timeout, lnd_ping_fn fn,
	       void *ctx)
{
	return start_ping(target, link, 0, timeout, fn, ctx);
}

int lnd_ping_via(struct lnd_node *node, lnd_nid_t peer, lnd_nid_t gateway, uint64_t timeout_ns,
		 lnd_ping_fn fn, void *ctx)
{
	struct remote *target;
	int err = fn ? op_find_target(node, peer, &target) : -EINVAL;

	if (err)
		return err;
	node_enter(node);
	err = start_ping(target, NULL, gateway, timeout_ns, fn, ctx);
	node_leave(node);
	return err;
}

int lnd_ping(struct lnd_node *node, lnd_nid_t peer, uint64_t timeout_ns, lnd_ping_fn fn, void *ctx)
{
	return lnd_ping_via(node, peer, 0, timeout_ns, fn, ctx);
}

static void discovered(void *ctx, int status, const struct lnd_ping_info *info)
{
	struct remote *target = ctx;
	struct peer *peer = target->peer;

	target->discovering = false;
	if (peer->node->stopping)
		return;
	peer_mark(peer);
	if (!status || status == -EBADMSG) {
		learn(target, info, false);
		return;
	}
	/* Those that timed out with it have deadlines of their own. */
	if (peer->discovered || status == -ETIMEDOUT)
		return;
	list_each(op, &peer->queue, struct op, done.entry)
		if (op->queued_at <= target->discovery_started)
			op_fail(op, -status, "discovery");
}

bool discovery_is_running(struct peer *peer)
{
	list_each(remote, &peer->remotes, struct remote, in_peer)
		if (remote->discovering)
			return true;
	return false;
}

void discovery_start(struct remote *target)
{
	struct lnd_node *node = target->peer->node;

	target->discovery_started = node->now;
	target->discovering = !ping_start(target, NULL, 0, discovered, target);
	if (!target->discovering)
		peer_review_at(target->peer, node->now + MEMORY_RETRY);
}

void discovery_ask_again(struct peer *peer)
{
	uint64_t now = peer->node->now;

	if (!peer->ask_again_at)
		return;
	if (peer->ask_again_at <= now) {
		peer->ask_again_at = now + ASK_AGAIN_AFTER;
		if (!discovery_is_running(peer))
			discovery_start(list_first(&peer->remotes, struct remote, in_peer));
	}
	peer_review_at(peer, peer->ask_again_at);
}

int discovery_init(struct lnd_node *node)
{
	struct lnd_match_opts opts = { .portal = LND_PING_PORTAL, .match_bits = LND_PING_BITS };
	struct discovery *discovery = memory_zalloc(&node->memory, sizeof(*discovery));

	node->discovery = discovery;
	if (!discovery)
		return -ENOMEM;
	opts.flags = LND_MATCH_GET | LND_MATCH_TRUNCATE;
	opts.buffer.addr = discovery->ours;
	if (match_attach(node, &opts, &discovery->answer))
		return -ENOMEM;
	describe_self(node);
	opts.flags = LND_MATCH_PUT | LND_MATCH_TRUNCATE;
	opts.buffer = (struct lnd_buffer){ discovery->pushed, .len = sizeof(discovery->pushed) };
	opts.fn = push_arrived;
	opts.ctx = node;
	return match_attach(node, &opts, NULL);
}

void discovery_free(struct lnd_node *node)
{
	if (node->discovery)
		memory_free(&node->memory, node->discovery, sizeof(*node->discovery));
}
