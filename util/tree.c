// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/tree.h"

#include "util/output.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_NESTING 4

struct descent {
	const struct tree_visitor *visitor;
	int depth;    /* in archives */
	bool stopped; /* by the visitor, rather than by damage */
};

static int enter(struct descent *descent, struct input *archive, struct lnd_error *why);

static bool is_wanted(void *context, const char *name)
{
	const struct input_visitor *files = &((struct descent *)context)->visitor->files;

	return !files->wants || files->wants(files->context, name);
}

static int visit(void *context, struct input *in, struct lnd_error *why)
{
	struct descent *descent = context;
	const struct input_visitor *files = &descent->visitor->files;
	int got = input_is_archive(in, why);

	if (!got) {
		got = files->visit(files->context, in, why);
		descent->stopped = got;
		return got;
	}
	if (got > 0)
		got = enter(descent, in, why);
	input_close(in);
	/* The limit on unpacking is one for an archive and all within it. */
	if (!got || descent->stopped || (got == -EFBIG && descent->depth))
		return got;
	descent->visitor->failed(files->context, got, why);
	return 0;
}

static int enter(struct descent *descent, struct input *archive, struct lnd_error *why)
{
	const struct input_visitor members = { visit, descent, descent->visitor->files.keeps,
					       is_wanted };
	int err;

	if (descent->depth == MAX_NESTING)
		return lnd_fail(why, -E2BIG,
				"%s is within more than the limit of %d archives; unpack it first",
				input_name(archive), MAX_NESTING - 1);
	descent->depth++;
	err = input_each_member(archive, &members, why);
	descent->depth--;
	return err;
}

int tree_each_in_archive(struct input *archive, const struct tree_visitor *visitor,
			 struct lnd_error *why)
{
	return enter(&(struct descent){ .visitor = visitor }, archive, why);
}

static int visit_entry(struct descent *descent, const FTSENT *entry, struct lnd_error *why)
{
	struct stat status;
	struct input *in;
	int err;

	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
		err = lnd_fail(why, -entry->fts_errno, "cannot read %s: %s", entry->fts_path,
			       strerror(entry->fts_errno));
	else if (stat(entry->fts_path, &status) || !S_ISREG(status.st_mode) ||
		 file_is_open_as(&status, STDOUT_FILENO) ||
		 file_is_open_as(&status, STDERR_FILENO) || !is_wanted(descent, entry->fts_path))
		return 0;
	else if (!(err = input_open(entry->fts_path, &in, why)))
		return visit(descent, in, why);
	descent->visitor->failed(descent->visitor->files.context, err, why);
	return 0;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

int tree_each_in_folder(const char *path, const struct tree_visitor *visitor, struct lnd_error *why)
{
	char *const roots[] = { (char *)path, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	struct descent descent = { .visitor = visitor };
	int err = 0;

	if (!tree)
		return lnd_fail(why, -errno, "cannot read %s: %s", path, strerror(errno));
	for (FTSENT *entry; !err && (entry = fts_read(tree));) {
		if (entry->fts_level && entry->fts_name[0] == '.')
			fts_set(tree, entry, FTS_SKIP);
		else
			err = visit_entry(&descent, entry, why);
	}
	fts_close(tree);
	return err;
}
