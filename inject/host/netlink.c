// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/netlink.h"

#include <errno.h>

void *netlink_begin(union netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size)
{
	*request = (union netlink_request){ .bytes = "" };
	mnl_nlmsg_put_header(request);
	request->header.nlmsg_type = type;
	request->header.nlmsg_flags = flags;
	return mnl_nlmsg_put_extra_header(&request->header, header_size);
}

static int converse(struct mnl_socket *socket, struct nlmsghdr *request, mnl_cb_t each, void *ctx)
{
	char answer[32768] __attribute__((aligned(MNL_ALIGNTO)));
	int result = MNL_CB_OK;

	request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
	request->nlmsg_seq = 1;
	request->nlmsg_pid = 0;
	if (mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return -errno;
	while (result == MNL_CB_OK) {
		ssize_t len = mnl_socket_recvfrom(socket, answer, sizeof(answer));

		result = len < 0 ? MNL_CB_ERROR : mnl_cb_run(answer, len, 0, 0, each, ctx);
	}
	return result == MNL_CB_ERROR ? -errno : 0;
}

int netlink_talk(int bus, struct nlmsghdr *request, mnl_cb_t each, void *ctx)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC);
	int err;

	if (!socket)
		return -errno;
	err = converse(socket, request, each, ctx);
	mnl_socket_close(socket);
	return err;
}

const struct nlattr *netlink_attr(const struct nlmsghdr *message, size_t header_size, uint16_t type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, header_size)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

const struct nlattr *netlink_nested(const struct nlattr *parent, uint16_t type)
{
	const struct nlattr *attr;

	if (!parent)
		return NULL;
	mnl_attr_for_each_nested(attr, parent)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}
