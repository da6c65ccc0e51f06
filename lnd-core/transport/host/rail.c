// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A rail's address: which interface has it, and what becomes of both. */
#include "claim.h"
#include "host.h"

#include <arpa/inet.h>
#include <byteswap.h>
#include <ifaddrs.h>
#include <linux/if.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Where an o2ib message holds its destination NID, in either byte order. */
#define DESTINATION_AT 32

struct sockaddr_in host_sockaddr(lnd_nid_t nid, uint16_t port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(port),
				     .sin_addr.s_addr = htonl(lnd_nid_addr(nid)) };
}

int host_netlink_open(void)
{
	struct sockaddr_nl groups = { .nl_family = AF_NETLINK,
				      .nl_groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR };
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);

	if (fd >= 0 && bind(fd, (struct sockaddr *)&groups, sizeof(groups))) {
		close(fd);
		return -1;
	}
	return fd;
}

static uint32_t ipv4_of(const struct sockaddr *addr)
{
	return ntohl(((const struct sockaddr_in *)addr)->sin_addr.s_addr);
}

static bool holds(const struct ifaddrs *entry, uint32_t addr)
{
	uint32_t mask = UINT32_MAX;

	if (!entry->ifa_addr || entry->ifa_addr->sa_family != AF_INET)
		return false;
	/* A loopback interface answers to its whole subnet. */
	if (entry->ifa_flags & IFF_LOOPBACK && entry->ifa_netmask)
		mask = ipv4_of(entry->ifa_netmask);
	return ((ipv4_of(entry->ifa_addr) ^ addr) & mask) == 0;
}

/* An address's label may be its interface's name with ":alias" added. */
static bool is_named(const char *label, const char *netdev)
{
	size_t len = strcspn(label, ":");

	return strlen(netdev) == len && strncmp(label, netdev, len) == 0;
}

/* Where @addr is. That is on @was for as long as it has it, and also when none has. */
static struct host_link locate(const struct ifaddrs *all, uint32_t addr, const char *was)
{
	struct host_link link = { 0 };

	snprintf(link.netdev, sizeof(link.netdev), "%s", was);
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		if (!holds(entry, addr) || (link.has_addr && !is_named(entry->ifa_name, was)))
			continue;
		link.has_addr = true;
		snprintf(link.netdev, sizeof(link.netdev), "%.*s",
			 (int)strcspn(entry->ifa_name, ":"), entry->ifa_name);
	}
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		if (!is_named(entry->ifa_name, link.netdev))
			continue;
		link.up = entry->ifa_flags & IFF_UP && entry->ifa_flags & IFF_LOWER_UP;
		link.loopback = entry->ifa_flags & IFF_LOOPBACK;
		if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_PACKET)
			link.index = ((const struct sockaddr_ll *)entry->ifa_addr)->sll_ifindex;
	}
	return link;
}

static int locate_now(lnd_nid_t nid, const char *was, struct host_link *link)
{
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return -errno;
	*link = locate(all, lnd_nid_addr(nid), was);
	freeifaddrs(all);
	return 0;
}

int host_rail_open(struct host *host, struct host_rail *rail, const struct lnd_rail_req *req,
		   bool listen, const char *space, struct lnd_error *why)
{
	struct sockaddr_in addr = host_sockaddr(req->nid, 0);
	char dotted[INET_ADDRSTRLEN];
	int err;

	*rail = (struct host_rail){ .host = host,
				    .owner = req->owner,
				    .nid = req->nid,
				    .service = req->service,
				    .wants_requests = listen };
	err = locate_now(req->nid, "", &rail->net);
	if (err)
		return lnd_fail(why, err, "cannot list this host's addresses: %s", strerror(-err));
	if (!rail->net.has_addr)
		return lnd_fail(why, -ENODEV,
				"no interface of this host has the address %s; "
				"'ip -brief address' lists those that a NID can use",
				inet_ntop(AF_INET, &addr.sin_addr, dotted, sizeof(dotted)));
	rail->claim = claim_nid(space, req->nid, rail->net.netdev, why);
	if (rail->claim < 0)
		return rail->claim;
	TAILQ_INSERT_TAIL(&host->rails, rail, link);
	return 0;
}

void host_rail_close(struct host_rail *rail)
{
	TAILQ_REMOVE(&rail->host->rails, rail, link);
	host_forget(rail->host, rail);
	close(rail->claim);
}

