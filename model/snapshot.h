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
	bool lost_address;  /* from there too: its port is active, and no port has its address */
	char netdev[16];
	struct reading health;
	struct reading credits; /* left; negative while messages wait */
	struct reading max_credits, min_credits;
	struct reading sent_messages, received_messages; /* LNet's counts wrap at 32 bits */
	struct reading drops, timeouts, failures;	 /* the last are sends, less the timeouts */
};

struct peer_ni_state {
	lnd_nid_t nid;
	lnd_nid_t primary; /* the same for all NIs of one peer; 0 if not known */
	uint32_t line;
	enum tri up;
	struct reading health, credits, min_credits, max_credits;
	struct reading queued_bytes; /* of sends that have not completed, with their headers */
	struct reading sent_messages, received_messages, drops, timeouts, failures;
	uint64_t still_ns; /* its queue held sends, and none ended, for this long; else 0 */
};

struct route_state {
	uint32_t net; /* 0 if not known */
	lnd_nid_t gateway;
	uint32_t line;
	enum tri up;
};

struct gateway_state {
	lnd_nid_t nid;
	enum tri up;
};

enum buffer_size { BUFFER_TINY, BUFFER_SMALL, BUFFER_LARGE, BUFFER_SIZES };

/* A router's buffers of one size in one CPU partition. */
struct buffer_state {
	enum buffer_size size;
	uint32_t partition, line;
	struct reading count, free, min_free; /* negative while messages wait */
};

/* Of the whole node, with 0@lo. */
struct lnet_totals {
	struct reading sent_bytes, received_bytes, forwarded_messages, forwarded_bytes, drops;
	struct reading resends, response_timeouts;
};

/* One of an RDMA port's error counters. */
struct counter_state {
	char device[64];
	uint32_t port;
	char name[40];
	uint64_t value;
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
	struct gateway_state *gateways;
	size_t gateway_count;
	struct buffer_state *buffers;
	size_t buffer_count;
	struct counter_state *counters;
	size_t counter_count;
	struct lnet_totals totals;
	enum tri forwards;

	/* Only one that lndtrace took has these. */
	char host[72];
	uint64_t time;
	bool has_ports, has_nis, has_peers, has_routes; /* all of them are listed */
	bool has_still_peers;				/* the queues were read twice */
	struct lnd_error gap;				/* why a part could not be read, or "" */

	size_t unread; /* entries that are missing above, as their NID could not be read */
	uint32_t first_unread_line;
	struct lnd_error first_unread;
};

/* Leaves it empty. */
void snapshot_free(struct snapshot *snapshot);

/* NULL if there is none. */
const struct ni_state *snapshot_ni(const struct snapshot *snapshot, lnd_nid_t nid);

/* Whether sends to it are under way that its count of messages lacks so far. */
static inline bool peer_ni_is_busy(const struct peer_ni_state *peer)
{
	return peer->queued_bytes.value > 0 && peer->credits.value < peer->max_credits.value;
}

bool snapshot_has_busy_peer(const struct snapshot *snapshot);

/* For the readers: a new last entry, of which nothing is known. NULL if there is no memory. */
struct ni_state *snapshot_add_ni(struct snapshot *snapshot);
struct peer_ni_state *snapshot_add_peer_ni(struct snapshot *snapshot);
struct route_state *snapshot_add_route(struct snapshot *snapshot);
struct gateway_state *snapshot_add_gateway(struct snapshot *snapshot);
struct buffer_state *snapshot_add_buffers(struct snapshot *snapshot);
struct counter_state *snapshot_add_counter(struct snapshot *snapshot);
struct rdma_port *snapshot_add_port(struct snapshot *snapshot);

/* For the readers: the NID in @text. It is 0 for 0@lo, and for one that is counted as unread. */
lnd_nid_t snapshot_read_nid(struct snapshot *snapshot, const char *text, uint32_t line);

/* Returns 0, or -EINVAL if an entry is unread or there is a gap. */
int snapshot_check_whole(const struct snapshot *snapshot, struct lnd_error *why);

/* Tell each o2ib NI whether its port is active, and still has its address. */
void snapshot_join_ports(struct snapshot *snapshot);

/* "tiny", "small" or "large". */
const char *buffer_size_name(enum buffer_size size);

enum tri ni_is_usable(const struct ni_state *ni);

enum ni_trouble {
	NI_TROUBLE_UNKNOWN, /* also for an NI that is not down */
	NI_TROUBLE_LINK,    /* its link or its device has failed */
	NI_TROUBLE_ADDRESS, /* its IP address is gone */
	NI_TROUBLE_HEALTH,  /* its health fell to 0, and is not full again yet */
	NI_TROUBLE_SILENCE, /* a router has had no ping on its net */
	NI_TROUBLE_STUCK,   /* only its status is left down: LU-20093 */
};

/* `lnetctl net show` does not tell a router, so there a silent net looks stuck. */
enum ni_trouble ni_why_down(const struct ni_state *ni);

#endif
