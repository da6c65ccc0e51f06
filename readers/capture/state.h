/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the parts of the capture reader share. */
#ifndef READERS_CAPTURE_STATE_H
#define READERS_CAPTURE_STATE_H

#include "model/handshake.h"
#include "readers/capture/packet.h"

#include <lnd/wire.h>

#define CAPTURE_MAX_CONNS 16384
#define EVENTS_PER_FRAME  8

/* A copy that comes this soon is the capture's doing: it saw the frame on two interfaces. */
#define DUPLICATE_NS (200 * LND_USEC)

struct handshake_key {
	struct in6_addr dialler;
	uint64_t comm_id;
};

/* A handshake as its dialler saw it, and its frames. */
struct exchange {
	struct handshake_key key;
	struct handshake shake;
	struct in6_addr listener;
	bool foreign; /* another protocol's */
	uint32_t qp, requests;
	uint64_t frame, time, last_time;
};

/* A dialler's NID and a listener's. */
struct pair {
	lnd_nid_t nids[2];
	uint64_t last_worked;
};

struct flow_key {
	struct in6_addr src, dst;
	uint64_t qp;
};

/* One direction of a connection. */
struct flow {
	struct flow_key key;
	struct handshake_key handshake;
	bool o2ib;
	lnd_nid_t nid, peer; /* sender and receiver */

	bool started;
	uint32_t next_psn, last_psn;
	uint64_t last_time;
	uint32_t resent_psn, resends;

	uint8_t *partial; /* a message of several frames; from malloc() */
	size_t len, captured;
	bool assembling;
};

struct capture {
	struct packet_reader *packets;
	struct source_totals *totals;
	struct roce_packet packet;
	bool messages, ended;

	struct table exchanges, retries, pairs, flows;
	uint64_t conns, o2ib_frames, missing, cut;
	const struct exchange *swept;

	struct source_event events[EVENTS_PER_FRAME];
	size_t queued, taken;
	char text[1280];
	uint8_t raw[LND_MSG_SIZE];
	union {
		struct lnd_msg msg;
		uint8_t bytes[LND_MSG_SIZE];
	} unpacked;
};

/* Queue an event about the current frame. A NID of 0 is unknown. */
struct lnd_event *capture_emit(struct capture *capture, enum lnd_event_kind kind, lnd_nid_t nid,
			       lnd_nid_t peer);

/* Attach the bytes of an o2ib message or reject to the event that was queued last. */
void capture_attach(struct capture *capture, const void *bytes, size_t size);

/* Unpack into capture->unpacked a message of @len bytes, of which @captured are at @bytes. */
const char *capture_unpack(struct capture *capture, const uint8_t *bytes, size_t captured,
			   size_t len);

/* The connection manager: cm.c */
void cm_read(struct capture *capture);
void cm_note_traffic(struct capture *capture, const struct flow *flow);
bool cm_sweep(struct capture *capture);

/* Connected queue pairs: flow.c */
void flow_read(struct capture *capture);
struct flow *flow_start(struct capture *capture, const struct flow_key *key);
void flows_clear(struct capture *capture);

#endif
