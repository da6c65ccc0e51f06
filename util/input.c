// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/input.h"

#include "util/output.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK	       (64U << 10)
#define PROGRESS_EVERY (200 * LND_MSEC)

enum encoding { BYTES, UTF16_LE, UTF16_BE };

/* Data passes through three stages: the file's own bytes, those unzipped, those as UTF-8. */
struct input {
	char *name;
	int fd; /* -1 for memory */
	const unsigned char *memory;
	uint64_t size, taken; /* of the file; the size of a pipe is 0 */
	time_t modified;

	bool zipped, member_ended;
	z_stream zip;
	unsigned char packed[CHUNK];

	enum encoding encoding;
	unsigned char wide[CHUNK / 2];
	size_t wide_len;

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

	if (now < in->progress_due)
		return;
	in->progress_due = now + PROGRESS_EVERY;
	in->progress_shown = true;
	fputs("\r\033[Kreading ", stderr);
	text_print(stderr, basename(in->name));
	fprintf(stderr, ": %s", size_str(in->taken).text);
	if (in->size && in->taken <= in->size)
		fprintf(stderr, " (%" PRIu64 "%%)", in->taken * 100 / in->size);
}

static ssize_t read_file(struct input *in, void *to, size_t size, struct lnd_error *why)
{
	ssize_t got;

	if (in->fd < 0) {
		got = size < in->size - in->taken ? size : in->size - in->taken;
		if (got)
			memcpy(to, in->memory + in->taken, got);
	} else {
		got = TEMP_FAILURE_RETRY(read(in->fd, to, size));
	}
	if (got < 0)
		return lnd_fail(why, -errno, "cannot read %s: %s", in->name, strerror(errno));
	in->taken += got;
	if (!got)
		clear_progress(in);
	else if (in->progress_due)
		update_progress(in);
	return got;
}

static ssize_t read_unzipped(struct input *in, void *to, size_t size, struct lnd_error *why)
{
	z_stream *zip = &in->zip;

	if (!in->zipped)
		return read_file(in, to, size, why);
	zip->next_out = to;
	zip->avail_out = size;
	for (;;) {
		int status = Z_BUF_ERROR;
		ssize_t got;

		/* "cat a.gz b.gz" is a valid file. */
		if (in->member_ended && zip->avail_in) {
			inflateReset(zip);
			in->member_ended = false;
		}
		if (!in->member_ended)
			status = inflate(zip, Z_NO_FLUSH);
		in->member_ended |= status == Z_STREAM_END;
		if (zip->avail_out < size)
			return size - zip->avail_out;
		if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
			return lnd_fail(why, -EILSEQ,
					"%s: its gzip data is damaged (%s); copy it again",
					in->name, zip->msg ? zip->msg : "unknown error");
		if (zip->avail_in)
			continue;
		got = read_file(in, in->packed, sizeof(in->packed), why);
		if (!got && !in->member_ended)
			return lnd_fail(why, -EILSEQ,
					"%s: its gzip data is cut short; copy it again", in->name);
		if (got <= 0)
			return got;
		zip->next_in = in->packed;
		zip->avail_in = got;
	}
}

static size_t put_utf8(char *to, uint32_t code)
{
	size_t len = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	for (size_t i = len - 1; i; i--, code >>= 6)
		to[i] = (char)(0x80 | (code & 0x3f));
	to[0] = (char)(len == 1 ? code : 0xff00U >> len | code);
	return len;
}

static uint32_t wide_unit(const struct input *in, size_t at)
{
	bool big = in->encoding == UTF16_BE;

	return in->wide[at + big] | in->wide[at + !big] << 8;
}

/* Convert the whole characters that wait in in->wide. */
static size_t narrow(struct input *in, char *to)
{
	size_t at = 0, len = 0;

	for (; at + 2 <= in->wide_len; at += 2) {
		uint32_t code = wide_unit(in, at);

		if (code >> 10 == 0xd800 >> 10) {
			if (at + 4 > in->wide_len)
				break;
			if (wide_unit(in, at + 2) >> 10 == 0xdc00 >> 10) {
				at += 2;
				code = 0x10000 +
				       ((code & 0x3ff) << 10 | (wide_unit(in, at) & 0x3ff));
			}
		}
		len += put_utf8(to + len, code >> 11 == 0xd800 >> 11 ? 0xfffd : code);
	}
	in->wide_len -= at;
	memmove(in->wide, in->wide + at, in->wide_len);
	return len;
}

/* @to has room for CHUNK bytes. */
static ssize_t read_decoded(struct input *in, char *to, struct lnd_error *why)
{
	size_t len;

	if (in->encoding == BYTES)
		return read_unzipped(in, to, CHUNK, why);
	while (!(len = narrow(in, to))) {
		ssize_t got = read_unzipped(in, in->wide + in->wide_len,
					    sizeof(in->wide) - in->wide_len, why);

		if (got <= 0)
			return got;
		in->wide_len += got;
	}
	return len;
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
	if (in->end + CHUNK >= in->room) {
		char *larger = realloc(in->data, in->room * 2);

		if (!larger)
			return lnd_fail(why, -ENOMEM, "out of memory reading %s", in->name);
		in->data = larger;
		in->room *= 2;
	}
	got = read_decoded(in, in->data + in->end, why);
	in->ended = got <= 0;
	in->end += got > 0 ? got : 0;
	in->data[in->end] = 0;
	return got;
}

