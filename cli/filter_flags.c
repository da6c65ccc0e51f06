// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/filter_flags.h"

#include "cli/command.h"
#include "model/event.h"
#include "util/text.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static const struct argp_option options[] = {
	{ "device", 'd', "NAME,...", 0, "Only these devices: mlx5_0, mlx5_0:1 (a port) or ib0", 0 },
	{ "nid", 'n', "RANGE,...", 0,
	  "Only these local or remote NIDs: 192.0.2.1@o2ib, 192.0.2.[1-9,20]@o2ib or *@o2ib1", 0 },
	{ "event", 'e', "NAME,...", 0,
	  "Only these events, such as reject or 'port-*'; 'lost' and 'blind' still show", 0 },
	{ "exclude", 'x', "NAME,...", 0, "Not these events", 0 },
	{ 0 },
};

static error_t require(int err, const char *flag, const struct lnd_error *why)
{
	if (err)
		exit(command_fail(STATUS_USAGE, "%s: %s", flag, why->text));
	return 0;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct event_filter *filter = state->input;
	struct lnd_error why;

	switch (key) {
	case 'd':
		return require(filter_add_devices(filter, arg, &why), "--device", &why);
	case 'n':
		return require(nidset_add(&filter->nids, arg, &why), "--nid", &why);
	case 'e':
		return require(filter_add_kinds(filter, arg, &why), "--event", &why);
	case 'x':
		return require(filter_exclude_kinds(filter, arg, &why), "--exclude", &why);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp filter_flags = { .options = options, .parser = parse_option };

static bool parse_local_time(const char *text, uint64_t *ns)
{
	static const char *const formats[] = { "%F %T", "%FT%T", "%F %R", "%FT%R", "%F" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct tm local = { .tm_isdst = -1 };
		const char *rest = strptime(text, formats[i], &local);
		char *end = NULL;
		double fraction = rest && *rest == '.' ? strtod(rest, &end) : 0;
		time_t seconds = mktime(&local);

		if (!rest || *(end ? end : rest) || fraction >= 1 || seconds < 0 ||
		    (uint64_t)seconds >= UINT64_MAX / LND_SEC)
			continue;
		*ns = (uint64_t)seconds * LND_SEC + (uint64_t)llround(fraction * LND_SEC);
		return true;
	}
	return false;
}

uint64_t option_time(const char *flag, const char *text)
{
	struct lnd_event ev = { 0 };

	if (event_parse(&ev, LND_FIELD_time, text, NULL) && !parse_local_time(text, &ev.time))
		exit(command_fail(STATUS_USAGE,
				  "%s: '%.64s' is not a time; write '2026-01-31 12:00:00' (local) "
				  "or 2026-01-31T12:00:00Z",
				  flag, text));
	return ev.time;
}
