// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/site/walk.h"

#include "readers/site/hosts.h"
#include "util/tree.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

/* An archive may name its host after its logs, so a survey for the names comes first. */
struct walk {
	const struct site_choice *choice;
	struct site_visitor *visitor;
	struct host_folder *folders;
	size_t visited;
	int err;
	struct lnd_error error;
};

static bool survey_wants(void *context, const char *name)
{
	struct walk *walk = context;

	return host_folders_note(&walk->folders, name) ||
	       !fnmatch("*.@(tar|tar.*|tgz|txz|zip)", basename(name), FNM_EXTMATCH);
}

static int survey_file(void *context, struct input *in, struct lnd_error *why)
{
	struct walk *walk = context;
	int err = 0;

	if (host_folders_note(&walk->folders, input_name(in)))
		err = host_folders_read(&walk->folders, in, why);
	input_close(in);
	return err == -EPROTO ? err : 0;
}

static void ignore_failure(void *context, int err, const struct lnd_error *why)
{
	(void)context, (void)err, (void)why;
}

/* Damage is left for the visit to find, after the files that come before it. */
static int survey(struct walk *walk, const char *path, bool is_folder, struct lnd_error *why)
{
	const struct tree_visitor names = { { survey_file, walk, .wants = survey_wants },
					    ignore_failure };
	struct input *in = NULL;
	int err = 0;

	if (is_folder)
		err = tree_each_in_folder(path, &names, why);
	else if (!input_open(path, &in, why) && input_is_archive(in, why) > 0)
		err = tree_each_in_archive(in, &names, why);
	input_close(in);
	return err == -EPROTO || err == -EFBIG ? err : 0;
}

static bool wants(void *context, const char *name)
{
	struct walk *walk = context;
	const struct host_folder *folder;

	if (host_folders_note(&walk->folders, name))
		return true;
	folder = host_folders_find(walk->folders, name);
	if (!folder || !folder->is_report)
		return true;
	for (const char *const *pattern = walk->choice->paths; *pattern; pattern++)
		if (!fnmatch(*pattern, name + strlen(folder->path), FNM_PATHNAME))
			return true;
	return false;
}

static int visit_file(void *context, struct input *in, struct lnd_error *why)
{
	struct walk *walk = context;
	const struct host_folder *folder = host_folders_find(walk->folders, input_name(in));

	/* A pipe has had no survey. */
	if (host_folders_note(&walk->folders, input_name(in)))
		return survey_file(walk, in, why);
	if (folder)
		input_set_host(in, folder->name);
	if (walk->choice->recognises && !walk->choice->recognises(in)) {
		input_close(in);
		return 0;
	}
	walk->visited++;
	return walk->visitor->visit(walk->visitor->context, in, why);
}

static void note_failure(void *context, int err, const struct lnd_error *why)
{
	struct walk *walk = context;

	if (walk->err && strcmp(walk->error.text, why->text) != 0)
		walk->visitor->warn("%s", walk->error.text);
	walk->err = err;
	walk->error = *why;
}

static void tell_gaps(const struct walk *walk)
{
	for (const struct host_folder *folder = walk->folders; folder; folder = folder->hh.next) {
		if (!folder->gap)
			continue;
		walk->visitor->gaps++;
		walk->visitor->warn("%s %s", *folder->name ? folder->name : folder->path,
				    folder->gap);
	}
}

/* @archive is NULL for a folder. */
static int walk_through(struct walk *walk, const char *path, struct input *archive,
			struct lnd_error *why)
{
	const struct tree_visitor files = { { visit_file, walk, walk->visitor->keeps, wants },
					    note_failure };
	struct stat status;
	bool is_pipe =
		!strcmp(path, "-") || stat(path, &status) || (archive && !S_ISREG(status.st_mode));
	struct lnd_error problem;
	int err = is_pipe ? 0 : survey(walk, path, !archive, &problem);

	if (!err)
		err = archive ? tree_each_in_archive(archive, &files, &problem) :
				tree_each_in_folder(path, &files, &problem);
	if (err)
		note_failure(walk, err, &problem);
	tell_gaps(walk);
	host_folders_free(&walk->folders);
	if (walk->err)
		return lnd_fail(why, walk->err, "%s", walk->error.text);
	if (!walk->visited)
		return lnd_fail(why, -ENODATA, "%s holds no %s",
				archive ? input_name(archive) : path, walk->choice->name);
	return 0;
}

int site_each(const char *path, const struct site_choice *choice, struct site_visitor *visitor,
	      struct lnd_error *why)
{
	struct walk walk = { .choice = choice, .visitor = visitor };
	struct input *in = NULL;
	int got = input_open(path, &in, why);

	if (got == -EISDIR)
		return walk_through(&walk, path, NULL, why);
	if (!in)
		return got;
	got = input_is_archive(in, why);
	if (!got)
		return visitor->visit(visitor->context, in, why);
	if (got > 0)
		got = walk_through(&walk, path, in, why);
	input_close(in);
	return got;
}
