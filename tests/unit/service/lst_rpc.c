// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/lst_request.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <errno.h>
#include <lnd/wire.h>

#define CONSOLE 0x00050000c0000201ULL
#define PAGE	4096

static struct lst_state state;
static struct lst_answer answer;
static uint64_t now;

static int reset(void **unused)
{
	memset(&state, 0, sizeof(state));
	now = 0;
	return 0;
}

static uint32_t status_of(struct lst_request request)
{
	assert_true(lst_handle(&state, now, request.service, request.bytes, &answer));
	return lst_get32(answer.reply, LST_STATUS_AT);
}

static struct lst_request in_session(enum lst_service service, uint64_t stamp)
{
	struct lst_request request = lst_request(service, 1, false);
	size_t at = service == LST_ADD_TEST ? 40 : 32;

	lst_set(&request, at, 8, CONSOLE);
	lst_set(&request, at + 8, 8, stamp);
	return request;
}

static struct lst_request test_request(uint64_t batch, bool as_client)
{
	struct lst_request request = in_session(LST_ADD_TEST, 1);

	lst_set(&request, 56, 8, batch);
	lst_set(&request, 64, 4, LST_BRW);
	lst_set(&request, 68, 4, 10);
	lst_set(&request, 72, 4, 8);
	lst_set(&request, 76, 1, as_client);
	return request;
}

static struct lst_request batch_request(uint64_t batch, uint32_t op)
{
	struct lst_request request = in_session(LST_BATCH, 1);

	lst_set(&request, 48, 8, batch);
	lst_set(&request, 56, 4, op);
	return request;
}

/* The LNet header of the next RPC at or after @from in a capture, or NULL. */
static const struct lnd_lnet_header *next_rpc(const uint8_t *from, const uint8_t *end)
{
	const uint32_t magic = LST_MSG_MAGIC;
	const uint8_t *found = memmem(from, end - from, &magic, sizeof(magic));

	return found ? (const struct lnd_lnet_header *)found - 1 : NULL;
}

static const uint8_t *payload_of(const struct lnd_lnet_header *header)
{
	return (const uint8_t *)(header + 1);
}

static void replies_are_those_of_a_recorded_kernel(void **unused)
{
	static uint8_t capture[1 << 20];
	FILE *file = fopen("tests/data/lustre-2.17/bulk.pcap", "rb");
	size_t seen[LST_PING + 1] = { 0 };
	const struct lnd_lnet_header *rpc, *reply;
	const uint8_t *end;

	assert_non_null(file);
	end = capture + fread(capture, 1, sizeof(capture), file);
	fclose(file);
	for (rpc = next_rpc(capture, end); rpc; rpc = next_rpc(payload_of(rpc) + 1, end)) {
		if (rpc->put.portal == LST_REPLY_PORTAL)
			continue;
		assert_true(lst_handle(&state, now, rpc->match_bits, payload_of(rpc), &answer));
		for (reply = rpc; reply->match_bits != answer.reply_id;) {
			reply = next_rpc(payload_of(reply) + 1, end);
			assert_non_null(reply);
		}
		/* Counters follow the session's id, and are each node's own. */
		assert_memory_equal(answer.reply, payload_of(reply),
				    rpc->match_bits == LST_STAT ? 44 : 48);
		seen[rpc->match_bits]++;
	}
	assert_true(seen[LST_MAKE_SESSION] && seen[LST_ADD_TEST] && seen[LST_PING]);
	assert_int_equal(seen[LST_BRW], 36);
}

static void another_console_needs_force_or_must_outwait_the_first(void **unused)
{
	struct lst_request first = in_session(LST_MAKE_SESSION, 1);
	struct lst_request forced = in_session(LST_MAKE_SESSION, 2);

	memset(first.bytes + 52, 'x', LST_NAME_LEN);
	lst_set(&forced, 48, 4, 1);
	assert_int_equal(status_of(first), 0);
	assert_int_equal(status_of(in_session(LST_MAKE_SESSION, 2)), EBUSY);
	assert_int_equal(strlen((char *)answer.reply + 48), LST_NAME_LEN - 1);
	assert_int_equal(status_of(in_session(LST_REMOVE_SESSION, 2)), EBUSY);
	assert_int_equal(status_of(forced), 0);
	assert_int_equal(status_of(in_session(LST_STAT, 1)), ESRCH);

	now += LST_IDLE_SECS * LND_SEC;
	assert_int_equal(status_of(in_session(LST_DEBUG, 2)), 0);
	now += LST_IDLE_SECS * LND_SEC + 1;
	assert_int_equal(status_of(in_session(LST_MAKE_SESSION, 3)), 0);
}

static void a_session_joined_twice_is_left_twice(void **unused)
{
	assert_int_equal(status_of(in_session(LST_MAKE_SESSION, 1)), 0);
	assert_int_equal(status_of(in_session(LST_MAKE_SESSION, 1)), 0);
	assert_int_equal(status_of(in_session(LST_REMOVE_SESSION, 1)), 0);
	assert_int_equal(status_of(in_session(LST_DEBUG, 1)), 0);
	assert_int_equal(status_of(in_session(LST_REMOVE_SESSION, 1)), 0);
	assert_int_equal(status_of(in_session(LST_DEBUG, 1)), ESRCH);
}

