// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * For the lab, and never shipped: is called ko2iblnd, and like it handles the events of rxe0. It
 * also connects to itself, and counts in its parameters what its connections see.
 *
 *   echo listen ADDRESS | dial FROM TO | send >/sys/module/ko2iblnd/parameters/order
 *
 * "send" has each dialled connection send one empty message.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define PORT	    987
#define DEPTH	    16
#define PATIENCE_MS 20000

#define COUNTER(name)     \
	static uint name; \
	module_param(name, uint, 0644)

COUNTER(established);
COUNTER(received);
COUNTER(fatal_events);
COUNTER(broken); /* accepted connections whose end was first seen as a flush */
COUNTER(closed); /* and those where it was as a disconnection */
COUNTER(rejected_for);

static struct {
	u8 port;
	struct ib_event_handler handler;
} served = { .port = 1 };

static struct connection {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct work_struct poller;
	bool dialled, up;
} connections[64];
static atomic_t connection_count;

static void kiblnd_event_handler(struct ib_event_handler *handler, struct ib_event *event)
{
	barrier();
}

static void note_end(struct connection *connection, uint *counter)
{
	if (xchg(&connection->up, false) && !connection->dialled)
		++*counter;
}

static void poll_queue(struct work_struct *work)
{
	struct connection *connection = container_of(work, struct connection, poller);
	struct ib_wc done;

	ib_req_notify_cq(connection->cq, IB_CQ_NEXT_COMP);
	while (ib_poll_cq(connection->cq, 1, &done) > 0) {
		if (done.status)
			note_end(connection, &broken);
		else if (done.opcode == IB_WC_RECV)
			received++;
	}
}

static void on_completion(struct ib_cq *cq, void *connection)
{
	queue_work(system_highpri_wq, &((struct connection *)connection)->poller);
}

static void kiblnd_qp_event(struct ib_event *event, void *context)
{
	fatal_events += event->event == IB_EVENT_QP_FATAL;
}

static struct connection *new_connection(void)
{
	int index = atomic_inc_return(&connection_count) - 1;

	BUG_ON(index >= ARRAY_SIZE(connections));
	INIT_WORK(&connections[index].poller, poll_queue);
	return &connections[index];
}

static int make_queues(struct connection *connection)
{
	struct ib_qp_init_attr wanted = { .event_handler = kiblnd_qp_event,
					  .cap = { DEPTH, DEPTH, 1, 1 },
					  .qp_type = IB_QPT_RC };
	struct ib_cq_init_attr size = { .cqe = 2 * DEPTH };
	struct rdma_cm_id *id = connection->id;
	struct ib_recv_wr receive = { 0 };
	int err, i;

	connection->pd = ib_alloc_pd(id->device, 0);
	connection->cq = ib_create_cq(id->device, on_completion, NULL, connection, &size);
	BUG_ON(IS_ERR(connection->pd) || IS_ERR(connection->cq));
	wanted.send_cq = wanted.recv_cq = connection->cq;
	err = ib_req_notify_cq(connection->cq, IB_CQ_NEXT_COMP) ?:
		      rdma_create_qp(id, connection->pd, &wanted);
	for (i = 0; i < DEPTH && !err; i++)
		err = ib_post_recv(id->qp, &receive, NULL);
	return err;
}

/* Ours are all zeros. A length, an incarnation, a depth or fragments earn o2ib's reason. */
static u8 reason_against(const u8 *request)
{
	return request[8] ? 3 : request[40] ? 5 : request[48] ? 7 : request[50] ? 6 : 0;
}

static int answer(struct rdma_cm_id *id, const u8 *request)
{
	u8 reject[8] = { [6] = reason_against(request) };
	struct rdma_conn_param offer = { 0 };
	struct connection *connection;

	if (reject[6]) {
		rdma_reject(id, reject, sizeof(reject), 28);
		return -ECONNREFUSED;
	}
	connection = new_connection();
	connection->id = id;
	id->context = connection;
	WARN_ON(make_queues(connection) ?: rdma_accept(id, &offer));
	return 0;
}

static int kiblnd_cm_callback(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	static const u8 request[56];
	struct rdma_conn_param offer = { request, sizeof(request), .retry_count = 5 };
	const u8 *data = event->param.conn.private_data;
	struct connection *connection = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return answer(id, data);
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED)
		WARN_ON(rdma_resolve_route(id, PATIENCE_MS));
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		WARN_ON(make_queues(connection) ?: rdma_connect_locked(id, &offer));
	if (event->event == RDMA_CM_EVENT_REJECTED && data)
		rejected_for = data[6];
	if (event->event == RDMA_CM_EVENT_ESTABLISHED) {
		connection->up = true;
		established += !connection->dialled;
	}
	if (event->event == RDMA_CM_EVENT_DISCONNECTED) {
		note_end(connection, &closed);
		rdma_disconnect(id);
		id->context = NULL;
	}
	return 0;
}

static int open_id(const char *from, const char *to)
{
	struct sockaddr_in own = { AF_INET, to ? 0 : htons(PORT), { in_aton(from) } };
	struct sockaddr_in peer = { AF_INET, htons(PORT), { to ? in_aton(to) : 0 } };
	struct connection *connection = new_connection();
	struct rdma_cm_id *id =
		rdma_create_id(&init_net, kiblnd_cm_callback, connection, RDMA_PS_TCP, IB_QPT_RC);

	if (IS_ERR(id))
		return PTR_ERR(id);
	connection->id = id;
	connection->dialled = to;
	if (to)
		return rdma_resolve_addr(id, (void *)&own, (void *)&peer, PATIENCE_MS);
	return rdma_bind_addr(id, (void *)&own) ?: rdma_listen(id, 0);
}

static int send_on_each(void)
{
	struct ib_send_wr message = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	int err = 0, i;

	for (i = 0; i < atomic_read(&connection_count) && !err; i++)
		if (connections[i].dialled && connections[i].up)
			err = ib_post_send(connections[i].id->qp, &message, NULL);
	return err;
}

static int take_order(const char *text, const struct kernel_param *parameter)
{
	char from[16], to[16];

	if (sscanf(text, "listen %15s", from) == 1)
		return open_id(from, NULL);
	if (sscanf(text, "dial %15s %15s", from, to) == 2)
		return open_id(from, to);
	return sysfs_streq(text, "send") ? send_on_each() : -EINVAL;
}

static const struct kernel_param_ops order_ops = { .set = take_order };
module_param_cb(order, &order_ops, NULL, 0200);

static void free_connection(struct connection *connection)
{
	if (connection->cq) {
		rdma_destroy_qp(connection->id);
		cancel_work_sync(&connection->poller);
		ib_destroy_cq(connection->cq);
		ib_dealloc_pd(connection->pd);
	}
	if (connection->id)
		rdma_destroy_id(connection->id);
}

static int __init attach(void)
{
	struct ib_device *device = ib_device_get_by_name("rxe0", RDMA_DRIVER_UNKNOWN);

	if (!device)
		return -ENODEV;
	INIT_IB_EVENT_HANDLER(&served.handler, device, kiblnd_event_handler);
	ib_register_event_handler(&served.handler);
	return 0;
}

static void __exit detach(void)
{
	int i;

	for (i = 0; i < atomic_read(&connection_count); i++)
		free_connection(&connections[i]);
	ib_unregister_event_handler(&served.handler);
	ib_device_put(served.handler.device);
}

module_init(attach);
module_exit(detach);
MODULE_DESCRIPTION("A stand-in for Lustre's ko2iblnd, for tests");
MODULE_LICENSE("Dual BSD/GPL");
