// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The lines of the RDMA core and of network drivers. */
#include "readers/log/patterns/rows.h"

#define WARNS(cause_) IS(DEVICE_WARNING, cause_)

/* clang-format off */
static const struct log_pattern of_mlx5[] = {
	{ "Port module event: module {}, Cable unplugged", IS(PORT_ERR, "unplugged") },
	{ "Port module event: module {}, Cable plugged", IS(PORT_ACTIVE, "plugged") },
	{ "Port module event[error]: module {}, Cable error", IS(PORT_ERR, "cable-error") },
	{ "{}health compromised", IS(DEVICE_FATAL, NULL) },
	{ "{}Fatal error {} detected", IS(DEVICE_FATAL, NULL) },
	{ "{}health recovery failed", IS(DEVICE_FATAL, "recovery-failed") },
	{ "{}health recovery flow aborted", IS(DEVICE_FATAL, "recovery-failed") },
	{ "{}health recovery succeeded", IS(RESET_END, NULL) },
	{ "{}Health issue observed", WARNS("health-report") },
	{ "{}firmware internal error", WARNS("health-report") },
	{ "{}High temperature on sensors", WARNS("overheated") },
	{ "{}timeout. Will cause a leak", WARNS("command-timeout") },
	{ "{}No done completion", WARNS("command-timeout") },
	{ "{} failed, status {}, syndrome", WARNS("command-failed") },
	{ "{}Detected insufficient power on the PCIe slot", WARNS("slot-limited") },
	{ "{}available PCIe bandwidth, limited by", WARNS("slot-limited") },
	{ 0 },
};

static const struct log_pattern of_mlx4[] = {
	{ "Internal error detected", IS(DEVICE_FATAL, NULL) },
	{ "device is going to be reset", IS(DEVICE_FATAL, NULL) },
	{ "device was reset successfully", IS(RESET_END, NULL) },
	{ "Fail to reset HCA", IS(DEVICE_FATAL, "recovery-failed") },
	{ "command {} timed out", WARNS("command-timeout") },
	{ "Temperature Threshold was reached", WARNS("overheated") },
	{ 0 },
};

static const struct log_pattern of_a_device[] = {
	{ "Port: {port} Link DOWN", IS(PORT_ERR, NULL) },
	{ "set down", IS(PORT_ERR, NULL) },
	{ "logical state changed to PORT_DOWN", IS(PORT_ERR, NULL) },
	{ "logical state changed to DOWN", IS(PORT_ERR, NULL) },
	{ "Port: {port} Link ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "set active", IS(PORT_ACTIVE, NULL) },
	{ "logical state changed to PORT_ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "logical state changed to ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "dump_cqe:{}WC error: {code}", WARNS("error-completion") },
	{ "dump_cqe:{}dump error cqe", WARNS("error-completion") },
	{ 0 },
};

static const struct log_pattern of_an_interface[] = {
	{ "Link down", IS(LINK_DOWN, NULL) },
	{ "Link Down", IS(LINK_DOWN, NULL) },
	{ "NIC Link is Down", IS(LINK_DOWN, NULL) },
	{ "Link up", IS(LINK_UP, NULL) },
	{ "Link Up", IS(LINK_UP, NULL) },
	{ "NIC Link is Up", IS(LINK_UP, NULL) },
	{ "NIC Link is up", IS(LINK_UP, NULL) },
	{ "NETDEV WATCHDOG: ", WARNS("tx-timeout") },
	{ "TX timeout detected", WARNS("tx-timeout") },
	{ 0 },
};

const struct log_pattern log_driver_patterns[] = {
	{ "infiniband {device}: ", .then = of_a_device },
	{ "hfi1 {}: {device}: ", .then = of_a_device },
	{ "mlx5_core {device}: ", .then = of_mlx5 },
	{ "mlx4_core {device}: ", .then = of_mlx4 },
	{ "mlx5_core {} {netdev}: ", .then = of_an_interface },
	{ "mlx4_en: {netdev}: ", .then = of_an_interface },
	{ "bnxt_en {} {netdev}: ", .then = of_an_interface },
	{ "ice {} {netdev}: ", .then = of_an_interface },
	{ "IPv6: ADDRCONF(NETDEV_CHANGE): {netdev}: link becomes ready", IS(LINK_UP, NULL) },
	{ "NETDEV WATCHDOG: {netdev} ({}): transmit queue", WARNS("tx-timeout") },
	{ "mlx5_{}:dump_cqe:{}dump error cqe", WARNS("error-completion") },
	{ "kfi_cxi {}Retry handler not running", IS(STARTUP_FAILED, "device-not-ready") },

	/*
	 * The core names a device alone, or after any driver and its bus address. IPoIB names no
	 * driver. Only lines whose first ": " goes on as in a "{value}: " row here are tried.
	 */
	{ "{device}: Port: {port} Link DOWN", IS(PORT_ERR, NULL) },
	{ "{} {} {device}: Port: {port} Link DOWN", IS(PORT_ERR, NULL) },
	{ "{device}: Port: {port} Link ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "{} {} {device}: Port: {port} Link ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "{netdev}: transmit timeout: latency", WARNS("tx-timeout") },
	{ "{netdev}: multicast join failed for {}:ffff:ffff, status {error}", WARNS("multicast-join") },
	{ 0 },
};
/* clang-format on */
