// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Checking, swapping and summing o2ib messages and rejects. */
#include "wire.h"

#include <byteswap.h>
#include <string.h>

_Static_assert(sizeof(struct lnd_lnet_header) == 72, "the LNet header is 72 bytes");
_Static_assert(offsetof(struct lnd_msg, params) == LND_HEADER_LEN, "the header is 48 bytes");
_Static_assert(sizeof(struct lnd_reject) == 24, "a reject is 24 bytes");

#define REJECT_V1_LEN  8
#define CM_REASON_BASE 256

static const struct {
	const char *name;
	uint32_t min_len;
} types[256] = {
	[LND_MSG_CONNREQ] = { "CONNREQ", LND_CONN_MSG_LEN },
	[LND_MSG_CONNACK] = { "CONNACK", LND_CONN_MSG_LEN },
	[LND_MSG_NOOP] = { "NOOP", LND_HEADER_LEN },
	[LND_MSG_IMMEDIATE] = { "IMMEDIATE", LND_IMMEDIATE_LEN },
	[LND_MSG_PUT_REQ] = { "PUT_REQ", 128 },
	[LND_MSG_PUT_NAK] = { "PUT_NAK", 60 },
	[LND_MSG_PUT_ACK] = { "PUT_ACK", 72 },
	[LND_MSG_PUT_DONE] = { "PUT_DONE", 60 },
	[LND_MSG_GET_REQ] = { "GET_REQ", 136 },
	[LND_MSG_GET_DONE] = { "GET_DONE", 60 },
};

const char *lnd_msg_type_name(unsigned int type)
{
	return type < 256 ? types[type].name : NULL;
}

uint32_t lnd_msg_min_len(unsigned int type)
{
	return type < 256 ? types[type].min_len : 0;
}

uint32_t lnd_msg_checksum(const void *msg, size_t len, bool signed_bytes)
{
	const size_t field = offsetof(struct lnd_msg, checksum);
	const uint8_t *bytes = msg;
	uint32_t sum = 0;

	for (size_t i = 0; i < len; i++) {
		uint32_t byte = i - field < sizeof(uint32_t) ? 0 : bytes[i];

		if (signed_bytes && byte >= 0x80)
			byte -= 0x100;
		sum = (sum << 1 | sum >> 31) + byte;
	}
	return sum ? sum : 1;
}

static void swap_params(struct lnd_conn_params *params)
{
	params->queue_depth = bswap_16(params->queue_depth);
	params->max_frags = bswap_16(params->max_frags);
	params->max_msg_size = bswap_32(params->max_msg_size);
}

static void swap_sink(struct lnd_sink *sink, uint32_t count)
{
	struct lnd_frag *frags = sink_frags(sink);

	sink->key = bswap_32(sink->key);
	sink->count = bswap_32(sink->count);
	for (uint32_t i = 0; i < count; i++) {
		frags[i].len = bswap_32(frags[i].len);
		frags[i].addr = bswap_64(frags[i].addr);
	}
}

/* Cookies are only ever echoed, and the LNet header has one order, so neither is swapped. */
static void swap_msg(struct lnd_msg *msg, uint32_t frag_count)
{
	struct lnd_sink *sink = msg_sink(msg);

	msg->magic = bswap_32(msg->magic);
	msg->version = bswap_16(msg->version);
	msg->len = bswap_32(msg->len);
	msg->checksum = bswap_32(msg->checksum);
	msg->src_nid = bswap_64(msg->src_nid);
	msg->src_incarnation = bswap_64(msg->src_incarnation);
	msg->dst_nid = bswap_64(msg->dst_nid);
	msg->dst_incarnation = bswap_64(msg->dst_incarnation);
	if (sink)
		swap_sink(sink, frag_count);
	else if (msg->type == LND_MSG_CONNREQ || msg->type == LND_MSG_CONNACK)
		swap_params(&msg->params);
	else if (msg->type == LND_MSG_PUT_NAK || msg->type == LND_MSG_PUT_DONE ||
		 msg->type == LND_MSG_GET_DONE)
		msg->done.status = (int32_t)bswap_32((uint32_t)msg->done.status);
}

static bool known_version(uint16_t version)
{
	return version == LND_WIRE_V1 || version == LND_WIRE_V2;
}

