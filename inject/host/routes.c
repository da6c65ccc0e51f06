// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/routes.h"

#include "inject/host/netlink.h"
#include "inject/host/process.h"
#include "loader/system/netdev.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An interface and all that are stacked on it, and what a search among their routes found. */
struct stack {
	unsigned int index[NETDEV_STACK_MAX];
	size_t count;
	bool found;
	struct saved_routes *saved;
};

static bool in_stack(const struct stack *stack, unsigned int index)
{
	for (size_t i = 0; i < stack->count; i++)
		if (stack->index[i] == index)
			return true;
	return false;
}

static int read_stack(const char *netdev, struct stack *stack)
{
	struct netdev_stack names;
	int err = netdev_stack_read(netdev, &names);

	*stack = (struct stack){ .count = names.count };
	for (size_t i = 0; i < names.count; i++)
		stack->index[i] = if_nametoindex(names.at[i].name);
	return stack->index[0] ? err : -ENODEV;
}

#define EACH_HOP(hop, left, attr)                                                         \
	for ((hop) = mnl_attr_get_payload(attr), (left) = mnl_attr_get_payload_len(attr); \
	     (left) >= (int)sizeof(*(hop)) && RTNH_OK(hop, left);                         \
	     (left) -= RTNH_ALIGN((hop)->rtnh_len), (hop) = RTNH_NEXT(hop))

static bool leaves_by(const struct nlmsghdr *route, const struct stack *stack)
{
	const struct nlattr *out = netlink_attr(route, sizeof(struct rtmsg), RTA_OIF);
	const struct nlattr *hops = netlink_attr(route, sizeof(struct rtmsg), RTA_MULTIPATH);
	const struct rtnexthop *hop;
	int left;

	if (!hops)
		return out && in_stack(stack, mnl_attr_get_u32(out));
	EACH_HOP(hop, left, hops)
	if (in_stack(stack, hop->rtnh_ifindex))
		return true;
	return false;
}

static int dump(uint16_t type, mnl_cb_t each, void *ctx)
{
	union netlink_request request;

	netlink_begin(&request, type, NLM_F_DUMP, sizeof(struct rtgenmsg));
	return netlink_talk(NETLINK_ROUTE, &request.header, each, ctx);
}

/* Only the main table's counts: multi-rail set-ups give each rail a default route of its own. */
static int find_default_route(const struct nlmsghdr *message, void *ctx)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(message);
	struct stack *stack = ctx;

	stack->found |= route->rtm_table == RT_TABLE_MAIN && !route->rtm_dst_len &&
			leaves_by(message, stack);
	return MNL_CB_OK;
}

static int find_route(const struct nlmsghdr *message, void *ctx)
{
	struct stack *stack = ctx;

	stack->found |= leaves_by(message, stack);
	return MNL_CB_OK;
}

struct address {
	int family;
	size_t len;
	struct in6_addr bytes;
};

/* A link-local one may have its interface after a '%'. */
static bool parse_address(const char *text, struct address *out)
{
	char bare[INET6_ADDRSTRLEN];

	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(text, "%"), text);
	out->family = strchr(bare, ':') ? AF_INET6 : AF_INET;
	out->len = out->family == AF_INET ? 4 : 16;
	return inet_pton(out->family, bare, &out->bytes) == 1;
}

struct owner_search {
	struct address address;
	struct stack *stack;
	bool is_ours;
};

/* Several interfaces can have the same link-local address. */
static int find_owner(const struct nlmsghdr *message, void *ctx)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *attr = netlink_attr(message, sizeof(*header), IFA_LOCAL) ?:
					    netlink_attr(message, sizeof(*header), IFA_ADDRESS);
	struct owner_search *search = ctx;

	if (attr && header->ifa_family == search->address.family &&
	    !memcmp(mnl_attr_get_payload(attr), &search->address.bytes, search->address.len)) {
		search->is_ours = true;
		search->stack->found |= in_stack(search->stack, header->ifa_index);
	}
	return MNL_CB_OK;
}

/* No packet is sent. */
static void find_route_between(const struct address *from, const struct address *to,
			       struct stack *stack)
{
	union netlink_request request;
	struct rtmsg *route = netlink_begin(&request, RTM_GETROUTE, 0, sizeof(*route));

	route->rtm_family = from->family;
	route->rtm_src_len = route->rtm_dst_len = 8 * from->len;
	mnl_attr_put(&request.header, RTA_SRC, from->len, &from->bytes);
	mnl_attr_put(&request.header, RTA_DST, from->len, &to->bytes);
	netlink_talk(NETLINK_ROUTE, &request.header, find_route, stack);
}

static bool is_link_local(const struct address *address)
{
	return address->family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address->bytes);
}

bool routes_carry(const char *netdev, const char *near, const char *far)
{
	struct stack stack;
	struct owner_search search = { .stack = &stack };
	struct address other;

	if (!parse_address(near, &search.address) || !parse_address(far, &other))
		return false;
	read_stack(netdev, &stack);
	if (dump(RTM_GETADDR, find_owner, &search))
		return true;
	/* Every interface has a route to a link-local address, so that would say nothing. */
	if (search.is_ours && !is_link_local(&other))
		find_route_between(&search.address, &other, &stack);
	return stack.found;
}

/* sudo drops the variable, so it is looked for in every ancestor. */
static bool carries_ssh(const char *netdev)
{
	bool carries = false;

	for (pid_t pid = getpid(); pid && !carries; pid = process_parent(pid)) {
		char *connection = process_variable(pid, "SSH_CONNECTION");
		char client[64], server[64];

		carries = connection && sscanf(connection, "%63s %*s %63s", client, server) == 2 &&
			  routes_carry(netdev, server, client);
		free(connection);
	}
	return carries;
}

