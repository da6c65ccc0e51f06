// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/patterns/rows.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ERRNO 4095

const struct log_pattern *const log_tables[LOG_VOICES][LOG_MAX_TABLES] = {
	[LOG_LNET] = { log_o2iblnd_patterns, log_socklnd_patterns, log_kfilnd_patterns,
		       log_efalnd_patterns, log_lnet_patterns },
	[LOG_LUSTRE] = { log_lustre_patterns },
	[LOG_OTHER] = { log_driver_patterns, log_program_patterns },
};

void finish_rc(struct lnd_event *ev, const char *message)
{
	for (const char *at = message; !LND_EVENT_HAS(ev, error) && (at = strchr(at, '-')); at++) {
		char *end;
		long number = strtol(at, &end, 10);

		if (at > message && strchr(" =([", at[-1]) && number < 0 && number >= -MAX_ERRNO &&
		    strchr(" .,)]", *end))
			LND_EVENT_SET(ev, error, (int32_t)-number);
	}
}
