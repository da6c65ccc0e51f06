/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What a node needs from below. Read this only to write or wrap a transport.
 *
 * A transport serves one node, on that node's thread; only wake() may come
 * from another. Operations never call back: results are events, which poll()
 * returns in order. Each accepted post completes exactly once.
 */
#ifndef LND_TRANSPORT_H
#define LND_TRANSPORT_H

#include <lnd/event.h>

struct lnd_transport {
	const struct lnd_transport_ops *ops;
};

/* Each transport casts these to types of its own. */
struct lnd_rail;    /* an NI's address, on one port of one device */
struct lnd_ep;	    /* one end of a reliable connection */
struct lnd_request; /* a peer's request that awaits ep_open() or reject() */
struct lnd_mr;	    /* memory registered for local use */
struct lnd_key;	    /* lets a peer write one sink at a time; reusable */

struct lnd_rail_req {
	void *owner; /* comes back in the rail's events */
	lnd_nid_t nid;
	uint16_t service;
	uint32_t credits, peer_credits; /* for sizing queues */
	const void *auth_key;		/* the caller's; never printed */
	size_t auth_key_len;
};

struct lnd_rail_state {
	char device[64];
	char netdev[16]; /* may be empty */
	uint32_t port;
	bool port_active, link_up, has_addr;
};

struct lnd_ep_req {
	void *owner; /* comes back in the endpoint's events */
	/*
	 * The most ever outstanding. Each WRITE, SEND, probe and revoke takes a
	 * send slot until its post completes. An expose takes one until the
	 * next send on that endpoint completes.
	 */
	uint32_t send_slots, recv_slots;
	uint8_t retry_count, rnr_retry_count;
	uint8_t ack_timeout;  /* at least 4.096 us x 2^n a try; 0 is the fabric's long default */
	bool privileged_port; /* dial from under 1024 if permitted, else from any port */
	int16_t tos;	      /* -1 leaves it unset */
};

struct lnd_write {
	const void *from;
	uint64_t to;
	uint32_t len;
};

/* WRITEs, which may be none, and then one SEND that the peer sees only after their data. */
struct lnd_send {
	void *tag;
	const void *msg; /* it and the WRITEs' sources stay unchanged until completion */
	struct lnd_mr *msg_mr;
	uint32_t len;
	uint32_t write_count;
	const struct lnd_write *writes; /* the array lasts only for the call */
	struct lnd_mr *write_mr;
	uint32_t write_key;
};

/* A sink as the peer must address it. */
struct lnd_exposed {
	uint64_t addr;
	uint32_t key;
};

enum lnd_tp_kind {
	/*
	 * Completions, with @tag. @status is 0, -ECANCELED (flushed), -ETIMEDOUT
	 * (retries exceeded), -ENOBUFS (receiver not ready), -EACCES (bad key or
	 * bounds) or -EIO. After a failure the rest are flushed. A send that
	 * failed may still have arrived.
	 */
	LND_TP_RECEIVED, /* @len */
	LND_TP_SENT,	 /* of send() or probe(), in the order posted */
	LND_TP_REVOKED,

	/* An endpoint's. Apart from DRAINED, any may come late, twice or in any state. */
	LND_TP_ESTABLISHED, /* at the dialler, with accept()'s @data */
	LND_TP_REJECTED,    /* @code is the IB CM reason; @data */
	LND_TP_ADDR_ERROR,  /* these four have @status */
	LND_TP_ROUTE_ERROR,
	LND_TP_UNREACHABLE,
	LND_TP_CONNECT_ERROR,
	LND_TP_DISCONNECTED,
	LND_TP_TIMEWAIT_EXIT,
	LND_TP_EP_ASYNC, /* @code is an enum lnd_async_code; @qp */
	LND_TP_DRAINED,	 /* the last: all posts have completed and no byte more can land */

	/* A rail's. One about a device goes to every rail on it, whatever the port. */
	LND_TP_REQUEST, /* @request, @data, @peer_addr, @peer_port */
	LND_TP_ASYNC,	/* @code, and @port; or @qp, for a QP or CQ of no endpoint */
	LND_TP_LINK_DOWN,
	LND_TP_LINK_UP,
	LND_TP_ADDR_LOST,
	LND_TP_ADDR_BACK,
	LND_TP_ADDR_MOVED,  /* to another device: close the rail and open it again */
	LND_TP_REMOVED,	    /* close the rail, and try rail_open() until the device returns */
	LND_TP_RESET_START, /* close the rail; rail_open() fails until the reset has ended */

	LND_TP_NOTE, /* @data is a struct lnd_event for the node to report; no owner */
};

struct lnd_tp_event {
	uint16_t kind; /* enum lnd_tp_kind */
	bool injected;
	int32_t status;
	void *owner;
	union {
		void *tag;
		struct lnd_request *request; /* answer it before the next poll() */
	};
	const void *data; /* lasts until the next poll(); may be padded with zeros */
	uint32_t len;
	uint32_t code;
	union {
		uint32_t port;
		uint32_t peer_port;
	};
	union {
		uint32_t qp;
		uint32_t peer_addr; /* IPv4, in host order */
	};
};

struct lnd_transport_ops {
	size_t sz;
	const char *name;
	void (*destroy)(struct lnd_transport *tp);

