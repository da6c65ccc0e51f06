// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/stream.h"

#include "util/text.h"
#include "util/units.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_WRAPPINGS 4
#define MAX_MEMBERS   10000000
#define MAX_GROWTH    500
#define ANY_GROWTH    (256U << 20) /* what a file of any size may unpack to */
#define MAX_COPIED    (16ULL << 30)
#define MAGIC_LEN     4
#define TAR_NAME_LEN  100
#define TAR_MAGIC_AT  257
#define TAR_BLOCK     512

struct wrapping {
	const char *name, *magic;
	size_t at, len;
	int (*open)(struct stream *stream);
	int (*support)(struct archive *archive);
	const char *remedy; /* for what cannot be opened */
};

struct stream {
	const char *name;
	ssize_t (*read)(struct stream *stream, void *to, size_t size);
	char head[TAR_BLOCK]; /* read ahead, to tell the wrapping */
	size_t head_len, head_given;
	uint64_t taken;
	bool ended;
	int err; /* given once the bytes before it are */
	struct lnd_error why;

	int fd;
	uint64_t size;	       /* of a regular file */
	uint64_t unpacked;     /* by all the streams above it */
	struct stream *parent; /* of an archive's member */
	struct stream *below;
	const struct wrapping *wrapping;
	char *next; /* what waits in memory, or in the buffer */
	size_t left;

	struct archive *archive;
	uint64_t members, declared, copied;
	z_stream zip;
	bool zip_ended;
	iconv_t charset;
	char buffer[];
};

static struct stream *stream_new(const char *name, size_t buffer_size)
{
	struct stream *s = calloc(1, sizeof(*s) + buffer_size);

	if (s)
		*s = (struct stream){ .name = name, .fd = -1 };
	return s;
}

static struct stream *bottom_of(struct stream *s)
{
	while (s->below || (s->parent && s->fd < 0))
		s = s->below ?: s->parent;
	return s;
}

static int check_growth(struct stream *s, uint64_t packed, uint64_t unpacked)
{
	if (unpacked <= ANY_GROWTH || unpacked / MAX_GROWTH <= packed)
		return 0;
	return s->err = lnd_fail(
		       &s->why, -EFBIG,
		       "%s unpacks past the limit, which is %s or %d times its size; if it is sound, unpack it first",
		       bottom_of(s)->name, size_str(ANY_GROWTH).text, MAX_GROWTH);
}

static ssize_t read_on(struct stream *s, void *to, size_t size)
{
	ssize_t got = s->ended ? 0 : s->read(s, to, size);

	/* tar and charsets pass on what was counted below them. */
	if (got > 0 && s->wrapping && !s->wrapping->at && !s->charset) {
		struct stream *file = bottom_of(s);

		file->unpacked += got;
		got = check_growth(s, file->taken, file->unpacked) ?: got;
	}
	s->ended = got <= 0;
	s->taken += MAX(got, 0);
	return got;
}

ssize_t stream_read(struct stream *s, void *to, size_t size, struct lnd_error *why)
{
	ssize_t got = MIN(size, s->head_len - s->head_given);

	memcpy(to, s->head + s->head_given, got);
	s->head_given += got;
	if (!got)
		got = read_on(s, to, size);
	return got <= 0 && s->err ? lnd_fail(why, s->err, "%s", s->why.text) : got;
}

static ssize_t read_from(struct stream *s, struct stream *from, void *to, size_t size)
{
	ssize_t got = stream_read(from, to, size, &s->why);

	if (got < 0)
		s->err = got;
	return got;
}

/* Add to what waits in the buffer. */
static ssize_t refill(struct stream *s)
{
	ssize_t got;

	s->next = memmove(s->buffer, s->next, s->left);
	got = read_from(s, s->below, s->buffer + s->left, STREAM_CHUNK - s->left);
	s->left += MAX(got, 0);
	return got;
}

static int no_memory(struct stream *s)
{
	return s->err = lnd_fail(&s->why, -ENOMEM, "out of memory reading %s", s->name);
}

static int damaged(struct stream *s, const char *detail)
{
	if (s->err)
		return s->err;
	if (s->below->ended)
		lnd_fail(&s->why, 0, "%s: its %s data is cut short; copy it again", s->name,
			 s->wrapping->name);
	else
		lnd_fail(&s->why, 0, "%s: its %s data is damaged (%s); copy it again", s->name,
			 s->wrapping->name, detail ?: "unknown error");
	return s->err = -EILSEQ;
}

