// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/lst.h"

#include "service/offer.h"
#include "service/pinned.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#define RPC_TIMEOUT_NS (64 * LND_SEC) /* the client gives up then */

/* A request, from its arrival until its reply has gone. */
struct call {
	TAILQ_ENTRY(call) entry; /* of a write, while it waits or is fetched */
	struct lst_server *server;
	lnd_nid_t nid, client;
	uint64_t deadline;
	struct pinned *sink;
	struct pinned own_sink; /* if other clients hold all of the server's */
	struct lst_answer answer;
};

struct lst_server {
	struct lnd_node *node;
	struct lst_state state;
	struct pinned source; /* LST_BULK_MAGIC throughout, which passes every check */
	struct pinned sinks[LST_MAX_SINKS];
	struct pinned *idle_sinks[LST_MAX_SINKS];
	size_t sink_count, idle_count;
	TAILQ_HEAD(, call) waiting; /* for a sink */
	TAILQ_HEAD(, call) fetching;
	size_t call_count;
	size_t page_size;
	uint8_t request[LST_MSG_LEN];
};

static void call_end(struct call *call, int status)
{
	if (status && status != -ESHUTDOWN)
		call->server->state.totals.failed++;
	call->server->call_count--;
	pinned_release(&call->own_sink);
	free(call);
}

/* The client matches on our NID, so everything leaves from the one that it addressed. */
static int call_start_op(struct call *call, int (*start)(struct lnd_node *, const struct lnd_op *),
			 struct lnd_op *op)
{
	uint64_t now = lnd_node_now(call->server->node);

	if (now >= call->deadline)
		return -ETIMEDOUT;
	op->sz = sizeof(*op);
	op->peer = call->client;
	op->from = call->nid;
	op->portal = LST_REPLY_PORTAL;
	op->timeout_ns = call->deadline - now;
	op->ctx = call;
	return start(call->server->node, op);
}

static void on_replied(void *ctx, const struct lnd_completion *done)
{
	call_end(ctx, done->status);
}

static void reply(struct call *call)
{
	struct lnd_op op = { .match_bits = call->answer.reply_id,
			     .buffer = { .addr = call->answer.reply, .len = LST_MSG_LEN },
			     .fn = on_replied };
	int err = call_start_op(call, lnd_put, &op);

	if (err)
		call_end(call, err);
}

static void on_read(void *ctx, const struct lnd_completion *done)
{
	struct call *call = ctx;

	if (done->status) {
		call_end(call, done->status);
		return;
	}
	call->server->state.totals.read_bytes += done->len;
	reply(call);
}

static void start_read(struct call *call)
{
	const struct lst_bulk *bulk = &call->answer.bulk;
	struct lnd_op op = { .match_bits = bulk->id,
			     .buffer = pinned_buffer(&call->server->source, 0, bulk->len),
			     .fn = on_read };
	int err = call_start_op(call, lnd_put, &op);

	if (err)
		call_end(call, err);
}

static struct pinned *take_sink(struct lst_server *server)
{
	if (server->idle_count)
		return server->idle_sinks[--server->idle_count];
	if (server->sink_count == LST_MAX_SINKS ||
	    pinned_new(server->node, LND_MAX_TRANSFER, &server->sinks[server->sink_count], NULL))
		return NULL;
	return &server->sinks[server->sink_count++];
}

static void return_sink(struct call *call)
{
	struct lst_server *server = call->server;

	TAILQ_REMOVE(&server->fetching, call, entry);
	if (call->sink != &call->own_sink)
		server->idle_sinks[server->idle_count++] = call->sink;
}

static void start_waiting_writes(struct lst_server *server, lnd_nid_t client);

static void on_written(void *ctx, const struct lnd_completion *done)
{
	struct call *call = ctx;
	struct lst_server *server = call->server;
	const struct lst_bulk *bulk = &call->answer.bulk;
	lnd_nid_t client = call->client;

	return_sink(call);
	if (done->status) {
		call_end(call, done->status);
	} else {
		server->state.totals.written_bytes += done->len;
		if (done->len != bulk->len ||
		    !lst_bulk_is_intact(bulk, call->sink->bytes, server->page_size)) {
			server->state.totals.corrupt++;
			lst_answer_fail(&call->answer, EBADMSG);
		}
		reply(call);
	}
	start_waiting_writes(server, client);
}

static void start_write(struct call *call)
{
	const struct lst_bulk *bulk = &call->answer.bulk;
	struct lnd_op op = { .match_bits = bulk->id,
			     .buffer = pinned_buffer(call->sink, 0, bulk->len),
			     .flags = LND_OP_EXACT,
			     .fn = on_written };
	int err;

	TAILQ_REMOVE(&call->server->waiting, call, entry);
	TAILQ_INSERT_TAIL(&call->server->fetching, call, entry);
	/* What the last write left there would pass the check. */
	if (bulk->check != LST_CHECK_NONE)
		memset(call->sink->bytes, 0, bulk->len);
	err = call_start_op(call, lnd_get, &op);
	if (err) {
		return_sink(call);
		call_end(call, err);
	}
}

/* The oldest write that @client has waiting, unless one of its writes is being fetched. */
static struct call *neglected_write(struct lst_server *server, lnd_nid_t client)
{
	struct call *call;

