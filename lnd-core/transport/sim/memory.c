// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A node's memory, registrations and keys, and the rules for using them. */
#include "fabric.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

/* Filling more would make 10,000 nodes' idle buffers resident. */
#define DIRTY_BYTES 512

static bool overlap(const void *a, size_t a_len, const void *b, size_t b_len)
{
	return a_len && b_len && (uintptr_t)a < (uintptr_t)b + b_len &&
	       (uintptr_t)b < (uintptr_t)a + a_len;
}

static int compare_mrs(const void *a, const void *b)
{
	const struct sim_mr *left = a, *right = b;

	if (left->addr != right->addr)
		return (uintptr_t)left->addr < (uintptr_t)right->addr ? -1 : 1;
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Matches any registration that starts inside the range. */
static int compare_range(const void *wanted, const void *item)
{
	const struct iovec *range = wanted;
	uintptr_t start = (uintptr_t)((const struct sim_mr *)item)->addr;

	if (start < (uintptr_t)range->iov_base)
		return 1;
	return start - (uintptr_t)range->iov_base < range->iov_len ? 0 : -1;
}

void *sim_alloc(struct lnd_transport *tp, size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		return NULL;
	memset(memory, 0xa5, MIN(size, DIRTY_BYTES));
	sim_host_of(tp)->allocated += size;
	return memory;
}

void sim_free(struct lnd_transport *tp, void *memory, size_t size)
{
	struct sim_host *host = sim_host_of(tp);
	struct iovec range = { memory, size };

	if (!memory)
		return;
	host->allocated -= size;
	if (tfind(&range, &host->registered, compare_range)) {
		/* It leaks instead, since posts may still land in it. */
		sim_violation(host, "%zu bytes were freed while still registered", size);
		return;
	}
	free(memory);
}

int sim_mr_open(struct lnd_transport *tp, struct lnd_rail *rail, void *addr, size_t len,
		bool writable, struct lnd_mr **out, struct lnd_error *why)
{
	struct sim_mr *mr;

	if (!len)
		return lnd_fail(why, -EINVAL, "cannot register 0 bytes");
	mr = malloc(sizeof(*mr));
	if (!mr)
		return lnd_fail(why, -ENOMEM, "no memory for a simulated registration");
	*mr = (struct sim_mr){
		.rail = (struct sim_rail *)rail, .addr = addr, .len = len, .writable = writable
	};
	if (!tsearch(mr, &sim_host_of(tp)->registered, compare_mrs)) {
		free(mr);
		return lnd_fail(why, -ENOMEM, "no memory for a simulated registration");
	}
	mr->rail->mrs++;
	*out = (struct lnd_mr *)mr;
	return 0;
}

void sim_mr_close(struct lnd_transport *tp, struct lnd_mr *handle)
{
	struct sim_host *host = sim_host_of(tp);
	struct sim_mr *mr = (struct sim_mr *)handle;

	tdelete(mr, &host->registered, compare_mrs);
	mr->rail->mrs--;
	mr->closed = true;
	if (mr->users)
		sim_violation(host, "a registration closed while %zu posts or keys used it",
			      mr->users);
	else
		free(mr);
}

bool sim_mr_covers(struct sim_ep *ep, struct lnd_mr *handle, const void *addr, size_t len,
		   bool write)
{
	const struct sim_mr *mr = (struct sim_mr *)handle;
	size_t offset = mr ? (uintptr_t)addr - (uintptr_t)mr->addr : 0;

	if (!mr || mr->rail != ep->rail)
		sim_violation(ep->host, "a post used memory that is not registered on its rail");
	else if (offset > mr->len || len > mr->len - offset)
		sim_violation(ep->host, "a post of %zu bytes lay outside its registration", len);
	else if (write && !mr->writable)
		sim_violation(ep->host, "a read-only registration was to be written");
	else
		return true;
	return false;
}

void sim_mr_release(struct sim_mr *mr)
{
	if (mr && --mr->users == 0 && mr->closed)
		free(mr);
}

int sim_key_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **out)
{
	struct sim_key *key = calloc(1, sizeof(*key));

	(void)tp;
	if (!key)
		return -ENOMEM;
	key->rail = (struct sim_rail *)rail;
	key->rail->keys++;
	*out = (struct lnd_key *)key;
	return 0;
}

void sim_key_unbind(struct sim_key *key)
{
	if (!key->ep)
		return;
	TAILQ_REMOVE(&key->ep->keys, key, on_ep);
	LIST_REMOVE(key, on_host);
	sim_mr_release(key->mr);
	key->ep = NULL;
}

void sim_key_release(struct sim_key *key)
{
	key->revoking = false;
	if (key->closed)
		free(key);
}

void sim_key_close(struct lnd_transport *tp, struct lnd_key *handle)
{
	struct sim_key *key = (struct sim_key *)handle;

	if (key->ep || key->revoking)
		sim_violation(sim_host_of(tp), "an exposed key closed before its endpoint");
	sim_key_unbind(key);
	key->rail->keys--;
	key->closed = true;
	if (!key->revoking)
		free(key);
}

int sim_expose(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key_handle,
	       struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out)
{
	struct sim_host *host = sim_host_of(tp);
	struct sim_ep *ep = (struct sim_ep *)handle;
	struct sim_key *key = (struct sim_key *)key_handle;

	if (key->exposed || key->revoking || key->rail != ep->rail) {
		sim_violation(host, "a key was exposed %s",
			      key->rail == ep->rail ? "again before its revoke" :
						      "on another rail");
		return -EINVAL;
	}
	if (!sim_mr_covers(ep, mr, addr, len, true))
		return -EINVAL;
	if (!sim_qp_take_slots(ep, 1))
		return -ENOMEM;
	ep->expose_slots++;
	key->ep = ep;
	key->mr = (struct sim_mr *)mr;
	key->mr->users++;
	key->addr = addr;
	key->len = len;
	key->value = ++host->sim->last_key;
	key->exposed = true;
	TAILQ_INSERT_TAIL(&ep->keys, key, on_ep);
	LIST_INSERT_HEAD(&host->exposed, key, on_host);
	*out = (struct lnd_exposed){ .addr = sim_key_address(key), .key = key->value };
	return 0;
}

void lnd_sim_returned(struct lnd_transport *tp, const void *addr, size_t len)
{
	struct sim_host *host = sim_host_of(tp);

	for (struct sim_key *key = LIST_FIRST(&host->exposed); key; key = LIST_NEXT(key, on_host))
		if (!key->ep->drained && overlap(key->addr, key->len, addr, len))
			sim_violation(host, "a buffer was returned while a peer could write it");
	for (struct sim_work *work = LIST_FIRST(&host->writing); work;
	     work = LIST_NEXT(work, on_host))
		for (uint32_t i = work->write_index; i < work->send.write_count; i++)
			if (overlap(work->send.writes[i].from, work->send.writes[i].len, addr, len))
				sim_violation(host, "a buffer was returned while a WRITE read it");
}
