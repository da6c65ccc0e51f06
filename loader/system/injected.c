// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/injected.h"

#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Newest first. A tracer that has fallen behind may still ask about an older one. */
struct spans {
	struct {
		uint64_t start_ns;
		uint64_t end_ns;
		uint32_t port; /* 0 for the whole device */
	} at[8];
};

static int open_spans(const char *device, int flags, struct spans *spans)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), RUN_FOLDER "/injected.%.63s", device);
	fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0644);
	if (fd < 0 || read(fd, spans, sizeof(*spans)) != sizeof(*spans))
		memset(spans, 0, sizeof(*spans));
	return fd;
}

int injected_note(const char *device, uint32_t port, uint64_t start_ns, uint64_t end_ns)
{
	struct spans spans;
	int fd = open_spans(device, O_RDWR | O_CREAT, &spans);
	int err;

	if (fd < 0)
		return -errno;
	if (spans.at[0].start_ns != start_ns)
		memmove(&spans.at[1], &spans.at[0], sizeof(spans) - sizeof(spans.at[0]));
	spans.at[0].start_ns = start_ns;
	spans.at[0].end_ns = end_ns;
	spans.at[0].port = port;
	err = pwrite(fd, &spans, sizeof(spans), 0) == sizeof(spans) ? 0 : -EIO;
	close(fd);
	return err;
}

bool injected_at(const struct fault_scope *scope, uint64_t time_ns)
{
	struct fault fault = { .host = scope->host };
	struct spans spans;
	int fd = open_spans(scope->device, O_RDONLY, &spans);

	if (fd < 0)
		return false;
	close(fd);
	snprintf(fault.device, sizeof(fault.device), "%s", scope->device);
	for (size_t i = 0; i < ARRAY_SIZE(spans.at); i++) {
		fault.port = spans.at[i].port;
		if (time_ns >= spans.at[i].start_ns && time_ns < spans.at[i].end_ns &&
		    fault_reaches(&fault, scope))
			return true;
	}
	return false;
}
