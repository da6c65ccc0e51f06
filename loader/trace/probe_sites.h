/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Attaches to liblnd's probes as plain uprobes, on the kernels that bpf/probe_site.h tells of. */
#ifndef LOADER_TRACE_PROBE_SITES_H
#define LOADER_TRACE_PROBE_SITES_H

#include <bpf/libbpf.h>

bool probe_sites_are_needed(void);

/*
 * Attach the program for @probe, "event" or "op", to the file at @path. Returns NULL with errno
 * set: ENOEXEC if an argument is not in a register, EEXIST if it cannot be told from another's.
 */
struct bpf_link *probe_site_attach(const struct bpf_object *programs, const char *probe,
				   const char *path, pid_t pid);

#endif
