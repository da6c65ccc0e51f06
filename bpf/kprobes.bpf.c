// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Every kernel hook as a kprobe, which pins no module. These need no BTF: the loader supplies
 * the offsets, and can do so anew when a module is replaced.
 */
#include "bpf/ring.h"

#define HOOK(function) SEC("kprobe") int lnd_##function(struct pt_regs *ctx)
#define ARG(index)     ((__u64)ARG_##index(ctx))
#define ARG_0	       PT_REGS_PARM1
#define ARG_1	       PT_REGS_PARM2
#define ARG_2	       PT_REGS_PARM3
#define ARG_3	       PT_REGS_PARM4
#define ARG_4	       PT_REGS_PARM5
#define OFFSET(field)  (state->layout.field)

#include "bpf/cm_hooks.h"
#include "bpf/lnet_hooks.h"

/* After a state and a list head. The loader only compares it with the names that it knows. */
#define MODULE_NAME_AT 24

HOOK(cma_cm_event_handler)
{
	return report_cm_event(ARG(0), ARG(1));
}

HOOK(kiblnd_cm_callback)
{
	return report_cm_event(ARG(0), ARG(1));
}

HOOK(kiblnd_qp_event)
{
	return report_async(HOOK_LUSTRE_QP_EVENT, EVENT_ARG, ARG(1));
}

HOOK(kiblnd_cq_event)
{
	return report_async(HOOK_LUSTRE_CQ_EVENT, EVENT_ARG, ARG(1));
}

/* Lustre's structs are never read: its connection is the context of the id that it disconnects. */
HOOK(kiblnd_close_conn_locked)
{
	__u64 conn = ARG(0);
	__s32 error = (__s32)ARG(1);

	bpf_map_update_elem(&lnd_closing, &conn, &error, BPF_NOEXIST);
	return 0;
}

HOOK(kiblnd_connreq_done)
{
	struct shared_state *state = shared_state();
	struct lustre_failure_record *record;
	__s32 error = (__s32)ARG(1);

	if (!state || !error)
		return 0;
	record = reserve(state, HOOK_LUSTRE_CONNECT_END, sizeof(*record));
	if (!record)
		return 0;
	record->context = ARG(0);
	record->error = error;
	return submit(record);
}

/* Attached only while the loader reads a device's fw_ver in sysfs, which leads here. */
HOOK(ib_get_device_fw_str)
{
	struct shared_state *state = shared_state();
	__u64 device = ARG(0);

	if (!state)
		return 0;
	for (__u32 at = 0; at < SAMPLE_BYTES; at += SAMPLE_STEP)
		bpf_probe_read_kernel(state->sample + at, SAMPLE_STEP, AT(device) + at);
	state->sample_device = device;
	return 0;
}

static __always_inline int report_module(enum hook_id hook, __u64 module)
{
	struct shared_state *state = shared_state();
	struct record *record = state ? reserve(state, hook, sizeof(*record)) : NULL;

	if (!record)
		return 0;
	bpf_probe_read_kernel_str(record->name, sizeof(record->name), AT(module) + MODULE_NAME_AT);
	return submit(record);
}

SEC("raw_tp/module_load")
int lnd_module_load(struct bpf_raw_tracepoint_args *ctx)
{
	return report_module(HOOK_MODULE_LOAD, ctx->args[0]);
}

SEC("raw_tp/module_free")
int lnd_module_free(struct bpf_raw_tracepoint_args *ctx)
{
	return report_module(HOOK_MODULE_FREE, ctx->args[0]);
}
