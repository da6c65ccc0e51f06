// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Records to events, for the orders and platforms that the lab cannot give: Lustre, iWARP, bonds.
 */
#include "loader/trace/devices.h"
#include "tests/support/test.h"

#include <arpa/inet.h>
#include <errno.h>
#include <lnd/wire.h>
#include <stdlib.h>

#define LOCAL	     0xc0000201
#define SECOND	     0xc6336401
#define REMOTE	     0xc0000202
#define NID(n, addr) lnd_nid_make(LND_NET_O2IB << 16 | (n), addr)
#define MOST_EVENTS  16

enum { ID = 0x1000, OTHER_ID = 0x2000, CONTEXT = 0x3000, QP = 0x4000, DEVICE = 0x5000 };

struct bench {
	struct rdma_port ports[2];
	struct ni_state nis[3];
	struct inventory inventory;
	struct emitter out;
	struct conns conns;
	struct devices devices;
	uint64_t now;
	struct lnd_event events[MOST_EVENTS];
	size_t count;
};

static int keep_event(const struct lnd_event *ev, void *context)
{
	struct bench *b = context;

	b->events[b->count++ % MOST_EVENTS] = *ev;
	return 0;
}

/* One adapter with two ports, and an NI of Lustre's on each. */
static int set_up(void **state)
{
	struct bench *b = calloc(1, sizeof(*b));

	b->ports[0] = (struct rdma_port){ .device = "mlx4_0",
					  .port = 1,
					  .netdev = "ib0",
					  .addr_count = 1,
					  .addrs = { { LOCAL, "ib0" } } };
	b->ports[1] = (struct rdma_port){ .device = "mlx4_0",
					  .port = 2,
					  .netdev = "ib1",
					  .addr_count = 1,
					  .addrs = { { SECOND, "ib1.8002" } } };
	b->nis[0].nid = NID(0, LOCAL);
	b->nis[1].nid = NID(1, SECOND);
	b->nis[2].nid = NID(7, LOCAL);
	b->inventory = (struct inventory){ .ports = { b->ports, 2 },
					   .lnet = { .nis = b->nis, .ni_count = 2 },
					   .service_port = 987 };
	b->devices =
		(struct devices){ .inventory = &b->inventory, .conns = &b->conns, .out = &b->out };
	b->now = LND_SEC;
	emitter_init(&b->out, NULL);
	emitter_start(&b->out, keep_event, b);
	*state = b;
	conns_init(&b->conns, &b->inventory, &b->out);
	return 0;
}

static int tear_down(void **state)
{
	struct bench *b = *state;

	conns_free(&b->conns);
	free(b);
	return 0;
}

static const struct lnd_event *last(const struct bench *b, enum lnd_event_kind kind)
{
	const struct lnd_event *ev = &b->events[(b->count - 1) % MOST_EVENTS];

	assert_true(b->count > 0);
	assert_string_equal(lnd_kind_name(ev->kind), lnd_kind_name(kind));
	return ev;
}

#define assert_field(ev, key, value)                 \
	do {                                         \
		assert_true(LND_EVENT_HAS(ev, key)); \
		assert_int_equal((ev)->key, value);  \
	} while (0)

#define assert_text(ev, key, text)                    \
	do {                                          \
		assert_true(LND_EVENT_HAS(ev, key));  \
		assert_string_equal((ev)->key, text); \
	} while (0)

static struct record head_of(struct bench *b, enum hook_id hook)
{
	return (struct record){
		.time = b->now += LND_MSEC, .hook = hook, .device = DEVICE, .name = "mlx4_0"
	};
}

static struct cm_record record_of(struct bench *b, enum hook_id hook, uint64_t id)
{
	struct sockaddr_in local = { .sin_family = AF_INET,
				     .sin_port = htons(1023),
				     .sin_addr = { htonl(LOCAL) } };
	struct sockaddr_in remote = { .sin_family = AF_INET,
				      .sin_port = htons(987),
				      .sin_addr = { htonl(REMOTE) } };
	struct cm_record record = {
		.head = head_of(b, hook), .id = id, .context = CONTEXT, .qp = QP
	};

	memcpy(record.local, &local, sizeof(local));
	memcpy(record.remote, &remote, sizeof(remote));
	return record;
}

static void call(struct bench *b, enum hook_id hook, uint64_t id)
{
	struct cm_record record = record_of(b, hook, id);

	conns_take(&b->conns, &record);
}

