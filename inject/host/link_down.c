// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Taking a port's network interface down, and bringing it back with its routes. */
#include "inject/host/netlink.h"
#include "inject/host/real.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>

static int read_flags(const struct nlmsghdr *message, void *flags)
{
	*(unsigned int *)flags = ((const struct ifinfomsg *)NLMSG_DATA(message))->ifi_flags;
	return MNL_CB_OK;
}

/* Set IFF_UP as in *@flags, or get them. */
static int ask(uint16_t type, const char *netdev, unsigned int *flags)
{
	union netlink_request request;
	struct ifinfomsg *link = netlink_begin(&request, type, 0, sizeof(*link));

	link->ifi_flags = *flags;
	link->ifi_change = IFF_UP;
	mnl_attr_put_strz(&request.header, IFLA_IFNAME, netdev);
	return netlink_talk(NETLINK_ROUTE, &request.header, read_flags, flags);
}

static int set_link(const char *netdev, bool up, struct lnd_error *why)
{
	unsigned int flags = up ? IFF_UP : 0;
	int err = ask(RTM_SETLINK, netdev, &flags);

	if (err && !(up && err == -ENODEV))
		return lnd_fail(why, -EIO, "cannot set %s %s: %s", netdev, up ? "up" : "down",
				strerror(-err));
	return 0;
}

static int check(const struct host_fault *fault, struct lnd_error *why)
{
	unsigned int flags = 0;

	/* The undo would bring up what somebody meant to be down. */
	if (!ask(RTM_GETLINK, fault->netdev, &flags) && !(flags & IFF_UP))
		return lnd_fail(why, -EBUSY, "%s is down already", fault->netdev);
	return routes_refuse_lifeline(fault->netdev, why);
}

static int prepare(struct real_record *record, struct lnd_error *why)
{
	return routes_save(record->fault.netdev, &record->routes, why);
}

static int apply(const struct real_record *record, struct lnd_error *why)
{
	return set_link(record->fault.netdev, false, why);
}

static int undo(struct real_record *record, struct lnd_error *why)
{
	int err = set_link(record->fault.netdev, true, why);

	if (err || !if_nametoindex(record->fault.netdev))
		return err;
	return routes_restore(&record->routes, why);
}

const struct real_ops link_down_ops = { check, prepare, apply, undo };
