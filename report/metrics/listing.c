// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/metrics/listing.h"

#include "diagnose/trouble.h"

#include <stdlib.h>

struct candidate {
	struct peer *peer;
	unsigned int claim;
	unsigned int arrival;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->claim != b->claim)
		return a->claim > b->claim ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/*
 * Errors are all that a failing peer with one NI shows, as LNet leaves its health alone. So they
 * count for more than the queues of a busy node, and than the clients that have left it.
 */
static unsigned int claim_of(const struct model *model, const struct peer *peer)
{
	enum { NONE, QUEUE, UNUSED, ERRORS, SICK };
	struct trouble trouble = peer_trouble(model, peer);

	if (trouble.is_sick)
		return SICK + trouble.rank;
	if (peer_has_recent_errors(model, peer))
		return ERRORS;
	if (trouble.is_unused)
		return UNUSED;
	return trouble.rank ? QUEUE : NONE;
}

void peers_list_worst(struct model *model)
{
	struct candidate *all;
	unsigned int count = 0;

	if (model->peers.count <= model->max_listed_peers)
		return;
	all = calloc(model->peers.count, sizeof(*all));
	if (!all)
		return;
	TABLE_FOR_EACH(struct peer, peer, &model->peers) {
		all[count] =
			(struct candidate){ peer, 2 * claim_of(model, peer) + peer->listed, count };
		count++;
	}
	qsort(all, count, sizeof(*all), compare_candidates);
	for (size_t i = 0; i < count; i++)
		all[i].peer->listed = i < model->max_listed_peers;
	free(all);
}
