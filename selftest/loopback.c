// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "selftest/loopback.h"

#include "util/units.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_MS 5000
#define QUEUE_DEPTH 256
#define ACK_TIMEOUT 14
#define RETRIES	    5
#define GIVE_UP_NS  ((RETRIES + 1) * (4096ULL << ACK_TIMEOUT))
#define DATA_BYTES  (sizeof(LOOPBACK_DATA) - 1)

_Static_assert(DATA_BYTES == 56, "the answer says so");

/* clang-format off */
#define CALLS(X) \
	X(ibv_alloc_pd) X(ibv_create_cq) X(ibv_modify_qp) X(ibv_query_device) X(ibv_reg_mr) \
	X(ibv_wc_status_str) X(rdma_accept) X(rdma_ack_cm_event) X(rdma_bind_addr) X(rdma_connect) \
	X(rdma_create_event_channel) X(rdma_create_id) X(rdma_create_qp) X(rdma_disconnect) \
	X(rdma_event_str) X(rdma_get_cm_event) X(rdma_listen) X(rdma_resolve_addr) \
	X(rdma_resolve_route) X(rdma_set_option)
/* clang-format on */

#undef ibv_reg_mr
#define POINTER(name) __typeof__(name) *name;
#define FIND(name)    &&(call.name = dlsym(library, #name))

static struct {
	CALLS(POINTER)
} call;

struct loopback {
	int fd;
	struct rdma_event_channel *channel;
	struct rdma_cm_id *dialler, *acceptor;
	struct ibv_device_attr limits;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *memory;
	bool has_windows, has_short_timeout;
	struct {
		char source[sizeof(LOOPBACK_DATA)], sink[sizeof(LOOPBACK_DATA)];
	} bytes;
};

__attribute__((format(printf, 4, 5))) static void tell(const struct loopback *loop,
						       enum assumption assumption, enum tri holds,
						       const char *format, ...)
{
	struct answer made = { .assumption = assumption, .holds = holds };
	va_list args;

	va_start(args, format);
	vsnprintf(made.detail, sizeof(made.detail), format, args);
	va_end(args);
	if (write(loop->fd, &made, sizeof(made)) != sizeof(made))
		_exit(1);
}

__attribute__((noreturn)) static void give_up(const struct loopback *loop, enum tri holds,
					      const char *step, const char *cause)
{
	tell(loop, ASSUME_CONNECTS, holds, "%s: %s", step, cause);
	_exit(0);
}

/* Wanting a right or locked memory says nothing of the adapter. */
static void need(const struct loopback *loop, bool worked, const char *step)
{
	if (!worked)
		give_up(loop,
			errno == EACCES || errno == EPERM || errno == ENOMEM ? TRI_UNKNOWN :
									       TRI_FALSE,
			step, strerror(errno));
}

#define NEED(name, ...) need(loop, call.name(__VA_ARGS__) == 0, #name)

/* librdmacm brings libibverbs in, and its handle finds the names of both. */
static void load_libraries(const struct loopback *loop)
{
	void *library = dlopen("librdmacm.so.1", RTLD_NOW | RTLD_GLOBAL);

	if (!(library CALLS(FIND)))
		give_up(loop, TRI_UNKNOWN, "this takes libibverbs and librdmacm",
			"they are not installed, or cannot be loaded");
}

/* The caller acknowledges it. */
static struct rdma_cm_event *next_event(struct loopback *loop, enum rdma_cm_event_type wanted)
{
	struct pollfd ready = { .fd = loop->channel->fd, .events = POLLIN };
	struct rdma_cm_event *ev;

	if (poll(&ready, 1, 2 * PATIENCE_MS) != 1)
		give_up(loop, TRI_FALSE, call.rdma_event_str(wanted), "it never came");
	NEED(rdma_get_cm_event, loop->channel, &ev);
	if (ev->event != wanted)
		give_up(loop, TRI_FALSE, call.rdma_event_str(wanted),
			call.rdma_event_str(ev->event));
	return ev;
}

static void await(struct loopback *loop, enum rdma_cm_event_type wanted)
{
	call.rdma_ack_cm_event(next_event(loop, wanted));
}

