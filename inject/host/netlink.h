/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One netlink request and its answer, over libmnl. */
#ifndef INJECT_HOST_NETLINK_H
#define INJECT_HOST_NETLINK_H

#include <libmnl/libmnl.h>

/* Room for a request of ours. */
union netlink_request {
	struct nlmsghdr header;
	char bytes[512];
};

/* Begin a request, and return its zeroed family header of @header_size bytes. */
void *netlink_begin(union netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size);

/* Send @request and give each answer to @each, which may be NULL. Returns 0 or -errno. */
int netlink_talk(int bus, struct nlmsghdr *request, mnl_cb_t each, void *ctx);

/* The first attribute of @type, or NULL. @parent may be NULL too. */
const struct nlattr *netlink_attr(const struct nlmsghdr *message, size_t header_size,
				  uint16_t type);
const struct nlattr *netlink_nested(const struct nlattr *parent, uint16_t type);

#endif
