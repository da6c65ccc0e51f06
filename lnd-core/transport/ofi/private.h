/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef OFI_PRIVATE_H
#define OFI_PRIVATE_H

#include "domain.h"
#include "frame.h"
#include "lnd-core/transport/host/host.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>

struct ofi_request {
	struct fi_info *info; /* NULL once it is answered */
	struct ofi_rail *listener, *rail;
};

struct ofi {
	struct host host;
	struct ofi_provider provider;
	struct ofi_request request;
	TAILQ_HEAD(, ofi_ep) busy;   /* with posts to issue or events to give */
	LIST_HEAD(, ofi_ep) watched; /* for silence */
	int diag_fd;		     /* to ask the kernel about TCP connections; may be -1 */
};

struct ofi_rail {
	struct host_rail base;
	struct ofi *ofi;
	struct fi_info *info;
	struct ofi_domain *domain;
	struct fid_eq *eq;
	struct fid_cq *cq;
	struct fid_pep *listener;
	struct host_source events, completions;
	bool completions_watched; /* by the host's descriptor */
	uint32_t reads_awake;	  /* of the queue, since the node last meant to sleep */
	uint32_t endpoints;
	uint16_t next_port;
};

struct ofi_mr {
	struct fid_mr *fid; /* NULL where the provider needs none */
	void *desc;
};

enum ofi_post_type { OFI_POST_SEND, OFI_POST_WRITE, OFI_POST_PROBE };

/* The rest of the send ring's post of the same number. */
struct ofi_post {
	enum ofi_post_type type;
	union {
		struct {
			uint32_t key;
			uint64_t to;
			void *desc;
		} write;
		struct { /* of a frame's first message */
			uint32_t index, messages;
		} frame;
	};
};

struct ofi_frames {
	uint8_t in[OFI_FRAMES_IN][OFI_FRAME_BYTES];
	uint8_t out[OFI_FRAMES_OUT][OFI_FRAME_BYTES];
	uint8_t probe[OFI_RECORD_BYTES];
};

struct ofi_ep {
	struct host_ep base;
	struct ofi_rail *rail;
	struct fid_ep *fid; /* from connect() or accept() on */
	struct ofi_request request;
	bool privileged, connected;

	struct ofi_post *posts;
	uint32_t issued; /* the first send that the provider has not been given */
	uint32_t writes; /* with the provider */
	bool refused;	 /* its queue was full */
	struct ofi_frames *frames;
	struct ofi_mr frames_mr;
	uint32_t out_in_use; /* a bit for each */
	/* Frames arrive in turn. Those from @in_head to @in_tail hold messages, from @in_at on. */
	uint32_t in_head, in_tail, in_at;
	uint32_t in_len[OFI_FRAMES_IN];
	bool owes_frame; /* the one before @in_head is still to be posted again */
	bool garbled;	 /* nothing more is taken from them */
	TAILQ_ENTRY(ofi_ep) busy_link;
	bool is_busy;

	struct {
		LIST_ENTRY(ofi_ep) link;
		uint64_t try_ns, next_at;
		uint32_t head; /* of the sends, at the last check */
		uint8_t tries, failures;
		bool on;
	} watch;
};

static inline struct ofi_post *ofi_post_at(const struct ofi_ep *ep, uint32_t number)
{
	return &ep->posts[number & ep->base.sends.mask];
}

/* rail.c */
int ofi_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		  struct lnd_rail **out, struct lnd_error *why);
int ofi_rail_query(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_rail_state *state);
void ofi_rail_close(struct lnd_transport *tp, struct lnd_rail *rail, bool broken);
/* The rail's own description, with its address at @port. */
struct fi_info *ofi_rail_info(struct ofi_rail *rail, uint16_t port);

/* connect.c */
int ofi_ep_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_request *handle,
		const struct lnd_ep_req *req, struct lnd_ep **out);
int ofi_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		size_t len);
int ofi_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len);
void ofi_reject(struct lnd_transport *tp, struct lnd_request *request, const void *data,
		size_t len);
void ofi_disconnect(struct lnd_transport *tp, struct lnd_ep *handle);
void ofi_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle);
void ofi_ep_stop(struct host_ep *base);
/* Reject whatever awaits an answer from, or by way of, @rail. */
void ofi_reject_all(struct ofi_rail *rail);
/* Returns false if there may be more. */
bool ofi_read_events(struct ofi_rail *rail);

/* post.c */
int ofi_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	     struct lnd_mr *mr, void *tag);
int ofi_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send);
int ofi_probe(struct lnd_transport *tp, struct lnd_ep *handle, void *tag);
void ofi_flush(struct lnd_transport *tp);
/* Give the provider as many of the sends as it takes. */
void ofi_issue(struct ofi_ep *ep);
int ofi_frame_post(struct ofi_ep *ep, uint32_t index);
void ofi_frame_repost(struct ofi_ep *ep);
void ofi_mark_busy(struct ofi_ep *ep);
void ofi_unmark_busy(struct ofi_ep *ep);

/* completions.c */
bool ofi_harvest(struct host *host);
bool ofi_arm(struct host *host, uint64_t *deadline);

/* silence.c */
int ofi_diag_open(void);
bool ofi_answers(struct lnd_transport *tp, struct lnd_ep *handle);
void ofi_watch_init(struct ofi_ep *ep, const struct lnd_ep_req *req);
void ofi_watch_start(struct ofi_ep *ep);
void ofi_watch_stop(struct ofi_ep *ep);
/* Check those that are due, and set the host's alarm for the next. */
void ofi_watch_check(struct ofi *ofi);

/* memory.c */
int ofi_mr_init(struct ofi_rail *rail, void *addr, size_t len, bool writable, struct ofi_mr *mr);
void ofi_mr_release(struct ofi_mr *mr);
int ofi_mr_open(struct lnd_transport *tp, struct lnd_rail *rail, void *addr, size_t len,
		bool writable, struct lnd_mr **out, struct lnd_error *why);
void ofi_mr_close(struct lnd_transport *tp, struct lnd_mr *mr);
int ofi_key_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **out);
void ofi_key_close(struct lnd_transport *tp, struct lnd_key *key);
int ofi_expose(struct lnd_transport *tp, struct lnd_ep *ep, struct lnd_key *handle,
	       struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out);
int ofi_revoke(struct lnd_transport *tp, struct lnd_ep *ep, struct lnd_key *key, void *tag);
/* Where a peer's lnd_exposed points, in the provider's terms. */
struct fi_rma_iov ofi_rma_target(const struct ofi_rail *rail, uint64_t to, uint32_t key,
				 uint32_t len);

#endif
