/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Tables one after another, each known by its heading: debugfs's own, and ours for what ioctls and
 * sysfs tell. A saved snapshot is such a text, and a live one is read through it too.
 */
#ifndef READERS_LNET_TABLES_H
#define READERS_LNET_TABLES_H

#include "model/snapshot.h"
#include "util/table.h"

/* The first line goes on with the host and the time in ns. In a row, "-" is not known. */
#define SNAPSHOT_FIRST_WORD "lndtrace-snapshot"
#define SNAPSHOT_VERSION    "1"
#define SNAPSHOT_GAP	    "incomplete:" /* and why something could not be read */
#define SNAPSHOT_LAST_LINE  "end of snapshot"

#define HEADING_PORTS	 "device port state link_layer netdev"
#define HEADING_ADDRS	 "address netdev standby device port"
#define HEADING_COUNTERS "counter value device port"
#define HEADING_STATS                                                              \
	"held peak errors sent received routed dropped sent_bytes received_bytes " \
	"routed_bytes dropped_bytes"
#define HEADING_STILL	"still_peer_ni for_ns"
#define HEADING_RESENDS "resends response_timeouts"
#define HEADING_NI_COUNTS                                                      \
	"ni status netdev sent received dropped fatal health local_interrupt " \
	"local_dropped local_aborted local_no_route local_timeout local_error"
#define HEADING_PEER_COUNTS                                                  \
	"peer_ni primary queue sent received dropped health remote_dropped " \
	"remote_timeout remote_error network_timeout"

/* Set @out, and zero the rest. */
struct tables_reader {
	struct snapshot *out;
	const struct table_kind *kind; /* of the rows that come now */
	struct table peers;	       /* where each is in @out */
	bool open;		       /* a snapshot has begun, and not ended */
};

/* Whether @line starts a saved snapshot. */
bool tables_start_snapshot(const char *line);

/* Takes line @number, and cuts it up. Returns 0, -ENOMEM or -EINVAL. */
int tables_read_line(struct tables_reader *reader, char *line, uint32_t number,
		     struct lnd_error *why);

/* Call this even after an error. Returns 0, or -EINVAL if a snapshot was cut short. */
int tables_finish(struct tables_reader *reader, struct lnd_error *why);

/* All of @text, which it cuts up. */
int tables_read(char *text, struct snapshot *out, struct lnd_error *why);

#endif
