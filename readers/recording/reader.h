/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reads a recording, or the output of --json, from lines that the caller supplies. */
#ifndef READERS_RECORDING_READER_H
#define READERS_RECORDING_READER_H

#include "model/recording.h"
#include "readers/recording/parts.h"

#include <lnd/event.h>

/* Whether a file whose first line starts with these @len bytes is one. */
bool recording_recognise(const char *start, size_t len);

struct recording_reader;

/* NULL if there is no memory. */
struct recording_reader *recording_reader_new(void);
void recording_reader_free(struct recording_reader *reader);

/*
 * Take the next line, with or without its newline; give a last, partial one too. Returns 1 with
 * @ev filled in, 0 for a line that holds no event, or -EPROTONOSUPPORT for a newer format.
 */
int recording_read_line(struct recording_reader *reader, const char *line, size_t len,
			struct lnd_event *ev, struct lnd_error *why);

/* The part of a recording that the last line began, or NULL. */
const struct recording_part *recording_new_part(const struct recording_reader *reader);

/* After the last line: whether anything was cut, damaged or passed over, in one @warning. */
bool recording_warning(struct recording_reader *reader, struct lnd_error *warning);

#endif
