/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A peer with no core, whose every byte a test chooses. It dials the rig's server. */
#ifndef TESTS_CORE_RAW_H
#define TESTS_CORE_RAW_H

#include "tests/support/core_rig.h"

#define RAW_RECEIVES 40
#define RAW_SENDS    64

union raw_msg {
	struct lnd_msg msg;
	uint8_t bytes[LND_MSG_SIZE];
};

struct raw {
	struct lnd_transport *tp;
	struct lnd_rail *rail;
	struct lnd_ep *ep;
	struct lnd_mr *mr;
	struct lnd_key *key;
	bool established, closed;
	int failed_send; /* the status of the first */
	enum lnd_reason reason;
	struct lnd_reject reject;
	struct lnd_msg header, connack;
	int received, sent;
	struct {
		union raw_msg in[RAW_RECEIVES], out[RAW_SENDS];
		uint8_t data[64 * KIB];
	} memory;
};

/* With a good CONNREQ in raw->header, which the test may spoil before dialling. */
struct raw *raw_new(void);
void raw_dial(struct raw *raw);
struct raw *raw_connect(void);
void raw_free(struct raw *raw);

/* Run the simulation for a while, and take in what happened. */
void raw_run(struct raw *raw);

/* A good message of @type, with an LNet header for @xfer's match if that is given. */
struct lnd_msg *raw_message(struct raw *raw, uint8_t type, const struct xfer *xfer);
void raw_send(struct raw *raw, struct lnd_msg *msg);
/* The same, after writing @len bytes to @sink at @offset. */
void raw_write(struct raw *raw, struct lnd_msg *msg, const struct lnd_sink *sink, uint32_t offset,
	       uint32_t len);

/* Describe the start of memory.data as @count fragments of @len bytes, @stride apart. */
void raw_sink(struct raw *raw, struct lnd_msg *msg, uint32_t count, uint32_t len, uint32_t stride);

/* The last message of @type that arrived; NULL if none did. */
struct lnd_msg *raw_last(struct raw *raw, uint8_t type);

#endif
