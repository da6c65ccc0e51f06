// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Making a node, and taking it apart. */
#include "closure.h"
#include "discovery.h"
#include "forward.h"
#include "from_lnd.h"
#include "lnd-core/src/base/opts.h"
#include "lnd-core/src/base/tunables.h"
#include "loop.h"
#include "op.h"
#include "queue.h"
#include "reminder.h"
#include "route.h"
#include "session.h"
#include "stats.h"
#include "submit.h"

#include <stdio.h>

static uint64_t send_timeout(const struct lnd_tunables *tun)
{
	int32_t derived = (tun->lnet_transaction_timeout - 1) / (tun->lnet_retry_count + 1);

	return (tun->timeout ? tun->timeout : MAX(derived, 1)) * LND_SEC;
}

static void init(struct lnd_node *node, const struct lnd_node_opts *opts)
{
	struct list *lists[] = { &node->callbacks,   &node->marked_peers, &node->marked_conns,
				 &node->peers,	     &node->conns,	  &node->regions,
				 &node->all_matches, &node->all_sessions, &node->queues };

	for (size_t i = 0; i < COUNT(lists); i++)
		list_init(lists[i]);
	node->now = CALL(node, now);
	node->timers.next = LND_NEVER;
	node->ready = true;
	node->allow = opts->allow;
	node->allow_ctx = opts->allow_ctx;
	snprintf(node->name, sizeof(node->name), "%s", opts->name ? opts->name : "");
	lnd_limits_of(&node->tun, &node->limits);
	node->send_timeout = send_timeout(&node->tun);
	node->op_timeout = node->tun.lnet_transaction_timeout * LND_SEC;
	node->incarnation = MAX(CALL(node, wall) / LND_USEC, 1);
	node->born = node->now;
	node->cookie = CALL(node, random) >> 1;
	hash_init(&node->peer_nis, &node->memory, CALL(node, random));
	hash_init(&node->sessions, &node->memory, CALL(node, random));
	hash_init(&node->matches, &node->memory, 0);
	/* max_ops bounds users' operations; the node's own are bounded by its peers. */
	pool_init(&node->op_pool, &op_kind, node, NULL, UINT32_MAX);
	pool_init(&node->incoming_pool, &incoming_kind, node, NULL, node->tun.max_ops);
	handlers_init(&node->handlers);
	timer_init(&node->stats_timer, report_stats);
}

int lnd_node_new(struct lnd_transport *tp, const struct lnd_node_opts *given, struct lnd_node **out,
		 struct lnd_error *why)
{
	struct lnd_node_opts opts;
	struct lnd_tunables tun;
	struct lnd_node *node;
	int err = opts_read(&opts, sizeof(opts), given, why);

	if (!err)
		err = tunables_read(&tun, opts.tunables, why);
	if (!err)
		err = lnd_tunables_check(&tun, why);
	if (err)
		return err;
	node = tp->ops->alloc(tp, sizeof(*node));
	if (!node)
		return lnd_fail(why, -ENOMEM, "out of memory for a node");
	*node = (struct lnd_node){ .tp = tp,
				   .ops = tp->ops,
				   .tun = tun,
				   .up = &from_lnd,
				   .memory = { tp, sizeof(*node) } };
	init(node, &opts);
	node->instant = memory_zalloc(&node->memory, sizeof(*node->instant));
	if (!node->instant || discovery_init(node) || closure_init(node) || reminder_init(node)) {
		lnd_node_free(node);
		return lnd_fail(why, -ENOMEM, "out of memory for a node");
	}
	node->instant->result.sz = sizeof(node->instant->result);
	if (node->ops->drive)
		CALL(node, drive, node_drive, node);
	*out = node;
	return 0;
}

void lnd_node_set_ready(struct lnd_node *node, bool ready)
{
	node->ready = ready;
}

static void shut_down_ops(struct list *ops)
{
	while (!list_empty(ops))
		op_fail(list_first(ops, struct op, by_deadline), ESHUTDOWN,
			failures[FAIL_SHUTDOWN].cause);
}

static void end_all_work(struct lnd_node *node)
{
	node->now = CALL(node, now);
	node->running = true;
	node->stopping = true;
	node->closing = true;
	queues_refuse(node);
	if (node->stats_timer.when != LND_NEVER)
		report_stats(&node->stats_timer); /* or the last second would go untold */
	node_run_callbacks(node);
	CALL(node, flush);
	list_each(conn, &node->conns, struct conn, in_node)
		conn_close(conn, FAIL_SHUTDOWN);
	list_each(conn, &node->conns, struct conn, in_node)
		conn_drained(conn);
	list_each(peer, &node->peers, struct peer, in_node) {
		list_each(remote, &peer->remotes, struct remote, in_peer) {
			shut_down_ops(&remote->by_deadline);
			shut_down_ops(&remote->out_of_turn);
		}
	}
	sessions_free(node);
	node_run_callbacks(node);
	closure_end(node, -ESHUTDOWN);
	node_run_callbacks(node);
	submitted_work_finish(node);
}

void lnd_node_free(struct lnd_node *node)
{
	if (!node)
		return;
	if (node->ops->drive)
		CALL(node, drive, NULL, NULL);
	end_all_work(node);
	list_each(match, &node->all_matches, struct lnd_match, in_node)
		lnd_match_detach(match);
	forwarding_free(node);
	list_each(region, &node->regions, struct lnd_region, in_node)
		lnd_region_free(region);
	list_each(peer, &node->peers, struct peer, in_node)
		peer_free(peer);
	routes_free(node);
	while (node->ni_count)
		ni_free(node->nis[--node->ni_count]);
	discovery_free(node);
	queues_free(node);
	if (node->instant)
		memory_free(&node->memory, node->instant, sizeof(*node->instant));
	pool_retire(&node->op_pool);
	pool_retire(&node->incoming_pool);
	hash_free(&node->peer_nis);
	hash_free(&node->sessions);
	hash_free(&node->matches);
	handlers_free(&node->handlers);
	CALL(node, free, node, sizeof(*node));
}
