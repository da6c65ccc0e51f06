/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A host's part in drills: "lndtrace agent drill". Its messages are in inject/agent/message.h. */
#ifndef INJECT_AGENT_SERVE_SERVE_H
#define INJECT_AGENT_SERVE_SERVE_H

/* Serve until standard input ends or falls silent, and then undo all that was begun. */
void agent_serve(void);

#endif
