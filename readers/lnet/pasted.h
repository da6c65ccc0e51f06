/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* lnetctl's output as it stands in a mail or a ticket, among prompts, prose and log lines. */
#ifndef READERS_LNET_PASTED_H
#define READERS_LNET_PASTED_H

#include "util/yaml.h"

/* Whether @line, which may be quoted, opens a section. */
bool pasted_starts_output(const char *line);

/* Whether @line is for another reader, and so ends the output. */
typedef bool pasted_ends(void *context, const char *line);

/*
 * Read from such a line on. Add @lines_before to the lines in @out. A failure is -EINVAL for text
 * that is not YAML, or another negative errno.
 */
int pasted_read(struct input *in, pasted_ends *ends, void *context, struct yaml_file *out,
		uint64_t *lines_before, struct lnd_error *why);

#endif
