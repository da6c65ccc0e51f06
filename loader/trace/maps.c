// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/maps.h"

#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHARED_PREFIX "lnd_"

static int print_all(enum libbpf_print_level level, const char *format, va_list args)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, args);
}

void maps_quiet_libbpf(void)
{
	libbpf_set_print(getenv("LNDTRACE_DEBUG") ? print_all : NULL);
}

struct bpf_object *maps_open(const void *(*embedded)(size_t *size))
{
	LIBBPF_OPTS(bpf_object_open_opts, opts, .object_name = "lndtrace");
	size_t size;
	const void *bytes = embedded(&size);

	return bpf_object__open_mem(bytes, size, &opts);
}

struct bpf_program *program_named(const struct bpf_object *object, const char *name)
{
	char whole[64];

	snprintf(whole, sizeof(whole), SHARED_PREFIX "%s", name);
	return bpf_object__find_program_by_name(object, whole);
}

int maps_fd(const struct maps *maps, const char *name)
{
	for (size_t i = 0; i < maps->count; i++)
		if (!strcmp(maps->shared[i].name, name))
			return maps->shared[i].fd;
	return -ENOENT;
}

static int lend_maps(const struct maps *maps, struct bpf_object *object)
{
	struct bpf_map *map;
	int err = 0;

	bpf_object__for_each_map(map, object) {
		int fd = maps_fd(maps, bpf_map__name(map));

		if (!err && fd >= 0)
			err = bpf_map__reuse_fd(map, fd);
		else if (!err && bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF)
			err = bpf_map__set_max_entries(map, maps->ring_bytes);
	}
	return err;
}

static int keep_maps(struct maps *maps, struct bpf_object *object)
{
	struct bpf_map *map;
	void *state;

	bpf_object__for_each_map(map, object) {
		const char *name = bpf_map__name(map);
		struct shared_map *kept = &maps->shared[maps->count];

		if (strncmp(name, SHARED_PREFIX, strlen(SHARED_PREFIX)) != 0 ||
		    maps_fd(maps, name) >= 0)
			continue;
		if (maps->count == MAPS_MOST)
			return -E2BIG;
		kept->fd = fcntl(bpf_map__fd(map), F_DUPFD_CLOEXEC, 0);
		if (kept->fd < 0)
			return -errno;
		snprintf(kept->name, sizeof(kept->name), "%s", name);
		maps->count++;
	}
	if (maps->state)
		return 0;
	state = mmap(NULL, sizeof(*maps->state), PROT_READ | PROT_WRITE, MAP_SHARED,
		     maps_fd(maps, "lnd_state"), 0);
	if (state == MAP_FAILED)
		return -errno;
	maps->state = state;
	return 0;
}

static int explain_load_failure(const struct maps *maps, int err, struct lnd_error *why)
{
	struct rlimit locked = { .rlim_cur = RLIM_INFINITY };

	getrlimit(RLIMIT_MEMLOCK, &locked);
	if (err == -ENOMEM)
		return lnd_fail(why, err, "no memory for a buffer of %s; lower --buffer",
				size_str(maps->ring_bytes).text);
	if (err == -EPERM && locked.rlim_cur != RLIM_INFINITY)
		return lnd_fail(
			why, err,
			"the kernel does not permit BPF here: a container may forbid it, or, before Linux 5.11, the locked-memory limit of %s is too low ('ulimit -l unlimited')",
			size_str(locked.rlim_cur).text);
	if (err == -EPERM)
		return lnd_fail(
			why, err,
			"the kernel does not permit BPF here; run outside the container, or check the security policy");
	return lnd_fail(
		why, err,
		"the kernel refused the BPF programs: %s; they need Linux 5.8 or RHEL 8.4, and LNDTRACE_DEBUG=1 shows the cause",
		strerror(-err));
}

int maps_load(struct maps *maps, struct bpf_object *object, struct lnd_error *why)
{
	int err = lend_maps(maps, object);

	if (!err)
		err = bpf_object__load(object);
	if (!err)
		err = keep_maps(maps, object);
	return err ? explain_load_failure(maps, err, why) : 0;
}

void maps_close(struct maps *maps)
{
	if (maps->state)
		munmap(maps->state, sizeof(*maps->state));
	while (maps->count)
		close(maps->shared[--maps->count].fd);
	maps->state = NULL;
}
