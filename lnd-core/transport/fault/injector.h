/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The fault transport's objects, shared by its files. */
#ifndef FAULT_INJECTOR_H
#define FAULT_INJECTOR_H

#include "lnd-core/src/base/common.h"

#include <lnd/fault.h>
#include <lnd/wire.h>
#include <sys/queue.h>

#define FAULT_BIT(kind) (1ULL << (kind))

/* A message's own occasion is its type; these follow. */
enum fault_occasion {
	UPON_LNET = 0x100, /* plus an enum lnd_lnet_type */
	UPON_MESSAGE = 0x110,
	UPON_CONNECT,
	UPON_REQUEST,
	UPON_ESTABLISHED,
};

enum fault_corruption {
	CORRUPT_MAGIC,
	CORRUPT_VERSION,
	CORRUPT_TYPE,
	CORRUPT_LENGTH,
	CORRUPT_CHECKSUM,
	CORRUPT_SOURCE,
	CORRUPT_DESTINATION,
	CORRUPT_INCARNATION,
};

enum fault_state { FAULT_WAITING, FAULT_WATCHING, FAULT_ACTIVE, FAULT_DONE };

struct fault {
	struct fault *next;
	struct lnd_fault spec; /* without its strings, which become @value and @upon */
	const struct lnd_fault_info *info;
	uint32_t value, upon;
	int id;
	enum fault_state state;
	uint64_t due, ends; /* of its next step, and of the whole */
	uint64_t seen, hits;
	bool standby;	/* it struck the device that the address had moved to */
	bool port_down; /* of a port-err, device-fatal or flap */
};

/* It outlasts rail_close(), so that faults on its device still know it. */
struct fault_rail {
	struct fault_rail *next;
	struct lnd_rail *inner; /* NULL while closed */
	void *owner;
	lnd_nid_t nid;
	struct lnd_rail_state place;
	bool standby;
};

/* An event that is queued for the node, or held back. */
struct fault_event {
	STAILQ_ENTRY(fault_event) link;
	struct lnd_tp_event event;
	const void *about; /* the endpoint or rail */
	uint64_t data[];   /* of an event that we made up */
};
STAILQ_HEAD(fault_events, fault_event);

/* A send, a probe (which has no message) or a revoke (which has a key) that is held back. */
struct fault_post {
	STAILQ_ENTRY(fault_post) link;
	uint64_t due;
	struct lnd_key *key;
	struct lnd_send send;
	struct lnd_write writes[];
};

struct fault_receive {
	void *tag, *buffer;
};

struct fault_ep {
	TAILQ_ENTRY(fault_ep) link;
	struct lnd_ep *inner;
	struct fault_rail *rail;
	struct lnd_ep_req req;
	lnd_nid_t peer;
	bool connected;
	bool swallowed; /* it only keeps a peer's request unanswered; the node knows nothing */
	bool closing;	/* the node has disconnected it */
	bool broken;	/* we have disconnected it, and complete its posts ourselves */
	bool inner_drained, drained;
	int broken_status;

	bool dial_held;
	uint8_t dial[LND_CONN_MSG_LEN];
	size_t dial_len;
	STAILQ_HEAD(, fault_post) posts;
	struct fault_events held;
	uint64_t gives_up;	/* when retries into a blackhole run out; 0 if none are under way */
	uint64_t peer_gives_up; /* the same, for the peer's node, if it has another rail */

	/* Withheld credits go back in a NOOP, made from the last header in a receive kept aside. */
	uint32_t withheld;
	uint8_t header[LND_HEADER_LEN];
	struct fault_receive spare;
	bool holds_messages;

	uint32_t first_receive, receive_count;
	struct fault_receive receives[];
};

#define FAULT_BATCH 32

struct injector {
	struct lnd_transport tp;
	struct lnd_transport_ops ops;
	struct lnd_transport *inner;
	uint64_t dice;
	struct fault *faults;
	int last_id;
	uint64_t active;   /* a FAULT_BIT for each kind */
	bool watching;	   /* some fault awaits an occasion */
	uint64_t next_due; /* of any fault or endpoint */
	struct fault_rail *rails;
	TAILQ_HEAD(, fault_ep) eps;
	uint32_t swallowed;
	struct fault_events queue, lent;
	struct {
		struct lnd_request *request;
		lnd_nid_t peer;
	} requests[FAULT_BATCH]; /* of the last poll */
	uint32_t request_count;
};

static inline struct injector *injector_of(struct lnd_transport *tp)
{
	return OWNER(tp, struct injector, tp);
}

/* Call an operation of the wrapped transport. */
#define INNER(in, op, ...) (in)->inner->ops->op((in)->inner, ##__VA_ARGS__)

static inline void fault_wake_at(struct injector *in, uint64_t when)
{
	in->next_due = MIN(in->next_due, when);
}

