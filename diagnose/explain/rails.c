// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which incidents are about one rail, and what became of it. Sources name a rail in many ways. */
#include "diagnose/explain/incident.h"
#include "model/nid.h"

#define BOTH_HAVE(a, b, key) (LND_EVENT_HAS(a, key) && LND_EVENT_HAS(b, key))

static bool ports_differ(const struct lnd_event *a, const struct lnd_event *b)
{
	return BOTH_HAVE(a, b, port) && a->port != b->port;
}

bool rails_match(const struct incident *a, const struct incident *b)
{
	const struct lnd_event *x = a->facts, *y = b->facts;

	if (a->nid && a->nid == b->nid)
		return true;
	if (BOTH_HAVE(x, y, device))
		return !strcmp(x->device, y->device) && !ports_differ(x, y);
	return BOTH_HAVE(x, y, netdev) && !strcmp(x->netdev, y->netdev);
}

/* A driver names its device by the PCI address in some lines, and as in mlx5_0 in others. */
static bool devices_differ(const char *a, const char *b)
{
	return !strchr(a, ':') == !strchr(b, ':') && strcmp(a, b) != 0;
}

bool rails_conflict(const struct incident *a, const struct incident *b)
{
	const struct lnd_event *x = a->facts, *y = b->facts;

	return (a->nid && b->nid && a->nid != b->nid) || ports_differ(x, y) ||
	       (BOTH_HAVE(x, y, device) && devices_differ(x->device, y->device)) ||
	       (BOTH_HAVE(x, y, netdev) && strcmp(x->netdev, y->netdev) != 0);
}

/* An NI whose return was not seen may still have been down. */
static bool was_down_with(const struct explainer *explainer, const struct incident *rail,
			  lnd_nid_t nid)
{
	const struct node *node = rail->key.node;

	for (size_t i = node->begin; i < node->end && !explainer->incidents[i]->key.peer; i++) {
		const struct incident *other = explainer->incidents[i];

		if (other->count && other->nid == nid && is_rail(other->id) &&
		    (!times_compare(rail, other) ||
		     ((!rail->ended || other->first.ns <= rail->last.ns) &&
		      (!other->ended || other->last.ns >= rail->first.ns))))
			return true;
	}
	return false;
}

/* A router's NI on another net leads elsewhere. */
lnd_nid_t rail_spare(const struct explainer *explainer, const struct incident *rail)
{
	const struct node *node = rail->key.node;

	for (size_t i = 0; rail->nid && i < node->nid_count; i++)
		if (node->nids[i] != rail->nid && nid_is_o2ib(node->nids[i]) &&
		    (!node->routes || nid_net(node->nids[i]) == nid_net(rail->nid)) &&
		    !was_down_with(explainer, rail, node->nids[i]))
			return node->nids[i];
	return 0;
}

/* Such a loss has a return of its own to show, so no other line's will do. */
static bool is_still_down(const struct incident *loss)
{
	return !loss->ended && !loss->recurred && loss->key.id == D_LINK_DOWN &&
	       loss->key.source == LND_SOURCE_LOG && !LND_EVENT_HAS(loss->facts, cause);
}

static void add_loss(struct outage *outage, const struct incident *root,
		     const struct incident *loss)
{
	outage->flapped |= loss->flapped;
	outage->bad_cable |= has_cause(loss, "cable-error");
	/* The RDMA core reports a port only when its state changes. */
	outage->was_up |= loss->was_up || loss->key.source != LND_SOURCE_LOG ||
			  LND_EVENT_HAS(loss->facts, port);
	if (loss->series == root->series && loss->ended && loss->first.clock)
		outage->down_ns += loss->last.ns - loss->first.ns;
}

struct outage rail_outage(const struct explainer *explainer, const struct incident *root)
{
	struct outage outage = { .spare = rail_spare(explainer, root) };
	const struct incident *latest = root;
	bool still_down = false, cut_off = false;

	FOR_EACH_MEMBER(member, root) {
		bool rail = is_rail(member->key.id);

		outage.failed_over |= member->key.id == D_FAILOVER;
		outage.hurt |= !rail && member->key.id != D_FAILOVER;
		outage.used_by_lnet |= !rail || member->key.nid || member->key.id == D_NI_DOWN;
		cut_off |= member->key.id == D_EVICTED || member->key.id == D_NO_ROUTE ||
			   (member->peer && !same_node(member, root) && !member->folded &&
			    member->far != root->key.node && has_flag(member, END_TO_END));
		if (!rail)
			continue;
		add_loss(&outage, root, member);
		if (!same_node(member, root) || member->first.clock != root->first.clock)
			continue;
		still_down |= is_still_down(member);
		if (member->last.ns > latest->last.ns ||
		    (member->last.ns == latest->last.ns && member->series == latest->series))
			latest = member;
	}
	outage.ended = latest->ended && !still_down;
	outage.back_in_use = latest->back_in_use;
	if (cut_off)
		outage.spare = 0;
	return outage;
}
