/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The BPF programs that read LNet's messages. They are loaded anew for each load of LNet. */
#ifndef LOADER_TRACE_MESSAGE_PROGRAMS_H
#define LOADER_TRACE_MESSAGE_PROGRAMS_H

#include "bpf/message_records.h"

#include <bpf/libbpf.h>
#include <lnd/base.h>

/* All zeros while they are not loaded. */
struct message_programs {
	struct bpf_object *object;
	struct message_state *state;
	int peek_fd;
	int step_fd;

	/* Only with ops. */
	struct bpf_program *finalize;
	struct bpf_program *send;
	int totals_fd;
	int starts_fd;
};

/* Returns 0 or -errno. Close them either way. */
int message_programs_load(struct message_programs *programs, bool ops, struct lnd_error *why);

void message_programs_close(struct message_programs *programs);

#endif
