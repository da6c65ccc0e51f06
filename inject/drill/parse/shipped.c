// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/parse/shipped.h"

#include "util/paths.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define PATTERN_CHARS (2 * PATH_MAX + 2 * NAME_MAX)
/* Those for kernel nodes have a folder, so that no pattern for the simulator takes them in. */
#define ON_LUSTRE   "lustre/"
#define ALL_SHIPPED "/{," ON_LUSTRE "}*.yaml"

/* Add what matches @pattern after @literal, in which no character is special. */
static int add(const char *literal, const char *pattern, int flags, glob_t *found)
{
	char whole[PATTERN_CHARS];
	size_t len = 0;

	for (; *literal && len < 2 * PATH_MAX; literal++) {
		if (strchr("*?[]{}\\", *literal))
			whole[len++] = '\\';
		whole[len++] = *literal;
	}
	snprintf(whole + len, sizeof(whole) - len, "%s", pattern);
	return glob(whole, flags | (found->gl_pathc ? GLOB_APPEND : 0), NULL, found);
}

static int add_folder(const char *folder, const char *pattern, glob_t *found, struct lnd_error *why)
{
	if (add(folder, pattern + (folder[strlen(folder) - 1] == '/'), GLOB_BRACE, found))
		return lnd_fail(why, -ENOENT, "%s has no .yaml file", folder);
	return 0;
}

static int refuse(const char *word, const char *folder, struct lnd_error *why)
{
	struct guess guess = { .word = word };
	glob_t all = { 0 };

	add(folder, ALL_SHIPPED, GLOB_BRACE, &all);
	for (size_t i = 0; i < all.gl_pathc; i++) {
		*strrchr(all.gl_pathv[i], '.') = '\0';
		guess_offer(&guess, all.gl_pathv[i] + strlen(folder) + 1);
	}
	if (guess.best)
		lnd_fail(why, 0, "there is no file or shipped drill '%s'; did you mean '%s'?", word,
			 guess.best);
	else
		lnd_fail(why, 0,
			 "there is no file or shipped drill '%s'; see 'lndtrace run --list'", word);
	globfree(&all);
	return -ENOENT;
}

/* A name may be a pattern. Tickets are written in capitals, and their files are not. */
static int add_shipped(const char *word, const char *folder, glob_t *found, struct lnd_error *why)
{
	char pattern[NAME_MAX + sizeof("/.yaml")];

	snprintf(pattern, sizeof(pattern), "/%.*s.yaml", NAME_MAX, word);
	for (char *c = pattern; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return add(folder, pattern, 0, found) ? refuse(word, folder, why) : 0;
}

int drills_find(const char *word, glob_t *found, struct lnd_error *why)
{
	char folder[PATH_MAX];
	struct stat status;
	int err;

	if (word && !strcmp(word, "-"))
		return add("", word, GLOB_NOCHECK, found) ?
			       lnd_fail(why, -ENOMEM, "out of memory") :
			       0;
	if (word && !stat(word, &status)) {
		if (S_ISDIR(status.st_mode))
			return add_folder(word, "/*.{yaml,yml}", found, why);
		return add(word, "", 0, found) ? lnd_fail(why, -ENOMEM, "out of memory") : 0;
	}
	if (word && strchr(word, '/') && strncmp(word, ON_LUSTRE, strlen(ON_LUSTRE)) != 0)
		return lnd_fail(why, -errno, "cannot open %s: %m", word);
	err = shipped_path(SHIPPED_DRILLS, folder, why);
	if (err)
		return err;
	return word ? add_shipped(word, folder, found, why) :
		      add_folder(folder, ALL_SHIPPED, found, why);
}
