// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* liblnd's USDT probes: events go to the ring, and operations into histograms. */
#include "bpf/histogram.h"
#include "bpf/probe_site.h"
#include "bpf/ring.h"

#include <bpf/usdt.bpf.h>

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_OP_KEYS);
	__type(key, struct op_key);
	__type(value, struct op_totals);
} lnd_ops SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_PROBE_SITES);
	__type(key, __u32);
	__type(value, struct probe_site);
} probe_sites SEC(".maps");

static struct op_totals no_ops;

/* NULL where libbpf attached the probe. */
static __always_inline const struct probe_site *site_of(struct pt_regs *ctx, bool is_op)
{
	__u32 key = PROBE_SITE_KEY(PT_REGS_IP(ctx), is_op);

	return bpf_map_lookup_elem(&probe_sites, &key);
}

static __always_inline __u64 probe_argument(struct pt_regs *ctx, const struct probe_site *site,
					    __u64 index)
{
	long value = 0;

	if (site)
		bpf_probe_read_kernel(&value, sizeof(value), (char *)ctx + site->registers[index]);
	else
		bpf_usdt_arg(ctx, index, &value);
	return value;
}

/* As the loader knows it; 0 if it cannot. The cookie is the id that was asked for, if one was. */
static __always_inline __u32 traced_pid(const struct shared_state *state, struct pt_regs *ctx)
{
	struct bpf_pidns_info ids = { .tgid = bpf_usdt_cookie(ctx) };

	if (!ids.tgid && !state->pid_ns_inode)
		return bpf_get_current_pid_tgid() >> 32;
	if (!ids.tgid)
		bpf_get_ns_current_pid_tgid(state->pid_ns_device, state->pid_ns_inode, &ids,
					    sizeof(ids));
	return ids.tgid;
}

#define READ_USER(type, event, member)                                                         \
	({                                                                                     \
		type value;                                                                    \
		bpf_probe_read_user(&value, sizeof(value),                                     \
				    AT(event) + __builtin_offsetof(struct lnd_event, member)); \
		value;                                                                         \
	})

#define NID_MAY_PASS(key)                    \
	((present >> LND_FIELD_##key & 1) && \
	 addr_may_pass(state, lnd_nid_addr(READ_USER(__u64, event, key))))

static __always_inline bool nids_may_pass(const struct shared_state *state, __u64 event)
{
	__u64 present = READ_USER(__u64, event, present);

	return (present >> LND_FIELD_nids & 1) || NID_MAY_PASS(nid) || NID_MAY_PASS(peer) ||
	       NID_MAY_PASS(to_nid) || NID_MAY_PASS(to_peer);
}

SEC("usdt")
int lnd_event(struct pt_regs *ctx)
{
	struct shared_state *state = shared_state();
	struct process_record *record;
	__u64 event = probe_argument(ctx, site_of(ctx, false), 0);
	__u64 size;
	__u32 kind;

	if (!state || !event)
		return 0;
	kind = READ_USER(__u32, event, kind);
	if (kind < PROCESS_KIND_BITS && state->unwanted_kinds[kind])
		return 0;
	if (state->range_count && !nids_may_pass(state, event))
		return 0;
	record = reserve(state, HOOK_PROCESS_EVENT, sizeof(*record));
	if (!record)
		return 0;
	record->head.pid = traced_pid(state, ctx);
	/* An older library has a shorter event. */
	size = READ_USER(__u32, event, sz);
	if (size > sizeof(record->event))
		size = sizeof(record->event);
	if (size < __builtin_offsetof(struct lnd_event, time) ||
	    bpf_probe_read_user(&record->event, size, AT(event))) {
		bpf_ringbuf_discard(record, 0);
		count_lost(state, HOOK_PROCESS_EVENT);
		return 0;
	}
	record->event.sz = size;
	return submit(record);
}

enum { ARG_NID, ARG_PEER, ARG_IS_GET, ARG_BYTES, ARG_LATENCY, ARG_CREDIT_WAIT, ARG_STATUS };

SEC("usdt")
int lnd_op(struct pt_regs *ctx)
{
	struct shared_state *state = shared_state();
	const struct probe_site *site = site_of(ctx, true);
	struct op_key key = { .nid = probe_argument(ctx, site, ARG_NID),
			      .is_get = probe_argument(ctx, site, ARG_IS_GET) != 0 };
	struct op_totals *totals;

	if (!state || state->stopped)
		return 0;
	key.pid = traced_pid(state, ctx);
	totals = bpf_map_lookup_elem(&lnd_ops, &key);
	if (!totals) {
		bpf_map_update_elem(&lnd_ops, &key, &no_ops, BPF_NOEXIST);
		totals = bpf_map_lookup_elem(&lnd_ops, &key);
	}
	if (!totals) {
		count_lost(state, HOOK_PROCESS_OP);
		return 0;
	}
	if ((__s32)probe_argument(ctx, site, ARG_STATUS) < 0) {
		__sync_fetch_and_add(&totals->failed, 1);
		return 0;
	}
	add_measure(totals, OP_LATENCY, probe_argument(ctx, site, ARG_LATENCY));
	add_measure(totals, OP_CREDIT_WAIT, probe_argument(ctx, site, ARG_CREDIT_WAIT));
	add_measure(totals, OP_SIZE, probe_argument(ctx, site, ARG_BYTES));
	return 0;
}
