/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Everything that explain can conclude, and how it says so. */
#ifndef DIAGNOSE_EXPLAIN_DIAGNOSES_H
#define DIAGNOSE_EXPLAIN_DIAGNOSES_H

#include "model/severity.h"

#include <lnd/event.h>

/* clang-format off */
enum diagnosis_id {
	D_NONE,
	/* The handshake */
	D_DEPTH_NEGOTIATED, D_DEPTH_REFUSED, D_FRAGS_NEGOTIATED, D_FRAGS_REFUSED, D_FRAGS_FIXED,
	D_VERSION_NEGOTIATED, D_VERSION_REFUSED, D_RACE, D_RACE_UNRESOLVED, D_TOO_EARLY,
	D_PEER_RESTARTED, D_SELF_RESTARTED, D_EITHER_RESTARTED, D_NO_LISTENER, D_WRONG_NID,
	D_PRIVILEGED_PORT, D_BAD_REQUEST, D_MESSAGE_SIZE, D_NOT_ALLOWED, D_FATAL_REJECT, D_NO_RESOURCES,
	D_SERVICE_ID, D_NOT_LNET, D_UNKNOWN_REJECT, D_CM_REJECT, D_BAD_REPLY, D_HANDSHAKE_ABORTED,
	/* Starting and stopping: the reasons, and then the lines that only say that it failed */
	D_SYMBOL_MISMATCH, D_MISSING_SYMBOL, D_MODULE_REFUSED, D_PORT_IN_USE, D_DEVICE_NOT_READY,
	D_BAD_NETWORKS, D_BAD_OPTION, D_NO_INTERFACE, D_NO_DEVICE, D_NO_MODULE, D_STARTUP_STEP,
	D_STARTUP_FAILED, D_SERVICE_FAILED, D_LNET_DOWN,
	D_ASSERTION, D_SHUTDOWN_STUCK, D_NI_REMOVED,
	/* The node's own resources */
	D_OWN_ADDR_GONE, D_NO_FREE_PORT, D_CQ_TOO_LARGE, D_QP_TOO_LARGE, D_DEPTH_LOWERED, D_OUT_OF_MEMORY,
	D_POOL_EXHAUSTED, D_MAPPING_FAILED, D_TOO_MANY_FRAGS, D_CQ_ERROR,
	D_QP_ERROR, D_SOCKET_ERROR, D_INTERNAL_ERROR, D_SETTING_REFUSED, D_SETTING_ADVICE,
	/* Rails */
	D_LINK_DOWN, D_PORT_FLAP, D_DEVICE_FATAL, D_DEVICE_REMOVED, D_DEVICE_RESET, D_ADDR_LOST,
	D_NI_DOWN, D_STATUS_STUCK, D_HEALTH_LOST, D_HEALTH_LOW, D_NET_SILENT,
	D_PEER_NI_DOWN, D_ADDR_MOVED, D_FABRIC_CHANGE, D_DEVICE_EVENT,
	D_HANDLER_STAYED, D_DEVICE_WARNING,
	/* Traffic */
	D_NOT_ACKED, D_COMPLETIONS_LATE, D_NO_ANSWER, D_UNREACHABLE, D_NO_ADDRESS, D_NO_PATH,
	D_TCP_TIMEOUT, D_STALLED, D_TCP_REFUSED, D_TCP_RESET, D_SIZE_MISMATCH, D_BULK_CHECKSUM,
	D_NO_CREDITS, D_NO_RESERVED, D_CREDIT_STALL, D_PACKET_LOSS, D_NOT_READY, D_REMOTE_ACCESS,
	D_BAD_CHECKSUM, D_PROTOCOL_ERROR, D_DISCOVERY,
	/* Routes. Of these and of the symptoms, an earlier one speaks for a later. */
	D_GATEWAY_NOT_ROUTING, D_NOT_ROUTING, D_ASYMMETRIC_ROUTE, D_ROUTE_DOWN, D_NO_ROUTE,
	/* Symptoms */
	D_EVICTED, D_REJECTED, D_CONNECT_FAILED, D_CONN_RESET, D_CONN_LOST, D_SEND_FAILED, D_PING_FAILED,
	D_RPC_NOT_SENT, D_BULK_FAILED, D_RECOVERY, D_NO_TARGET, D_SLOW_SERVER, D_RPC_TIMEOUT, D_MOUNT_FAILED,
	D_TARGET_LOST, D_BULK_GIVEN_UP, D_FAILOVER, D_DROPPED, D_COUNTED, D_SLOW_REQUESTS, D_AFTERMATH,
	D_COUNTED_WAITS,
	/* The evidence itself */
	D_FAULT, D_INCOMPLETE, D_NOT_UNDERSTOOD,
	/* Recoveries */
	D_RAIL_BACK, D_NI_ADDED, D_ROUTE_BACK, D_CONNECTED, D_STALL_OVER, D_TARGET_BACK, D_FAULT_OVER,
	DIAGNOSES
};
/* clang-format on */