	/* The node's only sources of time, randomness and memory. */
	uint64_t (*now)(struct lnd_transport *tp);  /* monotonic */
	uint64_t (*wall)(struct lnd_transport *tp); /* since the epoch */
	uint64_t (*random)(struct lnd_transport *tp);
	void *(*alloc)(struct lnd_transport *tp, size_t size); /* not zeroed; may be NULL */
	void (*free)(struct lnd_transport *tp, void *memory, size_t size);

	/*
	 * Claim the NID, and listen if @listen. A port that is down still opens.
	 * Fails with -ENODEV if no device has the address, -EADDRINUSE if the
	 * NID has an owner, and -EBUSY during a reset.
	 */
	int (*rail_open)(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
			 struct lnd_rail **rail, struct lnd_error *why);
	int (*rail_query)(struct lnd_transport *tp, struct lnd_rail *rail,
			  struct lnd_rail_state *state);
	/*
	 * Its endpoints, keys and registrations are gone by now; events not yet
	 * polled are dropped. With @broken, no later rail shares its domain.
	 */
	void (*rail_close)(struct lnd_transport *tp, struct lnd_rail *rail, bool broken);

	/*
	 * An endpoint to dial from or, with @request, to accept on. Fails with
	 * -E2BIG if the device cannot hold that many slots, and -EDQUOT if the
	 * locked-memory limit cannot. Success consumes @request; failure leaves
	 * it to be tried again or rejected.
	 */
	int (*ep_open)(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_request *request,
		       const struct lnd_ep_req *req, struct lnd_ep **ep);
	/* Resolve and dial. Private data is copied: at most 56, 196 and 148 bytes for these three.
	 */
	int (*connect)(struct lnd_transport *tp, struct lnd_ep *ep, lnd_nid_t peer,
		       const void *data, size_t len);
	int (*accept)(struct lnd_transport *tp, struct lnd_ep *ep, const void *data, size_t len);
	void (*reject)(struct lnd_transport *tp, struct lnd_request *request, const void *data,
		       size_t len);
	/*
	 * Called once, in any state; nothing is posted afterwards. Tells the peer
	 * if it can, and flushes. DRAINED follows soon, even on a dead link or device.
	 */
	void (*disconnect)(struct lnd_transport *tp, struct lnd_ep *ep);
	/* After DRAINED, or in any state between polls. No event or byte comes after it. */
	void (*ep_destroy)(struct lnd_transport *tp, struct lnd_ep *ep);
	/* Move the QP to SQD, which EP_ASYNC with SQ_DRAINED answers, or back. May be -EOPNOTSUPP.
	 */
	int (*pause)(struct lnd_transport *tp, struct lnd_ep *ep, bool paused);

	/* Only @writable memory receives or is exposed. This gives no peer any access. */
	int (*mr_open)(struct lnd_transport *tp, struct lnd_rail *rail, void *addr, size_t len,
		       bool writable, struct lnd_mr **mr, struct lnd_error *why);
	void (*mr_close)(struct lnd_transport *tp, struct lnd_mr *mr);
	int (*key_open)(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **key);
	/* Ends any exposure. A key still exposed is closed only once its endpoint is destroyed. */
	void (*key_close)(struct lnd_transport *tp, struct lnd_key *key);
	/* Let @ep's peer write just these bytes of @mr, under a new key, from our next send on. */
	int (*expose)(struct lnd_transport *tp, struct lnd_ep *ep, struct lnd_key *key,
		      struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out);
	/* Returns 0 if it is done, -EINPROGRESS if REVOKED will follow, or an error. */
	int (*revoke)(struct lnd_transport *tp, struct lnd_ep *ep, struct lnd_key *key, void *tag);

	int (*recv)(struct lnd_transport *tp, struct lnd_ep *ep, void *buffer, size_t len,
		    struct lnd_mr *mr, void *tag);
	int (*send)(struct lnd_transport *tp, struct lnd_ep *ep, const struct lnd_send *send);
	/* An empty WRITE: it completes if the peer's device answers, and takes no receive. */
	int (*probe)(struct lnd_transport *tp, struct lnd_ep *ep, void *tag);
	/* Posts may be held back until this, to batch them. Receives go before sends. */
	void (*flush)(struct lnd_transport *tp);

	/* Never blocks. Returns how many events it gave. */
	int (*poll)(struct lnd_transport *tp, struct lnd_tp_event *events, int most);
	/*
	 * Prepare to sleep. Returns false if there is more to poll. Otherwise
	 * fd() turns readable at the next event. It may bring *@deadline, when
	 * the node must run again, forward.
	 */
	bool (*arm)(struct lnd_transport *tp, uint64_t *deadline);
	int (*fd)(struct lnd_transport *tp); /* negative if there is none */
	/* After arm(), sleep until an event, wake() or @deadline. Returns 0 or -EINTR. */
	int (*wait)(struct lnd_transport *tp, uint64_t deadline);
	void (*wake)(struct lnd_transport *tp); /* safe in a signal handler */
	/*
	 * Only for a transport with virtual time, else NULL. It is to call
	 * @run(@node) whenever the node has events, was woken or is at its armed
	 * deadline; @run polls, and ends by arming. A NULL @run ends that.
	 */
	void (*drive)(struct lnd_transport *tp, void (*run)(void *node), void *node);

	/*
	 * May be NULL. Whether the peer's device or kernel is known to have answered
	 * lately, for a transport whose sends can be overdue although it has.
	 */
	bool (*answers)(struct lnd_transport *tp, struct lnd_ep *ep);
};

/* Free a transport once its node has been freed. NULL is fine. */
LND_API void lnd_transport_free(struct lnd_transport *tp);

#endif
