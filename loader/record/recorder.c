// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/record/recorder.h"

#include "loader/record/json.h"
#include "loader/record/reader.h"
#include "util/json.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define BUFFER_BYTES (64 << 10)
#define FILE_MODE    0640

/* The header ends with room for the count of events, which closing the file fills in. */
#define COUNT_KEY   ",\"events\":"
#define COUNT_WIDTH 12

struct recorder {
	char path[PATH_MAX];
	struct json_object *header;
	uint64_t max_bytes;
	uint32_t files;
	bool is_stream;
	int fd;
	off_t count_offset;
	uint64_t file_bytes; /* those in the buffer included */
	uint64_t file_events;
	int failure;
	struct lnd_error failure_why;
	size_t buffered;
	char buffer[BUFFER_BYTES + EVENT_JSON_CHARS];
};

/* Remember errno as the reason why @recorder has stopped. */
static int fail(struct recorder *recorder, const char *action)
{
	int err = errno;
	bool full = err == ENOSPC || err == EDQUOT || err == EFBIG;

	recorder->failure = -err;
	return lnd_fail(&recorder->failure_why, -err, "cannot %s %.300s: %s%s", action,
			recorder->path, strerror(err),
			full ? "; what was written can be read. Free some space, or set a lower "
			       "size limit" :
			       "");
}

static int result(const struct recorder *recorder, struct lnd_error *why)
{
	if (recorder->failure && why)
		*why = recorder->failure_why;
	return recorder->failure;
}

static int write_all(struct recorder *recorder, const char *bytes, size_t len)
{
	while (len) {
		ssize_t written = write(recorder->fd, bytes, len);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return fail(recorder, "write");
		bytes += written;
		len -= (size_t)written;
	}
	return 0;
}

static int drain(struct recorder *recorder)
{
	size_t len = recorder->buffered;

	recorder->buffered = 0;
	return write_all(recorder, recorder->buffer, len);
}

static struct json_object *new_header(const struct recorder_opts *opts)
{
	struct json_object *header = json_object_new_object();
	struct json_object *hooks;
	struct utsname system;

	if (!header)
		return NULL;
	uname(&system);
	json_put_text(header, "format", RECORDING_FORMAT);
	json_put_number(header, "version", RECORDING_VERSION);
	json_put_text(header, "writer", "lndtrace " LND_VERSION);
	json_put_text(header, "host", system.nodename);
	json_put_text(header, "kernel", system.release);
	json_put_text(header, "clock", opts->clock ? opts->clock : "realtime");
	hooks = json_put_array(header, "hooks");
	for (const char *const *hook = opts->hooks; hook && *hook; hook++)
		json_object_array_add(hooks, json_text(*hook));
	return header;
}

static int write_header(struct recorder *recorder)
{
	struct lnd_event now = { 0 };
	char started[LND_FIELD_CHARS];
	char count[sizeof(COUNT_KEY) + COUNT_WIDTH + 2] = "}\n";
	const char *text;
	size_t len;

	LND_EVENT_SET(&now, time, clock_ns(CLOCK_REALTIME));
	lnd_event_format(&now, LND_FIELD_time, started);
	json_put_text(recorder->header, "started", started);
	text = json_object_to_json_string_length(recorder->header, JSON_C_TO_STRING_PLAIN, &len);
	if (!text)
		return fail(recorder, "write");
	if (!recorder->is_stream)
		snprintf(count, sizeof(count), COUNT_KEY "%-*s}\n", COUNT_WIDTH, "null");
	len--;
	recorder->count_offset = (off_t)(len + strlen(COUNT_KEY));
	recorder->file_bytes = len + strlen(count);
	recorder->file_events = 0;
	return write_all(recorder, text, len) ?: write_all(recorder, count, strlen(count));
}

/* Whether @path is absent, or a recording however short: only those may be replaced. */
static bool is_ours(const char *path)
{
	char start[sizeof(RECORDING_MAGIC) - 1];
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t len;

	if (fd < 0)
		return errno == ENOENT || errno == ENOTDIR;
	len = read(fd, start, sizeof(start));
	close(fd);
	return len >= 0 && !memcmp(start, RECORDING_MAGIC, (size_t)len);
}

static void name_file(const struct recorder *recorder, uint32_t age, char name[PATH_MAX + 16])
{
	snprintf(name, PATH_MAX + 16, age ? "%s.%u" : "%s", recorder->path, age);
}

/* Rename each file to the next older name, as far as the first gap. */
static int shift_files(struct recorder *recorder)
{
	char from[PATH_MAX + 16];
	char to[PATH_MAX + 16];
	uint32_t age = 0;

	for (name_file(recorder, age, to); age + 1 < recorder->files && !access(to, F_OK);)
		name_file(recorder, ++age, to);
	for (; age; age--) {
		name_file(recorder, age - 1, from);
		name_file(recorder, age, to);
		if (rename(from, to))
			return fail(recorder, "rotate");
	}
	return unlink(recorder->path) && errno != ENOENT ? fail(recorder, "replace") : 0;
}

