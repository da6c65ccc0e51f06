// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What the kernel, the module loader, systemd and Lustre's tools say of LNet. */
#include "readers/log/patterns/rows.h"

#include "readers/lnet/failure.h"

#define MODULE(name_)                                          \
	{                                                      \
		name_ ": ", .name = name_, .then = of_a_module \
	}

/* clang-format off */
static const struct log_pattern of_a_module[] = {
	{ "disagrees about version of symbol module_layout", NO_START("module-refused") },
	{ "version magic '{}' should be", NO_START("module-refused") },
	{ "disagrees about version of symbol ", NO_START("symbol-mismatch") },
	{ "no symbol version for ", NO_START("symbol-mismatch") },
	{ "Unknown symbol {} (err -22)", NO_START("symbol-mismatch") },
	{ "Unknown symbol ", NO_START("missing-symbol") },
	{ 0 },
};

static const struct log_pattern not_inserted[] = {
	{ "Required key not available", NO_START("module-refused") },
	{ "Key was rejected", NO_START("module-refused") },
	{ "Exec format error", NO_START("module-refused") },
	{ "Unknown symbol in module", NO_START("missing-symbol") },
	{ "Network is down", NO_START("net-failed") },
	{ 0 },
};

/* A thread of LNet's is stuck, or the kernel stopped in its code. The line is shown as it is. */
static const struct log_pattern of_lnet_code[] = {
	{ "{}kiblnd_", NOTE("unknown-error") },
	{ "{}socknal_", NOTE("unknown-error") },
	{ "{}lnet_", NOTE("unknown-error") },
	{ "{}[lnet]", NOTE("unknown-error") },
	{ 0 },
};

const struct log_pattern log_program_patterns[] = {
	MODULE("ko2iblnd"), MODULE("ksocklnd"), MODULE("kkfilnd"), MODULE("kefalnd"), MODULE("lnet"),
	MODULE("libcfs"),
	{ "modprobe: ERROR: could not insert 'lnet': ", .name = "lnet", .then = not_inserted },
	{ "modprobe: ERROR: could not insert 'lustre': ", .name = "lustre", .then = not_inserted },
	{ "modprobe: ERROR: could not insert 'ko2iblnd': ", .name = "ko2iblnd", .then = not_inserted },
	{ "modprobe: FATAL: Module lnet not found", NO_START("no-module"), .name = "lnet" },

	{ "Kernel panic - not syncing: LBUG", IS(ASSERTION, "lustre") },
	{ "watchdog: BUG: soft lockup", .then = of_lnet_code },
	{ "NMI watchdog: BUG: soft lockup", .then = of_lnet_code },
	{ "INFO: task", .then = of_lnet_code },
	{ "RIP: 0010", .then = of_lnet_code },
	{ "kiblnd_connd: page allocation failure", NOTE("unknown-error") },
	{ "kiblnd_sd_{}: page allocation failure", NOTE("unknown-error") },

	{ "lnet.service: Failed with result", IS(STARTUP_FAILED, "service-failed") },
	{ "lnet.service: Main process exited, code=exited, status={code}/FAILURE", IS(STARTUP_FAILED, "service-failed") },
	{ "lnet.service: main process exited, code=exited, status={code}/FAILURE", IS(STARTUP_FAILED, "service-failed") },
	{ "lnet.service failed", IS(STARTUP_FAILED, "service-failed") },
	{ "Failed to start lnet management", IS(STARTUP_FAILED, "service-failed") },
	{ "Failed to start lnet.service", IS(STARTUP_FAILED, "service-failed") },

	{ "descr: \"cannot ", IS(COMMAND_FAILED, NULL), .finish = lnetctl_describe_failure },
	{ "descr: failed to ", IS(COMMAND_FAILED, NULL), .finish = lnetctl_describe_failure },
	{ "opening /dev/lnet failed", IS(COMMAND_FAILED, "lnet-down") },
	{ "IOC_LIBCFS_GET_NI error 100:", IS(COMMAND_FAILED, "lnet-down") },
	{ "LNET configure error {error}:", IS(STARTUP_FAILED, "net-failed") },
	{ "failed to ping {peer}:", IS(COMMAND_FAILED, "ping-failed") },
	{ "net {net} hops {} gw {peer} down pri ", IS(ROUTE_DOWN, "snapshot") },
	{ "mount.lustre: mount {} failed: ", IS(MOUNT_FAILED, NULL) },
	{ 0 },
};
/* clang-format on */
