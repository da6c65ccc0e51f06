/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What events add up to: hosts with their ports, NIs and peers. "top" and "export" both show it.
 * Every table has a bound, past which things are counted together. A counter [2] is indexed by
 * whether the event was injected.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/echo.h"
#include "model/faults.h"
#include "model/snapshot.h"
#include "util/table.h"

#define MODEL_MAX_HOSTS	      1024
#define MODEL_MAX_RAILS	      4096 /* NIs and ports, of all hosts */
#define MODEL_MAX_HOST_RAILS  256
#define MODEL_MAX_PEERS	      131072
#define MODEL_MAX_STALLS      65536
#define MODEL_MAX_ROUTES      65536
#define MODEL_MAX_HOOKS	      64
#define MODEL_MAX_FAULT_KINDS 64
#define MODEL_MAX_POOLS	      4
#define MODEL_MAX_SENDERS     4 /* processes that use one NID at once */
#define HISTOGRAM_BOUNDS      12

#define EVENT_CHARS(key)		    sizeof(((struct lnd_event *)0)->key)
#define LAST_DEVICE_KIND		    LND_EV_ADDR_CHANGE
#define REASON_SLOT(number, constant, name) REASON_SLOT_##constant,
enum { LND_REJECT_REASONS(REASON_SLOT) REASON_SLOTS };

enum handshake { HANDSHAKE_ESTABLISHED, HANDSHAKE_REJECTED, HANDSHAKE_FAILED, HANDSHAKE_RESULTS };
enum flow { FLOW_SENT, FLOW_RECEIVED, FLOWS };
enum op_kind { OP_PUT, OP_GET, OP_REPLY, OP_ACK, OP_KINDS }; /* liblnd has the first two */
extern const char *const op_kind_names[OP_KINDS];

/* The kernel and liblnd may both report a connection, so each has its own count. */
enum witness { WITNESS_KERNEL, WITNESS_OTHER, WITNESSES };

/* The kinds that count as an NI's errors, in the order of struct ni's @errors. */
#define ERROR_KINDS 8
extern const enum lnd_event_kind error_kinds[ERROR_KINDS];

/* Inclusive upper bounds, up to the first 0. */
extern const uint64_t handshake_bounds[HISTOGRAM_BOUNDS + 1];
extern const uint64_t recovery_bounds[HISTOGRAM_BOUNDS + 1];
extern const uint64_t latency_bounds[HISTOGRAM_BOUNDS + 1];
extern const uint64_t size_bounds[HISTOGRAM_BOUNDS + 1];

struct histogram {
	uint64_t counts[HISTOGRAM_BOUNDS + 1]; /* not cumulative; the last used is the overflow */
	uint64_t sum;
};

/* One of the kernel's counters, carried on past its wrapping and its resets. */
struct tally {
	bool known;
	uint64_t last, total;
};

/* What surveys have told of an NI or a peer NI of the kernel's. */
struct kernel_counts {
	uint64_t moment; /* of the last; 0 if that did not find it */
	struct tally messages[FLOWS], drops, timeouts, failures;
	struct reading min_credits, max_credits, messages_per_second;
	uint64_t watched_since; /* every survey since has counted its messages; or 0 */
	uint64_t last_message;	/* when its counts last rose */
	uint64_t busy_since;	/* it has had sends in flight, and none has completed; or 0 */
};

/* What --ops has summed for an NI or a peer. */
struct op_counts {
	bool in_kernel; /* only then are the next three counted */
	uint64_t bytes[FLOWS], failed, resent;
	struct {
		uint64_t moment, count, latency_ns, bytes;
	} latest; /* of the last report, which covers a second */
};

/* Messages to a peer through one NI that have waited too long, while they do. */
struct stall {
	struct peer *peer; /* these two are its key */
	struct ni *ni;
	struct stall *next; /* of the same peer */
	char cause[EVENT_CHARS(cause)];
	uint64_t since, count;
};

struct route {
	const struct host *host; /* these three are its key */
	lnd_nid_t gateway;
	uint64_t net;
	struct route *next;
	struct reading up;
	uint64_t changed, surveyed, downs;
};

