// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Any text, through every step of explain. */
#include "tests/support/diagnose.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	diagnose_bytes(data, size);
	return 0;
}
