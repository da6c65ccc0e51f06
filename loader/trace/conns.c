// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/conns.h"

#include "loader/trace/endpoint.h"
#include "loader/trace/hello.h"
#include "model/event.h"
#include "model/nid.h"
#include "util/hash.h"

#include <errno.h>
#include <lnd/wire.h>

#define MAX_CONNS   131072
#define MAX_ALIASES 262144
#define MAX_RETRIES 16384

/* ko2iblnd retries at once, and later once a second. */
#define RETRY_WINDOW (10 * LND_SEC)

enum conn_state {
	CONN_OLDER, /* made before tracing began */
	CONN_RESOLVING,
	CONN_REQUESTED,
	CONN_ACCEPTED,
	CONN_UP,
	CONN_ENDED,
};

/* The attempts that lead to one connection. */
struct attempts {
	uint64_t began;
	uint32_t count;
	uint16_t first_depth, first_frags;
};

struct retry {
	struct attempts attempts;
	uint64_t rejected;
	uint32_t expected; /* a dialler may open several connections at once */
};

struct conn {
	uint64_t number;
	enum conn_state state;
	enum lnd_direction direction; /* of the request; 0 if it was not seen */
	struct endpoint local, remote;
	struct hello request, answer;
	struct attempts attempts;
	char device[DEVICE_NAME_CHARS];
};

struct alias {
	uint64_t id;
	uint64_t number; /* ids are reused */
};

int conns_init(struct conns *conns, struct inventory *inventory, struct emitter *out)
{
	*conns = (struct conns){ .inventory = inventory, .out = out };
	if (cache_init(&conns->by_id, MAX_CONNS, sizeof(struct conn)) ||
	    cache_init(&conns->aliases, MAX_ALIASES, sizeof(struct alias)) ||
	    cache_init(&conns->retries, MAX_RETRIES, sizeof(struct retry)))
		return -ENOMEM;
	return 0;
}

void conns_free(struct conns *conns)
{
	cache_free(&conns->by_id);
	cache_free(&conns->aliases);
	cache_free(&conns->retries);
}

static uint64_t key_of_ends(const struct conn *conn)
{
	return hash_bytes(hash_bytes(HASH_START, &conn->local, sizeof(conn->local)), &conn->remote,
			  sizeof(conn->remote));
}

static uint64_t key_of_qp_num(uint64_t device, uint32_t qp_num)
{
	return hash_bytes(hash_bytes(HASH_START, &device, sizeof(device)), &qp_num, sizeof(qp_num));
}

static uint64_t key_of_nids(const struct conn *conn)
{
	const uint64_t parts[] = { conn->request.src, conn->request.dst, conn->direction };

	return hash_bytes(HASH_START, parts, sizeof(parts));
}

static void add_alias(struct conns *conns, uint64_t key, uint64_t id, const struct conn *conn)
{
	if (key)
		*(struct alias *)cache_put(&conns->aliases, key) =
			(struct alias){ id, conn->number };
}

static struct conn *find_by_alias(struct conns *conns, uint64_t key)
{
	const struct alias *alias = cache_find(&conns->aliases, key);
	struct conn *conn = alias ? cache_find(&conns->by_id, alias->id) : NULL;

	return conn && conn->number == alias->number ? conn : NULL;
}

static void set_error(struct lnd_event *ev, int32_t status)
{
	if (status < 0 && status > INT32_MIN)
		LND_EVENT_SET(ev, error, -status);
}

/* With no handshake to read, LNet's port and the one NID at the local address tell the net. */
static void infer_nids(const struct inventory *inventory, const struct conn *conn,
		       struct lnd_event *ev)
{
	uint32_t remote = endpoint_ipv4(&conn->remote);
	lnd_nid_t nid;

	if (!remote || (conn->local.port != inventory->service_port &&
			conn->remote.port != inventory->service_port))
		return;
	if (inventory_nid_at(inventory, endpoint_ipv4(&conn->local), &nid)) {
		LND_EVENT_SET(ev, nid, nid);
		LND_EVENT_SET(ev, peer, lnd_nid_make(nid_net(nid), remote));
	}
}

static void describe(const struct conns *conns, const struct conn *conn, struct lnd_event *ev)
{
	bool dialled = conn->direction == LND_DIR_SENT;

	LND_EVENT_SET(ev, conn, conn->number);
	LND_EVENT_SET_TEXT(ev, device, conn->device);
	inventory_describe_addr(conns->inventory, endpoint_ipv4(&conn->local), ev);
	endpoint_describe(&conn->local, ev, LND_FIELD_addr);
	endpoint_describe(&conn->remote, ev, LND_FIELD_peer_addr);
	if (conn->request.version) {
		LND_EVENT_SET(ev, nid, dialled ? conn->request.src : conn->request.dst);
		LND_EVENT_SET(ev, peer, dialled ? conn->request.dst : conn->request.src);
	} else if (!conn->direction) {
		infer_nids(conns->inventory, conn, ev);
	}
}

