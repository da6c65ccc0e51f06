// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Work requests, which are chained for each endpoint and handed over at flush(). */
#include "private.h"

static struct verbs *verbs_of(const struct verbs_ep *ep)
{
	return (struct verbs *)ep->base.host;
}

static void mark_batched(struct verbs_ep *ep)
{
	if (ep->is_batched)
		return;
	ep->is_batched = true;
	ep->next_batched = verbs_of(ep)->batched;
	verbs_of(ep)->batched = ep;
}

static COLD void refused(struct verbs_ep *ep)
{
	ep->base.send_failure = -EIO;
	host_ep_end(&ep->base);
}

static void flush_ep(struct verbs_ep *ep)
{
	struct ibv_send_wr *bad_send;
	struct ibv_recv_wr *bad_recv;

	if (ep->last_post)
		ep->last_post->send_flags |= IBV_SEND_SIGNALED;
	if (unlikely(ep->base.ended))
		host_ep_end(&ep->base);
	else if ((ep->first_recv && ibv_post_recv(ep->id->qp, ep->first_recv, &bad_recv)) ||
		 (ep->first_send && ibv_post_send(ep->id->qp, ep->first_send, &bad_send)))
		refused(ep);
	ep->first_recv = NULL;
	ep->first_send = NULL;
	ep->last_post = NULL;
	ep->unsignalled = 0;
	ep->is_batched = false;
}

void verbs_flush(struct lnd_transport *tp)
{
	struct verbs *verbs = (struct verbs *)tp;

	for (; verbs->batched; verbs->batched = verbs->batched->next_batched)
		flush_ep(verbs->batched);
	verbs->send_count = 0;
	verbs->recv_count = 0;
}

static struct ibv_sge sge_of(const void *addr, size_t len, const struct lnd_mr *mr)
{
	return (struct ibv_sge){ .addr = (uintptr_t)addr,
				 .length = (uint32_t)len,
				 .lkey = ((const struct ibv_mr *)mr)->lkey };
}

int verbs_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	       struct lnd_mr *mr, void *tag)
{
	struct verbs *verbs = (struct verbs *)tp;
	struct verbs_ep *ep = (struct verbs_ep *)handle;
	struct ibv_recv_wr *wr;
	struct ibv_sge *sge;

	if (unlikely(host_ring_room(&ep->base.recvs) == 0))
		return -ENOSPC;
	if (unlikely(verbs->recv_count == VERBS_BATCH))
		verbs_flush(tp);
	sge = &verbs->recvs[verbs->recv_count].sge;
	wr = &verbs->recvs[verbs->recv_count++].wr;
	*sge = sge_of(buffer, len, mr);
	*wr = (struct ibv_recv_wr){ .wr_id = ep->base.handle | HOST_COOKIE_RECV,
				    .sg_list = sge,
				    .num_sge = 1 };
	*(ep->first_recv ? &ep->last_recv->next : &ep->first_recv) = wr;
	ep->last_recv = wr;
	host_ring_push(&ep->base.recvs, LND_TP_RECEIVED, tag, NULL, 0);
	mark_batched(ep);
	return 0;
}

struct ibv_send_wr *verbs_request_add(struct verbs_ep *ep, enum ibv_wr_opcode opcode)
{
	struct verbs *verbs = verbs_of(ep);
	struct ibv_send_wr *wr;

	if (unlikely(verbs->send_count == VERBS_BATCH))
		verbs_flush(&verbs->host.tp);
	wr = &verbs->sends[verbs->send_count].wr;
	wr->wr_id = host_cookie(&ep->base, ep->base.sends.tail);
	wr->next = NULL;
	wr->sg_list = &verbs->sends[verbs->send_count++].sge;
	wr->num_sge = 0;
	wr->opcode = opcode;
	wr->send_flags = 0;
	wr->imm_data = 0;
	*(ep->first_send ? &ep->last_send->next : &ep->first_send) = wr;
	ep->last_send = wr;
	mark_batched(ep);
	return wr;
}

void verbs_post_add(struct verbs_ep *ep, uint8_t kind, void *tag, const void *subject, bool urgent)
{
	host_ring_push(&ep->base.sends, kind, tag, subject, 0);
	ep->last_post = ep->last_send;
	if (urgent || ++ep->unsignalled == VERBS_SIGNAL_EVERY) {
		ep->last_post->send_flags |= IBV_SEND_SIGNALED;
		ep->unsignalled = 0;
	}
}

static struct ibv_send_wr *add_write(struct verbs_ep *ep, uint64_t to, uint32_t key)
{
	struct ibv_send_wr *wr = verbs_request_add(ep, IBV_WR_RDMA_WRITE);

	wr->wr.rdma.remote_addr = to;
	wr->wr.rdma.rkey = key;
	return wr;
}

int verbs_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send)
{
	struct verbs_ep *ep = (struct verbs_ep *)handle;
	struct ibv_send_wr *wr;

	(void)tp;
	if (unlikely(host_ring_room(&ep->base.sends) == 0))
		return -ENOSPC;
	/* What went before must not wait for bulk data to be reported. */
	if (send->write_count && ep->last_post)
		ep->last_post->send_flags |= IBV_SEND_SIGNALED;
	for (uint32_t i = 0; i < send->write_count; i++) {
		const struct lnd_write *write = &send->writes[i];

		wr = add_write(ep, write->to, send->write_key);
		*wr->sg_list = sge_of(write->from, write->len, send->write_mr);
		wr->num_sge = write->len != 0; /* to some devices, an empty element is 2 GiB */
	}
	wr = verbs_request_add(ep, IBV_WR_SEND);
	*wr->sg_list = sge_of(send->msg, send->len, send->msg_mr);
	wr->num_sge = send->len != 0;
	if (send->len <= ep->max_inline)
		wr->send_flags = IBV_SEND_INLINE;
	verbs_post_add(ep, LND_TP_SENT, send->tag, NULL, send->write_count);
	return 0;
}

static int post_empty_write(struct verbs_ep *ep, uint8_t kind, void *tag)
{
	if (host_ring_room(&ep->base.sends) == 0)
		return -ENOSPC;
	add_write(ep, 0, 0);
	verbs_post_add(ep, kind, tag, NULL, true);
	return 0;
}

int verbs_probe(struct lnd_transport *tp, struct lnd_ep *ep, void *tag)
{
	(void)tp;
	return post_empty_write((struct verbs_ep *)ep, LND_TP_SENT, tag);
}

int verbs_pause(struct lnd_transport *tp, struct lnd_ep *handle, bool paused)
{
	struct verbs_ep *ep = (struct verbs_ep *)handle;
	struct ibv_qp_attr attr = { .qp_state = paused ? IBV_QPS_SQD : IBV_QPS_RTS,
				    .en_sqd_async_notify = 1 };
	int err;

	verbs_flush(tp);
	if (ep->base.ended)
		return -ENOTCONN;
	err = -ibv_modify_qp(ep->id->qp, &attr,
			     IBV_QP_STATE | (paused ? IBV_QP_EN_SQD_ASYNC_NOTIFY : 0));
	/* Soft-RoCE takes up what the pause held back only at the next post. */
	if (!err && !paused && host_ring_used(&ep->base.sends)) {
		post_empty_write(ep, HOST_UNREPORTED, NULL);
		verbs_flush(tp);
	}
	return paused && err == -EINVAL ? -EOPNOTSUPP : err;
}