static void cm_event(struct bench *b, uint64_t id, enum cm_event event, int32_t status,
		     const void *data, uint8_t len)
{
	struct cm_record record = record_of(b, HOOK_CM_EVENT, id);

	record.event = event;
	record.status = status;
	record.data_len = len;
	if (len)
		memcpy(record.data, data, len);
	conns_take(&b->conns, &record);
}

static struct lnd_msg hello(enum lnd_msg_type type, uint16_t depth)
{
	bool ours = type == LND_MSG_CONNREQ;

	return (struct lnd_msg){ .magic = LND_MSG_MAGIC,
				 .version = LND_WIRE_V2,
				 .type = type,
				 .len = LND_CONN_MSG_LEN,
				 .src_nid = NID(0, ours ? LOCAL : REMOTE),
				 .src_incarnation = 1,
				 .dst_nid = NID(0, ours ? REMOTE : LOCAL),
				 .params = { depth, 257, LND_MSG_SIZE } };
}

static void dial(struct bench *b, uint64_t id, uint16_t depth)
{
	struct lnd_msg request = hello(LND_MSG_CONNREQ, depth);
	struct cm_record record;

	cm_event(b, id, CM_ADDR_RESOLVED, 0, NULL, 0);
	record = record_of(b, HOOK_CONNECT, id);
	record.data_len = LND_CONN_MSG_LEN;
	memcpy(record.data, &request, LND_CONN_MSG_LEN);
	conns_take(&b->conns, &record);
}

static void refuse(struct bench *b, uint64_t id, int32_t status, enum lnd_reason reason)
{
	struct lnd_reject reject = { LND_MSG_MAGIC,	      LND_WIRE_V2, reason, 0, 1,
				     { 8, 257, LND_MSG_SIZE } };

	cm_event(b, id, CM_REJECTED, status, &reject, sizeof(reject));
}

static const struct lnd_event *establish(struct bench *b, uint64_t id)
{
	struct lnd_msg answer = hello(LND_MSG_CONNACK, 8);

	lnd_msg_pack(&answer, true, true);
	cm_event(b, id, CM_ESTABLISHED, 0, &answer, LND_CONN_MSG_LEN);
	return last(b, LND_EV_CONN_UP);
}

static void a_kernel_dialler_gets_its_answer_with_established(void **state)
{
	struct bench *b = *state;
	const struct lnd_event *up;

	dial(b, ID, 16);
	up = establish(b, ID);
	assert_int_equal(b->count, 3);
	assert_int_equal(b->events[1].kind, LND_EV_CONN_ACCEPT);
	assert_field(up, queue_depth, 8);
	assert_field(up, offered_depth, 16);
	assert_field(up, duration_ns, LND_MSEC);
	assert_field(up, port, 1);
	assert_text(up, peer_addr, "192.0.2.2:987");
}

static void parallel_connections_each_keep_their_first_offer(void **state)
{
	struct bench *b = *state;

	dial(b, ID, 32);
	dial(b, OTHER_ID, 32);
	refuse(b, ID, LND_CM_CONSUMER, LND_REASON_QUEUE_DEPTH);
	refuse(b, OTHER_ID, LND_CM_CONSUMER, LND_REASON_QUEUE_DEPTH);
	for (uint64_t id = 1; id <= 3; id++) {
		const struct lnd_event *up;

		dial(b, id, 8);
		up = establish(b, id);
		assert_field(up, attempts, id <= 2 ? 2 : 1);
		assert_field(up, offered_depth, id <= 2 ? 32 : 8);
	}
}

static void a_final_or_old_reject_is_no_part_of_the_next_story(void **state)
{
	struct bench *b = *state;

	dial(b, ID, 32);
	refuse(b, ID, LND_CM_CONSUMER, LND_REASON_FATAL);
	dial(b, ID, 8);
	assert_int_equal(establish(b, ID)->attempts, 1);

	dial(b, ID, 32);
	refuse(b, ID, LND_CM_CONSUMER, LND_REASON_QUEUE_DEPTH);
	b->now += 60 * LND_SEC;
	dial(b, ID, 8);
	assert_int_equal(establish(b, ID)->attempts, 1);
}

static void an_iwarp_reject_has_an_errno_and_no_cm_reason(void **state)
{
	struct bench *b = *state;
	const struct lnd_event *reject;

	dial(b, ID, 32);
	refuse(b, ID, -ECONNREFUSED, LND_REASON_QUEUE_DEPTH);
	reject = last(b, LND_EV_REJECT);
	assert_field(reject, reason, LND_REASON_QUEUE_DEPTH);
	assert_field(reject, error, ECONNREFUSED);
	assert_false(LND_EVENT_HAS(reject, cm_reason));
}

