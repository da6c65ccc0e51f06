// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Health values of NIs at both ends, and the pings that restore them. */
#include "health.h"

#include "discovery.h"
#include "lnd-core/src/lnd/report.h"
#include "lnd-core/src/lnd/watchdog.h"
#include "rails.h"

#define LEAST_PING_TIMEOUT LND_SEC

static uint32_t adjusted(uint32_t health, int32_t change)
{
	return (uint32_t)MIN(MAX((int32_t)health + change, 0), FULL_HEALTH);
}

static void set_local(struct ni *ni, int32_t change, const char *cause)
{
	struct lnd_event ev;

	ni->health = adjusted(ni->health, change);
	event_of_ni(&ev, LND_EV_HEALTH, ni);
	LND_EVENT_SET(&ev, health, ni->health);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	report(ni->node, &ev);
}

static void set_remote(struct remote *remote, int32_t change, const char *cause)
{
	struct lnd_event ev;

	remote->health = adjusted(remote->health, change);
	lnd_event_init(&ev, LND_EV_HEALTH);
	LND_EVENT_SET(&ev, peer, remote->nid);
	LND_EVENT_SET(&ev, health, remote->health);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	report(remote->peer->node, &ev);
}

COLD void health_raise_local(struct ni *ni)
{
	ni->recovery_tries = 0;
	set_local(ni, ni->node->tun.lnet_health_sensitivity, "sent");
}

COLD void health_raise_remote(struct link *link)
{
	set_remote(link->remote, link->ni->node->tun.lnet_health_sensitivity, "received");
}

static uint64_t interval(const struct lnd_node *node, uint32_t tries)
{
	return backoff(node->tun.recovery_ms * LND_MSEC, tries,
		       node->tun.lnet_max_recovery_ping_interval * LND_SEC);
}

static void watch_ni(struct ni *ni)
{
	struct lnd_node *node = ni->node;

	if (node->ni_count > 1)
		timer_hasten(&node->timers, &ni->recovery,
			     node->now + interval(node, ni->recovery_tries));
}

void health_blame(struct link *link, enum blame blame, const char *cause)
{
	struct lnd_node *node = link->ni->node;
	int32_t loss = node->tun.lnet_health_sensitivity;
	struct list *remotes = &link->remote->peer->remotes;

	if (loss && (blame & BLAME_LOCAL) && link->ni->health) {
		set_local(link->ni, -loss, cause);
		watch_ni(link->ni);
	}
	/* A peer with one NI leaves nothing to choose. */
	if (loss && (blame & BLAME_PEER) && link->remote->health && remotes->next != remotes->prev)
		set_remote(link->remote, -loss, cause);
	link->recovery_tries = 0;
	recovery_start(link, interval(node, 0));
}

static bool needs_recovery(const struct link *link)
{
	const struct peer *peer = link->remote->peer;
	uint64_t limit = peer->node->tun.lnet_recovery_limit * LND_SEC;

	if (!peer->used || !peer->heard || peer->links.next == peer->links.prev ||
	    !link_usable(link))
		return false;
	if (!link->failed)
		return link->ni->health < FULL_HEALTH || link->remote->health < FULL_HEALTH;
	return !limit || peer->node->now - link->failed_at < limit;
}

void recovery_start(struct link *link, uint64_t delay)
{
	struct lnd_node *node = link->ni->node;

	if (!link->recovering && link->recovery.when == LND_NEVER && needs_recovery(link))
		timer_set(&node->timers, &link->recovery, node->now + delay);
}

static void pinged(void *ctx, int status, const struct lnd_ping_info *info)
{
	struct link *link = ctx;
	struct lnd_node *node = link->ni->node;
	uint64_t next;
	struct lnd_event ev;

	(void)info;
	link->recovering = false;
	if (node->stopping)
		return;
	event_of_link(&ev, LND_EV_RECOVERY, link);
	LND_EVENT_SET(&ev, attempts, link->recovery_tries + 1);
	if (status)
		LND_EVENT_SET(&ev, error, -status);
	report(node, &ev);
	/* A fresh request gets through sooner than the connection manager's own retries. */
	if (status == -ETIMEDOUT && link->failed && !list_empty(&link->remote->peer->ready))
		link_abandon_dial(link);
	link->recovery_tries = status ? link->recovery_tries + 1 : 0;
	next = status ? link->pinged_at + interval(node, link->recovery_tries) : 0;
	recovery_start(link, next > node->now ? next - node->now : 0);
}

static void ping(struct link *link)
{
	struct lnd_node *node = link->ni->node;
	uint64_t timeout = MIN(interval(node, link->recovery_tries), connect_timeout(node));

	link->pinged_at = node->now;
	link->recovering =
		!ping_start(link->remote, link, MAX(timeout, LEAST_PING_TIMEOUT), pinged, link);
	recovery_start(link, MEMORY_RETRY);
}

void recovery_of_link(struct timer *timer)
{
	struct link *link = OWNER(timer, struct link, recovery);

	if (!link->recovering && needs_recovery(link))
		ping(link);
}

/* The peer that cost an NI its health may be dead, so ask one that is connected. */
void recovery_of_ni(struct timer *timer)
{
	struct ni *ni = OWNER(timer, struct ni, recovery);

	if (ni->health == FULL_HEALTH)
		return;
	list_each(link, &ni->links, struct link, in_ni) {
		if (link->ready && link_usable(link) && !link->recovering) {
			list_move(&ni->links, &link->in_ni);
			ping(link);
			break;
		}
	}
	ni->recovery_tries++;
	watch_ni(ni);
}
