// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The faults that read or forge o2ib's bytes, which may be in either order. */
#include "injector.h"

#include <byteswap.h>
#include <string.h>

/*
 * A listener cannot choose the IB CM's reject code. A forged reject with this
 * magic carries one as its reason, for a fault transport at the dialler to apply.
 */
#define CM_CODE_MAGIC  0x0be91bc3U
#define CM_REASON_BASE 256

#define GARBAGE 0x7e7e7e7e7e7e7e7eULL /* the same in either order */

static bool is_swapped(const struct lnd_msg *msg)
{
	return msg->magic != LND_MSG_MAGIC;
}

static uint16_t read_16(const struct lnd_msg *msg, uint16_t field)
{
	return is_swapped(msg) ? bswap_16(field) : field;
}

void fault_see_message(struct injector *in, struct fault_ep *ep, const struct lnd_msg *msg,
		       uint32_t len, enum lnd_direction direction)
{
	bool has_lnet = msg->type == LND_MSG_IMMEDIATE || msg->type == LND_MSG_PUT_REQ ||
			msg->type == LND_MSG_GET_REQ;

	if (!in->watching)
		return;
	fault_occasion(in, UPON_MESSAGE, direction, ep->rail, ep->peer);
	fault_occasion(in, msg->type, direction, ep->rail, ep->peer);
	if (has_lnet && len >= LND_IMMEDIATE_LEN &&
	    le32toh(msg->request.lnet.type) <= LND_LNET_REPLY)
		fault_occasion(in, UPON_LNET + le32toh(msg->request.lnet.type), direction, ep->rail,
			       ep->peer);
}

static void corrupt(struct lnd_msg *msg, enum fault_corruption what)
{
	switch (what) {
	case CORRUPT_MAGIC:
		msg->magic = (uint32_t)GARBAGE;
		break;
	case CORRUPT_VERSION:
		msg->version = (uint16_t)GARBAGE;
		break;
	case CORRUPT_TYPE:
		msg->type = (uint8_t)GARBAGE;
		break;
	case CORRUPT_LENGTH:
		msg->len = (uint32_t)GARBAGE;
		break;
	case CORRUPT_CHECKSUM:
		msg->checksum = (uint32_t)GARBAGE;
		break;
	case CORRUPT_SOURCE:
		msg->src_nid = GARBAGE;
		break;
	case CORRUPT_DESTINATION:
		msg->dst_nid = GARBAGE;
		break;
	case CORRUPT_INCARNATION:
		msg->src_incarnation = GARBAGE;
		break;
	}
}

static void withhold(struct fault_ep *ep, struct lnd_msg *msg)
{
	/* A NOOP of version 1 costs a credit, so none can be made up: the whole message waits. */
	if (read_16(msg, msg->version) == LND_WIRE_V1) {
		ep->holds_messages = true;
		return;
	}
	ep->withheld += msg->credits;
	msg->credits = 0;
	msg->checksum = 0;
	memcpy(ep->header, msg, sizeof(ep->header));
}

static bool is_put_or_get(const struct lnd_msg *msg)
{
	uint32_t type = le32toh(msg->request.lnet.type);

	return msg->type == LND_MSG_PUT_REQ || msg->type == LND_MSG_GET_REQ ||
	       (msg->type == LND_MSG_IMMEDIATE && (type == LND_LNET_PUT || type == LND_LNET_GET));
}

bool fault_tamper(struct injector *in, struct fault_ep *ep, struct lnd_msg *msg)
{
	bool drops = is_put_or_get(msg) && fault_on(in, LND_FAULT_DROP, ep);
	bool withholds = msg->credits && fault_on(in, LND_FAULT_WITHHOLD_CREDITS, ep);
	struct fault *excess = fault_on(in, LND_FAULT_EXCESS_CREDITS, ep);
	struct fault *corruption = fault_on(in, LND_FAULT_CORRUPT_HEADER, ep);

	if (withholds) {
		fault_count_hit(in, LND_FAULT_WITHHOLD_CREDITS, ep->rail, ep->peer);
		withhold(ep, msg);
	}
	if (excess || corruption || drops)
		msg->checksum = 0;
	/* The node drops what is addressed to another, and keeps the credits right. */
	if (drops)
		msg->request.lnet.dst_nid = GARBAGE;
	if (excess)
		msg->credits = MIN(msg->credits + excess->value, UINT8_MAX);
	if (corruption)
		corrupt(msg, corruption->value);
	return withholds || excess || corruption || drops;
}

void fault_return_credits(struct injector *in, struct fault_ep *ep)
{
	struct lnd_msg *noop = ep->spare.buffer;

	if (!noop)
		return;
	memcpy(noop, ep->header, sizeof(ep->header));
	noop->type = LND_MSG_NOOP;
	noop->credits = MIN(ep->withheld, UINT8_MAX);
	noop->len = is_swapped(noop) ? bswap_32(LND_HEADER_LEN) : LND_HEADER_LEN;
	fault_tell(in, ep,
		   (struct lnd_tp_event){
			   .kind = LND_TP_RECEIVED, .tag = ep->spare.tag, .len = LND_HEADER_LEN });
	ep->withheld = 0;
	ep->spare.buffer = NULL;
}

struct lnd_reject fault_forge_reject(enum lnd_reason reason, const void *request, size_t len)
{
	struct lnd_reject reject = { .magic = LND_MSG_MAGIC,
				     .version = LND_WIRE_V2,
				     .reason = (uint8_t)reason };
	const struct lnd_msg *msg = request;

	if (reason > CM_REASON_BASE)
		reject.magic = CM_CODE_MAGIC;
	if (len < LND_CONN_MSG_LEN)
		return reject;
	reject.version = reason == LND_REASON_VERSION ? LND_WIRE_V1 : read_16(msg, msg->version);
	/* The limit that is complained of is half the offer, so the dialler has one to try. */
	reject.limits.queue_depth = read_16(msg, msg->params.queue_depth);
	reject.limits.max_frags = read_16(msg, msg->params.max_frags);
	reject.limits.max_msg_size = LND_MSG_SIZE;
	if (reason == LND_REASON_QUEUE_DEPTH)
		reject.limits.queue_depth /= 2;
	if (reason == LND_REASON_MAX_FRAGS)
		reject.limits.max_frags /= 2;
	return reject;
}

void fault_translate_reject(struct lnd_tp_event *event)
{
	const struct lnd_reject *reject = event->data;

	if (event->len < sizeof(*reject) || reject->magic != CM_CODE_MAGIC)
		return;
	event->code = reject->reason;
	event->injected = true;
	event->len = 0;
}

void fault_note_reject(struct injector *in, const struct fault_rail *rail, lnd_nid_t peer,
		       const struct lnd_reject *reject)
{
	struct lnd_tp_event seen = { .code = LND_CM_CONSUMER,
				     .data = reject,
				     .len = sizeof(*reject) };
	struct lnd_event ev = { 0 };

	fault_translate_reject(&seen);
	lnd_event_init(&ev, LND_EV_REJECT);
	lnd_event_set_reject(&ev, seen.code, seen.data, seen.len);
	LND_EVENT_SET(&ev, nid, rail->nid);
	LND_EVENT_SET(&ev, peer, peer);
	LND_EVENT_SET(&ev, direction, LND_DIR_SENT);
	fault_note(in, &ev);
}
