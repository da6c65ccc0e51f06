// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/kinds.h"

#include "inject/host/real.h"
#include "inject/kmod/lndtrace_inject.h"
#include "util/text.h"

#define FAKED(name) .kind = LND_FAULT_##name, .module_kind = LNDTRACE_##name

static const struct host_kind kinds[] = {
	{ FAKED(PORT_ERR), .event = LND_ASYNC_PORT_ERR, .lasts = true },
	{ FAKED(DEVICE_FATAL), .event = LND_ASYNC_DEVICE_FATAL, .lasts = true,
	  .whole_device = true },
	{ FAKED(FLAP), .event = LND_ASYNC_PORT_ERR, .lasts = true },
	{ FAKED(PORT_ACTIVE), .event = LND_ASYNC_PORT_ACTIVE },
	{ FAKED(LID_CHANGE), .event = LND_ASYNC_LID_CHANGE },
	{ FAKED(PKEY_CHANGE), .event = LND_ASYNC_PKEY_CHANGE },
	{ FAKED(SM_CHANGE), .event = LND_ASYNC_SM_CHANGE },
	{ FAKED(CLIENT_REREGISTER), .event = LND_ASYNC_CLIENT_REREGISTER },
	/* The kernel passes this on only when the table has really changed. */
	{ .kind = LND_FAULT_GID_CHANGE, .event = LND_ASYNC_GID_CHANGE },
	{ .kind = LND_FAULT_LINK_DOWN, .real = &link_down_ops, .lasts = true },
	{ .kind = LND_FAULT_BLACKHOLE, .real = &blackhole_ops, .lasts = true },
	{ .kind = LND_FAULT_REMOVE, .real = &removal_ops, .lasts = true, .whole_device = true },
};

const struct host_kind *host_kind_of(enum lnd_fault_kind kind)
{
	static const struct host_kind none;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].kind == kind)
			return &kinds[i];
	return &none;
}

enum lnd_fault_kind host_kind_from_module(uint32_t module_kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].module_kind == module_kind)
			return kinds[i].kind;
	return LND_FAULT_NONE;
}

unsigned int host_fault_ways(enum lnd_fault_kind kind)
{
	const struct host_kind *row = host_kind_of(kind);

	return (row->module_kind ? HOST_BY_MODULE : 0) | (row->event ? HOST_BY_PRELOAD : 0) |
	       (row->real ? HOST_FOR_REAL : 0);
}

const char *host_fault_name(enum lnd_fault_kind kind)
{
	return kind ? lnd_fault_at(kind - 1)->name : "unknown";
}

bool host_fault_lasts(enum lnd_fault_kind kind)
{
	return host_kind_of(kind)->lasts;
}
