// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/hello.h"

#include <string.h>

struct hello hello_read(const uint8_t *data, size_t len, enum lnd_msg_type type)
{
	struct lnd_msg msg = { 0 };

	if (len < LND_CONN_MSG_LEN)
		return (struct hello){ 0 };
	memcpy(&msg, data, LND_CONN_MSG_LEN);
	if (lnd_msg_unpack(&msg, LND_CONN_MSG_LEN) || msg.type != type)
		return (struct hello){ 0 };
	return (struct hello){ .src = msg.src_nid,
			       .dst = msg.dst_nid,
			       .incarnation = msg.src_incarnation,
			       .version = msg.version == LND_WIRE_V1 ? 1 : 2,
			       .queue_depth = msg.params.queue_depth,
			       .max_frags = msg.params.max_frags };
}

void private_data_describe(const uint8_t *data, size_t len, struct lnd_event *ev)
{
	static const char digits[] = "0123456789abcdef";

	if (len > (sizeof(ev->data) - 1) / 2)
		len = (sizeof(ev->data) - 1) / 2;
	while (len && !data[len - 1])
		len--;
	if (!len)
		return;
	for (size_t i = 0; i < len; i++) {
		ev->data[2 * i] = digits[data[i] >> 4];
		ev->data[2 * i + 1] = digits[data[i] & 0xf];
	}
	ev->data[2 * len] = '\0';
	lnd_event_mark(ev, LND_FIELD_data);
}

void hello_describe(const struct hello *hello, struct lnd_event *ev)
{
	if (!hello->version)
		return;
	LND_EVENT_SET(ev, version, hello->version);
	LND_EVENT_SET(ev, queue_depth, hello->queue_depth);
	LND_EVENT_SET(ev, max_frags, hello->max_frags);
}
