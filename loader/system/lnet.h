/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The state of the kernel's LNet, from lnetctl and debugfs. Reading it takes root. */
#ifndef LOADER_SYSTEM_LNET_H
#define LOADER_SYSTEM_LNET_H

#include <lnd/base.h>
#include <stdio.h>

struct kernel_ni {
	lnd_nid_t nid;
	bool up; /* its status, which Lustre may leave down after the fatal flag has cleared */

	bool has_credits;
	int32_t credits; /* left; negative while messages wait */
	int32_t max_credits;
	int32_t min_credits;

	bool has_details; /* the rest, which only lnetctl gives */
	char netdev[16];
	bool fatal;
	uint32_t health;
	uint64_t sent_messages;
	uint64_t received_messages;
	uint64_t dropped_messages;
};

/* Without 0@lo. */
struct kernel_nis {
	struct kernel_ni *nis;
	size_t count;
};

struct kernel_peer {
	lnd_nid_t nid;
	char state[8]; /* "up", "down" or "NA" */
	int32_t credits;
	int32_t max_credits;
	int32_t min_credits;
	uint64_t queued_bytes;
};

struct kernel_peers {
	struct kernel_peer *peers;
	size_t count;
};

bool kernel_lnet_is_loaded(void);

/* One of its files in debugfs, such as "printk"; NULL, with errno set, if it cannot be read. */
FILE *kernel_lnet_open(const char *name);

/*
 * Take a snapshot, which is empty if LNet is not loaded or not configured. With @details it runs
 * lnetctl, for 10 s at most, and falls back on debugfs; without, the other way round.
 * Returns 0, or -errno if LNet is loaded and neither can be read.
 */
int kernel_nis_read(bool details, struct kernel_nis *out, struct lnd_error *why);

/* The same from debugfs alone, for callers that cannot wait for a program. */
int kernel_nis_glance(struct kernel_nis *out);

void kernel_nis_free(struct kernel_nis *all);

/* NULL if there is none. */
const struct kernel_ni *kernel_ni_find(const struct kernel_nis *all, lnd_nid_t nid);

/* From debugfs. Empty if LNet is not loaded. Returns 0 or -errno. */
int kernel_peers_read(struct kernel_peers *out, struct lnd_error *why);
void kernel_peers_free(struct kernel_peers *all);

#endif
