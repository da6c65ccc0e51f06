/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The messages of the kernel's LNet: stalls always, and histograms on request. It follows LNet as
 * it is loaded and unloaded, and gives nothing that a proved layout does not stand behind.
 */
#ifndef LOADER_TRACE_LNET_MESSAGES_H
#define LOADER_TRACE_LNET_MESSAGES_H

#include "loader/trace/emitter.h"
#include "loader/trace/inventory.h"

struct messages;

/* Fails only for want of memory: other trouble is in the hooks' status. */
int messages_open(bool ops, struct inventory *inventory, struct emitter *out,
		  struct messages **result, struct lnd_error *why);

/* @messages may be NULL. */
void messages_close(struct messages *messages);

/* When messages_tend() next has work: LND_NEVER while LNet is not loaded. */
uint64_t messages_due(const struct messages *messages);

/* Call it then, and whenever a module may have come or gone. */
void messages_tend(struct messages *messages);

/* Report the last of the histograms. Only closing may follow. */
void messages_finish(struct messages *messages);

size_t messages_hook_count(const struct messages *messages);
void messages_hook_status(const struct messages *messages, size_t index, struct hook_status *out);

void messages_findings(const struct messages *messages, struct message_findings *out);

#endif
