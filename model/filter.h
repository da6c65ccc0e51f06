/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Chooses events by kind, device and NID. cli/filter_flags.h has the flags that fill one in. */
#ifndef MODEL_FILTER_H
#define MODEL_FILTER_H

#include "model/nidset.h"

#include <lnd/event.h>

#define FILTER_MAX_DEVICES 16
#define FILTER_MAX_KINDS   256
#define EVENT_MAX_NIDS	   16

/* All zeros passes everything. An event must pass each part that is set. */
struct event_filter {
	bool names_kinds; /* whether @wanted applies */
	bool wanted[FILTER_MAX_KINDS];
	bool excluded[FILTER_MAX_KINDS];
	size_t device_count;
	struct filter_device {
		char name[64]; /* an RDMA device or a network interface */
		uint32_t port; /* 0 means any */
	} devices[FILTER_MAX_DEVICES];
	struct nidset nids; /* any NID of the event, local or remote */
};

/* Each takes a list with commas, and returns 0 or -EINVAL. Kinds may be patterns: "port-*". */
int filter_add_kinds(struct event_filter *filter, const char *list, struct lnd_error *why);
int filter_exclude_kinds(struct event_filter *filter, const char *list, struct lnd_error *why);
int filter_add_devices(struct event_filter *filter, const char *list, struct lnd_error *why);

/* "lost" and "blind" pass unless excluded, since what was missed may have matched. */
bool filter_passes_kind(const struct event_filter *filter, enum lnd_event_kind kind);
bool filter_passes(const struct event_filter *filter, const struct lnd_event *ev);

/* Whether @ev passes by its device and NIDs alone. */
bool filter_passes_place(const struct event_filter *filter, const struct lnd_event *ev);

void filter_free(struct event_filter *filter);

/* The local NIDs that @ev concerns: its "nid", and the others in its "nids". */
size_t event_local_nids(const struct lnd_event *ev, lnd_nid_t nids[EVENT_MAX_NIDS]);

#endif
