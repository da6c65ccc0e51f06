/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Recognising duplicates. */
#ifndef CORE_SESSION_H
#define CORE_SESSION_H

#include "incoming.h"
#include "lnd-core/src/wire/handle.h"

/* What a target remembers of one operation. */
struct record {
	uint8_t msg_type, lnet_type; /* zero while it has not been seen */
	uint8_t attempt;
	bool busy;
	int32_t result;
	union {
		struct incoming *incoming; /* while busy */
		void *bytes;		   /* that a small GET was answered with */
	};
};

/* Returns 0, -EAGAIN (no memory), -ESTALE (its initiator is done with it) or -EBUSY. */
int session_admit(struct lnd_node *node, uint64_t word0, uint64_t word1, struct session **out,
		  uint64_t *seq);
struct record *session_record(struct session *session, uint64_t seq);
/* One more of its operations holds a match. */
void session_note_busy(struct session *session);
/* Whether that last happened too long ago for its next request to be worth holding. */
bool session_is_stuck(const struct session *session);
/* How many of its operations hold a match. */
uint32_t session_busy(const struct session *session);
void session_receipt(struct lnd_node *node, uint64_t word0, uint64_t word1);
/* Keep a copy of a GET's answer. Returns 0, or -EAGAIN if the GET has to wait. */
int session_save(struct session *session, uint64_t seq, const void *bytes, uint32_t len);
/* Nothing more of it will come, not even a straggler. */
void session_end(struct lnd_node *node, uint64_t id);
void sessions_free(struct lnd_node *node);

#endif
