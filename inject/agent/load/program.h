/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Running one of Lustre's programs on this host. */
#ifndef INJECT_AGENT_LOAD_PROGRAM_H
#define INJECT_AGENT_LOAD_PROGRAM_H

#include <lnd/base.h>

/* Returns 0 with the start of its output in @said, or -EIO with its complaint there. */
int program_run(char *const *argv, uint64_t timeout_ns, struct lnd_error *said);

#endif
