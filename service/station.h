/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node on a real transport, with NIs that were named or picked for it. */
#ifndef SERVICE_STATION_H
#define SERVICE_STATION_H

#include "service/transports.h"

#include <lnd/lnd.h>

struct nid_list {
	size_t count;
	lnd_nid_t at[LND_MAX_NIS];
};

bool nid_list_has(const struct nid_list *list, lnd_nid_t nid);

/* What the stations of one process have in common. It outlives them. */
struct station_plan {
	struct transport_choice transport;
	struct lnd_tunables tunables;
	struct nid_list named; /* each must open; with several threads they are dealt out in turn */
	struct nid_list wished;	  /* with none named, those of these that open */
	struct lnd_route *routes; /* a station takes those that it can use, as LNet does */
	size_t route_count;
	bool forwards;
	bool (*allow)(void *ctx, lnd_nid_t peer); /* NULL lets anyone connect */
	void *allow_ctx;
	lnd_event_fn on_event; /* may be NULL; any station's thread calls it */
	void *event_ctx;
	struct nid_list taken; /* so far; starts empty */
};

struct station {
	struct lnd_transport *transport;
	struct lnd_node *node;
	struct nid_list nids;
	size_t route_count;
};

/* Whether @route is one that @station, which dials @peer, takes to it. */
bool station_takes(const struct station *station, const struct lnd_route *route, lnd_nid_t peer);

/*
 * Open a station that listens, or thread @index's station that only dials @peer. Each returns 0,
 * -EINVAL for bad usage, or another negative errno when this machine cannot do it.
 */
int station_listen(struct station_plan *plan, struct station *station, struct lnd_error *why);
int station_dial(struct station_plan *plan, size_t index, lnd_nid_t peer, struct station *station,
		 struct lnd_error *why);

/* Gracefully, which may take a second. All zeros is fine. */
void station_close(struct station *station);

#endif