/* Read the first few bytes of a stage, enough for any signature, into the unread data. */
static int read_signature(struct input *in, struct lnd_error *why)
{
	ssize_t got = 1;

	in->end = 0;
	while (in->end < 4 && (got = read_unzipped(in, in->data + in->end, 4 - in->end, why)) > 0)
		in->end += got;
	memset(in->data + in->end, 0, 5 - in->end);
	return got < 0 ? got : 0;
}

static int refuse_foreign(const struct input *in, struct lnd_error *why)
{
	static const struct {
		char magic[4];
		const char *what, *remedy;
	} formats[] = {
		{ "\xfd"
		  "7zX",
		  "compressed with xz", "pipe it through 'xz -dc'" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd", "pipe it through 'zstd -dc'" },
		{ "BZh9", "compressed with bzip2", "pipe it through 'bzip2 -dc'" },
		{ "PK\3\4", "a zip archive", "unpack it first" },
		{ "LPKS", "a binary journal", "pipe in 'journalctl -k --file FILE'" },
		{ "{\\rt", "rich text", "save it as plain text" },
		{ "\xff\xfe\0\0", "UTF-32", "save it as UTF-8" },
		{ "\0\0\xfe\xff", "UTF-32", "save it as UTF-8" },
	};

	for (size_t i = 0; in->end == 4 && i < ARRAY_SIZE(formats); i++)
		if (!memcmp(in->data, formats[i].magic, 4))
			return lnd_fail(why, -EILSEQ, "%s is %s; %s", in->name, formats[i].what,
					formats[i].remedy);
	return 0;
}

static enum encoding encoding_of(const char *head)
{
	if (!memcmp(head, "\xff\xfe", 2) || (head[0] && !head[1] && head[2] && !head[3]))
		return UTF16_LE;
	if (!memcmp(head, "\xfe\xff", 2) || (!head[0] && head[1] && !head[2] && head[3]))
		return UTF16_BE;
	return BYTES;
}

static int find_stages(struct input *in, struct lnd_error *why)
{
	int err = read_signature(in, why);

	if (!err && !memcmp(in->data, "\x1f\x8b", 2)) {
		if (inflateInit2(&in->zip, MAX_WBITS + 16) != Z_OK)
			return lnd_fail(why, -ENOMEM, "out of memory reading %s", in->name);
		in->zipped = true;
		in->zip.next_in = memcpy(in->packed, in->data, in->end);
		in->zip.avail_in = in->end;
		err = read_signature(in, why);
	}
	if (!err)
		err = refuse_foreign(in, why);
	if (err)
		return err;
	in->encoding = in->end == 4 ? encoding_of(in->data) : BYTES;
	if (in->encoding != BYTES) {
		memcpy(in->wide, in->data, in->end);
		in->wide_len = in->end;
		in->end = 0;
		in->data[0] = 0;
	}
	return 0;
}

/* Takes @fd over. */
static int start(const char *name, int fd, const void *memory, const struct stat *stat,
		 struct input **out, struct lnd_error *why)
{
	struct input *in = calloc(1, sizeof(*in));
	int err;

	if (!in) {
		if (fd > STDIN_FILENO)
			close(fd);
		return lnd_fail(why, -ENOMEM, "out of memory opening %s", name);
	}
	in->fd = fd;
	in->memory = memory;
	in->size = stat->st_size;
	in->modified = S_ISREG(stat->st_mode) ? stat->st_mtime : time(NULL);
	in->name = strdup(name);
	in->room = 2 * CHUNK;
	in->data = malloc(in->room);
	if (in->name && in->data)
		err = find_stages(in, why);
	else
		err = lnd_fail(why, -ENOMEM, "out of memory opening %s", name);
	if (err)
		input_close(in);
	else
		*out = in;
	return err;
}

int input_open(const char *path, struct input **out, struct lnd_error *why)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct stat stat = { 0 };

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
			standard ? "standard input" : path);
	}
	return start(standard ? "standard input" : path, fd, NULL, &stat, out, why);
}

int input_open_memory(const char *name, const void *data, size_t size, struct input **out,
		      struct lnd_error *why)
{
	return start(name, -1, data, &(struct stat){ .st_size = size }, out, why);
}

void input_close(struct input *in)
{
	if (!in)
		return;
	clear_progress(in);
	if (in->zipped)
		inflateEnd(&in->zip);
	if (in->fd > STDIN_FILENO)
		close(in->fd);
	free(in->data);
	free(in->name);
	free(in);
}

const char *input_name(const struct input *in)
{
	return in->name;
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
				     .unfinished = in->start + len == in->end };
	in->after_cr = line->text[len] == '\r';
	line->text[len] = 0;
	in->start += len + !line->unfinished;
	if (dirty)
		scrub(line);
	/* On any line, since files get joined with cat. */
	if (line->text[0] == '\xef' && !strncmp(line->text, "\xef\xbb\xbf", 3)) {
		line->text += 3;
		line->len -= 3;
	}
	in->last = *line;
	return 1;
}

void input_unread_line(struct input *in)
{
	in->repeat = true;
}
