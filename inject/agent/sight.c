// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/sight.h"

#include "loader/trace/hook_table.h"

#include <string.h>

static bool is_of_stall(enum lnd_event_kind kind)
{
	return kind == LND_EV_STALL || kind == LND_EV_STALL_END;
}

static bool hook_gives(size_t hook, enum lnd_event_kind kind)
{
	for (const enum lnd_event_kind *k = hook_table[hook].kinds; *k != LND_EV_NONE; k++)
		if (*k == kind)
			return true;
	return false;
}

bool tracer_gives(enum lnd_event_kind kind)
{
	for (size_t hook = 0; hook < KERNEL_HOOKS; hook++)
		if (hook_gives(hook, kind))
			return true;
	return kind == LND_EV_LOST || kind == LND_EV_BLIND || kind == LND_EV_HOOK_ATTACHED ||
	       kind == LND_EV_HOOK_DETACHED || is_of_stall(kind);
}

const char *tracer_lacks(const struct tracer *tracer, enum lnd_event_kind kind)
{
	struct hook_status hook;

	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++)
		if (hook.missing &&
		    (i < KERNEL_HOOKS ? hook_gives(i, kind) :
					is_of_stall(kind) && !strcmp(hook.name, STALL_HOOK)))
			return hook.purpose;
	return NULL;
}

bool log_gives(enum lnd_event_kind kind)
{
	return kind == LND_EV_RPC_TIMEOUT || kind == LND_EV_TARGET_LOST ||
	       kind == LND_EV_TARGET_RESTORED || kind == LND_EV_BULK_ERROR ||
	       kind == LND_EV_EVICTION || kind == LND_EV_ASSERTION;
}
