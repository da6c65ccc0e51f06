// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/lst_rpc.h"

#include "util/text.h"

#include <byteswap.h>
#include <errno.h>
#include <string.h>

#define VERSION		1
#define STATUS_AT	24
#define KNOWN_FEATURES	1U /* bulk lengths count bytes, not pages */
#define MOST_CONCURRENT 1024

enum batch_op { BATCH_RUN = 1, BATCH_STOP, BATCH_QUERY };

/* One request being read and its reply being written. Every layout fits LST_MSG_LEN. */
struct rpc {
	struct lst_state *state;
	struct lst_session *session;
	struct lst_answer *answer;
	const uint8_t *in;
	uint8_t *out;
	bool swapped;
	uint32_t features;
	uint64_t now;
};

static void take(struct rpc *rpc, void *value, size_t len)
{
	memcpy(value, rpc->in, len);
	rpc->in += len;
}

static uint32_t take32(struct rpc *rpc)
{
	uint32_t value;

	take(rpc, &value, sizeof(value));
	return rpc->swapped ? bswap_32(value) : value;
}

static uint64_t take64(struct rpc *rpc)
{
	uint64_t value;

	take(rpc, &value, sizeof(value));
	return rpc->swapped ? bswap_64(value) : value;
}

static struct lst_session_id take_id(struct rpc *rpc)
{
	struct lst_session_id id;

	id.console = take64(rpc);
	id.stamp = take64(rpc);
	return id;
}

static void give(struct rpc *rpc, const void *value, size_t len)
{
	memcpy(rpc->out, value, len);
	rpc->out += len;
}

static void give32(struct rpc *rpc, uint32_t value)
{
	give(rpc, &value, sizeof(value));
}

static void give64(struct rpc *rpc, uint64_t value)
{
	give(rpc, &value, sizeof(value));
}

static void give_session_id(struct rpc *rpc)
{
	const struct lst_session *session = rpc->session;

	give64(rpc, session->holders ? session->id.console : LND_NID_ANY);
	give64(rpc, session->holders ? session->id.stamp : UINT64_MAX);
}

static bool is_current(const struct lst_session *session, struct lst_session_id id)
{
	return session->holders && session->id.console == id.console &&
	       session->id.stamp == id.stamp;
}

/* Each handler writes what follows the status, and returns the status: 0 or a positive errno. */

static int debug(struct rpc *rpc)
{
	give_session_id(rpc);
	if (!rpc->session->holders)
		return ESRCH;
	give32(rpc, LST_IDLE_SECS);
	give32(rpc, rpc->session->batch_count);
	give(rpc, rpc->session->name, LST_NAME_LEN);
	return 0;
}

static void start_session(struct rpc *rpc, struct lst_session_id id)
{
	*rpc->session = (struct lst_session){ .holders = 1,
					      .features = rpc->features,
					      .id = id,
					      .started = rpc->now,
					      .last_heard = rpc->now,
					      .corrupt_before = rpc->state->totals.corrupt };
	/* The console copies it as a string, so the last byte stays zero. */
	take(rpc, rpc->session->name, LST_NAME_LEN - 1);
	rpc->state->totals.sessions++;
}

static int make_session(struct rpc *rpc)
{
	struct lst_session_id id = take_id(rpc);
	bool force = take32(rpc);
	int status = 0;

	if (id.console == LND_NID_ANY)
		status = EINVAL;
	else if (is_current(rpc->session, id))
		rpc->session->holders++;
	else if (rpc->session->holders && !force)
		status = EBUSY;
	else
		start_session(rpc, id);
	give_session_id(rpc);
	give32(rpc, LST_IDLE_SECS);
	give(rpc, rpc->session->name, LST_NAME_LEN);
	return status;
}

static int remove_session(struct rpc *rpc)
{
	struct lst_session_id id = take_id(rpc);
	int status = 0;

	if (is_current(rpc->session, id))
		rpc->session->holders--;
	else
		status = rpc->session->holders ? EBUSY : ESRCH;
	give_session_id(rpc);
	return status;
}

