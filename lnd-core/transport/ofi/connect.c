// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Endpoints and connection events. */
#include "private.h"

#include <lnd/wire.h>
#include <stdlib.h>

#define MAX_DATA 256
/* A reject and a missing listener give the same error, so a reject's data starts with this. */
#define REJECT_MARK 0x6f
#define PORT_TRIES  16
/* Events of one rail in one poll. */
#define EVENT_BUDGET 16

union cm_event {
	struct fi_eq_cm_entry entry;
	uint8_t room[sizeof(struct fi_eq_cm_entry) + MAX_DATA];
};

static void refuse(struct ofi_request *request, const void *data, size_t len)
{
	uint8_t marked[MAX_DATA] = { REJECT_MARK };

	len = MIN(len, sizeof(marked) - 1);
	if (len)
		memcpy(marked + 1, data, len);
	fi_reject(request->listener->listener, request->info->handle, marked, len + 1);
	ofi_library.freeinfo(request->info);
	request->info = NULL;
}

void ofi_reject(struct lnd_transport *tp, struct lnd_request *request, const void *data, size_t len)
{
	refuse((struct ofi_request *)request, data, len);
	host_forget((struct host *)tp, request);
}

int ofi_ep_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_request *handle,
		const struct lnd_ep_req *req, struct lnd_ep **out)
{
	struct ofi_request *request = (struct ofi_request *)handle;
	struct ofi_ep *ep = calloc(1, sizeof(*ep));
	int err = ep ? host_ep_init((struct host *)tp, &ep->base, req) : -ENOMEM;

	if (err) {
		free(ep);
		return err;
	}
	ep->rail = (struct ofi_rail *)rail;
	ep->rail->endpoints++;
	ep->privileged = req->privileged_port;
	ofi_watch_init(ep, req);
	ep->posts = malloc((ep->base.sends.mask + 1) * sizeof(*ep->posts));
	ep->frames = host_alloc(tp, sizeof(*ep->frames));
	err = ep->posts && ep->frames ?
		      ofi_mr_init(ep->rail, ep->frames, sizeof(*ep->frames), true, &ep->frames_mr) :
		      -ENOMEM;
	if (err) {
		ofi_ep_destroy(tp, (struct lnd_ep *)ep);
		return err;
	}
	memset(ep->frames->probe, (uint8_t)OFI_PROBE, sizeof(ep->frames->probe));
	if (request) {
		ep->request = *request;
		request->info = NULL;
	}
	*out = (struct lnd_ep *)ep;
	return 0;
}

static void close_fid(struct ofi_ep *ep)
{
	if (ep->fid)
		fi_close(&ep->fid->fid);
	ep->fid = NULL;
}

/* It may fail with the provider's endpoint open. */
static int open_fid(struct ofi_ep *ep, struct fi_info *info)
{
	const struct ofi_rail *rail = ep->rail;
	struct fid_ep *fid;
	int err = fi_endpoint(rail->domain->fid, info, &fid, ep);

	if (err)
		return ofi_errno(err);
	ep->fid = fid;
	err = fi_ep_bind(fid, &rail->eq->fid, 0);
	if (!err)
		err = fi_ep_bind(fid, &rail->cq->fid, FI_TRANSMIT | FI_RECV);
	if (!err)
		err = fi_enable(fid);
	for (uint32_t i = 0; i < OFI_FRAMES_IN && !err; i++)
		err = ofi_frame_post(ep, i);
	return ofi_errno(err);
}

/*
 * The verbs provider takes a byte less than a CONNREQ or CONNACK. Those end in a zero in either
 * byte order, so it is left off, and read_event() puts it back.
 */
static size_t fitted_len(const struct ofi_ep *ep, const uint8_t *data, size_t len)
{
	size_t most = len, size = sizeof(most);

	fi_getopt(&ep->fid->fid, FI_OPT_ENDPOINT, FI_OPT_CM_DATA_SIZE, &most, &size);
	return len == LND_CONN_MSG_LEN && most == len - 1 && !data[most] ? most : len;
}

/* The verbs provider resolves the peer's address as the endpoint opens, so lend it that. */
static int open_fid_towards(struct ofi_ep *ep, uint16_t port, struct sockaddr_in *to)
{
	struct fi_info *info = ofi_rail_info(ep->rail, port);
	void *its_addr = info->dest_addr;
	size_t its_len = info->dest_addrlen;
	int err;

	info->dest_addr = to;
	info->dest_addrlen = sizeof(*to);
	err = open_fid(ep, info);
	info->dest_addr = its_addr;
	info->dest_addrlen = its_len;
	return err;
}

