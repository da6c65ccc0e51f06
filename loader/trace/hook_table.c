// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/hook_table.h"

#define KINDS(...)                       \
	(const enum lnd_event_kind[])    \
	{                                \
		__VA_ARGS__, LND_EV_NONE \
	}

/* Each event of a connection draws on the earlier ones, and a queue's on its connection. */
static const enum lnd_event_kind connection_kinds[] = {
	LND_EV_CONN_REQUEST, LND_EV_CONN_ACCEPT, LND_EV_REJECT,	    LND_EV_CONN_UP,
	LND_EV_CONN_DOWN,    LND_EV_CONN_FAILED, LND_EV_ADDR_ERROR, LND_EV_ROUTE_ERROR,
	LND_EV_UNREACHABLE,  LND_EV_ADDR_CHANGE, LND_EV_QP_EVENT,   LND_EV_CQ_ERROR,
	LND_EV_NONE,
};

/* clang-format off */
const struct hook hook_table[KERNEL_HOOKS] = {
	[HOOK_DISPATCH] = { .name = "ib_dispatch_event", IB_CORE, "port and device events",
		KINDS(LND_EV_PORT_ERR, LND_EV_PORT_ACTIVE, LND_EV_DEVICE_FATAL, LND_EV_LID_CHANGE,
		      LND_EV_PKEY_CHANGE, LND_EV_SM_CHANGE, LND_EV_GID_CHANGE,
		      LND_EV_CLIENT_REREGISTER, LND_EV_UNKNOWN_EVENT) },
	[HOOK_DISPATCH_CLIENTS] = { .name = "ib_dispatch_event_clients", IB_CORE, "GID changes",
		KINDS(LND_EV_GID_CHANGE) },
	[HOOK_QP_EVENT] = { .name = "__ib_qp_event_handler", IB_CORE, "QP events of every consumer",
		KINDS(LND_EV_QP_EVENT), .optional = true },
	[HOOK_USER_QP_EVENT] = { .name = "ib_uverbs_qp_event_handler", IB_UVERBS, "QP events of programs",
		KINDS(LND_EV_QP_EVENT), .covered_by = &hook_table[HOOK_QP_EVENT] },
	[HOOK_USER_CQ_EVENT] = { .name = "ib_uverbs_cq_event_handler", IB_UVERBS, "CQ errors of programs",
		KINDS(LND_EV_CQ_ERROR) },
	[HOOK_USER_SRQ_EVENT] = { .name = "ib_uverbs_srq_event_handler", IB_UVERBS, "SRQ events of programs",
		KINDS(LND_EV_QP_EVENT) },
	[HOOK_USER_WQ_EVENT] = { .name = "ib_uverbs_wq_event_handler", IB_UVERBS, "WQ events of programs",
		KINDS(LND_EV_QP_EVENT) },
	[HOOK_LUSTRE_QP_EVENT] = { .name = "kiblnd_qp_event", KO2IBLND, "Lustre's QP events",
		KINDS(LND_EV_QP_EVENT), .covered_by = &hook_table[HOOK_QP_EVENT] },
	[HOOK_LUSTRE_CQ_EVENT] = { .name = "kiblnd_cq_event", KO2IBLND, "Lustre's CQ errors",
		KINDS(LND_EV_CQ_ERROR) },
	[HOOK_DEVICE_ADD] = { .name = "enable_device_and_get", IB_CORE, "new devices",
		KINDS(LND_EV_DEVICE_ADDED) },
	[HOOK_DEVICE_REMOVE] = { .name = "__ib_unregister_device", IB_CORE, "device removal",
		KINDS(LND_EV_DEVICE_REMOVED), .older_name = "ib_unregister_device" },
	[HOOK_CM_EVENT] = { .name = "cma_cm_event_handler", RDMA_CM, "requests, answers and rejects received",
		connection_kinds, .tracepoint = "cm_event_handler" },
	[HOOK_CONNECT] = { .name = "rdma_connect_locked", RDMA_CM, "requests sent",
		connection_kinds, .older_name = "rdma_connect" },
	[HOOK_ACCEPT] = { .name = "rdma_accept", RDMA_CM, "accepts sent",
		connection_kinds, .older_name = "__rdma_accept" },
	[HOOK_REJECT] = { .name = "rdma_reject", RDMA_CM, "rejects sent by a consumer", connection_kinds },
	[HOOK_DISCONNECT] = { .name = "rdma_disconnect", RDMA_CM, "connections closed here",
		connection_kinds },
	[HOOK_DESTROY] = { .name = "_destroy_id", RDMA_CM, "connections dropped without closing",
		connection_kinds, .older_name = "rdma_destroy_id" },
	[HOOK_MAD_SEND] = { .name = "ib_post_send_mad", IB_CORE, "rejects sent by the CM, as for no listener",
		KINDS(LND_EV_REJECT, LND_EV_CONN_UP) },
	[HOOK_MAD_RECEIVE] = { .name = "cm_recv_handler", IB_CM, "addresses and NIDs of those rejects",
		KINDS(LND_EV_REJECT, LND_EV_CONN_UP) },
	[HOOK_LUSTRE_CLOSE] = { .name = "kiblnd_close_conn_locked", KO2IBLND, "why Lustre closed a connection",
		KINDS(LND_EV_CONN_DOWN) },
	[HOOK_LUSTRE_CONNECT_END] = { .name = "kiblnd_connreq_done", KO2IBLND, "attempts that Lustre gave up",
		KINDS(LND_EV_CONN_FAILED) },
	[HOOK_LUSTRE_CM_EVENT] = { .name = "kiblnd_cm_callback", KO2IBLND, "what Lustre's connections receive",
		connection_kinds, .covered_by = &hook_table[HOOK_CM_EVENT] },
	[HOOK_LUSTRE_LINK] = { .name = "lnet_set_link_fatal_state", LNET, "Lustre's NIs going down and up",
		KINDS(LND_EV_NI_DOWN, LND_EV_NI_UP), .return_program = "link_state_was", .optional = true },
	[HOOK_LUSTRE_PORT] = { .name = "kiblnd_event_handler", KO2IBLND, "o2ib NIs going down and up before Lustre 2.16",
		KINDS(LND_EV_NI_DOWN, LND_EV_NI_UP), .covered_by = &hook_table[HOOK_LUSTRE_LINK] },
	[HOOK_LOCAL_FAILURE] = { .name = "lnet_handle_local_failure", LNET, "falls in the health of NIs",
		KINDS(LND_EV_HEALTH), .return_program = "ni_blamed" },
	[HOOK_REMOTE_FAILURE] = { .name = "lnet_handle_remote_failure_locked", LNET, "falls in the health of peer NIs",
		KINDS(LND_EV_HEALTH), .return_program = "peer_blamed" },
	[HOOK_REMOTE_FAILURE_CALLER] = { .name = "lnet_handle_remote_failure", LNET, "those falls where it has that inlined",
		KINDS(LND_EV_HEALTH), .return_program = "peer_blamed", .optional = true },
	[HOOK_LUSTRE_MESSAGE] = { .name = "libcfs_debug_msg", LIBCFS, "Lustre's completion errors",
		KINDS(LND_EV_COMPLETION_ERROR, LND_EV_ROUTE_DOWN, LND_EV_ROUTE_UP) },
};
/* clang-format on */

const char *hook_name(enum hook_id id)
{
	switch (id) {
	case HOOK_MODULE_LOAD:
		return "module_load";
	case HOOK_MODULE_FREE:
		return "module_free";
	case HOOK_PROCESS_EVENT:
		return "lnd:event";
	case HOOK_PROCESS_OP:
		return "lnd:op";
	default:
		return hook_table[id].name;
	}
}

bool hook_is_wanted(const struct hook *hook, const struct event_filter *filter)
{
	for (const enum lnd_event_kind *kind = hook->kinds; *kind != LND_EV_NONE; kind++)
		if (filter_passes_kind(filter, *kind))
			return true;
	return false;
}
