// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What one event, taken alone, suggests. */
#include "diagnose/explain/diagnoses.h"

#include "model/snapshot.h"
#include "util/text.h"

#include <errno.h>
#include <lnd/wire.h>
#include <stdlib.h>
#include <string.h>

#define PRIVILEGED_PORTS 1024

/* Each failed send costs 100, so this takes more than a passing fault. */
#define LOW_HEALTH 500

/* A sound node drops a few messages as its services start and stop. */
#define FEW_DROPS 10

/* Each list ends with what any other cause suggests. */
struct by_cause {
	const char *cause;
	enum diagnosis_id id;
};

/* clang-format off */
static const struct by_cause notes[] = {
	{ "notice", D_NONE }, { "rejected", D_REJECTED }, { "redial", D_REJECTED },
	{ "dropped", D_DROPPED }, { "late", D_DROPPED }, { "no-route", D_NO_ROUTE },
	{ "out-of-memory", D_OUT_OF_MEMORY }, { "mapping-failed", D_MAPPING_FAILED },
	{ "too-many-frags", D_TOO_MANY_FRAGS }, { "startup-failed", D_STARTUP_FAILED },
	{ "discovery", D_DISCOVERY }, { "bad-checksum", D_BAD_CHECKSUM },
	{ "dump", D_NONE }, { "advice", D_SETTING_ADVICE }, { "bad-setting", D_SETTING_REFUSED },
	{ "bad-route", D_SETTING_REFUSED }, { "bad-call", D_INTERNAL_ERROR },
	{ "internal-error", D_INTERNAL_ERROR }, { "leak", D_INTERNAL_ERROR }, { "simulated", D_DROPPED },
	{ "size-mismatch", D_SIZE_MISMATCH }, { "nid-mismatch", D_DISCOVERY },
	{ "gateway-not-routing", D_GATEWAY_NOT_ROUTING }, { "not-routing", D_NOT_ROUTING },
	{ "asymmetric-route", D_ASYMMETRIC_ROUTE }, { "ping-failed", D_PING_FAILED },
	{ "socket-error", D_SOCKET_ERROR }, { "shutdown-stuck", D_SHUTDOWN_STUCK },
	{ NULL, D_NOT_UNDERSTOOD },
};

/* One that is unknown but no error is only counted, which is enough to forbid "healthy". */
static const struct by_cause lustre_notes[] = {
	{ "notice", D_NONE }, { "unknown", D_NONE }, { "recovery", D_NONE }, { "rpc-error", D_NONE },
	{ "slow-server", D_SLOW_SERVER }, { "slow-network", D_SLOW_REQUESTS },
	{ "lock-wait", D_SLOW_REQUESTS }, { "after-eviction", D_AFTERMATH },
	{ NULL, D_NOT_UNDERSTOOD },
};

static const struct by_cause startups[] = {
	{ "symbol-mismatch", D_SYMBOL_MISMATCH }, { "missing-symbol", D_MISSING_SYMBOL },
	{ "module-refused", D_MODULE_REFUSED }, { "port-in-use", D_PORT_IN_USE },
	{ "device-not-ready", D_DEVICE_NOT_READY }, { "bad-networks", D_BAD_NETWORKS },
	{ "bad-option", D_BAD_OPTION }, { "bad-cpu-table", D_BAD_OPTION },
	{ "no-interface", D_NO_INTERFACE }, { "no-device", D_NO_DEVICE }, { "no-module", D_NO_MODULE },
	{ "net-failed", D_STARTUP_FAILED }, { "service-failed", D_SERVICE_FAILED },
	{ NULL, D_STARTUP_STEP },
};

static const struct by_cause rpcs[] = {
	{ "network-error", D_RPC_NOT_SENT }, { "not-sent", D_RPC_NOT_SENT }, { NULL, D_RPC_TIMEOUT },
};

static const struct by_cause targets[] = { { "not-available", D_NO_TARGET }, { NULL, D_TARGET_LOST } };

static const struct by_cause bulks[] = {
	{ "network-error", D_BULK_FAILED }, { "timeout", D_BULK_FAILED }, { "truncated", D_BULK_FAILED },
	{ "checksum", D_BULK_CHECKSUM },
	{ NULL, D_BULK_GIVEN_UP },
};

static const struct by_cause counters[] = {
	{ "resends", D_COUNTED_WAITS }, { "queued", D_COUNTED_WAITS }, { NULL, D_COUNTED },
};

