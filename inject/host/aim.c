// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* From what the user named to a device, port and interface. */
#include "inject/host/kinds.h"
#include "inject/kmod/lndtrace_inject.h"
#include "loader/system/rdma.h"
#include "model/nid.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <string.h>

#define DEFAULT_PERIOD_NS (100 * LND_MSEC)
#define LEAST_SHARE	  1e-6
#define SHARE_TOLERANCE	  0.025 /* so that 33% is one in 3, and 17% one in 6 */

static int check_amounts(struct host_fault *fault, struct lnd_error *why)
{
	const uint64_t least_period = LNDTRACE_INJECT_MIN_PERIOD_MS * LND_MSEC;

	if (!host_fault_lasts(fault->kind))
		fault->duration_ns = 0;
	else if (fault->duration_ns < LND_MSEC || fault->duration_ns > HOST_FAULT_MAX_NS)
		return lnd_fail(why, -EINVAL, "a fault lasts from 1 ms to 10 minutes, not %s",
				duration_str(fault->duration_ns).text);
	if (fault->kind != LND_FAULT_FLAP)
		fault->period_ns = 0;
	else if (!fault->period_ns)
		fault->period_ns = DEFAULT_PERIOD_NS;
	else if (fault->period_ns < least_period || fault->period_ns > HOST_FAULT_MAX_NS)
		return lnd_fail(why, -EINVAL,
				"a flap's events are from 10 ms to 10 minutes apart, not %s",
				duration_str(fault->period_ns).text);
	if (!(fault->loss >= 0 && fault->loss <= 1))
		return lnd_fail(why, -EINVAL, "the loss is a share from 0 to 1, not %g",
				fault->loss);
	return 0;
}

static int check_value(struct host_fault *fault, struct lnd_error *why)
{
	struct lnd_fault same = { sizeof(same), fault->kind,
				  .value = fault->value[0] ? fault->value : NULL };

	fault->value[sizeof(fault->value) - 1] = '\0';
	if (fault->kind != LND_FAULT_REJECT)
		return lnd_fault_check(&same, why);
	if (!fault->value[0])
		strcpy(fault->value, "no-resources");
	if (lndtrace_can_reject(host_fault_reason(fault)))
		return 0;
	return lnd_fail(why, -EINVAL,
			"the kernel's LND cannot be made to reject as '%s'; the reasons are "
			"no-resources, fatal, stale, max-frags, queue-depth and too-early",
			fault->value);
}

static int check_rule(struct host_fault *fault, struct lnd_error *why)
{
	double error;

	if (fault->kind == LND_FAULT_DELAY && !fault->delay_ns)
		fault->delay_ns = LND_SEC;
	if (fault->delay_ns % LND_SEC || fault->delay_ns > HOST_FAULT_MAX_NS)
		return lnd_fail(why, -EINVAL,
				"LNet delays by whole seconds, from 1 s to 10 minutes, not by %s",
				duration_str(fault->delay_ns).text);
	if (!fault->loss)
		return 0;
	if (fault->loss < LEAST_SHARE)
		return lnd_fail(why, -EINVAL, "the share is at least 0.0001%%");
	error = fault->loss * host_fault_one_in(fault) - 1;
	if (error > -SHARE_TOLERANCE && error < SHARE_TOLERANCE)
		return 0;
	return lnd_fail(why, -EINVAL,
			"LNet hits one message in N, which %g%% is not; the nearest is %.3g%%",
			fault->loss * 100, 100.0 / host_fault_one_in(fault));
}

static int check_peer(const struct host_fault *fault, struct lnd_error *why)
{
	lnd_nid_t peer = fault->peer;
	bool is_rule = host_fault_has_watchdog(fault);

	if (!host_fault_is_in_lnet(fault->kind))
		return lnd_fail(why, -EINVAL, "%s hits a whole port, and cannot be aimed at a peer",
				host_fault_name(fault->kind));
	if (peer == LND_NID_ANY || peer == LND_NID_LO || nid_is_large(peer) ||
	    (!is_rule && !(nid_is_o2ib(peer) && nid_ipv4(peer))))
		return lnd_fail(why, -EINVAL, "%s cannot be aimed at %s; its peer is %s",
				host_fault_name(fault->kind), nid_str(peer).text,
				is_rule ? "another node's NID, and not an IPv6 one" :
					  "an o2ib NID with an IPv4 address");
	return 0;
}

