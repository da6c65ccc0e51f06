/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "serve" says of its own node, and "ping" of another. */
#ifndef REPORT_NODE_H
#define REPORT_NODE_H

#include <lnd/lnd.h>
#include <stdio.h>

struct listener {
	const lnd_nid_t *nids;
	size_t count;
	const struct lnd_tunables *tunables;
	bool is_open; /* to any peer */
	bool serves_lst;
	bool forwards;
	size_t route_count;
};

void listener_print(FILE *out, const struct listener *listener);
void listener_print_json(FILE *out, const struct listener *listener);

struct ping_result {
	lnd_nid_t peer;
	int status;
	uint64_t took;
	struct lnd_ping_info info;
	struct lnd_event agreed;  /* the last conn-up, if it has a kind */
	struct lnd_event refused; /* the last reject of a ping that has no connection */
};

enum path_break {
	PATH_WHOLE,
	PATH_GATEWAY,
	PATH_NOT_ROUTER,
	PATH_FAR_SIDE,
	PATH_ONWARD, /* the gateway is not on the peer's net, and what follows it is not known */
	PATH_BEYOND,
};

/* A ping through one gateway, hop by hop. The peer is asked only if all before it is sound. */
struct path_result {
	const struct lnd_route *route;
	enum path_break broken;
	struct ping_result gateway, peer;
};

/* @paths is empty for a peer on one of our own nets. */
void ping_print(FILE *out, const struct ping_result *ping, const struct path_result *paths,
		size_t path_count, bool with_details);
void ping_print_json(FILE *out, const struct ping_result *ping, const struct path_result *paths,
		     size_t path_count);

#endif
