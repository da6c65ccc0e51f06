// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/nldev.h"

#include "inject/host/netlink.h"
#include "loader/system/sysfs.h"

#include <errno.h>
#include <netinet/in.h>
#include <rdma/rdma_netlink.h>
#include <string.h>

#define CM_CONNECT 5 /* the state of an id from its request to its disconnection */

static void begin(union netlink_request *request, uint16_t command, uint16_t flags)
{
	netlink_begin(request, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags, 0);
}

struct lookup {
	const char *device;
	bool found;
	uint32_t index;
};

static int match_device(const struct nlmsghdr *message, void *ctx)
{
	const struct nlattr *name = netlink_attr(message, 0, RDMA_NLDEV_ATTR_DEV_NAME);
	const struct nlattr *index = netlink_attr(message, 0, RDMA_NLDEV_ATTR_DEV_INDEX);
	struct lookup *lookup = ctx;

	if (name && index && !strcmp(mnl_attr_get_str(name), lookup->device)) {
		lookup->found = true;
		lookup->index = mnl_attr_get_u32(index);
	}
	return MNL_CB_OK;
}

static int begin_about(union netlink_request *request, uint16_t command, uint16_t flags,
		       const char *device)
{
	struct lookup lookup = { .device = device };
	int err;

	begin(request, RDMA_NLDEV_CMD_GET, NLM_F_DUMP);
	err = netlink_talk(NETLINK_RDMA, &request->header, match_device, &lookup);
	if (err || !lookup.found)
		return err ? err : -ENODEV;
	begin(request, command, flags);
	mnl_attr_put_u32(&request->header, RDMA_NLDEV_ATTR_DEV_INDEX, lookup.index);
	return 0;
}

bool nldev_is_rxe(const char *device)
{
	/* No other driver has this attribute. */
	return sysfs_exists("/sys/class/infiniband/%s/parent", device);
}

int nldev_add_rxe(const char *device, const char *netdev)
{
	union netlink_request request;

	begin(&request, RDMA_NLDEV_CMD_NEWLINK, 0);
	mnl_attr_put_strz(&request.header, RDMA_NLDEV_ATTR_DEV_NAME, device);
	mnl_attr_put_strz(&request.header, RDMA_NLDEV_ATTR_LINK_TYPE, "rxe");
	mnl_attr_put_strz(&request.header, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	return netlink_talk(NETLINK_RDMA, &request.header, NULL, NULL);
}

int nldev_delete(const char *device)
{
	union netlink_request request;
	int err = begin_about(&request, RDMA_NLDEV_CMD_DELLINK, 0, device);

	return err ? err : netlink_talk(NETLINK_RDMA, &request.header, NULL, NULL);
}

/* One sort of resource. @visit gets each, and calls whichever of the two it needs. */
struct survey {
	uint16_t command;
	uint16_t table;
	int (*visit)(const struct survey *survey, const struct nlattr *entry);
	nldev_owner_fn *owner;
	nldev_connection_fn *connection;
	void *ctx;
};

static int visit_entries(const struct nlmsghdr *message, void *ctx)
{
	const struct survey *survey = ctx;
	const struct nlattr *table = netlink_attr(message, 0, survey->table);
	const struct nlattr *entry;

	if (!table)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(entry, table) {
		int err = survey->visit(survey, entry);

		if (err) {
			errno = -err;
			return MNL_CB_ERROR;
		}
	}
	return MNL_CB_OK;
}

static int run_survey(const char *device, struct survey *survey)
{
	union netlink_request request;
	int err = begin_about(&request, survey->command, NLM_F_DUMP, device);

	return err ? err : netlink_talk(NETLINK_RDMA, &request.header, visit_entries, survey);
}

static int visit_owner(const struct survey *survey, const struct nlattr *entry)
{
	const struct nlattr *pid = netlink_nested(entry, RDMA_NLDEV_ATTR_RES_PID);
	const struct nlattr *module = netlink_nested(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME);

	if (pid)
		return survey->owner(survey->ctx, mnl_attr_get_u32(pid), NULL);
	return module ? survey->owner(survey->ctx, 0, mnl_attr_get_str(module)) : 0;
}

int nldev_each_owner(const char *device, nldev_owner_fn *each, void *ctx)
{
	struct survey survey = { RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD, visit_owner,
				 .owner = each, .ctx = ctx };
	int err = run_survey(device, &survey);

	survey.command = RDMA_NLDEV_CMD_RES_CM_ID_GET;
	survey.table = RDMA_NLDEV_ATTR_RES_CM_ID;
	return err ?: run_survey(device, &survey);
}

static uint32_t number_in(const struct nlattr *entry, uint16_t type)
{
	const struct nlattr *number = netlink_nested(entry, type);

	return number ? mnl_attr_get_u32(number) : 0;
}

static int visit_connection(const struct survey *survey, const struct nlattr *entry)
{
	const struct nlattr *module = netlink_nested(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	const struct nlattr *state = netlink_nested(entry, RDMA_NLDEV_ATTR_RES_STATE);
	const struct nlattr *address = netlink_nested(entry, RDMA_NLDEV_ATTR_RES_DST_ADDR);
	struct nldev_connection found = { .id = number_in(entry, RDMA_NLDEV_ATTR_RES_CM_IDN),
					  .qp = number_in(entry, RDMA_NLDEV_ATTR_RES_LQPN),
					  .port = number_in(entry, RDMA_NLDEV_ATTR_PORT_INDEX) };
	const struct sockaddr_in *peer;

	if (!module || !address || !found.qp || !state || mnl_attr_get_u8(state) != CM_CONNECT)
		return 0;
	found.module = mnl_attr_get_str(module);
	peer = mnl_attr_get_payload(address);
	if (peer->sin_family == AF_INET)
		found.peer_ipv4 = ntohl(peer->sin_addr.s_addr);
	return survey->connection(survey->ctx, &found);
}

int nldev_each_connection(const char *device, nldev_connection_fn *each, void *ctx)
{
	return run_survey(device,
			  &(struct survey){ RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID,
					    visit_connection, .connection = each, .ctx = ctx });
}
