// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/collect/answer.h"

#include "util/fanout.h"
#include "util/json.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMMAND_PATIENCE (10 * LND_SEC)
#define LOG_PATIENCE	 (30 * LND_SEC)
/* LNet's tables give a row for each read, and allocate as much as was asked for. */
#define READ_SIZE 4096

void answer_file(FILE *out, const char *path, const char *data, size_t len)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "file", path);
	/* Unlike json_text(), this keeps every byte. */
	json_object_object_add(line, "data", json_object_new_string_len(data, (int)len));
	json_print_line(out, line);
	fflush(out);
}

void answer_missing(FILE *out, const char *path, const char *reason)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "missing", path);
	json_put_text(line, "why", reason);
	json_print_line(out, line);
	fflush(out);
}

static void answer_cut(FILE *out, const char *path, const char *which, size_t limit)
{
	struct lnd_error reason;

	lnd_fail(&reason, 0, "only its %s %s fit", which, size_str(limit).text);
	answer_missing(out, path, reason.text);
}

/* Returns the length, which is over ANSWER_FILE_MAX if there is more, or -errno. */
static ssize_t read_file(const char *path, char *data)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t len = 0, got = 0;

	if (fd < 0)
		return -errno;
	while (len <= ANSWER_FILE_MAX && (got = read(fd, data + len, READ_SIZE)) > 0)
		len += got;
	if (got < 0)
		len = -errno;
	close(fd);
	return len;
}

static void copy_file(FILE *out, const char *path, char *data)
{
	struct stat status;
	ssize_t len;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	len = read_file(path, data);
	if (len >= 0)
		answer_file(out, path + 1, data, len > ANSWER_FILE_MAX ? ANSWER_FILE_MAX : len);
	if (len > ANSWER_FILE_MAX)
		answer_cut(out, path + 1, "first", ANSWER_FILE_MAX);
	/* A driver answers so for a value that it does not have. */
	else if (len < 0 && len != -EINVAL && len != -EOPNOTSUPP && len != -ENODATA)
		answer_missing(out, path + 1, strerror((int)-len));
}

void answer_copies(FILE *out, const char *pattern)
{
	char *data = malloc(ANSWER_FILE_MAX + READ_SIZE);
	glob_t found;

	if (!data) {
		answer_missing(out, pattern + 1, strerror(ENOMEM));
		return;
	}
	if (!glob(pattern, GLOB_BRACE, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			copy_file(out, found.gl_pathv[i], data);
		globfree(&found);
	}
	free(data);
}

struct running {
	FILE *out;
	const struct answer_command *command;
	bool answered;
};

static int take_output(void *context, struct fanout_result *result)
{
	struct running *running = context;
	const struct answer_command *command = running->command;
	const char *whole = result->lost_start ? strchr(result->output, '\n') : NULL;
	size_t skip = whole ? whole + 1 - result->output : 0;
	bool failed = *result->failure.text;

	running->answered = !failed && result->len;
	if (!running->answered && command->is_optional)
		return 0;
	if (result->len)
		answer_file(running->out, command->path, result->output + skip, result->len - skip);
	if (failed)
		answer_missing(running->out, command->path, result->failure.text);
	else if (result->lost_start)
		answer_cut(running->out, command->path, "last", ANSWER_LOG_MAX);
	return 0;
}

bool answer_output(FILE *out, const struct answer_command *command)
{
	struct running running = { .out = out, .command = command };
	const struct fanout here = {
		.launch.argv = command->argv,
		.width = 1,
		.timeout_ns = command->is_log ? LOG_PATIENCE : COMMAND_PATIENCE,
		.max_bytes = command->is_log ? ANSWER_LOG_MAX : ANSWER_FILE_MAX,
		.keeps_end = command->is_log,
		.done = take_output,
		.context = &running,
	};

	if (fanout_run(&here, NULL))
		answer_missing(out, command->path, strerror(ENOMEM));
	return running.answered;
}