static bool sum_is_good(const struct lnd_msg *msg, uint32_t len, bool swapped)
{
	uint32_t sum = swapped_if(swapped, msg->checksum);

	return sum == lnd_msg_checksum(msg, len, false) || sum == lnd_msg_checksum(msg, len, true);
}

const char *lnd_msg_unpack(struct lnd_msg *msg, size_t size)
{
	const struct lnd_sink *sink;
	uint32_t frag_count = 0;
	uint32_t min_len;
	uint32_t len;
	bool swapped;

	if (size < offsetof(struct lnd_msg, type))
		return "short";
	swapped = msg->magic != LND_MSG_MAGIC;
	if (swapped && msg->magic != bswap_32(LND_MSG_MAGIC))
		return "bad-magic";
	if (!known_version(swapped ? bswap_16(msg->version) : msg->version))
		return "bad-version";
	if (size < LND_HEADER_LEN)
		return "short";
	len = swapped_if(swapped, msg->len);
	if (len > size)
		return "bad-length";
	if (msg->checksum && !sum_is_good(msg, len, swapped))
		return "bad-checksum";
	if (msg->src_nid == LND_NID_ANY)
		return "bad-source";
	min_len = types[msg->type].min_len;
	if (!min_len)
		return "bad-type";
	if (len < min_len)
		return "bad-length";
	sink = msg_sink(msg);
	if (sink) {
		frag_count = swapped_if(swapped, sink->count);
		if (!frag_count || frag_count > LND_MAX_FRAGS ||
		    len < min_len + frag_count * sizeof(struct lnd_frag))
			return "bad-frags";
	}
	if (swapped)
		swap_msg(msg, frag_count);
	return NULL;
}

void lnd_msg_pack(struct lnd_msg *msg, bool swap, bool checksum)
{
	const struct lnd_sink *sink = msg_sink(msg);
	uint32_t len = msg->len;

	msg->checksum = 0;
	if (swap)
		swap_msg(msg, sink ? sink->count : 0);
	/* Signed, as on the x86 kernels before 6.2 that most Lustre nodes run. */
	if (checksum)
		msg->checksum = swapped_if(swap, lnd_msg_checksum(msg, len, true));
}

void lnd_reject_swap(struct lnd_reject *reject)
{
	reject->magic = bswap_32(reject->magic);
	reject->version = bswap_16(reject->version);
	reject->incarnation = bswap_64(reject->incarnation);
	swap_params(&reject->limits);
}

static enum lnd_reason known_reason(uint32_t number)
{
	return lnd_reason_named(lnd_reason_name(number));
}

enum lnd_reason lnd_reject_unpack(uint32_t cm_reason, const void *data, size_t size,
				  struct lnd_reject *out)
{
	struct lnd_reject reject = { 0 };

	*out = reject;
	if (cm_reason != LND_CM_CONSUMER)
		return cm_reason < CM_REASON_BASE ? known_reason(CM_REASON_BASE + cm_reason) :
						    LND_REASON_UNKNOWN;
	if (size < REJECT_V1_LEN)
		return LND_REASON_CM_CONSUMER;
	memcpy(&reject, data, size < sizeof(reject) ? REJECT_V1_LEN : sizeof(reject));
	if (reject.magic == bswap_32(LND_MSG_MAGIC))
		lnd_reject_swap(&reject);
	if (reject.magic != LND_MSG_MAGIC || !known_version(reject.version))
		return LND_REASON_CM_CONSUMER;
	memcpy(out, &reject, reject.version == LND_WIRE_V1 ? REJECT_V1_LEN : sizeof(reject));
	return known_reason(reject.reason);
}

void lnd_event_set_reject(struct lnd_event *ev, uint32_t cm_reason, const void *data, size_t size)
{
	struct lnd_reject reject;

	LND_EVENT_SET(ev, reason, lnd_reject_unpack(cm_reason, data, size, &reject));
	LND_EVENT_SET(ev, cm_reason, cm_reason);
	if (!reject.magic)
		return;
	LND_EVENT_SET(ev, version, version_number(reject.version));
	if (ev->reason == LND_REASON_UNKNOWN)
		LND_EVENT_SET(ev, code, reject.reason);
	if (reject.incarnation)
		LND_EVENT_SET(ev, incarnation, reject.incarnation);
	if (reject.limits.queue_depth)
		LND_EVENT_SET(ev, queue_depth, reject.limits.queue_depth);
	if (reject.limits.max_frags)
		LND_EVENT_SET(ev, max_frags, reject.limits.max_frags);
}
