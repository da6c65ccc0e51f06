// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Preloaded into a tracer, in tests.
 *   LND_HIDE_FUNCTION=NAME  a kprobe on NAME fails, as if the compiler had inlined it
 *   LND_KEEP_RECORDS=FILE   gets Lustre's records, one a line: a name, and all after the head in
 * hex
 */
#include "bpf/records.h"

#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

static const char *const names[ALL_HOOKS] = {
	[HOOK_LUSTRE_LINK] = "link",	   [HOOK_LUSTRE_PORT] = "port",
	[HOOK_LOCAL_FAILURE] = "local",	   [HOOK_REMOTE_FAILURE] = "remote",
	[HOOK_LUSTRE_MESSAGE] = "message",
};

static ring_buffer_sample_fn take_record;
static FILE *kept;

struct bpf_link *bpf_program__attach_kprobe(const struct bpf_program *prog, bool retprobe,
					    const char *func_name)
{
	if (strcmp(func_name, getenv("LND_HIDE_FUNCTION") ?: "") != 0)
		return REAL(bpf_program__attach_kprobe)(prog, retprobe, func_name);
	errno = ENOENT;
	return NULL;
}

static int keep_record(void *context, void *data, size_t size)
{
	const struct record *record = data;

	if (kept && names[record->hook]) {
		fprintf(kept, "%s ", names[record->hook]);
		for (size_t i = sizeof(*record); i < size; i++)
			fprintf(kept, "%02x", ((const uint8_t *)data)[i]);
		fputc('\n', kept);
	}
	return take_record(context, data, size);
}

struct ring_buffer *ring_buffer__new(int map_fd, ring_buffer_sample_fn sample_cb, void *ctx,
				     const struct ring_buffer_opts *opts)
{
	const char *path = getenv("LND_KEEP_RECORDS");

	kept = path ? fopen(path, "we") : NULL;
	take_record = sample_cb;
	return REAL(ring_buffer__new)(map_fd, keep_record, ctx, opts);
}
