/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The probes that sum each of LNet's messages, and what they have summed. */
#ifndef LOADER_TRACE_LNET_TRAFFIC_H
#define LOADER_TRACE_LNET_TRAFFIC_H

#include "loader/trace/emitter.h"
#include "loader/trace/flights.h"
#include "loader/trace/message_programs.h"

#define TRAFFIC_PROBES 6

struct traffic {
	const struct message_programs *programs;
	struct emitter *out;
	struct table series; /* as last read */
	struct traffic_probe {
		struct bpf_link *link;
		uint64_t load; /* of its module */
		struct lnd_error problem;
		bool missing;
	} probes[TRAFFIC_PROBES];
};

void traffic_init(struct traffic *traffic, const struct message_programs *programs,
		  struct emitter *out);

/* Let go of the programs, quietly, and free the totals. */
void traffic_forget(struct traffic *traffic);

/* Attach to each module that is loaded, and again when it is replaced. */
void traffic_attach(struct traffic *traffic);

/* @cause is for the hook-detached events. With @problem, messages now go uncounted. */
void traffic_detach(struct traffic *traffic, const char *cause, const char *problem);

/* After each walk: tell the probes when the older messages began. */
void traffic_list_starts(struct traffic *traffic, struct flights *flights, uint64_t now);

/* Emit op-stats for what has grown. */
void traffic_report(struct traffic *traffic);

void traffic_probe_status(const struct traffic *traffic, size_t index, struct hook_status *out);

#endif