static void a_reject_after_the_dialler_gave_up_is_not_sent(void **state)
{
	struct bench *b = *state;

	cm_event(b, ID, CM_CONNECT_REQUEST, 0, NULL, 0);
	cm_event(b, ID, CM_REJECTED, 4, NULL, 0);
	call(b, HOOK_REJECT, ID);
	assert_int_equal(b->count, 2);
	assert_field(last(b, LND_EV_REJECT), direction, LND_DIR_RECEIVED);
}

static void errors_before_a_request_name_both_nids(void **state)
{
	static const struct {
		enum cm_event event;
		enum lnd_event_kind kind;
	} errors[] = { { CM_ADDR_ERROR, LND_EV_ADDR_ERROR },
		       { CM_ROUTE_ERROR, LND_EV_ROUTE_ERROR },
		       { CM_CONNECT_ERROR, LND_EV_CONN_FAILED } };
	struct bench *b = *state;

	for (size_t i = 0; i < sizeof(errors) / sizeof(errors[0]); i++) {
		cm_event(b, ID, CM_ADDR_RESOLVED, 0, NULL, 0);
		cm_event(b, ID, errors[i].event, -ETIMEDOUT, NULL, 0);
		call(b, HOOK_DISCONNECT, ID);
		call(b, HOOK_DESTROY, ID);
		assert_int_equal(b->count, i + 1);
		assert_field(last(b, errors[i].kind), error, ETIMEDOUT);
		assert_field(last(b, errors[i].kind), peer, NID(0, REMOTE));
	}
}

static void unreachable_leaves_an_established_connection_up(void **state)
{
	struct bench *b = *state;

	dial(b, ID, 8);
	establish(b, ID);
	cm_event(b, ID, CM_UNREACHABLE, -ENETUNREACH, NULL, 0);
	last(b, LND_EV_UNREACHABLE);
	cm_event(b, ID, CM_ADDR_CHANGE, 0, NULL, 0);
	last(b, LND_EV_ADDR_CHANGE);
	cm_event(b, ID, CM_DEVICE_REMOVAL, 0, NULL, 0);
	assert_text(last(b, LND_EV_CONN_DOWN), cause, "device-removed");
}

static void an_older_connection_closes_once_with_lustres_error(void **state)
{
	struct bench *b = *state;
	struct cm_record record = record_of(b, HOOK_DISCONNECT, ID);

	record.lustre_closed = true;
	record.close_error = -ETIMEDOUT;
	conns_take(&b->conns, &record);
	cm_event(b, ID, CM_DISCONNECTED, 0, NULL, 0);
	call(b, HOOK_DESTROY, ID);
	assert_int_equal(b->count, 1);
	assert_field(last(b, LND_EV_CONN_DOWN), error, ETIMEDOUT);
	assert_field(last(b, LND_EV_CONN_DOWN), nid, NID(0, LOCAL));
}

static void a_net_is_not_guessed_where_an_address_has_two(void **state)
{
	struct bench *b = *state;

	b->inventory.lnet.ni_count = 3;
	call(b, HOOK_DISCONNECT, ID);
	assert_false(LND_EVENT_HAS(last(b, LND_EV_CONN_DOWN), nid));
	assert_false(LND_EVENT_HAS(last(b, LND_EV_CONN_DOWN), peer));
}

static void lustre_gives_up_only_where_the_cm_has_not_said_why(void **state)
{
	struct bench *b = *state;
	struct lustre_failure_record failure = { head_of(b, HOOK_LUSTRE_CONNECT_END), CONTEXT,
						 -ETIMEDOUT };

	dial(b, ID, 8);
	refuse(b, ID, LND_CM_NO_LISTENER, 0);
	conns_take_lustre_failure(&b->conns, &failure);
	last(b, LND_EV_REJECT);
	dial(b, OTHER_ID, 8);
	conns_take_lustre_failure(&b->conns, &failure);
	assert_field(last(b, LND_EV_CONN_FAILED), error, ETIMEDOUT);
}

