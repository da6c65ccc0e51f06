/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Keeping completions from ko2iblnd, by taking over the handler of a connection's completion queue.
 * No reference is kept meanwhile, for ko2iblnd's one thread that ends connections would wait on it.
 */
#ifndef LNDTRACE_LND_HOLD_H
#define LNDTRACE_LND_HOLD_H

#include "lndtrace_inject.h"

#include <linux/hashtable.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

/* The connections of a port, or of one peer on it. */
struct place {
	struct ib_device *device;
	u32 port;
	__be32 peer;
};

/* A fault in force on ko2iblnd, as handlers that cannot sleep see it. */
struct aim {
	struct list_head link;
	struct place place;
	u32 reason; /* to reject with; 0 for a hold */
	u64 hits;
};

struct held {
	struct hlist_node by_id, by_cq;
	const struct rdma_cm_id *id; /* these two are only compared */
	const struct ib_cq *cq;
	u32 cq_number;
	ib_comp_handler handler;
	struct place place;
	bool withheld; /* a completion is waiting */
	bool closed;
};

static DEFINE_SPINLOCK(aims_lock); /* over these three */
static LIST_HEAD(aims);
static DEFINE_HASHTABLE(held_by_id, 10);
static DEFINE_HASHTABLE(held_by_cq, 10);

static inline struct place place_of(const struct rdma_cm_id *id)
{
	const struct sockaddr_in *peer = (const struct sockaddr_in *)&id->route.addr.dst_addr;

	return (struct place){ id->device, id->port_num,
			       peer->sin_family == AF_INET ? peer->sin_addr.s_addr : 0 };
}

static inline bool aim_covers(const struct aim *aim, const struct place *place)
{
	return aim->place.device == place->device && aim->place.port == place->port &&
	       (!aim->place.peer || aim->place.peer == place->peer);
}

/* With aims_lock. */
static inline struct aim *aim_at(const struct place *place, bool rejects)
{
	struct aim *aim;

	list_for_each_entry(aim, &aims, link)
		if (!!aim->reason == rejects && aim_covers(aim, place))
			return aim;
	return NULL;
}

static void withhold(struct ib_cq *cq, void *context)
{
	unsigned long flags;
	struct held *held;

	spin_lock_irqsave(&aims_lock, flags);
	hash_for_each_possible(held_by_cq, held, by_cq, (unsigned long)cq) if (held->cq == cq)
		held->withheld = true;
	spin_unlock_irqrestore(&aims_lock, flags);
}

/* If a hold is aimed at it. The caller keeps both alive. */
static inline void hold_connection(const struct rdma_cm_id *id, struct ib_cq *cq)
{
	struct place place = place_of(id);
	struct held *held = NULL;
	unsigned long flags;

	spin_lock_irqsave(&aims_lock, flags);
	if (aim_at(&place, false) && cq->comp_handler != withhold)
		held = kmalloc(sizeof(*held), GFP_ATOMIC);
	if (held) {
		*held = (struct held){ .id = id,
				       .cq = cq,
				       .cq_number = cq->res.id,
				       .handler = cq->comp_handler,
				       .place = place };
		hash_add(held_by_id, &held->by_id, (unsigned long)id);
		hash_add(held_by_cq, &held->by_cq, (unsigned long)cq);
		WRITE_ONCE(cq->comp_handler, withhold);
	}
	spin_unlock_irqrestore(&aims_lock, flags);
}

/* An adapter flushes a closed connection however silent the link, and ko2iblnd counts on that. */
static inline void note_closed(const struct rdma_cm_id *id)
{
	unsigned long flags;
	struct held *held;

	spin_lock_irqsave(&aims_lock, flags);
	hash_for_each_possible(held_by_id, held, by_id, (unsigned long)id) if (held->id == id)
		held->closed = true;
	spin_unlock_irqrestore(&aims_lock, flags);
}

static inline void give_back(const struct held *held)
{
	struct rdma_restrack_entry *entry =
		rdma_restrack_get_byid(held->place.device, RDMA_RESTRACK_CQ, held->cq_number);
	struct ib_cq *cq;

	if (IS_ERR(entry))
		return;
	cq = container_of(entry, struct ib_cq, res);
	if (cq->comp_handler == withhold) {
		smp_store_mb(cq->comp_handler, held->handler);
		/* A queue notifies only once, and that may have been to us. */
		held->handler(cq, cq->cq_context);
	}
	rdma_restrack_put(entry);
}

/* With aims_lock. Each hold counts a connection once: when that closes, or when the hold ends. */
static inline void count_held(const struct held *held, struct aim *ended)
{
	struct aim *aim;

	if (!held->withheld)
		return;
	if (ended && !ended->reason && aim_covers(ended, &held->place))
		ended->hits++;
	list_for_each_entry(aim, &aims, link)
		if (held->closed && !aim->reason && aim_covers(aim, &held->place))
			aim->hits++;
}

/* Withdraw @ended, unless it is NULL, and let go of what is closed or no longer aimed at. */
static inline void release_held(struct aim *ended)
{
	static DEFINE_MUTEX(releasing); /* so that a device outlives what another caller lets go */
	struct hlist_node *next;
	struct held *held;
	HLIST_HEAD(freed);
	int bucket;

	mutex_lock(&releasing);
	spin_lock_irq(&aims_lock);
	if (ended)
		list_del(&ended->link);
	hash_for_each_safe(held_by_id, bucket, next, held, by_id)
	{
		count_held(held, ended);
		if (!held->closed && aim_at(&held->place, false))
			continue;
		hash_del(&held->by_id);
		hash_del(&held->by_cq);
		hlist_add_head(&held->by_id, &freed);
	}
	spin_unlock_irq(&aims_lock);
	hlist_for_each_entry_safe(held, next, &freed, by_id)
	{
		give_back(held);
		kfree(held);
	}
	mutex_unlock(&releasing);
}

static inline void add_aim(struct aim *aim)
{
	spin_lock_irq(&aims_lock);
	list_add_tail(&aim->link, &aims);
	spin_unlock_irq(&aims_lock);
}

#endif
