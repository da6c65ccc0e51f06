/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Attaches each kernel hook in the best way that works, and again when its module is replaced. */
#ifndef LOADER_TRACE_HOOKS_H
#define LOADER_TRACE_HOOKS_H

#include "loader/trace/emitter.h"
#include "loader/trace/hook_table.h"
#include "loader/trace/maps.h"

struct hooks;

/* Load the programs, so that @maps exist, but attach none. @maps and @out must outlive it. */
int hooks_open(const struct tracer_opts *opts, bool may_pin, struct maps *maps, struct emitter *out,
	       struct hooks **result, struct lnd_error *why);

int hooks_attach(struct hooks *hooks, struct lnd_error *why);

/* After this no record is made, and rescans do nothing. */
void hooks_detach(struct hooks *hooks);

/* @hooks may be NULL. */
void hooks_close(struct hooks *hooks);

/* Take a module's record. Returns which of ours it is about, or MODULES. */
enum module_id hooks_take_module(struct hooks *hooks, const struct record *record);

/* Follow the modules that came or went. Returns true if one is still starting: call again soon. */
bool hooks_rescan(struct hooks *hooks);

/* Fill in the name of a record that was made before its offset could be found. */
void hooks_name_device(struct hooks *hooks, struct record *record);

/* Calls that the kernel kept from a hook, because a probe was running on that CPU already. */
uint64_t hooks_missed(const struct hooks *hooks, enum hook_id id);

bool hooks_attached(const struct hooks *hooks, enum hook_id id);

void hooks_status(const struct hooks *hooks, enum hook_id id, struct hook_status *out);

#endif
