/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Times, sizes and numbers as people write them. Parsers return 0 or -EINVAL. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <lnd/base.h>
#include <time.h>

/* "1.5s", "100ms", "2m". A unit is required, except for 0. */
int parse_duration(const char *text, uint64_t *ns, struct lnd_error *why);

/* "256", "64KiB", "1M" (binary) or "1MB" (decimal). */
int parse_size(const char *text, uint64_t *bytes, struct lnd_error *why);

/* Decimal, or hex after 0x. */
int parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
		 struct lnd_error *why);

struct unit_text {
	char text[32];
};

/* Rounded for people: printf("%s", duration_str(ns).text). */
struct unit_text duration_str(uint64_t ns);
struct unit_text size_str(uint64_t bytes);

uint64_t clock_ns(clockid_t clock);

#endif