static ssize_t read_fd(struct stream *s, void *to, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(s->fd, to, size));

	if (got < 0)
		s->err = lnd_fail(&s->why, -errno, "cannot read %s: %s", s->name, strerror(errno));
	return got;
}

struct stream *stream_of_fd(const char *name, int fd)
{
	struct stream *s = stream_new(name, 0);
	struct stat status;

	if (s) {
		s->read = read_fd;
		s->fd = fd;
		s->size = !fstat(fd, &status) && S_ISREG(status.st_mode) ? status.st_size : 0;
	} else if (fd > STDIN_FILENO) {
		close(fd);
	}
	return s;
}

static ssize_t read_memory(struct stream *s, void *to, size_t size)
{
	size = MIN(size, s->left - s->taken);
	if (size)
		memcpy(to, s->next + s->taken, size);
	return size;
}

struct stream *stream_of_memory(const char *name, const void *data, size_t size)
{
	struct stream *s = stream_new(name, 0);

	if (s) {
		s->read = read_memory;
		s->next = (char *)data;
		s->left = size;
	}
	return s;
}

/*
 * libarchive's gzip filter checks no CRC, so it would pass damage off as text. It also holds back
 * up to 64 KiB: on a live pipe until more comes, and for good if the file is cut short.
 */
static ssize_t read_gzip(struct stream *s, void *to, size_t size)
{
	z_stream *zip = &s->zip;

	zip->next_out = to;
	zip->avail_out = size;
	for (;;) {
		int status;

		/* "cat a.gz b.gz" is a valid file. */
		if (s->zip_ended && s->left)
			inflateReset(zip);
		zip->next_in = (Bytef *)s->next;
		zip->avail_in = s->left;
		status = inflate(zip, Z_NO_FLUSH);
		s->next = (char *)zip->next_in;
		s->left = zip->avail_in;
		s->zip_ended = status == Z_STREAM_END;
		if (zip->avail_out < size)
			return size - zip->avail_out;
		if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
			return damaged(s, zip->msg);
		if (!s->left && refill(s) <= 0)
			return s->zip_ended ? s->err : damaged(s, NULL);
	}
}

static int open_gzip(struct stream *s)
{
	s->read = read_gzip;
	return inflateInit2(&s->zip, MAX_WBITS + 16) == Z_OK ? 0 : no_memory(s);
}

static ssize_t read_charset(struct stream *s, void *to, size_t size)
{
	size_t room = size;
	char *end = to;

	for (;;) {
		bool invalid = iconv(s->charset, &s->next, &s->left, &end, &room) == (size_t)-1 &&
			       errno == EILSEQ;

		if (room < size)
			return size - room;
		if (invalid || refill(s) <= 0)
			return s->left ? damaged(s, "an invalid character") : s->err;
	}
}

static int refuse(struct stream *s)
{
	return s->err = lnd_fail(&s->why, -EILSEQ, "%s is %s; %s", s->name, s->wrapping->name,
				 s->wrapping->remedy);
}

static int open_charset(struct stream *s)
{
	iconv_t charset = iconv_open("UTF-8", s->wrapping->name);

	if ((intptr_t)charset == -1)
		return refuse(s);
	s->charset = charset;
	s->read = read_charset;
	return 0;
}

bool stream_is_recoded(const struct stream *stream)
{
	return stream->read == read_charset;
}

static la_ssize_t feed_libarchive(struct archive *archive, void *context, const void **data)
{
	struct stream *s = context;

	(void)archive;
	*data = s->buffer;
	return read_from(s, s->below, s->buffer, STREAM_CHUNK);
}

static ssize_t read_libarchive(struct stream *s, void *to, size_t size)
{
	la_ssize_t got = archive_read_data(s->archive, to, size);

	return got < 0 ? damaged(s, archive_error_string(s->archive)) : got;
}

static int start_libarchive(struct stream *s, bool raw)
{
	s->read = read_libarchive;
	s->archive = archive_read_new();
	if (!s->archive || (raw && (archive_read_support_format_raw(s->archive) ||
				    archive_read_support_format_empty(s->archive))))
		return no_memory(s);
	/* A warning means that this build of libarchive would run a program to do it. */
	if (s->wrapping->support(s->archive) != ARCHIVE_OK)
		return refuse(s);
	if (archive_read_open(s->archive, s, NULL, feed_libarchive, NULL))
		return damaged(s, archive_error_string(s->archive));
	return 0;
}

