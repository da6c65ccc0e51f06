/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What stands before the kernel's own words on a line: whose they are, and when. */
#ifndef READERS_LOG_PREFIX_H
#define READERS_LOG_PREFIX_H

#include <lnd/event.h>
#include <time.h>

struct log_date {
	int year; /* 0 if the line has none */
	int month, day, hour, minute, second;
	uint32_t ns;
	bool has_zone;
	int zone; /* seconds east of UTC */
};

struct log_prefix {
	const char *message; /* the rest of the line */
	const char *host;
	size_t host_len;
	bool stamped; /* it has a time or a tag, so this is a log's line */
	bool has_date, has_epoch, has_uptime;
	struct log_date date;
	uint64_t epoch_ns, uptime_ns;

	/* "lctl dk" has no "LNet:", but names the subsystem and the class. */
	bool debug_log, debug_lnet, debug_trace, debug_error;
};

/* Turns dates to times. Set @modified, the file's time, which settles a missing year. */
struct log_clock {
	time_t modified;
	struct log_date hour; /* the last one converted */
	time_t hour_start;
};

void log_prefix_parse(const char *line, struct log_prefix *out);

/* Give @ev the prefix's time, or else its uptime. A date with no zone is in the local one. */
void log_prefix_stamp(const struct log_prefix *prefix, struct log_clock *clock,
		      struct lnd_event *ev);

#endif
