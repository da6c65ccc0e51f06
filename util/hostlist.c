// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/hostlist.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"
#define MAX_DIGITS 9

struct expansion {
	struct hostlist *list;
	const char *end; /* of the pattern */
	char name[HOSTLIST_NAME_CHARS];
	size_t made;
	struct lnd_error *why;
};

bool hostlist_name_is_plain(const char *name)
{
	if (!isalnum((unsigned char)*name))
		return false;
	while (isalnum((unsigned char)*name) || (*name && strchr("._-:@", *name)))
		name++;
	return !*name;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int add_name(struct expansion *e)
{
	struct hostlist *list = e->list;
	char **names, *name;

	if (!hostlist_name_is_plain(e->name))
		return lnd_fail(e->why, -EINVAL,
				"'%.80s' is no host's name, which starts with a letter or digit "
				"and has only those and . _ - : @",
				e->name);
	if (++e->made > HOSTLIST_MAX)
		return lnd_fail(e->why, -E2BIG, "that is more than the limit of %d hosts",
				HOSTLIST_MAX);
	if (tfind(e->name, &list->seen, compare_names))
		return 0;
	names = reallocarray(list->names, list->count + 1, sizeof(*names));
	list->names = names ?: list->names;
	name = names ? strdup(e->name) : NULL;
	if (!name || !tsearch(name, &list->seen, compare_names)) {
		free(name);
		return lnd_fail(e->why, -ENOMEM, "out of memory for the list of hosts");
	}
	names[list->count++] = name;
	return 0;
}

/* Returns how many digits it has, or 0 if there is no number. */
static int take_number(const char **at, unsigned long *number)
{
	size_t digits = strspn(*at, "0123456789");

	*number = strtoul(*at, NULL, 10);
	*at += digits;
	return digits > MAX_DIGITS ? 0 : (int)digits;
}

static int expand(struct expansion *e, size_t len, const char *at);

/* @open is a bracket, and the name has @len characters so far. */
static int expand_ranges(struct expansion *e, size_t len, const char *open)
{
	const char *close = memchr(open, ']', e->end - open), *at = open;
	int err = 0;

	while (!err && at != close) {
		unsigned long first, last;
		int width;

		at++;
		width = take_number(&at, &first);
		last = first;
		if (*at == '-' && (at++, !take_number(&at, &last)))
			width = 0;
		if (!close || !width || last < first || (*at != ',' && at != close))
			return lnd_fail(e->why, -EINVAL,
					"'%.80s' is no range; write it like oss[01-16,20]", open);
		for (; !err && first <= last; first++)
			err = expand(e, len + sprintf(e->name + len, "%0*lu", width, first),
				     close + 1);
	}
	return err;
}

static int expand(struct expansion *e, size_t len, const char *at)
{
	const char *open = memchr(at, '[', e->end - at);
	size_t plain = (open ?: e->end) - at;

	if (len + plain + (open ? MAX_DIGITS : 0) >= sizeof(e->name))
		return lnd_fail(e->why, -EINVAL, "a host's name has at most %zu characters",
				sizeof(e->name) - 1);
	memcpy(e->name + len, at, plain);
	e->name[len + plain] = '\0';
	return open ? expand_ranges(e, len + plain, open) : add_name(e);
}

static const char *end_of_pattern(const char *at)
{
	while (*at && !strchr(SEPARATORS, *at))
		at = *at == '[' ? strchrnul(at, ']') : at + 1;
	return at;
}

int hostlist_add(struct hostlist *list, const char *text, struct lnd_error *why)
{
	struct expansion e = { .list = list, .end = text, .made = list->count, .why = why };
	int err = 0;

	if (!text[strspn(text, SEPARATORS)])
		return lnd_fail(why, -EINVAL, "it names no host; write it like oss[01-16],mds1");
	while (!err && *(text = e.end + strspn(e.end, SEPARATORS))) {
		e.end = end_of_pattern(text);
		err = expand(&e, 0, text);
	}
	return err;
}

void hostlist_free(struct hostlist *list)
{
	tdestroy(list->seen, free);
	free(list->names);
	*list = (struct hostlist){ 0 };
}
