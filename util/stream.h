/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * For util/input.c: a file's bytes as a stack of streams, each undoing one wrapping of the stream
 * below it: a compression, an archive, or a charset that a byte-order mark names.
 */
#ifndef UTIL_STREAM_H
#define UTIL_STREAM_H

#include <lnd/base.h>
#include <sys/types.h>

#define STREAM_CHUNK (64U << 10)

struct stream;

/* These take @fd over, and borrow @name and @data. NULL means out of memory. */
struct stream *stream_of_fd(const char *name, int fd);
struct stream *stream_of_memory(const char *name, const void *data, size_t size);

/* Stack on @top what its first bytes call for. Returns 0, 1 for an archive, or a negative errno. */
int stream_unwrap(struct stream **top, struct lnd_error *why);

/* Returns as soon as there are any bytes: how many, 0 at the end, or a negative errno. */
ssize_t stream_read(struct stream *stream, void *to, size_t size, struct lnd_error *why);

/* Whether its bytes are converted from another charset. */
bool stream_is_recoded(const struct stream *stream);

/* How much of the file at the bottom has been read. */
uint64_t stream_taken(const struct stream *stream);

/* Go to an archive's next file. Returns 1, 0 at the end, or a negative errno. */
int stream_next_member(struct stream *stream, const char **path, time_t *modified,
		       struct lnd_error *why);

/* That file, until the archive moves on; or a @copy of it, which lasts. NULL as above. */
struct stream *stream_of_member(const char *name, struct stream *archive, bool copy);

/* Closes those below it too. */
void stream_close(struct stream *stream);

#endif
