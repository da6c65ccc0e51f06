/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * libibverbs and librdmacm are loaded at run time, so that only those who use them need them.
 * Include this in place of their headers, and call them as usual once they are loaded.
 */
#ifndef VERBS_LIBRARY_H
#define VERBS_LIBRARY_H

#include <lnd/base.h>

/*
 * What we call, other than the headers' inline functions: the result, the name and the
 * parameters' types. A call that has no row here fails to link.
 */
#define VERBS_CALLS(X)                                                                            \
	X(void, ibv_ack_async_event, struct ibv_async_event *)                                    \
	X(void, ibv_ack_cq_events, struct ibv_cq *, unsigned int)                                 \
	X(struct ibv_pd *, ibv_alloc_pd, struct ibv_context *)                                    \
	X(struct ibv_comp_channel *, ibv_create_comp_channel, struct ibv_context *)               \
	X(struct ibv_cq *, ibv_create_cq, struct ibv_context *, int, void *,                      \
	  struct ibv_comp_channel *, int)                                                         \
	X(int, ibv_dealloc_pd, struct ibv_pd *)                                                   \
	X(int, ibv_dereg_mr, struct ibv_mr *)                                                     \
	X(int, ibv_destroy_comp_channel, struct ibv_comp_channel *)                               \
	X(int, ibv_destroy_cq, struct ibv_cq *)                                                   \
	X(int, ibv_fork_init)                                                                     \
	X(void, ibv_free_device_list, struct ibv_device **)                                       \
	X(int, ibv_get_async_event, struct ibv_context *, struct ibv_async_event *)               \
	X(int, ibv_get_cq_event, struct ibv_comp_channel *, struct ibv_cq **, void **)            \
	X(struct ibv_device **, ibv_get_device_list, int *)                                       \
	X(const char *, ibv_get_device_name, struct ibv_device *)                                 \
	X(int, ibv_modify_qp, struct ibv_qp *, struct ibv_qp_attr *, int)                         \
	X(int, ibv_query_device, struct ibv_context *, struct ibv_device_attr *)                  \
	X(int, ibv_query_port, struct ibv_context *, uint8_t, struct _compat_ibv_port_attr *)     \
	X(int, ibv_query_qp, struct ibv_qp *, struct ibv_qp_attr *, int,                          \
	  struct ibv_qp_init_attr *)                                                              \
	X(struct ibv_mr *, ibv_reg_mr, struct ibv_pd *, void *, size_t, int)                      \
	X(int, rdma_accept, struct rdma_cm_id *, struct rdma_conn_param *)                        \
	X(int, rdma_ack_cm_event, struct rdma_cm_event *)                                         \
	X(int, rdma_bind_addr, struct rdma_cm_id *, struct sockaddr *)                            \
	X(int, rdma_connect, struct rdma_cm_id *, struct rdma_conn_param *)                       \
	X(struct rdma_event_channel *, rdma_create_event_channel)                                 \
	X(int, rdma_create_id, struct rdma_event_channel *, struct rdma_cm_id **, void *,         \
	  enum rdma_port_space)                                                                   \
	X(int, rdma_create_qp, struct rdma_cm_id *, struct ibv_pd *, struct ibv_qp_init_attr *)   \
	X(void, rdma_destroy_event_channel, struct rdma_event_channel *)                          \
	X(int, rdma_destroy_id, struct rdma_cm_id *)                                              \
	X(void, rdma_destroy_qp, struct rdma_cm_id *)                                             \
	X(int, rdma_disconnect, struct rdma_cm_id *)                                              \
	X(int, rdma_get_cm_event, struct rdma_event_channel *, struct rdma_cm_event **)           \
	X(int, rdma_listen, struct rdma_cm_id *, int)                                             \
	X(int, rdma_notify, struct rdma_cm_id *, enum ibv_event_type)                             \
	X(int, rdma_reject, struct rdma_cm_id *, const void *, uint8_t)                           \
	X(int, rdma_resolve_addr, struct rdma_cm_id *, struct sockaddr *, struct sockaddr *, int) \
	X(int, rdma_resolve_route, struct rdma_cm_id *, int)                                      \
	X(int, rdma_set_option, struct rdma_cm_id *, int, int, void *, size_t)

/* Each is linked to library.c's function under a name of ours, which no program's can clash with.
 */
#define VERBS_PRAGMA(words)	      _Pragma(#words)
#define VERBS_RENAME(type, name, ...) VERBS_PRAGMA(redefine_extname name verbs_loaded_##name)
VERBS_CALLS(VERBS_RENAME)

#include <rdma/rdma_cma.h>

/* The macro may call ibv_reg_mr_iova2(), which rdma-core has only from version 28. */
#undef ibv_reg_mr

/* Returns 0 or -ELIBACC. */
int verbs_library_load(struct lnd_error *why);

#endif
