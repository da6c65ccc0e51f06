/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The simulator's objects, shared by its files. */
#ifndef SIM_FABRIC_H
#define SIM_FABRIC_H

#include "lnd-core/src/base/common.h"
#include "lnd-core/transport/dice.h"

#include <lnd/sim.h>
#include <stdatomic.h>
#include <sys/queue.h>

#define SIM_PACKET    4096
#define SIM_MAX_SLOTS (1U << 20)

/* A node of a pairing heap, so that setting one cannot fail. */
struct sim_timer {
	uint64_t when, order;
	struct sim_timer *child, *next, *prev;
	void (*fire)(struct sim_timer *timer);
	bool set;
};

/* How a kind of adapter falls short. */
struct sim_adapter {
	uint8_t least_ack_timeout;
	bool waits_twice;	/* as long as each ACK timeout */
	bool ignores_late_naks; /* once it has timed out, as Soft-RoCE does */
	bool no_windows, no_sqd;
	uint32_t max_slots;
};

struct lnd_sim {
	struct lnd_sim_opts opts;
	const struct sim_adapter *adapter;
	uint64_t now, order, dice;
	struct sim_timer *timers;
	_Atomic(struct sim_host *) woken;
	bool stopped, stuck;
	void *ports; /* a tree, by address */
	uint64_t last_stamp;
	uint32_t last_qp, last_key;
	struct sim_work *spare_work;
	uint64_t violations;
	struct lnd_error first_violation;
};

struct sim_device {
	char name[64];
	struct sim_port *ports;
	uint32_t max_slots, cq_entries;
	bool absent;
	bool windows; /* a revoke goes through the send queue */
};

struct sim_port {
	uint32_t addr, number;
	struct sim_device *device;
	struct sim_port *sibling;
	LIST_HEAD(, sim_rail) rails;
	bool unplugged;
	double loss;
	double ns_per_byte;
	uint64_t sending_until, receiving_until;
	struct lnd_sim_counters counters;
};

/* Private data, as an event carries it. */
struct sim_blob {
	struct sim_blob *next;
	uint64_t bytes[];
};

struct sim_event {
	struct lnd_tp_event event; /* its data, if any, is in a struct sim_blob */
	void *about;		   /* the endpoint or rail */
	uint32_t send_slots;	   /* freed when it is polled */
};

/* One node's transport. */
struct sim_host {
	struct lnd_transport tp;
	struct lnd_sim *sim;
	lnd_nid_t name; /* its first NID */
	uint64_t dice, clock_skew;
	bool excused;

	void (*run)(void *node);
	void *node;
	struct sim_timer soon, alarm;
	uint64_t deadline, last_run;
	uint32_t spins; /* runs since time last passed */
	bool running, waiting, roused;
	atomic_bool woken;
	struct sim_host *next_woken;

	struct sim_event *events;
	uint32_t first_event, event_count, event_room;
	struct sim_blob *lent;
	uint32_t unanswered; /* requests that were polled */

	LIST_HEAD(, sim_rail) rails;
	TAILQ_HEAD(, sim_ep) unflushed;
	LIST_HEAD(, sim_key) exposed;
	LIST_HEAD(, sim_work) writing;
	void *registered; /* a tree, by address */
	size_t allocated, endpoints;
};

struct sim_rail {
	LIST_ENTRY(sim_rail) on_port, on_host;
	struct sim_host *host;
	struct sim_port *port;
	void *owner;
	lnd_nid_t nid;
	uint16_t service;
	bool listening;
	LIST_HEAD(, sim_request) requests;
	size_t eps, mrs, keys;
};

struct sim_mr {
	struct sim_rail *rail;
	char *addr;
	size_t len;
	size_t users; /* posts and exposures */
	bool writable, closed;
};

struct sim_key {
	TAILQ_ENTRY(sim_key) on_ep;
	LIST_ENTRY(sim_key) on_host;
	struct sim_rail *rail;
	struct sim_ep *ep; /* set while its peer can write */
	struct sim_mr *mr;
	char *addr;
	size_t len;
	uint32_t value;
	bool exposed, revoking, closed;
};

