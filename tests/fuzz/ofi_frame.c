// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A frame's records stay inside it, and write back to the same bytes. */
#include "lnd-core/transport/ofi/frame.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t again[OFI_FRAME_BYTES];
	uint32_t at = 0;

	if (size > OFI_FRAME_BYTES)
		return 0;
	while (at < size) {
		int len = ofi_record_read(data + at, (uint32_t)size - at);

		if (len < 0 || len == OFI_PROBE)
			break;
		at += ofi_record_write(again + at, data + at + OFI_RECORD_BYTES, (uint32_t)len);
	}
	FUZZ_CHECK(at <= size && memcmp(again, data, at) == 0);
	return 0;
}
