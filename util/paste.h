/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What text picks up on its way through terminals, mail and word processors. */
#ifndef UTIL_PASTE_H
#define UTIL_PASTE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Turn typographic spaces, quotes and dashes back into plain ones, and drop blanks from the end.
 * Returns the new length, which is never greater.
 */
size_t paste_tidy(char *line);

/* The host of a prompt at which LNet or the kernel's log was asked, as "oss1"; else NULL. */
const char *paste_prompt_host(const char *line, size_t *len);

/* Undo a mail archive's " at " for "@" where a NID stands next to it. Returns the new length. */
size_t paste_restore_nids(char *line);

/* Whether @line is a shell's prompt, with or without a command, or a Markdown or Jira fence. */
bool paste_is_decoration(const char *line);

#endif
