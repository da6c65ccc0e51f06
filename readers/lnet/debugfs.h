/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* LNet's tables in debugfs, into a snapshot. */
#ifndef READERS_LNET_DEBUGFS_H
#define READERS_LNET_DEBUGFS_H

#include "model/snapshot.h"

#include <stdio.h>

#define MAX_COLUMNS 14

/* Cut @line at its blanks. Returns how many cells it has; the rest are "". */
size_t row_split(char *line, const char *cells[MAX_COLUMNS]);

/* Takes line @number, and cuts it up. One that is no row is passed over. Returns 0 or -ENOMEM. */
typedef int debugfs_row_reader(char *line, uint32_t number, struct snapshot *out);

debugfs_row_reader debugfs_nis_row, debugfs_peers_row, debugfs_routes_row, debugfs_routers_row,
	debugfs_buffers_row, debugfs_stats_row;

/* Every line of @table. Returns 0 or -errno. */
int debugfs_read(FILE *table, debugfs_row_reader *read_row, struct snapshot *out);

#endif
