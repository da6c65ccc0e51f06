/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a process's verbs transports share: devices, their events, and protection domains. */
#ifndef VERBS_DEVICE_H
#define VERBS_DEVICE_H

#include "library.h"
#include "lnd-core/transport/host/host.h"
#include "lnd-core/transport/host/share.h"

struct verbs_domain {
	struct share share;
	struct verbs_device *device;
	struct ibv_pd *pd;
	struct ibv_device_attr limits;
};

/* A device event on its way to a rail. */
struct verbs_notice {
	STAILQ_ENTRY(verbs_notice) link;
	uint32_t code, port, qp;
	uint64_t handle; /* the endpoint's that it is about, or 0 */
	uint64_t cq;	 /* the serial number of the rail's CQ that it is about, or 0 */
};

/*
 * A rail's place on its device's event list. QPs and CQs are known as the rail's
 * by @channel. The context of each points to a uint64_t: the handle or serial number.
 */
struct verbs_inbox {
	struct host *host;
	struct ibv_comp_channel *channel;
	atomic_bool has_mail;
	/* The rest is under the device's lock. */
	LIST_ENTRY(verbs_inbox) link;
	STAILQ_HEAD(, verbs_notice) notices;
	uint32_t count;
	uint64_t lost;
};

/* Each transport holds the devices; the last to let go ends their threads. */
void verbs_devices_hold(void);
void verbs_devices_release(void);

/* The domain of the device that @id is bound to. */
int verbs_domain_get(struct rdma_cm_id *id, struct verbs_domain **out, struct lnd_error *why);
void verbs_domain_put(struct verbs_domain *domain, bool broken);

void verbs_inbox_join(struct verbs_device *device, struct verbs_inbox *inbox);
void verbs_inbox_leave(struct verbs_device *device, struct verbs_inbox *inbox);
/* The oldest notice, to be freed; or NULL, with how many have been dropped in *@lost. */
struct verbs_notice *verbs_inbox_take(struct verbs_device *device, struct verbs_inbox *inbox,
				      uint64_t *lost);

#endif
