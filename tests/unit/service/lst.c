// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/lst.h"
#include "service/offer.h"
#include "tests/support/lst_request.h"
#include "tests/support/service_rig.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>

#define MANY ((size_t)3 * LST_MAX_SINKS)

/* One RPC, at a client that matches as the kernel does. */
struct rpc {
	struct lst_request request;
	uint8_t reply[LST_MSG_LEN];
	unsigned int replies;
	lnd_nid_t replied_from;
	uint64_t *data;
};

static struct service_rig rig;
static struct lst_server *server;
static struct rpc rpcs[MANY];

static int start(void **unused)
{
	service_rig_start(&rig);
	return lst_server_new(rig.server, &server, NULL);
}

static int stop(void **unused)
{
	service_rig_stop(&rig);
	lst_server_free(server);
	for (size_t i = 0; i < MANY; i++)
		free(rpcs[i].data);
	memset(rpcs, 0, sizeof(rpcs));
	return 0;
}

static void on_reply(void *ctx, const struct lnd_completion *done)
{
	struct rpc *rpc = ctx;

	assert_int_equal(done->len, LST_MSG_LEN);
	rpc->replies++;
	rpc->replied_from = done->peer;
}

static uint64_t reply_id(const struct rpc *rpc)
{
	return 0x1000 + (rpc - rpcs);
}

static void send_request(struct rpc *rpc, lnd_nid_t from, lnd_nid_t to, size_t len)
{
	const struct offer reply = { LST_REPLY_PORTAL,
				     reply_id(rpc),
				     LND_MATCH_PUT,
				     { .addr = rpc->reply, .len = LST_MSG_LEN },
				     on_reply };
	const struct lnd_op op = {
		.sz = sizeof(op),
		.peer = to,
		.from = from,
		.portal = rpc->request.service < LST_BRW ? LST_FRAMEWORK_PORTAL : LST_TEST_PORTAL,
		.match_bits = rpc->request.service,
		.buffer = { .addr = rpc->request.bytes, .len = len },
		.fn = ignore_completion,
	};

	assert_int_equal(offers_attach(rig.client, &reply, 1, rpc, NULL), 0);
	assert_int_equal(lnd_put(rig.client, &op), 0);
}

/* Nothing moves until the rig runs, so the caller may still spoil the data. */
static void offer_brw(struct rpc *rpc, enum lst_bulk_op op, uint32_t len, bool swapped)
{
	const struct lst_bulk bulk = { op, LST_CHECK_FULL, reply_id(rpc) << 32, len, swapped };
	struct offer offer = { LST_REPLY_PORTAL,
			       bulk.id,
			       op == LST_READ ? LND_MATCH_PUT : LND_MATCH_GET,
			       { .len = len },
			       ignore_completion };

	rpc->data = calloc(1, len);
	assert_non_null(rpc->data);
	for (size_t i = 0; op == LST_WRITE && i < len / 8; i++)
		rpc->data[i] = swapped ? bswap_64(LST_BULK_MAGIC) : LST_BULK_MAGIC;
	offer.buffer.addr = rpc->data;
	assert_int_equal(offers_attach(rig.client, &offer, 1, NULL, NULL), 0);
	rpc->request = lst_brw_request(reply_id(rpc), &bulk);
}

static void start_brw(struct rpc *rpc, enum lst_bulk_op op, uint32_t len, bool swapped)
{
	offer_brw(rpc, op, len, swapped);
	send_request(rpc, RIG_CLIENT, RIG_SERVER, LST_MSG_LEN);
}

static uint32_t status_of(const struct rpc *rpc)
{
	assert_int_equal(rpc->replies, 1);
	return lst_get32(rpc->reply, LST_STATUS_AT);
}

static void reads_and_writes_of_every_size_pass_in_both_byte_orders(void **unused)
{
	const uint32_t sizes[] = { 8, 3976, 4096, 65536, LND_MAX_TRANSFER };
	uint64_t bytes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		start_brw(&rpcs[2 * i], LST_READ, sizes[i], i % 2);
		start_brw(&rpcs[2 * i + 1], LST_WRITE, sizes[i], i % 2);
		service_rig_run(&rig, LND_SEC);
		assert_int_equal(status_of(&rpcs[2 * i]), 0);
		assert_int_equal(status_of(&rpcs[2 * i + 1]), 0);
		for (size_t word = 0; word < sizes[i] / 8; word++)
			assert_int_equal(rpcs[2 * i].data[word], LST_BULK_MAGIC);
		bytes += sizes[i];
	}
	assert_int_equal(lst_server_totals(server)->read_bytes, bytes);
	assert_int_equal(lst_server_totals(server)->written_bytes, bytes);
}

/* A small GET that matches nothing gets no answer, so each of these holds a sink until it expires.
 */
