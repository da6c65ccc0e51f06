// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Completion queues. A rail's endpoints share them, and each new one is as large
 * as the rail's others together, so a poll visits few however many peers there are.
 */
#include "private.h"

#include <stdlib.h>

#define FIRST_CQ_ENTRIES 2047U
#define POLL_BATCH	 32

static int cq_open(struct verbs_rail *rail, uint32_t least, uint32_t wanted, struct verbs_cq **out)
{
	struct verbs_cq *cq = calloc(1, sizeof(*cq));
	struct ibv_context *context = rail->id->verbs;
	int vector;

	if (!cq)
		return -ENOMEM;
	cq->serial = ++rail->verbs->cq_serial;
	cq->rail = rail;
	vector = (int)(host_random(&rail->verbs->host.tp) % MAX(context->num_comp_vectors, 1));
	cq->cq = ibv_create_cq(context, (int)wanted, &cq->serial, rail->inbox.channel, vector);
	if (!cq->cq) /* the locked-memory limit may still allow a small one */
		cq->cq = ibv_create_cq(context, (int)least, &cq->serial, rail->inbox.channel, 0);
	if (!cq->cq) {
		int err = verbs_errno();

		free(cq);
		return err == -EINVAL ? -E2BIG : err;
	}
	TAILQ_INSERT_TAIL(&rail->verbs->cqs, cq, link);
	*out = cq;
	return 0;
}

int verbs_cq_reserve(struct verbs_rail *rail, uint32_t entries, struct verbs_cq **out)
{
	uint32_t most = (uint32_t)rail->domain->limits.max_cqe;
	uint64_t total = 0;
	struct verbs_cq *cq;

	if (entries > most)
		return -E2BIG;
	TAILQ_FOREACH(cq, &rail->verbs->cqs, link)
	{
		if (cq->rail != rail || cq->broken)
			continue;
		if (cq->reserved + cq->stale + entries <= (uint32_t)cq->cq->cqe)
			break;
		total += (uint64_t)cq->cq->cqe;
	}
	if (!cq) {
		uint64_t wanted = MAX(MAX(total, entries), FIRST_CQ_ENTRIES);
		int err = cq_open(rail, entries, (uint32_t)MIN(wanted, most), &cq);

		if (err)
			return err;
	}
	cq->reserved += entries;
	*out = cq;
	return 0;
}

void verbs_cq_release(struct verbs_cq *cq, uint32_t entries)
{
	cq->reserved -= entries;
	cq->stale += entries;
	if (cq->reserved)
		return;
	TAILQ_REMOVE(&cq->rail->verbs->cqs, cq, link);
	ibv_destroy_cq(cq->cq);
	free(cq);
}

void verbs_cq_failed(struct verbs *verbs, uint64_t serial)
{
	for (uint32_t i = 0; i < verbs->host.slot_count; i++) {
		struct verbs_ep *ep = (struct verbs_ep *)verbs->host.slots[i].ep;

		if (ep && ep->cq && ep->cq->serial == serial) {
			ep->cq->broken = true;
			ep->base.send_failure = -EIO;
			host_ep_end(&ep->base);
		}
	}
}

static int errno_of(enum ibv_wc_status status)
{
	switch (status) {
	case IBV_WC_RETRY_EXC_ERR:
	case IBV_WC_RESP_TIMEOUT_ERR:
		return -ETIMEDOUT;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return -ENOBUFS;
	case IBV_WC_REM_ACCESS_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
	case IBV_WC_LOC_PROT_ERR:
		return -EACCES;
	default:
		return -EIO;
	}
}

/* A request completes only after all those before it, signalled or not. */
static void complete_sends(struct host_ep *ep, uint32_t count)
{
	while (count--) {
		const struct host_post *post = host_ring_at(&ep->sends, ep->sends.head);

		if (post->kind == LND_TP_REVOKED)
			verbs_key_revoked(post->buffer);
		host_ep_complete(ep, &ep->sends, 0, 0);
	}
}

