/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Hooks for devices and their asynchronous events, written once for both ways to attach. The
 * includer defines HOOK(name), ARG(n), and OFFSET(field) for the names in KERNEL_FIELDS. It
 * defines TYPED if the verifier knows the types of a hook's arguments.
 */
#ifndef BPF_DEVICE_HOOKS_H
#define BPF_DEVICE_HOOKS_H

#include "bpf/inject_mark.h"
#include "bpf/ring.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_MUTED);
	__type(key, char[DEVICE_NAME_CHARS]);
	__type(value, __u32); /* enum mute */
} lnd_muted SEC(".maps");

/* A failed read gives zeros. */
#define READ(type, object, field)                                                         \
	({                                                                                \
		type value;                                                               \
		bpf_probe_read_kernel(&value, sizeof(value), AT(object) + OFFSET(field)); \
		value;                                                                    \
	})

static __always_inline void read_name(const struct shared_state *state, __u64 device, char *name)
{
	if (device && OFFSET(device_name) != OFFSET_UNKNOWN)
		bpf_probe_read_kernel_str(name, DEVICE_NAME_CHARS,
					  AT(device) + OFFSET(device_name));
}

/* Events can come in storms. Following a typed pointer costs a load, and no helper's call. */
#ifdef TYPED
#define EVENT_ARG		    (*(__u64 *)ctx)
#define FOLLOW(type, object, field) (*(const type *)(AT(object) + OFFSET(field)))

static __always_inline void follow_name(const struct shared_state *state, __u64 device, char *name)
{
	__builtin_memcpy((__u64 *)name, (const __u64 *)(AT(device) + OFFSET(device_name)),
			 DEVICE_NAME_CHARS);
}
#else
#define EVENT_ARG   ARG(0)
#define FOLLOW	    READ
#define follow_name read_name
#endif

static __always_inline bool is_muted(const struct shared_state *state, __u64 device, enum mute what)
{
	if (!state->mutes_devices)
		return false;

	char name[DEVICE_NAME_CHARS] __attribute__((aligned(8))) = {};
	const __u32 *muted;

	read_name(state, device, name);
	muted = bpf_map_lookup_elem(&lnd_muted, name);
	return muted && (*muted & what);
}

static __always_inline void *reserve_for(struct shared_state *state, enum hook_id hook, __u64 size,
					 __u64 device)
{
	struct record *head = reserve(state, hook, size);

	if (head) {
		head->device = device;
		read_name(state, device, head->name);
	}
	return head;
}

static __always_inline bool is_about_qp(__u32 code)
{
	return (code >= LND_ASYNC_QP_FATAL && code <= LND_ASYNC_PATH_MIG_ERR) ||
	       code == LND_ASYNC_QP_LAST_WQE_REACHED;
}

/* Whether a GID change is the injector's notice of another event, which is then in @notice. */
static __always_inline bool read_notice(const struct shared_state *state, __u64 event,
					struct lndtrace_notice *notice)
{
	*notice = READ(struct lndtrace_notice, event, async_element);
	return !notice->no_port && notice->mark == LNDTRACE_NOTICE_MARK;
}

static __always_inline bool is_marked_after_code(const struct shared_state *state, __u64 event)
{
	return READ(__u32, event + sizeof(__u32), async_code) == LNDTRACE_INJECT_MARK;
}

static __always_inline int report_async(enum hook_id hook, __u64 event, __u64 context)
{
	bool of_port = hook == HOOK_DISPATCH || hook == HOOK_DISPATCH_CLIENTS;
	struct shared_state *state = shared_state();
	struct async_record *record;
	const volatile union {
		__u64 object;
		struct {
			__u32 port, mark;
		};
	} * element;
	struct lndtrace_notice notice;
	bool is_notice;
	__u64 device;
	__u32 code;

	if (!state)
		return 0;
	code = FOLLOW(__u32, event, async_code);
	is_notice = hook == HOOK_DISPATCH && code == LND_ASYNC_GID_CHANGE &&
		    read_notice(state, event, &notice);
	if (is_notice)
		code = notice.code;
	/* All else that reaches the clients has been through ib_dispatch_event(). */
	if (hook == HOOK_DISPATCH_CLIENTS && code != LND_ASYNC_GID_CHANGE)
		return 0;
	if (state->unwanted_codes >> (code < ASYNC_CODE_BITS ? code : ASYNC_CODE_BITS - 1) & 1)
		return 0;
	device = FOLLOW(__u64, event, async_device);
	if (is_muted(state, device, of_port ? MUTE_PORTS : MUTE_CONNECTIONS))
		return 0;
	record = reserve(state, hook, sizeof(*record));
	if (!record)
		return 0;
	record->head.device = device;
	follow_name(state, device, record->head.name);
	/* The verifier takes the union for a pointer, which can be split only once stored. */
	record->element = FOLLOW(__u64, event, async_element);
	element = (void *)&record->element;
	record->context = context;
	record->code = code;
	record->port = is_notice ? notice.port : element->port;
	if (of_port)
		record->injected = is_notice ||
				   (hook == HOOK_DISPATCH && element->mark == LNDTRACE_INJECT_MARK);
	else
		record->injected = code == LND_ASYNC_QP_FATAL && is_marked_after_code(state, event);
	record->has_qp_num = !of_port && is_about_qp(code) && OFFSET(qp_num) != OFFSET_UNKNOWN;
	record->qp_num = record->has_qp_num ? READ(__u32, element->object, qp_num) : 0;
	if (of_port)
		record->element = 0;
	return submit(record);
}

HOOK(ib_dispatch_event)
{
	return report_async(HOOK_DISPATCH, EVENT_ARG, 0);
}

HOOK(ib_dispatch_event_clients)
{
	return report_async(HOOK_DISPATCH_CLIENTS, EVENT_ARG, 0);
}

HOOK(__ib_qp_event_handler)
{
	return report_async(HOOK_QP_EVENT, EVENT_ARG, 0);
}

HOOK(ib_uverbs_qp_event_handler)
{
	return report_async(HOOK_USER_QP_EVENT, EVENT_ARG, 0);
}

HOOK(ib_uverbs_cq_event_handler)
{
	return report_async(HOOK_USER_CQ_EVENT, EVENT_ARG, 0);
}

HOOK(ib_uverbs_srq_event_handler)
{
	return report_async(HOOK_USER_SRQ_EVENT, EVENT_ARG, 0);
}

HOOK(ib_uverbs_wq_event_handler)
{
	return report_async(HOOK_USER_WQ_EVENT, EVENT_ARG, 0);
}

static __always_inline int report_device(enum hook_id hook, __u64 device)
{
	struct shared_state *state = shared_state();
	struct record *record = state ? reserve_for(state, hook, sizeof(*record), device) : NULL;

	return record ? submit(record) : 0;
}

HOOK(enable_device_and_get)
{
	return report_device(HOOK_DEVICE_ADD, ARG(0));
}

HOOK(__ib_unregister_device)
{
	return report_device(HOOK_DEVICE_REMOVE, ARG(0));
}

#endif
