/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Every file in a folder or an archive, and in the folders and archives within it. */
#ifndef UTIL_TREE_H
#define UTIL_TREE_H

#include "util/input.h"

struct tree_visitor {
	struct input_visitor files; /* its wants() is asked of a folder's files too */
	/* Told of a file that cannot be opened, after which the rest are still visited. */
	void (*failed)(void *context, int err, const struct lnd_error *why);
};

/* In the order of their names. Hidden ones, and links to folders, are left out. */
int tree_each_in_folder(const char *path, const struct tree_visitor *visitor,
			struct lnd_error *why);

/* input_is_archive() has said that it is one. It stays yours. */
int tree_each_in_archive(struct input *archive, const struct tree_visitor *visitor,
			 struct lnd_error *why);

#endif