	TAILQ_FOREACH(call, &server->fetching, entry)
	if (call->client == client)
		return NULL;
	TAILQ_FOREACH(call, &server->waiting, entry)
	if (call->client == client)
		return call;
	return NULL;
}

/* Dead clients may hold every sink, so @client does not wait for those to have one write fetched.
 */
static void start_waiting_writes(struct lst_server *server, lnd_nid_t client)
{
	struct call *call;

	while ((call = TAILQ_FIRST(&server->waiting)) && (call->sink = take_sink(server)))
		start_write(call);
	while ((call = neglected_write(server, client)) &&
	       !pinned_new(NULL, call->answer.bulk.len, &call->own_sink, NULL)) {
		call->sink = &call->own_sink;
		start_write(call);
	}
}

static struct lst_traffic traffic_of(struct lnd_node *node)
{
	struct lnd_ni_info ni = { .sz = sizeof(ni) };
	struct lst_traffic traffic = { 0 };

	for (size_t i = 0; lnd_ni_inspect(node, i, &ni) == 0; i++) {
		traffic.sent_messages += ni.sent_messages;
		traffic.sent_bytes += ni.sent_bytes;
		traffic.received_messages += ni.received_messages;
		traffic.received_bytes += ni.received_bytes;
	}
	return traffic;
}

/* NULL if the request is to be dropped. */
static struct call *call_new(struct lst_server *server, const struct lnd_completion *request)
{
	uint64_t now = lnd_node_now(server->node);
	struct call *call;

	if (request->status || request->len != LST_MSG_LEN || server->call_count == LST_MAX_CALLS)
		return NULL;
	call = malloc(sizeof(*call));
	if (!call)
		return NULL;
	*call = (struct call){ .server = server,
			       .nid = request->nid,
			       .client = request->peer,
			       .deadline = now + RPC_TIMEOUT_NS };
	if (request->match_bits == LST_STAT)
		server->state.traffic = traffic_of(server->node);
	if (!lst_handle(&server->state, now, request->match_bits, server->request, &call->answer)) {
		free(call);
		return NULL;
	}
	server->call_count++;
	return call;
}

static void on_request(void *ctx, const struct lnd_completion *request)
{
	struct lst_server *server = ctx;
	struct call *call;

	server->state.totals.requests++;
	call = call_new(server, request);
	if (!call) {
		server->state.totals.dropped++;
	} else if (call->answer.bulk.op == LST_WRITE) {
		TAILQ_INSERT_TAIL(&server->waiting, call, entry);
		start_waiting_writes(server, call->client);
	} else if (call->answer.bulk.op == LST_READ) {
		start_read(call);
	} else {
		reply(call);
	}
}

static int attach_services(struct lst_server *server, struct lnd_error *why)
{
	static const enum lst_service services[] = {
		LST_DEBUG, LST_MAKE_SESSION, LST_REMOVE_SESSION, LST_BATCH, LST_ADD_TEST, LST_STAT,
		LST_BRW,   LST_PING
	};
	struct offer offers[ARRAY_SIZE(services)];

	for (size_t i = 0; i < ARRAY_SIZE(services); i++)
		offers[i] = (struct offer){
			.portal = services[i] < LST_BRW ? LST_FRAMEWORK_PORTAL : LST_TEST_PORTAL,
			.match_bits = services[i],
			.flags = LND_MATCH_PUT,
			.buffer = { .addr = server->request, .len = LST_MSG_LEN },
			.fn = on_request,
		};
	return offers_attach(server->node, offers, ARRAY_SIZE(offers), server, why);
}

int lst_server_new(struct lnd_node *node, struct lst_server **out, struct lnd_error *why)
{
	const uint64_t magic = LST_BULK_MAGIC;
	struct lst_server *server = calloc(1, sizeof(*server));
	int err;

	if (!server)
		return lnd_fail(why, -ENOMEM, "out of memory");
	server->node = node;
	server->page_size = sysconf(_SC_PAGESIZE);
	TAILQ_INIT(&server->waiting);
	TAILQ_INIT(&server->fetching);
	err = pinned_new(node, LND_MAX_TRANSFER, &server->source, why);
	if (err)
		goto free_server;
	for (size_t at = 0; at < LND_MAX_TRANSFER; at += sizeof(magic))
		memcpy(server->source.bytes + at, &magic, sizeof(magic));
	err = pinned_new(node, LND_MAX_TRANSFER, &server->sinks[0], why);
	if (err)
		goto release_source;
	server->idle_sinks[server->idle_count++] = &server->sinks[server->sink_count++];
	err = attach_services(server, why);
	if (err)
		goto release_sink;
	*out = server;
	return 0;

release_sink:
	pinned_release(&server->sinks[0]);
release_source:
	pinned_release(&server->source);
free_server:
	free(server);
	return err;
}

const struct lst_totals *lst_server_totals(const struct lst_server *server)
{
	return &server->state.totals;
}

/* Freeing the node ended every call: each write that failed started the next, which failed too. */
void lst_server_free(struct lst_server *server)
{
	if (!server)
		return;
	for (size_t i = 0; i < server->sink_count; i++)
		free(server->sinks[i].bytes);
	free(server->source.bytes);
	free(server);
}
