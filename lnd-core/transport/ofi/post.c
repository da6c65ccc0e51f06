// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Posts wait in the endpoint's rings; sends go to the provider in order, as it has room. */
#include "private.h"

_Static_assert(sizeof(void *) == sizeof(uint64_t), "a cookie must fit an operation's context");

static void *context_of(const struct ofi_ep *ep, uint64_t bits)
{
	return (void *)(uintptr_t)(ep->base.handle | bits);
}

void ofi_mark_busy(struct ofi_ep *ep)
{
	if (!ep->is_busy)
		TAILQ_INSERT_TAIL(&ep->rail->ofi->busy, ep, busy_link);
	ep->is_busy = true;
}

void ofi_unmark_busy(struct ofi_ep *ep)
{
	if (ep->is_busy)
		TAILQ_REMOVE(&ep->rail->ofi->busy, ep, busy_link);
	ep->is_busy = false;
}

static int posted(struct ofi_ep *ep)
{
	if (unlikely(ep->base.ended))
		host_ep_end(&ep->base);
	if (likely(!ep->base.stopped))
		ofi_mark_busy(ep);
	return 0;
}

int ofi_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	     struct lnd_mr *mr, void *tag)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;

	(void)tp;
	(void)mr;
	if (unlikely(host_ring_room(&ep->base.recvs) == 0))
		return -ENOSPC;
	host_ring_push(&ep->base.recvs, LND_TP_RECEIVED, tag, buffer, (uint32_t)len);
	return posted(ep);
}

int ofi_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;
	struct host_ring *sends = &ep->base.sends;

	(void)tp;
	if (unlikely(send->len > OFI_MAX_MESSAGE))
		return -EMSGSIZE;
	if (unlikely(host_ring_room(sends) <= send->write_count))
		return -ENOSPC;
	for (uint32_t i = 0; i < send->write_count; i++) {
		*ofi_post_at(ep, sends->tail) = (struct ofi_post){
			.type = OFI_POST_WRITE,
			.write = { .key = send->write_key,
				   .to = send->writes[i].to,
				   .desc = ((const struct ofi_mr *)send->write_mr)->desc },
		};
		host_ring_push(sends, HOST_UNREPORTED, NULL, send->writes[i].from,
			       send->writes[i].len);
	}
	ofi_post_at(ep, sends->tail)->type = OFI_POST_SEND;
	host_ring_push(sends, LND_TP_SENT, send->tag, send->msg, send->len);
	return posted(ep);
}

int ofi_probe(struct lnd_transport *tp, struct lnd_ep *handle, void *tag)
{
	struct ofi_ep *ep = (struct ofi_ep *)handle;

	(void)tp;
	if (host_ring_room(&ep->base.sends) == 0)
		return -ENOSPC;
	ofi_post_at(ep, ep->base.sends.tail)->type = OFI_POST_PROBE;
	host_ring_push(&ep->base.sends, LND_TP_SENT, tag, NULL, 0);
	return posted(ep);
}

int ofi_frame_post(struct ofi_ep *ep, uint32_t index)
{
	return (int)fi_recv(ep->fid, ep->frames->in[index], OFI_FRAME_BYTES, ep->frames_mr.desc,
			    FI_ADDR_UNSPEC, context_of(ep, HOST_COOKIE_RECV | index));
}

void ofi_frame_repost(struct ofi_ep *ep)
{
	if (ep->owes_frame && !ep->base.ended &&
	    unlikely(ofi_frame_post(ep, (ep->in_head - 1) % OFI_FRAMES_IN)))
		host_ep_fail(&ep->base, LND_TP_DISCONNECTED, 0);
	ep->owes_frame = false;
}

static ssize_t send_frame(struct ofi_ep *ep, void *frame, size_t len, uint64_t completion)
{
	struct iovec iov = { frame, len };
	struct fi_msg msg = { .msg_iov = &iov,
			      .desc = &ep->frames_mr.desc,
			      .iov_count = 1,
			      .context = context_of(ep, ep->issued & HOST_COOKIE_NUMBER) };

	return fi_sendmsg(ep->fid, &msg, FI_COMPLETION | completion);
}

