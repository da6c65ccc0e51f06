/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What is done to the connections that ko2iblnd has now. Only netlink can list them, so the caller
 * names them; any may have gone since, and each is checked to be ko2iblnd's and aimed at.
 */
#ifndef LNDTRACE_LND_STRIKE_H
#define LNDTRACE_LND_STRIKE_H

#include "inject_mark.h"
#include "lnd_hold.h"

#include <linux/delay.h>

#define CLOSING_PATIENCE_MS 500

struct strike {
	struct aim *aim;
	struct lndtrace_connection *connections;
	u32 count;
};

/* The references keep the memory of both, and the queue pair's completion queue, but no more. */
struct grip {
	struct rdma_restrack_entry *id_entry;
	struct rdma_cm_id *id;
	struct ib_qp *qp;
};

static inline bool grip_id(const struct strike *strike, u32 index, struct grip *grip)
{
	grip->id_entry = rdma_restrack_get_byid(strike->aim->place.device, RDMA_RESTRACK_CM_ID,
						strike->connections[index].cm_id);
	if (IS_ERR(grip->id_entry))
		return false;
	grip->id = rdma_res_to_id(grip->id_entry);
	return true;
}

/* ko2iblnd clears an id's context once it has heard of the disconnection. */
static inline bool is_open(const struct rdma_cm_id *id)
{
	return READ_ONCE(id->context);
}

static inline bool is_target(const struct strike *strike, const struct grip *grip)
{
	struct place place = place_of(grip->id);
	const struct ib_cq *cq = grip->qp->recv_cq;

	return READ_ONCE(grip->id->qp) == grip->qp && aim_covers(strike->aim, &place) && cq &&
	       rdma_is_kernel_res(&cq->res) && cq->res.kern_name &&
	       !strcmp(cq->res.kern_name, LNDTRACE_LND) && is_open(grip->id);
}

static inline bool grip_connection(const struct strike *strike, u32 index, struct grip *grip)
{
	struct rdma_restrack_entry *entry;

	if (!grip_id(strike, index, grip))
		return false;
	entry = rdma_restrack_get_byid(strike->aim->place.device, RDMA_RESTRACK_QP,
				       strike->connections[index].qp);
	if (!IS_ERR(entry)) {
		grip->qp = container_of(entry, struct ib_qp, res);
		if (is_target(strike, grip))
			return true;
		rdma_restrack_put(entry);
	}
	rdma_restrack_put(grip->id_entry);
	return false;
}

static inline void hold_connections(const struct strike *strike)
{
	struct grip grip;
	u32 i;

	for (i = 0; i < strike->count; i++) {
		if (!grip_connection(strike, i, &grip))
			continue;
		hold_connection(grip.id, grip.qp->recv_cq);
		rdma_restrack_put(&grip.qp->res);
		rdma_restrack_put(grip.id_entry);
	}
}

static inline void fake_fatal_event(struct ib_qp *qp)
{
	struct ib_event event = { .device = qp->device,
				  .element.qp = qp,
				  .event = IB_EVENT_QP_FATAL };
	u32 *padding = (void *)&event + offsetofend(struct ib_event, event);

	BUILD_BUG_ON(sizeof(event) < offsetofend(struct ib_event, event) + sizeof(*padding));
	*padding = LNDTRACE_INJECT_MARK;
	qp->event_handler(&event, qp->qp_context);
	/* A driver leaves its events' padding as it finds the stack. */
	memzero_explicit(&event, sizeof(event));
}

/*
 * rdma_disconnect() puts the queue pair in the error state, under the lock that keeps ko2iblnd from
 * destroying it meanwhile; ib_modify_qp() has none. Returns how many were hit.
 */
static inline u64 fail_connections(const struct strike *strike, bool with_event)
{
	struct grip grip;
	u64 hits = 0;
	u32 i;

	for (i = 0; i < strike->count; i++) {
		cond_resched();
		if (!grip_connection(strike, i, &grip))
			continue;
		if (with_event && grip.qp->event_handler)
			fake_fatal_event(grip.qp);
		/* Whoever destroys it waits for this reference, and holds that lock. */
		rdma_restrack_put(&grip.qp->res);
		hits += !rdma_disconnect(grip.id);
		rdma_restrack_put(grip.id_entry);
	}
	return hits;
}

static inline bool is_still_open(const struct strike *strike, u32 index)
{
	struct grip grip;
	bool open;

	if (!grip_id(strike, index, &grip))
		return false;
	open = is_open(grip.id);
	rdma_restrack_put(grip.id_entry);
	return open;
}

/* As when the peer closes them, ko2iblnd hears of it before it sees their receives flushed. */
static inline u64 close_connections(const struct strike *strike)
{
	unsigned long deadline;
	u64 hits;
	u32 i;

	add_aim(strike->aim);
	hold_connections(strike);
	hits = fail_connections(strike, false);
	deadline = jiffies + msecs_to_jiffies(CLOSING_PATIENCE_MS);
	for (i = 0; i < strike->count; i++)
		while (is_still_open(strike, i) && time_before(jiffies, deadline))
			usleep_range(1000, 2000);
	release_held(strike->aim);
	return hits;
}

#endif
