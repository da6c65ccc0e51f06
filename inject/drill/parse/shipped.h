/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Turning what a user typed into drill files: a path, a folder, or a shipped drill's name. */
#ifndef INJECT_DRILL_PARSE_SHIPPED_H
#define INJECT_DRILL_PARSE_SHIPPED_H

#include <glob.h>
#include <lnd/base.h>

/*
 * Add the files that @word stands for to @found, which starts at zero and is freed with
 * globfree(). A NULL @word is every shipped drill. Returns 0 or a negative errno.
 */
int drills_find(const char *word, glob_t *found, struct lnd_error *why);

#endif
