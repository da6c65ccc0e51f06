// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/handshake.h"

#include "model/event.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define MAX_RETRIES 16384

/* ko2iblnd retries at once, and later once a second. */
#define RETRY_WINDOW (10 * LND_SEC)

struct retry {
	struct retry_key {
		uint64_t dialler, listener, direction;
	} key;
	struct attempts attempts;
	uint64_t rejected;
	uint32_t expected; /* a dialler may open several connections at once */
};

struct table handshake_retries(void)
{
	return TABLE_OF(struct retry, key, MAX_RETRIES);
}

const char *hello_read(const struct cm_message *message, enum lnd_msg_type type, struct hello *out)
{
	struct lnd_msg msg = { 0 };
	size_t len = message->len < LND_CONN_MSG_LEN ? message->len : LND_CONN_MSG_LEN;
	const char *defect;

	*out = (struct hello){ 0 };
	memcpy(&msg, message->data, len);
	defect = lnd_msg_unpack(&msg, len);
	if (defect || msg.type != type)
		return defect ? defect : "bad-type";
	*out = (struct hello){ .src = msg.src_nid,
			       .dst = msg.dst_nid,
			       .incarnation = msg.src_incarnation,
			       .wanted_incarnation = msg.dst_incarnation,
			       .version = msg.version == LND_WIRE_V1 ? 1 : 2,
			       .queue_depth = msg.params.queue_depth,
			       .max_frags = msg.params.max_frags };
	return NULL;
}

/* In hex and without its padding, if any is left. */
static void private_data_describe(const uint8_t *data, size_t len, struct lnd_event *ev)
{
	static const char digits[] = "0123456789abcdef";

	if (len > (sizeof(ev->data) - 1) / 2)
		len = (sizeof(ev->data) - 1) / 2;
	while (len && !data[len - 1])
		len--;
	if (!len)
		return;
	for (size_t i = 0; i < len; i++) {
		ev->data[2 * i] = digits[data[i] >> 4];
		ev->data[2 * i + 1] = digits[data[i] & 0xf];
	}
	ev->data[2 * len] = '\0';
	lnd_event_mark(ev, LND_FIELD_data);
}

static void hello_describe(const struct hello *hello, struct lnd_event *ev)
{
	if (!hello->version)
		return;
	LND_EVENT_SET(ev, version, hello->version);
	LND_EVENT_SET(ev, queue_depth, hello->queue_depth);
	LND_EVENT_SET(ev, max_frags, hello->max_frags);
}

void endpoint_describe(const struct endpoint *end, struct lnd_event *ev, enum lnd_field field)
{
	static const uint8_t unbound[sizeof(end->addr)];
	char addr[INET6_ADDRSTRLEN];
	char text[INET6_ADDRSTRLEN + 10];

	if (!end->family || !memcmp(end->addr, unbound, sizeof(unbound)))
		return;
	inet_ntop(end->family, end->addr, addr, sizeof(addr));
	snprintf(text, sizeof(text), end->family == AF_INET ? "%s:%u" : "[%s]:%u", addr, end->port);
	lnd_event_set_text(ev, field, end->port ? text : addr);
}

void handshake_describe(const struct handshake *shake, struct lnd_event *ev)
{
	LND_EVENT_SET(ev, conn, shake->number);
	endpoint_describe(&shake->local, ev, LND_FIELD_addr);
	endpoint_describe(&shake->remote, ev, LND_FIELD_peer_addr);
	if (shake->nid)
		LND_EVENT_SET(ev, nid, shake->nid);
	if (shake->peer)
		LND_EVENT_SET(ev, peer, shake->peer);
}

void handshake_event(const struct handshake *shake, enum lnd_event_kind kind, struct lnd_event *ev)
{
	lnd_event_init(ev, kind);
	handshake_describe(shake, ev);
}

static void begin(const struct handshake *shake, enum lnd_event_kind kind,
		  enum lnd_direction direction, struct lnd_event *ev)
{
	handshake_event(shake, kind, ev);
	if (direction)
		LND_EVENT_SET(ev, direction, direction);
}

static void set_error(struct lnd_event *ev, int32_t status)
{
	if (status < 0 && status > INT32_MIN)
		LND_EVENT_SET(ev, error, -status);
}

static void set_attempts(struct lnd_event *ev, const struct attempts *attempts, uint64_t now)
{
	if (!attempts->count)
		return;
	LND_EVENT_SET(ev, attempts, attempts->count);
	if (now >= attempts->began)
		LND_EVENT_SET(ev, duration_ns, now - attempts->began);
}

static void take_hello(struct handshake *shake, const struct cm_message *message,
		       struct lnd_event *ev)
{
	bool asks = shake->state == CONN_REQUESTED, sent = message->direction == LND_DIR_SENT;
	struct hello *hello = asks ? &shake->request : &shake->answer;

