// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Dropping RoCE packets in both directions, with a tc filter. */
#include "blackhole.skel.h"
#include "inject/host/netlink.h"
#include "inject/host/nldev.h"
#include "inject/host/real.h"
#include "util/units.h"

#include <errno.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>

#ifdef __clang_analyzer__
/* It takes a function of a system header to free nothing, and so sees the skeleton leak. */
struct blackhole_bpf *blackhole_open_and_load(void);
#define blackhole_bpf__open_and_load blackhole_open_and_load
#endif

/* Fixed, so that any process can take the filters off. The handle spells "LND". */
#define HANDLE	 0x4c4e44
#define PRIORITY 1

/* A watchdog makes one fault, and loads this once. */
static struct blackhole_bpf *programs;

static int check(const struct host_fault *fault, struct lnd_error *why)
{
	if (!nldev_is_rxe(fault->device))
		return lnd_fail(
			why, -EOPNOTSUPP,
			"%s is not Soft-RoCE. Hardware RoCE and InfiniBand bypass tc, so no "
			"packet would be dropped; drop them at the switch, or use link-down",
			fault->device);
	return routes_refuse_lifeline(fault->netdev, why);
}

struct census {
	int ifindex;
	uint32_t parent; /* 0 for any */
	size_t count;
};

static int tally(const struct nlmsghdr *message, void *ctx)
{
	const struct tcmsg *tc = mnl_nlmsg_get_payload(message);
	struct census *census = ctx;

	census->count += tc->tcm_ifindex == census->ifindex &&
			 (!census->parent || tc->tcm_parent == census->parent);
	return MNL_CB_OK;
}

/* Whether there is a qdisc, or a filter, under @parent. When in doubt, there is. */
static bool has(uint16_t type, int ifindex, uint32_t parent)
{
	struct census census = { ifindex, type == RTM_GETQDISC ? parent : 0, 0 };
	union netlink_request request;
	struct tcmsg *tc = netlink_begin(&request, type, NLM_F_DUMP, sizeof(*tc));

	tc->tcm_ifindex = ifindex;
	tc->tcm_parent = parent;
	return netlink_talk(NETLINK_ROUTE, &request.header, tally, &census) || census.count;
}

static int prepare(struct real_record *record, struct lnd_error *why)
{
	record->made_qdisc = !has(RTM_GETQDISC, if_nametoindex(record->fault.netdev), TC_H_CLSACT);
	programs = blackhole_bpf__open_and_load();
	if (!programs)
		return lnd_fail(
			why, -EIO,
			"cannot load the tc program: %s; it takes CAP_BPF and CAP_NET_ADMIN",
			strerror(errno));
	return 0;
}

static int attach(int ifindex, enum bpf_tc_attach_point point, const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = ifindex, .attach_point = point);
	LIBBPF_OPTS(bpf_tc_opts, filter, .prog_fd = bpf_program__fd(program), .handle = HANDLE,
		    .priority = PRIORITY, .flags = BPF_TC_F_REPLACE);
	int err = bpf_tc_hook_create(&hook);

	return err && err != -EEXIST ? err : bpf_tc_attach(&hook, &filter);
}

static int apply(const struct real_record *record, struct lnd_error *why)
{
	const struct host_fault *fault = &record->fault;
	int ifindex = if_nametoindex(fault->netdev);
	int err;

	programs->bss->threshold = (fault->loss ? fault->loss : 1) * 0x1p32;
	err = attach(ifindex, BPF_TC_INGRESS, programs->progs.drop_arriving);
	if (!err)
		err = attach(ifindex, BPF_TC_EGRESS, programs->progs.drop_leaving);
	if (err)
		return lnd_fail(why, -EIO,
				"cannot put a tc filter on %s: %s; it takes the sch_ingress and "
				"cls_bpf modules, and priority %d free of other kinds of filter",
				fault->netdev, strerror(-err), PRIORITY);
	/* Both directions start to drop here. */
	programs->bss->end_ns = clock_ns(CLOCK_MONOTONIC) + fault->duration_ns;
	return 0;
}

static int detach(int ifindex, enum bpf_tc_attach_point point)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .ifindex = ifindex, .attach_point = point);
	LIBBPF_OPTS(bpf_tc_opts, filter, .handle = HANDLE, .priority = PRIORITY);
	int err = bpf_tc_detach(&hook, &filter);

	/* No such filter, or no such qdisc. */
	return err == -ENOENT || err == -EINVAL ? 0 : err;
}

static int undo(struct real_record *record, struct lnd_error *why)
{
	int ifindex = if_nametoindex(record->fault.netdev);
	LIBBPF_OPTS(bpf_tc_hook, qdisc, .ifindex = ifindex,
		    .attach_point = BPF_TC_INGRESS | BPF_TC_EGRESS);
	int err;

	if (!ifindex)
		return 0;
	libbpf_set_print(NULL);
	err = detach(ifindex, BPF_TC_INGRESS);
	if (!err)
		err = detach(ifindex, BPF_TC_EGRESS);
	if (err)
		return lnd_fail(why, -EIO, "cannot take the tc filter off %s: %s",
				record->fault.netdev, strerror(-err));
	if (record->made_qdisc &&
	    !has(RTM_GETTFILTER, ifindex, TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_INGRESS)) &&
	    !has(RTM_GETTFILTER, ifindex, TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_EGRESS)))
		bpf_tc_hook_destroy(&qdisc);
	return 0;
}

const struct real_ops blackhole_ops = { check, prepare, apply, undo };
