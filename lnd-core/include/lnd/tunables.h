/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's settings, under ko2iblnd's and LNet's names, and the handshake that they give. */
#ifndef LND_TUNABLES_H
#define LND_TUNABLES_H

#include <lnd/wire.h>

/* clang-format off */
/* TUNABLE(name, default, least, most, meaning). Append only. */
#define LND_TUNABLES(TUNABLE) LND_FIRST_TUNABLES(TUNABLE) LND_LATER_TUNABLES(TUNABLE)
#define LND_FIRST_TUNABLES(TUNABLE) \
	TUNABLE(service, 987, 1, 65535, "port that both ends listen on") \
	TUNABLE(cksum, 0, 0, 1, "send checksums") \
	TUNABLE(timeout, 50, 0, 3600, "seconds that a message may wait; 0 derives it from lnet_transaction_timeout") \
	TUNABLE(conns_per_peer, 1, 1, 127, "connections dialled to each peer NI") \
	TUNABLE(ntx, 512, 8, 1048576, "bound on an NI's send descriptors") \
	TUNABLE(credits, 256, 8, 1048576, "sends in flight on an NI") \
	TUNABLE(peer_credits, 8, 8, 255, "the queue depth offered, and the most accepted") \
	TUNABLE(peer_credits_hiw, 0, 0, 254, "credits owed at which a NOOP returns them; 0 is half of peer_credits") \
	TUNABLE(concurrent_sends, 0, 0, 510, "uncompleted sends on a connection; 0 is peer_credits") \
	TUNABLE(retry_count, 5, 0, 7, "retransmissions before a queue pair fails") \
	TUNABLE(rnr_retry_count, 6, 0, 7, "retransmissions to a receiver that is not ready") \
	TUNABLE(keepalive, 100, 0, 86400, "seconds of silence before a NOOP; 0 is never") \
	TUNABLE(map_on_demand, 1, 0, 256, "0 makes the fragment count fixed") \
	TUNABLE(fmr_pool_size, 512, 2, 1048576, "bound on an NI's keys for sinks") \
	TUNABLE(dev_failover, 1, 0, 1, "follow an address that moves to another device") \
	TUNABLE(require_privileged_port, 0, 0, 1, "refuse requests from ports above 1023") \
	TUNABLE(use_privileged_port, 1, 0, 1, "dial from a port under 1024, where permitted") \
	TUNABLE(tos, -1, -1, 255, "type of service; -1 leaves it unset") \
	TUNABLE(lnet_health_sensitivity, 100, 0, 1000, "health lost by a failure; 0 turns health and resends off") \
	TUNABLE(lnet_retry_count, 2, 0, 63, "resends of one operation after failures that lower health") \
	TUNABLE(lnet_transaction_timeout, 150, 1, 3600, "seconds until an operation fails") \
	TUNABLE(lnet_recovery_limit, 0, 0, 86400, "seconds of recovery pings to a peer NI; 0 is no limit") \
	TUNABLE(lnet_max_recovery_ping_interval, 900, 1, 86400, "most seconds between recovery pings") \
	TUNABLE(lnet_peer_discovery_disabled, 0, 0, 1, "learn nothing from peers; this turns exactly-once resends off") \
	TUNABLE(max_frags, 0, 0, 257, "fragments offered and accepted; 0 offers 256 and accepts 257") \
	TUNABLE(version, 2, 1, 2, "highest o2ib protocol version spoken") \
	TUNABLE(race, 0, 0, 1, "when both ends dial: accept (0), or reject as the kernel does (1)") \
	TUNABLE(push, 1, 0, 1, "tell peers of our NIs and their state") \
	TUNABLE(swap_bytes, 0, 0, 1, "send in the other byte order, to test a peer") \
	TUNABLE(ack_timeout, 16, 0, 31, "4.096 us x 2^n for each retransmission while another rail could take over; 0 keeps the long timeout, and probes nothing") \
	TUNABLE(probe_ms, 50, 1, 60000, "silence on a connection that owes an answer before it is probed") \
	TUNABLE(recovery_ms, 250, 1, 60000, "wait for the first recovery ping; it doubles") \
	TUNABLE(flap_hold_ms, 250, 0, 60000, "hold on an NI that flaps again; it doubles") \
	TUNABLE(pool_idle, 300, 1, 86400, "seconds that unused pool memory is kept") \
	TUNABLE(max_peers, 131072, 1, 16777216, "bound on known peer NIs") \
	TUNABLE(max_ops, 65536, 8, 16777216, "bound on operations in progress") \
	TUNABLE(spin_us, 50, 0, 1000000, "how long lnd_node_wait() polls before it sleeps")