static void a_queues_event_names_its_connection_while_that_exists(void **state)
{
	struct bench *b = *state;
	struct async_record cq = { .head = head_of(b, HOOK_LUSTRE_CQ_EVENT),
				   .element = 1,
				   .context = CONTEXT,
				   .code = LND_ASYNC_CQ_ERR };
	struct async_record qp = { .head = head_of(b, HOOK_QP_EVENT),
				   .element = QP,
				   .code = LND_ASYNC_QP_FATAL };

	dial(b, ID, 8);
	establish(b, ID);
	devices_take_async(&b->devices, &cq);
	assert_field(last(b, LND_EV_CQ_ERROR), peer, NID(0, REMOTE));
	devices_take_async(&b->devices, &qp);
	assert_field(last(b, LND_EV_QP_EVENT), peer, NID(0, REMOTE));
	call(b, HOOK_DESTROY, ID);
	devices_take_async(&b->devices, &qp);
	assert_false(LND_EVENT_HAS(last(b, LND_EV_QP_EVENT), peer));
}

static void a_port_affects_its_nids_and_a_device_all(void **state)
{
	struct bench *b = *state;
	struct async_record record = { .head = head_of(b, HOOK_DISPATCH),
				       .code = LND_ASYNC_PORT_ERR,
				       .port = 2 };

	b->inventory.lnet.ni_count = 3;
	devices_take_async(&b->devices, &record);
	assert_field(last(b, LND_EV_PORT_ERR), nid, NID(1, SECOND));
	assert_text(last(b, LND_EV_PORT_ERR), netdev, "ib1");
	assert_false(LND_EVENT_HAS(last(b, LND_EV_PORT_ERR), nids));

	record.code = LND_ASYNC_DEVICE_FATAL;
	devices_take_async(&b->devices, &record);
	assert_text(last(b, LND_EV_DEVICE_FATAL), nids,
		    "192.0.2.1@o2ib,192.0.2.1@o2ib7,198.51.100.1@o2ib1");
	assert_false(LND_EVENT_HAS(last(b, LND_EV_DEVICE_FATAL), netdev));
}

static void a_device_that_has_left_is_still_described(void **state)
{
	struct bench *b = *state;
	struct record removal = head_of(b, HOOK_DEVICE_REMOVE);

	b->inventory.gone[b->inventory.gone_count++] = b->ports[0];
	b->inventory.ports.count = 0;
	devices_take_change(&b->devices, &removal);
	devices_take_change(&b->devices, &removal);
	assert_int_equal(b->count, 1);
	assert_field(last(b, LND_EV_DEVICE_REMOVED), nid, NID(0, LOCAL));
	call(b, HOOK_DISCONNECT, ID);
	assert_text(last(b, LND_EV_CONN_DOWN), netdev, "ib0");
}

static void a_port_of_8_bits_is_read_without_the_bytes_beside_it(void **state)
{
	struct bench *b = *state;
	struct async_record record = { .head = head_of(b, HOOK_DISPATCH),
				       .code = LND_ASYNC_PORT_ERR,
				       .port = 0xffff8802 };

	devices_take_async(&b->devices, &record);
	assert_field(last(b, LND_EV_PORT_ERR), port, 2);
	assert_field(last(b, LND_EV_PORT_ERR), nid, NID(1, SECOND));

	record.port = b->ports[1].port = 257;
	devices_take_async(&b->devices, &record);
	assert_field(last(b, LND_EV_PORT_ERR), port, 257);
}

static void churn_leaves_established_connections_known(void **state)
{
	struct bench *b = *state;

	dial(b, ID, 16);
	establish(b, ID);
	for (uint64_t id = 1; id <= 200000; id++) {
		cm_event(b, id << 16, CM_ADDR_RESOLVED, 0, NULL, 0);
		call(b, HOOK_DESTROY, id << 16);
	}
	call(b, HOOK_DESTROY, ID);
	assert_field(last(b, LND_EV_CONN_DOWN), conn, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_kernel_dialler_gets_its_answer_with_established),
		TEST(parallel_connections_each_keep_their_first_offer),
		TEST(a_final_or_old_reject_is_no_part_of_the_next_story),
		TEST(an_iwarp_reject_has_an_errno_and_no_cm_reason),
		TEST(a_reject_after_the_dialler_gave_up_is_not_sent),
		TEST(errors_before_a_request_name_both_nids),
		TEST(unreachable_leaves_an_established_connection_up),
		TEST(an_older_connection_closes_once_with_lustres_error),
		TEST(a_net_is_not_guessed_where_an_address_has_two),
		TEST(lustre_gives_up_only_where_the_cm_has_not_said_why),
		TEST(a_queues_event_names_its_connection_while_that_exists),
		TEST(a_port_affects_its_nids_and_a_device_all),
		TEST(a_device_that_has_left_is_still_described),
		TEST(a_port_of_8_bits_is_read_without_the_bytes_beside_it),
		TEST(churn_leaves_established_connections_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