static void begin(const struct conns *conns, const struct conn *conn, enum lnd_event_kind kind,
		  struct lnd_event *ev)
{
	lnd_event_init(ev, kind);
	describe(conns, conn, ev);
}

static void tell_of_hello(struct conns *conns, const struct conn *conn, enum lnd_event_kind kind,
			  enum lnd_direction direction, const struct cm_record *record)
{
	const struct hello *hello = kind == LND_EV_CONN_REQUEST ? &conn->request : &conn->answer;
	struct lnd_event ev;

	begin(conns, conn, kind, &ev);
	LND_EVENT_SET(&ev, direction, direction);
	hello_describe(hello, &ev);
	if (hello->version)
		LND_EVENT_SET(&ev, incarnation, hello->incarnation);
	else
		private_data_describe(record->data, record->data_len, &ev);
	if (hello->version && direction == LND_DIR_SENT)
		inventory_learn(conns->inventory, hello->src);
	emit(conns->out, &ev, record->head.time);
}

static void count_attempt(struct conns *conns, struct conn *conn, uint64_t now)
{
	struct retry *retry =
		conn->request.version ? cache_find(&conns->retries, key_of_nids(conn)) : NULL;

	if (retry && retry->expected && now < retry->rejected + RETRY_WINDOW) {
		retry->expected--;
		conn->attempts = retry->attempts;
	} else {
		conn->attempts = (struct attempts){ .began = now,
						    .first_depth = conn->request.queue_depth,
						    .first_frags = conn->request.max_frags };
	}
	conn->attempts.count++;
}

static void take_request(struct conns *conns, struct conn *conn, enum lnd_direction direction,
			 const struct cm_record *record)
{
	conn->state = CONN_REQUESTED;
	conn->direction = direction;
	conn->request = hello_read(record->data, record->data_len, LND_MSG_CONNREQ);
	count_attempt(conns, conn, record->head.time);
	add_alias(conns, key_of_ends(conn), record->id, conn);
	tell_of_hello(conns, conn, LND_EV_CONN_REQUEST, direction, record);
}

static void take_answer(struct conns *conns, struct conn *conn, enum lnd_direction direction,
			const struct cm_record *record)
{
	conn->state = CONN_ACCEPTED;
	conn->answer = hello_read(record->data, record->data_len, LND_MSG_CONNACK);
	tell_of_hello(conns, conn, LND_EV_CONN_ACCEPT, direction, record);
}

static void set_attempts(struct lnd_event *ev, const struct conn *conn, uint64_t now)
{
	if (!conn->attempts.count)
		return;
	LND_EVENT_SET(ev, attempts, conn->attempts.count);
	LND_EVENT_SET(ev, duration_ns, now > conn->attempts.began ? now - conn->attempts.began : 0);
}

static void come_up(struct conns *conns, struct conn *conn, uint64_t now)
{
	struct lnd_event ev;

	conn->state = CONN_UP;
	begin(conns, conn, LND_EV_CONN_UP, &ev);
	if (conn->direction)
		LND_EVENT_SET(&ev, direction, conn->direction);
	hello_describe(&conn->answer, &ev);
	if (conn->request.version) {
		LND_EVENT_SET(&ev, offered_depth, conn->attempts.first_depth);
		LND_EVENT_SET(&ev, offered_frags, conn->attempts.first_frags);
	}
	set_attempts(&ev, conn, now);
	emit(conns->out, &ev, now);
}

static void go_down(struct conns *conns, struct conn *conn, const char *cause,
		    const struct cm_record *record)
{
	struct lnd_event ev;

	if (conn->state != CONN_UP && conn->state != CONN_OLDER)
		return;
	conn->state = CONN_ENDED;
	begin(conns, conn, LND_EV_CONN_DOWN, &ev);
	if (conn->direction)
		LND_EVENT_SET(&ev, direction, conn->direction);
	LND_EVENT_SET_TEXT(&ev, cause, record->lustre_closed ? "local-close" : cause);
	set_error(&ev, record->close_error ? record->close_error : record->status);
	emit(conns->out, &ev, record->head.time);
}

static void fail(struct conns *conns, struct conn *conn, enum lnd_event_kind kind, int32_t status,
		 uint64_t now)
{
	struct lnd_event ev;

	begin(conns, conn, kind, &ev);
	set_error(&ev, status);
	/* RoCE reports a lost neighbour on established connections too, which live on. */
	if (conn->state != CONN_UP && conn->state != CONN_OLDER) {
		set_attempts(&ev, conn, now);
		conn->state = CONN_ENDED;
	}
	emit(conns->out, &ev, now);
}