#define LND_LATER_TUNABLES(TUNABLE) \
	TUNABLE(answer_store, 268435456, 0, 2147483647, "bytes of small GETs' answers kept for duplicates before more are slowed") \
	TUNABLE(silence_ms, 840, 14, 60000, "silence of a peer's device after which a connection is given up, if the peer answers on another") \
	TUNABLE(alive_router_check_interval, 60, 0, 86400, "seconds between pings of a live gateway; 0 pings it only when in doubt") \
	TUNABLE(avoid_asym_router_failure, 1, 0, 1, "take a route down if its gateway has no NI up on the far net") \
	TUNABLE(small_router_buffers, 0, 0, 2147483647, "messages of up to 3976 bytes that a router holds; 0 is 16384") \
	TUNABLE(large_router_buffers, 0, 0, 2147483647, "larger ones, in 1 MiB each; 0 is 1024")
/* clang-format on */

#define LND_TUNABLE_MEMBER(name, ...) int32_t name;

/* Unlike other options, zero is a value here: start from lnd_tunables_init(). */
struct lnd_tunables {
	size_t sz;
	LND_FIRST_TUNABLES(LND_TUNABLE_MEMBER)
	int32_t padding; /* a caller whose struct ends here may leave anything in it */
	LND_LATER_TUNABLES(LND_TUNABLE_MEMBER)
};

/* Set every default. @sz is sizeof(*tunables). */
LND_API void lnd_tunables_init(struct lnd_tunables *tunables, size_t sz);

/*
 * Set one from text: a number, a boolean's usual spellings, or for race
 * "accept" or "kernel". Returns 0, -ENOENT for the name or -ERANGE for the value.
 */
LND_API int lnd_tunables_set(struct lnd_tunables *tunables, const char *name, const char *value,
			     struct lnd_error *why);

/* Check every range, and those that depend on another tunable. Returns 0 or -ERANGE. */
LND_API int lnd_tunables_check(const struct lnd_tunables *tunables, struct lnd_error *why);

struct lnd_tunable_info {
	const char *name, *meaning;
	int32_t initial, least, most;
	uint32_t offset; /* in struct lnd_tunables */
};

/* Walk the table: NULL past the last row. */
LND_API const struct lnd_tunable_info *lnd_tunable_at(size_t index);

/* What one end brings to a handshake. */
struct lnd_limits {
	uint16_t version; /* the highest spoken, 1 or 2 */
	uint16_t queue_depth;
	uint16_t offer_frags, max_frags;
	bool fixed_frags; /* takes no other fragment count */
};

struct lnd_offer {
	uint16_t version, queue_depth, max_frags;
};

#define LND_HANDSHAKE_REJECTS 4

struct lnd_handshake {
	bool connects;
	struct lnd_offer first, last; /* the last is what was agreed, if it connects */
	uint32_t reject_count;
	enum lnd_reason rejects[LND_HANDSHAKE_REJECTS];
};

LND_API void lnd_limits_of(const struct lnd_tunables *tunables, struct lnd_limits *limits);

/* Play the handshake through, with the decisions that a live node makes. */
LND_API void lnd_negotiate(const struct lnd_limits *dialler, const struct lnd_limits *listener,
			   struct lnd_handshake *out);

#endif