static void resolve(struct loopback *loop, const char *device, uint32_t ipv4)
{
	struct sockaddr_in here = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(ipv4) };
	uint8_t timeout = ACK_TIMEOUT;
	struct rdma_cm_id *listener;

	loop->channel = call.rdma_create_event_channel();
	if (!loop->channel)
		give_up(loop, TRI_UNKNOWN,
			"librdmacm can open no device; is its provider installed", strerror(errno));
	NEED(rdma_create_id, loop->channel, &listener, NULL, RDMA_PS_TCP);
	NEED(rdma_bind_addr, listener, (struct sockaddr *)&here);
	if (!listener->verbs || strcmp(listener->verbs->device->name, device) != 0)
		give_up(loop, TRI_UNKNOWN, "rdma_bind_addr", "its address leads to another device");
	NEED(rdma_listen, listener, 1);
	NEED(rdma_create_id, loop->channel, &loop->dialler, NULL, RDMA_PS_TCP);
	NEED(rdma_resolve_addr, loop->dialler, (struct sockaddr *)&here,
	     rdma_get_local_addr(listener), PATIENCE_MS);
	await(loop, RDMA_CM_EVENT_ADDR_RESOLVED);
	loop->has_short_timeout =
		!call.rdma_set_option(loop->dialler, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
				      &timeout, sizeof(timeout));
	NEED(rdma_resolve_route, loop->dialler, PATIENCE_MS);
	await(loop, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static void make_resources(struct loopback *loop)
{
	struct ibv_context *context = loop->dialler->verbs;

	NEED(ibv_query_device, context, &loop->limits);
	loop->has_windows = loop->limits.device_cap_flags &
			    (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B);
	loop->pd = call.ibv_alloc_pd(context);
	need(loop, loop->pd, "ibv_alloc_pd");
	loop->cq = call.ibv_create_cq(context, QUEUE_DEPTH, NULL, NULL, 0);
	need(loop, loop->cq, "ibv_create_cq");
	loop->memory = call.ibv_reg_mr(loop->pd, &loop->bytes, sizeof(loop->bytes),
				       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
					       (loop->has_windows ? IBV_ACCESS_MW_BIND : 0));
	need(loop, loop->memory, "ibv_reg_mr");
}

static void make_queue_pair(struct loopback *loop, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = loop->cq,
		.recv_cq = loop->cq,
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap = { QUEUE_DEPTH, 1, 1, 1, 0 },
	};

	NEED(rdma_create_qp, id, loop->pd, &attr);
}

static void connect_ends(struct loopback *loop)
{
	struct rdma_conn_param param = { .private_data = LOOPBACK_DATA,
					 .private_data_len = DATA_BYTES,
					 .retry_count = RETRIES };
	struct rdma_cm_event *request;

	make_queue_pair(loop, loop->dialler);
	NEED(rdma_connect, loop->dialler, &param);
	request = next_event(loop, RDMA_CM_EVENT_CONNECT_REQUEST);
	tell(loop, ASSUME_CONNECTION_DATA,
	     tri_of(request->param.conn.private_data_len >= DATA_BYTES &&
		    !memcmp(request->param.conn.private_data, LOOPBACK_DATA, DATA_BYTES)),
	     "%s", "");
	loop->acceptor = request->id;
	call.rdma_ack_cm_event(request);
	make_queue_pair(loop, loop->acceptor);
	NEED(rdma_accept, loop->acceptor, &(struct rdma_conn_param){ .retry_count = RETRIES });
	await(loop, RDMA_CM_EVENT_ESTABLISHED);
	await(loop, RDMA_CM_EVENT_ESTABLISHED);
}

/* Returns the request's enum ibv_wc_status, or -errno. */
static int perform(struct loopback *loop, struct rdma_cm_id *id, struct ibv_send_wr *request)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + 2 * PATIENCE_MS * LND_MSEC;
	struct ibv_send_wr *refused;
	struct ibv_wc done;
	int err = ibv_post_send(id->qp, request, &refused);

	if (err)
		return -abs(err);
	while (ibv_poll_cq(loop->cq, 1, &done) != 1) {
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			return -ETIMEDOUT;
		usleep(1000);
	}
	return done.status;
}

static const char *outcome_text(int outcome)
{
	return outcome < 0 ? strerror(-outcome) : call.ibv_wc_status_str(outcome);
}

static int write_to_sink(struct loopback *loop, uint32_t key)
{
	struct ibv_sge source = { (uintptr_t)loop->bytes.source, sizeof(loop->bytes.source),
				  loop->memory->lkey };
	struct ibv_send_wr request = { .opcode = IBV_WR_RDMA_WRITE,
				       .sg_list = &source,
				       .num_sge = 1,
				       .wr.rdma = { (uintptr_t)loop->bytes.sink, key } };
	int outcome;

	memset(loop->bytes.sink, 0, sizeof(loop->bytes.sink));
	outcome = perform(loop, loop->dialler, &request);
	/* The completion may come a moment before the bytes do. */
	for (int i = 0; !outcome && i < PATIENCE_MS; i++, usleep(1000))
		if (!strcmp(loop->bytes.sink, loop->bytes.source))
			return 0;
	return outcome ?: -EBADMSG;
}

