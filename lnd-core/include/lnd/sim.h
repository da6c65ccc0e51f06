/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * A simulated RDMA fabric with virtual time. The same seed and the same calls
 * give the same run. One thread uses a fabric and all of its nodes.
 *
 * Nodes run when they have something to do: inside lnd_sim_run(), or inside
 * lnd_node_wait() on any one of them, which runs the others meanwhile.
 */
#ifndef LND_SIM_H
#define LND_SIM_H

#include <lnd/transport.h>

struct lnd_sim;

/* clang-format off */
/* ADAPTER(CONSTANT, name, meaning): what every device of a fabric is like. Append only. */
#define LND_SIM_ADAPTERS(ADAPTER) \
	ADAPTER(IDEAL, "ideal", "does all that verbs allows, as it is asked") \
	ADAPTER(CONNECTX, "connectx", "raises ack_timeout to 16 and waits twice as long; has no SQD state") \
	ADAPTER(BASIC, "basic", "has no memory windows or SQD state, and ignores NAKs after a timeout") \
	ADAPTER(SMALL, "small", "has 300 slots in a queue, so that the depth is lowered")
/* clang-format on */

#define LND_SIM_ADAPTER_CONSTANT(constant, ...) LND_SIM_##constant,
enum lnd_sim_adapter { LND_SIM_ADAPTERS(LND_SIM_ADAPTER_CONSTANT) };

struct lnd_sim_opts {
	size_t sz;
	uint64_t seed;
	uint64_t bits_per_sec; /* of each port, each way; 0 means 10 Gb/s */
	uint64_t latency_ns;   /* one way; 0 means 2 us */
	/*
	 * 0 to 100: the percentage of times that the fabric does what hardware
	 * seldom does. A completion comes after the answer; a message comes
	 * before ESTABLISHED; a CM event is late, twice or after a disconnect.
	 */
	uint64_t disorder;
	uint64_t adapter; /* enum lnd_sim_adapter */
};

/* @opts may be NULL. Returns 0, -EINVAL, -ENOMEM or -E2BIG. */
LND_API int lnd_sim_new(const struct lnd_sim_opts *opts, struct lnd_sim **out,
			struct lnd_error *why);

/* Free its transports first. Timers that remain are dropped. NULL is fine. */
LND_API void lnd_sim_free(struct lnd_sim *sim);

/* A transport for one node; free it with lnd_transport_free(). Returns 0 or -ENOMEM. */
LND_API int lnd_sim_transport_new(struct lnd_sim *sim, struct lnd_transport **out);

struct lnd_sim_port_opts {
	size_t sz;
	const char *device;    /* copied; NULL names it after its first address: "sim-192.0.2.1" */
	lnd_nid_t beside;      /* nonzero: be the next port of this NID's device */
	uint64_t bits_per_sec; /* 0 means the fabric's */
	uint32_t max_slots;    /* in a send or receive queue; 0 means the adapter's, or 1,048,576 */
	uint32_t cq_entries;   /* unpolled completions that overrun an endpoint; 0 means never */
};

/*
 * Describe the port that has @nid's address, before anything uses it. Otherwise
 * it gets a device of its own at first use. A port outlasts its node. Returns 0,
 * -EEXIST, -ENOMEM or -E2BIG.
 */
LND_API int lnd_sim_port_add(struct lnd_sim *sim, lnd_nid_t nid,
			     const struct lnd_sim_port_opts *opts, struct lnd_error *why);

/* Virtual time, which starts at 0. It is every node's clock. */
LND_API uint64_t lnd_sim_now(const struct lnd_sim *sim);

/* The date now, since the epoch. Every fabric starts at the same one. */
LND_API uint64_t lnd_sim_wall(const struct lnd_sim *sim);

/*
 * Run until the time is @until, or lnd_sim_stop(). Returns 0, -EINTR if it was
 * stopped, or -ELOOP, with a violation, if nodes run forever while no time passes.
 */
LND_API int lnd_sim_run(struct lnd_sim *sim, uint64_t until);

/* From a callback: end lnd_sim_run() once that callback's node or timer has returned. */
LND_API void lnd_sim_stop(struct lnd_sim *sim);

/*
 * Call @fn once at time @when, outside every node, so that it may free one.
 * Timers of one time run in the order set. Returns 0 or -ENOMEM.
 */
LND_API int lnd_sim_timer(struct lnd_sim *sim, uint64_t when, void (*fn)(void *ctx), void *ctx);

/*
 * Real faults, which both ends feel. Each returns 0 or -ENOMEM.
 *
 * Pull or plug @nid's cable: nothing passes, and its own node gets the port and link events.
 */
LND_API int lnd_sim_set_link(struct lnd_sim *sim, lnd_nid_t nid, bool up);

/* Silently lose this share, 0 to 1, of what @nid's port sends and receives. */
LND_API int lnd_sim_set_loss(struct lnd_sim *sim, lnd_nid_t nid, double share);

/* Take away @nid's device with all its ports, or bring it back. */
LND_API int lnd_sim_set_present(struct lnd_sim *sim, lnd_nid_t nid, bool present);

/* What has crossed a port, headers not counted. A packet holds up to 4096 bytes. */
struct lnd_sim_counters {
	size_t sz;
	uint64_t sent_packets, sent_bytes;
	uint64_t received_packets, received_bytes;
	uint64_t lost_packets;
};

/* Set @counters->sz first. Returns 0 or -ENODEV. */
LND_API int lnd_sim_counters(struct lnd_sim *sim, lnd_nid_t nid, struct lnd_sim_counters *counters);

/*
 * Say that a node has given these bytes back to their only user. It is a
 * violation if a peer can still write them, or a WRITE still reads them.
 * @tp is from lnd_sim_transport_new().
 */
LND_API void lnd_sim_returned(struct lnd_transport *tp, const void *addr, size_t len);

/* Let @tp play a misbehaving peer: nothing that it does or provokes is a violation. */
LND_API void lnd_sim_excuse(struct lnd_transport *tp);

/*
 * How often a node has broken the transport's rules; @first, which may be NULL,
 * describes the first time. Among them: a send met an empty receive queue, a
 * WRITE missed its sink, a queue overflowed, memory was freed while in use.
 * Leaks are counted when a rail closes and when a transport is freed.
 */
LND_API uint64_t lnd_sim_violations(const struct lnd_sim *sim, struct lnd_error *first);

#endif
