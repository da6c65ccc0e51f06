/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Running drills that have been read, with all their outputs: what run and rehearse share. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "inject/drill/run/report.h"
#include "inject/drill/run/timeline.h"
#include "util/output.h"

#include <argp.h>

/* A file that is written anew as the verdicts come in. */
struct document {
	const char *path; /* NULL if it is not wanted */
	struct output found;
	FILE *file;
};

struct session {
	/* Set by the flags. */
	bool json, verbose;
	const char *output;
	struct document junit, page;

	/* Set by the command. */
	struct drill_run_opts opts;
	bool no_kernel;
	bool shows_faults;   /* a line for each, and only the checks that none accounts for */
	char *const *inputs; /* the drills' files, ending with NULL; may be NULL */
	struct drill_report *reports;
	size_t count;
	int name_width; /* 0 for a single drill */

	struct timeline timeline;
	struct recorder *recorder;
	struct chart events; /* of the last drill */
	bool lacks_memory;
};

/* A child parser. Its input is a struct session. */
extern const struct argp session_flags;

/* Each returns an exit status. This one changes nothing, and session_run() does it too. */
int session_check_outputs(struct session *session);
int session_run(struct session *session);

/* Nothing will run, and the reports tell why. Put that in the documents, and return @status. */
int session_refuse(struct session *session, int status);

/* With the agents, and what is in the reports. */
void session_free(struct session *session);

#endif
