/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The private data of a request or an answer. */
#ifndef LOADER_TRACE_HELLO_H
#define LOADER_TRACE_HELLO_H

#include <lnd/wire.h>

/* What an o2ib CONNREQ or CONNACK says. The version is 0 for anything else. */
struct hello {
	lnd_nid_t src, dst;
	uint64_t incarnation;
	uint16_t version, queue_depth, max_frags;
};

struct hello hello_read(const uint8_t *data, size_t len, enum lnd_msg_type type);

/* Set the version and limits, if @hello is o2ib's. */
void hello_describe(const struct hello *hello, struct lnd_event *ev);

/* Set the data, in hex and without its padding, if any is left. */
void private_data_describe(const uint8_t *data, size_t len, struct lnd_event *ev);

#endif
