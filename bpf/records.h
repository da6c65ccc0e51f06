/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the BPF programs and their loader share: records, and the state that steers them. */
#ifndef BPF_RECORDS_H
#define BPF_RECORDS_H

#include <linux/types.h>
#include <lnd/event.h>

#define DEVICE_NAME_CHARS 64

/* Where a record comes from, which decides its type. Losses are counted for each. */
enum hook_id {
	HOOK_DISPATCH, /* these give struct async_record */
	HOOK_DISPATCH_CLIENTS,
	HOOK_QP_EVENT,
	HOOK_USER_QP_EVENT,
	HOOK_USER_CQ_EVENT,
	HOOK_USER_SRQ_EVENT,
	HOOK_USER_WQ_EVENT,
	HOOK_LUSTRE_QP_EVENT,
	HOOK_LUSTRE_CQ_EVENT,
	HOOK_DEVICE_ADD, /* struct record */
	HOOK_DEVICE_REMOVE,
	HOOK_CM_EVENT, /* struct cm_record */
	HOOK_CONNECT,
	HOOK_ACCEPT,
	HOOK_REJECT,
	HOOK_DISCONNECT,
	HOOK_DESTROY,
	HOOK_MAD_SEND, /* struct wire_reject_record */
	HOOK_MAD_RECEIVE,
	HOOK_LUSTRE_CLOSE,
	HOOK_LUSTRE_CONNECT_END, /* struct lustre_failure_record */
	HOOK_LUSTRE_CM_EVENT,	 /* gives the records of HOOK_CM_EVENT */
	HOOK_LUSTRE_LINK,	 /* struct lustre_link_record */
	HOOK_LUSTRE_PORT,	 /* struct async_record */
	HOOK_LOCAL_FAILURE,	 /* struct health_record */
	HOOK_REMOTE_FAILURE,
	HOOK_REMOTE_FAILURE_CALLER,
	HOOK_LUSTRE_MESSAGE, /* struct message_record */
	KERNEL_HOOKS,
	HOOK_MODULE_LOAD = KERNEL_HOOKS, /* struct record, with the module's name */
	HOOK_MODULE_FREE,
	HOOK_PROCESS_EVENT, /* struct process_record */
	HOOK_PROCESS_OP,
	ALL_HOOKS
};

/* Kernel addresses in records only tell objects apart; they never reach the user. */
struct record {
	__u64 time; /* CLOCK_MONOTONIC */
	__u32 hook;
	__u32 pid; /* of a process_record */
	__u64 device;
	char name[DEVICE_NAME_CHARS]; /* empty while its offset is unknown */
};

struct async_record {
	struct record head;
	__u64 element; /* the QP or CQ */
	__u64 context; /* its owner's, which for Lustre is the connection */
	__u32 code;
	__u32 port;
	__u32 qp_num;
	__u8 has_qp_num;
	__u8 injected;
};

#define SOCKADDR_BYTES 28 /* of a sockaddr_in6 */

struct cm_record {
	struct record head;
	__u64 id;
	__u64 context;
	__u64 qp;
	__u32 event;	   /* enum rdma_cm_event_type */
	__s32 status;	   /* of the event, or a reject's reason */
	__s32 close_error; /* Lustre's, if @lustre_closed */
	__u32 qp_num;	   /* of a user program's QP, or 0 */
	__u8 local[SOCKADDR_BYTES];
	__u8 remote[SOCKADDR_BYTES];
	__u8 lustre_closed;
	__u8 data_len;
	__u8 data[256];
};

#define CM_REQUEST_DATA_BYTES 92
#define CM_REJECT_DATA_BYTES  148

/* Parts of a connection request, as they were on the wire. */
struct wire_request {
	__u8 service_id[8];
	__u8 data[CM_REQUEST_DATA_BYTES];
};

/* A reject that the connection manager sent by itself. */
struct wire_reject_record {
	struct record head;
	struct wire_request request;
	__u16 reason;
	__u8 has_request;
	__u8 own_request; /* we dialled, and gave up */
	__u8 data[CM_REJECT_DATA_BYTES];
};

struct lustre_failure_record {
	struct record head;
	__u64 context;
	__s32 error;
};

#define LUSTRE_NI_BYTES 192

struct lustre_link_record {
	struct record head;
	__u32 fatal;
	__u8 ni[LUSTRE_NI_BYTES]; /* the start of struct lnet_ni, which holds the NID somewhere */
};

#define HEALTH_WORDS 128
#define HEALTH_MOST  1000

/* An NI or a peer NI that LNet has blamed. Its health is one of the small words that fell. */
struct health_record {
	struct record head;
	__u32 words[HEALTH_WORDS];     /* the start of its struct, afterwards */
	__u16 fell_from[HEALTH_WORDS]; /* 0 for every other word */
};

