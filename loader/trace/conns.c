// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/conns.h"

#include "loader/trace/endpoint.h"
#include "model/nid.h"
#include "util/hash.h"

#define MAX_CONNS     131072
#define MAX_DESTROYED 16384
#define MAX_ALIASES   262144

struct conn {
	uint64_t id;
	struct handshake shake;
	char device[DEVICE_NAME_CHARS];
	bool destroyed;
};

struct alias {
	uint64_t key;
	uint64_t id;
	uint64_t number; /* ids are reused */
};

void conns_init(struct conns *conns, struct inventory *inventory, struct emitter *out)
{
	*conns = (struct conns){ .inventory = inventory,
				 .out = out,
				 .by_id = TABLE_OF(struct conn, id, MAX_CONNS),
				 .destroyed = TABLE_OF(struct conn, id, MAX_DESTROYED),
				 .aliases = TABLE_OF(struct alias, key, MAX_ALIASES),
				 .retries = handshake_retries() };
}

void conns_free(struct conns *conns)
{
	table_clear(&conns->by_id);
	table_clear(&conns->destroyed);
	table_clear(&conns->aliases);
	table_clear(&conns->retries);
}

static uint64_t key_of_ends(const struct handshake *shake)
{
	return hash_bytes(hash_bytes(HASH_START, &shake->local, sizeof(shake->local)),
			  &shake->remote, sizeof(shake->remote));
}

static uint64_t key_of_qp_num(uint64_t device, uint32_t qp_num)
{
	return hash_bytes(hash_bytes(HASH_START, &device, sizeof(device)), &qp_num, sizeof(qp_num));
}

static void add_alias(struct conns *conns, uint64_t key, const struct conn *conn)
{
	struct alias *alias = key ? table_put(&conns->aliases, &key) : NULL;

	if (alias)
		*alias = (struct alias){ key, conn->id, conn->shake.number };
}

static struct conn *find_by_id(struct conns *conns, uint64_t id)
{
	struct conn *conn = table_find(&conns->by_id, &id);

	return conn ? conn : table_find(&conns->destroyed, &id);
}

static struct conn *find_by_alias(struct conns *conns, uint64_t key)
{
	const struct alias *alias = table_find(&conns->aliases, &key);
	struct conn *conn = alias ? find_by_id(conns, alias->id) : NULL;

	return conn && conn->shake.number == alias->number ? conn : NULL;
}

/* With no handshake to read, LNet's port and the one NID at the local address tell the net. */
static void infer_nids(const struct inventory *inventory, const struct handshake *shake,
		       struct lnd_event *ev)
{
	uint32_t remote = endpoint_ipv4(&shake->remote);
	lnd_nid_t nid;

	if (!remote || (shake->local.port != inventory->service_port &&
			shake->remote.port != inventory->service_port))
		return;
	if (inventory_nid_at(inventory, endpoint_ipv4(&shake->local), &nid)) {
		LND_EVENT_SET(ev, nid, nid);
		LND_EVENT_SET(ev, peer, lnd_nid_make(nid_net(nid), remote));
	}
}

static void add_what_is_local(const struct conns *conns, const struct conn *conn,
			      struct lnd_event *ev)
{
	LND_EVENT_SET_TEXT(ev, device, conn->device);
	inventory_describe_addr(conns->inventory, endpoint_ipv4(&conn->shake.local), ev);
	if (!conn->shake.direction && !conn->shake.nid)
		infer_nids(conns->inventory, &conn->shake, ev);
}

static void tell(struct conns *conns, const struct conn *conn, struct lnd_event *ev, uint64_t now)
{
	add_what_is_local(conns, conn, ev);
	emit(conns->out, ev, now);
}

static void take_message(struct conns *conns, struct conn *conn, enum lnd_event_kind kind,
			 enum lnd_direction direction, const struct cm_record *record)
{
	const struct cm_message message = { direction, record->data, record->data_len,
					    record->head.time, record->status };
	struct lnd_event ev;

