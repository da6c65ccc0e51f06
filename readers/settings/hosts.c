// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/hosts.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/units.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

struct shared_text {
	uint64_t key[2]; /* its hash and its length */
	char *text;
};

struct hosts hosts_empty(void)
{
	return (struct hosts){ .by_key = TABLE_OF(struct host, key, HOSTS_MAX),
			       .texts = TABLE_OF(struct shared_text, key, SIZE_MAX) };
}

void host_free_files(struct host *host)
{
	for (size_t i = 0; i < host->file_count; i++) {
		free(host->files[i].name);
		if (host->files[i].lines)
			free(host->files[i].text);
		free(host->files[i].lines);
	}
	free(host->files);
	host->files = NULL;
	host->file_count = 0;
}

void hosts_free(struct hosts *hosts)
{
	TABLE_FOR_EACH(struct host, host, &hosts->by_key) {
		host_free_files(host);
		free(host->name);
		free(host->error);
	}
	TABLE_FOR_EACH(struct shared_text, shared, &hosts->texts)
		free(shared->text);
	table_clear(&hosts->by_key);
	table_clear(&hosts->texts);
	free(hosts->all);
}

struct host *hosts_get(struct hosts *hosts, uint64_t key, const char *name, struct lnd_error *why)
{
	struct host *host = table_get(&hosts->by_key, &key), **slot;

	if (host && host->name)
		return host;
	if (host)
		host->name = strdup(name);
	slot = host && host->name ? ARRAY_ADD(hosts->all, hosts->count) : NULL;
	if (!slot) {
		lnd_fail(why, 0, "no room for the node %.64s; the limit is %d nodes", name,
			 HOSTS_MAX);
		return NULL;
	}
	host->argument = hosts->arguments;
	return *slot = host;
}

int host_add_file(struct host *host, const struct host_file *file, struct lnd_error *why)
{
	struct host_file *room;
	char *name;

	if (host->file_count == CONFIG_MAX_FILES)
		return lnd_fail(why, -E2BIG, "%s: more than the limit of %d files for one node",
				file->name, CONFIG_MAX_FILES);
	name = strdup(file->name);
	room = name ? ARRAY_ADD(host->files, host->file_count) : NULL;
	if (!room) {
		free(name);
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", file->name);
	}
	*room = *file;
	room->name = name;
	return 0;
}

/* A file may outgrow one node's limit if it holds the lines of many. */
static int copy_lines(struct input *in, FILE *out, const struct host_file *file,
		      struct lnd_error *why)
{
	size_t size = 0, most = CONFIG_MAX_SIZE;
	struct input_line line;
	int got;

	while ((got = input_line(in, &line, why)) > 0) {
		size += line.len + 1;
		if (size > most && !file->in_folder && !fflush(out) &&
		    hosts_are_prefixed(file->text))
			most = HOSTS_MAX_SIZE / 2;
		if (size > most)
			return lnd_fail(why, -E2BIG,
					"%s is larger than the limit of %s for settings",
					input_name(in), size_str(most).text);
		if (file->is_exact && line.was_recoded)
			return lnd_fail(
				why, -EILSEQ,
				"%s is UTF-16 or UTF-32, which modprobe cannot read; save it as UTF-8",
				input_name(in));
		if (line.had_nul)
			return lnd_fail(
				why, -EILSEQ,
				"%s is not a text file; for a capture, use 'lndtrace explain'",
				input_name(in));
		fprintf(out, "%s%s%s\n", file->is_exact && line.had_bom ? "\ufeff" : "", line.text,
			file->is_exact && line.had_cr ? "\r" : "");
	}
	return got;
}

/* Takes over @file's text. Most files of a site are the same on every node. */
static int share_text(struct hosts *hosts, struct host_file *file, struct lnd_error *why)
{
	uint64_t key[2] = { hash_bytes(HASH_START, file->text, file->len), file->len };
	struct shared_text *shared =
		hosts->size > HOSTS_MAX_SIZE ? NULL : table_get(&hosts->texts, key);

	if (shared && !shared->text) {
		shared->text = file->text;
		hosts->size += file->len;
		return 0;
	}
	free(file->text);
	file->text = shared ? shared->text : NULL;
	return shared ? 0 :
			lnd_fail(why, -E2BIG, "%s: the files are over the limit of %s in all",
				 file->name, size_str(HOSTS_MAX_SIZE).text);
}

static bool is_modprobes(const struct host_file *file, const char *name)
{
	static const char pattern[] = "*/etc/modprobe.d/*";
	char path[PATH_MAX];

	if (file->role != FILE_SETTINGS)
		return file->role == FILE_MODPROBE;
	return !fnmatch(pattern, name, 0) || (realpath(name, path) && !fnmatch(pattern, path, 0));
}

int hosts_load(struct hosts *hosts, struct input *in, struct host_file *out, struct lnd_error *why)
{
	FILE *text = open_memstream(&out->text, &out->len);
	int err;

	out->name = (char *)input_name(in);
	out->is_exact = is_modprobes(out, out->name);
	err = text ? copy_lines(in, text, out, why) : 0;
	if ((!text || fclose(text)) && !err)
		err = lnd_fail(why, -ENOMEM, "out of memory reading %s", out->name);
	if (!err)
		return share_text(hosts, out, why);
	free(out->text);
	return err;
}

