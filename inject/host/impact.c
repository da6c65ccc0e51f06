// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/impact.h"

#include "inject/host/connections.h"
#include "inject/host/kinds.h"
#include "inject/host/module.h"
#include "inject/host/real.h"
#include "model/nid.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool already_faulted(const struct host_view *host, const struct rdma_port *port)
{
	for (size_t i = 0; i < host->fault_count; i++)
		if (host_fault_covers(&host->faults[i], port->device, port->port))
			return true;
	return false;
}

struct rails {
	size_t lost; /* healthy now, and hit by the fault */
	size_t left;
};

static void count_rail(struct rails *rails, const struct host_fault *fault,
		       const struct host_view *host, const struct rdma_port *port)
{
	if (!port->active || already_faulted(host, port))
		return;
	if (host_fault_covers(fault, port->device, port->port))
		rails->lost++;
	else
		rails->left++;
}

void impact_weigh(const struct host_fault *fault, const struct host_view *host,
		  struct impact *impact)
{
	struct rails of_lnet = { 0 }, of_host = { 0 };

	for (size_t i = 0; i < host->now.ni_count; i++) {
		const struct ni_state *ni = &host->now.nis[i];
		const struct rdma_port *port =
			rdma_port_of_addr(&host->now.ports, nid_ipv4(ni->nid));
		bool is_o2ib = nid_is_o2ib(ni->nid);

		/* A tcp NI on the same interface notices only the loss of its link. */
		if (!port || (!is_o2ib && !host_fault_drops_carrier(fault)))
			continue;
		if (host_fault_covers(fault, port->device, port->port) &&
		    impact->ni_count < IMPACT_NIS)
			impact->nis[impact->ni_count++] = ni->nid;
		if (ni_why_down(ni) != NI_TROUBLE_LINK &&
		    (ni_is_usable(ni) == TRI_TRUE ||
		     host_fault_covers(fault, port->device, port->port)))
			count_rail(&of_lnet, fault, host, port);
	}
	for (size_t i = 0; i < host->now.ports.count; i++)
		count_rail(&of_host, fault, host, &host->now.ports.ports[i]);
	impact->last_rail = (host_fault_lasts(fault->kind) || fault->reach_ipoib) &&
			    ((of_lnet.lost && !of_lnet.left) || (of_host.lost && !of_host.left));
}

static void find_bond(const struct host_fault *fault, const struct rdma_port *port,
		      struct impact *impact)
{
	struct netdev_stack stack;

	if (!host_fault_drops_carrier(fault) || !port->netdev[0] ||
	    !host_fault_covers(fault, port->device, port->port))
		return;
	netdev_stack_read(port->netdev, &stack);
	for (size_t i = 0; i < stack.count; i++)
		if (stack.at[i].active_slave[0])
			impact->bond = stack.at[i];
}

static int read_consumers(const struct host_fault *fault, struct impact *impact,
			  struct lnd_error *why)
{
	struct holders *holders = &impact->holders;
	size_t kept = 0;
	int err = 0;

	if (host_fault_ways(fault->kind) & HOST_BY_MODULE)
		err = module_handlers(fault->device, &impact->handlers, why);
	if (err < 0)
		return err;
	impact->has_handlers = err;
	err = holders_read(fault->device, holders, why);
	for (size_t i = 0; i < holders->count; i++)
		if (holders->at[i].pid || !module_spares(fault, holders->at[i].name))
			holders->at[kept++] = holders->at[i];
	holders->count = kept;
	for (size_t i = 0; i < impact->handlers.count; i++) {
		const char *owner = impact->handlers.owners[i];

		/* This one only passes events on to processes, which are among the holders. */
		impact->reaches_kernel |= !module_spares(fault, owner) &&
					  strncmp(owner, "ib_uverbs", strlen("ib_uverbs")) != 0;
	}
	return err;
}

/* A fault in LNet touches no other user of the device. */
static int count_connections(const struct host_fault *fault, struct impact *impact,
			     struct lnd_error *why)
{
	struct connections open;
	int err;

	if (host_fault_has_watchdog(fault) || fault->kind == LND_FAULT_REJECT)
		return 0;
	err = connections_read(fault, &open, why);
	impact->has_connections = !err;
	impact->connections = open.count;
	free(open.at);
	return err;
}

