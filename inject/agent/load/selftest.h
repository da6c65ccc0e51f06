/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's counters in this host's lst session. lst itself prints only rates, each second. */
#ifndef INJECT_AGENT_LOAD_SELFTEST_H
#define INJECT_AGENT_LOAD_SELFTEST_H

#include <lnd/base.h>

struct selftest_counters {
	uint32_t bulk_errors;	      /* of its RPCs in this session: failed, or with bad data */
	uint32_t sent, expired;	      /* RPCs, since its module was loaded */
	uint64_t bytes_in, bytes_out; /* of bulk that it has served, likewise */
	uint32_t running;	      /* batches that it is sending */
};

/*
 * Ask @nid, for up to @seconds, in the session that has @key. Returns 0; -ESRCH if this host leads
 * no session; -EACCES if it leads another; -ENOTCONN if @nid is not in it; or another errno.
 */
int selftest_read(int key, lnd_nid_t nid, int seconds, struct selftest_counters *out);

#endif
