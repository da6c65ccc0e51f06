// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/module_refusal.h"

#include "inject/kmod/lndtrace_inject.h"
#include "loader/system/sysfs.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#define REBUILD                                              \
	"build it again: 'dkms remove lndtrace/" LND_VERSION \
	" -k $(uname -r); dkms install lndtrace/" LND_VERSION "'"

static bool ends_with_error(const char *said, int number)
{
	const char *last = strrchr(said, ':');

	return last && strstr(last, strerror(number));
}

/* Lockdown refuses an unsigned module as it refuses a user without the right. */
static bool is_for_its_signature(const char *said)
{
	char lockdown[64];

	sysfs_read(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	return ends_with_error(said, EKEYREJECTED) || ends_with_error(said, ENOKEY) ||
	       (ends_with_error(said, EPERM) && lockdown[0] && !strstr(lockdown, "[none]"));
}

static void find_cause(const char *said, struct lnd_error *cause)
{
	struct utsname system;

	uname(&system);
	if (is_for_its_signature(said))
		lnd_fail(
			cause, 0,
			"This kernel takes only signed modules, as under Secure Boot. Enrol DKMS's key with 'mokutil --import /var/lib/dkms/mok.pub' and reboot, or sign the module with your site's");
	else if (ends_with_error(said, ENOEXEC))
		lnd_fail(cause, 0, "It was not built for this kernel, %s; " REBUILD,
			 system.release);
	else if (ends_with_error(said, EPERM))
		lnd_fail(
			cause, 0,
			"Loading takes root, outside any container, with the sysctl kernel.modules_disabled at 0");
	/* The kernel gives EINVAL where a symbol's checksum differs. */
	else if (!ends_with_error(said, EINVAL) && !strstr(said, "Unknown symbol"))
		lnd_fail(
			cause, 0,
			"Build it for %s with DKMS and the kernel's headers: install lndtrace-dkms, or give the tarball's src/lndtrace-" LND_VERSION
			" to 'dkms install'",
			system.release);
	else if (sysfs_exists("/sys/module/mlx_compat"))
		lnd_fail(
			cause, 0,
			"It does not fit the running RDMA stack, which is MOFED or DOCA. With that stack's headers in /usr/src/ofa_kernel (mlnx-ofa_kernel-devel), " REBUILD);
	else
		lnd_fail(
			cause, 0,
			"It does not fit the running RDMA stack, which is the kernel's own; " REBUILD);
}

int module_explain_refusal(const char *said, struct lnd_error *why)
{
	struct lnd_error cause;

	find_cause(said, &cause);
	return lnd_fail(
		why, -ENOPKG,
		"cannot load the " LNDTRACE_INJECT_NAME
		" module (%.160s). %s; or fault one program without it, by adding '-- PROGRAM'",
		said, cause.text);
}