static bool has_batch(const struct lst_session *session, uint64_t batch)
{
	for (uint32_t i = 0; i < session->batch_count; i++)
		if (session->batches[i] == batch)
			return true;
	return false;
}

/* Only clients have anything to start or stop, so a batch here is never active. */
static int control_batch(struct rpc *rpc)
{
	struct lst_session_id id = take_id(rpc);
	uint64_t batch = take64(rpc);
	uint32_t op = take32(rpc);

	give_session_id(rpc);
	if (!is_current(rpc->session, id))
		return ESRCH;
	if (!has_batch(rpc->session, batch))
		return ENOENT;
	return op >= BATCH_RUN && op <= BATCH_QUERY ? 0 : EINVAL;
}

static int add_test(struct rpc *rpc)
{
	struct lst_session *session = rpc->session;
	struct lst_session_id id;
	uint32_t service, loops, concurrency;
	uint64_t batch;
	uint8_t as_client;

	take64(rpc); /* the bulk id of a client's list of targets */
	id = take_id(rpc);
	batch = take64(rpc);
	service = take32(rpc);
	loops = take32(rpc);
	concurrency = take32(rpc);
	take(rpc, &as_client, sizeof(as_client));

	give_session_id(rpc);
	if ((service != LST_BRW && service != LST_PING) || !loops || !concurrency ||
	    concurrency > MOST_CONCURRENT)
		return EINVAL;
	if (!is_current(session, id))
		return ENOENT;
	if (as_client)
		return EOPNOTSUPP;
	if (has_batch(session, batch))
		return 0;
	if (session->batch_count == LST_MAX_BATCHES)
		return ENOSPC;
	session->batches[session->batch_count++] = batch;
	return 0;
}

static void give_session_counters(struct rpc *rpc)
{
	give32(rpc, (rpc->now - rpc->session->started) / LND_MSEC);
	give32(rpc, 0); /* active batches */
	give32(rpc, 0); /* sessions still ending */
	give32(rpc, rpc->state->totals.corrupt - rpc->session->corrupt_before);
	give32(rpc, 0); /* failed pings, which only clients send */
}

static void give_rpc_counters(struct rpc *rpc, const struct lst_totals *totals)
{
	give32(rpc, totals->failed);
	give32(rpc, 0); /* requests sent */
	give32(rpc, totals->requests);
	give32(rpc, totals->dropped);
	give32(rpc, 0); /* requests expired */
	give64(rpc, totals->written_bytes);
	give64(rpc, totals->read_bytes);
}

/* What stays zero after these is about routing and drops. */
static void give_lnet_counters(struct rpc *rpc, const struct lst_traffic *traffic)
{
	give32(rpc, 0); /* messages allocated now */
	give32(rpc, 0); /* and at most */
	give32(rpc, 0); /* errors */
	give32(rpc, traffic->sent_messages);
	give32(rpc, traffic->received_messages);
	give32(rpc, 0); /* routed */
	give32(rpc, 0); /* dropped */
	give64(rpc, traffic->sent_bytes);
	give64(rpc, traffic->received_bytes);
}

static int report_counters(struct rpc *rpc)
{
	give_session_id(rpc);
	if (!is_current(rpc->session, take_id(rpc)))
		return ESRCH;
	give_session_counters(rpc);
	give_rpc_counters(rpc, &rpc->state->totals);
	give_lnet_counters(rpc, &rpc->state->traffic);
	return 0;
}

static int plan_bulk(struct rpc *rpc)
{
	uint64_t id = take64(rpc);
	uint32_t op = take32(rpc);
	uint32_t len = take32(rpc);
	uint32_t check = take32(rpc);

	if ((op != LST_READ && op != LST_WRITE) || check < LST_CHECK_NONE ||
	    check > LST_CHECK_FULL || len == 0 || len > LND_MAX_TRANSFER)
		return EINVAL;
	rpc->answer->bulk = (struct lst_bulk){
		.op = op, .check = check, .id = id, .len = len, .swapped = rpc->swapped
	};
	return 0;
}

