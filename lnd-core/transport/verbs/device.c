// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * librdmacm opens one context for each device and keeps it. An event read from
 * a context is gone for everyone else, so each has one thread that reads them
 * and hands copies to the rails.
 */
#include "device.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MAX_NOTICES 65536

/* It outlasts its rails, because its removal waits for us even when we do not use it. */
struct verbs_device {
	LIST_ENTRY(verbs_device) link;
	struct ibv_context *context;
	struct rdma_event_channel *channel;
	struct rdma_cm_id *anchor; /* keeps @context valid, and hears of removal */
	int stop_fd;
	pthread_t reader;

	pthread_mutex_t lock;
	LIST_HEAD(, verbs_inbox) inboxes;
	uint32_t domains;
	bool removed;
};

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_device) devices;
static uint32_t holders;

static struct verbs_notice *pop(struct verbs_inbox *inbox)
{
	struct verbs_notice *notice = STAILQ_FIRST(&inbox->notices);

	if (notice) {
		STAILQ_REMOVE_HEAD(&inbox->notices, link);
		inbox->count--;
	}
	return notice;
}

/* When there is no room the oldest goes, since the newest tells how things stand. */
static void deliver(struct verbs_inbox *inbox, const struct verbs_notice *notice)
{
	struct verbs_notice *copy = inbox->count < MAX_NOTICES ? malloc(sizeof(*copy)) : NULL;

	if (!copy) {
		inbox->lost++;
		copy = pop(inbox);
	}
	if (copy) {
		*copy = *notice;
		STAILQ_INSERT_TAIL(&inbox->notices, copy, link);
		inbox->count++;
	}
	atomic_store(&inbox->has_mail, true);
	host_summon(inbox->host);
}

static struct verbs_inbox *inbox_of(struct verbs_device *device, const struct ibv_cq *cq)
{
	struct verbs_inbox *inbox;

	LIST_FOREACH(inbox, &device->inboxes, link)
	if (cq && cq->channel == inbox->channel)
		break;
	return inbox;
}

/* Fill in @notice. Returns the one inbox that it concerns, or NULL for all. */
static struct verbs_inbox *describe(struct verbs_device *device, const struct ibv_async_event *ev,
				    struct verbs_notice *notice)
{
	struct verbs_inbox *inbox = NULL;

	*notice = (struct verbs_notice){ .code = ev->event_type };
	switch (ev->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		notice->qp = ev->element.qp->qp_num;
		inbox = inbox_of(device, ev->element.qp->send_cq);
		if (inbox)
			notice->handle = *(const uint64_t *)ev->element.qp->qp_context;
		break;
	case IBV_EVENT_CQ_ERR:
		inbox = inbox_of(device, ev->element.cq);
		if (inbox)
			notice->cq = *(const uint64_t *)ev->element.cq->cq_context;
		break;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
	case IBV_EVENT_WQ_FATAL:
	case IBV_EVENT_DEVICE_FATAL:
		break;
	default:
		notice->port = ev->element.port_num;
	}
	return inbox;
}

/* A QP or CQ cannot be destroyed between the reading of its event and the acknowledgement. */
static int read_event(struct verbs_device *device)
{
	struct verbs_inbox *only, *inbox;
	struct verbs_notice notice;
	struct ibv_async_event ev;

	if (ibv_get_async_event(device->context, &ev))
		return -errno;
	pthread_mutex_lock(&device->lock);
	only = describe(device, &ev, &notice);
	LIST_FOREACH(inbox, &device->inboxes, link)
	if (!only || inbox == only)
		deliver(inbox, &notice);
	pthread_mutex_unlock(&device->lock);
	ibv_ack_async_event(&ev);
	return 0;
}

/*
 * Removing a device whose driver cannot revoke contexts, such as rxe, blocks until
 * each is closed. librdmacm closes its own only when it lists devices again, which
 * opens all the others, and never for a host's last device. So put /dev/null in
 * place of the context's descriptors, and leave it the husk to free.
 */
static void let_go_if_unused(struct verbs_device *device)
{
	int null;

	if (!device->removed || device->domains || !device->anchor)
		return;
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null >= 0) {
		dup3(null, device->context->async_fd, O_CLOEXEC);
		dup3(null, device->context->cmd_fd, O_CLOEXEC);
		close(null);
	}
	rdma_destroy_id(device->anchor);
	device->anchor = NULL;
}

