/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which kinds of event a host's own watch can see. Unseen is not absent. */
#ifndef INJECT_AGENT_SIGHT_H
#define INJECT_AGENT_SIGHT_H

#include "loader/trace/tracer.h"

bool tracer_gives(enum lnd_event_kind kind);

/* What @tracer lacks to see every event of @kind, as a hook's purpose; or NULL. */
const char *tracer_lacks(const struct tracer *tracer, enum lnd_event_kind kind);

/* Lustre's own troubles, which an agent reads from the kernel's log. */
bool log_gives(enum lnd_event_kind kind);

#endif
