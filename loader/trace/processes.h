/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Attaches to liblnd's probes in other processes, and notices when those end. */
#ifndef LOADER_TRACE_PROCESSES_H
#define LOADER_TRACE_PROCESSES_H

#include "loader/trace/emitter.h"
#include "loader/trace/maps.h"

struct processes;

/* Load the programs, so that @maps exist, but attach none. @maps and @out must outlive it. */
int processes_open(const struct tracer_opts *opts, struct maps *maps, struct emitter *out,
		   struct processes **result, struct lnd_error *why);

int processes_attach(struct processes *processes, const struct tracer_opts *opts,
		     struct lnd_error *why);
void processes_detach(struct processes *processes);

/* @processes may be NULL. */
void processes_close(struct processes *processes);

/* Readable when a process has ended. */
int processes_fd(const struct processes *processes);

/* Copy a process's event, which is not to be trusted, to @ev. False if it is no event. */
bool process_event_read(const struct process_record *record, struct lnd_event *ev);

/* Note that @pid uses liblnd, so that its end is told. */
void processes_follow(struct processes *processes, uint32_t pid);

/* Find those that have ended. Tell of them once the ring, with their last events, is empty. */
void processes_find_ended(struct processes *processes);
bool processes_have_ended(const struct processes *processes);
void processes_tell_ended(struct processes *processes);

void processes_report_ops(struct processes *processes);

/* Whether processes were named by id, and all of them have ended. */
bool processes_are_over(const struct processes *processes);

#endif