static bool hears_removal(struct verbs_device *device)
{
	struct rdma_cm_event *ev;
	bool removal;

	if (rdma_get_cm_event(device->channel, &ev))
		return false;
	removal = ev->event == RDMA_CM_EVENT_DEVICE_REMOVAL;
	rdma_ack_cm_event(ev);
	return removal;
}

static void *read_events(void *arg)
{
	struct verbs_device *device = arg;
	struct pollfd async = { .fd = device->context->async_fd, .events = POLLIN };

	for (;;) {
		struct pollfd fds[] = { async,
					{ .fd = device->channel->fd, .events = POLLIN },
					{ .fd = device->stop_fd, .events = POLLIN } };
		int err = 0;

		poll(fds, COUNT(fds), -1);
		if (fds[2].revents)
			return NULL;
		if (fds[0].revents)
			err = read_event(device);
		if (err && err != -EAGAIN && err != -EINTR)
			async.fd = -1; /* the driver has revoked the context */
		if (fds[1].revents && hears_removal(device))
			break;
	}
	pthread_mutex_lock(&device->lock);
	device->removed = true;
	let_go_if_unused(device);
	pthread_mutex_unlock(&device->lock);
	return NULL;
}

static int start_reader(struct verbs_device *device)
{
	const int fds[] = { device->context->async_fd, device->channel->fd };
	sigset_t all, before;
	int err;

	for (size_t i = 0; i < COUNT(fds); i++)
		fcntl(fds[i], F_SETFL, fcntl(fds[i], F_GETFL) | O_NONBLOCK);
	/* What was queued before anyone listened is no longer news. */
	while (read_event(device) == 0)
		continue;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = -pthread_create(&device->reader, NULL, read_events, device);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!err)
		pthread_setname_np(device->reader, "lnd-events");
	return err;
}

static void device_free(struct verbs_device *device)
{
	if (device->anchor)
		rdma_destroy_id(device->anchor);
	if (device->channel)
		rdma_destroy_event_channel(device->channel);
	if (device->stop_fd >= 0)
		close(device->stop_fd);
	free(device);
}

static int device_open(struct rdma_cm_id *id, struct verbs_device **out)
{
	struct sockaddr_in addr = id->route.addr.src_sin;
	struct verbs_device *device = malloc(sizeof(*device));
	int err;

	if (!device)
		return -ENOMEM;
	*device = (struct verbs_device){ .context = id->verbs,
					 .stop_fd = eventfd(0, EFD_CLOEXEC),
					 .channel = rdma_create_event_channel(),
					 .lock = PTHREAD_MUTEX_INITIALIZER };
	addr.sin_port = 0;
	if (device->stop_fd < 0 || !device->channel ||
	    rdma_create_id(device->channel, &device->anchor, NULL, RDMA_PS_TCP) ||
	    rdma_bind_addr(device->anchor, (struct sockaddr *)&addr))
		err = errno ? -errno : -ENODEV;
	else
		err = device->anchor->verbs == id->verbs ? start_reader(device) : -ENODEV;
	if (err) {
		device_free(device);
		return err;
	}
	LIST_INSERT_HEAD(&devices, device, link);
	*out = device;
	return 0;
}

static void device_close(struct verbs_device *device)
{
	eventfd_write(device->stop_fd, 1);
	pthread_join(device->reader, NULL);
	/* Removal may have come too late for the reader to hear it. */
	while (device->anchor && !device->removed && hears_removal(device))
		device->removed = true;
	let_go_if_unused(device);
	LIST_REMOVE(device, link);
	device_free(device);
}

/* Find @id's device and count a domain on it, and free those that have gone. */
static struct verbs_device *device_find(const struct rdma_cm_id *id)
{
	struct verbs_device *found = NULL, *next;

	for (struct verbs_device *device = LIST_FIRST(&devices); device; device = next) {
		bool gone;

		next = LIST_NEXT(device, link);
		pthread_mutex_lock(&device->lock);
		gone = !device->anchor;
		if (!gone && device->context == id->verbs) {
			device->domains++;
			found = device;
		}
		pthread_mutex_unlock(&device->lock);
		if (gone)
			device_close(device);
	}
	return found;
}

