/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The part of a filter that runs in the kernel. It drops only what the whole filter would. */
#ifndef LOADER_TRACE_PREFILTER_H
#define LOADER_TRACE_PREFILTER_H

#include "bpf/records.h"
#include "loader/system/rdma.h"
#include "model/filter.h"

/* Kinds and NID ranges. Statistics are dropped too, unless @stats. */
void prefilter_set(struct shared_state *state, const struct event_filter *filter, bool stats);

/* The enum mute bits for the device of that name. */
uint32_t prefilter_mute(const struct shared_state *state, const struct event_filter *filter,
			const struct rdma_ports *ports, const char *device);

/* Make the map @fd list the devices among @ports that the filter rules out. */
void prefilter_mute_devices(struct shared_state *state, const struct event_filter *filter,
			    const struct rdma_ports *ports, int fd);

#endif
