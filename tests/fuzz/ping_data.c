// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A ping answer or a push. What is read from one is read again from our own packing of it. */
#include "tests/support/fuzz.h"

#include <lnd/wire.h>

static void check_round_trip(const struct lnd_ping_info *info, bool swap)
{
	uint8_t packed[LND_INLINE_MAX];
	size_t len = lnd_ping_pack(info, swap, packed);
	struct lnd_ping_info again;

	FUZZ_CHECK(lnd_ping_unpack(packed, len, &again) == 0);
	FUZZ_CHECK(again.count == info->count && again.pid == info->pid);
	FUZZ_CHECK(again.sequence == info->sequence && again.liblnd == info->liblnd);
	for (uint32_t i = 0; i < info->count; i++)
		FUZZ_CHECK(again.nis[i].nid == info->nis[i].nid &&
			   again.nis[i].up == info->nis[i].up);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lnd_ping_info info;

	if (lnd_ping_unpack(data, size, &info))
		return 0;
	FUZZ_CHECK(info.count <= LND_PING_MAX_NIS);
	check_round_trip(&info, false);
	check_round_trip(&info, true);
	return 0;
}
