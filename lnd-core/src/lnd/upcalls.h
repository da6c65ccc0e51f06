/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* All that the lnd layer tells or asks of the one above it, which fills this table in. */
#ifndef CORE_UPCALLS_H
#define CORE_UPCALLS_H

#include <lnd/wire.h>

struct conn;
struct failure;
struct link;
struct lnd_node;
struct ni;
struct tx;

/* What becomes of a receive buffer. */
enum rx_outcome {
	RX_HOLD,     /* not handled: try again later */
	RX_OWED,     /* repost, and owe the peer a credit */
	RX_RESERVED, /* repost: there is room for another answer */
	RX_REPOST,
};

enum link_news {
	LINK_CHANGED, /* its NI went down, came up or closed */
	LINK_ROOM,    /* it may take more operations than before, or fewer */
	LINK_HEARD,   /* a sound message arrived */
	LINK_SENT,    /* a send completed while its NI's health was low */
};

/* What is known of the node at a link's far end. */
struct peer_facts {
	uint64_t incarnation; /* 0 if none has been heard */
	bool liblnd;
	bool wants_hasty; /* a new connection should give up quickly */
	bool waited_for;  /* by an operation that could take this link */
};

struct upcalls {
	/* The link for a request from @peer, or NULL if there is no room for one. */
	struct link *(*find_link)(struct ni *ni, lnd_nid_t peer);
	bool (*is_gateway)(const struct lnd_node *node, lnd_nid_t nid);
	struct peer_facts (*peer_facts)(struct link *link, bool dialling);
	void (*incarnation)(struct link *link, uint64_t incarnation);
	void (*link_news)(struct link *link, enum link_news news);
	/* @failure is NULL if the dial is no longer needed. */
	void (*dial_stopped)(struct link *link, const struct failure *failure);
	void (*ni_changed)(struct ni *ni, bool added);

	void (*conn_opened)(struct conn *conn);
	void (*conn_closed)(struct conn *conn, bool was_established);
	void (*conn_drained)(struct conn *conn);
	/* Whether its peer was heard on another connection after @since. It asks those that are
	 * idle. */
	bool (*heard_elsewhere)(struct conn *conn, uint64_t since);
	/* Whether all that is on it would be sent again, and for the first time. */
	bool (*would_resend)(struct conn *conn);

	/* A message with an LNet header. */
	enum rx_outcome (*receive)(struct conn *conn, struct lnd_msg *msg);
	void (*tx_posted)(struct tx *tx);
	/* Returns true if it queued @tx again. */
	bool (*tx_ended)(struct tx *tx);
	/* Do the deferred work that a call from outside the loop has left. */
	void (*settle)(struct lnd_node *node);
};

#endif
