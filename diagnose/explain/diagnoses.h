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
	/* The node's own resources */
	D_NO_FREE_PORT, D_CQ_TOO_LARGE, D_QP_TOO_LARGE, D_DEPTH_LOWERED, D_OUT_OF_MEMORY,
	D_POOL_EXHAUSTED, D_MAPPING_FAILED, D_TOO_MANY_FRAGS, D_STARTUP_FAILED, D_CQ_ERROR,
	D_QP_ERROR,
	/* Rails */
	D_LINK_DOWN, D_PORT_FLAP, D_DEVICE_FATAL, D_DEVICE_REMOVED, D_DEVICE_RESET, D_ADDR_LOST,
	D_NI_DOWN, D_STATUS_STUCK, D_HEALTH_LOST, D_NET_SILENT,
	D_PEER_NI_DOWN, D_ADDR_MOVED, D_FABRIC_CHANGE, D_DEVICE_EVENT,
	D_HANDLER_STAYED,
	/* Traffic */
	D_NOT_ACKED, D_COMPLETIONS_LATE, D_NO_ANSWER, D_UNREACHABLE, D_NO_ADDRESS, D_NO_PATH,
	D_NO_CREDITS, D_NO_RESERVED, D_CREDIT_STALL, D_PACKET_LOSS, D_NOT_READY, D_REMOTE_ACCESS,
	D_BAD_CHECKSUM, D_PROTOCOL_ERROR, D_NO_ROUTE, D_DISCOVERY,
	/* Symptoms */
	D_REJECTED, D_CONNECT_FAILED, D_CONN_LOST, D_SEND_FAILED, D_RECOVERY, D_FAILOVER, D_DROPPED,
	/* The evidence itself */
	D_FAULT, D_INCOMPLETE, D_NOT_UNDERSTOOD,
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
	RANK_PATH,    /* the peer cannot be reached, or does not answer */
	RANK_VAGUE,   /* one end's view, where the other knows more */
	RANK_CAUSE,
	RANK_RAIL_EFFECT,
	RANK_RAIL,
	RANK_DEVICE,
};

enum {
	HANDSHAKE = 1 << 0,    /* between a dialler and a listener */
	NEGOTIATES = 1 << 1,   /* a connection should follow */
	FAILS_SENDS = 1 << 2,  /* although it is harmless */
	WHOLE_NODE = 1 << 3,   /* it fails sends to any peer */
	REFUSES_FATAL = 1 << 4 /* the dialler hears only "fatal" */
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

#endif
