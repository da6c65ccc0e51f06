// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "lnd-core/src/base/opts.h"
#include "private.h"

#include <lnd/ofi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool manage(struct host *host)
{
	struct host_rail *base;

	if (host->alarm != LND_NEVER)
		ofi_watch_check((struct ofi *)host);
	TAILQ_FOREACH(base, &host->rails, link)
	{
		struct ofi_rail *rail = (struct ofi_rail *)base;

		if (rail->events.ready && !ofi_read_events(rail)) {
			/* It may have used the room for data. Let another rail go first next. */
			host_rails_rotate(host);
			return false;
		}
		rail->events.ready = false;
	}
	return true;
}

static int pause_ep(struct lnd_transport *tp, struct lnd_ep *ep, bool paused)
{
	(void)tp;
	(void)ep;
	(void)paused;
	return -EOPNOTSUPP;
}

static void destroy(struct lnd_transport *tp)
{
	struct ofi *ofi = (struct ofi *)tp;

	if (ofi->diag_fd >= 0)
		close(ofi->diag_fd);
	host_release(&ofi->host);
	free(ofi);
}

static const struct host_hooks hooks = {
	.harvest = ofi_harvest,
	.manage = manage,
	.arm = ofi_arm,
	.stop = ofi_ep_stop,
};

static const struct lnd_transport_ops ops = {
	HOST_OPS,
	.name = "ofi",
	.destroy = destroy,
	.rail_open = ofi_rail_open,
	.rail_query = ofi_rail_query,
	.rail_close = ofi_rail_close,
	.ep_open = ofi_ep_open,
	.connect = ofi_connect,
	.accept = ofi_accept,
	.reject = ofi_reject,
	.disconnect = ofi_disconnect,
	.ep_destroy = ofi_ep_destroy,
	.pause = pause_ep,
	.mr_open = ofi_mr_open,
	.mr_close = ofi_mr_close,
	.key_open = ofi_key_open,
	.key_close = ofi_key_close,
	.expose = ofi_expose,
	.revoke = ofi_revoke,
	.recv = ofi_recv,
	.send = ofi_send,
	.probe = ofi_probe,
	.flush = ofi_flush,
	.answers = ofi_answers,
};

static int choose_provider(const struct lnd_ofi_opts *opts, struct ofi_provider *provider,
			   struct lnd_error *why)
{
	struct lnd_ofi_opts mine;
	int err = opts_read(&mine, sizeof(mine), opts, why);

	if (!err)
		err = ofi_library_load(why);
	if (err)
		return err;
	snprintf(provider->name, sizeof(provider->name), "%s", mine.provider ?: "tcp");
	provider->version = mine.provider_version;
	provider->threads = mine.threads ?: 1;
	return ofi_provider_check(provider, why);
}

int lnd_ofi_new(const struct lnd_ofi_opts *opts, struct lnd_transport **out, struct lnd_error *why)
{
	struct ofi *ofi = calloc(1, sizeof(*ofi));
	int err;

	if (!ofi)
		return lnd_fail(why, -ENOMEM, "no memory for a transport");
	err = choose_provider(opts, &ofi->provider, why);
	if (!err)
		err = host_init(&ofi->host, &ops, &hooks, why);
	if (err) {
		free(ofi);
		return err;
	}
	TAILQ_INIT(&ofi->busy);
	ofi->diag_fd = ofi_diag_open();
	*out = &ofi->host.tp;
	return 0;
}