static void expect_retry(struct conns *conns, const struct conn *conn, uint64_t now)
{
	const struct retry *old = cache_find(&conns->retries, key_of_nids(conn));
	uint32_t expected = old && now < old->rejected + RETRY_WINDOW ? old->expected : 0;

	*(struct retry *)cache_put(&conns->retries, key_of_nids(conn)) =
		(struct retry){ conn->attempts, now, expected + 1 };
}

struct rejection {
	enum lnd_direction direction;
	int32_t status; /* the IB CM's code; on iWARP, a negative errno */
	const uint8_t *data;
	size_t len;
	uint64_t time;
};

static void take_reject(struct conns *conns, struct conn *conn, const struct rejection *reject)
{
	uint32_t cm_reason = reject->status < 0 ? LND_CM_CONSUMER : reject->status;
	struct lnd_event ev;

	begin(conns, conn, LND_EV_REJECT, &ev);
	LND_EVENT_SET(&ev, direction, reject->direction);
	lnd_event_set_reject(&ev, cm_reason, reject->data, reject->len);
	if (reject->status < 0) {
		ev.present[0] &= ~(1ULL << LND_FIELD_cm_reason);
		set_error(&ev, reject->status);
	}
	if (reject->direction == LND_DIR_SENT && conn->direction == LND_DIR_SENT)
		LND_EVENT_SET_TEXT(&ev, cause, "abandoned");
	if (!LND_EVENT_HAS(&ev, version))
		private_data_describe(reject->data, reject->len, &ev);
	if (conn->request.version) {
		LND_EVENT_SET(&ev, offered_depth, conn->request.queue_depth);
		LND_EVENT_SET(&ev, offered_frags, conn->request.max_frags);
		if (reject_is_harmless(&ev) || cm_reason == LND_CM_STALE)
			expect_retry(conns, conn, reject->time);
	}
	conn->state = CONN_ENDED;
	emit(conns->out, &ev, reject->time);
}

static void take_cm_reject(struct conns *conns, struct conn *conn, enum lnd_direction direction,
			   const struct cm_record *record)
{
	const struct rejection reject = { direction, record->status, record->data, record->data_len,
					  record->head.time };

	take_reject(conns, conn, &reject);
}

static void tell_of_addr_change(struct conns *conns, const struct conn *conn, uint64_t now)
{
	struct lnd_event ev;

	begin(conns, conn, LND_EV_ADDR_CHANGE, &ev);
	LND_EVENT_SET_TEXT(&ev, cause, "moved");
	emit(conns->out, &ev, now);
}

static void take_cm_event(struct conns *conns, struct conn *conn, const struct cm_record *record)
{
	uint64_t now = record->head.time;

	switch (record->event) {
	case CM_ADDR_ERROR:
		return fail(conns, conn, LND_EV_ADDR_ERROR, record->status, now);
	case CM_ROUTE_ERROR:
		return fail(conns, conn, LND_EV_ROUTE_ERROR, record->status, now);
	case CM_CONNECT_ERROR:
		return fail(conns, conn, LND_EV_CONN_FAILED, record->status, now);
	case CM_UNREACHABLE:
		return fail(conns, conn, LND_EV_UNREACHABLE, record->status, now);
	case CM_CONNECT_REQUEST:
		return take_request(conns, conn, LND_DIR_RECEIVED, record);
	case CM_CONNECT_RESPONSE:
		return take_answer(conns, conn, LND_DIR_RECEIVED, record);
	case CM_REJECTED:
		return take_cm_reject(conns, conn, LND_DIR_RECEIVED, record);
	case CM_ESTABLISHED:
		/* A dialler in the kernel gets the answer and this as one event. */
		if (conn->state == CONN_REQUESTED && conn->direction == LND_DIR_SENT)
			take_answer(conns, conn, LND_DIR_RECEIVED, record);
		return come_up(conns, conn, now);
	case CM_DISCONNECTED:
		return go_down(conns, conn, "peer-close", record);
	case CM_DEVICE_REMOVAL:
		/* Older ids of every sort get this, and only some are connections. */
		if (conn->state == CONN_UP)
			go_down(conns, conn, "device-removed", record);
		return;
	case CM_ADDR_CHANGE:
		return tell_of_addr_change(conns, conn, now);
	default:
		return;
	}
}

static void add_queue_aliases(struct conns *conns, const struct conn *conn,
			      const struct cm_record *record)
{
	if (record->qp) {
		add_alias(conns, record->qp, record->id, conn);
		add_alias(conns, record->context, record->id, conn);
	} else if (record->qp_num) {
		add_alias(conns, key_of_qp_num(record->head.device, record->qp_num), record->id,
			  conn);
	}
}

static bool is_first_of_id(const struct cm_record *record)
{
	return record->head.hook == HOOK_CM_EVENT &&
	       (record->event == CM_ADDR_RESOLVED || record->event == CM_ADDR_ERROR ||
		record->event == CM_CONNECT_REQUEST);
}

