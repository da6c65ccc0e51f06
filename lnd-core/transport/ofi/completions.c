// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The provider's completions, and the events that they become. */
#include "private.h"

#define READ_BATCH 64
/* A watched queue makes each arrival dearer, so a node that keeps polling stops watching. */
#define READS_UNTIL_UNWATCHED 1024

static void on_sent(struct ofi_ep *ep, uint64_t cookie)
{
	struct host_ring *sends = &ep->base.sends;
	uint32_t place = host_cookie_place(sends, cookie);
	const struct ofi_post *post = ofi_post_at(ep, sends->head + place);
	uint32_t count = 1;

	if (place >= host_ring_used(sends))
		return; /* a probe that the peer's kernel answered first */
	if (post->type == OFI_POST_SEND) {
		ep->out_in_use &= ~(1U << post->frame.index);
		count = post->frame.messages;
	} else if (post->type == OFI_POST_WRITE) {
		ep->writes--;
	}
	while (count--)
		host_ring_at(sends, sends->head + place + count)->done = true;
}

static void on_completion(struct host *host, const struct fi_cq_msg_entry *entry)
{
	uint64_t cookie = (uintptr_t)entry->op_context;
	struct ofi_ep *ep = (struct ofi_ep *)host_cookie_ep(host, cookie);

	if (unlikely(!ep))
		return;
	if (cookie & HOST_COOKIE_RECV)
		ep->in_len[ep->in_tail++ % OFI_FRAMES_IN] = MIN(entry->len, OFI_FRAME_BYTES);
	else
		on_sent(ep, cookie);
	ofi_mark_busy(ep);
}

static COLD void on_failure(struct ofi_rail *rail)
{
	struct fi_cq_err_entry error = { 0 };
	struct host_ep *ep;

	if (fi_cq_readerr(rail->cq, &error, 0) < 0)
		return;
	/* What caused a flush comes as a connection event, which must be told first. */
	rail->events.ready = true;
	atomic_store(&rail->ofi->host.attention, true);
	ep = host_cookie_ep(&rail->ofi->host, (uintptr_t)error.op_context);
	if (!ep || ep->ended || error.err == FI_ECANCELED)
		return;
	if (!((uintptr_t)error.op_context & HOST_COOKIE_RECV))
		ep->send_failure =
			error.err == FI_EACCES || error.err == FI_ETIMEDOUT ? -error.err : -EIO;
	host_ep_fail(ep, LND_TP_DISCONNECTED, 0);
}

/* Returns whether it emptied the queue. */
static bool read_cq(struct ofi_rail *rail)
{
	struct fi_cq_msg_entry done[READ_BATCH];
	ssize_t count = fi_cq_read(rail->cq, done, READ_BATCH);

	for (int i = 0; unlikely(count == -FI_EAVAIL) && i < READ_BATCH; i++) {
		on_failure(rail);
		count = fi_cq_read(rail->cq, done, READ_BATCH);
	}
	for (ssize_t i = 0; i < count; i++)
		on_completion(&rail->ofi->host, &done[i]);
	if (rail->completions_watched && ++rail->reads_awake == READS_UNTIL_UNWATCHED) {
		host_unwatch(&rail->ofi->host, &rail->completions);
		rail->completions_watched = false;
	}
	rail->completions.ready = count == READ_BATCH || count == -FI_EAVAIL;
	return !rail->completions.ready;
}

static bool has_room(const struct ofi_ep *ep)
{
	return host_room(ep->base.host) > HOST_ROOM_AFTER_HARVEST;
}

