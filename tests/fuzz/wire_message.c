// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* An o2ib message. One that is accepted survives being packed every way. */
#include "tests/support/fuzz.h"

#include <lnd/wire.h>

static void check_round_trip(const struct lnd_msg *msg, bool swap, bool checksum)
{
	struct lnd_msg *again = fuzz_copy((const uint8_t *)msg, msg->len, 0);

	lnd_msg_pack(again, swap, checksum);
	FUZZ_CHECK(!lnd_msg_unpack(again, msg->len));
	again->checksum = msg->checksum;
	FUZZ_CHECK(memcmp(again, msg, msg->len) == 0);
	free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lnd_msg *msg = fuzz_copy(data, size, 0);

	if (!lnd_msg_unpack(msg, size)) {
		FUZZ_CHECK(lnd_msg_type_name(msg->type));
		FUZZ_CHECK(msg->len >= lnd_msg_min_len(msg->type) && msg->len <= size);
		for (int way = 0; way < 4; way++)
			check_round_trip(msg, way & 1, way & 2);
	}
	free(msg);
	return 0;
}