static int device_get(struct rdma_cm_id *id, struct verbs_device **out)
{
	int err = 0;

	pthread_mutex_lock(&devices_lock);
	*out = device_find(id);
	if (!*out) {
		err = device_open(id, out);
		*out = err ? NULL : device_find(id);
	}
	pthread_mutex_unlock(&devices_lock);
	return *out ? 0 : err ?: -ENODEV;
}

static void device_put(struct verbs_device *device)
{
	pthread_mutex_lock(&device->lock);
	device->domains--;
	let_go_if_unused(device);
	pthread_mutex_unlock(&device->lock);
}

void verbs_devices_hold(void)
{
	pthread_mutex_lock(&devices_lock);
	holders++;
	pthread_mutex_unlock(&devices_lock);
}

void verbs_devices_release(void)
{
	struct verbs_device *next;

	pthread_mutex_lock(&devices_lock);
	if (--holders == 0) {
		for (struct verbs_device *device = LIST_FIRST(&devices); device; device = next) {
			next = LIST_NEXT(device, link);
			device_close(device);
		}
	}
	pthread_mutex_unlock(&devices_lock);
}

static int domain_serves(struct share *share, const void *want, struct lnd_error *why)
{
	const struct rdma_cm_id *id = want;

	(void)why;
	return ((struct verbs_domain *)share)->pd->context == id->verbs;
}

static int domain_fill(struct verbs_domain *domain, struct rdma_cm_id *id)
{
	int err = -ibv_query_device(id->verbs, &domain->limits);

	if (!err)
		err = device_get(id, &domain->device);
	if (err)
		return err;
	domain->pd = ibv_alloc_pd(id->verbs);
	if (domain->pd)
		return 0;
	err = errno ? -errno : -ENOMEM;
	device_put(domain->device);
	return err;
}

static int domain_open(const void *want, struct share **out, struct lnd_error *why)
{
	struct rdma_cm_id *id = (struct rdma_cm_id *)want;
	struct verbs_domain *domain = calloc(1, sizeof(*domain));
	int err = domain ? domain_fill(domain, id) : -ENOMEM;

	if (err) {
		free(domain);
		return lnd_fail(why, err, "cannot open a protection domain on %s: %s",
				ibv_get_device_name(id->verbs->device), strerror(-err));
	}
	*out = &domain->share;
	return 0;
}

static void domain_close(struct share *share)
{
	struct verbs_domain *domain = (struct verbs_domain *)share;

	ibv_dealloc_pd(domain->pd);
	device_put(domain->device);
	free(domain);
}

static const struct share_ops domain_ops = { domain_serves, domain_open, domain_close };
static struct share_list domains = SHARE_LIST(&domain_ops);

int verbs_domain_get(struct rdma_cm_id *id, struct verbs_domain **out, struct lnd_error *why)
{
	struct share *share = NULL;
	int err = share_get(&domains, id, &share, why);

	*out = (struct verbs_domain *)share;
	return err;
}

void verbs_domain_put(struct verbs_domain *domain, bool broken)
{
	share_put(&domains, &domain->share, broken);
}

void verbs_inbox_join(struct verbs_device *device, struct verbs_inbox *inbox)
{
	STAILQ_INIT(&inbox->notices);
	pthread_mutex_lock(&device->lock);
	LIST_INSERT_HEAD(&device->inboxes, inbox, link);
	pthread_mutex_unlock(&device->lock);
}

void verbs_inbox_leave(struct verbs_device *device, struct verbs_inbox *inbox)
{
	pthread_mutex_lock(&device->lock);
	LIST_REMOVE(inbox, link);
	pthread_mutex_unlock(&device->lock);
	while (inbox->count)
		free(pop(inbox));
}

struct verbs_notice *verbs_inbox_take(struct verbs_device *device, struct verbs_inbox *inbox,
				      uint64_t *lost)
{
	struct verbs_notice *notice = NULL;

	pthread_mutex_lock(&device->lock);
	*lost = inbox->lost;
	inbox->lost = 0;
	if (!*lost)
		notice = pop(inbox);
	atomic_store(&inbox->has_mail, inbox->count > 0);
	pthread_mutex_unlock(&device->lock);
	return notice;
}
