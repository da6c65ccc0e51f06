/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Every metric: its name, its help, and where in the model its samples are. */
#ifndef REPORT_METRICS_CATALOGUE_H
#define REPORT_METRICS_CATALOGUE_H

#include "report/metrics/series.h"

enum scope { PER_PROGRAM, PER_HOST, PER_PORT, PER_NI, PER_POOL, PER_PEER, PER_ROUTE, PER_BUFFERS };

/* One host, and within it the thing that a metric's scope names. */
struct cursor {
	struct series series;
	const struct model *model;
	const struct host *host;
	const struct port *port;
	const struct ni *ni;
	const struct peer *peer;
	const void *member; /* at the metric's offset in that thing */
};

struct metric {
	const char *name;
	const char *type;
	enum scope scope;
	size_t offset;
	void (*write)(struct cursor *at);
	bool (*is_measured)(
		const struct cursor *at); /* if not, a zero has no series; may be NULL */
	const char *help;
};

/* NULL past the last. */
const struct metric *metric_at(size_t index);

#endif
