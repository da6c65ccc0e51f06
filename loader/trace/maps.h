/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Loads BPF objects so that they share their maps, which the first to load one creates. */
#ifndef LOADER_TRACE_MAPS_H
#define LOADER_TRACE_MAPS_H

#include "bpf/records.h"

#include <bpf/libbpf.h>

#define MAPS_MOST 24

/* Set @ring_bytes, a power of two; leave the rest zero. */
struct maps {
	uint32_t ring_bytes;
	struct shared_state *state; /* NULL until an object has loaded */
	size_t count;
	struct shared_map {
		char name[24];
		int fd;
	} shared[MAPS_MOST];
};

/* Send libbpf's messages to stderr if LNDTRACE_DEBUG is set, and otherwise nowhere. */
void maps_quiet_libbpf(void);

/* Open the object that a skeleton embeds, by its NAME_bpf__elf_bytes(). NULL sets errno. */
struct bpf_object *maps_open(const void *(*embedded)(size_t *size));

/* The program that is called @name after its prefix, "lnd_". */
struct bpf_program *program_named(const struct bpf_object *object, const char *name);

/* Returns 0 or -errno. The maps outlive @object. */
int maps_load(struct maps *maps, struct bpf_object *object, struct lnd_error *why);

/* -ENOENT if no object has had such a map. */
int maps_fd(const struct maps *maps, const char *name);

void maps_close(struct maps *maps);

#endif
