// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/input.h"

#include "util/output.h"
#include "util/stream.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_EVERY (200 * LND_MSEC)

struct input {
	char *name;
	char host[HOST_NAME_MAX + 1];
	struct stream *stream;
	bool unwrapped;
	uint64_t size; /* of the file; that of a pipe or an archive's member is 0 */
	time_t modified;

	char *data; /* the unread part is from start to end, and a NUL follows it */
	size_t start, end, room;
	bool ended;

	struct input_line last;
	bool repeat, after_cr;

	uint64_t progress_due; /* 0 for none */
	bool progress_shown;
};

static void clear_progress(struct input *in)
{
	if (in->progress_shown)
		fputs("\r\033[K", stderr);
	in->progress_shown = false;
}

static void update_progress(struct input *in)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t taken = stream_taken(in->stream);

	if (now < in->progress_due)
		return;
	in->progress_due = now + PROGRESS_EVERY;
	in->progress_shown = true;
	fputs("\r\033[Kreading ", stderr);
	text_print(stderr, basename(in->name));
	fprintf(stderr, ": %s", size_str(taken).text);
	if (in->size && taken <= in->size)
		fprintf(stderr, " (%" PRIu64 "%%)", taken * 100 / in->size);
}

static int no_memory(const char *name, struct lnd_error *why)
{
	return lnd_fail(why, -ENOMEM, "out of memory reading %s", name);
}

int input_is_archive(struct input *in, struct lnd_error *why)
{
	in->unwrapped = true;
	return stream_unwrap(&in->stream, why);
}

static int unwrap_one_file(struct input *in, struct lnd_error *why)
{
	int got = input_is_archive(in, why);

	return got > 0 ? lnd_fail(why, -EILSEQ, "%s is an archive; unpack it first", in->name) :
			 got;
}

/* Add to the unread data, which may move. Returns how much, or 0 at the end. */
static ssize_t fill(struct input *in, struct lnd_error *why)
{
	ssize_t got;

	if (in->ended)
		return 0;
	if (in->start) {
		in->end -= in->start;
		memmove(in->data, in->data + in->start, in->end + 1);
		in->start = 0;
	}
	if (in->end + STREAM_CHUNK >= in->room) {
		char *larger = realloc(in->data, in->room * 2);

		if (!larger)
			return no_memory(in->name, why);
		in->data = larger;
		in->room *= 2;
	}
	got = in->unwrapped ? 0 : unwrap_one_file(in, why);
	in->ended = got;
	if (got)
		return got;
	got = stream_read(in->stream, in->data + in->end, STREAM_CHUNK, why);
	if (got <= 0)
		clear_progress(in);
	else if (in->progress_due)
		update_progress(in);
	in->ended = !got; /* a stream gives its error again, so a peek loses none */
	in->end += got > 0 ? got : 0;
	in->data[in->end] = 0;
	return got;
}

/* An input that still lacks its stream. */
static struct input *input_new(const char *folder, const char *name, uint64_t size, time_t modified)
{
	struct input *in = calloc(1, sizeof(*in));

	if (!in)
		return NULL;
	*in = (struct input){ .size = size, .modified = modified, .room = 2 * STREAM_CHUNK };
	in->data = calloc(1, in->room);
	if (in->data && asprintf(&in->name, "%s%s%s", folder, *folder ? "/" : "", name) >= 0)
		return in;
	free(in->data);
	free(in);
	return NULL;
}

/* Hand @in over, unless it could not be made. */
static int deliver(struct input *in, const char *name, struct input **out, struct lnd_error *why)
{
	if (in && in->stream) {
		*out = in;
		return 0;
	}
	input_close(in);
	no_memory(name, why);
	return -ENOMEM;
}

int input_open(const char *path, struct input **out, struct lnd_error *why)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	const char *name = standard ? INPUT_STDIN_NAME : path;
	struct stat stat = { 0 };
	struct input *in;

	if (fd < 0)
		return lnd_fail(why, -errno, "cannot open %s: %s", path, strerror(errno));
	if (!fstat(fd, &stat) && S_ISDIR(stat.st_mode)) {
		close(fd);
		return lnd_fail(why, -EISDIR, "%s is a folder; name the files in it", path);
	}
	if (S_ISREG(stat.st_mode) && file_is_open_as(&stat, STDOUT_FILENO)) {
		close(fd);
		return lnd_fail(
			why, -EINVAL,
			"%s is the standard output of this command too; redirect that elsewhere",
			name);
	}
	in = input_new("", name, stat.st_size, S_ISREG(stat.st_mode) ? stat.st_mtime : time(NULL));
	if (in)
		in->stream = stream_of_fd(in->name, fd);
	else if (!standard)
		close(fd);
	return deliver(in, name, out, why);
}

int input_open_memory(const char *name, const void *data, size_t size, struct input **out,
		      struct lnd_error *why)
{
	struct input *in = input_new("", name, size, time(NULL));

	if (in)
		in->stream = stream_of_memory(in->name, data, size);
	return deliver(in, name, out, why);
}

static bool is_wanted(const struct input *archive, const char *path,
		      const struct input_visitor *visitor)
{
	char name[2 * PATH_MAX];

	if (!visitor->wants)
		return true;
	snprintf(name, sizeof(name), "%s/%s", archive->name, path);
	return visitor->wants(visitor->context, name);
}

int input_each_member(struct input *archive, const struct input_visitor *visitor,
		      struct lnd_error *why)
{
	const char *path;
	bool empty = true;
	time_t modified;
	int got;