/* With @port 0, the device as a whole. */
struct port {
	struct port *next;
	char device[EVENT_CHARS(device)];
	char netdev[EVENT_CHARS(netdev)];
	uint32_t port;
	struct reading up;
	uint64_t changed; /* when @up last did */
	uint64_t events[LAST_DEVICE_KIND + 1][2];
	struct tally errors; /* the sum of its error counters */
	uint64_t last_error; /* when that last rose */
};

struct pool {
	char name[EVENT_CHARS(name)];
	struct reading size, in_use, limit;
	uint64_t exhaustions[2];
};

struct totals {
	uint64_t messages[FLOWS], bytes[FLOWS], stalls, stall_ns;
};

/* A process's, or the kernel's, last running totals, from which their growth is known. */
struct sender {
	bool present;
	uint32_t pid; /* 0 is the kernel */
	uint64_t moment;
	uint64_t bytes_per_second;
	struct totals totals;
};

/* With @nid 0, whatever names no local NID or is beyond the bounds. */
struct ni {
	struct ni *next;
	lnd_nid_t nid;
	char device[EVENT_CHARS(device)];
	uint32_t port;
	uint32_t pid; /* the liblnd process that last spoke of it */
	bool in_kernel;
	bool in_liblnd;
	bool has_bytes; /* the kernel's LNet counts only messages */
	bool has_ops;

	struct reading up, health, credits;
	uint64_t changed;	 /* when @up last did */
	bool outage_is_injected; /* of the present outage, or the last */
	bool outage_had_fault;
	enum ni_trouble why_down;
	uint64_t last_error;
	uint64_t stalled_messages; /* in all its stalls */
	struct kernel_counts kernel;
	struct op_counts ops;
	uint64_t connections[WITNESSES];

	uint64_t downs[2], failovers[2], resends[2], starvations[2];
	uint64_t stalls[2], completion_errors[2];
	uint64_t handshakes[HANDSHAKE_RESULTS][2];
	uint64_t disconnects[2][2];		 /* by whether there was an error */
	uint64_t rejects[REASON_SLOTS][3][2][2]; /* by direction, or 0; by whether harmful */
	uint64_t errors[ERROR_KINDS][2];
	struct histogram handshake_ns, recovery_ns[2];
	struct histogram latency_ns[OP_KINDS], credit_wait_ns[OP_KINDS], op_bytes[OP_KINDS];
	struct totals totals;
	struct sender senders[MODEL_MAX_SENDERS];
	struct pool pools[MODEL_MAX_POOLS];
};

enum peer_count {
	PEER_REJECTS,
	PEER_ERRORS,
	PEER_STARVATIONS,
	PEER_DISCONNECTS,
	PEER_STALLS,
	PEER_COMPLETION_ERRORS,
	PEER_COUNTS
};

/* With @nid 0, what happened to peers while they were not listed. */
struct peer {
	const struct host *host; /* these two are its key */
	lnd_nid_t nid;
	struct peer *next;
	struct nid_text name;
	uint32_t pid;
	bool listed; /* it has series of its own */
	bool in_liblnd;
	bool has_connected;
	struct reading up, health, queue_depth, credits, queued_bytes, gateway_up;
	uint64_t connections[WITNESSES];
	uint64_t counts[PEER_COUNTS];
	uint64_t last_error;
	lnd_nid_t primary;	    /* 0 if not known */
	uint64_t last_rail_message; /* of a primary: the last message on any of the peer's NIs */
	uint64_t last_told_down;
	enum lnd_reason last_reject;
	struct stall *stalls;
	struct kernel_counts kernel;
	struct op_counts ops;
	struct histogram latency_ns;
};

/* Of the kernel's LNet as a whole. */
struct lnet {
	uint64_t moment; /* of the last survey that found it */
	struct tally bytes[FLOWS], forwarded_messages, forwarded_bytes;
	struct tally drops, resends, response_timeouts;
	struct reading forwards, bytes_per_second;
	struct buffer_state *buffers;
	size_t buffer_count;
};

struct hook {
	char name[EVENT_CHARS(name)];
	char module[32];
	bool attached;
};

struct fault_count {
	char name[EVENT_CHARS(fault)];
	uint64_t started;
};

