// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/fault_log.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *message = strndup((const char *)data, size);
	struct lnd_event ev;

	if (message && fault_log_parse(message, &ev) &&
	    !(strstr(message, ev.fault) && strstr(message, ev.device)))
		abort();
	free(message);
	return 0;
}
