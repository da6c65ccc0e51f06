// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_QUANTITY 4e18L

struct unit {
	const char *name;
	uint64_t scale;
};

/* clang-format off */
static const struct unit time_units[] = {
	{ "ns", 1 }, { "us", LND_USEC }, { "ms", LND_MSEC }, { "s", LND_SEC }, { "sec", LND_SEC },
	{ "m", 60 * LND_SEC }, { "min", 60 * LND_SEC }, { "h", 3600 * LND_SEC }, { NULL, 0 },
};

static const struct unit size_units[] = {
	{ "", 1 }, { "B", 1 }, { "K", 1 << 10 }, { "KiB", 1 << 10 }, { "KB", 1000 },
	{ "M", 1 << 20 }, { "MiB", 1 << 20 }, { "MB", 1000000 },
	{ "G", 1 << 30 }, { "GiB", 1 << 30 }, { "GB", 1000000000 }, { NULL, 0 },
};
/* clang-format on */

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *out)
{
	const char *unit = text + strspn(text, "0123456789.");
	char *end;
	long double value = strtold(text, &end);

	if (end == text || end != unit)
		return false;
	unit += strspn(unit, " ");
	if (value == 0 && !*unit) {
		*out = 0;
		return true;
	}
	while (units->name && strcasecmp(units->name, unit) != 0)
		units++;
	value *= units->scale;
	if (!units->name || value > LARGEST_QUANTITY)
		return false;
	*out = (uint64_t)(value + 0.5L);
	return true;
}

int parse_duration(const char *text, uint64_t *ns, struct lnd_error *why)
{
	if (parse_quantity(text, time_units, ns))
		return 0;
	return lnd_fail(why, -EINVAL,
			"'%.64s' is not a time; write a number and a unit, as in 500ms, 2s or 1.5m",
			text);
}

int parse_size(const char *text, uint64_t *bytes, struct lnd_error *why)
{
	if (parse_quantity(text, size_units, bytes))
		return 0;
	return lnd_fail(why, -EINVAL, "'%.64s' is not a size; write it as in 256, 64KiB or 1MiB",
			text);
}

int parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
		 struct lnd_error *why)
{
	char *end;
	uint64_t value;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value < least || value > most)
		return lnd_fail(why, -EINVAL,
				"'%.64s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
				least, most);
	*number = value;
	return 0;
}

static struct unit_text scaled(uint64_t amount, double step, const char *const names[4])
{
	struct unit_text out;
	double value = (double)amount;
	int unit = 0;

	for (; unit < 3 && value >= step; unit++)
		value /= step;
	snprintf(out.text, sizeof(out.text), value < 100 ? "%.3g %s" : "%.0f %s", value,
		 names[unit]);
	return out;
}

struct unit_text duration_str(uint64_t ns)
{
	return scaled(ns, 1000, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct unit_text size_str(uint64_t bytes)
{
	return scaled(bytes, 1024, (const char *const[]){ "B", "KiB", "MiB", "GiB" });
}