struct sim_request {
	LIST_ENTRY(sim_request) on_rail;
	struct sim_rail *rail;
	struct sim_port *from;
	struct sim_ep *dialler; /* NULL once that has given up */
	bool polled;
};

struct sim_receive {
	void *buffer, *tag;
	struct sim_mr *mr;
	size_t len;
};

enum sim_work_kind { WORK_SEND, WORK_PROBE, WORK_REVOKE };

/* One post on a send queue. */
struct sim_work {
	struct sim_work *next;
	LIST_ENTRY(sim_work) on_host; /* until its WRITEs have arrived */
	enum sim_work_kind kind;
	struct lnd_send send;
	struct lnd_write only_write;
	struct sim_key *key;
	uint32_t slots;
	uint32_t write_index, write_offset; /* how far it has got */
	uint64_t posted, acked;
};

enum sim_cm_state {
	CM_IDLE,
	CM_RESOLVING,
	CM_REQUESTING,
	CM_ASKED, /* opened for a request, and not yet accepted */
	CM_REPLYING,
	CM_CONNECTED,
	CM_OVER,
};

struct sim_ep {
	struct sim_host *host;
	struct sim_rail *rail;
	struct sim_port *port, *far_port;
	struct sim_ep *peer;
	struct lnd_ep_req req;
	uint32_t qp;
	uint32_t unpolled, unpolled_completions;

	enum sim_cm_state state;
	struct sim_timer cm_timer, drain_timer;
	struct sim_request *request;
	LIST_HEAD(, sim_packet) inbound;
	uint32_t cm_tries;
	lnd_nid_t dialled;
	uint8_t private_data[196];
	bool closing, drained;

	bool ready, failed, paused, owes_sq_drained, unflushed;
	TAILQ_ENTRY(sim_ep) on_unflushed;
	struct sim_work *oldest, *sending, *newest; /* before @sending, they await an ACK */
	struct sim_timer wire_timer, ack_timer;
	uint32_t chunk; /* bytes on the wire */
	uint8_t tries, ack_tries, rnr_tries;
	bool gap_told; /* the peer has sent its one NAK for the piece that awaits a timeout */
	uint64_t ack_deadline;
	uint32_t send_slots, expose_slots, recv_slots;
	TAILQ_HEAD(, sim_key) keys;
	uint32_t first_receive, receive_count;
	struct sim_receive receives[];
};

static inline struct sim_host *sim_host_of(struct lnd_transport *tp)
{
	return OWNER(tp, struct sim_host, tp);
}

/* Where a peer sees a sink. A real address would make runs differ. */
static inline uint64_t sim_key_address(const struct sim_key *key)
{
	return (uint64_t)key->value << 24;
}

/* Whether to do, this time, what hardware seldom does. */
static inline bool sim_disorder(struct lnd_sim *sim)
{
	return sim->opts.disorder && dice_roll(&sim->dice) % 100 < sim->opts.disorder;
}

/* Usually 0, and under disorder up to @most. */
static inline uint64_t sim_lateness(struct lnd_sim *sim, uint64_t most)
{
	return sim_disorder(sim) ? dice_between(&sim->dice, 1, most) : 0;
}

/* clock.c */
void sim_timer_set(struct lnd_sim *sim, struct sim_timer *timer, uint64_t when);
void sim_timer_cancel(struct lnd_sim *sim, struct sim_timer *timer);
void sim_timers_drop(struct lnd_sim *sim);
/* Fire the next timer that is due by @until. Returns false if there is none. */
bool sim_step(struct lnd_sim *sim, uint64_t until);

/* fabric.c */
void sim_violation(struct sim_host *host, const char *format, ...) COLD
	__attribute__((format(printf, 2, 3)));
