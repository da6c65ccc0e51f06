// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The names of nodes that are known only by a path. */
#include "readers/settings/hosts.h"
#include "util/hash.h"

#include <stdio.h>
#include <stdlib.h>

struct use {
	uint64_t hash;
	size_t count;
};

/* The last part of @path that could name a node, as cn1 does in site/cn1/etc/modprobe.d/lustre. */
static char *short_name(const char *path)
{
	static const char common[] = "//./etc/modprobe.d/lnet/lustre/ko2iblnd/export/";
	size_t end = strlen(path);

	while (end) {
		size_t start = end;
		char part[32];

		while (start && path[start - 1] != '/')
			start--;
		snprintf(part, sizeof(part), "/%.*s/", (int)(end - start), path + start);
		if (!strstr(common, part))
			return strndup(path + start, end - start);
		end = start ? start - 1 : 0;
	}
	return strdup(path);
}

static struct use *use_of(struct table *uses, const char *name)
{
	uint64_t hash = name ? hash_text(HASH_START, name) : 0;

	return name ? table_get(uses, &hash) : NULL;
}

bool hosts_shorten_names(struct hosts *hosts)
{
	struct table uses = TABLE_OF(struct use, hash, SIZE_MAX);
	bool ok = true;

	for (int renaming = 0; renaming < 2; renaming++) {
		for (size_t i = 0; ok && i < hosts->count; i++) {
			struct host *host = hosts->all[i];
			char *name = host->is_named ? strdup(host->name) : short_name(host->name);
			struct use *use = use_of(&uses, name);

			ok = use;
			if (ok && !renaming)
				use->count++;
			if (ok && renaming && use->count == 1) {
				free(host->name);
				host->name = name;
			} else {
				free(name);
			}
		}
	}
	table_clear(&uses);
	return ok;
}
