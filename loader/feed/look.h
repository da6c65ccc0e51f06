/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A short look at this machine's LNet, for those who keep no feed running. */
#ifndef LOADER_FEED_LOOK_H
#define LOADER_FEED_LOOK_H

#include "loader/trace/tracer.h"
#include "model/model.h"

/*
 * Apply @first to @model. If it has peers, go on with what @tracer, which may be NULL, sees in the
 * next @ns, and end with a second snapshot. Returns 0 or -errno.
 */
int look_at_lnet(const struct snapshot *first, struct tracer *tracer, uint64_t ns,
		 struct model *model);

/* Tell @host which of @tracer's hooks are attached. */
void look_at_hooks(const struct tracer *tracer, struct host *host);

#endif
