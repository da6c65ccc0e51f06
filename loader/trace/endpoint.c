// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/endpoint.h"

#include <arpa/inet.h>
#include <string.h>

#define IPV4_BYTES 4

/* The RDMA IP CM service, as annex A11 of the InfiniBand specification has it. */
enum { HEADER_IP_VERSION = 1, HEADER_PORT, HEADER_SOURCE = 4, HEADER_DESTINATION = 20 };
static const uint8_t ip_service_prefix[] = { 0, 0, 0, 0, 1 };

static uint16_t read_port(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

struct endpoint endpoint_of_sockaddr(const uint8_t sockaddr[SOCKADDR_BYTES])
{
	struct endpoint end = { .port = read_port(sockaddr +
						  offsetof(struct sockaddr_in, sin_port)) };

	memcpy(&end.family, sockaddr, sizeof(end.family));
	if (end.family == AF_INET)
		memcpy(end.addr, sockaddr + offsetof(struct sockaddr_in, sin_addr), IPV4_BYTES);
	else if (end.family == AF_INET6)
		memcpy(end.addr, sockaddr + offsetof(struct sockaddr_in6, sin6_addr),
		       sizeof(end.addr));
	else
		return (struct endpoint){ 0 };
	return end;
}

static struct endpoint endpoint_of_header(unsigned int version, const uint8_t *addr,
					  const uint8_t *port)
{
	struct endpoint end = { .family = version == 4 ? AF_INET : AF_INET6,
				.port = read_port(port) };
	size_t len = version == 4 ? IPV4_BYTES : sizeof(end.addr);

	memcpy(end.addr, addr + sizeof(end.addr) - len, len);
	return end;
}

bool endpoints_of_request(const struct wire_request *request, struct endpoint *dialler,
			  struct endpoint *listener)
{
	const uint8_t *header = request->data;
	unsigned int version = header[HEADER_IP_VERSION] >> 4;

	if (memcmp(request->service_id, ip_service_prefix, sizeof(ip_service_prefix)) != 0 ||
	    (version != 4 && version != 6))
		return false;
	*dialler = endpoint_of_header(version, header + HEADER_SOURCE, header + HEADER_PORT);
	*listener =
		endpoint_of_header(version, header + HEADER_DESTINATION, request->service_id + 6);
	return true;
}

uint32_t endpoint_ipv4(const struct endpoint *end)
{
	uint32_t addr;

	memcpy(&addr, end->addr, sizeof(addr));
	return end->family == AF_INET ? ntohl(addr) : 0;
}
