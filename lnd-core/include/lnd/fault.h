/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Faults inside one process: a transport that wraps any other. Give it to
 * lnd_node_new() in the other's place, and use it from the node's thread. The
 * node reports fault-start and fault-end, and marks what they cause as injected.
 * Both have the fault's id as their code. Where lnd_fault_counts_hits() says so,
 * fault-end has a count of the rails, connections or operations that were hit.
 */
#ifndef LND_FAULT_H
#define LND_FAULT_H

#include <lnd/transport.h>

/* clang-format off */
/* FAULT(CONSTANT, name, shape, what @value is or NULL, meaning). Append only. */
#define LND_FAULTS(FAULT) \
	FAULT(PORT_ERR, "port-err", STATE, NULL, "the port reports an error, and port-active at the end; traffic still passes") \
	FAULT(PORT_ACTIVE, "port-active", ONCE, NULL, "the port reports that it is active") \
	FAULT(DEVICE_FATAL, "device-fatal", STATE, NULL, "the device reports a fatal error, and port-active at the end") \
	FAULT(FLAP, "flap", STATE, NULL, "port-err and port-active in turn, one each delay (100 ms)") \
	FAULT(LID_CHANGE, "lid-change", ONCE, NULL, "the port reports a new LID") \
	FAULT(PKEY_CHANGE, "pkey-change", ONCE, NULL, "the port reports a new P_Key table") \
	FAULT(SM_CHANGE, "sm-change", ONCE, NULL, "the port reports a new subnet manager") \
	FAULT(GID_CHANGE, "gid-change", ONCE, NULL, "the port reports a new GID table") \
	FAULT(CLIENT_REREGISTER, "client-reregister", ONCE, NULL, "the subnet manager asks clients to register again") \
	FAULT(DEVICE_EVENT, "device-event", ONCE, "the event's number (99)", "the device reports any event, known or not") \
	FAULT(LINK_DOWN, "link-down", STATE, NULL, "the network interface reports no link, with no event from the device") \
	FAULT(ADDR_LOST, "addr-lost", STATE, NULL, "the network interface loses its address") \
	FAULT(ADDR_MOVE, "addr-move", STATE, NULL, "the address moves to another device, as in a bond, and back at the end") \
	FAULT(RESET, "reset", STATE, NULL, "the device is reset, and cannot be opened meanwhile") \
	FAULT(REMOVE, "remove", STATE, NULL, "the device is removed, and returns at the end") \
	FAULT(QP_ERROR, "qp-error", ONCE, NULL, "queue pairs report a fatal error, and flush") \
	FAULT(CQ_ERROR, "cq-error", ONCE, NULL, "completion queues report an overrun, and their queue pairs flush") \
	FAULT(DISCONNECT, "disconnect", ONCE, NULL, "connections are closed as if by the peer") \
	FAULT(CM_EVENT, "cm-event", ONCE, "established, rejected, addr-error, route-error, unreachable, connect-error, disconnected or timewait-exit (unreachable)", "connections get a connection manager's event, whatever their state") \
	FAULT(REJECT, "reject", EACH, "a reject reason (no-resources)", "requests from peers are rejected") \
	FAULT(BLACKHOLE, "blackhole", STATE, NULL, "nothing is sent or received, and nothing says so") \
	FAULT(DELAY, "delay", EACH, NULL, "sends leave late, by the delay (10 ms)") \
	FAULT(WITHHOLD_CREDITS, "withhold-credits", STATE, NULL, "credits that peers return are kept from the node until the end") \
	FAULT(EXCESS_CREDITS, "excess-credits", EACH, "how many more (255)", "messages from peers return too many credits") \
	FAULT(CORRUPT_HEADER, "corrupt-header", EACH, "magic, version, type, length, checksum, source, destination or incarnation (magic)", "messages from peers have a bad header") \
	FAULT(FAIL_ALLOC, "fail-alloc", EACH, NULL, "allocations of memory fail, whatever the target") \
	FAULT(FAIL_REGISTER, "fail-register", EACH, NULL, "registrations and new keys fail") \
	FAULT(HOLD_COMPLETIONS, "hold-completions", STATE, NULL, "sends arrive, but complete only at the end") \
	FAULT(HOLD_CONNECT, "hold-connect", STATE, NULL, "the node's own requests leave only at the end") \
	FAULT(SMALL_DEVICE, "small-device", STATE, "the most work requests in a queue (1024)", "new queue pairs must be small") \
	FAULT(RESTART, "restart", OWNER, NULL, "the node is freed, and made anew at the end") \
	FAULT(SLOW_START, "slow-start", OWNER, NULL, "the node is not ready, and rejects requests as too-early") \
	FAULT(DROP, "drop", EACH, "a health error, for the kernel's LNet only: local-interrupt, local-dropped, local-aborted, local-no-route, local-error, local-timeout, remote-error, remote-dropped, remote-timeout or network-timeout (none)", "LNet drops messages from peers; with a health error, sends fail with that instead")