	if (!hello_read(message, asks ? LND_MSG_CONNREQ : LND_MSG_CONNACK, hello) && !shake->nid) {
		shake->nid = sent ? hello->src : hello->dst;
		shake->peer = sent ? hello->dst : hello->src;
	}
	begin(shake, asks ? LND_EV_CONN_REQUEST : LND_EV_CONN_ACCEPT, message->direction, ev);
	hello_describe(hello, ev);
	if (hello->version)
		LND_EVENT_SET(ev, incarnation, hello->incarnation);
	else
		private_data_describe(message->data, message->len, ev);
}

static struct retry_key retry_key_of(const struct handshake *shake)
{
	return (struct retry_key){ shake->request.src, shake->request.dst, shake->direction };
}

static struct retry *awaited_retry(struct table *retries, const struct handshake *shake,
				   uint64_t now)
{
	struct retry_key key = retry_key_of(shake);
	struct retry *retry = shake->request.version ? table_find(retries, &key) : NULL;

	return retry && retry->expected && now < retry->rejected + RETRY_WINDOW ? retry : NULL;
}

static void expect_retry(struct table *retries, const struct handshake *shake, uint64_t now)
{
	const struct retry *old = awaited_retry(retries, shake, now);
	struct retry next = { retry_key_of(shake), shake->attempts, now,
			      old ? old->expected + 1 : 1 };
	struct retry *kept = table_put(retries, &next.key);

	if (kept)
		*kept = next;
}

void handshake_start(struct table *retries, struct handshake *shake,
		     const struct cm_message *request, struct lnd_event *ev)
{
	struct retry *retry;

	shake->state = CONN_REQUESTED;
	shake->direction = request->direction;
	shake->nid = shake->peer = 0;
	take_hello(shake, request, ev);
	retry = awaited_retry(retries, shake, request->time);
	if (retry) {
		retry->expected--;
		shake->attempts = retry->attempts;
	} else {
		shake->attempts = (struct attempts){ .began = request->time,
						     .first_depth = shake->request.queue_depth,
						     .first_frags = shake->request.max_frags };
	}
	shake->attempts.count++;
}

void handshake_accept(struct handshake *shake, const struct cm_message *answer,
		      struct lnd_event *ev)
{
	shake->state = CONN_ACCEPTED;
	take_hello(shake, answer, ev);
}

void handshake_reject(struct table *retries, struct handshake *shake,
		      const struct cm_message *reject, struct lnd_event *ev)
{
	uint32_t cm_reason = reject->status < 0 ? LND_CM_CONSUMER : reject->status;

	shake->state = CONN_ENDED;
	begin(shake, LND_EV_REJECT, reject->direction, ev);
	lnd_event_set_reject(ev, cm_reason, reject->data, reject->len);
	if (reject->status < 0) {
		ev->present[0] &= ~(1ULL << LND_FIELD_cm_reason);
		set_error(ev, reject->status);
	}
	if (reject->direction == LND_DIR_SENT && shake->direction == LND_DIR_SENT)
		LND_EVENT_SET_TEXT(ev, cause, "abandoned");
	if (!LND_EVENT_HAS(ev, version))
		private_data_describe(reject->data, reject->len, ev);
	if (!shake->request.version)
		return;
	LND_EVENT_SET(ev, offered_depth, shake->request.queue_depth);
	LND_EVENT_SET(ev, offered_frags, shake->request.max_frags);
	if (reject_is_harmless(ev) || cm_reason == LND_CM_STALE)
		expect_retry(retries, shake, reject->time);
}

void handshake_fail(struct handshake *shake, enum lnd_event_kind kind, int32_t status, uint64_t now,
		    struct lnd_event *ev)
{
	handshake_event(shake, kind, ev);
	set_error(ev, status);
	/* RoCE reports a lost neighbour on established connections too, which live on. */
	if (shake->state != CONN_UP && shake->state != CONN_OLDER) {
		set_attempts(ev, &shake->attempts, now);
		shake->state = CONN_ENDED;
	}
}

void handshake_establish(struct handshake *shake, uint64_t now, struct lnd_event *ev)
{
	shake->state = CONN_UP;
	begin(shake, LND_EV_CONN_UP, shake->direction, ev);
	hello_describe(&shake->answer, ev);
	if (shake->request.version) {
		LND_EVENT_SET(ev, offered_depth, shake->attempts.first_depth);
		LND_EVENT_SET(ev, offered_frags, shake->attempts.first_frags);
	}
	set_attempts(ev, &shake->attempts, now);
}

bool handshake_close(struct handshake *shake, const char *cause, int32_t status,
		     struct lnd_event *ev)
{
	if (shake->state != CONN_UP && shake->state != CONN_OLDER)
		return false;
	shake->state = CONN_ENDED;
	begin(shake, LND_EV_CONN_DOWN, shake->direction, ev);
	LND_EVENT_SET_TEXT(ev, cause, cause);
	set_error(ev, status);
	return true;
}
