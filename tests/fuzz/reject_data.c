// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A byte of IB CM code, and then a reject's private data. */
#include "tests/support/fuzz.h"

#include <lnd/wire.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lnd_reject reject, swapped, again;
	char text[LND_FIELD_CHARS];
	enum lnd_reason reason;
	struct lnd_event ev;

	if (size == 0)
		return 0;
	reason = lnd_reject_unpack(data[0], data + 1, size - 1, &reject);
	FUZZ_CHECK(reason != LND_REASON_NONE);
	lnd_event_init(&ev, LND_EV_REJECT);
	lnd_event_set_reject(&ev, data[0], data + 1, size - 1);
	FUZZ_CHECK(LND_EVENT_HAS(&ev, reason) && ev.reason == reason);
	for (size_t i = 0; lnd_field_at(i); i++)
		FUZZ_CHECK(lnd_event_format(&ev, lnd_field_at(i)->field, text) < (int)sizeof(text));
	if (!reject.magic)
		return 0;
	swapped = reject;
	lnd_reject_swap(&swapped);
	FUZZ_CHECK(lnd_reject_unpack(data[0], &swapped, sizeof(swapped), &again) == reason);
	FUZZ_CHECK(memcmp(&again, &reject, sizeof(reject)) == 0);
	return 0;
}