int host_rail_query(const struct host_rail *rail, struct lnd_rail_state *state)
{
	struct host_link now = { 0 };
	int err = locate_now(rail->nid, rail->net.netdev, &now);

	*state = (struct lnd_rail_state){ .link_up = now.up, .has_addr = now.has_addr };
	memcpy(state->netdev, rail->net.netdev, sizeof(state->netdev));
	return err;
}

static void tell(struct host_rail *rail, enum lnd_tp_kind kind)
{
	if (!rail->removed)
		host_emit(rail->host, rail, rail->owner, kind);
}

void host_rail_moved(struct host_rail *rail)
{
	if (!rail->moved)
		tell(rail, LND_TP_ADDR_MOVED);
	rail->moved = true;
}

void host_rail_removed(struct host_rail *rail)
{
	tell(rail, LND_TP_REMOVED);
	rail->removed = true;
}

static void refresh(struct host_rail *rail, const struct ifaddrs *all)
{
	struct host_link now = locate(all, lnd_nid_addr(rail->nid), rail->net.netdev);

	if (now.has_addr && now.index != rail->net.index) {
		host_rail_moved(rail);
		rail->net.has_addr = false; /* a node that does not follow hears if it returns */
		return;
	}
	if (now.up != rail->net.up)
		tell(rail, now.up ? LND_TP_LINK_UP : LND_TP_LINK_DOWN);
	if (now.has_addr != rail->net.has_addr)
		tell(rail, now.has_addr ? LND_TP_ADDR_BACK : LND_TP_ADDR_LOST);
	if (now.has_addr && !rail->net.has_addr)
		rail->moved = false;
	now.index = rail->net.index;
	rail->net = now;
}

/* A notification is only a cue to look again, so one that is lost does no harm. */
bool host_rails_refresh(struct host *host)
{
	struct host_rail *rail;
	struct ifaddrs *all;
	char ignored;

	while (recv(host->netlink.fd, &ignored, 1, MSG_TRUNC) >= 0 || errno == ENOBUFS)
		continue;
	if (getifaddrs(&all))
		return true;
	TAILQ_FOREACH(rail, &host->rails, link)
	{
		if (host_room(host) < HOST_ROOM_AFTER_SETTLE / 2)
			break;
		refresh(rail, all);
	}
	freeifaddrs(all);
	return !rail;
}

static bool are_twins(const struct host_rail *one, const struct host_rail *other)
{
	return one != other && other->wants_requests && one->service == other->service &&
	       lnd_nid_addr(one->nid) == lnd_nid_addr(other->nid);
}

struct host_rail *host_rail_twin(const struct host_rail *rail, bool listening)
{
	struct host_rail *other;

	TAILQ_FOREACH(other, &rail->host->rails, link)
	if (are_twins(rail, other) && other->listening == listening)
		break;
	return other;
}

struct host_rail *host_rail_addressed(struct host_rail *listener, const void *data, size_t len)
{
	struct host_rail *other;
	lnd_nid_t nid;

	if (!data || len < DESTINATION_AT + sizeof(nid))
		return listener;
	memcpy(&nid, (const char *)data + DESTINATION_AT, sizeof(nid));
	TAILQ_FOREACH(other, &listener->host->rails, link)
	if (are_twins(listener, other) && (other->nid == nid || other->nid == bswap_64(nid)))
		return other;
	return listener;
}

int host_listen_failed(const struct host_rail *rail, int err, struct lnd_error *why)
{
	const char *remedy = "";

	if (err == -EACCES)
		remedy = "; a port under 1024 needs root or CAP_NET_BIND_SERVICE, "
			 "so get that or give both ends another (--service PORT)";
	else if (err == -EADDRINUSE)
		remedy = "; end what listens there, use another address, "
			 "or give both ends another port (--service PORT)";
	return lnd_fail(why, err, "%s cannot listen on port %u: %s%s", lnd_nid_str(rail->nid).text,
			rail->service, strerror(-err), remedy);
}

void host_rails_rotate(struct host *host)
{
	struct host_rail *first = TAILQ_FIRST(&host->rails);

	TAILQ_REMOVE(&host->rails, first, link);
	TAILQ_INSERT_TAIL(&host->rails, first, link);
}
