/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Hooks for the connection manager, under the same terms as device_hooks.h. */
#ifndef BPF_CM_HOOKS_H
#define BPF_CM_HOOKS_H

#include "bpf/device_hooks.h"

#define FAMILY_IPV4 2

/* Management datagrams, as the InfiniBand specification lays them out. */
#define MAD_CLASS_CM	      0x07
#define CM_ATTR_REQUEST	      0x0010
#define CM_ATTR_REJECT	      0x0012
#define CM_REQUEST_SERVICE_AT 32
#define CM_REQUEST_DATA_AT    164
#define CM_REJECT_REASON_AT   34
#define CM_REJECT_DATA_AT     108

struct cm_mad_start {
	__u8 base_version, class, class_version, method;
	__be16 status, class_specific;
	__be64 transaction;
	__be16 attribute, reserved;
	__be32 modifier;
	__be32 sender_id, receiver_id;
};

struct request_key {
	__be64 transaction;
	__be32 dialler_id;
	__u32 ours;
};

/* Recent requests: a reject on the wire names its request, but no address. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, struct request_key);
	__type(value, struct wire_request);
} lnd_requests SEC(".maps");

/* Threads inside rdma_reject(), whose reject is reported already when it reaches the wire. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, __u64);
	__type(value, __u32);
} lnd_rejecting SEC(".maps");

/* The error with which Lustre closed a connection, until it disconnects. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 32768);
	__type(key, __u64);
	__type(value, __s32);
} lnd_closing SEC(".maps");

static __always_inline bool end_may_pass(const struct shared_state *state, __u64 sockaddr)
{
	struct {
		__u16 family, port;
		__be32 addr;
	} start;

	bpf_probe_read_kernel(&start, sizeof(start), AT(sockaddr));
	return start.family == FAMILY_IPV4 && addr_may_pass(state, bpf_ntohl(start.addr));
}

static __always_inline struct cm_record *reserve_cm(struct shared_state *state, enum hook_id hook,
						    __u64 id)
{
	__u64 device = READ(__u64, id, id_device);
	__u64 context = READ(__u64, id, id_context);
	struct cm_record *record;
	const __s32 *error;

	/* A new connection may live where a closed one did. */
	if (hook == HOOK_CONNECT || hook == HOOK_ACCEPT)
		bpf_map_delete_elem(&lnd_closing, &context);
	if (is_muted(state, device, MUTE_CONNECTIONS))
		return NULL;
	if (state->range_count && !end_may_pass(state, id + OFFSET(id_local)) &&
	    !end_may_pass(state, id + OFFSET(id_remote)))
		return NULL;
	record = reserve_for(state, hook, sizeof(*record), device);
	if (!record)
		return NULL;
	__builtin_memset(&record->id, 0, sizeof(*record) - sizeof(record->head));
	record->id = id;
	record->context = context;
	record->qp = READ(__u64, id, id_qp);
	bpf_probe_read_kernel(record->local, SOCKADDR_BYTES, AT(id) + OFFSET(id_local));
	bpf_probe_read_kernel(record->remote, SOCKADDR_BYTES, AT(id) + OFFSET(id_remote));
	error = bpf_map_lookup_elem(&lnd_closing, &context);
	if (error) {
		record->lustre_closed = true;
		record->close_error = *error;
	}
	return record;
}

static __always_inline void read_data(struct cm_record *record, __u64 data, __u64 len)
{
	/* Keep the compiler from dropping a bound that the verifier needs to see. */
	asm volatile("" : "+r"(len));
	len &= 0xff;
	if (data && bpf_probe_read_kernel(record->data, len, AT(data)) == 0)
		record->data_len = len;
}

static __always_inline int report_cm_event(__u64 id, __u64 event)
{
	struct shared_state *state = shared_state();
	struct cm_record *record = state ? reserve_cm(state, HOOK_CM_EVENT, id) : NULL;
	__u64 param;

	if (!record)
		return 0;
	param = event + OFFSET(cm_param);
	record->event = READ(__u32, event, cm_event);
	record->status = READ(__s32, event, cm_status);
	read_data(record, READ(__u64, param, param_data), READ(__u8, param, param_data_len));
	return submit(record);
}

static __always_inline int report_call(enum hook_id hook, __u64 id, __u64 param)
{
	struct shared_state *state = shared_state();
	struct cm_record *record = state ? reserve_cm(state, hook, id) : NULL;

	if (!record)
		return 0;
	if (param) {
		if (!record->qp && OFFSET(param_qp_num) != OFFSET_UNKNOWN)
			record->qp_num = READ(__u32, param, param_qp_num);
		read_data(record, READ(__u64, param, param_data),
			  READ(__u8, param, param_data_len));
	}
	return submit(record);
}

