// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Plays both ends of connections through librdmacm, without liblnd, so that the tracer's tests
 * know what really happened. Each scene has a port of its own.
 *
 *   cm_actor DIALLER_ADDRESS LISTENER_ADDRESS SCENE:PORT...
 */
#include "util/text.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <lnd/wire.h>
#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_MS 60000
/* The kernel misses an ARP reply that comes at once, and looks again only after this. */
#define RESOLVE_MS  1000
#define NET	    (LND_NET_O2IB << 16 | 3)
#define INCARNATION 1234567
#define CHECK(call)                          \
	do {                                 \
		if (call)                    \
			err(1, "%s", #call); \
	} while (0)

struct end {
	struct rdma_event_channel *channel;
	struct sockaddr_storage addr;
	struct rdma_cm_id *id;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
};

static struct end dialler, acceptor;
static struct rdma_cm_id *listener;

static void await_readable(int fd, const char *what)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	if (poll(&readable, 1, PATIENCE_MS) != 1)
		errx(1, "no %s came", what);
}

static struct rdma_cm_id *await(const struct end *end, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	await_readable(end->channel->fd, rdma_event_str(type));
	CHECK(rdma_get_cm_event(end->channel, &event));
	if (event->event != type)
		errx(1, "%s came, not %s", rdma_event_str(event->event), rdma_event_str(type));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static void await_async(const struct end *end, enum ibv_event_type type)
{
	struct ibv_async_event event;

	do {
		await_readable(end->id->verbs->async_fd, ibv_event_type_str(type));
		CHECK(ibv_get_async_event(end->id->verbs, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != type);
}

static void set_address(struct end *end, const char *text, const char *port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *found;

	if (getaddrinfo(text, port, &hints, &found))
		errx(2, "%s port %s is no address", text, port);
	memcpy(&end->addr, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static lnd_nid_t nid_of(const struct end *end)
{
	return lnd_nid_make(NET, ntohl(((const struct sockaddr_in *)&end->addr)->sin_addr.s_addr));
}

static struct lnd_msg hello(enum lnd_msg_type type, uint16_t depth)
{
	bool request = type == LND_MSG_CONNREQ;

	return (struct lnd_msg){ .magic = LND_MSG_MAGIC,
				 .version = LND_WIRE_V2,
				 .type = type,
				 .len = LND_CONN_MSG_LEN,
				 .src_nid = nid_of(request ? &dialler : &acceptor),
				 .src_incarnation = INCARNATION,
				 .dst_nid = nid_of(request ? &acceptor : &dialler),
				 .params = { depth, request ? 257 : 256, LND_MSG_SIZE } };
}

static void make_qp(struct end *end)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap = { 16, 16, 1, 1, 0 } };

	end->cq = ibv_create_cq(end->id->verbs, 1, NULL, NULL, 0);
	CHECK(!end->cq);
	attr.send_cq = attr.recv_cq = end->cq;
	attr.srq = end->srq;
	CHECK(rdma_create_qp(end->id, NULL, &attr));
}

static void drop(struct end *end)
{
	if (!end->id)
		return;
	if (end->id->qp)
		rdma_destroy_qp(end->id);
	if (end->cq)
		ibv_destroy_cq(end->cq);
	if (end->srq)
		ibv_destroy_srq(end->srq);
	rdma_destroy_id(end->id);
	*end = (struct end){ .channel = end->channel, .addr = end->addr };
}

static void start_listening(void)
{
	CHECK(rdma_create_id(acceptor.channel, &listener, NULL, RDMA_PS_TCP));
	CHECK(rdma_bind_addr(listener, (struct sockaddr *)&acceptor.addr));
	CHECK(rdma_listen(listener, 8));
}

static void start_resolving(enum rdma_port_space space)
{
	CHECK(rdma_create_id(dialler.channel, &dialler.id, NULL, space));
	CHECK(rdma_resolve_addr(dialler.id, (struct sockaddr *)&dialler.addr,
				(struct sockaddr *)&acceptor.addr, RESOLVE_MS));
}

static void resolve(enum rdma_port_space space)
{
	start_resolving(space);
	await(&dialler, RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK(rdma_resolve_route(dialler.id, PATIENCE_MS));
	await(&dialler, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static void dial_with(const void *data, uint8_t len)
{
	struct rdma_conn_param param = { data, len, .retry_count = 7, .rnr_retry_count = 7 };

	resolve(RDMA_PS_TCP);
	make_qp(&dialler);
	CHECK(rdma_connect(dialler.id, &param));
}

static void dial(uint16_t depth)
{
	struct lnd_msg request = hello(LND_MSG_CONNREQ, depth);

	dial_with(&request, LND_CONN_MSG_LEN);
}

static void take_request(void)
{
	acceptor.id = await(&acceptor, RDMA_CM_EVENT_CONNECT_REQUEST);
}

static void refuse(const void *data, uint8_t len)
{
	take_request();
	CHECK(rdma_reject(acceptor.id, data, len));
	await(&dialler, RDMA_CM_EVENT_REJECTED);
	drop(&acceptor);
	drop(&dialler);
}

static void refuse_for(uint8_t reason, bool swapped)
{
	struct lnd_reject reject = { LND_MSG_MAGIC,	      LND_WIRE_V2, reason, 0, INCARNATION,
				     { 8, 256, LND_MSG_SIZE } };

	if (swapped)
		lnd_reject_swap(&reject);
	dial(32);
	refuse(&reject, sizeof(reject));
}

static void admit(void)
{
	struct lnd_msg answer = hello(LND_MSG_CONNACK, 8);
	struct rdma_conn_param param = { &answer, LND_CONN_MSG_LEN, .rnr_retry_count = 7 };

	make_qp(&acceptor);
	CHECK(rdma_accept(acceptor.id, &param));
	await(&dialler, RDMA_CM_EVENT_ESTABLISHED);
	await(&acceptor, RDMA_CM_EVENT_ESTABLISHED);
}

static void establish(void)
{
	dial(8);
	take_request();
	admit();
}

static void hang_up(void)
{
	CHECK(rdma_disconnect(dialler.id));
	await(&acceptor, RDMA_CM_EVENT_DISCONNECTED);
	CHECK(rdma_disconnect(acceptor.id));
	await(&dialler, RDMA_CM_EVENT_DISCONNECTED);
}

static void negotiate(void)
{
	refuse_for(LND_REASON_QUEUE_DEPTH, false);
	establish();
	hang_up();
}

static void give_every_reason(void)
{
	for (int reason = LND_REASON_RACE; reason <= LND_REASON_TOO_EARLY; reason++)
		refuse_for(reason, reason % 2);
}

static void speak_another_protocol(void)
{
	dial_with("knock", 5);
	refuse("\x01\x00go\x1b", 5);
}

static void find_no_listener(void)
{
	dial(8);
	await(&dialler, RDMA_CM_EVENT_REJECTED);
}

static void leave_unanswered(void)
{
	dial(8);
	take_request();
	drop(&acceptor);
	await(&dialler, RDMA_CM_EVENT_REJECTED);
}

/* The kernel tells no program of this, so the request is kept until we exit. */
static void abandon(void)
{
	dial(8);
	await(&acceptor, RDMA_CM_EVENT_CONNECT_REQUEST);
}

static void vanish(void)
{
	establish();
	drop(&dialler);
	await(&acceptor, RDMA_CM_EVENT_DISCONNECTED);
}

static void fail_to_resolve(void)
{
	start_resolving(RDMA_PS_TCP);
	await(&dialler, RDMA_CM_EVENT_ADDR_ERROR);
}

/* Silence would take over a minute; a datagram service that nobody offers is unreachable at once.
 */
static void fail_to_reach(void)
{
	resolve(RDMA_PS_UDP);
	CHECK(rdma_connect(dialler.id, &(struct rdma_conn_param){ 0 }));
	await(&dialler, RDMA_CM_EVENT_UNREACHABLE);
}

static void send_nothing(unsigned int flags)
{
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND, .send_flags = flags };
	struct ibv_send_wr *bad;

	CHECK(ibv_post_send(dialler.id->qp, &send, &bad));
}

static void overrun_cq(void)
{
	struct ibv_recv_wr receive = { 0 };
	struct ibv_recv_wr *bad;

	establish();
	for (int i = 0; i < 8; i++) {
		CHECK(ibv_post_recv(acceptor.id->qp, &receive, &bad));
		send_nothing(0);
	}
	await_async(&acceptor, IBV_EVENT_CQ_ERR);
}

static void drain_sq(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };

	establish();
	printf("%u\n", dialler.id->qp->qp_num);
	CHECK(ibv_modify_qp(dialler.id->qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	await_async(&dialler, IBV_EVENT_SQ_DRAINED);
}

static void empty_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_recv_wr receive = { 0 };
	struct ibv_recv_wr *bad;

	dial(8);
	take_request();
	acceptor.srq = ibv_create_srq(ibv_alloc_pd(acceptor.id->verbs), &init);
	CHECK(!acceptor.srq || ibv_post_srq_recv(acceptor.srq, &receive, &bad));
	CHECK(ibv_modify_srq(acceptor.srq, &(struct ibv_srq_attr){ .srq_limit = 2 },
			     IBV_SRQ_LIMIT));
	admit();
	send_nothing(0);
	await_async(&acceptor, IBV_EVENT_SRQ_LIMIT_REACHED);
}

static void wait_for_input_to_end(void)
{
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
}

static void hold(void)
{
	establish();
	wait_for_input_to_end();
	hang_up();
}

static void lose_device(void)
{
	establish();
	puts("ready");
	fflush(stdout);
	await(&acceptor, RDMA_CM_EVENT_DEVICE_REMOVAL);
	await(&acceptor, RDMA_CM_EVENT_DEVICE_REMOVAL);
}

static const struct scene {
	const char *name;
	void (*play)(void);
	bool listens;
} scenes[] = {
	{ "negotiate", negotiate, true },
	{ "reasons", give_every_reason, true },
	{ "foreign", speak_another_protocol, true },
	{ "no-listener", find_no_listener, false },
	{ "unanswered", leave_unanswered, true },
	{ "abandon", abandon, true },
	{ "vanish", vanish, true },
	{ "addr-error", fail_to_resolve, false },
	{ "unreachable", fail_to_reach, false },
	{ "cq-overrun", overrun_cq, true },
	{ "sq-drain", drain_sq, true },
	{ "srq-limit", empty_srq, true },
	{ "removal", lose_device, true },
	{ "hold", hold, true },
	{ "deaf", wait_for_input_to_end, true },
};

static void play(const char *name)
{
	const struct scene *scene = scenes;

	while (strcmp(scene->name, name) != 0)
		if (++scene == scenes + ARRAY_SIZE(scenes))
			errx(2, "there is no scene %s", name);
	if (scene->listens)
		start_listening();
	scene->play();
	drop(&dialler);
	drop(&acceptor);
	if (scene->listens)
		rdma_destroy_id(listener);
}

int main(int argc, char **argv)
{
	dialler.channel = rdma_create_event_channel();
	acceptor.channel = rdma_create_event_channel();
	CHECK(!dialler.channel || !acceptor.channel);
	for (int i = 3; i < argc; i++) {
		char *port = strchr(argv[i], ':');

		if (!port)
			errx(2, "%s has no port", argv[i]);
		*port++ = '\0';
		program_invocation_short_name = argv[i];
		set_address(&dialler, argv[1], "0");
		set_address(&acceptor, argv[2], port);
		play(argv[i]);
	}
	return 0;
}
