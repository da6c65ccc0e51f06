// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Retries and their timeout, for providers that have none. Over TCP a send
 * completes once the kernel has it, and a probe once the peer's process has run.
 * An adapter would answer for a process that is stopped or slow, so when a post is
 * overdue we ask our kernel whether the peer's kernel still acknowledges.
 */
#include "private.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>

/* Longer than TCP delays an acknowledgement. */
#define SHORTEST_TRY (50 * LND_MSEC)
/* Checks that fall within this of each other share one pass. */
#define GRAIN		  (10 * LND_MSEC)
#define STATE_ESTABLISHED 1

enum verdict { SILENT, ALIVE, ALL_ACKNOWLEDGED };

int ofi_diag_open(void)
{
	return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
}

static bool name_socket(const struct ofi_ep *ep, struct inet_diag_sockid *id)
{
	struct sockaddr_in near, far;
	size_t near_len = sizeof(near), far_len = sizeof(far);

	if (fi_getname(&ep->fid->fid, &near, &near_len) || fi_getpeer(ep->fid, &far, &far_len))
		return false;
	*id = (struct inet_diag_sockid){
		.idiag_sport = near.sin_port,
		.idiag_dport = far.sin_port,
		.idiag_src = { near.sin_addr.s_addr },
		.idiag_dst = { far.sin_addr.s_addr },
		.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	return true;
}

/* Returns false if the kernel knows no such connection. Fields that it lacks are left alone. */
static bool ask_kernel(const struct ofi_ep *ep, uint32_t *unacknowledged, struct tcp_info *tcp)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 req;
	} question = {
		{ sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
		{ .sdiag_family = AF_INET,
		  .sdiag_protocol = IPPROTO_TCP,
		  .idiag_ext = 1 << (INET_DIAG_INFO - 1),
		  .idiag_states = UINT32_MAX },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg socket;
		uint32_t attributes[256];
	} answer;
	int fd = ep->rail->ofi->diag_fd;
	ssize_t left;

	if (!name_socket(ep, &question.req.id) || send(fd, &question, sizeof(question), 0) < 0)
		return false;
	left = recv(fd, &answer, sizeof(answer), 0) - (ssize_t)NLMSG_LENGTH(sizeof(answer.socket));
	if (left < 0 || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
	    answer.socket.idiag_state != STATE_ESTABLISHED)
		return false;
	*unacknowledged = answer.socket.idiag_wqueue;
	for (struct rtattr *attr = (void *)answer.attributes; RTA_OK(attr, left);
	     attr = RTA_NEXT(attr, left))
		if (attr->rta_type == INET_DIAG_INFO)
			memcpy(tcp, RTA_DATA(attr), MIN(RTA_PAYLOAD(attr), sizeof(*tcp)));
	return true;
}

static enum verdict judge(const struct ofi_ep *ep, uint64_t lately)
{
	struct tcp_info tcp = { .tcpi_snd_wnd = 1 };
	uint32_t unacknowledged;

	if (!ask_kernel(ep, &unacknowledged, &tcp))
		return SILENT;
	if (unacknowledged == 0)
		return ALL_ACKNOWLEDGED;
	if (tcp.tcpi_last_ack_recv * LND_MSEC < lately)
		return ALIVE;
	/* A peer that does not read closes its window, and then owes answers only to TCP's probes.
	 */
	if ((tcp.tcpi_unacked == 0 || tcp.tcpi_snd_wnd == 0) && tcp.tcpi_probes < 2)
		return ALIVE;
	return SILENT;
}

bool ofi_answers(struct lnd_transport *tp, struct lnd_ep *handle)
{
	const struct ofi_ep *ep = (struct ofi_ep *)handle;

	(void)tp;
	return ep->fid && judge(ep, SHORTEST_TRY) != SILENT;
}

static void complete_probes(struct ofi_ep *ep)
{
	for (uint32_t number = ep->base.sends.head; number != ep->issued; number++)
		if (ofi_post_at(ep, number)->type == OFI_POST_PROBE)
			host_ring_at(&ep->base.sends, number)->done = true;
	ofi_mark_busy(ep);
}

static void check(struct ofi_ep *ep)
{
	enum verdict verdict;

	if (host_ring_used(&ep->base.sends) == 0 || ep->base.ended) {
		ofi_watch_stop(ep);
		return;
	}
	verdict = ep->base.sends.head != ep->watch.head ? ALIVE : judge(ep, ep->watch.try_ns);
	ep->watch.head = ep->base.sends.head;
	ep->watch.failures = verdict == SILENT ? ep->watch.failures + 1 : 0;
	if (verdict == ALL_ACKNOWLEDGED)
		complete_probes(ep);
	if (ep->watch.failures == ep->watch.tries) {
		ep->base.send_failure = -ETIMEDOUT;
		host_ep_end(&ep->base);
	}
}

/* Tries are counted, not timed, so a stop of our own process is not held against the peer. */
void ofi_watch_check(struct ofi *ofi)
{
	uint64_t now = host_now(&ofi->host.tp), soonest = LND_NEVER;
	struct ofi_ep *next;

	if (now < ofi->host.alarm)
		return;
	for (struct ofi_ep *ep = LIST_FIRST(&ofi->watched); ep; ep = next) {
		next = LIST_NEXT(ep, watch.link);
		if (ep->watch.next_at <= now) {
			ep->watch.next_at = now + ep->watch.try_ns;
			check(ep);
		}
		if (ep->watch.on)
			soonest = MIN(soonest, ep->watch.next_at);
	}
	ofi->host.alarm = MAX(soonest, now + GRAIN);
}

void ofi_watch_init(struct ofi_ep *ep, const struct lnd_ep_req *req)
{
	uint8_t exponent = req->ack_timeout ? MIN(req->ack_timeout, 31) : HOST_LONG_ACK_TIMEOUT;

	ep->watch.try_ns = MAX(4096ULL << exponent, SHORTEST_TRY);
	ep->watch.tries = MIN(req->retry_count, 7) + 1;
}

void ofi_watch_start(struct ofi_ep *ep)
{
	struct ofi *ofi = ep->rail->ofi;

	ep->watch.on = true;
	ep->watch.head = ep->base.sends.head;
	ep->watch.failures = 0;
	ep->watch.next_at = host_now(&ofi->host.tp) + ep->watch.try_ns;
	ofi->host.alarm = MIN(ofi->host.alarm, ep->watch.next_at);
	LIST_INSERT_HEAD(&ofi->watched, ep, watch.link);
}

void ofi_watch_stop(struct ofi_ep *ep)
{
	if (ep->watch.on)
		LIST_REMOVE(ep, watch.link);
	ep->watch.on = false;
}