static const struct by_cause commands[] = {
	{ "lnet-down", D_LNET_DOWN }, { "ping-failed", D_PING_FAILED }, { "exists", D_SETTING_ADVICE },
	{ NULL, D_SETTING_REFUSED },
};

/* Why a connection, an attempt at one, or an operation ended. */
static const struct by_cause failures[] = {
	{ "retry-exceeded", D_NOT_ACKED }, { "unacknowledged", D_NOT_ACKED },
	{ "flushed", D_CONN_LOST }, { "active_txs", D_COMPLETIONS_LATE },
	{ "completions-late", D_COMPLETIONS_LATE }, { "tx_queue_nocred", D_COMPLETIONS_LATE },
	{ "tx_noops", D_COMPLETIONS_LATE }, { "unanswered", D_NO_ANSWER },
	{ "no-answer", D_NO_ANSWER }, { "tx_queue", D_NO_CREDITS }, { "no-credits", D_NO_CREDITS },
	{ "tx_queue_rsrvd", D_NO_RESERVED }, { "connect", D_UNREACHABLE },
	{ "connect-timeout", D_UNREACHABLE }, { "unreachable", D_UNREACHABLE },
	{ "addr-error", D_NO_ADDRESS }, { "route-error", D_NO_PATH },
	{ "no-listener", D_CONNECT_FAILED }, { "queue-depth", D_DEPTH_REFUSED },
	{ "max-frags", D_FRAGS_REFUSED }, { "bad-reply", D_BAD_REPLY },
	{ "handshake-aborted", D_HANDSHAKE_ABORTED }, { "no-free-port", D_NO_FREE_PORT },
	{ "no-resources", D_OUT_OF_MEMORY }, { "device-too-small", D_QP_TOO_LARGE },
	{ "rnr-exceeded", D_NOT_READY }, { "rnr-nak", D_NOT_READY }, { "sequence-nak", D_PACKET_LOSS },
	{ "remote-access", D_REMOTE_ACCESS }, { "remote-operation", D_REMOTE_ACCESS },
	{ "invalid-request", D_REMOTE_ACCESS }, { "local-length", D_QP_ERROR },
	{ "local-protection", D_QP_ERROR }, { "local-access", D_QP_ERROR },
	{ "window-bind", D_QP_ERROR }, { "qp-error", D_QP_ERROR }, { "qp-fatal", D_QP_ERROR },
	{ "qp-req-err", D_QP_ERROR }, { "qp-access-err", D_QP_ERROR }, { "wq-fatal", D_QP_ERROR },
	{ "srq-err", D_QP_ERROR }, { "path-mig-err", D_QP_ERROR },
	{ "tcp", D_TCP_TIMEOUT }, { "tcp-send", D_TCP_TIMEOUT }, { "tcp-receive", D_TCP_TIMEOUT },
	{ "wrong-nid", D_WRONG_NID }, { "bad-hello", D_BAD_REPLY },
	{ NULL, D_NONE },
};

/* The causes with which a connection ends in the ordinary way. */
static const struct by_cause closings[] = {
	{ "local-close", D_NONE }, { "destroyed", D_NONE }, { "device-removed", D_NONE },
	{ "peer-close", D_NONE }, { "disconnected", D_NONE },
	{ "shutdown", D_NONE }, { "superseded", D_NONE }, { "abandoned", D_NONE },
	{ "retrying", D_NONE }, { "ni-closed", D_NONE }, { "ni-down", D_NONE },
	{ "peer-ni-down", D_NONE }, { "peer-restarted", D_NONE }, { "duplicate", D_NONE },
	{ NULL, D_CONN_LOST },
};

static const struct by_cause ni_downs[] = {
	{ "removed", D_NONE }, { "ni-removed", D_NONE }, { "port-err", D_LINK_DOWN },
	{ "link-down", D_LINK_DOWN }, { "device-fatal", D_DEVICE_FATAL }, { "addr-lost", D_ADDR_LOST },
	{ "reset", D_DEVICE_RESET }, { "device-removed", D_DEVICE_REMOVED },
	{ "addr-moved", D_ADDR_MOVED }, { "unknown-event", D_DEVICE_EVENT },
	{ "status-stuck", D_STATUS_STUCK }, { "health-lost", D_HEALTH_LOST }, { "net-silent", D_NET_SILENT },
	{ NULL, D_NI_DOWN },
};

