// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/message_programs.h"

#include "loader/trace/maps.h"
#include "messages.skel.h"

#include <sys/mman.h>

static int load(struct message_programs *programs, bool ops)
{
	struct bpf_object *object = programs->object;
	struct bpf_map *totals = bpf_object__find_map_by_name(object, "message_totals");
	struct bpf_map *starts = bpf_object__find_map_by_name(object, "message_starts");
	void *state;
	int err;

	programs->finalize = program_named(object, "finalize");
	programs->send = program_named(object, "send");
	if (!ops) {
		bpf_program__set_autoload(programs->finalize, false);
		bpf_program__set_autoload(programs->send, false);
		bpf_map__set_max_entries(totals, 1);
		bpf_map__set_max_entries(starts, 1);
	}
	err = bpf_object__load(object);
	if (err)
		return err;
	state = mmap(NULL, sizeof(*programs->state), PROT_READ | PROT_WRITE, MAP_SHARED,
		     bpf_object__find_map_fd_by_name(object, ".bss"), 0);
	if (state == MAP_FAILED)
		return -errno;
	programs->state = state;
	programs->peek_fd = bpf_program__fd(program_named(object, "peek"));
	programs->step_fd = bpf_program__fd(program_named(object, "walk_step"));
	programs->totals_fd = bpf_map__fd(totals);
	programs->starts_fd = bpf_map__fd(starts);
	return 0;
}

int message_programs_load(struct message_programs *programs, bool ops, struct lnd_error *why)
{
	int err;

	programs->object = maps_open(messages_bpf__elf_bytes);
	err = programs->object ? load(programs, ops) : -errno;
	if (err)
		return lnd_fail(why, err,
				"the kernel refused its programs (%s); LNDTRACE_DEBUG=1 shows why",
				strerror(-err));
	return 0;
}

void message_programs_close(struct message_programs *programs)
{
	if (programs->state)
		munmap(programs->state, sizeof(*programs->state));
	bpf_object__close(programs->object);
	*programs = (struct message_programs){ 0 };
}
