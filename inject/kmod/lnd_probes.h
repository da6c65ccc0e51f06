/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What is done to ko2iblnd's connections as they come and go, from probes that are in place only
 * while a fault needs them. To reject a request, it is spoiled so that ko2iblnd itself does.
 */
#ifndef LNDTRACE_LND_PROBES_H
#define LNDTRACE_LND_PROBES_H

#include "lnd_hold.h"

#include <linux/kprobes.h>

#ifdef CONFIG_HAVE_FUNCTION_ARG_ACCESS_API
#define ARGUMENT(regs, n) regs_get_kernel_argument(regs, n)
#elif defined(CONFIG_X86_64)
#define ARGUMENT(regs, n) ((n) == 0 ? (regs)->di : (n) == 1 ? (regs)->si : (regs)->dx)
#elif defined(CONFIG_ARM64)
#define ARGUMENT(regs, n) ((regs)->regs[n])
#elif defined(CONFIG_PPC64)
#define ARGUMENT(regs, n) ((regs)->gpr[3 + (n)])
#else
#error "on this architecture, a probe cannot read a function's arguments"
#endif

#define TOO_MUCH 0x7e7e7e7e7e7e7e7eULL /* in either byte order, and any width */

struct o2ib_request {
	u32 magic;
	u16 version;
	u8 type, credits;
	u32 length, checksum;
	u64 source, source_incarnation, destination, destination_incarnation;
	u16 queue_depth, max_frags;
	u32 max_message;
} __packed;

struct o2ib_reject {
	u32 magic;
	u16 version;
	u8 reason;
} __packed;

static inline void spoil(struct o2ib_request *request, u32 reason)
{
	request->checksum = 0;
	if (reason == LNDTRACE_STALE)
		request->destination_incarnation = TOO_MUCH;
	else if (reason == LNDTRACE_MAX_FRAGS)
		request->max_frags = (u16)TOO_MUCH;
	else if (reason == LNDTRACE_QUEUE_DEPTH)
		request->queue_depth = (u16)TOO_MUCH;
	else
		request->length = (u32)TOO_MUCH;
}

/* No request earns these, so it is rejected as fatal, and the reason is changed on the way out. */
static inline bool is_relabelled(u32 reason)
{
	return reason == LNDTRACE_NO_RESOURCES || reason == LNDTRACE_TOO_EARLY;
}

static inline void see_request(const struct rdma_cm_id *id, const struct rdma_conn_param *offer)
{
	struct place place = place_of(id);
	unsigned long flags;
	struct aim *aim;

	if (offer->private_data_len < sizeof(struct o2ib_request))
		return;
	spin_lock_irqsave(&aims_lock, flags);
	aim = aim_at(&place, true);
	if (aim) {
		spoil((void *)offer->private_data, aim->reason);
		aim->hits++;
	}
	spin_unlock_irqrestore(&aims_lock, flags);
}

static int before_cm_event(struct kprobe *probe, struct pt_regs *regs)
{
	const struct rdma_cm_id *id = (void *)ARGUMENT(regs, 0);
	const struct rdma_cm_event *event = (void *)ARGUMENT(regs, 1);

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		see_request(id, &event->param.conn);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		if (id->qp)
			hold_connection(id, id->qp->recv_cq);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_CONNECT_ERROR:
		note_closed(id);
		break;
	default:
		break;
	}
	return 0;
}

static struct kprobe cm_probe, reject_probe;

/* A probe lies at most a few instructions into its function. */
static inline bool is_of_lnd(const struct rdma_cm_id *id)
{
	return (unsigned long)READ_ONCE(cm_probe.addr) - (unsigned long)id->event_handler < 16;
}

static int before_reject(struct kprobe *probe, struct pt_regs *regs)
{
	const struct rdma_cm_id *id = (void *)ARGUMENT(regs, 0);
	struct o2ib_reject *reject = (void *)ARGUMENT(regs, 1);
	struct place place = place_of(id);
	const struct aim *aim;
	unsigned long flags;

	if (!is_of_lnd(id) || (u8)ARGUMENT(regs, 2) < sizeof(*reject))
		return 0;
	spin_lock_irqsave(&aims_lock, flags);
	aim = aim_at(&place, true);
	if (aim && is_relabelled(aim->reason) && reject->reason == LNDTRACE_FATAL)
		reject->reason = aim->reason;
	spin_unlock_irqrestore(&aims_lock, flags);
	return 0;
}

static inline int set_probe(struct kprobe *probe, bool wanted, const struct kprobe *model)
{
	int err = 0;

	if (probe->pre_handler && (!wanted || kprobe_gone(probe))) {
		unregister_kprobe(probe);
		probe->pre_handler = NULL;
	}
	if (wanted && !probe->pre_handler) {
		*probe = *model;
		err = register_kprobe(probe);
	}
	if (err)
		probe->pre_handler = NULL;
	return err ? -EUNATCH : 0;
}

/* One caller at a time. Returns 0 or -EUNATCH. */
static inline int set_probes(bool on_events, bool on_rejects)
{
	static const struct kprobe cm = { .symbol_name = LNDTRACE_LND ":kiblnd_cm_callback",
					  .pre_handler = before_cm_event };
	static const struct kprobe reject = { .addr = (void *)rdma_reject,
					      .pre_handler = before_reject };
	int err = set_probe(&cm_probe, on_events, &cm);

	return set_probe(&reject_probe, on_rejects, &reject) ?: err;
}

#endif