static int dial_from(struct ofi_ep *ep, uint16_t port, lnd_nid_t peer, const void *data, size_t len)
{
	struct sockaddr_in to = host_sockaddr(peer, ep->rail->base.service);
	int err = open_fid_towards(ep, port, &to);

	if (!err)
		err = ofi_errno(fi_connect(ep->fid, &to, data, fitted_len(ep, data, len)));
	if (err)
		close_fid(ep);
	return err;
}

/* Returns -EAGAIN if no port under 1024 is to be had. */
static int dial_privileged(struct ofi_ep *ep, lnd_nid_t peer, const void *data, size_t len)
{
	struct ofi_rail *rail = ep->rail;

	for (int i = 0; i < PORT_TRIES && !rail->base.unprivileged; i++) {
		uint16_t port = IPPORT_RESERVED / 2 + rail->next_port++ % (IPPORT_RESERVED / 2);
		int err = port == rail->base.service ? -EADDRINUSE :
						       dial_from(ep, port, peer, data, len);

		rail->base.unprivileged = err == -EACCES;
		if (err != -EACCES && err != -EADDRINUSE && err != -EADDRNOTAVAIL)
			return err;
	}
	return -EAGAIN;
}

static enum lnd_tp_kind kind_of_failure(int err)
{
	switch (err) {
	case -ENETUNREACH:
	case -EHOSTUNREACH:
	case -EADDRNOTAVAIL:
		return LND_TP_ADDR_ERROR;
	case -ETIMEDOUT:
		return LND_TP_UNREACHABLE;
	default:
		return LND_TP_CONNECT_ERROR;
	}
}

int ofi_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		size_t len)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;
	int err = ep->privileged ? dial_privileged(ep, peer, data, len) : -EAGAIN;

	(void)tp;
	if (err == -EAGAIN)
		err = dial_from(ep, 0, peer, data, len);
	if (err)
		host_ep_fail(&ep->base, kind_of_failure(err), err);
	return 0;
}

int ofi_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;
	int err;

	(void)tp;
	if (!ep->request.info)
		return -ECONNABORTED;
	err = open_fid(ep, ep->request.info);
	if (!err)
		err = ofi_errno(fi_accept(ep->fid, data, fitted_len(ep, data, len)));
	if (err) {
		refuse(&ep->request, NULL, 0);
		close_fid(ep);
		return err;
	}
	ofi_library.freeinfo(ep->request.info);
	ep->request.info = NULL;
	return 0;
}

void ofi_disconnect(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;

	(void)tp;
	ofi_issue(ep);
	host_ep_disconnect(&ep->base);
}

void ofi_ep_stop(struct host_ep *base)
{
	struct ofi_ep *ep = (struct ofi_ep *)base;

	if (ep->request.info)
		refuse(&ep->request, NULL, 0);
	if (ep->connected)
		fi_shutdown(ep->fid, 0);
	close_fid(ep);
	ofi_unmark_busy(ep);
	ofi_watch_stop(ep);
}

void ofi_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;

	(void)tp;
	host_ep_release(&ep->base);
	ofi_mr_release(&ep->frames_mr);
	ep->rail->endpoints--;
	free(ep->frames);
	free(ep->posts);
	free(ep);
}

/* Returns its data's length, -FI_EAVAIL, or another error if there is none. */
static ssize_t read_event(struct ofi_rail *rail, uint32_t *type, union cm_event *event)
{
	ssize_t got;

	errno = 0; /* when a peer hangs up in the handshake, tcp reports whatever errno holds */
	got = fi_eq_read(rail->eq, type, event, sizeof(*event), 0);
	if (got < 0)
		return got;
	got = MAX(got - (ssize_t)sizeof(event->entry), 0);
	if (got == LND_CONN_MSG_LEN - 1) /* see fitted_len() */
		event->entry.data[got++] = 0;
	return got;
}

