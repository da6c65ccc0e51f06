/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Small accessors for the wire format. */
#ifndef CORE_WIRE_H
#define CORE_WIRE_H

#include <byteswap.h>
#include <lnd/wire.h>

static inline uint32_t swapped_if(bool swap, uint32_t value)
{
	return swap ? bswap_32(value) : value;
}

/* Versions are 1 and 2 everywhere but on the wire. */
static inline uint16_t version_number(uint16_t on_wire)
{
	return on_wire - LND_WIRE_V1 + 1;
}

static inline uint16_t version_on_wire(uint16_t number)
{
	return number + LND_WIRE_V1 - 1;
}

static inline struct lnd_sink *msg_sink(struct lnd_msg *msg)
{
	if (msg->type == LND_MSG_PUT_ACK)
		return &msg->put_ack.sink;
	return msg->type == LND_MSG_GET_REQ ? &msg->request.sink : NULL;
}

static inline struct lnd_frag *sink_frags(struct lnd_sink *sink)
{
	return (struct lnd_frag *)(sink + 1);
}

static inline void *msg_payload(struct lnd_msg *msg)
{
	return (char *)msg + LND_IMMEDIATE_LEN;
}

/* Of sound ping data: the handle_life() of a liblnd node, or 0 if it gives none. */
uint32_t ping_life(const void *data);
void ping_set_life(void *data, uint32_t life);

#endif
