// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/completion.h"

#include "util/text.h"

const char *completion_cause(uint32_t status)
{
	static const char *const causes[] = {
		[1] = "local-length",	 [2] = "local-qp-error", [4] = "local-protection",
		[5] = "flushed",	 [6] = "window-bind",	 [8] = "local-access",
		[9] = "invalid-request", [10] = "remote-access", [11] = "remote-operation",
		[12] = "retry-exceeded", [13] = "rnr-exceeded",
	};

	return status < ARRAY_SIZE(causes) && causes[status] ? causes[status] : "completion-error";
}