/* Who is at fault. */
enum side {
	SIDE_UNKNOWN,
	SIDE_LOCAL,
	SIDE_PEER,
	SIDE_DIALLER,
	SIDE_LISTENER,
	SIDE_BOTH,
	SIDE_PATH,
	SIDE_NEITHER,
};

/* A higher rank can account for a lower one. */
enum rank {
	RANK_ALONE,   /* neither accounts for anything nor is accounted for */
	RANK_SYMPTOM, /* follows from many causes */
	RANK_ROUTE,   /* a router is out of use, or there is none */
	RANK_PATH,    /* the peer cannot be reached, or does not answer */
	RANK_VAGUE,   /* one end's view, where the other knows more */
	RANK_CAUSE,
	RANK_RAIL_EFFECT,
	RANK_RAIL,
	RANK_DEVICE,
};

enum {
	HANDSHAKE = 1 << 0,	/* between a dialler and a listener */
	NEGOTIATES = 1 << 1,	/* a connection should follow */
	FAILS_SENDS = 1 << 2,	/* although it is harmless */
	WHOLE_NODE = 1 << 3,	/* it fails sends to any peer */
	REFUSES_FATAL = 1 << 4, /* the dialler hears only "fatal" */
	ENDS_ON_CONNECT = 1 << 5,
	FOLLOWS_RAIL = 1 << 6, /* the loss of a rail can cause it, whatever its rank */
	STOPS_NODE = 1 << 7,   /* no peer reaches the node */
	STARTUP = 1 << 8,
	LUSTRE = 1 << 9,      /* it is Lustre's, above LNet */
	END_TO_END = 1 << 10, /* its peer stands for a node, which may lie beyond a router */
	LOSES_PEER = 1 << 11, /* as all of RANK_PATH do */
	QUIET = 1 << 12,      /* a symptom that is no sign of trouble in the network */
	STATE = 1 << 13,      /* it holds until the opposite is seen, as a rail's loss does */
	RECOVERY = 1 << 14,   /* it ends an incident, and is none */
	BY_NAME = 1 << 15,    /* each value of the event's name is an incident of its own */
	BY_CAUSE = 1 << 16,
};

/*
 * The texts are wordings (util/wording.h). They may use the event's fields, and {node}, {peer},
 * {dialler}, {listener} and {rail}, which are always known. In commands they use {own_nid} and
 * {peer_nid}, which are one NID or the word "NID".
 */
struct diagnosis {
	const char *cause;
	enum severity severity;
	enum rank rank;
	enum side side;
	unsigned int flags;
	const char *summary, *advice;
	const char *candidates[6];
};

extern const struct diagnosis diagnoses[DIAGNOSES];

/* What one event suggests; D_NONE if nothing. */
enum diagnosis_id diagnose_event(const struct lnd_event *ev);

/* Whether the log-message @ev only leads up to the next line. */
bool event_leads_up(const struct lnd_event *ev);

/* What the errno of a net that did not start points to, as a sentence; or "". */
const char *startup_errno_meaning(int error);

#endif