/* table.c */
int fault_read(struct fault *fault, const struct lnd_fault *given, struct lnd_error *why);

/* schedule.c */
/* Start and end what is due. */
void fault_tick(struct injector *in);
/* Something happened that may trigger a fault. */
void fault_occasion(struct injector *in, uint32_t occasion, enum lnd_direction direction,
		    const struct fault_rail *rail, lnd_nid_t peer);
/* Whether @fault is aimed at @rail, and at @peer unless that is 0. No @rail matches any. */
bool fault_covers(const struct injector *in, const struct fault *fault,
		  const struct fault_rail *rail, lnd_nid_t peer);
bool fault_shares_device(const struct injector *in, const struct fault *fault,
			 const struct fault_rail *rail);
/* An active fault of @kind that covers them, or NULL. Finding one of shape EACH is a hit. */
struct fault *fault_search(struct injector *in, enum lnd_fault_kind kind,
			   const struct fault_rail *rail, lnd_nid_t peer);
/* For the other shapes: each active fault of @kind that covers them has hit something. */
void fault_count_hit(struct injector *in, enum lnd_fault_kind kind, const struct fault_rail *rail,
		     lnd_nid_t peer);

static inline struct fault *fault_find(struct injector *in, enum lnd_fault_kind kind,
				       const struct fault_rail *rail, lnd_nid_t peer)
{
	return unlikely(in->active & FAULT_BIT(kind)) ? fault_search(in, kind, rail, peer) : NULL;
}

static inline struct fault *fault_on(struct injector *in, enum lnd_fault_kind kind,
				     const struct fault_ep *ep)
{
	return fault_find(in, kind, ep->rail, ep->peer);
}

/* wrapper.c */
bool fault_is_injector(const struct lnd_transport *tp);
/* Add a copy of @event to @list. With @keep_data, its data is copied too. */
void fault_push(struct fault_events *list, const void *about, const struct lnd_tp_event *event,
		bool keep_data);
void fault_note(struct injector *in, struct lnd_event *ev);
void fault_drop_events(struct injector *in, const void *about);
void fault_free_events(struct fault_events *list);

/* device.c */
struct fault_rail *fault_rail_named(const struct injector *in, lnd_nid_t nid);
/* Tell the rails of a fault that begins or ends. */
void fault_strike_rails(struct injector *in, struct fault *fault, bool begins);
int fault_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		    struct lnd_rail **out, struct lnd_error *why);
int fault_rail_query(struct lnd_transport *tp, struct lnd_rail *handle,
		     struct lnd_rail_state *state);
void fault_rail_close(struct lnd_transport *tp, struct lnd_rail *handle, bool broken);

/* connection.c */
void fault_strike_eps(struct injector *in, struct fault *fault);
/* Returns whether the node is to see the request. */
bool fault_filter_request(struct injector *in, struct fault_rail *rail, struct lnd_tp_event *event);
int fault_ep_open(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_request *request,
		  const struct lnd_ep_req *req, struct lnd_ep **out);
int fault_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		  size_t len);
int fault_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len);
void fault_disconnect(struct lnd_transport *tp, struct lnd_ep *handle);
void fault_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle);

/* holding.c */
/* Queue an event that we made up for @ep's owner. */
void fault_tell(struct injector *in, struct fault_ep *ep, struct lnd_tp_event event);
/* Fail the queue pair. The first post that is held completes with @status. */
void fault_break(struct injector *in, struct fault_ep *ep, int status);
bool fault_holds_dial(struct injector *in, const struct fault_ep *ep);
/* Let go of whatever no fault holds any longer. */
void fault_settle(struct injector *in, struct fault_ep *ep);
/* Returns whether the node is to see the event now. */
bool fault_filter_ep(struct injector *in, struct fault_ep *ep, struct lnd_tp_event *event);
int fault_revoke(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key, void *tag);
int fault_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	       struct lnd_mr *mr, void *tag);
int fault_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send);
int fault_probe(struct lnd_transport *tp, struct lnd_ep *handle, void *tag);

/* message.c */
void fault_see_message(struct injector *in, struct fault_ep *ep, const struct lnd_msg *msg,
		       uint32_t len, enum lnd_direction direction);
/* Alter a received message as the active faults ask. Returns whether any did. */
bool fault_tamper(struct injector *in, struct fault_ep *ep, struct lnd_msg *msg);
void fault_return_credits(struct injector *in, struct fault_ep *ep);
/* The private data that rejects @request for @reason. */
struct lnd_reject fault_forge_reject(enum lnd_reason reason, const void *request, size_t len);
/* Report it, since the node never saw the request. */
void fault_note_reject(struct injector *in, const struct fault_rail *rail, lnd_nid_t peer,
		       const struct lnd_reject *reject);
/* Give a REJECTED event the IB CM code that a forged reject stands for. */
void fault_translate_reject(struct lnd_tp_event *event);

#endif