static void occupy_every_sink(void)
{
	const struct lst_bulk missing = { LST_WRITE, LST_CHECK_FULL, 99, 64, false };

	for (size_t i = 0; i < LST_MAX_SINKS; i++) {
		rpcs[i].request = lst_brw_request(reply_id(&rpcs[i]), &missing);
		send_request(&rpcs[i], RIG_CLIENT, RIG_SERVER, LST_MSG_LEN);
	}
	service_rig_run(&rig, 10 * LND_SEC);
	for (size_t i = LST_MAX_SINKS; i < MANY; i++)
		start_brw(&rpcs[i], LST_WRITE, 65536, false);
	service_rig_run(&rig, LND_SEC);
	assert_int_equal(lst_server_totals(server)->requests, MANY);
	assert_int_equal(lst_server_totals(server)->written_bytes, 0);
}

static void writes_wait_for_a_sink_and_a_spoilt_one_fails_alone(void **unused)
{
	occupy_every_sink();
	rpcs[MANY - 2].data[1000] ^= 1;
	service_rig_run(&rig, 60 * LND_SEC);
	for (size_t i = LST_MAX_SINKS; i < MANY; i++)
		assert_int_equal(status_of(&rpcs[i]), i == MANY - 2 ? EBADMSG : 0);
	assert_int_equal(lst_server_totals(server)->corrupt, 1);
	assert_int_equal(lst_server_totals(server)->failed, LST_MAX_SINKS);
}

static void a_client_that_holds_every_sink_delays_no_other(void **unused)
{
	const struct lst_bulk missing = { LST_WRITE, LST_CHECK_FULL, 99, 100, false };

	for (size_t i = 0; i < MANY - 4; i++) {
		rpcs[i].request = lst_brw_request(reply_id(&rpcs[i]), &missing);
		send_request(&rpcs[i], RIG_CLIENT, RIG_SERVER, LST_MSG_LEN);
	}
	service_rig_run(&rig, LND_SEC);
	for (size_t i = MANY - 4; i < MANY; i++) {
		offer_brw(&rpcs[i], LST_WRITE, 65536, false);
		send_request(&rpcs[i], RIG_CLIENT1, RIG_SERVER1, LST_MSG_LEN);
	}
	service_rig_run(&rig, 100 * LND_MSEC);
	for (size_t i = MANY - 4; i < MANY; i++)
		assert_int_equal(status_of(&rpcs[i]), 0);
}

static void a_reply_leaves_from_the_nid_that_was_asked(void **unused)
{
	for (size_t i = 0; i < 8; i++) {
		rpcs[i].request = lst_request(LST_PING, reply_id(&rpcs[i]), false);
		lst_set(&rpcs[i].request, 32, 4, LST_PING_MAGIC);
		lst_set(&rpcs[i].request, 36, 4, 70 + i);
		send_request(&rpcs[i], RIG_CLIENT1, RIG_SERVER1, LST_MSG_LEN);
		service_rig_run(&rig, LND_SEC);
		assert_int_equal(status_of(&rpcs[i]), 0);
		assert_int_equal(lst_get32(rpcs[i].reply, 32), 70 + i);
		assert_int_equal(rpcs[i].replied_from, RIG_SERVER1);
	}
}

static void a_short_request_and_a_missing_buffer_get_no_reply(void **unused)
{
	const struct lst_bulk missing = { LST_WRITE, LST_CHECK_FULL, 99, 8192, false };

	rpcs[0].request = lst_request(LST_DEBUG, reply_id(&rpcs[0]), false);
	send_request(&rpcs[0], RIG_CLIENT, RIG_SERVER, LST_MSG_LEN - 1);
	rpcs[1].request = lst_brw_request(reply_id(&rpcs[1]), &missing);
	send_request(&rpcs[1], RIG_CLIENT, RIG_SERVER, LST_MSG_LEN);
	service_rig_run(&rig, LND_SEC);
	assert_int_equal(rpcs[0].replies + rpcs[1].replies, 0);
	assert_int_equal(lst_server_totals(server)->dropped, 1);
	assert_int_equal(lst_server_totals(server)->failed, 1);
}

static void stopping_with_writes_waiting_blames_nobody(void **unused)
{
	occupy_every_sink();
	lnd_node_free(rig.server);
	rig.server = NULL;
	assert_int_equal(lst_server_totals(server)->failed, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(reads_and_writes_of_every_size_pass_in_both_byte_orders),
		TEST(writes_wait_for_a_sink_and_a_spoilt_one_fails_alone),
		TEST(a_client_that_holds_every_sink_delays_no_other),
		TEST(a_reply_leaves_from_the_nid_that_was_asked),
		TEST(a_short_request_and_a_missing_buffer_get_no_reply),
		TEST(stopping_with_writes_waiting_blames_nobody),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
