// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Captures, through every step of explain. */
#include "readers/capture/packet.h"
#include "tests/support/diagnose.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= 4 && packet_file_recognise(data))
		diagnose_bytes(data, size);
	return 0;
}