void ofi_reject_all(struct ofi_rail *rail)
{
	struct ofi *ofi = rail->ofi;
	union cm_event event;
	uint32_t type;

	if (ofi->request.info && (ofi->request.listener == rail || ofi->request.rail == rail))
		ofi_reject(&ofi->host.tp, (struct lnd_request *)&ofi->request, NULL, 0);
	if (!rail->base.listening)
		return;
	for (uint32_t i = 0; i < ofi->host.slot_count; i++) {
		struct ofi_ep *ep = (struct ofi_ep *)ofi->host.slots[i].ep;

		if (ep && ep->request.info && ep->request.listener == rail)
			refuse(&ep->request, NULL, 0);
	}
	/* Twice over, since a provider may take one read to accept and another to hear. */
	for (int empty = 0, i = 0; empty < 2 && i < SOMAXCONN; i++) {
		if (read_event(rail, &type, &event) < 0)
			empty++;
		else if (type == FI_CONNREQ)
			refuse(&(struct ofi_request){ event.entry.info, rail, rail }, NULL, 0);
	}
}

static void on_request(struct ofi_rail *listener, const union cm_event *event, size_t len)
{
	struct ofi *ofi = listener->ofi;
	struct fi_info *info = event->entry.info;
	struct host_rail *rail = host_rail_addressed(&listener->base, event->entry.data, len);
	struct lnd_tp_event *ev;

	if (ofi->request.info)
		refuse(&ofi->request, NULL, 0);
	ofi->request = (struct ofi_request){ info, listener, (struct ofi_rail *)rail };
	ev = host_emit(&ofi->host, &ofi->request, rail->owner, LND_TP_REQUEST);
	ev->request = (struct lnd_request *)&ofi->request;
	if (info->dest_addr && info->dest_addrlen >= sizeof(struct sockaddr_in)) {
		const struct sockaddr_in *from = info->dest_addr;

		ev->peer_addr = ntohl(from->sin_addr.s_addr);
		ev->peer_port = ntohs(from->sin_port);
	}
	host_attach(&ofi->host, ev, event->entry.data, len);
}

static void on_connected(struct ofi_ep *ep, const union cm_event *event, size_t len)
{
	ep->connected = true;
	host_attach(ep->base.host, host_ep_emit(&ep->base, LND_TP_ESTABLISHED), event->entry.data,
		    len);
	ofi_mark_busy(ep);
}

static void on_refused(struct ofi_ep *ep, const uint8_t *data, size_t len)
{
	struct lnd_tp_event *ev = host_ep_emit(&ep->base, LND_TP_REJECTED);
	bool marked = data && len && data[0] == REJECT_MARK;

	ev->code = marked ? HOST_REJECT_CONSUMER : HOST_REJECT_NO_LISTENER;
	if (marked)
		host_attach(ep->base.host, ev, data + 1, len - 1);
	host_ep_end(&ep->base);
}

static void on_error(struct ofi_rail *rail)
{
	uint8_t data[MAX_DATA];
	struct fi_eq_err_entry error = { .err_data = data, .err_data_size = sizeof(data) };
	struct ofi_ep *ep;
	int err;

	if (fi_eq_readerr(rail->eq, &error, 0) < 0 || !error.fid ||
	    error.fid->fclass != FI_CLASS_EP)
		return;
	ep = error.fid->context;
	err = ofi_errno(-abs(error.err)) ?: -EIO;
	if (ep->connected)
		host_ep_fail(&ep->base, LND_TP_DISCONNECTED, 0);
	else if (err == -ECONNREFUSED)
		on_refused(ep, error.err_data, error.err_data_size);
	else
		host_ep_fail(&ep->base, kind_of_failure(err), err);
}

bool ofi_read_events(struct ofi_rail *rail)
{
	for (int i = 0; i < EVENT_BUDGET && host_room(&rail->ofi->host); i++) {
		union cm_event event;
		uint32_t type;
		ssize_t len = read_event(rail, &type, &event);

		if (len == -FI_EAVAIL)
			on_error(rail);
		else if (len < 0)
			return true;
		else if (type == FI_CONNREQ)
			on_request(rail, &event, (size_t)len);
		else if (type == FI_CONNECTED)
			on_connected(event.entry.fid->context, &event, (size_t)len);
		else if (type == FI_SHUTDOWN)
			host_ep_fail(event.entry.fid->context, LND_TP_DISCONNECTED, 0);
		if (len < 0 || type != FI_SHUTDOWN)
			break; /* it may have taken the host's room for data */
	}
	return false;
}
