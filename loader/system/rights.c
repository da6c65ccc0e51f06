// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/rights.h"

#include "loader/system/sysfs.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Debian's and Ubuntu's kernels keep perf events from CAP_PERFMON above this. */
#define MOST_PERF_PARANOIA 2

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

void rights_read(struct rights *out)
{
	char modes[128];
	const char *chosen;

	*out = (struct rights){ .admin = has_capability(CAP_SYS_ADMIN) };
	out->bpf = out->admin || has_capability(CAP_BPF);
	out->perfmon = out->admin || has_capability(CAP_PERFMON);
	out->perf_paranoia = sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid");
	sysfs_read(modes, sizeof(modes), "/sys/kernel/security/lockdown");
	chosen = strchr(modes, '[');
	if (chosen)
		snprintf(out->lockdown, sizeof(out->lockdown), "%.*s",
			 (int)strcspn(chosen + 1, "]"), chosen + 1);
}

int rights_allow_tracing(const struct rights *rights, struct lnd_error *why)
{
	if (!rights->bpf || !rights->perfmon)
		return lnd_fail(
			why, -EPERM,
			"tracing takes root, or CAP_BPF and CAP_PERFMON, and this process lacks %s; use sudo, or give a service 'AmbientCapabilities=CAP_BPF CAP_PERFMON'",
			rights->bpf	? "CAP_PERFMON" :
			rights->perfmon ? "CAP_BPF" :
					  "both");
	if (!rights->admin && rights->perf_paranoia > MOST_PERF_PARANOIA)
		return lnd_fail(
			why, -EPERM,
			"kernel.perf_event_paranoid is %ld, which keeps probes from CAP_PERFMON; use sudo, or 'sysctl kernel.perf_event_paranoid=2'",
			rights->perf_paranoia);
	if (!strcmp(rights->lockdown, "confidentiality"))
		return lnd_fail(
			why, -EPERM,
			"the kernel is locked down for confidentiality, which forbids tracing; boot with lockdown=integrity");
	return 0;
}
