/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Tying a drill's kernel nodes to real hosts, which alone know their NIDs. */
#ifndef INJECT_DRILL_BIND_H
#define INJECT_DRILL_BIND_H

#include "inject/agent/agents.h"
#include "inject/drill/drill.h"

/* Put nodes on other hosts than the file does; @places must last. Errors are drill_parse()'s. */
int drill_place(struct drill *drill, const struct drill_place *places, size_t count,
		struct lnd_error *why);

/*
 * Reach @drill's hosts, and read it again with their NIDs; pointers into it do not last. Call it
 * before drill_run(), with the agents of its options. It does nothing to a drill of local nodes.
 * Errors leave @drill as it was. They are those of agents.h, with -EIO too for named hosts that do
 * not fit it; or -EOPNOTSUPP if it names none, and this machine does not fit.
 */
int drill_bind(struct drill *drill, struct agents *agents, struct lnd_error *why);

#endif
