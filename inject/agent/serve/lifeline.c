// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The connections that agents are reached by, whatever the launcher: those that an agent's
 * ancestors hold. Both ends count, on every host, since the runner may be on a node of the drill.
 */
#include "inject/agent/serve/parts.h"
#include "inject/host/fault.h"
#include "inject/host/process.h"
#include "inject/host/routes.h"
#include "loader/system/rdma.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_SOCKETS 32

static struct json_object *spared; /* the request that listed them */

static size_t find_sockets(unsigned long inodes[MOST_SOCKETS])
{
	size_t count = 0;

	for (pid_t pid = getpid(); pid > 1; pid = process_parent(pid)) {
		char path[64], target[64];

		/* A launcher's connection is among the first things that it opens. */
		for (int fd = 0; fd < 64 && count < MOST_SOCKETS; fd++) {
			snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
			memset(target, 0, sizeof(target));
			if (readlink(path, target, sizeof(target) - 1) > 0 &&
			    !strncmp(target, "socket:[", 8))
				inodes[count++] = strtoul(target + 8, NULL, 10);
		}
	}
	return count;
}

/* The kernel prints each word of an address as it lies in memory. */
static void put_address(struct json_object *item, const char *key, const char *hex)
{
	struct in6_addr address = { .s6_addr32[2] = htonl(0xffff) };
	size_t words = strlen(hex) / 8;
	char text[INET6_ADDRSTRLEN];

	for (size_t i = 0; i < words; i++) {
		char word[9] = "";

		address.s6_addr32[4 - words + i] = strtoul(memcpy(word, hex + 8 * i, 8), NULL, 16);
	}
	if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, &address.s6_addr32[3], text, sizeof(text));
	else
		inet_ntop(AF_INET6, &address, text, sizeof(text));
	json_put_text(item, key, text);
}

static void put_connections(struct json_object *list, const char *path, const unsigned long *inodes,
			    size_t count)
{
	char line[512], near[33], far[33], state[3], inode[24];
	FILE *table = fopen(path, "re");

	while (table && fgets(line, sizeof(line), table)) {
		if (sscanf(line, "%*s %32[^:]:%*s %32[^:]:%*s %2s %*s %*s %*s %*s %*s %23s", near,
			   far, state, inode) != 4 ||
		    strtoul(state, NULL, 16) != TCP_ESTABLISHED)
			continue;
		for (size_t i = 0; i < count; i++) {
			struct json_object *item;

			if (inodes[i] != strtoul(inode, NULL, 10))
				continue;
			item = message_add_item(list);
			put_address(item, "near", near);
			put_address(item, "far", far);
			break;
		}
	}
	if (table)
		fclose(table);
}

void lifelines_list(struct json_object *message)
{
	struct json_object *list = json_put_array(message, "lifelines");
	unsigned long inodes[MOST_SOCKETS];
	size_t count = find_sockets(inodes);

	put_connections(list, "/proc/net/tcp", inodes, count);
	put_connections(list, "/proc/net/tcp6", inodes, count);
}

int lifelines_spare(struct exchange *exchange)
{
	json_object_put(spared);
	spared = json_object_get(exchange->request);
	return 0;
}

static bool carries_any(const char *netdev)
{
	struct json_object *item;

	MESSAGE_EACH(item, spared, "lifelines")
	{
		const char *near = message_text(item, "near"), *far = message_text(item, "far");

		if (routes_carry(netdev, near, far) || routes_carry(netdev, far, near))
			return true;
	}
	return false;
}

int lifelines_check(const struct host_fault *fault, struct lnd_error *why)
{
	struct rdma_ports all;
	int err;

	if (!(host_fault_ways(fault->kind) & HOST_FOR_REAL))
		return 0;
	err = rdma_ports_read(&all, why);
	for (size_t i = 0; i < all.count && !err; i++) {
		const struct rdma_port *port = &all.ports[i];

		if (host_fault_covers(fault, port->device, port->port) && carries_any(port->netdev))
			err = lnd_fail(
				why, -EBUSY,
				"%s carries a connection that this drill is run by; reach the "
				"hosts by another interface, or use port-err, which leaves "
				"the link working",
				port->netdev);
	}
	rdma_ports_free(&all);
	return err;
}
