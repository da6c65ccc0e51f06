// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/addresses.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define LOOPBACK_NET	 127
#define PRIVATE_LOOPBACK 0x7f800000U /* 127.128.0.0/9, clear of what people type */
#define PRIVATE_BLOCKS	 0x7ffe00U   /* where in it a run of MAX_ADDRESSES may start */
#define DISCARD_PORT	 9

static uint32_t ipv4_of(const struct sockaddr *address)
{
	return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

static bool is_usable(const struct ifaddrs *entry)
{
	return entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
	       entry->ifa_flags & IFF_UP && ipv4_of(entry->ifa_addr) >> 24 != LOOPBACK_NET;
}

static void add(struct addresses *list, uint32_t address)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->at[i] == address)
			return;
	if (list->count < MAX_ADDRESSES)
		list->at[list->count++] = address;
}

void addresses_to_listen_on(struct addresses *out)
{
	struct ifaddrs *all;

	out->count = 0;
	if (getifaddrs(&all))
		return;
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
		if (is_usable(entry))
			add(out, ipv4_of(entry->ifa_addr));
	freeifaddrs(all);
}

/* 0 if there is no route. Connecting a datagram socket sends nothing. */
static uint32_t routed_source(uint32_t peer)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(DISCARD_PORT),
				       .sin_addr.s_addr = htonl(peer) };
	socklen_t len = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool found;

	if (fd < 0)
		return 0;
	found = connect(fd, (struct sockaddr *)&address, len) == 0 &&
		getsockname(fd, (struct sockaddr *)&address, &len) == 0;
	close(fd);
	return found ? ntohl(address.sin_addr.s_addr) : 0;
}

/* An alias such as ib0:1 is on ib0. */
static bool same_interface(const char *a, const char *b)
{
	size_t len = strcspn(a, ":");

	return len == strcspn(b, ":") && strncmp(a, b, len) == 0;
}

static void add_private_loopback(struct addresses *out)
{
	uint32_t start = getpid();

	/* Containers share loopback and repeat process ids, so these serve only as a fallback. */
	if (getrandom(&start, sizeof(start), GRND_NONBLOCK) < 0)
		start *= MAX_ADDRESSES;
	for (uint32_t i = 1; i <= MAX_ADDRESSES; i++)
		add(out, PRIVATE_LOOPBACK + start % PRIVATE_BLOCKS + i);
}

void addresses_to_dial_from(uint32_t peer, struct addresses *out)
{
	const char *routed = "";
	struct ifaddrs *all;
	uint32_t source;

	out->count = 0;
	if (peer >> 24 == LOOPBACK_NET) {
		add_private_loopback(out);
		return;
	}
	if (getifaddrs(&all))
		return;
	source = routed_source(peer);
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		uint32_t address = is_usable(entry) ? ipv4_of(entry->ifa_addr) : 0;

		if (address && address == source)
			routed = entry->ifa_name;
		if (address && address != peer && !((address ^ peer) & ipv4_of(entry->ifa_netmask)))
			add(out, address);
	}
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
		if (is_usable(entry) && same_interface(entry->ifa_name, routed) &&
		    ipv4_of(entry->ifa_addr) != peer)
			add(out, ipv4_of(entry->ifa_addr));
	freeifaddrs(all);
}
