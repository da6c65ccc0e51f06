// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/bundle/file.h"

#include "model/bundle.h"
#include "util/input.h"
#include "util/output.h"
#include "util/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADER_PATH BUNDLE_FORMAT "/" BUNDLE_HEADER

struct bundle_file {
	struct output output;
	char draft[PATH_MAX + 8]; /* "" for a pipe */
	int fd;
	struct archive *archive;
	time_t time;
	int err;
};

static const struct {
	const char *pattern;
	int (*add)(struct archive *archive);
} compressions[] = {
	{ "*.gz", archive_write_add_filter_gzip },   { "*.tgz", archive_write_add_filter_gzip },
	{ "*.xz", archive_write_add_filter_xz },     { "*.zst", archive_write_add_filter_zstd },
	{ "*.bz2", archive_write_add_filter_bzip2 },
};

static int look_at_first(void *context, struct input *in, struct lnd_error *why)
{
	(void)why;
	*(bool *)context = !fnmatch("*/" HEADER_PATH, input_name(in), 0);
	input_close(in);
	return -ECANCELED;
}

/* A compressed one cannot be told by its first bytes. */
static bool is_bundle(const char *path)
{
	bool found = false;
	const struct input_visitor visitor = { .visit = look_at_first, .context = &found };
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		input_each(path, &visitor, NULL);
	return found;
}

static int check(struct bundle_file *file, bool succeeded)
{
	if (!succeeded && !file->err)
		file->err = archive_errno(file->archive) > 0 ? -archive_errno(file->archive) : -EIO;
	return file->err;
}

static int start(struct bundle_file *file, const char *path)
{
	struct json_object *header;

	if (!file->output.is_stream)
		snprintf(file->draft, sizeof(file->draft), "%s.XXXXXX", file->output.path);
	file->fd = *file->draft ? mkostemp(file->draft, O_CLOEXEC) :
				  open(file->output.path, O_WRONLY | O_CLOEXEC);
	if (file->fd < 0)
		return -errno;
	file->archive = archive_write_new();
	if (!file->archive)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(compressions); i++)
		if (!fnmatch(compressions[i].pattern, path, 0))
			check(file, compressions[i].add(file->archive) >= ARCHIVE_WARN);
	check(file, !archive_write_set_format_gnutar(file->archive) &&
			    !archive_write_set_bytes_in_last_block(file->archive, 1) &&
			    !archive_write_open_fd(file->archive, file->fd));
	header = json_object_new_object();
	json_put_text(header, "format", BUNDLE_FORMAT);
	json_put_number(header, "version", BUNDLE_VERSION);
	json_put_text(header, "lndtrace", LND_VERSION);
	bundle_file_add_json(file, "", BUNDLE_HEADER, header);
	json_object_put(header);
	return file->err;
}

int bundle_file_open(const char *path, struct bundle_file **out, struct lnd_error *why)
{
	const struct output_kind kind = { .name = "a bundle",
					  .start = is_bundle(path) ? "" : HEADER_PATH };
	const struct command_files others = { .prints_nothing = true };
	struct bundle_file *file;
	struct output output;
	int err = output_check(path, &kind, &others, &output, why);

	if (err)
		return err;
	file = calloc(1, sizeof(*file));
	if (!file)
		return lnd_fail(why, -ENOMEM, "out of memory");
	file->output = output;
	file->time = time(NULL);
	file->err = start(file, path);
	if (file->err)
		return bundle_file_close(file, false, why);
	*out = file;
	return 0;
}

int bundle_file_add(struct bundle_file *file, const char *folder, const char *path,
		    const char *data, size_t len)
{
	struct archive_entry *entry = file->err ? NULL : archive_entry_new();
	char whole[PATH_MAX];

	if (!entry)
		return file->err = file->err ?: -ENOMEM;
	snprintf(whole, sizeof(whole), BUNDLE_FORMAT "/%s%s%s", folder, *folder ? "/" : "", path);
	archive_entry_set_pathname(entry, whole);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, (la_int64_t)len);
	archive_entry_set_mtime(entry, file->time, 0);
	check(file, archive_write_header(file->archive, entry) >= ARCHIVE_WARN &&
			    archive_write_data(file->archive, data, len) == (la_ssize_t)len);
	archive_entry_free(entry);
	return file->err;
}

int bundle_file_add_json(struct bundle_file *file, const char *folder, const char *path,
			 struct json_object *object)
{
	char *text = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&text, &len);

	if (!out)
		return file->err = -ENOMEM;
	json_print_line(out, json_object_get(object));
	fclose(out);
	bundle_file_add(file, folder, path, text, len);
	free(text);
	return file->err;
}

int bundle_file_close(struct bundle_file *file, bool keep, struct lnd_error *why)
{
	bool has_draft = *file->draft && file->fd >= 0;
	int err;

	if (file->archive)
		check(file, !archive_write_close(file->archive));
	archive_write_free(file->archive);
	err = file->err;
	if (!err && keep && has_draft &&
	    (fsync(file->fd) || rename(file->draft, file->output.path)))
		err = -errno;
	if (has_draft && (err || !keep))
		unlink(file->draft);
	if (file->fd >= 0)
		close(file->fd);
	if (err)
		lnd_fail(why, err, "cannot write %.300s: %s", file->output.path, strerror(-err));
	free(file);
	return err;
}
