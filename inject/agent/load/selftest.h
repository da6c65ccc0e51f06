/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* This host's lst session, asked directly. lst itself prints only rates, and waits whole seconds.
 */
#ifndef INJECT_AGENT_LOAD_SELFTEST_H
#define INJECT_AGENT_LOAD_SELFTEST_H

#include <lnd/base.h>

#define SELFTEST_ASK_SECONDS 3 /* the usual wait for a node's answer */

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

/* Start @batch, or have it begin no more. Returns whether every sender that was asked agreed. */
bool selftest_set_running(int key, const char *batch, bool runs);

/* Whether every sender says, within @seconds, that nothing of @batch is in flight. */
bool selftest_has_ended(int key, const char *batch, int seconds);

#endif
