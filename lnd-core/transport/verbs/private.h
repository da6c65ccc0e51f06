/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef VERBS_PRIVATE_H
#define VERBS_PRIVATE_H

#include "device.h"

#include <lnd/verbs.h>

/* Work requests that a transport holds back until flush(). */
#define VERBS_BATCH 128
/* At least one post in this many is signalled, which bounds the events of one completion. */
#define VERBS_SIGNAL_EVERY 8

/* A completion queue, which many of a rail's endpoints share. */
struct verbs_cq {
	uint64_t serial;
	TAILQ_ENTRY(verbs_cq) link;
	struct verbs_rail *rail;
	struct ibv_cq *cq;
	uint32_t reserved; /* entries, for its endpoints */
	uint32_t stale;	   /* entries that endpoints now gone may still hold */
	bool armed, broken;
};

struct verbs_request {
	struct rdma_cm_id *id; /* NULL once it is answered */
	struct verbs_rail *rail;
};

struct verbs {
	struct host host;
	enum lnd_sinks sinks;
	struct rdma_event_channel *channel;
	struct host_source cm;
	struct verbs_request request;
	TAILQ_HEAD(, verbs_cq) cqs;
	uint64_t cq_serial;

	struct verbs_ep *batched; /* endpoints with requests held back */
	uint32_t send_count, recv_count;
	struct {
		struct ibv_send_wr wr;
		struct ibv_sge sge;
	} sends[VERBS_BATCH];
	struct {
		struct ibv_recv_wr wr;
		struct ibv_sge sge;
	} recvs[VERBS_BATCH];
};

/* The context of each CM id. */
struct verbs_party {
	struct verbs_rail *rail;
	struct verbs_ep *ep; /* NULL for the rail's own */
};

struct verbs_rail {
	struct host_rail base;
	struct verbs *verbs;
	struct verbs_party party;
	struct rdma_cm_id *id; /* bound to the address, to find its device and hear of changes */
	struct rdma_cm_id *listener;
	struct verbs_domain *domain;
	struct verbs_inbox inbox;
	struct host_source completions;
	SLIST_HEAD(, verbs_ep) parked; /* destroyed, but for their ids */
	bool windows, ethernet, soft_roce;
};

struct verbs_key {
	struct verbs_rail *rail;
	struct verbs_ep *ep; /* while the device may hold it valid */
	LIST_ENTRY(verbs_key) link;
	struct ibv_mw *window;
	struct ibv_mr *registration;
	uint32_t rkey;
};

struct verbs_ep {
	struct host_ep base;
	struct verbs_party party;
	struct rdma_cm_id *id;
	struct verbs_cq *cq;
	uint32_t cq_entries, max_inline;
	LIST_HEAD(, verbs_key) keys;

	/* What is held back. */
	struct verbs_ep *next_batched;
	bool is_batched;
	uint8_t unsignalled;
	struct ibv_send_wr *first_send, *last_send;
	struct ibv_send_wr *last_post; /* the request that completes the newest post */
	struct ibv_recv_wr *first_recv, *last_recv;

	SLIST_ENTRY(verbs_ep) parked_link;
	bool has_spoken; /* its id would send the peer something if it were destroyed */
	struct sockaddr_in peer;
	int resolve_ms;
	struct rdma_conn_param param;
	uint8_t private_data[56];
};

/* A call that fails without saying why must still fail. */
static inline int verbs_errno(void)
{
	int err = errno;

	return err > 0 ? -err : -EIO;
}

/* rail.c */
int verbs_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		    struct lnd_rail **out, struct lnd_error *why);
int verbs_rail_query(struct lnd_transport *tp, struct lnd_rail *handle,
		     struct lnd_rail_state *state);
void verbs_rail_close(struct lnd_transport *tp, struct lnd_rail *rail, bool broken);
/* Whether the connection manager may send on the rail now. */
bool verbs_rail_may_speak(const struct verbs_rail *rail);
/* Turn the device's notices into events. Returns false if some must wait for another poll. */
bool verbs_rail_read_mail(struct verbs_rail *rail);

/* connect.c */
int verbs_ep_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_request *handle,
		  const struct lnd_ep_req *req, struct lnd_ep **out);
int verbs_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		  size_t len);
int verbs_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len);
void verbs_reject(struct lnd_transport *tp, struct lnd_request *handle, const void *data,
		  size_t len);
void verbs_disconnect(struct lnd_transport *tp, struct lnd_ep *handle);
void verbs_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle);
/* Finish destroying the rail's parked endpoints. */
void verbs_unpark(struct verbs_rail *rail);
void verbs_ep_stop(struct host_ep *base);
/* Returns false if there may be more. */
bool verbs_read_cm(struct verbs *verbs);

/* completions.c */
int verbs_cq_reserve(struct verbs_rail *rail, uint32_t entries, struct verbs_cq **out);
void verbs_cq_release(struct verbs_cq *cq, uint32_t entries);
/* Fail the endpoints of a CQ that has overrun. */
void verbs_cq_failed(struct verbs *verbs, uint64_t serial);
bool verbs_harvest(struct host *host);
bool verbs_arm(struct host *host, uint64_t *deadline);

/* post.c */
int verbs_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	       struct lnd_mr *mr, void *tag);
int verbs_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send);
int verbs_probe(struct lnd_transport *tp, struct lnd_ep *ep, void *tag);
int verbs_pause(struct lnd_transport *tp, struct lnd_ep *handle, bool paused);
void verbs_flush(struct lnd_transport *tp);
/* A request, held back, that belongs to @ep's next post. */
struct ibv_send_wr *verbs_request_add(struct verbs_ep *ep, enum ibv_wr_opcode opcode);
/* Make a post of the requests added since the last. */
void verbs_post_add(struct verbs_ep *ep, uint8_t kind, void *tag, const void *subject, bool urgent);

/* memory.c */
int verbs_mr_open(struct lnd_transport *tp, struct lnd_rail *handle, void *addr, size_t len,
		  bool writable, struct lnd_mr **out, struct lnd_error *why);
void verbs_mr_close(struct lnd_transport *tp, struct lnd_mr *mr);
int verbs_key_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **out);
void verbs_key_close(struct lnd_transport *tp, struct lnd_key *key);
int verbs_expose(struct lnd_transport *tp, struct lnd_ep *ep_handle, struct lnd_key *key_handle,
		 struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out);
int verbs_revoke(struct lnd_transport *tp, struct lnd_ep *ep_handle, struct lnd_key *key_handle,
		 void *tag);
/* The device has invalidated the key. */
void verbs_key_revoked(struct verbs_key *key);
/* End its exposure now, without the queue pair's help. */
void verbs_key_withdraw(struct verbs_key *key);

#endif
