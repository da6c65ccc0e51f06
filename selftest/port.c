// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What sysfs and the RDMA core tell of one port. */
#include "inject/drill/node/rail_counter.h"
#include "inject/host/holders.h"
#include "inject/host/module.h"
#include "loader/system/netdev.h"
#include "loader/system/sysfs.h"
#include "selftest/parts.h"
#include "util/units.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/class/infiniband"

static void describe_file(struct answers *answers, const char *name, const char *folder,
			  const char *file)
{
	char text[96];

	sysfs_read(text, sizeof(text), "%s/%s", folder, file);
	answers_describe(answers, name, text);
}

static void describe(struct answers *answers, const struct rdma_port *port)
{
	char folder[128], link[160], driver[PATH_MAX];

	snprintf(folder, sizeof(folder), DEVICES "/%s", port->device);
	snprintf(link, sizeof(link), "%s/device/driver", folder);
	answers_describe(answers, "driver", realpath(link, driver) ? basename(driver) : "");
	describe_file(answers, "model", folder, "hca_type");
	describe_file(answers, "firmware", folder, "fw_ver");
	snprintf(folder, sizeof(folder), DEVICES "/%s/ports/%u", port->device, port->port);
	describe_file(answers, "rate", folder, "rate");
}

static void check_interface(struct answers *answers, const struct rdma_port *port)
{
	size_t partitions = 0, bonds = 0, standby = 0;
	struct netdev_stack stack;

	if (!port->netdev[0])
		return answer(answers, ASSUME_INTERFACE, TRI_FALSE,
			      "none was, which is right only if it has none, as without IPoIB");
	netdev_stack_read(port->netdev, &stack);
	for (size_t i = 0; i < stack.count; i++) {
		partitions += netdev_is_partition(stack.at[i].name);
		bonds += sysfs_exists("/sys/class/net/%s/bonding", stack.at[i].name);
	}
	for (size_t i = 0; i < port->addr_count; i++)
		standby += port->addrs[i].standby;
	answer(answers, ASSUME_INTERFACE, TRI_TRUE,
	       "interfaces above it: %zu, P_Key children: %zu, bonds: %zu, IPv4 addresses: %zu, on standby: %zu",
	       stack.count - 1, partitions, bonds, port->addr_count, standby);
}

struct reading selftest_port_bytes(const struct rdma_port *port)
{
	struct rail_counter counter;
	uint64_t bytes;

	rail_counter_find("/sys", port, &counter);
	return rail_counter_read(&counter, &bytes) ? reading_of((int64_t)bytes) :
						     (struct reading){ 0 };
}

static void check_byte_counter(struct answers *answers, const struct rdma_port *port,
			       struct reading before)
{
	struct reading after = selftest_port_bytes(port);

	if (!after.known)
		answer(answers, ASSUME_BYTE_COUNTER, TRI_FALSE, "it has none that is known");
	else if (before.known && after.value > before.value)
		answer(answers, ASSUME_BYTE_COUNTER, TRI_TRUE, "it rose during this test");
	else
		answer(answers, ASSUME_BYTE_COUNTER, TRI_UNKNOWN,
		       "it has one, which did not rise; try again under load");
}

static void check_error_counters(struct selftest *test, const struct rdma_port *port)
{
	const struct snapshot *snapshot = &test->machine.snapshot;
	size_t count = 0;

	for (size_t i = 0; i < snapshot->counter_count; i++)
		count += snapshot->counters[i].port == port->port &&
			 !strcmp(snapshot->counters[i].device, port->device);
	answer(&test->answers, ASSUME_ERROR_COUNTERS, tri_of(count), "%zu", count);
}

static bool carries_lnet(const struct snapshot *snapshot, const struct rdma_port *port)
{
	for (size_t i = 0; i < snapshot->ni_count; i++)
		if (nid_is_o2ib(snapshot->nis[i].nid) &&
		    rdma_port_of_addr(&snapshot->ports, nid_ipv4(snapshot->nis[i].nid)) == port)
			return true;
	return false;
}

/* The one holder that is known beforehand is LNet's. */
static void check_holders(struct selftest *test, const struct rdma_port *port)
{
	bool expected = carries_lnet(&test->machine.snapshot, port), found = false;
	struct holders holders;
	int err = holders_read(port->device, &holders, NULL);

	if (err)
		return answer(&test->answers, ASSUME_HOLDERS, TRI_FALSE, "%s", strerror(-err));
	for (size_t i = 0; i < holders.count; i++)
		found |= !holders.at[i].pid && !strcmp(holders.at[i].name, "ko2iblnd");
	answer(&test->answers, ASSUME_HOLDERS, expected || found ? tri_of(found) : TRI_UNKNOWN,
	       "it names %zu, and ko2iblnd %s", holders.count,
	       found	? "is one" :
	       expected ? "is not one, though it has an NI here" :
			  "has no NI here to try it by");
	holders_free(&holders);
}

static void check_ipoib_handler(struct answers *answers, const struct rdma_port *port)
{
	struct lndtrace_handlers handlers;
	bool found = false;

	if (!sysfs_exists("/sys/module/ib_ipoib"))
		return answer(answers, ASSUME_IPOIB_HANDLER, TRI_UNKNOWN, "IPoIB is not loaded");
	if (module_handlers(port->device, &handlers, NULL) <= 0)
		return answer(answers, ASSUME_IPOIB_HANDLER, TRI_UNKNOWN,
			      "that takes root, and this release's module already loaded");
	for (size_t i = 0; i < handlers.count; i++)
		found |= lndtrace_spares(handlers.owners[i], 0);
	if (found || (!strcmp(port->link_layer, "InfiniBand") && port->netdev[0]))
		answer(answers, ASSUME_IPOIB_HANDLER, tri_of(found), "among those of %u modules",
		       handlers.count);
	else
		answer(answers, ASSUME_IPOIB_HANDLER, TRI_UNKNOWN, "this port has no IPoIB");
}

void selftest_port(struct selftest *test, const struct rdma_port *port, struct reading bytes)
{
	struct answers *answers = &test->answers;

	describe(answers, port);
	answer(answers, ASSUME_SYSFS,
	       tri_of(strcmp(port->state, "UNKNOWN") != 0 &&
		      (!strcmp(port->link_layer, "InfiniBand") ||
		       !strcmp(port->link_layer, "Ethernet"))),
	       "%s, %s", port->state, port->link_layer);
	check_interface(answers, port);
	check_byte_counter(answers, port, bytes);
	check_error_counters(test, port);
	check_holders(test, port);
	check_ipoib_handler(answers, port);
}
