/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Two transports, driven as a node would drive them, with every event checked and kept. */
#ifndef TESTS_CONFORMANCE_RIG_H
#define TESTS_CONFORMANCE_RIG_H

#include "tests/support/conformance.h"
#include "tests/support/test.h"

#define RIG_MESSAGE 4096
#define RIG_RECVS   21
#define RIG_SENDS   32
#define RIG_SLOTS   (RIG_SENDS + 256)
#define RIG_ENDS    24
#define RIG_KINDS   (LND_TP_NOTE + 1)
#define RIG_GUARD   4096

/* Call one of a side's operations. */
#define OP(side, op, ...) ((side)->tp->ops->op((side)->tp, ##__VA_ARGS__))

/* One end of a connection. Its posts are tagged with their numbers. */
struct end {
	struct side *side;
	struct lnd_ep *ep;
	struct lnd_mr *mr;
	struct {
		uint8_t in[RIG_RECVS][RIG_MESSAGE], out[RIG_SENDS][RIG_MESSAGE];
	} * buffers;
	uint32_t recvs, sends, revokes; /* posted */
	uint32_t messages;		/* the sends that are not probes */
	uint32_t seen[RIG_KINDS];	/* events of each kind */
	uint32_t arrived, sent;		/* completions that succeeded */
	int send_failure;		/* the first */
	struct lnd_tp_event last[RIG_KINDS];
	uint8_t data[256]; /* of ESTABLISHED or REJECTED */
	bool disconnected;
};

struct side {
	struct lnd_transport *tp;
	struct lnd_rail *rail;
	lnd_nid_t nid;
	struct lnd_ep_req req; /* for its next endpoints */
	struct end ends[RIG_ENDS];
	uint32_t end_count;

	/* What to do with a request; NULL accepts it. */
	void (*on_request)(struct side *side, const struct lnd_tp_event *ev);
	struct lnd_tp_event request;
	uint8_t request_data[256];

	uint8_t *bulk; /* LND_MAX_TRANSFER bytes between two guards */
	struct lnd_mr *bulk_mr;
	struct lnd_key *key;
};

struct rig {
	const struct conformance *fabric;
	struct side sides[2];
	struct side *dialler, *listener;
	uint64_t give_up;
	bool misbehaved, silent;
};

extern const char rig_hello[56], rig_welcome[56];

struct rig *rig_new(const struct conformance *fabric);
void rig_free(struct rig *rig);

struct lnd_rail_req rig_rail_req(const struct rig *rig, struct side *side);
void side_open_rail(const struct rig *rig, struct side *side, bool listen);
void side_close_rail(struct side *side);

/* Handle events or, if there are none, sleep as a node does: so a lost wake-up fails the test. */
void rig_step(struct rig *rig, const char *awaited);
#define RIG_AWAIT(rig, condition) \
	while (!(condition))      \
	rig_step(rig, #condition)
void rig_run_for(struct rig *rig, uint64_t ns);

/* A new end, with its receives posted. */
struct end *end_open(struct side *side, struct lnd_request *request);
void side_accept(struct side *side, const struct lnd_tp_event *ev);
struct end *rig_dial(struct rig *rig);
void rig_connect(struct rig *rig, struct end **dialled, struct end **accepted);

/* Messages hold a pattern that depends on their number, and are checked as they arrive. */
void end_recv(struct end *end);
void end_send(struct end *end, uint32_t len);
void end_send_after_writes(struct end *end, const struct lnd_write *writes, uint32_t count,
			   uint32_t key);
void end_probe(struct end *end);
void end_revoke(struct rig *rig, struct end *end);
void end_disconnect(struct end *end);
void end_drain(struct rig *rig, struct end *end);
void end_destroy(struct end *end);

#endif
