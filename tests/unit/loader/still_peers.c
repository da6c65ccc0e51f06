// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/still_peers.h"

#include "readers/lnet/tables.h"
#include "tests/support/test.h"

#include <stdlib.h>

static struct peer_ni_state peer(const char *nid, int64_t queued, int64_t sent)
{
	struct peer_ni_state state = { .queued_bytes = { true, queued },
				       .credits = { true, queued ? 7 : 8 },
				       .max_credits = { true, 8 },
				       .sent_messages = { true, sent } };

	assert_int_equal(lnd_nid_parse(nid, &state.nid, NULL), 0);
	return state;
}

static void only_a_queue_in_which_no_send_ended_is_still(void **state)
{
	struct peer_ni_state before[] = { peer("192.0.2.1@o2ib", 96, 5),
					  peer("192.0.2.2@o2ib", 96, 5),
					  peer("192.0.2.3@o2ib", 0, 5),
					  peer("192.0.2.4@o2ib", 96, 5) };
	struct peer_ni_state after[] = { peer("192.0.2.4@o2ib", 0, 5),
					 peer("192.0.2.3@o2ib", 96, 5),
					 peer("192.0.2.2@o2ib", 96, 6),
					 peer("192.0.2.1@o2ib", 192, 5) };
	struct snapshot earlier = { .peer_nis = before, .peer_ni_count = 4, .time = 1 };
	struct snapshot later = { .peer_nis = after, .peer_ni_count = 4, .time = 21 };
	char *table = still_peers_between(&earlier, &later);

	(void)state;
	assert_string_equal(table, HEADING_STILL "\n192.0.2.1@o2ib 20\n");
	free(table);
	before[1].sent_messages.known = false;
	assert_null(still_peers_between(&earlier, &later));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_queue_in_which_no_send_ended_is_still),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
