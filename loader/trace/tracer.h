/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Live events from the kernel's RDMA stack, from Lustre's ko2iblnd and from programs that link
 * liblnd. Use a tracer from one thread. Nothing stays attached once its process is gone.
 */
#ifndef LOADER_TRACE_TRACER_H
#define LOADER_TRACE_TRACER_H

#include "model/filter.h"
#include "model/hook.h"

#include <sys/types.h>

#define TRACER_DEFAULT_BUFFER (4U << 20)
#define TRACER_LEAST_BUFFER   (64U << 10)
#define TRACER_MOST_BUFFER    (1U << 30)
#define TRACER_MAX_PIDS	      64
#define TRACER_MAX_FILES      16

/* All zeros traces the kernel, with the cheapest hooks, and no process. */
struct tracer_opts {
	const struct event_filter *filter; /* must outlive the tracer; NULL passes everything */
	bool no_pin;			   /* kprobes only, so that every module can unload */
	bool no_kernel;			   /* processes only */
	bool wait_for_modules;		   /* start even though no RDMA module is loaded yet */
	const char *btf_path;		   /* a file that describes the RDMA modules' types */
	uint64_t buffer_bytes;		   /* 0 means TRACER_DEFAULT_BUFFER */

	pid_t pids[TRACER_MAX_PIDS]; /* processes that link liblnd */
	size_t pid_count;
	bool all_processes; /* every user of this program, liblnd.so and @files, now or later */
	const char *files[TRACER_MAX_FILES]; /* programs with liblnd linked in, or copies of it */
	size_t file_count;
	bool stats; /* pass on their ni-stats and conn-stats */
	/*
	 * Sum their PUTs and GETs in the kernel. Each second, every bucket that grew gives an
	 * op-stats event with pid, nid, op ("put" or "get") and count, which is the growth.
	 * Its name is "latency" or "credit-wait", with the bucket's inclusive upper bound, a
	 * power of two, in duration_ns; or "size", with that bound in bytes. The exact sums of
	 * that second come as "latency-sum", "credit-wait-sum" and "size-sum", in the same
	 * fields, and "failed" counts the operations that failed, which are in no bucket.
	 * The kernel's LNet gives the same, for each type of message, with peer and direction in
	 * place of pid; docs/stalls.md has the details.
	 */
	bool ops;
};

struct tracer;

/*
 * Load and attach. Returns 0; -EINVAL for a bad option; or, if this machine cannot do it,
 * -EPERM (no rights), -ENODEV (no RDMA module is loaded) or another errno.
 */
int tracer_open(const struct tracer_opts *opts, struct tracer **out, struct lnd_error *why);

/* @tracer may be NULL. */
void tracer_close(struct tracer *tracer);

/* Readable whenever tracer_drain() has work, its timers included: poll it with no timeout. */
int tracer_fd(const struct tracer *tracer);

/* Gets each event, with time, host and source set. Returns 0, or a negative errno to stop. */
typedef int (*tracer_sink)(const struct lnd_event *ev, void *context);

/* Deliver a bounded batch of what is ready, without blocking. Returns 0, or @sink's error. */
int tracer_drain(struct tracer *tracer, tracer_sink sink, void *context);

/* Detach, then deliver all that is left, with the last "lost" events. Only closing may follow. */
int tracer_finish(struct tracer *tracer, tracer_sink sink, void *context);

/* Events dropped so far for want of buffer. "lost" events tell of the same ones. */
uint64_t tracer_lost(const struct tracer *tracer);

/* Whether the only processes asked for are @pids, and every one of them has ended. */
bool tracer_outlived_processes(const struct tracer *tracer);

/* Walk the hooks: false past the last. The strings last until the next drain. */
bool tracer_hook_at(const struct tracer *tracer, size_t index, struct hook_status *out);

/* What the tracer has found out so far about the kernel's structs. */
struct tracer_findings {
	const struct kernel_layout *layout;
	struct message_findings {
		size_t lists_at;     /* in the_lnet; 0 if they have not been found */
		unsigned int layout; /* the row of bpf/message.h that is proved, from 1; or 0 */
	} messages;
};

void tracer_findings(const struct tracer *tracer, struct tracer_findings *out);

#endif