static int pong(struct rpc *rpc)
{
	if (take32(rpc) != LST_PING_MAGIC)
		return EINVAL;
	give32(rpc, LST_PING_MAGIC);
	give32(rpc, take32(rpc));
	return 0;
}

static const struct rule {
	int (*handle)(struct rpc *rpc);
	uint32_t type;	 /* of the request; the reply's is one more */
	bool in_session; /* it must carry the session's features */
} rules[] = {
	[LST_DEBUG] = { debug, 10, false },
	[LST_MAKE_SESSION] = { make_session, 0, false },
	[LST_REMOVE_SESSION] = { remove_session, 2, true },
	[LST_BATCH] = { control_batch, 4, true },
	[LST_ADD_TEST] = { add_test, 8, true },
	[LST_STAT] = { report_counters, 6, true },
	[LST_BRW] = { plan_bulk, 12, false },
	[LST_PING] = { pong, 14, false },
};

static bool take_header(struct rpc *rpc, const struct rule *rule)
{
	uint32_t magic = take32(rpc);

	rpc->swapped = magic == bswap_32(LST_MSG_MAGIC);
	if ((magic != LST_MSG_MAGIC && !rpc->swapped) || take32(rpc) != VERSION ||
	    take32(rpc) != rule->type)
		return false;
	take64(rpc); /* reserved */
	rpc->features = take32(rpc);
	rpc->answer->reply_id = take64(rpc);
	return true;
}

/* A console that has died must not keep the node from the next one. */
static void hear_console(struct lst_session *session, uint64_t now)
{
	if (now - session->last_heard > LST_IDLE_SECS * LND_SEC)
		session->holders = 0;
	session->last_heard = now;
}

static bool features_suit(const struct rpc *rpc, const struct rule *rule)
{
	if (rule->in_session && rpc->session->holders)
		return rpc->features == rpc->session->features;
	return !(rpc->features & ~KNOWN_FEATURES);
}

bool lst_handle(struct lst_state *state, uint64_t now, uint64_t service,
		const uint8_t request[LST_MSG_LEN], struct lst_answer *answer)
{
	const struct rule *rule = service < ARRAY_SIZE(rules) ? &rules[service] : NULL;
	struct rpc rpc = { .state = state,
			   .session = &state->session,
			   .answer = answer,
			   .in = request,
			   .out = answer->reply + STATUS_AT + sizeof(uint32_t),
			   .now = now };
	uint32_t features = KNOWN_FEATURES;
	int status = EPROTO;

	*answer = (struct lst_answer){ 0 };
	if (!rule || !rule->handle || !take_header(&rpc, rule))
		return false;
	if (service < LST_BRW)
		hear_console(&state->session, now);
	if (features_suit(&rpc, rule)) {
		status = rule->handle(&rpc);
		features = rpc.features;
	} else if (service < LST_BRW) {
		give_session_id(&rpc);
	}

	rpc.out = answer->reply;
	give32(&rpc, LST_MSG_MAGIC);
	give32(&rpc, VERSION);
	give32(&rpc, rule->type + 1);
	give64(&rpc, 0);
	give32(&rpc, features);
	give32(&rpc, status);
	return true;
}

void lst_answer_fail(struct lst_answer *answer, int error)
{
	uint32_t status = error;

	memcpy(answer->reply + STATUS_AT, &status, sizeof(status));
}

bool lst_bulk_is_intact(const struct lst_bulk *bulk, const uint8_t *data, size_t page_size)
{
	const uint64_t magic = bulk->swapped ? bswap_64(LST_BULK_MAGIC) : LST_BULK_MAGIC;
	const size_t word = sizeof(magic);
	const size_t len = bulk->len / word * word;

	if (bulk->check == LST_CHECK_NONE || len == 0)
		return true;
	if (bulk->check == LST_CHECK_FULL)
		return !memcmp(data, &magic, word) && !memcmp(data, data + word, len - word);
	for (size_t page = 0; page < len; page += page_size) {
		size_t end = page + page_size < len ? page + page_size : len;

		if (memcmp(data + page, &magic, word) != 0 ||
		    memcmp(data + end - word, &magic, word) != 0)
			return false;
	}
	return true;
}