/* The values of drop, which are LNet's health statuses from 1 up. */
#define LND_FAULT_HEALTH_ERRORS(ERROR) \
	ERROR(1, "local-interrupt") ERROR(2, "local-dropped") ERROR(3, "local-aborted") \
	ERROR(4, "local-no-route") ERROR(5, "local-error") ERROR(6, "local-timeout") \
	ERROR(7, "remote-error") ERROR(8, "remote-dropped") ERROR(9, "remote-timeout") \
	ERROR(10, "network-timeout")
/* clang-format on */

#define LND_FAULT_CONSTANT(constant, ...) LND_FAULT_##constant,
enum lnd_fault_kind { LND_FAULT_NONE, LND_FAULTS(LND_FAULT_CONSTANT) };

enum lnd_fault_shape {
	LND_SHAPE_ONCE,	 /* happens in an instant */
	LND_SHAPE_STATE, /* lasts for its duration */
	LND_SHAPE_EACH,	 /* for its duration, hits operations one by one */
	/*
	 * Is only triggered and reported. The node's owner acts on the events,
	 * with lnd_node_set_ready() or, outside the handler, lnd_node_free().
	 */
	LND_SHAPE_OWNER,
};

struct lnd_fault_info {
	enum lnd_fault_kind kind;
	enum lnd_fault_shape shape;
	const char *name;
	const char *value; /* what it may be, and (its default); NULL if it takes none */
	const char *meaning;
};

/* Whether the fault has no effect until it meets something, which is then counted. */
static inline bool lnd_fault_counts_hits(const struct lnd_fault_info *info)
{
	return info->shape == LND_SHAPE_ONCE || info->shape == LND_SHAPE_EACH ||
	       info->kind == LND_FAULT_WITHHOLD_CREDITS ||
	       info->kind == LND_FAULT_HOLD_COMPLETIONS || info->kind == LND_FAULT_HOLD_CONNECT ||
	       info->kind == LND_FAULT_SMALL_DEVICE || info->kind == LND_FAULT_SLOW_START;
}

/* Walk the table, or look a name up. Both return NULL when there is no such row. */
LND_API const struct lnd_fault_info *lnd_fault_at(size_t index);
LND_API const struct lnd_fault_info *lnd_fault_named(const char *name);

/*
 * Walk the names of occasions, to NULL: the message types such as "PUT_ACK";
 * "message" for any; "LNET_PUT", "LNET_GET", "LNET_ACK" and "LNET_REPLY";
 * "connect", "request" and "established".
 */
LND_API const char *lnd_fault_occasion_at(size_t index);

struct lnd_fault {
	size_t sz;
	enum lnd_fault_kind kind;
	uint32_t direction; /* nonzero: @upon counts only messages sent, or received */
	lnd_nid_t nid;	    /* the NI, and so the port or device; 0 means all */
	lnd_nid_t peer;	    /* nonzero: only connections with this NID */
	const char *value;  /* see the table; read during the call; NULL means the default */
	uint64_t delay_ns;  /* of delay and flap */

	/* It starts @after_ns from now or, with @upon, at the @nth such occasion after that. */
	uint64_t after_ns;
	const char *upon; /* read during the call */
	uint64_t nth;	  /* 0 means the first */
	/* That each occasion counts or, without @upon, that each operation is hit. 0 means 1. */
	double probability;
	uint64_t repeat; /* with @upon: times that it is armed again once it has ended */

	/* It ends at the first of these that is set, or at lnd_fault_clear(). */
	uint64_t duration_ns;
	uint64_t count; /* of operations hit */
};

struct lnd_fault_opts {
	size_t sz;
	uint64_t seed; /* for probabilities */
};

/*
 * Wrap @inner, which must outlive the result; free each with
 * lnd_transport_free(). @opts may be NULL. Returns 0, -ENOMEM or -E2BIG.
 */
LND_API int lnd_fault_transport_new(struct lnd_transport *inner, const struct lnd_fault_opts *opts,
				    struct lnd_transport **out, struct lnd_error *why);

/* Whether @fault makes sense. Returns 0, -EINVAL or -E2BIG. */
LND_API int lnd_fault_check(const struct lnd_fault *fault, struct lnd_error *why);

/*
 * Arm a fault. One that is due takes hold at once, even before there is a node;
 * its events come with the node's next progress. Returns a positive id, -ENOMEM,
 * -EOPNOTSUPP for a drop with a health error, or as lnd_fault_check() does.
 */
LND_API int lnd_fault_add(struct lnd_transport *tp, const struct lnd_fault *fault,
			  struct lnd_error *why);

/* What fault @id has hit since it started; 0 once it has ended. */
LND_API uint64_t lnd_fault_hits(struct lnd_transport *tp, int id);

/* End or disarm fault @id, or with 0 all of them. Returns how many there were. */
LND_API int lnd_fault_clear(struct lnd_transport *tp, int id);

#endif