/* Returns false if it must wait for a receive, or cannot go on. */
static bool take_record(struct ofi_ep *ep)
{
	uint32_t index = ep->in_head % OFI_FRAMES_IN;
	const uint8_t *record = ep->frames->in[index] + ep->in_at;
	int len = ofi_record_read(record, ep->in_len[index] - ep->in_at);
	struct host_ring *recvs = &ep->base.recvs;

	if (len != OFI_PROBE) {
		const struct host_post *post = host_ring_at(recvs, recvs->head);

		if (host_ring_used(recvs) == 0)
			return false;
		if (unlikely(len < 0 || (uint32_t)len > post->len)) {
			host_ep_complete(&ep->base, recvs, -EIO, 0);
			ep->garbled = true;
			host_ep_fail(&ep->base, LND_TP_DISCONNECTED, 0);
			return false;
		}
		memcpy(post->buffer, record + OFI_RECORD_BYTES, (size_t)len);
		host_ep_complete(&ep->base, recvs, 0, (uint32_t)len);
		ep->in_at += (uint32_t)len;
	}
	ep->in_at += OFI_RECORD_BYTES;
	if (ep->in_at == ep->in_len[index]) {
		/* The newest waits for the next flush, to keep out of an answer's way. */
		ofi_frame_repost(ep);
		ep->owes_frame = true;
		ep->in_at = 0;
		ep->in_head++;
	}
	return true;
}

/* Returns false if the host's queue filled up first. */
static bool serve(struct ofi_ep *ep)
{
	struct host_ring *sends = &ep->base.sends;

	while (host_ring_used(sends) && host_ring_at(sends, sends->head)->done && has_room(ep))
		host_ep_complete(&ep->base, sends, 0, 0);
	while (ep->in_head != ep->in_tail && !ep->garbled && has_room(ep) && take_record(ep))
		continue;
	ofi_issue(ep);
	return has_room(ep);
}

bool ofi_harvest(struct host *host)
{
	struct ofi *ofi = (struct ofi *)host;
	struct host_rail *base;
	struct ofi_ep *next;
	bool quiet = true;

	TAILQ_FOREACH(base, &host->rails, link)
	{
		struct ofi_rail *rail = (struct ofi_rail *)base;

		if (rail->endpoints || rail->completions.ready)
			quiet &= read_cq(rail);
	}
	for (struct ofi_ep *ep = TAILQ_FIRST(&ofi->busy); ep; ep = next) {
		bool finished = serve(ep);

		next = TAILQ_NEXT(ep, busy_link);
		if (!finished) { /* go to the back of the line */
			ofi_unmark_busy(ep);
			ofi_mark_busy(ep);
			return false;
		}
		if (!ep->refused)
			ofi_unmark_busy(ep);
	}
	return quiet;
}

static bool may_wait(struct ofi_rail *rail, struct fid *queue, struct host_source *source)
{
	errno = 0; /* see read_event() */
	source->ready |= fi_trywait(rail->domain->fabric->fid, &queue, 1) == -FI_EAGAIN;
	return !source->ready;
}

static bool watch_completions(struct ofi_rail *rail)
{
	rail->reads_awake = 0;
	if (!rail->completions_watched)
		rail->completions_watched =
			!host_watch(&rail->ofi->host, &rail->completions, rail->completions.fd);
	return rail->completions_watched;
}

bool ofi_arm(struct host *host, uint64_t *deadline)
{
	struct ofi *ofi = (struct ofi *)host;
	struct host_rail *base;
	struct ofi_ep *ep;

	TAILQ_FOREACH(ep, &ofi->busy, busy_link)
	{
		if (!ep->refused || ep->in_head != ep->in_tail)
			return false;
		/* The provider need not signal that it has room again. */
		*deadline = MIN(*deadline, host_now(&host->tp) + LND_MSEC);
	}
	TAILQ_FOREACH(base, &ofi->host.rails, link)
	{
		struct ofi_rail *rail = (struct ofi_rail *)base;

		if (!may_wait(rail, &rail->eq->fid, &rail->events)) {
			atomic_store(&ofi->host.attention, true);
			return false;
		}
		if (!watch_completions(rail))
			*deadline = MIN(*deadline, host_now(&host->tp) + LND_MSEC);
		if (!may_wait(rail, &rail->cq->fid, &rail->completions))
			return false;
	}
	return true;
}
