// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/recording/parts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int recording_parts_add(struct recording_part **parts, const struct recording_part *part,
			const char *file)
{
	struct recording_part *copy = malloc(sizeof(*copy) + strlen(file) + 1);

	if (!copy)
		return -ENOMEM;
	*copy = *part;
	copy->file = memcpy(copy + 1, file, strlen(file) + 1);
	copy->next = *parts;
	*parts = copy;
	return 0;
}

/* The number of the last part before @part that was read, or 0. */
static uint64_t read_before(const struct recording_part *parts, const struct recording_part *part)
{
	uint64_t last = 0;

	for (; parts; parts = parts->next)
		if (parts->number < part->number && parts->number > last &&
		    !strcmp(parts->began, part->began))
			last = parts->number;
	return last;
}

int recording_parts_report(const struct recording_part *parts,
			   void (*warn)(const char *format, ...)
				   __attribute__((format(printf, 1, 2))))
{
	int gaps = 0;

	for (const struct recording_part *part = parts; part; part = part->next) {
		uint64_t last = part->number > 1 ? read_before(parts, part) : 0;

		if (last + 1 >= part->number)
			continue;
		gaps++;
		if (last)
			warn("%s: the recording is missing between its parts %" PRIu64
			     " and %" PRIu64 ", which is this file; give all of its files",
			     part->file, last, part->number);
		else
			warn("%s: the start of the recording is missing: %" PRIu64
			     " events from %s on were in older files, which were dropped or not given",
			     part->file, part->events_before, part->began);
	}
	return gaps;
}

void recording_parts_free(struct recording_part *parts)
{
	while (parts) {
		struct recording_part *next = parts->next;

		free(parts);
		parts = next;
	}
}
