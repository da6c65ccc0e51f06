/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* LNet selftest's RPCs, as a node that is only ever a test server answers them. All of it is pure.
 */
#ifndef SERVICE_LST_RPC_H
#define SERVICE_LST_RPC_H

#include <lnd/base.h>

#define LST_MSG_LEN	160
#define LST_MSG_MAGIC	0xeeb0f00dU
#define LST_PING_MAGIC	0xbabefaceU
#define LST_BULK_MAGIC	0xeeb0eeb1eeb2eeb3ULL
#define LST_NAME_LEN	32
#define LST_MAX_BATCHES 256
#define LST_IDLE_SECS	100

enum lst_portal { LST_TEST_PORTAL = 50, LST_FRAMEWORK_PORTAL, LST_REPLY_PORTAL };

/* A request's match bits. Those below LST_BRW come to the framework's portal. */
enum lst_service {
	LST_DEBUG,
	LST_MAKE_SESSION,
	LST_REMOVE_SESSION,
	LST_BATCH,
	LST_ADD_TEST,
	LST_STAT,
	LST_BRW = 11,
	LST_PING,
};

enum lst_bulk_op { LST_NO_BULK, LST_READ, LST_WRITE }; /* as the client sees it */
enum lst_check { LST_CHECK_NONE = 1, LST_CHECK_SIMPLE, LST_CHECK_FULL };

struct lst_session_id {
	lnd_nid_t console;
	uint64_t stamp;
};

struct lst_session {
	uint32_t holders; /* 0 when there is no session */
	uint32_t features;
	struct lst_session_id id;
	char name[LST_NAME_LEN + 1];
	uint64_t started, last_heard;
	uint64_t corrupt_before; /* the total when it started */
	uint32_t batch_count;
	uint64_t batches[LST_MAX_BATCHES];
};

struct lst_totals {
	uint64_t sessions;
	uint64_t requests;
	uint64_t dropped; /* malformed, or one too many */
	uint64_t failed;  /* a bulk transfer or reply did not get through */
	uint64_t corrupt; /* writes that failed their check */
	uint64_t read_bytes, written_bytes;
};

struct lst_traffic {
	uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
};

/* Start at zero. The caller keeps @traffic, and the totals of what it carries out. */
struct lst_state {
	struct lst_session session;
	struct lst_totals totals;
	struct lst_traffic traffic;
};

struct lst_bulk {
	enum lst_bulk_op op;
	enum lst_check check;
	uint64_t id;
	uint32_t len;
	bool swapped; /* the client has the other byte order */
};

/* What to do: move the bulk data, if there is any, and then send the reply. */
struct lst_answer {
	struct lst_bulk bulk;
	uint64_t reply_id;
	uint8_t reply[LST_MSG_LEN];
};

/* Handle a request to @service. Returns false if it is to be dropped unanswered. */
bool lst_handle(struct lst_state *state, uint64_t now, uint64_t service,
		const uint8_t request[LST_MSG_LEN], struct lst_answer *answer);

/* Change the reply's status to @error, a positive errno. */
void lst_answer_fail(struct lst_answer *answer, int error);

/* Whether a write's @data is what its client must have sent. */
bool lst_bulk_is_intact(const struct lst_bulk *bulk, const uint8_t *data, size_t page_size);

#endif