static int open_archive(struct stream *s)
{
	return start_libarchive(s, false) ?: 1;
}

static int open_compressed(struct stream *s)
{
	struct archive_entry *entry;
	int status = start_libarchive(s, true);

	if (status)
		return status;
	status = archive_read_next_header(s->archive, &entry);
	if (status < 0 || archive_filter_code(s->archive, 0) == ARCHIVE_FILTER_NONE)
		return damaged(s, archive_error_string(s->archive));
	s->ended = status == ARCHIVE_EOF;
	return 0;
}

#define MAGIC(offset, bytes) .magic = (bytes), .at = (offset), .len = sizeof(bytes) - 1

static const struct wrapping wrappings[] = {
	{ "tar", MAGIC(TAR_MAGIC_AT, "ustar\0"), open_archive, archive_read_support_format_tar,
	  "unpack it first" },
	{ "tar", MAGIC(TAR_MAGIC_AT, "ustar  \0"), open_archive, archive_read_support_format_tar,
	  "unpack it first" },
	{ "gzip", MAGIC(0, "\x1f\x8b"), open_gzip, NULL, NULL },
	{ "xz", MAGIC(0, "\3757zX"), open_compressed, archive_read_support_filter_xz,
	  "pipe it through 'xz -dc'" },
	{ "zstd", MAGIC(0, "\x28\xb5\x2f\xfd"), open_compressed, archive_read_support_filter_zstd,
	  "pipe it through 'zstd -dc'" },
	{ "bzip2", MAGIC(0, "BZh"), open_compressed, archive_read_support_filter_bzip2,
	  "pipe it through 'bzip2 -dc'" },
	{ "zip", MAGIC(0, "PK\3\4"), open_archive, archive_read_support_format_zip_streamable,
	  "unpack it first" },
	{ "UTF-32", MAGIC(0, "\xff\xfe\0\0"), open_charset, NULL, "save it as UTF-8" },
	{ "UTF-32", MAGIC(0, "\0\0\xfe\xff"), open_charset, NULL, "save it as UTF-8" },
	{ "UTF-16", MAGIC(0, "\xff\xfe"), open_charset, NULL, "save it as UTF-8" },
	{ "UTF-16", MAGIC(0, "\xfe\xff"), open_charset, NULL, "save it as UTF-8" },
	{ "a binary journal", MAGIC(0, "LPKS"), refuse, NULL,
	  "pipe in 'journalctl -k --file FILE'" },
	{ "rich text", MAGIC(0, "{\\rt"), refuse, NULL, "save it as plain text" },
};

/* tar starts with a name, padded with NULs. Nothing else is waited for, as it may be live. */
static bool may_be_tar(const struct stream *s)
{
	for (size_t i = 0; i < MIN(s->head_len, TAR_NAME_LEN); i++)
		if (s->head[i] == '\n' || (i && s->head[i] && !s->head[i - 1]))
			return false;
	return true;
}

static const struct wrapping *find_wrapping(struct stream *s)
{
	while (!s->ended && s->head_len < (may_be_tar(s) ? TAR_MAGIC_AT + 8 : MAGIC_LEN)) {
		ssize_t got = read_on(s, s->head + s->head_len, sizeof(s->head) - s->head_len);

		s->head_len += MAX(got, 0);
	}
	for (const struct wrapping *w = wrappings; w < wrappings + ARRAY_SIZE(wrappings); w++)
		if (s->head_len >= w->at + w->len && !memcmp(s->head + w->at, w->magic, w->len))
			return w;
	return NULL;
}

/* Its NULs would be dropped like those of a crash, and the rest misread. */
static int refuse_unmarked_utf16(const struct stream *s, struct lnd_error *why)
{
	const char *head = s->head;

	if (s->head_len < MAGIC_LEN || !head[0] == !head[1] || !head[0] != !head[2] ||
	    !head[1] != !head[3])
		return 0;
	return lnd_fail(
		why, -EILSEQ,
		"%s looks like UTF-16, but has no byte-order mark; pipe it through 'iconv -f UTF-16%s -t UTF-8'",
		s->name, head[0] ? "LE" : "BE");
}

