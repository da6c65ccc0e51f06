// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/lustre.h"

#include "loader/system/sysfs.h"
#include "loader/trace/health.h"
#include "util/units.h"

#include <errno.h>
#include <sys/param.h>

#define LOOK_PERIOD	  LND_SEC
#define ROUTE_SETTLING	  (100 * LND_MSEC) /* a gateway's routes change one after another */
#define LIBCFS_PARAMETERS "/sys/module/libcfs/parameters/"
#define CLASS_NETERROR	  0x100
#define SUBSYSTEM_LND	  0x800
#define MASKED		  "Lustre's debug masks leave out neterror or lnd"
#define UNMASK		  "lctl set_param debug=+neterror subsystem_debug=+lnd"

void lustre_init(struct lustre *lustre, struct inventory *inventory, struct emitter *out)
{
	*lustre = (struct lustre){ .inventory = inventory, .out = out };
	nis_init(&lustre->nis, inventory, out);
	completions_init(&lustre->completions, inventory, out);
	routes_init(&lustre->routes, out);
}

void lustre_forget(struct lustre *lustre)
{
	nis_forget(&lustre->nis);
	routes_forget(&lustre->routes);
}

void lustre_free(struct lustre *lustre)
{
	lustre_forget(lustre);
	completions_free(&lustre->completions);
}

void lustre_take(struct lustre *lustre, const struct record *record)
{
	switch (record->hook) {
	case HOOK_LUSTRE_LINK:
		if (!((const struct lustre_link_record *)record)->fatal)
			inventory_ask_for_nis(lustre->inventory);
		return nis_take_link(&lustre->nis, (const struct lustre_link_record *)record);
	case HOOK_LUSTRE_PORT:
		inventory_refresh_nis(lustre->inventory);
		return nis_take_port(&lustre->nis, (const struct async_record *)record);
	case HOOK_LUSTRE_MESSAGE:
		if (routes_take_message(&lustre->routes, (const struct message_record *)record))
			lustre->look_due = MIN(lustre->look_due, record->time + ROUTE_SETTLING);
		return completions_take(&lustre->completions,
					(const struct message_record *)record);
	default:
		return health_take(&lustre->nis, (const struct health_record *)record);
	}
}

static bool is_masked(void)
{
	return !(sysfs_number(CLASS_NETERROR, LIBCFS_PARAMETERS "libcfs_debug") & CLASS_NETERROR) ||
	       !(sysfs_number(SUBSYSTEM_LND, LIBCFS_PARAMETERS "libcfs_subsystem_debug") &
		 SUBSYSTEM_LND);
}

/* A hook that nothing calls is as good as detached, and is told of as one that is. */
static void follow_masks(struct lustre *lustre, bool attached, uint64_t now)
{
	uint64_t since = lustre->masked_since;
	bool masked = attached && is_masked();
	struct lnd_event ev;

	if (masked == !!since)
		return;
	lustre->masked_since = masked ? now : 0;
	if (!attached)
		return;
	lnd_event_init(&ev, masked ? LND_EV_HOOK_DETACHED : LND_EV_HOOK_ATTACHED);
	LND_EVENT_SET_TEXT(&ev, name, hook_name(HOOK_LUSTRE_MESSAGE));
	LND_EVENT_SET_TEXT(&ev, cause, masked ? "debug-mask" : "kprobe");
	if (masked)
		LND_EVENT_SET_TEXT(&ev, detail, "completion errors go unseen until " UNMASK);
	emit(lustre->out, &ev, now);
	if (masked)
		return;
	lnd_event_init(&ev, LND_EV_BLIND);
	LND_EVENT_SET_TEXT(&ev, name, hook_name(HOOK_LUSTRE_MESSAGE));
	LND_EVENT_SET(&ev, duration_ns, now - since);
	emit(lustre->out, &ev, now);
}

static void read_routes(struct lustre *lustre, uint64_t now)
{
	struct hook_status *status = &lustre->route_status;
	struct snapshot lnet = { 0 };
	int err = kernel_routes_glance(&lnet, NULL);

	/* The table changed while it was read. */
	if (err != -ESTALE)
		routes_take_table(&lustre->routes, err ? NULL : &lnet, now);
	snapshot_free(&lnet);
	if (!err || err == -ESTALE) {
		status->mechanism = "debugfs";
		return;
	}
	status->missing = true;
	status->problem = "its table cannot be read, and Lustre logs only some";
	status->remedy = "run as root, after 'mount -t debugfs none /sys/kernel/debug'";
}

static void follow_routes(struct lustre *lustre, bool loaded, uint64_t now)
{
	const struct event_filter *filter = lustre->out->filter;

	lustre->route_status = (struct hook_status){ "routes", hooked_modules[LNET],
						     .purpose = "every change of a route" };
	if (!filter_passes_kind(filter, LND_EV_ROUTE_DOWN) &&
	    !filter_passes_kind(filter, LND_EV_ROUTE_UP))
		lustre->route_status.problem = "the filter leaves its events out";
	else if (!loaded)
		lustre->route_status.problem = "lnet is not loaded";
	else
		read_routes(lustre, now);
}

void lustre_look(struct lustre *lustre, const struct hooks *hooks)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool loaded = kernel_lnet_is_loaded();

	completions_flush(&lustre->completions);
	follow_masks(lustre, hooks_attached(hooks, HOOK_LUSTRE_MESSAGE), now);
	follow_routes(lustre, loaded, now);
	if (loaded && !hooks_attached(hooks, HOOK_LUSTRE_LINK)) {
		inventory_refresh_nis(lustre->inventory);
		nis_follow_statuses(&lustre->nis, now);
	} else if (loaded && nis_await_statuses(&lustre->nis)) {
		inventory_ask_for_nis(lustre->inventory);
		nis_follow_awaited(&lustre->nis, now);
	}
	lustre->look_due = loaded ? now + LOOK_PERIOD : LND_NEVER;
}

void lustre_start(struct lustre *lustre, const struct hooks *hooks)
{
	lustre_look(lustre, hooks);
	/* So that the first look tells of the routes that are down already. */
	routes_forget(&lustre->routes);
}

void lustre_amend_status(const struct lustre *lustre, enum hook_id id, struct hook_status *status)
{
	if (id != HOOK_LUSTRE_MESSAGE || !status->mechanism || !lustre->masked_since)
		return;
	status->mechanism = NULL;
	status->missing = true;
	status->problem = MASKED;
	status->remedy = UNMASK;
}