struct sim_port *sim_port_find(struct lnd_sim *sim, uint32_t addr);
bool sim_port_is_up(const struct sim_port *port);
/* Send one packet, and count it. Returns whether it arrives. */
bool sim_carry(struct lnd_sim *sim, struct sim_port *from, struct sim_port *to, uint32_t bytes);
int sim_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		  struct lnd_rail **out, struct lnd_error *why);
int sim_rail_query(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_rail_state *state);
void sim_rail_close(struct lnd_transport *tp, struct lnd_rail *handle, bool broken);

/* host.c */
/* Queue an event for the caller to fill in. */
struct sim_event *sim_emit(struct sim_host *host, enum lnd_tp_kind kind, void *about, void *owner);
struct sim_event *sim_emit_ep(struct sim_ep *ep, enum lnd_tp_kind kind);
void sim_attach_data(struct sim_host *host, struct sim_event *queued, const void *data, size_t len);
void sim_drop_events(struct sim_host *host, const void *about);
/* Have the node run soon. */
void sim_rouse(struct sim_host *host);
void sim_rouse_woken(struct lnd_sim *sim);

/* memory.c */
void *sim_alloc(struct lnd_transport *tp, size_t size);
void sim_free(struct lnd_transport *tp, void *memory, size_t size);
int sim_mr_open(struct lnd_transport *tp, struct lnd_rail *rail, void *addr, size_t len,
		bool writable, struct lnd_mr **out, struct lnd_error *why);
void sim_mr_close(struct lnd_transport *tp, struct lnd_mr *handle);
/* Whether @ep may use these bytes through @handle. If not, that is a violation. */
bool sim_mr_covers(struct sim_ep *ep, struct lnd_mr *handle, const void *addr, size_t len,
		   bool write);
void sim_mr_release(struct sim_mr *mr);
int sim_key_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **out);
void sim_key_close(struct lnd_transport *tp, struct lnd_key *handle);
int sim_expose(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key_handle,
	       struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out);
/* End the peer's access through @key. */
void sim_key_unbind(struct sim_key *key);
/* A revoke has left the send queue. */
void sim_key_release(struct sim_key *key);

/* cm.c */
int sim_ep_open(struct lnd_transport *tp, struct lnd_rail *rail_handle, struct lnd_request *asked,
		const struct lnd_ep_req *req, struct lnd_ep **out);
int sim_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		size_t len);
int sim_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len);
void sim_reject(struct lnd_transport *tp, struct lnd_request *handle, const void *data, size_t len);
void sim_disconnect(struct lnd_transport *tp, struct lnd_ep *handle);
void sim_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle);
/* A message has reached an acceptor that may still await the dialler's last word. */
void sim_cm_heard(struct sim_ep *ep);

/* qp.c */
void sim_qp_init(struct sim_ep *ep);
/* Enter the error state: the oldest send completes with @status, and the rest are flushed. */
void sim_qp_fail(struct sim_ep *ep, int status);
bool sim_qp_take_slots(struct sim_ep *ep, uint32_t count);
int sim_pause(struct lnd_transport *tp, struct lnd_ep *handle, bool paused);
int sim_revoke(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key, void *tag);
int sim_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	     struct lnd_mr *mr, void *tag);
int sim_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send);
int sim_probe(struct lnd_transport *tp, struct lnd_ep *handle, void *tag);
void sim_flush(struct lnd_transport *tp);
void sim_complete_send(struct sim_ep *ep, int status);
void sim_complete_receive(struct sim_ep *ep, int status, uint32_t len);
void sim_qp_raise(struct sim_ep *ep, enum lnd_async_code code);

/* wire.c */
/* Put the next piece of the send queue on the wire, no sooner than @earliest. */
void sim_transmit(struct sim_ep *ep, uint64_t earliest);
/* A new post follows those in flight, and may show the peer that one was lost. */
void sim_follow_up(struct sim_ep *ep);
void sim_wire_arrives(struct sim_timer *timer);
void sim_ack_arrives(struct sim_timer *timer);

#endif
