// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The shapes here are those of Lustre 2.12 to 2.17. */
#include "inject/agent/load/selftest.h"

#include "loader/system/lnet_ioctl.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#define SELFTEST_IOCTL	 _IOWR('e', 63, long)
#define ENVELOPE_VERSION 0x1000a
#define START_BATCH	 0xc21
#define STOP_BATCH	 0xc22
#define QUERY_BATCH	 0xc27
#define QUERY_COUNTERS	 0xc30
#define LUSTRE_PID	 12345

struct buffer {
	uint32_t len;
	void *at;
};

struct envelope {
	uint32_t len, version;
	uint64_t unused[2];
	uint32_t unused_too[3], operation, more_operands[6];
	struct buffer inlined[2], query, summary;
};

struct process {
	lnd_nid_t nid;
	uint32_t pid;
};

struct ring {
	struct ring *next, *previous;
};

struct query {
	int key, seconds, group_len;
	const char *group;
	int process_count;
	struct process *processes;
	struct ring *replies;
};

struct batch_order {
	int key, zero, name_len;
	const char *name;
	struct ring *replies;
};

struct batch_query {
	int key, test, of_senders, seconds, name_len;
	const char *name;
	struct ring *replies;
};

/* Of the nodes that were asked. */
struct summary {
	int asked, unused[4];
	int agreed; /* that did it or, to a query, are idle */
	int more_unused[58];
};

struct reply {
	struct ring ring;
	struct process from;
	int64_t time[2];
	int state, rpc_error;
	uint64_t session[2];
	int session_error, unused[4];
	struct __attribute__((packed)) {
		uint32_t age_ms, batches, zombies, bulk_errors, ping_errors;
		uint32_t errors, sent, received, dropped, expired;
		uint64_t bytes_in, bytes_out;
		uint8_t of_lnet[256];
	} counts;
};

static int call(uint32_t operation, void *query, uint32_t len, struct summary *summary)
{
	struct envelope envelope = { sizeof(envelope), ENVELOPE_VERSION, .operation = operation,
				     .query = { len, query },
				     .summary = { sizeof(*summary), summary } };
	struct lnet_device device;
	int err = lnet_device_open(&device);

	if (!err && ioctl(device.fd, SELFTEST_IOCTL, &envelope))
		err = errno == ENOENT ? -ENOTCONN : -errno;
	lnet_device_close(&device);
	return err;
}

static bool all_agree(uint32_t operation, void *query, uint32_t len)
{
	struct summary summary = { 0 };

	return !call(operation, query, len, &summary) && summary.asked &&
	       summary.agreed == summary.asked;
}

bool selftest_set_running(int key, const char *batch, bool runs)
{
	struct ring none = { &none, &none };
	struct batch_order order = { key, 0, (int)strlen(batch), batch, &none };

	return all_agree(runs ? START_BATCH : STOP_BATCH, &order, sizeof(order));
}

bool selftest_has_ended(int key, const char *batch, int seconds)
{
	struct ring none = { &none, &none };
	struct batch_query query = { key, 0, true, seconds, (int)strlen(batch), batch, &none };

	return all_agree(QUERY_BATCH, &query, sizeof(query));
}

int selftest_read(int key, lnd_nid_t nid, int seconds, struct selftest_counters *out)
{
	struct process process = { nid, LUSTRE_PID };
	struct ring replies;
	struct reply reply = { .ring = { &replies, &replies }, .rpc_error = EPROTO };
	struct query query = { key, seconds, 0, NULL, 1, &process, &replies };
	struct summary summary;
	int err;

	replies = (struct ring){ &reply.ring, &reply.ring };
	err = call(QUERY_COUNTERS, &query, sizeof(query), &summary);
	if (err || reply.rpc_error || reply.session_error)
		return err ?: reply.rpc_error ? -ETIMEDOUT : -ENOTCONN;
	*out = (struct selftest_counters){ reply.counts.bulk_errors, reply.counts.sent,
					   reply.counts.expired,     reply.counts.bytes_in,
					   reply.counts.bytes_out,   reply.counts.batches };
	return 0;
}
