/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The assumptions that lndtrace makes of a machine, and what a machine answers. A report goes to
 * strangers, so an answer names no host, address, interface or device.
 */
#ifndef SELFTEST_ANSWER_H
#define SELFTEST_ANSWER_H

#include "model/known.h"

#include <stdio.h>

/* clang-format off */
#define ASSUMPTIONS(X) \
	X(RING_BUFFER, "bpf-ring", "BPF has a ring buffer") \
	X(TEST_RUN, "bpf-test-run", "a BPF program can be run on request, which finding stalls takes") \
	X(SEMAPHORES, "uprobes", "uprobes raise semaphores, which liblnd's statistics take") \
	X(LOCKED_MEMORY, "locked-memory", "locked memory is not limited") \
	X(HOOKS, "hooks", "the hooks in this module attach") \
	X(DEVICE_NAME, "device-name", "a device's name is found in its struct") \
	X(OFFSETS, "offsets", "the RDMA structs have their leading members in the usual places") \
	X(QP_NUMBER, "qp-number", "a queue pair's number can be read") \
	X(EVENT_PORT, "event-port", "an event's port has 8 or 32 bits") \
	X(PORT_EVENTS, "port-events", "the driver's own port events are seen") \
	X(LNET_TABLES, "lnet-tables", "LNet's tables in debugfs are understood") \
	X(LNET_IOCTLS, "lnet-ioctls", "LNet's ioctls give each NI's health") \
	X(FATAL_FLAG, "fatal-flag", "LNet tells each NI's fatal flag") \
	X(NI_PORTS, "ni-ports", "each o2ib NI is matched to a port") \
	X(MESSAGE_LISTS, "message-lists", "LNet's lists of messages in flight are found") \
	X(MESSAGE_LAYOUT, "message-layout", "LNet's messages have a known layout") \
	X(LNET_FAILURES, "lnet-failures", "falls in health and completion errors are decoded") \
	X(MODULE_HEADERS, "module-headers", "the headers for building the injector's module are here") \
	X(MODULE_FITS, "module-fits", "the injector's module fits this kernel and RDMA stack") \
	X(MODULE_SIGNING, "module-signing", "no rule on signatures keeps that module out") \
	X(SYSFS, "sysfs", "the port's state and link layer are understood") \
	X(INTERFACE, "interface", "the port's network interface is found") \
	X(BYTE_COUNTER, "byte-counter", "a counter shows the port's traffic") \
	X(ERROR_COUNTERS, "error-counters", "the port has error counters that are known") \
	X(HOLDERS, "holders", "the kernel names those who use the device") \
	X(IPOIB_HANDLER, "ipoib-handler", "IPoIB's event handler is told apart, to be spared faked events") \
	X(CONNECTS, "connects", "verbs connects on the port, and an RDMA write arrives") \
	X(CONNECTION_DATA, "connection-data", "a connection request carries 56 bytes") \
	X(WINDOWS, "windows", "type 2 memory windows work") \
	X(SQD, "sqd", "a send queue can be drained (SQD), which quiescing takes") \
	X(ACK_TIMEOUT, "ack-timeout", "the adapter keeps to a short ACK timeout") \
	X(TRACED, "traced", "a connection is traced with its device, addresses and data")
/* clang-format on */

#define ASSUMPTION_CONSTANT(constant, ...) ASSUME_##constant,
enum assumption { ASSUMPTIONS(ASSUMPTION_CONSTANT) ASSUMPTION_COUNT };

struct answer {
	enum assumption assumption;
	enum tri holds;
	char detail[512];
};

/* Set the first two. */
struct answers {
	FILE *out;
	bool json;
	char subject[32]; /* of those that follow: a module or a port; "" for the machine */
	size_t counts[TRI_TRUE + 1]; /* by enum tri */
};

void answers_print(struct answers *answers, const struct answer *answer);

void answer(struct answers *answers, enum assumption assumption, enum tri holds, const char *format,
	    ...) __attribute__((format(printf, 4, 5)));

/* Something that is only described, such as a version. An empty @value is not known. */
void answers_describe(struct answers *answers, const char *name, const char *value);

/* Start a part of the report, and set its subject. */
void answers_begin(struct answers *answers, const char *heading, const char *subject);

#endif