	if (kind == LND_EV_CONN_REQUEST) {
		handshake_start(&conns->retries, &conn->shake, &message, &ev);
		add_alias(conns, key_of_ends(&conn->shake), conn);
	} else if (kind == LND_EV_CONN_ACCEPT) {
		handshake_accept(&conn->shake, &message, &ev);
	} else {
		handshake_reject(&conns->retries, &conn->shake, &message, &ev);
	}
	/* Only a hello that is sent proves that its NID is this machine's. */
	if (kind != LND_EV_REJECT && direction == LND_DIR_SENT && LND_EVENT_HAS(&ev, version))
		inventory_learn(conns->inventory, kind == LND_EV_CONN_REQUEST ?
							  conn->shake.request.src :
							  conn->shake.answer.src);
	tell(conns, conn, &ev, message.time);
}

static void come_up(struct conns *conns, struct conn *conn, uint64_t now)
{
	struct lnd_event ev;

	handshake_establish(&conn->shake, now, &ev);
	tell(conns, conn, &ev, now);
}

static void go_down(struct conns *conns, struct conn *conn, const char *cause,
		    const struct cm_record *record)
{
	struct lnd_event ev;

	if (handshake_close(&conn->shake, record->lustre_closed ? "local-close" : cause,
			    record->close_error ? record->close_error : record->status, &ev))
		tell(conns, conn, &ev, record->head.time);
}

static void fail(struct conns *conns, struct conn *conn, enum lnd_event_kind kind, int32_t status,
		 uint64_t now)
{
	struct lnd_event ev;

	handshake_fail(&conn->shake, kind, status, now, &ev);
	tell(conns, conn, &ev, now);
}

static void tell_of_addr_change(struct conns *conns, const struct conn *conn, uint64_t now)
{
	struct lnd_event ev;

	handshake_event(&conn->shake, LND_EV_ADDR_CHANGE, &ev);
	LND_EVENT_SET_TEXT(&ev, cause, "moved");
	tell(conns, conn, &ev, now);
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
		return take_message(conns, conn, LND_EV_CONN_REQUEST, LND_DIR_RECEIVED, record);
	case CM_CONNECT_RESPONSE:
		return take_message(conns, conn, LND_EV_CONN_ACCEPT, LND_DIR_RECEIVED, record);
	case CM_REJECTED:
		return take_message(conns, conn, LND_EV_REJECT, LND_DIR_RECEIVED, record);
	case CM_ESTABLISHED:
		/* A dialler in the kernel gets the answer and this as one event. */
		if (conn->shake.state == CONN_REQUESTED && conn->shake.direction == LND_DIR_SENT)
			take_message(conns, conn, LND_EV_CONN_ACCEPT, LND_DIR_RECEIVED, record);
		return come_up(conns, conn, now);
	case CM_DISCONNECTED:
		return go_down(conns, conn, "peer-close", record);
	case CM_DEVICE_REMOVAL:
		/* Older ids of every sort get this, and only some are connections. */
		if (conn->shake.state == CONN_UP)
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
		add_alias(conns, record->qp, conn);
		add_alias(conns, record->context, conn);
	} else if (record->qp_num) {
		add_alias(conns, key_of_qp_num(record->head.device, record->qp_num), conn);
	}
}

static bool is_first_of_id(const struct cm_record *record)
{
	return record->head.hook == HOOK_CM_EVENT &&
	       (record->event == CM_ADDR_RESOLVED || record->event == CM_ADDR_ERROR ||
		record->event == CM_CONNECT_REQUEST);
}

/* NULL for an id that has no peer, such as a listener, and without memory. */
static struct conn *conn_of(struct conns *conns, const struct cm_record *record)
{
	struct endpoint remote = endpoint_of_sockaddr(record->remote);
	struct conn *conn = find_by_id(conns, record->id);
	bool first = is_first_of_id(record);

