/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A host's LNet at one moment, live or from a file, and the rules on whether an NI is up. */
#ifndef MODEL_SNAPSHOT_H
#define MODEL_SNAPSHOT_H

#include "model/known.h"
#include "model/nid.h"
#include "model/ports.h"

#define FULL_HEALTH 1000

struct ni_state {
	lnd_nid_t nid;
	uint32_t line;	    /* of the text that it was read from */
	enum tri status;    /* whether LNet shows it as up; go by ni_is_usable() */
	enum tri fatal;	    /* LNet's flag for a dead link or device */
	enum tri port_up;   /* from snapshot_join_ports() */
	enum tri on_router; /* its host forwards messages */
	char netdev[16];
	struct reading health;
	struct reading credits; /* left; negative while messages wait */
	struct reading max_credits, min_credits;
	struct reading sent_messages, received_messages;
};

struct peer_ni_state {
	lnd_nid_t nid;
	lnd_nid_t primary; /* the same for all NIs of one peer; 0 if not known */
	uint32_t line;
	enum tri up;
	struct reading health, credits, min_credits;
};

struct route_state {
	uint32_t net; /* 0 if not known */
	lnd_nid_t gateway;
	enum tri up;
};

/* Without 0@lo. A file that shows an NI several times gives it several times. */
struct snapshot {
	struct rdma_ports ports;
	struct ni_state *nis;
	size_t ni_count;
	struct peer_ni_state *peer_nis;
	size_t peer_ni_count;
	struct route_state *routes;
	size_t route_count;

	size_t unread; /* entries that are missing above, as their NID could not be read */
	uint32_t first_unread_line;
	struct lnd_error first_unread;
};

/* Leaves it empty. */
void snapshot_free(struct snapshot *snapshot);

/* NULL if there is none. */
const struct ni_state *snapshot_ni(const struct snapshot *snapshot, lnd_nid_t nid);

/* For the readers: a new last entry, of which nothing is known. NULL if there is no memory. */
struct ni_state *snapshot_add_ni(struct snapshot *snapshot);
struct peer_ni_state *snapshot_add_peer_ni(struct snapshot *snapshot);
struct route_state *snapshot_add_route(struct snapshot *snapshot);

/* For the readers: the NID in @text. It is 0 for 0@lo, and for one that is counted as unread. */
lnd_nid_t snapshot_read_nid(struct snapshot *snapshot, const char *text, uint32_t line);

/* Returns 0, or -EINVAL if an entry is unread. */
int snapshot_check_whole(const struct snapshot *snapshot, struct lnd_error *why);

/* Tell each o2ib NI whether its port is active. */
void snapshot_join_ports(struct snapshot *snapshot);

enum tri ni_is_usable(const struct ni_state *ni);

enum ni_trouble {
	NI_TROUBLE_UNKNOWN, /* also for an NI that is not down */
	NI_TROUBLE_LINK,    /* its link or its device has failed */
	NI_TROUBLE_HEALTH,  /* its health fell to 0, and is not full again yet */
	NI_TROUBLE_SILENCE, /* a router has had no ping on its net */
	NI_TROUBLE_STUCK,   /* only its status is left down: LU-20093 */
};

/* `lnetctl net show` does not tell a router, so there a silent net looks stuck. */
enum ni_trouble ni_why_down(const struct ni_state *ni);

#endif
