// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/load/program.h"

#include "util/fanout.h"

#include <errno.h>

#define MOST_OUTPUT (64U << 10)

static int keep_result(void *context, struct fanout_result *result)
{
	if (*result->failure.text)
		return lnd_fail(context, -EIO, "%s", result->failure.text);
	return lnd_fail(context, 0, "%s", result->output ?: "");
}

int program_run(char *const *argv, uint64_t timeout_ns, struct lnd_error *said)
{
	const struct fanout fanout = { .launch.argv = argv,
				       .width = 1,
				       .timeout_ns = timeout_ns,
				       .max_bytes = MOST_OUTPUT,
				       .keeps_end = true,
				       .done = keep_result,
				       .context = said };

	lnd_fail(said, 0, "it could not be started");
	return fanout_run(&fanout, &(struct hostlist){ 0 }) ? -EIO : 0;
}
