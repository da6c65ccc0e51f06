// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Registrations, and keys: a type 2 window each, or else a registration for each sink. */
#include "private.h"

#include <stdlib.h>

int verbs_mr_open(struct lnd_transport *tp, struct lnd_rail *handle, void *addr, size_t len,
		  bool writable, struct lnd_mr **out, struct lnd_error *why)
{
	const struct verbs_rail *rail = (struct verbs_rail *)handle;
	unsigned int access = 0;
	struct ibv_mr *mr;

	(void)tp;
	if (writable)
		access = IBV_ACCESS_LOCAL_WRITE | (rail->windows ? IBV_ACCESS_MW_BIND : 0);
	mr = ibv_reg_mr(rail->domain->pd, addr, len, access);
	if (!mr)
		return host_pin_failed(verbs_errno(), len, why);
	*out = (struct lnd_mr *)mr;
	return 0;
}

void verbs_mr_close(struct lnd_transport *tp, struct lnd_mr *mr)
{
	(void)tp;
	ibv_dereg_mr((struct ibv_mr *)mr);
}

int verbs_key_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **out)
{
	struct verbs_key *key = calloc(1, sizeof(*key));

	(void)tp;
	if (!key)
		return -ENOMEM;
	key->rail = (struct verbs_rail *)rail;
	*out = (struct lnd_key *)key;
	return 0;
}

void verbs_key_revoked(struct verbs_key *key)
{
	if (key->ep)
		LIST_REMOVE(key, link);
	key->ep = NULL;
}

void verbs_key_withdraw(struct verbs_key *key)
{
	if (key->window)
		ibv_dealloc_mw(key->window);
	if (key->registration)
		ibv_dereg_mr(key->registration);
	key->window = NULL;
	key->registration = NULL;
	verbs_key_revoked(key);
}

void verbs_key_close(struct lnd_transport *tp, struct lnd_key *key)
{
	(void)tp;
	verbs_key_withdraw((struct verbs_key *)key);
	free(key);
}

static void bind_window(struct verbs_ep *ep, struct verbs_key *key, struct ibv_mr *mr, void *addr,
			size_t len)
{
	struct ibv_send_wr *wr = verbs_request_add(ep, IBV_WR_BIND_MW);

	key->rkey = ibv_inc_rkey(key->window->rkey);
	wr->bind_mw.mw = key->window;
	wr->bind_mw.rkey = key->rkey;
	wr->bind_mw.bind_info = (struct ibv_mw_bind_info){
		.mr = mr,
		.addr = (uintptr_t)addr,
		.length = len,
		.mw_access_flags = IBV_ACCESS_REMOTE_WRITE,
	};
}

int verbs_expose(struct lnd_transport *tp, struct lnd_ep *ep_handle, struct lnd_key *key_handle,
		 struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out)
{
	struct verbs_ep *ep = (struct verbs_ep *)ep_handle;
	struct verbs_key *key = (struct verbs_key *)key_handle;
	struct ibv_pd *pd = key->rail->domain->pd;

	(void)tp;
	*out = (struct lnd_exposed){ .addr = (uintptr_t)addr };
	if (key->ep)
		return -EBUSY;
	if (ep->base.ended) /* no peer will hear of it */
		return 0;
	if (key->window) /* the bind names the window by the key that it last had */
		key->window->rkey = key->rkey;
	else if (key->rail->windows)
		key->window = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
	if (key->window) {
		bind_window(ep, key, (struct ibv_mr *)mr, addr, len);
	} else {
		key->registration =
			ibv_reg_mr(pd, addr, len, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
		if (!key->registration)
			return verbs_errno();
		key->rkey = key->registration->rkey;
	}
	key->ep = ep;
	LIST_INSERT_HEAD(&ep->keys, key, link);
	out->key = key->rkey;
	return 0;
}

int verbs_revoke(struct lnd_transport *tp, struct lnd_ep *ep_handle, struct lnd_key *key_handle,
		 void *tag)
{
	struct verbs_ep *ep = (struct verbs_ep *)ep_handle;
	struct verbs_key *key = (struct verbs_key *)key_handle;

	(void)tp;
	if (!key->ep)
		return 0;
	if (key->registration) {
		verbs_key_withdraw(key);
		return 0;
	}
	if (host_ring_room(&ep->base.sends) == 0)
		return -ENOSPC;
	verbs_request_add(ep, IBV_WR_LOCAL_INV)->invalidate_rkey = key->rkey;
	verbs_post_add(ep, LND_TP_REVOKED, tag, key, true);
	return -EINPROGRESS;
}