/* Otherwise a send must wait until the writes before it have landed. */
static bool sends_follow_writes(const struct ofi_ep *ep)
{
	return ep->rail->info->tx_attr->msg_order & FI_ORDER_SAW;
}

/* Each of these returns how many posts it issued, 0 to await a completion, or an error. */
static ssize_t issue_write(struct ofi_ep *ep)
{
	const struct host_post *post = host_ring_at(&ep->base.sends, ep->issued);
	struct ofi_post *more = ofi_post_at(ep, ep->issued);
	struct fi_rma_iov to = ofi_rma_target(ep->rail, more->write.to, more->write.key, post->len);
	struct iovec from = { post->buffer, post->len };
	struct fi_msg_rma msg = { .msg_iov = &from,
				  .desc = &more->write.desc,
				  .iov_count = 1,
				  .rma_iov = &to,
				  .rma_iov_count = 1,
				  .context = context_of(ep, ep->issued & HOST_COOKIE_NUMBER) };
	uint64_t completion = sends_follow_writes(ep) ? FI_INJECT_COMPLETE : FI_DELIVERY_COMPLETE;
	ssize_t err = fi_writemsg(ep->fid, &msg, FI_COMPLETION | completion);

	if (err)
		return err;
	ep->writes++;
	return 1;
}

static ssize_t issue_probe(struct ofi_ep *ep)
{
	return send_frame(ep, ep->frames->probe, OFI_RECORD_BYTES, FI_TRANSMIT_COMPLETE) ?: 1;
}

static ssize_t issue_messages(struct ofi_ep *ep)
{
	const struct host_ring *sends = &ep->base.sends;
	uint32_t index = (uint32_t)__builtin_ctz(~ep->out_in_use);
	struct ofi_post *first = ofi_post_at(ep, ep->issued);
	uint32_t next = ep->issued, used = 0;
	ssize_t err;

	if (index == OFI_FRAMES_OUT || (ep->writes && !sends_follow_writes(ep)))
		return 0;
	for (; next != sends->tail && ofi_post_at(ep, next)->type == OFI_POST_SEND; next++) {
		const struct host_post *post = host_ring_at(sends, next);

		if (used + OFI_RECORD_BYTES + post->len > OFI_FRAME_BYTES)
			break;
		used += ofi_record_write(ep->frames->out[index] + used, post->buffer, post->len);
	}
	err = send_frame(ep, ep->frames->out[index], used, FI_INJECT_COMPLETE);
	if (err)
		return err;
	ep->out_in_use |= 1U << index;
	first->frame.index = index;
	first->frame.messages = next - ep->issued;
	return first->frame.messages;
}

static ssize_t issue_next(struct ofi_ep *ep)
{
	switch (ofi_post_at(ep, ep->issued)->type) {
	case OFI_POST_SEND:
		return issue_messages(ep);
	case OFI_POST_WRITE:
		return issue_write(ep);
	default:
		return issue_probe(ep);
	}
}

void ofi_issue(struct ofi_ep *ep)
{
	ssize_t count = 0;

	if (ep->issued != ep->base.sends.tail && ep->connected && !ep->base.ended) {
		do {
			count = issue_next(ep);
			ep->issued += (uint32_t)MAX(count, 0);
		} while (count > 0 && ep->issued != ep->base.sends.tail);
		if (!ep->watch.on)
			ofi_watch_start(ep);
	}
	ep->refused = count == -FI_EAGAIN;
	if (unlikely(count < 0 && !ep->refused)) {
		ep->base.send_failure = -EIO;
		host_ep_fail(&ep->base, LND_TP_DISCONNECTED, 0);
	}
}

void ofi_flush(struct lnd_transport *tp)
{
	struct ofi_ep *ep;

	TAILQ_FOREACH(ep, &((struct ofi *)tp)->busy, busy_link)
	{
		ofi_issue(ep);
		ofi_frame_repost(ep);
	}
}
