/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Every kernel hook: where it is, and what it is for. */
#ifndef LOADER_TRACE_HOOK_TABLE_H
#define LOADER_TRACE_HOOK_TABLE_H

#include "bpf/records.h"
#include "loader/trace/modules.h"
#include "model/filter.h"

struct hook {
	const char *name; /* of the function; its BPF program is that, after "lnd_" */
	enum module_id module;
	const char *purpose;
	const enum lnd_event_kind *kinds; /* that need it, ending with LND_EV_NONE */
	const char *tracepoint;		  /* used in place of fentry */
	const char *older_name;		  /* for a kprobe, where there is no such function */
	const char *return_program;	  /* a kretprobe that goes with it */
	const struct hook *covered_by;	  /* an earlier row that, where it exists, sees the same */
	bool optional;			  /* many kernels lack it, and others stand in */
};

extern const struct hook hook_table[KERNEL_HOOKS];

/* Of any hook, the kernel's or not. */
const char *hook_name(enum hook_id id);

bool hook_is_wanted(const struct hook *hook, const struct event_filter *filter);

#endif
