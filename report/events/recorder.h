/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Writes a recording: a header line, then an event a line. docs/events.md has the format. */
#ifndef REPORT_EVENTS_RECORDER_H
#define REPORT_EVENTS_RECORDER_H

#include "util/output.h"

#include <lnd/event.h>

#define RECORDER_DEFAULT_BYTES (64ULL << 20)
#define RECORDER_LEAST_BYTES   (16ULL << 10)
#define RECORDER_UNLIMITED     UINT64_MAX /* one file, which keeps everything */
#define RECORDER_DEFAULT_FILES 4
#define RECORDER_MOST_FILES    1000

struct recorder_opts {
	uint64_t max_bytes; /* of each file; 0 means RECORDER_DEFAULT_BYTES */
	uint32_t files;	    /* FILE, then the older FILE.1, ...; 0 means RECORDER_DEFAULT_FILES */
	const char *clock;  /* NULL means "realtime"; "virtual" for the simulator */
	const char *const *hooks; /* those attached, ending with NULL; may be NULL */
	struct command_files others;
	/* Told when a file is moved aside or dropped; may be NULL. */
	void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

struct recorder;

/*
 * Start a recording at @path, if output_check() allows it. Earlier recordings there move to older
 * names and are never deleted. A pipe or a device is written without limit. @opts may be NULL.
 */
int recorder_open(const char *path, const struct recorder_opts *opts, struct recorder **out,
		  struct lnd_error *why);

/* Buffer @ev. Once a call has failed (a full disk, say), every later one fails the same way. */
int recorder_write(struct recorder *recorder, const struct lnd_event *ev, struct lnd_error *why);

/* Hand the buffer to the kernel. Call it whenever the source goes idle. */
int recorder_flush(struct recorder *recorder, struct lnd_error *why);

/* Flush, mark the file complete and free @recorder, which may be NULL. */
int recorder_close(struct recorder *recorder, struct lnd_error *why);

#endif