static const struct by_cause fatal_rejects[] = {
	{ "wrong-nid", D_WRONG_NID }, { "privileged-port", D_PRIVILEGED_PORT }, { "unprivileged-port", D_PRIVILEGED_PORT },
	{ "version", D_VERSION_NEGOTIATED }, { "short", D_BAD_REQUEST },
	{ "message-size", D_MESSAGE_SIZE }, { "not-allowed", D_NOT_ALLOWED },
	{ "bad-request", D_BAD_REQUEST }, { "queue-depth", D_DEPTH_REFUSED },
	{ "max-frags", D_FRAGS_REFUSED },
	{ NULL, D_FATAL_REJECT },
};

static const struct by_cause addr_changes[] = {
	{ "moved", D_ADDR_MOVED }, { "addr-moved", D_ADDR_MOVED }, { "lost", D_ADDR_LOST },
	{ "addr-lost", D_ADDR_LOST },
	{ NULL, D_NONE },
};

static const struct by_cause pools[] = {
	{ "exhausted", D_POOL_EXHAUSTED }, { "no-memory", D_POOL_EXHAUSTED },
	{ NULL, D_NONE },
};

/* For the kinds that say it all. */
static const enum diagnosis_id by_kind[] = {
	[LND_EV_PORT_ERR] = D_LINK_DOWN, [LND_EV_LINK_DOWN] = D_LINK_DOWN,
	[LND_EV_DEVICE_FATAL] = D_DEVICE_FATAL, [LND_EV_DEVICE_REMOVED] = D_DEVICE_REMOVED,
	[LND_EV_RESET_START] = D_DEVICE_RESET, [LND_EV_LID_CHANGE] = D_FABRIC_CHANGE,
	[LND_EV_PKEY_CHANGE] = D_FABRIC_CHANGE, [LND_EV_SM_CHANGE] = D_FABRIC_CHANGE,
	[LND_EV_GID_CHANGE] = D_FABRIC_CHANGE, [LND_EV_CLIENT_REREGISTER] = D_FABRIC_CHANGE,
	[LND_EV_CQ_ERROR] = D_CQ_ERROR, [LND_EV_UNKNOWN_EVENT] = D_DEVICE_EVENT,
	[LND_EV_HANDLER_STAYED] = D_HANDLER_STAYED, [LND_EV_ROUTE_ERROR] = D_NO_PATH, [LND_EV_UNREACHABLE] = D_UNREACHABLE,
	[LND_EV_DEPTH_LOWERED] = D_DEPTH_LOWERED, [LND_EV_PEER_RESTARTED] = D_PEER_RESTARTED,
	[LND_EV_CREDIT_STALL] = D_CREDIT_STALL, [LND_EV_PEER_NI_DOWN] = D_PEER_NI_DOWN,
	[LND_EV_FAILOVER] = D_FAILOVER, [LND_EV_FAULT_START] = D_FAULT,
	[LND_EV_LOST] = D_INCOMPLETE, [LND_EV_BLIND] = D_INCOMPLETE,
	[LND_EV_ROUTE_DOWN] = D_ROUTE_DOWN, [LND_EV_EVICTION] = D_EVICTED,
	[LND_EV_MOUNT_FAILED] = D_MOUNT_FAILED, [LND_EV_ASSERTION] = D_ASSERTION,
	[LND_EV_DEVICE_WARNING] = D_DEVICE_WARNING,
	[LND_EV_PORT_ACTIVE] = D_RAIL_BACK, [LND_EV_LINK_UP] = D_RAIL_BACK,
	[LND_EV_RESET_END] = D_RAIL_BACK, [LND_EV_DEVICE_ADDED] = D_RAIL_BACK,
	[LND_EV_ROUTE_UP] = D_ROUTE_BACK, [LND_EV_CONN_UP] = D_CONNECTED,
	[LND_EV_STALL_END] = D_STALL_OVER, [LND_EV_TARGET_RESTORED] = D_TARGET_BACK,
	[LND_EV_FAULT_END] = D_FAULT_OVER,
};
/* clang-format on */

static enum diagnosis_id look_up(const struct by_cause *list, const char *cause)
{
	while (list->cause && (*list->cause != *cause || strcmp(list->cause, cause) != 0))
		list++;
	return list->id;
}