int impact_read(const struct host_fault *fault, struct impact *impact, struct lnd_error *why)
{
	struct host_view host = { 0 };
	int err = host_faults_list(&host.faults, why);

	*impact = (struct impact){ 0 };
	if (err < 0)
		return err;
	host.fault_count = err;
	err = rdma_ports_read(&host.now.ports, why);
	if (!err) {
		impact->nis_unknown = kernel_nis_read(true, &host.now, &impact->nis_error) ||
				      snapshot_check_whole(&host.now, &impact->nis_error);
		impact_weigh(fault, &host, impact);
		for (size_t i = 0; i < host.now.ports.count; i++)
			find_bond(fault, &host.now.ports.ports[i], impact);
		err = host_fault_is_in_lnet(fault->kind) ? count_connections(fault, impact, why) :
							   read_consumers(fault, impact, why);
	}
	snapshot_free(&host.now);
	free(host.faults);
	return err;
}

void impact_free(struct impact *impact)
{
	holders_free(&impact->holders);
}

bool impact_hits_anyone(const struct impact *impact)
{
	return impact->ni_count || impact->nis_unknown || impact->holders.count ||
	       impact->reaches_kernel;
}

int impact_check_aim(const struct host_fault *fault, const struct impact *impact,
		     struct lnd_error *why)
{
	/* A rule goes by a message's two ends, which routers may lie between. */
	bool can_reach = !fault->peer ||
			 (host_fault_has_watchdog(fault) && !host_fault_acts_on_sends(fault));

	if (!host_fault_is_in_lnet(fault->kind) || impact->nis_unknown)
		return 0;
	if (!impact->ni_count)
		return host_fault_lacks_ni(fault, why);
	for (size_t i = 0; i < impact->ni_count; i++) {
		if (impact->nis[i] == fault->peer)
			return lnd_fail(why, -EINVAL, "%s is this node's own NID, and no peer",
					nid_str(fault->peer).text);
		can_reach |= nid_net(impact->nis[i]) == nid_net(fault->peer);
	}
	if (can_reach)
		return 0;
	/* Its sends hold the router's credits, and their errors lower the router's health. */
	if (host_fault_has_watchdog(fault))
		return lnd_fail(why, -EINVAL,
				"%s is not on a net of %s, and through a router this would hit "
				"every peer behind that; name no peer, or use a plain drop",
				nid_str(fault->peer).text, host_fault_target(fault).text);
	return lnd_fail(why, -EINVAL,
			"%s has %s, which makes no connection to %s; name the peer's NID on "
			"that net, or the router's",
			host_fault_target(fault).text, nid_str(impact->nis[0]).text,
			nid_str(fault->peer).text);
}

int impact_check(const struct host_fault *fault, const struct impact *impact, struct lnd_error *why)
{
	if (impact->nis_unknown)
		return lnd_fail(
			why, -EBUSY,
			"LNet is loaded but its state cannot be read, so %s may be the last "
			"healthy rail; --force goes ahead anyway (%s)",
			host_fault_target(fault).text, impact->nis_error.text);
	if (impact->last_rail)
		return lnd_fail(why, -EBUSY,
				"%s is this node's last healthy rail, counting the faults in "
				"'lndtrace inject --list'; --force cuts %s off anyway",
				host_fault_target(fault).text,
				fault->peer ? "that peer" : "the node");
	if (impact->bond.name[0])
		return lnd_fail(
			why, -EBUSY,
			"%s would fail over from %s, and the undo does not move it back; --force "
			"goes ahead anyway, and afterwards 'ip link set %s type bond "
			"active_slave %s' does",
			impact->bond.name, impact->bond.active_slave, impact->bond.name,
			impact->bond.active_slave);
	return 0;
}

int impact_lock(struct lnd_error *why)
{
	int fd = run_folder_open("inject.lock", O_RDWR | O_CREAT, why);
	int err = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) ? errno : 0;

	if (!err)
		return fd;
	close(fd);
	return lnd_fail(why, err == EAGAIN ? -EAGAIN : -EIO, "cannot take the injectors' lock: %s",
			strerror(err));
}