struct argument {
	struct hosts *hosts;
	const char *whole, *piece;
	struct host *own; /* the node of the pieces that name no host */
};

/* The argument's own node is named after its first piece, less the extension. */
static struct host *own_host(struct argument *a, struct lnd_error *why)
{
	char name[PATH_MAX], *dot;

	if (a->own)
		return a->own;
	snprintf(name, sizeof(name), "%s", a->piece);
	dot = strrchr(name, '.');
	if (dot && dot > name && dot[-1] != '/' && strstr(".conf .yaml .yml .txt ", dot))
		*dot = 0;
	a->own = hosts_get(
		a->hosts,
		hash_text(HASH_START + 1 + !a->hosts->joins_files * a->hosts->arguments, name),
		name, why);
	return a->own;
}

static int add_plain_file(struct argument *a, struct input *in, struct lnd_error *why)
{
	struct host_file file = { .role = FILE_SETTINGS };
	int got = hosts_load(a->hosts, in, &file, why) ?: hosts_add_prefixed(a->hosts, &file, why);

	if (got)
		return got < 0 ? got : 0;
	return own_host(a, why) ? host_add_file(a->own, &file, why) : -E2BIG;
}

static const char *top_of(const struct argument *a)
{
	return strcmp(a->piece, "-") ? a->piece : INPUT_STDIN_NAME;
}

static bool wants(void *context, const char *name)
{
	return hosts_want_member(top_of(context), name);
}

static int visit(void *context, struct input *in, struct lnd_error *why)
{
	struct argument *a = context;
	int err = strcmp(input_name(in), top_of(a)) ?
			  hosts_add_member(a->hosts, top_of(a), in, why) :
			  add_plain_file(a, in, why);

	input_close(in);
	return err;
}

/* A folder that held one node joins the other pieces of its argument. */
static int join_own(struct argument *a, struct lnd_error *why)
{
	struct host *found = a->hosts->all[--a->hosts->count];
	int err = own_host(a, why) ? 0 : -E2BIG;

	for (size_t i = 0; !err && i < found->file_count; i++)
		err = host_add_file(a->own, &found->files[i], why);
	if (!err && found->error)
		err = lnd_fail(why, -EINVAL, "%s", found->error);
	host_free_files(found);
	return err;
}

static int add_piece(struct argument *a, const char *piece, struct lnd_error *why)
{
	const struct input_visitor visitor = { visit, a, false, wants };
	size_t first = a->hosts->count, known = a->hosts->by_key.count;
	const struct host *own = a->own;
	struct stat status;
	bool is_folder = !stat(piece, &status) && S_ISDIR(status.st_mode);
	int err;

	a->piece = piece;
	err = is_folder ? hosts_add_folder(a->hosts, piece, why) : input_each(piece, &visitor, why);
	if (err)
		return err;
	hosts_tidy(a->hosts, first);
	if (a->hosts->count == first && (is_folder || !first || a->hosts->by_key.count > known))
		return lnd_fail(why, -ENOENT, "%s holds no .conf or .yaml file", piece);
	if (a->hosts->count == first + 1 && a->own == own && strcmp(a->whole, piece) != 0 &&
	    !(a->hosts->all[first]->file_count && a->hosts->all[first]->files[0].lines))
		return join_own(a, why);
	return 0;
}

static int add_pieces(struct argument *a, const char *path, struct lnd_error *why)
{
	const char *comma = strchr(path, ',');
	char first[PATH_MAX];
	struct stat status;

	if (!comma || !stat(path, &status))
		return add_piece(a, path, why);
	snprintf(first, sizeof(first), "%.*s", (int)(comma - path), path);
	return add_piece(a, first, why) ?: add_pieces(a, comma + 1, why);
}

int hosts_add(struct hosts *hosts, const char *path, struct lnd_error *why)
{
	struct argument argument = { hosts, path, path, NULL };
	int err = add_pieces(&argument, path, why);

	hosts->arguments++;
	return err;
}

/* A router has LNet without Lustre, and so no version. 2.14's options are also 2.15's. */
static int release_by_options(const struct host *host)
{
	int release = 0;

	for (size_t i = 0; i < host->file_count; i++) {
		const struct host_file *file = &host->files[i];
		const struct param *param =
			file->role == FILE_OPTION ?
				param_find(MODULE_LNET, strrchr(file->name, '/') + 1) :
				NULL;

		if (param && param->since > release)
			release = param->since;
	}
	return release == 14 ? 15 : release;
}

int host_lustre_release(const struct host *host)
{
	int release = 0;

	for (size_t i = 0; i < host->file_count; i++) {
		const char *number = strstr(host->files[i].text, "2.");
		char text[32];

		if (host->files[i].role != FILE_VERSION || !number)
			continue;
		snprintf(text, sizeof(text), "%.*s", (int)strcspn(number, " \n"), number);
		release_parse(text, &release, NULL);
	}
	return release ?: release_by_options(host);
}