/* NULL for an id that has no peer, such as a listener. */
static struct conn *conn_of(struct conns *conns, const struct cm_record *record)
{
	struct endpoint remote = endpoint_of_sockaddr(record->remote);
	struct conn *conn = cache_find(&conns->by_id, record->id);
	bool first = is_first_of_id(record);

	/* Another peer means that the id was reused while records were lost. */
	if (first || !conn || memcmp(&conn->remote, &remote, sizeof(remote)) != 0) {
		if (!first && (record->head.hook == HOOK_DESTROY || !remote.port))
			return NULL;
		conn = cache_put(&conns->by_id, record->id);
		conn->number = ++conns->numbered;
		conn->state = first ? CONN_RESOLVING : CONN_OLDER;
	}
	conn->local = endpoint_of_sockaddr(record->local);
	conn->remote = remote;
	memcpy(conn->device, record->head.name, sizeof(conn->device) - 1);
	return conn;
}

void conns_take(struct conns *conns, const struct cm_record *record)
{
	struct conn *conn = conn_of(conns, record);

	if (!conn)
		return;
	switch (record->head.hook) {
	case HOOK_CM_EVENT:
		return take_cm_event(conns, conn, record);
	case HOOK_CONNECT:
		add_queue_aliases(conns, conn, record);
		return take_request(conns, conn, LND_DIR_SENT, record);
	case HOOK_ACCEPT:
		/* A dialler in user space accepts the answer, and gets no further event. */
		if (conn->state == CONN_ACCEPTED && conn->direction != LND_DIR_RECEIVED)
			return come_up(conns, conn, record->head.time);
		add_queue_aliases(conns, conn, record);
		if (conn->state != CONN_ENDED)
			take_answer(conns, conn, LND_DIR_SENT, record);
		return;
	case HOOK_REJECT:
		/* Once the attempt has ended, the call fails and sends nothing. */
		if (conn->state != CONN_ENDED && conn->state != CONN_UP)
			take_cm_reject(conns, conn, LND_DIR_SENT, record);
		return;
	case HOOK_DISCONNECT:
		return go_down(conns, conn, "local-close", record);
	default:
		if (conn->state == CONN_UP)
			go_down(conns, conn, "destroyed", record);
		cache_retire(conn);
	}
}

void conns_take_wire_reject(struct conns *conns, const struct wire_reject_record *record)
{
	const struct rejection reject = { LND_DIR_SENT, record->reason, record->data,
					  sizeof(record->data), record->head.time };
	struct conn seen = { .direction = record->own_request ? LND_DIR_SENT : LND_DIR_RECEIVED };
	struct endpoint *dialler = record->own_request ? &seen.local : &seen.remote;
	struct endpoint *listener = record->own_request ? &seen.remote : &seen.local;
	struct conn *conn = NULL;

	if (record->has_request && endpoints_of_request(&record->request, dialler, listener)) {
		seen.request = hello_read(record->request.data + REQUEST_CONSUMER_DATA_AT,
					  LND_CONN_MSG_LEN, LND_MSG_CONNREQ);
		conn = find_by_alias(conns, key_of_ends(&seen));
	}
	/* Ports are reused, so an earlier connection may have had the same two ends. */
	if (conn && (conn->state == CONN_REQUESTED || conn->state == CONN_ACCEPTED ||
		     (conn->state == CONN_ENDED && record->own_request)))
		return take_reject(conns, conn, &reject);
	seen.number = ++conns->numbered;
	memcpy(seen.device, record->head.name, sizeof(seen.device) - 1);
	count_attempt(conns, &seen, reject.time);
	take_reject(conns, &seen, &reject);
}

void conns_take_lustre_failure(struct conns *conns, const struct lustre_failure_record *record)
{
	struct conn *conn = find_by_alias(conns, record->context);

	/* Mostly the connection manager has said why already. */
	if (conn && (conn->state == CONN_REQUESTED || conn->state == CONN_ACCEPTED))
		fail(conns, conn, LND_EV_CONN_FAILED, record->error, record->head.time);
}

void conns_describe_queue(struct conns *conns, const struct async_record *record,
			  struct lnd_event *ev)
{
	const struct conn *conn = find_by_alias(conns, record->element);

	if (!conn && record->context &&
	    (record->head.hook == HOOK_LUSTRE_QP_EVENT ||
	     record->head.hook == HOOK_LUSTRE_CQ_EVENT))
		conn = find_by_alias(conns, record->context);
	if (!conn && record->has_qp_num)
		conn = find_by_alias(conns, key_of_qp_num(record->head.device, record->qp_num));
	if (conn && !cache_is_retired(conn))
		describe(conns, conn, ev);
}
