// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/filter_flags.h"

#include "cli/command.h"

#include <stdlib.h>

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
