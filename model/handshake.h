/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * A connection's life in the connection manager, as one of its ends sees it. A source finds the
 * handshake that each of its records belongs to and names the step. The step fills in an event, to
 * which the source adds the time and whatever only it knows.
 */
#ifndef MODEL_HANDSHAKE_H
#define MODEL_HANDSHAKE_H

#include "util/table.h"

#include <lnd/wire.h>

/* It has no padding, so it compares and hashes as bytes. */
struct endpoint {
	uint16_t family; /* AF_INET or AF_INET6; 0 if there is no such address */
	uint16_t port;	 /* 0 if it is not known */
	uint8_t addr[16];
};

/* What an o2ib CONNREQ or CONNACK says. The version is 0 for anything else. */
struct hello {
	lnd_nid_t src, dst;
	uint64_t incarnation, wanted_incarnation;
	uint16_t version, queue_depth, max_frags;
};

enum handshake_state {
	CONN_OLDER, /* made before the source began */
	CONN_RESOLVING,
	CONN_REQUESTED,
	CONN_ACCEPTED,
	CONN_UP,
	CONN_ENDED,
};

struct handshake {
	uint64_t number;
	enum handshake_state state;
	enum lnd_direction direction; /* of the request; 0 if that is not known */
	struct endpoint local, remote;
	struct hello request, answer;
	lnd_nid_t nid, peer; /* 0 until a hello names them */
	struct attempts {    /* those that lead to one connection */
		uint64_t began;
		uint32_t count;
		uint16_t first_depth, first_frags;
	} attempts;
};

/* A request, an answer or a reject. */
struct cm_message {
	enum lnd_direction direction;
	const uint8_t *data; /* the consumer's private data */
	size_t len;
	uint64_t time;
	int32_t status; /* of a reject: the IB CM's code; on iWARP, a negative errno */
};

/* What links the attempts of a dialler: an empty table, to be freed with table_clear(). */
struct table handshake_retries(void);

/* Returns NULL, or the defect of @message as a hello of this @type; @out is then zero. */
const char *hello_read(const struct cm_message *message, enum lnd_msg_type type, struct hello *out);

/* Set @field to "192.0.2.1:987" or "[2001:db8::1]:987", if there is an address. */
void endpoint_describe(const struct endpoint *end, struct lnd_event *ev, enum lnd_field field);

/* Add the connection's number, addresses and NIDs to @ev. */
void handshake_describe(const struct handshake *shake, struct lnd_event *ev);

/* An event about the connection that is no step of it. */
void handshake_event(const struct handshake *shake, enum lnd_event_kind kind, struct lnd_event *ev);

static inline bool handshake_is_pending(const struct handshake *shake)
{
	return shake->state == CONN_REQUESTED || shake->state == CONN_ACCEPTED;
}

/* The steps. A @status is 0 or a negative errno. */
void handshake_start(struct table *retries, struct handshake *shake,
		     const struct cm_message *request, struct lnd_event *ev);
void handshake_accept(struct handshake *shake, const struct cm_message *answer,
		      struct lnd_event *ev);
void handshake_reject(struct table *retries, struct handshake *shake,
		      const struct cm_message *reject, struct lnd_event *ev);
void handshake_fail(struct handshake *shake, enum lnd_event_kind kind, int32_t status, uint64_t now,
		    struct lnd_event *ev);
void handshake_establish(struct handshake *shake, uint64_t now, struct lnd_event *ev);

/* False, with no event, unless the connection was up. */
bool handshake_close(struct handshake *shake, const char *cause, int32_t status,
		     struct lnd_event *ev);

#endif