HOOK(rdma_connect_locked)
{
	return report_call(HOOK_CONNECT, ARG(0), ARG(1));
}

HOOK(rdma_accept)
{
	return report_call(HOOK_ACCEPT, ARG(0), ARG(1));
}

HOOK(rdma_disconnect)
{
	return report_call(HOOK_DISCONNECT, ARG(0), 0);
}

HOOK(_destroy_id)
{
	__u64 thread = bpf_get_current_pid_tgid();

	/* If its reject never reached the wire, the next one must not be taken for it. */
	bpf_map_delete_elem(&lnd_rejecting, &thread);
	return report_call(HOOK_DESTROY, ARG(0), 0);
}

HOOK(rdma_reject)
{
	struct shared_state *state = shared_state();
	__u64 thread = bpf_get_current_pid_tgid();
	struct cm_record *record;
	__u32 yes = 1;

	bpf_map_update_elem(&lnd_rejecting, &thread, &yes, BPF_ANY);
	record = state ? reserve_cm(state, HOOK_REJECT, ARG(0)) : NULL;
	if (!record)
		return 0;
	record->status = (__u8)ARG(3);
	read_data(record, ARG(1), ARG(2));
	return submit(record);
}

static __always_inline void keep_request(const struct cm_mad_start *start, __u64 mad, bool ours)
{
	struct request_key key = { start->transaction, start->sender_id, ours };
	struct wire_request request;

	bpf_probe_read_kernel(request.service_id, sizeof(request.service_id),
			      AT(mad) + CM_REQUEST_SERVICE_AT);
	bpf_probe_read_kernel(request.data, sizeof(request.data), AT(mad) + CM_REQUEST_DATA_AT);
	bpf_map_update_elem(&lnd_requests, &key, &request, BPF_ANY);
}

static __always_inline int report_wire_reject(struct shared_state *state,
					      const struct cm_mad_start *start, __u64 mad,
					      __u64 device)
{
	struct request_key key = { start->transaction, start->receiver_id, false };
	__u64 thread = bpf_get_current_pid_tgid();
	const struct wire_request *request;
	struct wire_reject_record *record;
	__be16 reason;

	if (bpf_map_delete_elem(&lnd_rejecting, &thread) == 0 ||
	    is_muted(state, device, MUTE_CONNECTIONS))
		return 0;
	record = reserve_for(state, HOOK_MAD_SEND, sizeof(*record), device);
	if (!record)
		return 0;
	__builtin_memset(&record->request, 0, sizeof(*record) - sizeof(record->head));
	request = bpf_map_lookup_elem(&lnd_requests, &key);
	if (!request) {
		key = (struct request_key){ start->transaction, start->sender_id, true };
		request = bpf_map_lookup_elem(&lnd_requests, &key);
	}
	if (request) {
		bpf_probe_read_kernel(&record->request, sizeof(*request), request);
		record->has_request = true;
		record->own_request = key.ours;
	}
	bpf_probe_read_kernel(&reason, sizeof(reason), AT(mad) + CM_REJECT_REASON_AT);
	record->reason = bpf_ntohs(reason);
	bpf_probe_read_kernel(record->data, sizeof(record->data), AT(mad) + CM_REJECT_DATA_AT);
	return submit(record);
}

/* The attribute of the CM message at @mad; 0 for any other datagram. */
static __always_inline __u16 cm_attribute(__u64 mad, struct cm_mad_start *start)
{
	bpf_probe_read_kernel(start, sizeof(*start), AT(mad));
	return start->class == MAD_CLASS_CM ? bpf_ntohs(start->attribute) : 0;
}

/*
 * "No listener", "stale" and abandoned connections are rejected in functions that compilers clone
 * or inline. All pass here, in a format that never changes.
 */
HOOK(ib_post_send_mad)
{
	struct shared_state *state = shared_state();
	struct cm_mad_start start;
	__u64 buffer = ARG(0);
	__u16 attribute;
	__u64 agent;
	__u64 mad;

	if (!state)
		return 0;
	mad = READ(__u64, buffer, send_mad);
	attribute = cm_attribute(mad, &start);
	if (attribute == CM_ATTR_REQUEST)
		keep_request(&start, mad, true);
	if (attribute != CM_ATTR_REJECT)
		return 0;
	agent = READ(__u64, buffer, send_agent);
	return report_wire_reject(state, &start, mad, READ(__u64, agent, agent_device));
}

HOOK(cm_recv_handler)
{
	const struct shared_state *state = shared_state();
	struct cm_mad_start start;
	__u64 completion = ARG(2);
	__u64 mad;

	if (!state)
		return 0;
	mad = READ(__u64, completion, received_mad);
	if (cm_attribute(mad, &start) == CM_ATTR_REQUEST)
		keep_request(&start, mad, false);
	return 0;
}

#endif
