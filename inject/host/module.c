// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/module.h"

#include "inject/host/connections.h"
#include "inject/host/kinds.h"
#include "inject/host/module_refusal.h"
#include "inject/kmod/lndtrace_inject.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEVICE_PATH "/dev/" LNDTRACE_INJECT_NAME

int module_load(struct lnd_error *why)
{
	char said[240] = "";
	FILE *modprobe;

	if (!access(DEVICE_PATH, F_OK))
		return 0;
	modprobe =
		popen("LC_ALL=C PATH=/usr/sbin:/sbin:/usr/bin:/bin modprobe " LNDTRACE_INJECT_NAME
		      " 2>&1",
		      "re");
	if (modprobe) {
		/* The library's remarks on /etc/modprobe.d come before the cause. */
		while (fgets(said, sizeof(said), modprobe) && strstr(said, "libkmod: ") == said)
			;
		said[strcspn(said, "\n")] = '\0';
		pclose(modprobe);
	}
	if (!access(DEVICE_PATH, F_OK))
		return 0;
	return module_explain_refusal(said[0] ? said : "there is no " DEVICE_PATH, why);
}

/* -ENOENT if the module is not loaded, as when it has no such fault. */
static int call(unsigned long command, void *asked)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	int err;

	if (fd < 0)
		return errno == ENODEV || errno == ENXIO ? -ENOENT : -errno;
	err = ioctl(fd, command, asked) ? -errno : 0;
	close(fd);
	return err;
}

static int explain(int err, struct lnd_error *why)
{
	if (err == -EPERM || err == -EACCES)
		return lnd_fail(why, -EPERM,
				DEVICE_PATH " takes root with CAP_SYS_ADMIN; use sudo");
	if (err == -ENOTTY)
		return lnd_fail(
			why, err,
			"the loaded module is of another version. Install the one that came with "
			"this lndtrace, run 'rmmod " LNDTRACE_INJECT_NAME "', which undoes its "
			"faults, and try again");
	return lnd_fail(why, -EIO, "cannot use " DEVICE_PATH ": %s", strerror(-err));
}

static void adopt(struct host_fault *fault, const struct lndtrace_fault *asked)
{
	fault->id = asked->id;
	fault->start_ns = asked->start_ns;
	fault->end_ns = asked->start_ns + asked->duration_ms * LND_MSEC;
	fault->phase = asked->duration_ms ? HOST_FAULT_ACTIVE : HOST_FAULT_OVER;
	fault->hits = asked->hits;
	fault->has_hits = !asked->duration_ms && host_fault_is_in_lnet(fault->kind);
}

static uint64_t flags_of(const struct host_fault *fault)
{
	return fault->reach_ipoib ? LNDTRACE_REACH_IPOIB : 0;
}

bool module_spares(const struct host_fault *fault, const char *owner)
{
	return host_fault_ways(fault->kind) & HOST_BY_MODULE &&
	       lndtrace_spares(owner, flags_of(fault));
}

int module_handlers(const char *device, struct lndtrace_handlers *all, struct lnd_error *why)
{
	int err;

	*all = (struct lndtrace_handlers){ 0 };
	snprintf(all->device, sizeof(all->device), "%s", device);
	err = call(LNDTRACE_INJECT_HANDLERS, all);
	if (err)
		return err == -ENOENT ? 0 : explain(err, why);
	return 1;
}

int module_start(struct host_fault *fault, struct lnd_error *why)
{
	struct lndtrace_fault asked = {
		.kind = host_kind_of(fault->kind)->module_kind,
		.port = fault->port,
		.duration_ms = fault->duration_ns / LND_MSEC,
		.period_ms = fault->period_ns / LND_MSEC,
		.flags = flags_of(fault),
		.peer = fault->peer,
		.reason = host_fault_reason(fault),
	};
	struct connections open = { 0 };
	int err = host_fault_is_in_lnet(fault->kind) ? connections_read(fault, &open, why) : 0;

	if (err)
		return err;
	memcpy(asked.device, fault->device, sizeof(asked.device));
	asked.connections = (uintptr_t)open.at;
	asked.connection_count = open.count;
	err = call(LNDTRACE_INJECT_START, &asked);
	free(open.at);
	switch (err) {
	case 0:
		adopt(fault, &asked);
		return 0;
	case -ENODEV:
	case -ENXIO:
		return lnd_fail(why, -ENOENT, "the kernel has no %s",
				host_fault_target(fault).text);
	case -ENETDOWN:
		return lnd_fail(
			why, -EBUSY,
			"%s is really down, and a fake port-active would draw traffic to it",
			host_fault_target(fault).text);
	case -EUNATCH:
		return lnd_fail(why, err,
				"%s needs a kprobe on " LNDTRACE_LND ", and the kernel refused it: "
				"is that module loaded, and has this kernel CONFIG_KPROBES?",
				host_fault_name(fault->kind));
	case -ENOSPC:
		return lnd_fail(why, -EBUSY,
				"%u faults are active, which is the most; "
				"'lndtrace inject --clear' ends them",
				LNDTRACE_INJECT_MAX_FAULTS);
	default:
		return explain(err, why);
	}
}

int module_next(uint64_t id, struct host_fault *fault, struct lnd_error *why)
{
	struct lndtrace_fault asked = { .id = id };
	int err = call(LNDTRACE_INJECT_NEXT, &asked);

	if (err)
		return err == -ENOENT ? 0 : explain(err, why);
	*fault = (struct host_fault){
		.kind = host_kind_from_module(asked.kind),
		.port = asked.port,
		.duration_ns = asked.duration_ms * LND_MSEC,
		.period_ns = asked.period_ms * LND_MSEC,
		.reach_ipoib = asked.flags & LNDTRACE_REACH_IPOIB,
		.peer = asked.peer,
	};
	if (asked.reason)
		snprintf(fault->value, sizeof(fault->value), "%s", lnd_reason_name(asked.reason));
	memcpy(fault->device, asked.device, sizeof(fault->device));
	adopt(fault, &asked);
	return 1;
}

int module_end(uint64_t id, struct lnd_error *why)
{
	struct lndtrace_fault asked = { .id = id };
	int err = call(LNDTRACE_INJECT_END, &asked);

	return err && err != -ENOENT ? explain(err, why) : 0;
}

void module_read_hits(struct host_fault *fault)
{
	struct lndtrace_fault asked = { .id = fault->id };

	fault->has_hits = !call(LNDTRACE_INJECT_ENDED, &asked) && asked.start_ns == fault->start_ns;
	fault->hits = fault->has_hits ? asked.hits : 0;
}