static void tests_are_taken_as_a_server_only_and_in_bounded_batches(void **unused)
{
	assert_int_equal(status_of(test_request(7, false)), ENOENT);
	assert_int_equal(status_of(in_session(LST_MAKE_SESSION, 1)), 0);
	assert_int_equal(status_of(test_request(7, true)), EOPNOTSUPP);
	assert_int_equal(status_of(batch_request(7, 1)), ENOENT);
	for (uint64_t batch = 0; batch < LST_MAX_BATCHES; batch++)
		assert_int_equal(status_of(test_request(batch, false)), 0);
	assert_int_equal(status_of(test_request(LST_MAX_BATCHES, false)), ENOSPC);
	assert_int_equal(status_of(test_request(7, false)), 0);
	assert_int_equal(status_of(batch_request(7, 3)), 0);
	assert_int_equal(status_of(batch_request(7, 4)), EINVAL);
}

static void unknown_features_are_answered_with_ours(void **unused)
{
	struct lst_request request = in_session(LST_MAKE_SESSION, 1);

	lst_set(&request, 20, 4, 3);
	assert_int_equal(status_of(request), EPROTO);
	assert_int_equal(lst_get32(answer.reply, 20), 1);
	lst_set(&request, 20, 4, 0);
	assert_int_equal(status_of(request), 0);
	assert_int_equal(lst_get32(answer.reply, 20), 0);
	assert_int_equal(status_of(in_session(LST_STAT, 1)), EPROTO);
}

static void counters_stand_where_the_console_reads_them(void **unused)
{
	state.totals.corrupt = 5;
	assert_int_equal(status_of(in_session(LST_MAKE_SESSION, 1)), 0);
	now = 1500 * LND_MSEC;
	state.totals.corrupt += 2;
	state.totals.requests = 11;
	state.traffic = (struct lst_traffic){ .sent_messages = 21, .received_messages = 22 };
	assert_int_equal(status_of(in_session(LST_STAT, 1)), 0);
	assert_int_equal(lst_get32(answer.reply, 44), 1500);
	assert_int_equal(lst_get32(answer.reply, 56), 2);
	assert_int_equal(lst_get32(answer.reply, 72), 11);
	assert_int_equal(lst_get32(answer.reply, 112), 21);
	assert_int_equal(lst_get32(answer.reply, 116), 22);
}

static void a_bad_header_or_service_is_dropped(void **unused)
{
	const struct lst_request ping = lst_request(LST_PING, 1, false);

	for (size_t field = 0; field <= 8; field += 4) {
		struct lst_request bad = ping;

		bad.bytes[field] ^= 0x40;
		assert_false(lst_handle(&state, now, LST_PING, bad.bytes, &answer));
	}
	assert_false(lst_handle(&state, now, 6, ping.bytes, &answer));
	assert_false(lst_handle(&state, now, UINT64_MAX, ping.bytes, &answer));
}

static void a_bad_bulk_request_moves_nothing(void **unused)
{
	const struct lst_bulk bad[] = {
		{ .op = LST_NO_BULK, .check = LST_CHECK_FULL, .len = 8 },
		{ .op = LST_READ, .check = 4, .len = 8 },
		{ .op = LST_READ, .check = LST_CHECK_FULL, .len = 0 },
		{ .op = LST_WRITE, .check = LST_CHECK_FULL, .len = LND_MAX_TRANSFER + 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(status_of(lst_brw_request(1, &bad[i])), EINVAL);
		assert_int_equal(answer.bulk.op, LST_NO_BULK);
	}
}

static void each_check_looks_at_its_own_bytes(void **unused)
{
	uint64_t words[(2 * PAGE + 16) / 8];
	uint8_t *data = (uint8_t *)words;
	struct lst_bulk full = { .check = LST_CHECK_FULL, .len = sizeof(words) };
	struct lst_bulk simple = { .check = LST_CHECK_SIMPLE, .len = sizeof(words) };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = LST_BULK_MAGIC;
	assert_true(lst_bulk_is_intact(&full, data, PAGE));
	for (size_t at = 0; at < sizeof(words); at += 7) {
		bool at_edge = at % PAGE < 8 || at % PAGE >= PAGE - 8 || at >= sizeof(words) - 8;

		data[at] ^= 1;
		assert_false(lst_bulk_is_intact(&full, data, PAGE));
		assert_int_equal(lst_bulk_is_intact(&simple, data, PAGE), !at_edge);
		data[at] ^= 1;
	}
	full.swapped = true;
	assert_false(lst_bulk_is_intact(&full, data, PAGE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(replies_are_those_of_a_recorded_kernel, reset),
		cmocka_unit_test_setup(another_console_needs_force_or_must_outwait_the_first,
				       reset),
		cmocka_unit_test_setup(a_session_joined_twice_is_left_twice, reset),
		cmocka_unit_test_setup(tests_are_taken_as_a_server_only_and_in_bounded_batches,
				       reset),
		cmocka_unit_test_setup(unknown_features_are_answered_with_ours, reset),
		cmocka_unit_test_setup(counters_stand_where_the_console_reads_them, reset),
		cmocka_unit_test_setup(a_bad_header_or_service_is_dropped, reset),
		cmocka_unit_test_setup(a_bad_bulk_request_moves_nothing, reset),
		cmocka_unit_test(each_check_looks_at_its_own_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