int routes_refuse_lifeline(const char *netdev, struct lnd_error *why)
{
	struct stack stack;
	int err = read_stack(netdev, &stack);

	if (!err)
		err = dump(RTM_GETROUTE, find_default_route, &stack);
	if (err)
		return lnd_fail(why, -EIO, "cannot read the routes of %s: %s", netdev,
				strerror(-err));
	if (stack.found)
		return lnd_fail(why, -EBUSY,
				"%s carries the default route, which this fault would cut; "
				"port-err, without --reach-ipoib, leaves the link working",
				netdev);
	if (carries_ssh(netdev))
		return lnd_fail(
			why, -EBUSY,
			"%s carries your SSH connection; log in by another interface, "
			"or use port-err without --reach-ipoib, which leaves the link working",
			netdev);
	return 0;
}

static struct nlmsghdr *keep(struct saved_routes *saved, const struct nlmsghdr *message)
{
	size_t len = NLMSG_ALIGN(message->nlmsg_len);

	if (len > sizeof(saved->messages) - saved->len) {
		errno = E2BIG;
		return NULL;
	}
	saved->len += len;
	return memcpy(saved->messages + saved->len - len, message, message->nlmsg_len);
}

static int keep_address(const struct nlmsghdr *message, void *ctx)
{
	const struct ifaddrmsg *address = mnl_nlmsg_get_payload(message);
	struct stack *stack = ctx;

	if (address->ifa_family != AF_INET6 || address->ifa_scope == RT_SCOPE_LINK ||
	    !(address->ifa_flags & IFA_F_PERMANENT) || !in_stack(stack, address->ifa_index))
		return MNL_CB_OK;
	return keep(stack->saved, message) ? MNL_CB_OK : MNL_CB_ERROR;
}

static int keep_neighbour(const struct nlmsghdr *message, void *ctx)
{
	const struct ndmsg *neighbour = mnl_nlmsg_get_payload(message);
	struct stack *stack = ctx;

	if (!(neighbour->ndm_state & NUD_PERMANENT) || !in_stack(stack, neighbour->ndm_ifindex))
		return MNL_CB_OK;
	return keep(stack->saved, message) ? MNL_CB_OK : MNL_CB_ERROR;
}

/* The kernel reports a route's state in its flags, and refuses to be told it. */
static void clear_state(struct nlmsghdr *message)
{
	const struct nlattr *hops = netlink_attr(message, sizeof(struct rtmsg), RTA_MULTIPATH);
	struct rtmsg *route = mnl_nlmsg_get_payload(message);
	struct rtnexthop *hop;
	int left;

	route->rtm_flags &= RTNH_F_ONLINK;
	if (!hops)
		return;
	EACH_HOP(hop, left, hops)
	hop->rtnh_flags &= RTNH_F_ONLINK;
}

static int keep_route(const struct nlmsghdr *message, void *ctx)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(message);
	struct stack *stack = ctx;
	struct nlmsghdr *kept;

	/*
	 * The kernel makes its own again, in its own tables, and routing daemons, whose protocols
	 * lie between static and DHCP or above, do too.
	 */
	if (route->rtm_protocol == RTPROT_KERNEL ?
		    route->rtm_table == RT_TABLE_MAIN || route->rtm_table == RT_TABLE_LOCAL :
		    route->rtm_protocol != RTPROT_BOOT && route->rtm_protocol != RTPROT_STATIC &&
			    route->rtm_protocol != RTPROT_DHCP)
		return MNL_CB_OK;
	if (!leaves_by(message, stack))
		return MNL_CB_OK;
	kept = keep(stack->saved, message);
	if (!kept)
		return MNL_CB_ERROR;
	clear_state(kept);
	return MNL_CB_OK;
}

int routes_save(const char *netdev, struct saved_routes *saved, struct lnd_error *why)
{
	struct stack stack;
	int err = read_stack(netdev, &stack);

	saved->len = 0;
	stack.saved = saved;
	if (!err)
		err = dump(RTM_GETADDR, keep_address, &stack);
	if (!err)
		err = dump(RTM_GETROUTE, keep_route, &stack);
	if (!err)
		err = dump(RTM_GETNEIGH, keep_neighbour, &stack);
	if (err)
		return lnd_fail(why, -EIO, "cannot save the routes of %s, so it stays up: %s",
				netdev, err == -E2BIG ? "there are too many" : strerror(-err));
	return 0;
}

static int replay(struct saved_routes *saved)
{
	struct nlmsghdr *message = (struct nlmsghdr *)saved->messages;
	int left = saved->len, first_err = 0;

	for (; mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left)) {
		int err;

		/* A neighbour may have been learnt again already. */
		message->nlmsg_flags = NLM_F_CREATE;
		message->nlmsg_flags |=
			message->nlmsg_type == RTM_NEWNEIGH ? NLM_F_REPLACE : NLM_F_APPEND;
		err = netlink_talk(NETLINK_ROUTE, message, NULL, NULL);
		if (!first_err && err != -EEXIST)
			first_err = err;
	}
	return first_err;
}

int routes_restore(struct saved_routes *saved, struct lnd_error *why)
{
	int err = replay(saved);

	/* A route may need one that comes after it, or an IPv6 address that is still tentative. */
	for (int tries = 0; err && tries < 30; tries++) {
		usleep(tries ? 100000 : 0);
		err = replay(saved);
	}
	if (err)
		return lnd_fail(
			why, -EIO,
			"the link is up again, but one of its routes could not be put back: "
			"%s; check 'ip route show table all'",
			strerror(-err));
	return 0;
}
