// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A verbs program for the preload's tests.
 *
 *   verbs_probe DEVICE block|epoll COUNT   print COUNT events, each with the port's state
 *   verbs_probe DEVICE overrun             overrun a completion queue, and get that event
 *   verbs_probe DEVICE ignore              overrun it, and destroy it with the event unread
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#define NEED(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

static void print_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct ibv_port_attr inlined, exported;

	NEED(!ibv_query_port(context, 1, &inlined));
	NEED(!(ibv_query_port)(context, 1, (struct _compat_ibv_port_attr *)&exported));
	printf("%s: %s %s\n", ibv_event_type_str(event->event_type),
	       ibv_port_state_str(inlined.state), ibv_port_state_str(exported.state));
	fflush(stdout);
	ibv_ack_async_event(event);
}

static void block(struct ibv_context *context, long count)
{
	struct ibv_async_event event;

	while (count--) {
		NEED(!ibv_get_async_event(context, &event));
		print_event(context, &event);
	}
}

static void use_epoll(struct ibv_context *context, long count)
{
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	struct ibv_async_event event;
	int fd = epoll_create1(0);

	NEED(!fcntl(context->async_fd, F_SETFL, O_NONBLOCK));
	NEED(!epoll_ctl(fd, EPOLL_CTL_ADD, context->async_fd, &wanted));
	while (count > 0) {
		NEED(epoll_wait(fd, &wanted, 1, -1) == 1);
		for (; !ibv_get_async_event(context, &event); count--)
			print_event(context, &event);
		NEED(errno == EAGAIN);
	}
}

/* Flushed receives fill the queue, with no peer needed. */
static void flush_receives(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_recv_wr receive = { 0 }, *bad;

	NEED(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
	for (int i = 0; i < 16; i++)
		NEED(!ibv_post_recv(qp, &receive, &bad));
	attr.qp_state = IBV_QPS_ERR;
	NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
	/* Before 6.4, rxe flushes only when it is next prodded. */
	ibv_post_recv(qp, &receive, &bad);
}

static void overrun(struct ibv_context *context, int read_it)
{
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct pollfd readable = { .fd = context->async_fd, .events = POLLIN };
	struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 32, 1, 1, 0 }, .qp_type = IBV_QPT_RC
	};
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_async_event event;
	struct ibv_srq *srq;
	struct ibv_qp *qp;

	NEED(pd && cq);
	srq = ibv_create_srq(pd, &shared);
	qp = ibv_create_qp(pd, &init);
	NEED(srq && qp);
	flush_receives(qp);
	NEED(poll(&readable, 1, -1) == 1);
	if (read_it) {
		NEED(!ibv_get_async_event(context, &event));
		NEED(event.element.cq == cq);
		print_event(context, &event);
	}
	NEED(!ibv_destroy_qp(qp) && !ibv_destroy_srq(srq) && !ibv_destroy_cq(cq));
	NEED(!ibv_dealloc_pd(pd));
	puts("destroyed");
}

int main(int argc, char **argv)
{
	struct ibv_device **device = ibv_get_device_list(NULL);
	long count = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	struct ibv_context *context;

	NEED(argc > 2 && device);
	while (*device && strcmp((*device)->name, argv[1]) != 0)
		device++;
	NEED(*device);
	context = ibv_open_device(*device);
	NEED(context);
	puts("open");
	fflush(stdout);
	if (!strcmp(argv[2], "block"))
		block(context, count);
	else if (!strcmp(argv[2], "epoll"))
		use_epoll(context, count);
	else
		overrun(context, !strcmp(argv[2], "overrun"));
	NEED(!ibv_close_device(context));
	return 0;
}