static void try_writing(struct loopback *loop)
{
	int outcome = write_to_sink(loop, loop->memory->rkey);

	if (outcome)
		give_up(loop, TRI_FALSE, "the RDMA write", outcome_text(outcome));
	tell(loop, ASSUME_CONNECTS, TRI_TRUE, "max_qp_wr %d, max_cqe %d, max_sge %d, max_qp %d",
	     loop->limits.max_qp_wr, loop->limits.max_cqe, loop->limits.max_sge,
	     loop->limits.max_qp);
}

/* Returns false if the connection may have failed. */
static bool try_window(struct loopback *loop)
{
	struct ibv_mw *window = loop->has_windows ? ibv_alloc_mw(loop->pd, IBV_MW_TYPE_2) : NULL;
	struct ibv_send_wr request = { .opcode = IBV_WR_BIND_MW };
	uint32_t key;
	int outcome;

	if (!window) {
		tell(loop, ASSUME_WINDOWS, TRI_FALSE, "%s",
		     loop->has_windows ? strerror(errno) : "the device offers none");
		return true;
	}
	key = ibv_inc_rkey(window->rkey);
	request.bind_mw.mw = window;
	request.bind_mw.rkey = key;
	request.bind_mw.bind_info =
		(struct ibv_mw_bind_info){ loop->memory, (uintptr_t)loop->bytes.sink,
					   sizeof(loop->bytes.sink), IBV_ACCESS_REMOTE_WRITE };
	outcome = perform(loop, loop->acceptor, &request) ?: write_to_sink(loop, key);
	request = (struct ibv_send_wr){ .opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = key };
	outcome = outcome ?: perform(loop, loop->acceptor, &request);
	tell(loop, ASSUME_WINDOWS, tri_of(!outcome), "%s",
	     outcome ? outcome_text(outcome) : "one was bound, written through and revoked");
	return !outcome;
}

static int set_state(struct rdma_cm_id *id, enum ibv_qp_state state)
{
	return call.ibv_modify_qp(id->qp, &(struct ibv_qp_attr){ .qp_state = state }, IBV_QP_STATE);
}

static void try_draining(struct loopback *loop)
{
	int err = set_state(loop->acceptor, IBV_QPS_SQD);

	tell(loop, ASSUME_SQD, tri_of(!err), "%s", err ? strerror(err) : "");
}

enum tri loopback_kept_time(uint64_t took, uint64_t asked)
{
	/* So early a failure came from no timer: the adapter knew of its own dead queue pair. */
	return took < asked / 2 ? TRI_UNKNOWN : tri_of(took < 2 * asked);
}

/* A queue pair in the error state drops what arrives, as a silent peer does. */
static void try_ack_timeout(struct loopback *loop)
{
	uint64_t began, took;
	int outcome;

	if (loop->dialler->verbs->device->transport_type != IBV_TRANSPORT_IB)
		return tell(loop, ASSUME_ACK_TIMEOUT, TRI_UNKNOWN, "iWARP has none");
	if (!loop->has_short_timeout)
		return tell(loop, ASSUME_ACK_TIMEOUT, TRI_UNKNOWN,
			    "this kernel lets no program set it");
	if (set_state(loop->acceptor, IBV_QPS_ERR))
		return tell(loop, ASSUME_ACK_TIMEOUT, TRI_UNKNOWN, "cannot silence the other end");
	began = clock_ns(CLOCK_MONOTONIC);
	outcome = write_to_sink(loop, loop->memory->rkey);
	took = clock_ns(CLOCK_MONOTONIC) - began;
	tell(loop, ASSUME_ACK_TIMEOUT,
	     outcome == IBV_WC_RETRY_EXC_ERR || outcome == -ETIMEDOUT ?
		     loopback_kept_time(took, GIVE_UP_NS) :
		     TRI_UNKNOWN,
	     "%s after %s; timeout %d with %d retries asks for %s", outcome_text(outcome),
	     duration_str(took).text, ACK_TIMEOUT, RETRIES, duration_str(GIVE_UP_NS).text);
}

void loopback_run(const char *device, uint32_t ipv4, int fd)
{
	struct loopback loop = { .fd = fd, .bytes.source = LOOPBACK_DATA };

	load_libraries(&loop);
	resolve(&loop, device, ipv4);
	make_resources(&loop);
	connect_ends(&loop);
	try_writing(&loop);
	if (try_window(&loop)) {
		try_draining(&loop);
		try_ack_timeout(&loop);
	}
	call.rdma_disconnect(loop.dialler);
	/* Closed in good order, both ends are forgotten at once. */
	poll(&(struct pollfd){ .fd = loop.channel->fd, .events = POLLIN }, 1, PATIENCE_MS);
	call.rdma_disconnect(loop.acceptor);
	_exit(0);
}
