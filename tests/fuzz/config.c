// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* modprobe.d files and lnetctl's YAML, as far as the predicted handshake. */
#include "diagnose/check/predict.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct config *config = config_new(RELEASE_OLDEST + (int)(size % 8), size & 8);
	struct prediction verdicts[CONFIG_MAX_NETS];
	struct input *in = NULL;

	if (!input_open_memory("sample", data, size, &in, NULL) &&
	    !config_read_input(config, in, NULL)) {
		config_settle(config);
		predict(config, config, (const char *const[]){ "A", "B" }, verdicts);
		if (!verdicts[0].handshake.connects && !verdicts[0].cause)
			abort();
	}
	input_close(in);
	config_free(config);
	return 0;
}