static const char *cause_of(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, cause) ? ev->cause : "";
}

static int error_of(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, error) ? ev->error : 0;
}

static bool is_from_log(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, source) && ev->source == LND_SOURCE_LOG;
}

static bool we_refused(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, direction) && ev->direction == LND_DIR_SENT;
}

static bool dialled_from_privileged_port(const struct lnd_event *ev)
{
	bool known = we_refused(ev) ? LND_EVENT_HAS(ev, peer_addr) : LND_EVENT_HAS(ev, addr);
	const char *port = known ? strrchr(we_refused(ev) ? ev->peer_addr : ev->addr, ':') : NULL;

	return port && strtoul(port + 1, NULL, 10) < PRIVILEGED_PORTS;
}

/*
 * A listener fills in its incarnation once it has recognised its own NID. If it did not get that
 * far with a sound request from a privileged port, the NID was wrong.
 */
static enum diagnosis_id diagnose_fatal(const struct lnd_event *ev)
{
	enum diagnosis_id id = look_up(fatal_rejects, cause_of(ev));
	bool has_data = LND_EVENT_HAS(ev, version);

	if (id != D_FATAL_REJECT)
		return id;
	if (!strncmp(cause_of(ev), "bad-", 4))
		return D_BAD_REQUEST;
	if (has_data && ev->version == 1 && (!LND_EVENT_HAS(ev, retry) || ev->retry))
		return D_VERSION_NEGOTIATED;
	if (has_data && !LND_EVENT_HAS(ev, incarnation) && LND_EVENT_HAS(ev, peer) &&
	    dialled_from_privileged_port(ev))
		return D_WRONG_NID;
	return D_FATAL_REJECT;
}

static enum diagnosis_id diagnose_stale(const struct lnd_event *ev)
{
	bool dialler = !strcmp(cause_of(ev), "dialler-restarted");

	if (!dialler && strcmp(cause_of(ev), "listener-restarted") != 0)
		return D_EITHER_RESTARTED;
	return dialler == we_refused(ev) ? D_PEER_RESTARTED : D_SELF_RESTARTED;
}

/* A dialler can only go lower. */
static enum diagnosis_id diagnose_limit(const struct lnd_event *ev)
{
	bool retries = !LND_EVENT_HAS(ev, retry) || ev->retry;

	if (ev->reason == LND_REASON_QUEUE_DEPTH) {
		if (LND_EVENT_HAS(ev, offered_depth) && LND_EVENT_HAS(ev, queue_depth))
			retries &= ev->offered_depth > ev->queue_depth;
		return retries ? D_DEPTH_NEGOTIATED : D_DEPTH_REFUSED;
	}
	if (!strcmp(cause_of(ev), "fixed-frags"))
		return D_FRAGS_FIXED;
	if (LND_EVENT_HAS(ev, offered_frags) && LND_EVENT_HAS(ev, max_frags))
		retries &= ev->offered_frags > ev->max_frags;
	/* Version 1 cannot name its limit. */
	retries &= !LND_EVENT_HAS(ev, version) || ev->version > 1;
	return retries ? D_FRAGS_NEGOTIATED : D_FRAGS_REFUSED;
}

static enum diagnosis_id diagnose_reject(const struct lnd_event *ev)
{
	switch (LND_EVENT_HAS(ev, reason) ? ev->reason : LND_REASON_UNKNOWN) {
	case LND_REASON_QUEUE_DEPTH:
	case LND_REASON_MAX_FRAGS:
		return diagnose_limit(ev);
	case LND_REASON_FATAL:
		return diagnose_fatal(ev);
	case LND_REASON_STALE:
	case LND_REASON_CM_STALE:
		return diagnose_stale(ev);
	case LND_REASON_RACE:
		return strcmp(cause_of(ev), "unresolved") ? D_RACE : D_RACE_UNRESOLVED;
	case LND_REASON_VERSION:
		return *cause_of(ev) || (LND_EVENT_HAS(ev, retry) && !ev->retry) ?
			       D_VERSION_REFUSED :
			       D_VERSION_NEGOTIATED;
	case LND_REASON_NO_RESOURCES:
	case LND_REASON_CM_NO_RESOURCES:
	case LND_REASON_CM_NO_QP:
		return D_NO_RESOURCES;
	case LND_REASON_SERVICE_ID:
		return D_SERVICE_ID;
	case LND_REASON_TOO_EARLY:
		return D_TOO_EARLY;
	case LND_REASON_NO_LISTENER:
		return D_NO_LISTENER;
	case LND_REASON_CM_TIMEOUT:
		return we_refused(ev) ? D_UNREACHABLE : D_HANDSHAKE_ABORTED;
	case LND_REASON_CM_CONSUMER:
		return D_NOT_LNET;
	case LND_REASON_UNKNOWN:
		return LND_EVENT_HAS(ev, cm_reason) && ev->cm_reason != LND_CM_CONSUMER ?
			       D_CM_REJECT :
			       D_UNKNOWN_REJECT;
	default:
		return D_CM_REJECT;
	}
}

