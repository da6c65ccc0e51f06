/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* lnetctl's errors, which are met in its YAML and, line by line, in the journal. */
#ifndef READERS_LNET_FAILURE_H
#define READERS_LNET_FAILURE_H

#include <lnd/event.h>

/* Give @ev, a "command-failed", the cause and the peer that lnetctl's "descr" tells. */
void lnetctl_describe_failure(struct lnd_event *ev, const char *descr);

#endif