	/* Another peer means that the id was reused while records were lost. */
	if (first || !conn || memcmp(&conn->shake.remote, &remote, sizeof(remote)) != 0) {
		if (!first && (record->head.hook == HOOK_DESTROY || !remote.port))
			return NULL;
		conn = table_put(&conns->by_id, &record->id);
		if (!conn)
			return NULL;
		conn->shake.number = ++conns->numbered;
		conn->shake.state = first ? CONN_RESOLVING : CONN_OLDER;
	}
	conn->shake.local = endpoint_of_sockaddr(record->local);
	conn->shake.remote = remote;
	memcpy(conn->device, record->head.name, sizeof(conn->device) - 1);
	return conn;
}

/* Kept apart, so that ids that come and go do not push out connections that last. */
static void destroy(struct conns *conns, struct conn *conn, const struct cm_record *record)
{
	struct conn *kept;

	if (conn->shake.state == CONN_UP)
		go_down(conns, conn, "destroyed", record);
	if (conn->destroyed)
		return;
	conn->destroyed = true;
	kept = table_put(&conns->destroyed, &conn->id);
	if (kept)
		*kept = *conn;
	table_remove(&conns->by_id, conn);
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
		return take_message(conns, conn, LND_EV_CONN_REQUEST, LND_DIR_SENT, record);
	case HOOK_ACCEPT:
		/* A dialler in user space accepts the answer, and gets no further event. */
		if (conn->shake.state == CONN_ACCEPTED && conn->shake.direction != LND_DIR_RECEIVED)
			return come_up(conns, conn, record->head.time);
		add_queue_aliases(conns, conn, record);
		if (conn->shake.state != CONN_ENDED)
			take_message(conns, conn, LND_EV_CONN_ACCEPT, LND_DIR_SENT, record);
		return;
	case HOOK_REJECT:
		/* Once the attempt has ended, the call fails and sends nothing. */
		if (conn->shake.state != CONN_ENDED && conn->shake.state != CONN_UP)
			take_message(conns, conn, LND_EV_REJECT, LND_DIR_SENT, record);
		return;
	case HOOK_DISCONNECT:
		return go_down(conns, conn, "local-close", record);
	default:
		return destroy(conns, conn, record);
	}
}

void conns_take_wire_reject(struct conns *conns, const struct wire_reject_record *record)
{
	const struct cm_message reject = { LND_DIR_SENT, record->data, sizeof(record->data),
					   record->head.time, record->reason };
	struct cm_message request = { record->own_request ? LND_DIR_SENT : LND_DIR_RECEIVED,
				      record->request.data + REQUEST_CONSUMER_DATA_AT,
				      .time = reject.time };
	struct conn seen = { 0 }, *conn = NULL;
	struct endpoint *dialler = record->own_request ? &seen.shake.local : &seen.shake.remote;
	struct endpoint *listener = record->own_request ? &seen.shake.remote : &seen.shake.local;
	struct lnd_event ev;

	if (record->has_request && endpoints_of_request(&record->request, dialler, listener)) {
		request.len = LND_CONN_MSG_LEN;
		conn = find_by_alias(conns, key_of_ends(&seen.shake));
	}
	/* Ports are reused, so an earlier connection may have had the same two ends. */
	if (!conn || !(handshake_is_pending(&conn->shake) ||
		       (conn->shake.state == CONN_ENDED && record->own_request))) {
		conn = &seen;
		seen.shake.number = ++conns->numbered;
		memcpy(seen.device, record->head.name, sizeof(seen.device) - 1);
		handshake_start(&conns->retries, &seen.shake, &request, &ev);
	}
	handshake_reject(&conns->retries, &conn->shake, &reject, &ev);
	tell(conns, conn, &ev, reject.time);
}

void conns_take_lustre_failure(struct conns *conns, const struct lustre_failure_record *record)
{
	struct conn *conn = find_by_alias(conns, record->context);

	/* Mostly the connection manager has said why already. */
	if (conn && handshake_is_pending(&conn->shake))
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
	if (!conn || conn->destroyed)
		return;
	handshake_describe(&conn->shake, ev);
	add_what_is_local(conns, conn, ev);
}
