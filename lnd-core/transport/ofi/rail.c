// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A rail: its domain, its two queues and its listener. */
#include "private.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_AUTH_KEY 1024

struct fi_info *ofi_rail_info(struct ofi_rail *rail, uint16_t port)
{
	((struct sockaddr_in *)rail->info->src_addr)->sin_port = htons(port);
	return rail->info;
}

static int find_domain(struct ofi_rail *rail, const struct lnd_rail_req *req, struct lnd_error *why)
{
	struct ofi_want want = { .provider = &rail->ofi->provider,
				 .rail = req,
				 .interface = rail->base.net.index };
	int err = ofi_provider_ask(want.provider, req, NULL, NULL, &want.info);

	if (!err)
		rail->info = want.info;
	if (err == -ENODATA || (!err && want.info->src_addrlen != sizeof(struct sockaddr_in)))
		return lnd_fail(why, -ENODEV,
				"the libfabric provider '%s' does not serve %s on %s%s; "
				"'fi_info -p %s' lists what it does",
				want.provider->name, lnd_nid_str(req->nid).text,
				rail->base.net.netdev, req->auth_key_len ? " with that key" : "",
				want.provider->name);
	if (err)
		return lnd_fail(why, err, "cannot ask libfabric about %s: %s",
				lnd_nid_str(req->nid).text, strerror(-err));
	return ofi_domain_get(&want, &rail->domain, why);
}

static int watch_queue(struct ofi_rail *rail, struct fid *queue, struct host_source *source)
{
	int fd;
	int err = fi_control(queue, FI_GETWAIT, &fd);

	return err ? err : host_watch(&rail->ofi->host, source, fd);
}

static int open_queues(struct ofi_rail *rail, const struct lnd_rail_req *req, struct lnd_error *why)
{
	struct fi_eq_attr eq_attr = { .wait_obj = FI_WAIT_FD };
	struct fi_cq_attr cq_attr = { .size = MIN(MAX(4 * (size_t)req->credits, 1024), 16384),
				      .format = FI_CQ_FORMAT_MSG,
				      .wait_obj = FI_WAIT_FD };
	struct fid_eq *eq;
	struct fid_cq *cq;
	int err = fi_eq_open(rail->domain->fabric->fid, &eq_attr, &eq, NULL);

	if (!err) {
		rail->eq = eq;
		err = watch_queue(rail, &eq->fid, &rail->events);
	}
	if (!err)
		err = fi_cq_open(rail->domain->fid, &cq_attr, &cq, NULL);
	if (!err) {
		rail->cq = cq;
		err = watch_queue(rail, &cq->fid, &rail->completions);
		rail->completions_watched = !err;
	}
	if (!err)
		return 0;
	return lnd_fail(why, ofi_errno(err), "cannot open libfabric's queues for %s: %s",
			lnd_nid_str(req->nid).text, ofi_library.strerror(-err));
}

static int start_listening(struct ofi_rail *rail)
{
	int err = fi_passive_ep(rail->domain->fabric->fid, ofi_rail_info(rail, rail->base.service),
				&rail->listener, NULL);

	if (err)
		return ofi_errno(err);
	err = fi_pep_bind(rail->listener, &rail->eq->fid, 0);
	if (!err)
		err = fi_listen(rail->listener);
	if (err)
		fi_close(&rail->listener->fid);
	rail->base.listening = !err;
	return ofi_errno(err);
}

/* Undo as much as was done. */
static void rail_free(struct ofi_rail *rail, bool broken)
{
	ofi_reject_all(rail);
	if (rail->base.listening) {
		struct host_rail *heir = host_rail_twin(&rail->base, false);

		fi_close(&rail->listener->fid);
		if (heir)
			start_listening((struct ofi_rail *)heir);
	}
	if (rail->cq) {
		host_unwatch(&rail->ofi->host, &rail->completions);
		fi_close(&rail->cq->fid);
	}
	if (rail->eq) {
		host_unwatch(&rail->ofi->host, &rail->events);
		fi_close(&rail->eq->fid);
	}
	if (rail->domain)
		ofi_domain_put(rail->domain, broken);
	if (rail->info)
		ofi_library.freeinfo(rail->info);
	host_rail_close(&rail->base);
	free(rail);
}

static int rail_fill(struct ofi_rail *rail, const struct lnd_rail_req *req, struct lnd_error *why)
{
	int err = find_domain(rail, req, why);

	if (!err)
		err = open_queues(rail, req, why);
	if (err || !rail->base.wants_requests || host_rail_twin(&rail->base, true))
		return err;
	err = start_listening(rail);
	return err ? host_listen_failed(&rail->base, err, why) : 0;
}

int ofi_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		  struct lnd_rail **out, struct lnd_error *why)
{
	struct ofi *ofi = (struct ofi *)tp;
	struct ofi_rail *rail;
	char space[16];
	int err;

	if (req->auth_key_len > MAX_AUTH_KEY || (req->auth_key_len && !req->auth_key))
		return lnd_fail(why, -EINVAL, "an authorization key must be 1 to %d bytes",
				MAX_AUTH_KEY);
	rail = calloc(1, sizeof(*rail));
	if (!rail)
		return lnd_fail(why, -ENOMEM, "no memory for a rail");
	/* Nodes on different ports never meet. */
	snprintf(space, sizeof(space), "ofi:%u", req->service);
	err = host_rail_open(&ofi->host, &rail->base, req, listen, space, why);
	if (err) {
		free(rail);
		return err;
	}
	rail->ofi = ofi;
	rail->events.fd = -1;
	rail->completions.fd = -1;
	rail->next_port = (uint16_t)host_random(tp);
	err = rail_fill(rail, req, why);
	if (err)
		rail_free(rail, false);
	else
		*out = (struct lnd_rail *)rail;
	return err;
}

void ofi_rail_close(struct lnd_transport *tp, struct lnd_rail *rail, bool broken)
{
	(void)tp;
	rail_free((struct ofi_rail *)rail, broken);
}

/* Each loopback address stands for a device of its own, so that a fault can hit one rail. */
int ofi_rail_query(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_rail_state *state)
{
	const struct host_rail *rail = (struct host_rail *)handle;
	struct sockaddr_in addr = host_sockaddr(rail->nid, 0);
	char dotted[INET_ADDRSTRLEN];
	int err = host_rail_query(rail, state);

	(void)tp;
	if (rail->net.loopback)
		snprintf(state->device, sizeof(state->device), "%s-%s", rail->net.netdev,
			 inet_ntop(AF_INET, &addr.sin_addr, dotted, sizeof(dotted)));
	else
		snprintf(state->device, sizeof(state->device), "%s", rail->net.netdev);
	state->port = 1;
	state->port_active = true;
	return err;
}
