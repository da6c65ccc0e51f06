// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/kinds.h"

#include "inject/host/real.h"
#include "inject/kmod/lndtrace_inject.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>

#define FAKED(name)	   .kind = LND_FAULT_##name, .module_kind = LNDTRACE_##name
#define ON_LND(name, what) FAKED(name), .victim = (what)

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
	{ ON_LND(QP_ERROR, "connection") },
	{ ON_LND(DISCONNECT, "connection") },
	{ ON_LND(REJECT, "request"), .lasts = true },
	{ ON_LND(HOLD_COMPLETIONS, "connection"), .lasts = true },
	{ .kind = LND_FAULT_DROP, .real = &rule_ops, .lasts = true, .victim = "message" },
	{ .kind = LND_FAULT_DELAY, .real = &rule_ops, .lasts = true, .victim = "message" },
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

	if (row->victim)
		return HOST_IN_LNET;
	return (row->module_kind ? HOST_BY_MODULE : 0) | (row->event ? HOST_BY_PRELOAD : 0) |
	       (row->real ? HOST_FOR_REAL : 0);
}

const char *host_fault_name(enum lnd_fault_kind kind)
{
	return kind ? lnd_fault_at(kind - 1)->name : "unknown";
}

int host_fault_find(const char *name, unsigned int ways, const char *also,
		    enum lnd_fault_kind *kind, struct lnd_error *why)
{
	const struct lnd_fault_info *info = lnd_fault_named(name);
	struct guess guess = { .word = name };

	*kind = info ? info->kind : LND_FAULT_NONE;
	if (info ? host_fault_ways(*kind) & ways : also && !strcmp(name, also))
		return 0;
	if (info)
		return lnd_fail(why, -EINVAL,
				"%s cannot hit a kernel; put it in a drill for 'lndtrace run'",
				name);
	if (also)
		guess_offer(&guess, also);
	for (size_t i = 0; (info = lnd_fault_at(i)); i++)
		if (host_fault_ways(info->kind) & ways)
			guess_offer(&guess, info->name);
	if (guess.best)
		return lnd_fail(why, -EINVAL, "unknown fault '%s'; did you mean '%s'?", name,
				guess.best);
	return lnd_fail(why, -EINVAL, "unknown fault '%s'; 'lndtrace inject --help' lists them%s%s",
			name, also ? ", or take " : "", also ?: "");
}

bool host_fault_lasts(enum lnd_fault_kind kind)
{
	return host_kind_of(kind)->lasts;
}

uint32_t host_fault_reason(const struct host_fault *fault)
{
	return fault->kind == LND_FAULT_REJECT ? lnd_reason_named(fault->value) : 0;
}

#define HEALTH_NAME(status, name) [status] = (name),

uint32_t host_fault_health_error(const struct host_fault *fault)
{
	static const char *const names[] = { LND_FAULT_HEALTH_ERRORS(HEALTH_NAME) };

	for (uint32_t status = 1; status < ARRAY_SIZE(names); status++)
		if (!strcmp(fault->value, names[status]))
			return status;
	return 0;
}

uint32_t host_fault_one_in(const struct host_fault *fault)
{
	return fault->loss ? (uint32_t)(1 / fault->loss + 0.5) : 1;
}

int host_fault_lacks_ni(const struct host_fault *fault, struct lnd_error *why)
{
	return lnd_fail(why, -ENODEV,
			"%s hits the kernel's LNet, which has no o2ib NI on %s; 'lnetctl net show' "
			"lists its NIs, and a drill can fault a liblnd node",
			host_fault_name(fault->kind), host_fault_target(fault).text);
}
