/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The rule of every output option: it takes only a file of its own kind, and never another of the
 * command's inputs or outputs, under whatever name.
 */
#ifndef UTIL_OUTPUT_H
#define UTIL_OUTPUT_H

#include <limits.h>
#include <lnd/base.h>
#include <sys/stat.h>

/* What else the command reads and writes, besides standard error. Zero means standard output. */
struct command_files {
	char *const *inputs; /* ending with NULL; "-" is standard input */
	const char *output;
	bool prints_nothing;
};

struct output_kind {
	const char *name;  /* such as "a recording" */
	const char *start; /* how each such file starts */
	bool needs_file;   /* a pipe or a device will not do */
	bool comes_last;   /* so it may follow standard output down a pipe */
};

struct output {
	char path[PATH_MAX]; /* of a file, where its links lead */
	bool exists;
	bool is_empty;
	bool is_stream; /* it can be written, but not renamed or replaced */
};

/*
 * Whether @path may be written as @kind. It changes nothing, so check every output before opening
 * one. @others may be NULL. Returns 0, -EEXIST for a file that must stay, or another -errno.
 */
int output_check(const char *path, const struct output_kind *kind,
		 const struct command_files *others, struct output *out, struct lnd_error *why);

/* Returns 0, or -EINVAL if standard output goes to the file @input; "-" is standard input. */
int output_spares(const char *input, struct lnd_error *why);

/* Whether the file at @path starts with all of @text. */
bool file_starts_with(const char *path, const char *text);

/* Whether the descriptor @fd is open on @file. */
bool file_is_open_as(const struct stat *file, int fd);

#endif