struct host {
	struct host *next;
	char name[EVENT_CHARS(host)];
	size_t rails;
	struct port *ports; /* the first of each list is the nameless one */
	struct ni *nis;
	struct peer *peers;
	struct route *routes;
	struct lnet lnet;
	bool is_traced;			    /* events would tell what happens to it */
	bool sees_stalls, sees_completions; /* their hooks are attached */
	bool has_peers;			    /* the last survey listed them */
	bool lacks_peers, lacks_routes;	    /* it could not read them all */
	struct reading lnet_unread;	    /* that, or its NIs; not known without an LNet */
	uint64_t events, lost, blind_ns, peer_overflow;
	struct hook hooks[MODEL_MAX_HOOKS];
	struct fault_count faults[MODEL_MAX_FAULT_KINDS];
};

struct model {
	uint64_t now; /* the last event's moment, unless a clock sets it */
	size_t host_count, rails;
	struct host *hosts;
	struct host *recent_host;
	size_t listed_peers, max_listed_peers;
	struct table peers, stalls, routes;
	struct table echoes;
	struct faults faults;
};

/* The first @max_listed_peers are listed. NULL if there is no memory. */
struct model *model_new(size_t max_listed_peers);
void model_free(struct model *model);

void model_apply(struct model *model, const struct lnd_event *ev);

/* Find or add. A host is NULL if there is no memory; the others fall back on the nameless one. */
struct host *model_host(struct model *model, const char *name);
struct port *model_port(struct model *model, struct host *host, const char *device, uint32_t port);
struct ni *model_ni(struct model *model, struct host *host, lnd_nid_t nid);
struct peer *model_peer(struct model *model, struct host *host, lnd_nid_t nid);

/* NULL past the bound. */
struct route *model_route(struct model *model, struct host *host, uint32_t net, lnd_nid_t gateway);
void route_set_up(struct route *route, bool up, uint64_t moment);

/* End @peer's stalls that began before @moment: the one on @ni or, if that is NULL, all. */
void peer_end_stalls(struct model *model, struct peer *peer, const struct ni *ni, uint64_t moment);

/* NULL if @host has none such. */
struct ni *host_find_ni(const struct host *host, lnd_nid_t nid);
struct peer *model_find_peer(const struct model *model, const struct host *host, lnd_nid_t nid);

/* Whether connections of this NI or peer would be seen, so that a count of 0 means none. */
static inline bool sees_connections(const struct host *host, lnd_nid_t nid, bool in_liblnd)
{
	return in_liblnd || (host->is_traced && (!nid || nid_is_o2ib(nid)));
}

static inline bool sees_completions(const struct host *host, lnd_nid_t nid)
{
	return host->sees_completions && (!nid || nid_is_o2ib(nid));
}

/* The kernel's older connections are not seen, so until one comes their number is not known. */
static inline bool ni_knows_connections(const struct ni *ni)
{
	return ni->in_liblnd || ni->handshakes[HANDSHAKE_ESTABLISHED][0] ||
	       ni->handshakes[HANDSHAKE_ESTABLISHED][1];
}

/* @module may be NULL. */
void host_set_hook(struct host *host, const char *name, const char *module, bool attached);
void host_count_fault(struct host *host, const char *name, uint64_t count);

/* Record a change of state as a flap or a recovery. An @outage_ns of 0 means: work it out. */
void ni_set_up(struct model *model, const struct host *host, struct ni *ni, bool up, bool injected,
	       uint64_t outage_ns);

/* Add to @ni what process @pid's running totals have grown by. */
void ni_add_totals(struct ni *ni, uint32_t pid, const struct totals *totals, uint64_t moment);

bool ni_is_under_fault(const struct model *model, const struct host *host, const struct ni *ni);

/* Whether @ni is down because of a fault of ours that should still be in force. */
bool ni_is_injected(const struct model *model, const struct host *host, const struct ni *ni);

void histogram_add(struct histogram *histogram, const uint64_t *bounds, uint64_t value,
		   uint64_t count);

static inline uint64_t connections_of(const uint64_t seen[WITNESSES])
{
	return seen[WITNESS_KERNEL] > seen[WITNESS_OTHER] ? seen[WITNESS_KERNEL] :
							    seen[WITNESS_OTHER];
}

#endif
