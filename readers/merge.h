/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The events of many files as one stream, by time, holding one event of each in memory. */
#ifndef READERS_MERGE_H
#define READERS_MERGE_H

#include "readers/source.h"

struct merge_opts {
	char **paths;
	size_t count;
	struct source_options source;
	/* Told, once a file has ended, what limits it as evidence. */
	void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
	/* If set, it gets each snapshot that lndtrace saved, in its turn, in place of its events.
	 */
	void (*take_snapshot)(const struct snapshot *snapshot, void *context);
	void *context;
};

struct merge;

/* Open every file and read its first event. Returns 0 or a negative errno. */
int merge_open(const struct merge_opts *opts, struct merge **out, struct lnd_error *why);

/* Returns 1 and an event that is valid until the next call, 0 at the end, or a negative errno. */
int merge_next(struct merge *merge, const struct lnd_event **out, struct lnd_error *why);

/* @merge may be NULL. */
void merge_close(struct merge *merge);

/* Whether any file is a pipe or a terminal, so that its events come as they happen. */
bool merge_is_live(const struct merge_opts *opts);

#endif
