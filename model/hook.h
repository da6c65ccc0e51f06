/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One place at which the tracer listens, or would. */
#ifndef MODEL_HOOK_H
#define MODEL_HOOK_H

#include <stdbool.h>

/* The name of the walk of LNet's messages. Unless it is attached, stalls are not known. */
#define STALL_HOOK "message-walk"

struct hook_status {
	const char *name;      /* the function, tracepoint or probe: "ib_dispatch_event" */
	const char *module;    /* "ib_core"; NULL for a process */
	const char *purpose;   /* "port and device events" */
	const char *mechanism; /* "fentry", "tracepoint", "kprobe", "usdt", "timer", or NULL */
	const char *problem;   /* why it is not attached: "ko2iblnd is not loaded" */
	const char *remedy;    /* for @problem; NULL if it lies in the module itself */
	bool missing;	       /* it is not attached, and so events go unseen */
	bool pins;	       /* @module cannot be unloaded while it is attached */
};

#endif
