/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The parts of the self-test. */
#ifndef SELFTEST_PARTS_H
#define SELFTEST_PARTS_H

#include "loader/trace/tracer.h"
#include "model/machine.h"
#include "selftest/answer.h"

#define SELFTEST_LOOK_NS (3 * LND_SEC)

struct selftest {
	struct answers answers;
	struct machine machine;
	struct tracer *tracer; /* NULL if there is none, for the reason in @untraced */
	struct lnd_error untraced;
	const char *btf_path; /* the tracer's, or NULL */
};

void selftest_system(struct selftest *test);
void selftest_module(struct selftest *test);

/* These two judge by what the tracer has seen so far. */
void selftest_tracing(struct selftest *test);
void selftest_lnet(struct selftest *test);

/* @described has OFFSET_UNKNOWN for each member that no BTF describes. */
struct kernel_layout;
void selftest_offsets(struct answers *answers, const struct kernel_layout *described);

/* @bytes is the port's count of traffic at the start. */
void selftest_port(struct selftest *test, const struct rdma_port *port, struct reading bytes);
struct reading selftest_port_bytes(const struct rdma_port *port);

/* Connect @port to itself. */
void selftest_adapter(struct selftest *test, const struct rdma_port *port);

#endif
