/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Tells when the NIs of the kernel's LNet go down and come up. */
#ifndef LOADER_TRACE_NIS_H
#define LOADER_TRACE_NIS_H

#include "bpf/records.h"
#include "loader/trace/emitter.h"
#include "loader/trace/inventory.h"
#include "util/table.h"

struct nis {
	struct inventory *inventory;
	struct emitter *out;
	struct table states;
	size_t nid_at;	    /* in struct lnet_ni; 0 until a NID of ours was found there */
	bool nid_has_bytes; /* it is a struct nid_bytes, as from 2.15, and no 64-bit number */
};

void nis_init(struct nis *nis, struct inventory *inventory, struct emitter *out);

/* Frees its memory, too. Another Lustre may lay its structs out otherwise. */
void nis_forget(struct nis *nis);

/* Add the NID in the first LUSTRE_NI_BYTES of a struct lnet_ni, and its port; false if none is. */
bool nis_describe(struct nis *nis, const void *ni, struct lnd_event *ev);

/*
 * An NI is told of as up only by its status in the inventory, which must be fresh. One that is down
 * there is awaited, and one that is not known gives a blind event.
 */
void nis_take_link(struct nis *nis, const struct lustre_link_record *record);
bool nis_await_statuses(struct nis *nis);
void nis_follow_awaited(struct nis *nis, uint64_t now);

/* For a Lustre that gives no link records: one of HOOK_LUSTRE_PORT, and the inventory's statuses.
 */
void nis_take_port(struct nis *nis, const struct async_record *record);
void nis_follow_statuses(struct nis *nis, uint64_t now);

#endif
