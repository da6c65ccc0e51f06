/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Each agent's answer, as a host's folder in a bundle. */
#ifndef REPORT_BUNDLE_HOSTS_H
#define REPORT_BUNDLE_HOSTS_H

#include "report/bundle/file.h"
#include "util/fanout.h"

/* Set the first two, and zero the rest. */
struct bundle_hosts {
	struct bundle_file *file;
	void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));

	size_t whole, partial, silent;
	struct json_object *boots; /* by the names that hosts gave themselves */
};

/* Cuts the output up. What a host lacks is told, and is no error. Returns 0 or -errno. */
int bundle_add_host(struct bundle_hosts *hosts, struct fanout_result *result);

void bundle_hosts_free(struct bundle_hosts *hosts);

#endif