/* A message can also wait in a credit queue because the send queue is full. */
static enum diagnosis_id diagnose_timeout(const struct lnd_event *ev, const char *queue)
{
	enum diagnosis_id id = look_up(failures, queue);
	bool from_log = is_from_log(ev);

	if (!from_log || !LND_EVENT_HAS(ev, credits) || !LND_EVENT_HAS(ev, reserved))
		return id ? id : *queue && !from_log ? D_SEND_FAILED : D_COMPLETIONS_LATE;
	if (id == D_NO_RESERVED && !ev->reserved)
		return id;
	if (!id || id == D_NO_CREDITS || id == D_NO_RESERVED)
		return ev->credits ? D_COMPLETIONS_LATE : D_NO_CREDITS;
	return id;
}

static enum diagnosis_id diagnose_note(const struct lnd_event *ev)
{
	enum diagnosis_id id = look_up(notes, cause_of(ev));

	/* A node's late answer to itself, as when a target mounts, never crossed the network. */
	if (id == D_DROPPED && LND_EVENT_HAS(ev, nid) && LND_EVENT_HAS(ev, peer) &&
	    ev->nid == ev->peer)
		return D_NONE;
	if (id != D_NOT_UNDERSTOOD)
		return id;
	if (!strcmp(cause_of(ev), "timed-out"))
		return diagnose_timeout(ev, LND_EVENT_HAS(ev, name) ? ev->name : "");
	return strncmp(cause_of(ev), "bad-", 4) ? id : D_PROTOCOL_ERROR;
}

static enum diagnosis_id diagnose_ending(const struct lnd_event *ev)
{
	enum diagnosis_id id = look_up(failures, cause_of(ev));

	if (id || ev->kind == LND_EV_QP_EVENT)
		return id;
	if (!strcmp(cause_of(ev), "reset") && is_from_log(ev))
		return ev->kind == LND_EV_CONN_FAILED ? D_TCP_RESET : D_CONN_RESET;
	if (!strcmp(cause_of(ev), "socket-error") && error_of(ev) == ETIMEDOUT)
		return D_TCP_TIMEOUT;
	if (ev->kind == LND_EV_OP_FAILED || ev->kind == LND_EV_COMPLETION_ERROR)
		return strcmp(cause_of(ev), "shutdown") ? D_SEND_FAILED : D_NONE;
	if (!look_up(closings, cause_of(ev)))
		return D_NONE;
	if (ev->kind == LND_EV_CONN_FAILED)
		return D_CONNECT_FAILED;
	return error_of(ev) || *cause_of(ev) || is_from_log(ev) ? D_CONN_LOST : D_NONE;
}

static enum diagnosis_id diagnose_queue(const struct lnd_event *ev)
{
	bool cq = !strncmp(cause_of(ev), "cq", 2);

	if ((cq && error_of(ev) == ENOMEM) || !strcmp(cause_of(ev), "buffers"))
		return D_OUT_OF_MEMORY;
	return cq ? D_CQ_TOO_LARGE : D_QP_TOO_LARGE;
}

static enum diagnosis_id diagnose_health(const struct lnd_event *ev)
{
	bool recovering = !strcmp(cause_of(ev), "recovering");
	bool from_core = LND_EVENT_HAS(ev, source) && ev->source == LND_SOURCE_CORE;

	if (from_core || !LND_EVENT_HAS(ev, health) || (recovering && is_from_log(ev)))
		return recovering ? D_RECOVERY : D_NONE;
	if (ev->health >= FULL_HEALTH)
		return D_NONE;
	return !LND_EVENT_HAS(ev, peer) && ev->health < LOW_HEALTH ? D_HEALTH_LOW : D_RECOVERY;
}

