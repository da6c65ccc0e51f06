/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the agent tells `collect`: a JSON line for each file, and for each that it could not get. */
#ifndef LOADER_COLLECT_ANSWER_H
#define LOADER_COLLECT_ANSWER_H

#include <lnd/base.h>
#include <stdio.h>

#define ANSWER_FILE_MAX (4U << 20)
#define ANSWER_LOG_MAX	(32U << 20)

/* @path is where it goes in the host's folder. */
void answer_file(FILE *out, const char *path, const char *data, size_t len);
void answer_missing(FILE *out, const char *path, const char *reason);

/* Each file that matches @pattern, at its own path. */
void answer_copies(FILE *out, const char *pattern);

/* What a program prints, as @path. Returns whether it succeeded and printed something. */
struct answer_command {
	const char *path;
	char *const *argv;
	bool is_log;	  /* its end matters most */
	bool is_optional; /* a failure is not worth telling */
};

bool answer_output(FILE *out, const struct answer_command *command);

#endif
