// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/capture/capture.h"

#include "model/story.h"
#include "readers/capture/state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPCODE_UD_SEND 0x64
#define OPCODES_RC     0x20 /* and below */
#define CM_QP	       1

int capture_open(struct input *in, bool messages, struct source_totals *totals,
		 struct capture **out, struct lnd_error *why)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	int err;

	if (!capture)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	capture->totals = totals;
	capture->messages = messages;
	capture->exchanges = TABLE_OF(struct exchange, key, CAPTURE_MAX_CONNS);
	capture->retries = handshake_retries();
	capture->pairs = TABLE_OF(struct pair, nids, CAPTURE_MAX_CONNS);
	capture->flows = TABLE_OF(struct flow, key, CAPTURE_MAX_CONNS);
	err = packet_reader_new(in, totals, &capture->packets, why);
	if (err)
		free(capture);
	else
		*out = capture;
	return err;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	packet_reader_free(capture->packets);
	flows_clear(capture);
	table_clear(&capture->exchanges);
	table_clear(&capture->retries);
	table_clear(&capture->pairs);
	free(capture);
}

struct lnd_event *capture_emit(struct capture *capture, enum lnd_event_kind kind, lnd_nid_t nid,
			       lnd_nid_t peer)
{
	struct source_event *queued = &capture->events[capture->queued++];
	struct lnd_event *ev = &queued->event;

	queued->line = capture->packet.frame;
	queued->bytes = NULL;
	queued->size = 0;
	lnd_event_init(ev, kind);
	LND_EVENT_SET(ev, time, capture->packet.time);
	LND_EVENT_SET(ev, source, LND_SOURCE_CAPTURE);
	if (nid)
		LND_EVENT_SET(ev, nid, nid);
	if (peer)
		LND_EVENT_SET(ev, peer, peer);
	return ev;
}

void capture_attach(struct capture *capture, const void *bytes, size_t size)
{
	struct source_event *queued = &capture->events[capture->queued - 1];

	queued->bytes = memcpy(capture->raw, bytes, size);
	queued->size = size;
}

const char *capture_unpack(struct capture *capture, const uint8_t *bytes, size_t captured,
			   size_t len)
{
	struct lnd_msg *msg = &capture->unpacked.msg;
	const char *defect;

	if (len > LND_MSG_SIZE)
		len = LND_MSG_SIZE;
	if (captured > len)
		captured = len;
	memcpy(capture->unpacked.bytes, bytes, captured);
	memset(capture->unpacked.bytes + captured, 0,
	       (len > sizeof(*msg) ? len : sizeof(*msg)) - captured);
	if (captured == len)
		return lnd_msg_unpack(msg, len);
	/* What was not captured cannot be judged. */
	msg->checksum = 0;
	defect = lnd_msg_unpack(msg, len);
	return defect && !strcmp(defect, "bad-frags") && msg->magic == LND_MSG_MAGIC ? NULL :
										       defect;
}

static void finish(struct capture *capture)
{
	struct source_totals *totals = capture->totals;

	capture->ended = true;
	if (capture->missing)
		source_warn(totals, "%" PRIu64 " %s missing from it, or lost on the wire",
			    capture->missing, capture->missing == 1 ? "frame is" : "frames are");
	if (capture->cut)
		source_warn(totals,
			    "%" PRIu64
			    " of its frames are too short to read; capture with 'tcpdump -s 0'",
			    capture->cut);
	if (!totals->relevant)
		source_warn(
			totals,
			"it holds no RoCE frames; an RDMA adapter bypasses its netdev, so capture on the RDMA device ('tcpdump -i mlx5_0') or on a mirror port");
	else if (!capture->o2ib_frames)
		source_warn(totals, "none of its RoCE frames holds an o2ib message");
	if (!capture->o2ib_frames)
		totals->relevant = 0;
}

static int read_frame(struct capture *capture, struct lnd_error *why)
{
	const struct roce_packet *packet = &capture->packet;
	int got = packet_next(capture->packets, &capture->packet, why);

	if (!got)
		finish(capture);
	else if (got > 0 && packet->opcode == OPCODE_UD_SEND && packet->qp == CM_QP)
		cm_read(capture);
	else if (got > 0 && packet->opcode < OPCODES_RC)
		flow_read(capture);
	return got;
}

int capture_next(struct capture *capture, const struct source_event **out, struct lnd_error *why)
{
	struct source_event *next;
	struct story_text place, story;

	while (capture->taken == capture->queued) {
		int got = 0;

		capture->taken = 0;
		capture->queued = 0;
		if (!capture->ended)
			got = read_frame(capture, why);
		else if (!cm_sweep(capture))
			return 0;
		if (got < 0)
			return got;
	}
	next = &capture->events[capture->taken++];
	next->text = capture->text;
	if (next->event.kind == LND_EV_MESSAGE) {
		next->text = next->event.op;
	} else {
		event_place(&next->event, &place);
		event_story(NULL, &next->event, &story);
		snprintf(capture->text, sizeof(capture->text), "%s %.200s: %s",
			 lnd_kind_name(next->event.kind), place.text, story.text);
	}
	*out = next;
	return 1;
}