#define MESSAGE_FORMAT_CHARS 80
#define MESSAGE_TEXT_CHARS   64

/* A message to Lustre's debug log, before it is formatted or rate-limited. */
struct message_record {
	struct record head;
	char format[MESSAGE_FORMAT_CHARS];
	char texts[3][MESSAGE_TEXT_CHARS]; /* its leading arguments that are strings */
	__s32 status;			   /* of a work request; negative if it could not be read */
};

struct process_record {
	struct record head;
	struct lnd_event event;
};

#define OP_BUCKETS 40 /* bucket n holds values up to 2^n */

enum op_measure { OP_LATENCY, OP_CREDIT_WAIT, OP_SIZE, OP_MEASURES };

struct op_key {
	__u64 nid;
	__u32 pid;
	__u32 is_get;
};

/* Only its growth is read, so a bucket may wrap. */
struct op_totals {
	__u32 buckets[OP_MEASURES][OP_BUCKETS];
	__u64 sums[OP_MEASURES];
	__u64 failed;
	__u64 resent; /* these two only of the kernel's LNet */
	__u64 untimed;
};

#define MAX_OP_KEYS 4096

/*
 * The kernel fields that are read: FIELD(name, struct, member, offset). An offset is given where
 * it has been the same in every release for 64-bit machines. BTF overrides it.
 */
#define OFFSET_UNKNOWN (-1)
#define KERNEL_FIELDS(FIELD)                                         \
	FIELD(device_name, ib_device, name, OFFSET_UNKNOWN)          \
	FIELD(qp_num, ib_qp, qp_num, OFFSET_UNKNOWN)                 \
	FIELD(async_device, ib_event, device, 0)                     \
	FIELD(async_element, ib_event, element, 8)                   \
	FIELD(async_code, ib_event, event, 16)                       \
	FIELD(id_device, rdma_cm_id, device, 0)                      \
	FIELD(id_context, rdma_cm_id, context, 8)                    \
	FIELD(id_qp, rdma_cm_id, qp, 16)                             \
	FIELD(id_local, rdma_cm_id, route.addr.src_addr, 32)         \
	FIELD(id_remote, rdma_cm_id, route.addr.dst_addr, 160)       \
	FIELD(cm_event, rdma_cm_event, event, 0)                     \
	FIELD(cm_status, rdma_cm_event, status, 4)                   \
	FIELD(cm_param, rdma_cm_event, param, 8)                     \
	FIELD(param_data, rdma_conn_param, private_data, 0)          \
	FIELD(param_data_len, rdma_conn_param, private_data_len, 8)  \
	FIELD(param_qp_num, rdma_conn_param, qp_num, OFFSET_UNKNOWN) \
	FIELD(send_mad, ib_mad_send_buf, mad, 8)                     \
	FIELD(send_agent, ib_mad_send_buf, mad_agent, 16)            \
	FIELD(agent_device, ib_mad_agent, device, 0)                 \
	FIELD(received_mad, ib_mad_recv_wc, recv_buf.mad, 32)

#define LAYOUT_MEMBER(name, ...) __s32 name;

struct kernel_layout {
	KERNEL_FIELDS(LAYOUT_MEMBER)
};

#define MAX_ADDR_RANGES	  8
#define SAMPLE_BYTES	  4096
#define SAMPLE_STEP	  128
#define MAX_MUTED	  256
#define ASYNC_CODE_BITS	  64 /* the last bit stands for all higher codes */
#define PROCESS_KIND_BITS 256

/* What is dropped for a device that the filter rules out. */
enum mute { MUTE_PORTS = 1, MUTE_CONNECTIONS = 2 };

/* The one entry of a map that both sides have in memory. Zeros filter nothing. */
struct shared_state {
	__u64 lost[ALL_HOOKS];
	struct kernel_layout layout;
	__u32 stopped; /* while hooks are attached and detached, so that all start and end as one */
	__u64 pid_ns_device; /* the loader's PID namespace; 0 for the first */
	__u64 pid_ns_inode;

	__u64 unwanted_codes;
	__u8 unwanted_kinds[PROCESS_KIND_BITS];
	__u32 mutes_devices;
	__u32 range_count;
	struct addr_range {
		__u32 first, last;
	} ranges[MAX_ADDR_RANGES];

	/* The start of a struct ib_device, in which the loader looks for the name. */
	__u64 sample_device;
	__u8 sample[SAMPLE_BYTES];
};

/* Whether the NID filter may pass something with this IPv4 address, in host order. */
static inline __attribute__((always_inline)) bool addr_may_pass(const struct shared_state *state,
								__u32 addr)
{
	for (__u32 i = 0; i < MAX_ADDR_RANGES && i < state->range_count; i++)
		if (addr >= state->ranges[i].first && addr <= state->ranges[i].last)
			return true;
	return state->range_count == 0;
}

#endif