static int open_file(struct recorder *recorder, int flags)
{
	recorder->fd = open(recorder->path, O_WRONLY | O_CLOEXEC | flags, FILE_MODE);
	return recorder->fd < 0 ? fail(recorder, "create") : write_header(recorder);
}

static int start_file(struct recorder *recorder)
{
	return shift_files(recorder) ?: open_file(recorder, O_CREAT | O_EXCL);
}

static int finish_file(struct recorder *recorder)
{
	char count[24];
	int err = recorder->failure ?: drain(recorder);

	snprintf(count, sizeof(count), "%-*" PRIu64, COUNT_WIDTH, recorder->file_events);
	if (!err && !recorder->is_stream &&
	    pwrite(recorder->fd, count, COUNT_WIDTH, recorder->count_offset) < 0)
		err = fail(recorder, "write");
	if (recorder->fd >= 0 && close(recorder->fd) && !err)
		err = fail(recorder, "write");
	recorder->fd = -1;
	return err;
}

static int begin(struct recorder *recorder)
{
	char name[PATH_MAX + 16];
	struct stat status;
	bool exists = !stat(recorder->path, &status);

	recorder->is_stream = exists && !S_ISREG(status.st_mode);
	if (recorder->is_stream)
		return open_file(recorder, 0);
	/* Rotate where a link leads, not the link: it may be /dev/stdout. */
	if (exists && realpath(recorder->path, name))
		memcpy(recorder->path, name, strlen(name) + 1);
	for (uint32_t age = 0; age < recorder->files; age++) {
		name_file(recorder, age, name);
		if (is_ours(name))
			continue;
		recorder->failure = -EEXIST;
		return lnd_fail(&recorder->failure_why, -EEXIST,
				"%.300s is not a recording, or cannot be read, so it will not be "
				"replaced; move it or choose another name",
				name);
	}
	return exists && !status.st_size ? open_file(recorder, 0) : start_file(recorder);
}

static int check_opts(const char *path, const struct recorder_opts *opts, struct lnd_error *why)
{
	if (!*path || strlen(path) >= PATH_MAX)
		return lnd_fail(why, -EINVAL, "a recording's name must have 1 to %d characters",
				PATH_MAX - 1);
	if (opts->max_bytes && opts->max_bytes < RECORDER_LEAST_BYTES)
		return lnd_fail(why, -EINVAL, "a recording's size limit must be at least %s",
				size_str(RECORDER_LEAST_BYTES).text);
	if (opts->files > RECORDER_MOST_FILES)
		return lnd_fail(why, -EINVAL, "a recording keeps at most %d files",
				RECORDER_MOST_FILES);
	return 0;
}

int recorder_open(const char *path, const struct recorder_opts *opts, struct recorder **out,
		  struct lnd_error *why)
{
	static const struct recorder_opts defaults;
	struct recorder *recorder;

	opts = opts ? opts : &defaults;
	if (check_opts(path, opts, why))
		return -EINVAL;
	recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return lnd_fail(why, -ENOMEM, "out of memory for a recording");
	snprintf(recorder->path, sizeof(recorder->path), "%s", path);
	recorder->fd = -1;
	recorder->max_bytes = opts->max_bytes ? opts->max_bytes : RECORDER_DEFAULT_BYTES;
	recorder->files = opts->files ? opts->files : RECORDER_DEFAULT_FILES;
	recorder->header = new_header(opts);
	if (recorder->header ? begin(recorder) : fail(recorder, "create"))
		return recorder_close(recorder, why);
	*out = recorder;
	return 0;
}

int recorder_write(struct recorder *recorder, const struct lnd_event *ev, struct lnd_error *why)
{
	char *line = recorder->buffer + recorder->buffered;
	size_t len;

	if (recorder->failure)
		return result(recorder, why);
	len = event_to_json(ev, line);
	if (!recorder->is_stream && recorder->file_bytes + len > recorder->max_bytes) {
		if (finish_file(recorder) || start_file(recorder))
			return result(recorder, why);
		memmove(recorder->buffer, line, len);
	}
	recorder->buffered += len;
	recorder->file_bytes += len;
	recorder->file_events++;
	return recorder->buffered >= BUFFER_BYTES ? recorder_flush(recorder, why) : 0;
}

int recorder_flush(struct recorder *recorder, struct lnd_error *why)
{
	if (!recorder->failure)
		drain(recorder);
	return result(recorder, why);
}

int recorder_close(struct recorder *recorder, struct lnd_error *why)
{
	int err;

	if (!recorder)
		return 0;
	finish_file(recorder);
	err = result(recorder, why);
	json_object_put(recorder->header);
	free(recorder);
	return err;
}
