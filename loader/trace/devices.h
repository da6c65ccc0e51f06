/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Turns the records of devices into events. */
#ifndef LOADER_TRACE_DEVICES_H
#define LOADER_TRACE_DEVICES_H

#include "loader/trace/conns.h"

/* Set the three pointers; leave the rest zero. */
struct devices {
	struct inventory *inventory;
	struct conns *conns;
	struct emitter *out;

	uint64_t last_removed;
	uint64_t asked_device; /* whether it is under a real fault of ours */
	uint32_t asked_port;
	uint64_t asked_at;
	bool under_fault;
};

void devices_take_async(struct devices *devices, const struct async_record *record);

/* A record of HOOK_DEVICE_ADD or HOOK_DEVICE_REMOVE. */
void devices_take_change(struct devices *devices, const struct record *record);

#endif
