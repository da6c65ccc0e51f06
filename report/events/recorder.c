// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/events/recorder.h"

#include "model/event.h"
#include "model/recording.h"
#include "report/events/json.h"
#include "util/json.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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
	char *identity; /* how its files start, and no other recording's do */
	void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
	uint64_t parts;
	uint64_t events;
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
	return lnd_fail(
		&recorder->failure_why, -err, "cannot %s %.300s: %s%s", action, recorder->path,
		strerror(err),
		full ? "; what was written can be read. Free some space, or record elsewhere" : "");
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

static void put_now(struct json_object *header, const char *key)
{
	struct lnd_event now = { 0 };
	char text[LND_FIELD_CHARS];

	LND_EVENT_SET(&now, time, clock_ns(CLOCK_REALTIME));
	event_format(&now, LND_FIELD_time, text);
	json_put_text(header, key, text);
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
	put_now(header, "began");
	return header;
}

static char *identity_of(struct json_object *header)
{
	size_t len;
	const char *text = json_object_to_json_string_length(header, JSON_C_TO_STRING_PLAIN, &len);

	return text ? strndup(text, len - 1) : NULL;
}

static int write_header(struct recorder *recorder)
{
	char count[sizeof(COUNT_KEY) + COUNT_WIDTH + 2] = "}\n";
	const char *text;
	size_t len;

	json_put_number(recorder->header, "part", ++recorder->parts);
	json_put_number(recorder->header, "events_before", recorder->events);
	put_now(recorder->header, "started");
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

static void name_file(const struct recorder *recorder, uint32_t age, char name[PATH_MAX + 16])
{
	snprintf(name, PATH_MAX + 16, age ? "%s.%u" : "%s", recorder->path, age);
}

static uint32_t first_gap(const struct recorder *recorder)
{
	char name[PATH_MAX + 16];
	struct stat status;

	for (uint32_t age = 0;; age++) {
		name_file(recorder, age, name);
		if (lstat(name, &status))
			return age;
	}
}

/* Rename each file to the next older name, as far as the first gap. */
static int shift_files(struct recorder *recorder)
{
	char from[PATH_MAX + 16];
	char to[PATH_MAX + 16];

	for (uint32_t age = first_gap(recorder); age; age--) {
		name_file(recorder, age - 1, from);
		name_file(recorder, age, to);
		if (rename(from, to))
			return fail(recorder, "rotate");
	}
	return 0;
}

/* If the ring is full, delete its oldest file. Those of earlier recordings lie beyond it. */
static int drop_oldest(struct recorder *recorder)
{
	char name[PATH_MAX + 16];

	name_file(recorder, recorder->files - 1, name);
	if (first_gap(recorder) < recorder->files || !file_starts_with(name, recorder->identity))
		return 0;
	if (unlink(name))
		return fail(recorder, "rotate");
	if (recorder->warn)
		recorder->warn("the ring is full, so its oldest events were dropped with %s; "
			       "to keep more, raise --files or --max-size",
			       name);
	return 0;
}

static int open_file(struct recorder *recorder, int flags)
{
	recorder->fd = open(recorder->path, O_WRONLY | O_CLOEXEC | flags, FILE_MODE);
	if (recorder->fd < 0)
		return fail(recorder, "create");
	if (!recorder->is_stream)
		flock(recorder->fd, LOCK_EX | LOCK_NB);
	return write_header(recorder);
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

static bool is_being_written(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

/* Check each older name that will be moved or taken, as @files new files push the rest along. */
static int check_older_names(const struct recorder *recorder, uint32_t files,
			     const struct command_files *others, struct lnd_error *why)
{
	const struct output_kind kind = { "a recording", RECORDING_MAGIC, .needs_file = true };
	char name[PATH_MAX + 16];
	struct output older;

	for (uint32_t age = 1; files; age++) {
		int err;

		name_file(recorder, age, name);
		err = output_check(name, &kind, others, &older, why);
		if (err)
			return err;
		files -= !older.exists;
	}
	return 0;
}

static int check_names(struct recorder *recorder, const char *path,
		       const struct command_files *others, struct output *out)
{
	const struct output_kind kind = { .name = "a recording", .start = RECORDING_MAGIC };
	struct lnd_error *why = &recorder->failure_why;
	int err = output_check(path, &kind, others, out, why);

	if (err)
		return err;
	memcpy(recorder->path, out->path, sizeof(recorder->path));
	recorder->is_stream = out->is_stream;
	if (out->is_stream)
		return 0;
	if (is_being_written(out->path))
		return lnd_fail(why, -EBUSY,
				"another command is recording in %.300s; choose another name",
				path);
	return check_older_names(recorder, recorder->files - (!out->exists || out->is_empty),
				 others, why);
}

static int begin(struct recorder *recorder, const char *path, const struct command_files *others)
{
	struct output out;

	recorder->failure = check_names(recorder, path, others, &out);
	if (recorder->failure)
		return recorder->failure;
	if (out.is_stream)
		return open_file(recorder, O_APPEND);
	if (out.is_empty)
		return open_file(recorder, 0);
	if (!start_file(recorder) && out.exists && recorder->warn)
		recorder->warn("the earlier recording is kept as %s.1", recorder->path);
	return recorder->failure;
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
	if (recorder->max_bytes == RECORDER_UNLIMITED)
		recorder->files = 1;
	recorder->warn = opts->warn;
	recorder->header = new_header(opts);
	recorder->identity = recorder->header ? identity_of(recorder->header) : NULL;
	if (recorder->identity ? begin(recorder, path, &opts->others) : fail(recorder, "create"))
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
		if (finish_file(recorder) || drop_oldest(recorder) || start_file(recorder))
			return result(recorder, why);
		memmove(recorder->buffer, line, len);
	}
	recorder->buffered += len;
	recorder->file_bytes += len;
	recorder->file_events++;
	recorder->events++;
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
	free(recorder->identity);
	free(recorder);
	return err;
}