/* Flushes are left to host_settle(), so that the failure that caused them is seen first. */
static COLD void on_failure(struct host_ep *ep, const struct ibv_wc *wc)
{
	uint32_t place = host_cookie_place(&ep->sends, wc->wr_id);

	host_ep_end(ep);
	if (wc->status == IBV_WC_WR_FLUSH_ERR)
		return;
	if (wc->wr_id & HOST_COOKIE_RECV) {
		if (host_ring_used(&ep->recvs))
			host_ep_complete(ep, &ep->recvs, errno_of(wc->status), 0);
	} else if (!ep->send_failure) {
		if (place < VERBS_SIGNAL_EVERY && place <= host_ring_used(&ep->sends))
			complete_sends(ep, place);
		ep->send_failure = errno_of(wc->status);
	}
}

static void on_completion(struct host *host, const struct ibv_wc *wc)
{
	struct host_ep *ep = host_cookie_ep(host, wc->wr_id);

	if (unlikely(!ep))
		return;
	if (unlikely(wc->status != IBV_WC_SUCCESS)) {
		on_failure(ep, wc);
	} else if (wc->wr_id & HOST_COOKIE_RECV) {
		host_ep_complete(ep, &ep->recvs, 0, wc->byte_len);
	} else {
		uint32_t place = host_cookie_place(&ep->sends, wc->wr_id);

		/* Only an overrun, which loses completions, breaks this. */
		if (likely(place < MIN(VERBS_SIGNAL_EVERY, host_ring_used(&ep->sends))))
			complete_sends(ep, place + 1);
		else
			host_ep_end(ep);
	}
}

/* Returns whether it emptied the queue. */
static bool poll_cq(struct verbs *verbs, struct verbs_cq *cq)
{
	struct ibv_wc done[POLL_BATCH];
	int count = cq->broken ? 0 : ibv_poll_cq(cq->cq, POLL_BATCH, done);

	if (unlikely(count < 0))
		verbs_cq_failed(verbs, cq->serial);
	for (int i = 0; i < count; i++)
		on_completion(&verbs->host, &done[i]);
	if (count == POLL_BATCH)
		return false;
	cq->stale = 0;
	return true;
}

bool verbs_harvest(struct host *host)
{
	struct verbs *verbs = (struct verbs *)host;
	struct verbs_cq *cq;
	bool quiet = true;

	TAILQ_FOREACH(cq, &verbs->cqs, link)
	{
		if (host_room(host) < HOST_ROOM_AFTER_HARVEST + POLL_BATCH * VERBS_SIGNAL_EVERY) {
			/* Take turns at going first. */
			cq = TAILQ_FIRST(&verbs->cqs);
			TAILQ_REMOVE(&verbs->cqs, cq, link);
			TAILQ_INSERT_TAIL(&verbs->cqs, cq, link);
			return false;
		}
		quiet &= poll_cq(verbs, cq);
	}
	return quiet;
}

/* This waits until the node is about to sleep again, to keep it out of an answer's way. */
static void take_notification(struct verbs_rail *rail)
{
	struct ibv_cq *notified;
	void *serial;

	rail->completions.ready = false;
	if (ibv_get_cq_event(rail->inbox.channel, &notified, &serial) == 0) {
		OWNER(serial, struct verbs_cq, serial)->armed = false;
		ibv_ack_cq_events(notified, 1);
	} else if (errno != EAGAIN && errno != EINTR) {
		host_unwatch(&rail->verbs->host, &rail->completions); /* revoked by the driver */
	}
}

bool verbs_arm(struct host *host, uint64_t *deadline)
{
	struct verbs *verbs = (struct verbs *)host;
	struct host_rail *rail;
	struct verbs_cq *cq;

	(void)deadline;
	TAILQ_FOREACH(rail, &host->rails, link)
	if (((struct verbs_rail *)rail)->completions.ready)
		take_notification((struct verbs_rail *)rail);
	TAILQ_FOREACH(cq, &verbs->cqs, link)
	{
		if (!cq->armed && ibv_req_notify_cq(cq->cq, 0))
			verbs_cq_failed(verbs, cq->serial);
		cq->armed = true;
	}
	/* What completed before a queue was armed will raise no notification. */
	return verbs_harvest(host);
}
