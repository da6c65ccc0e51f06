/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A line of `journalctl -o json`. */
#ifndef READERS_LOG_JOURNAL_H
#define READERS_LOG_JOURNAL_H

#include "readers/log/prefix.h"

struct json_tokener;

struct journal_entry {
	char message[1024];
	char host[72];
};

/* Whether @line is an entry. If so, @prefix describes it and points into @entry. */
bool journal_parse(struct json_tokener *tokener, const char *line, struct journal_entry *entry,
		   struct log_prefix *prefix);

#endif