	while ((got = stream_next_member(archive->stream, &path, &modified, why)) > 0) {
		struct input *in;

		path += strncmp(path, "./", 2) ? 0 : 2;
		empty = false;
		if (!is_wanted(archive, path, visitor))
			continue;
		in = input_new(archive->name, path, 0, modified);
		if (in)
			in->stream = stream_of_member(in->name, archive->stream, visitor->keeps);
		got = deliver(in, archive->name, &in, why) ?:
			      visitor->visit(visitor->context, in, why);
		if (got)
			return got;
	}
	if (!got && empty)
		return lnd_fail(why, -ENODATA, "%s is an archive of no files; pack it again",
				archive->name);
	return got;
}

int input_each(const char *path, const struct input_visitor *visitor, struct lnd_error *why)
{
	struct input *in = NULL;
	int got = input_open(path, &in, why);

	if (!in)
		return got;
	got = input_is_archive(in, why);
	if (!got)
		return visitor->visit(visitor->context, in, why);
	if (got > 0)
		got = input_each_member(in, visitor, why);
	input_close(in);
	return got;
}

void input_close(struct input *in)
{
	if (!in)
		return;
	clear_progress(in);
	stream_close(in->stream);
	free(in->data);
	free(in->name);
	free(in);
}

const char *input_name(const struct input *in)
{
	return in->name;
}

const char *input_host(const struct input *in)
{
	return *in->host ? in->host : NULL;
}

void input_set_host(struct input *in, const char *host)
{
	snprintf(in->host, sizeof(in->host), "%s", host);
}

time_t input_modified(const struct input *in)
{
	return in->modified;
}

void input_show_progress(struct input *in)
{
	if (text_is_fancy(stderr))
		in->progress_due = clock_ns(CLOCK_MONOTONIC) + PROGRESS_EVERY;
}

ssize_t input_peek(struct input *in, size_t least, const char **data, struct lnd_error *why)
{
	ssize_t got = 1;

	while (got > 0 && in->end - in->start < least)
		got = fill(in, why);
	*data = in->data + in->start;
	return got < 0 ? got : (ssize_t)(in->end - in->start);
}

ssize_t input_read(struct input *in, void *data, size_t size, struct lnd_error *why)
{
	const char *next;
	ssize_t got = input_peek(in, 1, &next, why);

	if (got <= 0)
		return got;
	if ((size_t)got > size)
		got = size;
	memcpy(data, next, got);
	in->start += got;
	return got;
}

/* Take out NULs and a terminal's escape sequences. */
static void scrub(struct input_line *line)
{
	const char *from = line->text, *end = from + line->len;
	char *to = line->text;

	while (from < end) {
		if (from[0] == '\033' && from[1] == '[') {
			from += 2 + strspn(from + 2, "0123456789;:?");
			from += from < end;
		} else if (*from) {
			*to++ = *from++;
		} else {
			line->had_nul = true;
			from++;
		}
	}
	*to = 0;
	line->len = to - line->text;
}

/* Pass over the rest of the last line's end: the LF of CRLF, or of a terminal's CR CR LF. */
static int finish_line_end(struct input *in, struct lnd_error *why)
{
	const char *next;
	ssize_t got = input_peek(in, 1, &next, why);

	if (got > 0 && *next == '\r')
		got = input_peek(in, 2, &next, why);
	if (got < 0)
		return got;
	in->after_cr = false;
	if (got && next[0] == '\n')
		in->start++;
	else if (got > 1 && next[0] == '\r' && next[1] == '\n')
		in->start += 2;
	return 0;
}

/* Bring a whole line in, and return its length. @dirty tells whether it needs scrub(). */
static ssize_t measure_line(struct input *in, bool *dirty, struct lnd_error *why)
{
	size_t len = 0;

	for (;;) {
		const char *text = in->data + in->start;

		len += strcspn(text + len, "\n\r\033");
		if (len > INPUT_MAX_LINE)
			return lnd_fail(
				why, -E2BIG,
				"%s:%" PRIu64
				": the line is longer than the limit of %s; is this a text file?",
				in->name, in->last.number + 1, size_str(INPUT_MAX_LINE).text);
		if (in->start + len == in->end) {
			ssize_t got = fill(in, why);

			if (got <= 0)
				return got ? got : (ssize_t)len;
		} else if (text[len] == '\n' || text[len] == '\r') {
			return len;
		} else {
			*dirty = true;
			len++;
		}
	}
}

int input_line(struct input *in, struct input_line *line, struct lnd_error *why)
{
	bool dirty = false;
	ssize_t len;

	if (in->repeat) {
		in->repeat = false;
		*line = in->last;
		return 1;
	}
	len = in->after_cr ? finish_line_end(in, why) : 0;
	if (!len)
		len = measure_line(in, &dirty, why);
	if (len < 0 || in->start == in->end)
		return len;
	*line = (struct input_line){ .text = in->data + in->start,
				     .len = len,
				     .number = in->last.number + 1,
				     .was_recoded = stream_is_recoded(in->stream),
				     .unfinished = in->start + len == in->end };
	in->after_cr = line->had_cr = line->text[len] == '\r';
	line->text[len] = 0;
	in->start += len + !line->unfinished;
	if (dirty)
		scrub(line);
	/* On any line, since files get joined with cat. */
	if (line->text[0] == '\xef' && !strncmp(line->text, "\xef\xbb\xbf", 3)) {
		line->text += 3;
		line->len -= 3;
		line->had_bom = true;
	}
	in->last = *line;
	return 1;
}

void input_unread_line(struct input *in)
{
	in->repeat = true;
}