static enum diagnosis_id diagnose_ni_up(const struct lnd_event *ev)
{
	if (!strcmp(cause_of(ev), "added"))
		return D_NI_ADDED;
	return (is_from_log(ev) ? diagnose_health(ev) : D_NONE) ?: D_RAIL_BACK;
}

static enum diagnosis_id diagnose_stall(const struct lnd_event *ev)
{
	return strstr(cause_of(ev), "credit") || strstr(cause_of(ev), "buffer") ? D_CREDIT_STALL :
										  D_STALLED;
}

/* A socket's refusal is no handshake of the connection manager's. */
static enum diagnosis_id for_its_net(const struct lnd_event *ev, enum diagnosis_id id)
{
	return id == D_NO_LISTENER && LND_EVENT_HAS(ev, peer) && !nid_is_o2ib(ev->peer) &&
			       is_from_log(ev) ?
		       D_TCP_REFUSED :
		       id;
}

bool event_leads_up(const struct lnd_event *ev)
{
	enum diagnosis_id id = diagnose_note(ev);

	return id == D_PROTOCOL_ERROR || id == D_BAD_CHECKSUM ||
	       !strcmp(cause_of(ev), "rejected") || !strcmp(cause_of(ev), "timed-out");
}

static enum diagnosis_id diagnose_by_cause(const struct lnd_event *ev)
{
	static const struct by_cause *const lists[] = {
		[LND_EV_NI_DOWN] = ni_downs,
		[LND_EV_ADDR_CHANGE] = addr_changes,
		[LND_EV_POOL] = pools,
		[LND_EV_RPC_TIMEOUT] = rpcs,
		[LND_EV_TARGET_LOST] = targets,
		[LND_EV_BULK_ERROR] = bulks,
		[LND_EV_STARTUP_FAILED] = startups,
		[LND_EV_COUNTER] = counters,
		[LND_EV_LUSTRE_MESSAGE] = lustre_notes,
		[LND_EV_COMMAND_FAILED] = commands,
	};

	if (ev->kind < ARRAY_SIZE(lists) && lists[ev->kind])
		return look_up(lists[ev->kind], cause_of(ev));
	return ev->kind < ARRAY_SIZE(by_kind) ? by_kind[ev->kind] : D_NONE;
}

enum diagnosis_id diagnose_event(const struct lnd_event *ev)
{
	switch (ev->kind) {
	case LND_EV_REJECT:
		return for_its_net(ev, diagnose_reject(ev));
	case LND_EV_LOG_MESSAGE:
		return diagnose_note(ev);
	case LND_EV_TIMEOUT:
		return diagnose_timeout(ev, cause_of(ev));
	case LND_EV_CONN_DOWN:
	case LND_EV_CONN_FAILED:
	case LND_EV_OP_FAILED:
	case LND_EV_COMPLETION_ERROR:
	case LND_EV_QP_EVENT:
		return diagnose_ending(ev);
	case LND_EV_NI_UP:
		return diagnose_ni_up(ev);
	case LND_EV_COUNTER:
		return !strcmp(cause_of(ev), "drops") && LND_EVENT_HAS(ev, count) &&
				       ev->count < FEW_DROPS ?
			       D_COUNTED_WAITS :
			       diagnose_by_cause(ev);
	case LND_EV_ADDR_ERROR:
		/* It is the address to dial from that could not be bound. */
		return error_of(ev) == EADDRNOTAVAIL && is_from_log(ev) ? D_OWN_ADDR_GONE :
									  D_NO_ADDRESS;
	case LND_EV_NI_DOWN:
		return is_from_log(ev) && !strcmp(cause_of(ev), "removed") ? D_NI_REMOVED :
									     diagnose_by_cause(ev);
	case LND_EV_STALL:
		return diagnose_stall(ev);
	case LND_EV_QUEUE_ERROR:
		return diagnose_queue(ev);
	case LND_EV_PROTOCOL_ERROR:
		return strcmp(cause_of(ev), "bad-checksum") ? D_PROTOCOL_ERROR : D_BAD_CHECKSUM;
	case LND_EV_HEALTH:
		return diagnose_health(ev);
	case LND_EV_RECOVERY:
		return error_of(ev) ? D_RECOVERY : D_NONE;
	default:
		return diagnose_by_cause(ev);
	}
}
