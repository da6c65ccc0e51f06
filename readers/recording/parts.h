/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which files of a ring were read, so as to tell of those that were not. */
#ifndef READERS_RECORDING_PARTS_H
#define READERS_RECORDING_PARTS_H

#include <lnd/base.h>

/* What a file's header says of its place in a recording. */
struct recording_part {
	char began[40];	 /* when the recording did, which tells it from others */
	uint64_t number; /* from 1 */
	uint64_t events_before;
	char *file;
	struct recording_part *next;
};

/* Add a copy of @part, read from @file, to the list at @parts. Returns 0 or -ENOMEM. */
int recording_parts_add(struct recording_part **parts, const struct recording_part *part,
			const char *file);

/* Call @warn for each part whose predecessor is not in the list. Returns how often. */
int recording_parts_report(const struct recording_part *parts,
			   void (*warn)(const char *format, ...)
				   __attribute__((format(printf, 1, 2))));

void recording_parts_free(struct recording_part *parts);

#endif
