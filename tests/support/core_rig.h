/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Nodes on the simulator, with checked transfers and a log of their events. */
#ifndef TESTS_CORE_RIG_H
#define TESTS_CORE_RIG_H

#include "tests/support/test.h"

#include <errno.h>
#include <lnd/fault.h>
#include <lnd/lnd.h>
#include <lnd/sim.h>

#define RIG_PORTAL 9
#define KIB	   1024U
#define MIB	   (1024U * KIB)

enum { CLIENT, SERVER, THIRD, FOURTH, RIG_HOSTS };

struct host {
	struct lnd_transport *fabric, *tp;
	struct lnd_node *node;
	struct lnd_event *events;
	size_t event_count;
	int number, rails;
};

/* One operation, as both ends saw it. */
struct xfer {
	struct xfer *next;
	struct stream *stream;
	struct lnd_op op;
	struct lnd_match_opts offer;
	struct lnd_match *match;
	enum lnd_op_type type;
	uint8_t *source, *sink;
	int completions, arrivals;
	struct lnd_completion done, arrived;
	uint64_t started, took;
};

/* Checked traffic that keeps going: each operation that ends starts another. */
struct stream {
	int from, to;
	enum lnd_op_type type;
	uint32_t size;
	bool stopped;
	uint64_t started, succeeded, failed, arrived, longest;
};

extern struct rig {
	struct lnd_sim *sim;
	struct host hosts[RIG_HOSTS];
	struct xfer *xfers;
	uint64_t last_bits;
} rig;

void rig_start(uint64_t latency_ns);
void rig_start_on(struct lnd_sim_opts opts);
/* Audits and frees every node, and fails on any broken rule or leak. */
void rig_stop(void);
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

void run_for(uint64_t ns);

/* Rail 0 is 192.0.2.x@o2ib, rail 1 is 198.51.100.x@o2ib1. */
lnd_nid_t nid_of(int host, int rail);

/* @settings is "name=value name=value". */
struct lnd_node *host_start(int number, int rails, const char *settings);
void host_stop(int number);
/* Client and server, connected on every rail and idle. */
void pair_start(int rails, const char *settings);

struct lnd_node_info host_info(int host);
struct lnd_ni_info ni_info(int host, int rail);
/* Returns how many are established on @rail, and describes the last. */
int conns_on(int host, int rail, struct lnd_conn_info *last);
uint64_t bytes_on(int host, int rail);

#define inject(host, ...) \
	rig_inject(host, (struct lnd_fault){ .sz = sizeof(struct lnd_fault), __VA_ARGS__ })
void rig_inject(int host, struct lnd_fault fault);

/* A handler that adds to the log of the struct host at @ctx. */
void log_event(void *ctx, const struct lnd_event *ev);
/* Count the events that match "kind key=value key=value". */
int seen(int host, const char *pattern);
const struct lnd_event *last_seen(int host, const char *pattern);
void forget_events(void);

/* Prepare one, change its op or offer, then start it; or do both at once. */
struct xfer *xfer_new(int to, enum lnd_op_type type, uint32_t size);
void xfer_offer(struct xfer *xfer, int to);
int xfer_send(struct xfer *xfer, int from);
struct xfer *xfer_start(int from, int to, enum lnd_op_type type, uint32_t size);
/* It ended once at each end, with every byte. */
void assert_delivered(const struct xfer *xfer);
void assert_failed(const struct xfer *xfer, int status, bool maybe_delivered);

void stream_start(struct stream *stream, int from, int to, enum lnd_op_type type, uint32_t size,
		  int inflight);
/* Stop it, let it drain, and check that each operation took effect once. */
void stream_finish(struct stream *stream);

#endif
