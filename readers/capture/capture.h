/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Events from a capture. A handshake is told as its dialler saw it, a message as its sender did,
 * and a defect as its receiver did.
 */
#ifndef READERS_CAPTURE_CAPTURE_H
#define READERS_CAPTURE_CAPTURE_H

#include "model/origin.h"
#include "util/input.h"

struct capture;

/* Reads from @in, and counts in @totals. Returns 0 or a negative errno. */
int capture_open(struct input *in, bool messages, struct source_totals *totals,
		 struct capture **out, struct lnd_error *why);
void capture_close(struct capture *capture);

/* As source_next(). */
int capture_next(struct capture *capture, const struct source_event **out, struct lnd_error *why);

#endif
