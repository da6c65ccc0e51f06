/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What the transports that run on a real host have in common: clocks, sleeping,
 * the queue of events, rails' addresses, and the bookkeeping of endpoints.
 */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include "lnd-core/src/base/common.h"

#include <lnd/transport.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* The IB CM's reject codes that every transport tells apart. */
enum { HOST_REJECT_NO_LISTENER = 8, HOST_REJECT_CONSUMER = 28 };

/* An ACK timeout of 2.1 s a try, which is RoCE's default. */
#define HOST_LONG_ACK_TIMEOUT 19

#define HOST_EVENTS 512
/* Each stage of a poll stops short of filling the queue, so none starves those after it. */
#define HOST_ROOM_AFTER_HARVEST 128
#define HOST_ROOM_AFTER_SETTLE	32

/* A descriptor in the transport's epoll set. Whoever empties it clears @ready. */
struct host_source {
	int fd;
	bool ready;
};

struct host;
struct host_ep;

struct host_hooks {
	/* Turn completions into events. Returns true if it left none behind. */
	bool (*harvest)(struct host *host);
	/* Attend to sources that are ready. Returns true if it left nothing to do. */
	bool (*manage)(struct host *host);
	/* Have the next completion make a source ready. Returns false if one has come already. */
	bool (*arm)(struct host *host, uint64_t *deadline);
	/* Make sure that the device touches none of the endpoint's memory again. */
	void (*stop)(struct host_ep *ep);
};

struct host_slot {
	struct host_ep *ep;
	uint32_t next_free;
	uint16_t generation;
};

struct host {
	struct lnd_transport tp;
	const struct host_hooks *hooks;
	atomic_bool attention; /* manage() has work */
	uint32_t head, tail;   /* of @events, which is refilled only once it is empty */
	uint32_t until_look;   /* polls before the descriptors are looked at again */
	uint64_t looked_at;    /* by the coarse clock */
	uint64_t alarm;	       /* when manage() must run, whatever happens */
	uint64_t rings_at;     /* the timer, which ends a wait */
	uint64_t random;
	int epoll_fd;
	struct host_source waker, timer, netlink;
	TAILQ_HEAD(, host_rail) rails;
	TAILQ_HEAD(, host_ep) ending;
	struct host_slot *slots;
	uint32_t slot_count, first_free;
	struct lnd_tp_event events[HOST_EVENTS];
	const void *subjects[HOST_EVENTS];
	union { /* for the one event of a refill that has data */
		uint8_t bytes[256];
		struct lnd_event note;
	} data;
};

int host_init(struct host *host, const struct lnd_transport_ops *ops,
	      const struct host_hooks *hooks, struct lnd_error *why);
void host_release(struct host *host);

/* Watch @fd, which is made non-blocking. */
int host_watch(struct host *host, struct host_source *source, int fd);
void host_unwatch(struct host *host, struct host_source *source);

/* Have manage() run soon. Any thread may. */
void host_summon(struct host *host);

static inline uint32_t host_room(const struct host *host)
{
	return HOST_EVENTS - host->tail;
}

/* Queue an event about @subject, for the caller to fill in. There must be room. */
static inline struct lnd_tp_event *host_emit(struct host *host, const void *subject, void *owner,
					     enum lnd_tp_kind kind)
{
	struct lnd_tp_event *ev = &host->events[host->tail];

	assert(host->tail < HOST_EVENTS);
	host->subjects[host->tail++] = subject;
	*ev = (struct lnd_tp_event){ .kind = kind, .owner = owner };
	return ev;
}

/* Give @ev a copy of private data. manage() must return before it does so again. */
void host_attach(struct host *host, struct lnd_tp_event *ev, const void *data, size_t len);

/* Drop the queued events about @subject. */
void host_forget(struct host *host, const void *subject);

/* Whether the locked-memory limit may be what caused @err. */
bool host_is_pin_limit(int err);
/* Explain why @len bytes could not be registered. Returns the error to pass on. */
int host_pin_failed(int err, size_t len, struct lnd_error *why);

uint64_t host_now(struct lnd_transport *tp);
uint64_t host_wall(struct lnd_transport *tp);
uint64_t host_random(struct lnd_transport *tp);
void *host_alloc(struct lnd_transport *tp, size_t size);
void host_free(struct lnd_transport *tp, void *memory, size_t size);
int host_poll(struct lnd_transport *tp, struct lnd_tp_event *events, int most);
bool host_arm(struct lnd_transport *tp, uint64_t *deadline);
int host_fd(struct lnd_transport *tp);
int host_wait(struct lnd_transport *tp, uint64_t deadline);
void host_wake(struct lnd_transport *tp);

#define HOST_OPS                                                                      \
	.sz = sizeof(struct lnd_transport_ops), .now = host_now, .wall = host_wall,   \
	.random = host_random, .alloc = host_alloc, .free = host_free, .fd = host_fd, \
	.poll = host_poll, .arm = host_arm, .wait = host_wait, .wake = host_wake

/* Where an address is now. */
struct host_link {
	char netdev[16];
	uint32_t index;
	bool up, has_addr, loopback;
};

struct host_rail {
	TAILQ_ENTRY(host_rail) link;
	struct host *host;
	void *owner;
	lnd_nid_t nid;
	uint16_t service;
	bool wants_requests, listening;
	bool moved, removed; /* it has been told so */
	bool unprivileged;   /* ports under 1024 were refused */
	int claim;
	struct host_link net;
};

/*
 * Find the address and claim the NID among the processes that use @space, the
 * name of all who could reach the same peers.
 */
