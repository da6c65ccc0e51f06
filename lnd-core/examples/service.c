// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A request and bulk service, as Lustre's is, on a simulated fabric. A client offers its data and
 * a place for the reply, and sends a small request. The server moves the data, and then replies.
 * All clients start at once. Each writes an object, reads it back, and leaves.
 *
 *   cc service.c $(pkg-config --cflags --libs lnd) -o service && ./service 10000
 */
#include <errno.h>
#include <lnd/lnd.h>
#include <lnd/sim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUEST_PORTAL = 10, BULK_PORTAL, REPLY_PORTAL };
enum { WRITE, READ };
enum { OBJECT_SIZE = 8192, BUFFERS = 4, MOST_CLIENTS = 100000 };

struct request {
	uint64_t xid; /* the match bits of its data and its reply */
	uint32_t opcode, object;
};

static struct buffer {
	struct request requests[256];
	int users; /* the library until it has detached, and each request until it is answered */
} buffers[BUFFERS];

static struct host {
	struct lnd_transport *transport;
	struct lnd_node *node;
	struct request requests[2];
	char data[2][OBJECT_SIZE];
} server, *clients;

static char (*objects)[OBJECT_SIZE];
static unsigned long count, served;
static struct lnd_error why;

static void must(int err)
{
	if (err < 0) {
		fprintf(stderr, "service: %s\n", *why.text ? why.text : strerror(-err));
		exit(1);
	}
}

static void must_succeed(void *ctx, const struct lnd_completion *done)
{
	(void)ctx;
	must(done->status);
}

static lnd_nid_t nid_of(uint32_t number) /* the server is 0, at 198.18.0.1@o2ib */
{
	return lnd_nid_make(LND_NET_O2IB << 16, 0xc6120001 + number);
}

static void on_request(void *ctx, const struct lnd_completion *done);

/* A buffer that nobody uses is offered again, and takes what has queued meanwhile. */
static void release(struct buffer *buffer)
{
	struct lnd_match_opts opts = { sizeof(opts), REQUEST_PORTAL, .flags = LND_MATCH_PUT };

	if (buffer->users && --buffer->users)
		return;
	opts.buffer = (struct lnd_buffer){ buffer->requests, .len = sizeof(buffer->requests) };
	opts.max_request = sizeof(struct request);
	opts.fn = on_request;
	opts.ctx = buffer;
	buffer->users = 1;
	must(lnd_match_attach(server.node, &opts, NULL));
}

static void on_bulk(void *buffer, const struct lnd_completion *done)
{
	struct lnd_op reply = { sizeof(reply), done->peer, .portal = REPLY_PORTAL };

	reply.match_bits = done->match_bits;
	reply.user_data = -done->status;
	reply.flags = LND_OP_ACK; /* which makes it exactly once */
	reply.fn = must_succeed;  /* a real server would outlive a client's death */
	must(lnd_put(server.node, &reply));
	release(buffer);
}

static void on_request(void *ctx, const struct lnd_completion *done)
{
	struct buffer *buffer = ctx;
	const struct request *request = (void *)((char *)buffer->requests + done->offset);
	struct lnd_op bulk = { sizeof(bulk), done->peer, .portal = BULK_PORTAL, .fn = on_bulk };

	if (!done->status && done->len == sizeof(*request) && request->object < count) {
		bulk.match_bits = request->xid;
		bulk.buffer = (struct lnd_buffer){ objects[request->object], .len = OBJECT_SIZE };
		bulk.flags = request->opcode == WRITE ? LND_OP_EXACT : LND_OP_ACK;
		bulk.ctx = buffer;
		must((request->opcode == WRITE ? lnd_get : lnd_put)(server.node, &bulk));
		buffer->users++;
	}
	if (done->detached)
		release(buffer);
}

static void on_reply(void *ctx, const struct lnd_completion *done);

static void call(struct host *client, uint32_t opcode)
{
	struct request *request = &client->requests[opcode];
	struct lnd_match_opts bulk = { sizeof(bulk), BULK_PORTAL, .peer = nid_of(0) };
	struct lnd_match_opts reply = { sizeof(reply), REPLY_PORTAL, .peer = nid_of(0) };
	struct lnd_op put = { sizeof(put), nid_of(0), .portal = REQUEST_PORTAL };

	*request = (struct request){ 1 + opcode, opcode, client - clients };
	bulk.match_bits = reply.match_bits = request->xid;
	bulk.buffer = (struct lnd_buffer){ client->data[opcode], .len = OBJECT_SIZE };
	bulk.flags = LND_MATCH_ONCE | (opcode == WRITE ? LND_MATCH_GET : LND_MATCH_PUT);
	reply.flags = LND_MATCH_ONCE | LND_MATCH_PUT;
	reply.fn = on_reply;
	reply.ctx = client;
	reply.tag = opcode;
	put.buffer = (struct lnd_buffer){ request, .len = sizeof(*request) };
	put.flags = LND_OP_ACK;
	put.fn = bulk.fn = must_succeed;
	must(lnd_match_attach(client->node, &bulk, NULL));
	must(lnd_match_attach(client->node, &reply, NULL));
	must(lnd_put(client->node, &put));
}

static void on_closed(void *ctx, int status)
{
	const struct host *client = ctx;

	must(memcmp(client->data[READ], client->data[WRITE], OBJECT_SIZE) ? -EIO : status);
	served++;
}

static void on_reply(void *ctx, const struct lnd_completion *done)
{
	must(-(int)done->user_data);
	if (done->tag == WRITE)
		call(ctx, READ);
	else
		must(lnd_node_close(((struct host *)ctx)->node, 0, on_closed, ctx));
}

static void start(struct lnd_sim *sim, struct host *host, lnd_nid_t nid)
{
	must(lnd_sim_transport_new(sim, &host->transport));
	must(lnd_node_new(host->transport, NULL, &host->node, &why));
	must(lnd_ni_add(host->node, nid, NULL, &why));
}

int main(int argc, char **argv)
{
	struct lnd_sim *sim;

	count = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
	if (!count || count > MOST_CLIENTS)
		must(lnd_fail(&why, -EINVAL, "give a number of clients, up to %d", MOST_CLIENTS));
	clients = calloc(count, sizeof(*clients));
	objects = calloc(count, sizeof(*objects));
	must(clients && objects ? lnd_sim_new(NULL, &sim, &why) : -ENOMEM);
	start(sim, &server, nid_of(0));
	must(lnd_portal_queue(server.node, REQUEST_PORTAL, 64 << 20));
	for (int i = 0; i < BUFFERS; i++)
		release(&buffers[i]);
	for (uint32_t i = 0; i < count; i++) {
		start(sim, &clients[i], nid_of(1 + i));
		for (int at = 0; at < OBJECT_SIZE; at += 16)
			snprintf(&clients[i].data[WRITE][at], 16, "%u %d", i, at);
		call(&clients[i], WRITE);
	}
	while (served < count && lnd_sim_now(sim) < 60 * LND_SEC)
		must(lnd_node_wait(server.node, LND_MSEC));
	printf("served %lu of %lu clients\n", served, count);

	for (size_t i = 0; i <= count; i++) {
		lnd_node_free(i < count ? clients[i].node : server.node);
		lnd_transport_free(i < count ? clients[i].transport : server.transport);
	}
	must(lnd_sim_violations(sim, &why) ? -EPROTO : 0);
	lnd_sim_free(sim);
	free(clients);
	free(objects);
	return served < count;
}
