// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "lnd-core/src/base/opts.h"
#include "private.h"

#include <stdlib.h>
#include <string.h>

static bool manage(struct host *host)
{
	struct verbs *verbs = (struct verbs *)host;
	struct host_rail *base;

	TAILQ_FOREACH(base, &host->rails, link)
	{
		struct verbs_rail *rail = (struct verbs_rail *)base;

		if (!verbs_rail_read_mail(rail))
			return false;
		if (!SLIST_EMPTY(&rail->parked) && base->net.up && base->net.has_addr &&
		    verbs_rail_may_speak(rail))
			verbs_unpark(rail);
	}
	if (verbs->cm.ready && verbs_read_cm(verbs))
		verbs->cm.ready = false;
	return !verbs->cm.ready;
}

static void destroy(struct lnd_transport *tp)
{
	struct verbs *verbs = (struct verbs *)tp;

	rdma_destroy_event_channel(verbs->channel);
	verbs_devices_release();
	host_release(&verbs->host);
	free(verbs);
}

static const struct host_hooks hooks = {
	.harvest = verbs_harvest,
	.manage = manage,
	.arm = verbs_arm,
	.stop = verbs_ep_stop,
};

static const struct lnd_transport_ops ops = {
	HOST_OPS,
	.name = "verbs",
	.destroy = destroy,
	.rail_open = verbs_rail_open,
	.rail_query = verbs_rail_query,
	.rail_close = verbs_rail_close,
	.ep_open = verbs_ep_open,
	.connect = verbs_connect,
	.accept = verbs_accept,
	.reject = verbs_reject,
	.disconnect = verbs_disconnect,
	.ep_destroy = verbs_ep_destroy,
	.pause = verbs_pause,
	.mr_open = verbs_mr_open,
	.mr_close = verbs_mr_close,
	.key_open = verbs_key_open,
	.key_close = verbs_key_close,
	.expose = verbs_expose,
	.revoke = verbs_revoke,
	.recv = verbs_recv,
	.send = verbs_send,
	.probe = verbs_probe,
	.flush = verbs_flush,
};

static int explain_no_channel(int err, struct lnd_error *why)
{
	int count = 0;
	struct ibv_device **devices = ibv_get_device_list(&count);

	if (devices)
		ibv_free_device_list(devices);
	if (count == 0)
		return lnd_fail(
			why, -ENODEV,
			"this machine has no RDMA device that libibverbs can use; "
			"load the adapter's driver and ib_uverbs and install "
			"ibverbs-providers, or make a software one "
			"('rdma link add rxe0 type rxe netdev eth0'), or do without (--on ofi)");
	if (err == -EACCES)
		return lnd_fail(why, err,
				"no permission to open /dev/infiniband/rdma_cm; "
				"run as root, or install rdma-core for its udev rules");
	return lnd_fail(why, err == -ENOENT || err == -EPERM ? -ENODEV : err,
			"cannot open the RDMA connection manager (%s); run 'modprobe rdma_ucm', "
			"and in a container pass /dev/infiniband in",
			strerror(-err));
}

static int open_channel(struct verbs *verbs, struct lnd_error *why)
{
	int err = verbs_library_load(why);

	if (err)
		return err;
	/*
	 * Without it, a kernel that lacks copy-on-fork leaves the device with a child's pages. It
	 * fails if the program has registered memory already, and forks are then its own affair.
	 */
	ibv_fork_init();
	verbs->channel = rdma_create_event_channel();
	if (!verbs->channel)
		return explain_no_channel(verbs_errno(), why);
	err = host_watch(&verbs->host, &verbs->cm, verbs->channel->fd);
	if (!err)
		return 0;
	rdma_destroy_event_channel(verbs->channel);
	return lnd_fail(why, err, "cannot watch the RDMA connection manager: %s", strerror(-err));
}

int lnd_verbs_new(const struct lnd_verbs_opts *opts, struct lnd_transport **out,
		  struct lnd_error *why)
{
	struct lnd_verbs_opts mine;
	struct verbs *verbs;
	int err = opts_read(&mine, sizeof(mine), opts, why);

	if (err)
		return err;
	if (mine.sinks > LND_SINKS_REGISTERED)
		return lnd_fail(why, -EINVAL, "sinks is %zu, which is no enum lnd_sinks",
				mine.sinks);
	verbs = calloc(1, sizeof(*verbs));
	if (!verbs)
		return lnd_fail(why, -ENOMEM, "no memory for a transport");
	verbs->sinks = mine.sinks;
	TAILQ_INIT(&verbs->cqs);
	err = host_init(&verbs->host, &ops, &hooks, why);
	if (err)
		goto free_verbs;
	err = open_channel(verbs, why);
	if (err)
		goto release_host;
	verbs_devices_hold();
	*out = &verbs->host.tp;
	return 0;

release_host:
	host_release(&verbs->host);
free_verbs:
	free(verbs);
	return err;
}