int host_rail_open(struct host *host, struct host_rail *rail, const struct lnd_rail_req *req,
		   bool listen, const char *space, struct lnd_error *why);
void host_rail_close(struct host_rail *rail);
/* Fill in what the network interface tells. */
int host_rail_query(const struct host_rail *rail, struct lnd_rail_state *state);
/* Tell the node, once. */
void host_rail_moved(struct host_rail *rail);
void host_rail_removed(struct host_rail *rail);

/*
 * NIDs that differ only in their net share one listener. These give another
 * such rail that is @listening or not, and the one that a request is meant for.
 */
struct host_rail *host_rail_twin(const struct host_rail *rail, bool listening);
struct host_rail *host_rail_addressed(struct host_rail *listener, const void *data, size_t len);

/* Explain why @rail could not listen, and return @err. */
int host_listen_failed(const struct host_rail *rail, int err, struct lnd_error *why);

/* Move the first rail to the end, so that each has its turn at going first. */
void host_rails_rotate(struct host *host);

int host_netlink_open(void);
/* Report what has changed for each rail. Returns false if the queue had no room for all. */
bool host_rails_refresh(struct host *host);

struct sockaddr_in host_sockaddr(lnd_nid_t nid, uint16_t port);

struct host_post {
	void *tag;
	void *buffer;
	uint32_t len;
	uint8_t kind; /* of its completion; HOST_UNREPORTED if it has none */
	bool done;
};

#define HOST_UNREPORTED UINT8_MAX

/* Posts that have not completed, oldest first. @head and @tail only ever count up. */
struct host_ring {
	struct host_post *posts;
	uint32_t mask, head, tail;
};

struct host_ep {
	struct host *host;
	void *owner;
	uint64_t handle;
	struct host_ring sends, recvs;
	TAILQ_ENTRY(host_ep) ending_link;
	bool listed; /* in the host's @ending */
	bool ended;  /* nothing more goes to the device */
	bool stopped, disconnected, drained;
	uint8_t patience; /* polls to wait for its last completions on a busy queue */
	int send_failure; /* for the oldest send, in place of -ECANCELED */
	struct {	  /* an event to go ahead of the flush; none if @kind is 0 */
		uint16_t kind;
		int status;
	} farewell;
};

/* Returns 0, -E2BIG or -ENOMEM. */
int host_ep_init(struct host *host, struct host_ep *ep, const struct lnd_ep_req *req);
/* Stop it if need be, and drop its events. */
void host_ep_release(struct host_ep *ep);

/*
 * Once what the device has completed is reported, stop the endpoint and flush
 * the rest. Call it again after each post on an endpoint that has ended.
 */
void host_ep_end(struct host_ep *ep);
/* The same, and say why first, unless it has ended already. */
void host_ep_fail(struct host_ep *ep, enum lnd_tp_kind kind, int status);
/* The same, and finish with DRAINED. */
void host_ep_disconnect(struct host_ep *ep);

/* Work through the endpoints that have ended. With @quiet, no completion is waiting. */
void host_settle(struct host *host, bool quiet);

static inline struct lnd_tp_event *host_ep_emit(struct host_ep *ep, enum lnd_tp_kind kind)
{
	return host_emit(ep->host, ep, ep->owner, kind);
}

static inline uint32_t host_ring_used(const struct host_ring *ring)
{
	return ring->tail - ring->head;
}

static inline uint32_t host_ring_room(const struct host_ring *ring)
{
	return ring->mask + 1 - host_ring_used(ring);
}

static inline struct host_post *host_ring_at(const struct host_ring *ring, uint32_t number)
{
	return &ring->posts[number & ring->mask];
}

static inline void host_ring_push(struct host_ring *ring, uint8_t kind, void *tag,
				  const void *buffer, uint32_t len)
{
	*host_ring_at(ring, ring->tail++) = (struct host_post){
		.tag = tag, .buffer = (void *)buffer, .len = len, .kind = kind
	};
}

/* Complete the oldest post of @ring. */
static inline void host_ep_complete(struct host_ep *ep, struct host_ring *ring, int status,
				    uint32_t len)
{
	const struct host_post *post = host_ring_at(ring, ring->head++);
	struct lnd_tp_event *ev;

	if (post->kind == HOST_UNREPORTED)
		return;
	ev = host_ep_emit(ep, post->kind);
	ev->tag = post->tag;
	ev->status = status;
	ev->len = len;
}

/*
 * A completion can outlive its endpoint, so what the device carries is a cookie
 * and no pointer: a slot's generation (16 bits) and index (24), whether it is a
 * receive (1), and the low bits of a number (23).
 */
#define HOST_COOKIE_RECV   (1U << 23)
#define HOST_COOKIE_NUMBER (HOST_COOKIE_RECV - 1)
#define HOST_MAX_ENDPOINTS (1U << 24)

static inline uint64_t host_cookie(const struct host_ep *ep, uint32_t number)
{
	return ep->handle | (number & HOST_COOKIE_NUMBER);
}

/* NULL once the endpoint has stopped. */
static inline struct host_ep *host_cookie_ep(const struct host *host, uint64_t cookie)
{
	uint32_t index = cookie >> 24 & (HOST_MAX_ENDPOINTS - 1);
	struct host_ep *ep = index < host->slot_count ? host->slots[index].ep : NULL;

	return ep && ep->handle >> 24 == cookie >> 24 && !ep->stopped ? ep : NULL;
}

/* How far the cookie's post is from the head of @ring; past its tail if it has completed. */
static inline uint32_t host_cookie_place(const struct host_ring *ring, uint64_t cookie)
{
	return (cookie - ring->head) & HOST_COOKIE_NUMBER;
}

#endif