int stream_unwrap(struct stream **top, struct lnd_error *why)
{
	for (int count = 0; count <= MAX_WRAPPINGS; count++) {
		const struct wrapping *wrapping = find_wrapping(*top);
		struct stream *s;
		int got;

		if (!wrapping)
			return refuse_unmarked_utf16(*top, why);
		s = stream_new((*top)->name, STREAM_CHUNK);
		if (!s)
			return lnd_fail(why, -ENOMEM, "out of memory opening %s", (*top)->name);
		s->below = *top;
		s->wrapping = wrapping;
		s->next = s->buffer;
		*top = s;
		got = wrapping->open(s);
		if (got)
			return got < 0 ? lnd_fail(why, got, "%s", s->why.text) : got;
	}
	return lnd_fail(why, -E2BIG,
			"%s is packed more than the limit of %d times; unpack it first",
			(*top)->name, MAX_WRAPPINGS);
}

uint64_t stream_taken(const struct stream *s)
{
	return s->below ? stream_taken(s->below) : s->taken;
}

/* macOS packs each file's attributes as "._NAME". */
static bool is_file(struct archive_entry *entry, const char *path)
{
	return archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry) &&
	       strncmp(basename(path), "._", 2) != 0;
}

/* A member's header gives its size, so most that are too large need not be read to tell. */
static int check_declared(struct stream *s, struct archive_entry *entry)
{
	struct stream *file = bottom_of(s);

	if (!file->size || archive_entry_size(entry) < 0)
		return 0;
	s->declared += archive_entry_size(entry);
	return check_growth(s, file->size, s->declared);
}

int stream_next_member(struct stream *s, const char **path, time_t *modified, struct lnd_error *why)
{
	struct archive_entry *entry;

	while (!s->err) {
		int status = archive_read_next_header(s->archive, &entry);

		if (status == ARCHIVE_EOF) {
			/* A compression's checksum comes after the archive's end. */
			while (read_from(s, s->below, s->buffer, STREAM_CHUNK) > 0)
				continue;
			break;
		}
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return lnd_fail(why, damaged(s, archive_error_string(s->archive)), "%s",
					s->why.text);
		if (++s->members > MAX_MEMBERS)
			return lnd_fail(why, -E2BIG,
					"%s holds more than the limit of %d files; unpack the logs",
					s->name, MAX_MEMBERS);
		if (check_declared(s, entry))
			break;
		if (archive_entry_is_encrypted(entry))
			return lnd_fail(why, -EILSEQ, "%s needs a password; unpack it first",
					s->name);
		*path = archive_entry_pathname(entry) ?: "?";
		*modified = archive_entry_mtime(entry);
		s->ended = false;
		if (is_file(entry, *path))
			return 1;
	}
	return s->err ? lnd_fail(why, s->err, "%s", s->why.text) : 0;
}

static ssize_t read_member(struct stream *s, void *to, size_t size)
{
	return read_from(s, s->parent, to, size);
}

/* Not with O_TMPFILE, which the NFS or overlay root of a diskless node lacks. */
static int open_nameless(const char *folder)
{
	char *path;
	int fd;

	if (asprintf(&path, "%s/lndtrace-XXXXXX", folder) < 0)
		return -1;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

/* Into a file without a name. What stops the copy is told to its reader, at its end. */
static void copy_member(struct stream *s)
{
	const char *folder = getenv("TMPDIR") ?: "/var/tmp";
	struct stream *archive = s->parent;
	char data[STREAM_CHUNK];
	bool written;
	ssize_t got;

	s->read = read_fd;
	s->fd = open_nameless(folder);
	written = s->fd >= 0;
	while (written && (got = read_member(s, data, sizeof(data))) > 0) {
		archive->copied += got;
		errno = archive->copied > MAX_COPIED ? EFBIG : ENOSPC;
		written = archive->copied <= MAX_COPIED && write(s->fd, data, got) == got;
	}
	if (written && !lseek(s->fd, 0, SEEK_SET))
		return;
	s->ended = true;
	s->err = lnd_fail(
		&s->why, -errno,
		"cannot unpack %s into %s, where at most %s may go: %s; set TMPDIR, or unpack it first",
		s->name, folder, size_str(MAX_COPIED).text, strerror(errno));
}

struct stream *stream_of_member(const char *name, struct stream *archive, bool copy)
{
	struct stream *s = stream_new(name, 0);

	if (!s)
		return NULL;
	s->read = read_member;
	s->parent = archive;
	if (copy)
		copy_member(s);
	return s;
}

void stream_close(struct stream *s)
{
	if (!s)
		return;
	archive_read_free(s->archive);
	inflateEnd(&s->zip);
	if (s->charset)
		iconv_close(s->charset);
	if (s->fd > STDIN_FILENO)
		close(s->fd);
	stream_close(s->below);
	free(s);
}