static int check_settings(struct host_fault *fault, struct lnd_error *why)
{
	int err = check_amounts(fault, why) ?: check_value(fault, why);

	if (fault->kind != LND_FAULT_DELAY)
		fault->delay_ns = 0;
	if (!err && host_fault_is_in_lnet(fault->kind) && host_fault_has_watchdog(fault))
		err = check_rule(fault, why);
	return err || !fault->peer ? err : check_peer(fault, why);
}

static int no_such_device(const struct rdma_ports *all, const char *name, struct lnd_error *why)
{
	struct guess guess = { .word = name };
	char list[200] = "";

	for (size_t i = 0; i < all->count; i++) {
		size_t used = strlen(list);

		guess_offer(&guess, all->ports[i].device);
		snprintf(list + used, sizeof(list) - used, " %s/%u", all->ports[i].device,
			 all->ports[i].port);
	}
	if (guess.best)
		return lnd_fail(why, -ENOENT,
				"there is no RDMA device '%s'; did you mean %s? The ports are:%s",
				name, guess.best, list);
	return lnd_fail(why, -ENOENT, "there is no RDMA device '%.64s'; the ports are:%s", name,
			list);
}

static size_t count_ports(const struct rdma_ports *all, const char *device)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++)
		count += !strcmp(all->ports[i].device, device);
	return count;
}

static void take(struct host_fault *fault, const struct rdma_port *port)
{
	memcpy(fault->device, port->device, sizeof(fault->device));
	memcpy(fault->netdev, port->netdev, sizeof(fault->netdev));
	fault->port = host_kind_of(fault->kind)->whole_device ? 0 : port->port;
}

static int aim_at_nid(struct host_fault *fault, const struct rdma_ports *all, const char *target,
		      struct lnd_error *why)
{
	const struct rdma_port *port;
	int err = nid_parse(target, &fault->nid, why);

	if (err)
		return err;
	port = rdma_port_of_addr(all, nid_ipv4(fault->nid));
	if (!port)
		return lnd_fail(why, -ENOENT,
				"no RDMA port of this host has the address of %s; "
				"'lndtrace doctor' lists the ports",
				nid_str(fault->nid).text);
	take(fault, port);
	return 0;
}

static int aim_at_name(struct host_fault *fault, const struct rdma_ports *all, const char *target,
		       struct lnd_error *why)
{
	const char *slash = strchr(target, '/');
	const struct rdma_port *port;
	uint64_t number = 0;
	char name[80];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(target, "/"), target);
	if (slash && parse_number(slash + 1, 1, UINT32_MAX, &number, NULL))
		return lnd_fail(why, -EINVAL, "'%.80s' is not DEVICE/PORT; ports count from 1",
				target);
	if (!count_ports(all, name)) {
		port = slash || !name[0] ? NULL : rdma_port_of_netdev(all, name);
		if (!port)
			return no_such_device(all, name, why);
		take(fault, port);
		return 0;
	}
	if (!slash && count_ports(all, name) > 1 && !host_kind_of(fault->kind)->whole_device)
		return lnd_fail(why, -EINVAL, "%s has %zu ports; say which, as in %s/1", name,
				count_ports(all, name), name);
	port = rdma_port_named(all, name, number);
	if (!port)
		return lnd_fail(why, -ENOENT, "%s has no port %s; its last is %zu", name,
				slash ? slash + 1 : "1", count_ports(all, name));
	take(fault, port);
	return 0;
}

int host_fault_aim(struct host_fault *fault, const char *target, struct lnd_error *why)
{
	struct rdma_ports all;
	int err = check_settings(fault, why);

	if (!err)
		err = rdma_ports_read(&all, why);
	if (err)
		return err;
	if (!all.count)
		err = lnd_fail(
			why, -ENODEV,
			"this machine has no RDMA device. Load your adapter's driver, or add "
			"a software one: 'modprobe rdma_rxe; rdma link add rxe0 type rxe "
			"netdev eth0'. 'lndtrace run' needs no RDMA");
	else if (strchr(target, '@'))
		err = aim_at_nid(fault, &all, target, why);
	else
		err = aim_at_name(fault, &all, target, why);
	rdma_ports_free(&all);
	return err;
}
