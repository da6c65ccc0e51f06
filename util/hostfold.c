// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/hostfold.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIGITS 9

/* A name, around the number that is folded: the last before any domain or net. */
struct parts {
	const char *name, *suffix;
	int prefix_len, digits;
	long number;
};

static struct parts parts_of(const char *name)
{
	size_t end = strcspn(name, isdigit((unsigned char)*name) ? "@" : "."), start;

	while (end && !isdigit((unsigned char)name[end - 1]))
		end--;
	for (start = end; start && isdigit((unsigned char)name[start - 1]);)
		start--;
	if (start == end || end - start > MOST_DIGITS)
		start = end = strlen(name);
	return (struct parts){ name, name + end, (int)start, (int)(end - start),
			       strtol(name + start, NULL, 10) };
}

static int compare_stems(const struct parts *a, const struct parts *b)
{
	int shorter = a->prefix_len < b->prefix_len ? a->prefix_len : b->prefix_len;

	return strncmp(a->name, b->name, shorter)    ?:
		       a->prefix_len - b->prefix_len ?:
		       strcmp(a->suffix, b->suffix)  ?:
						       !b->digits - !a->digits;
}

static int compare_names(const void *left, const void *right)
{
	struct parts a = parts_of(*(const char *const *)left);
	struct parts b = parts_of(*(const char *const *)right);

	return compare_stems(&a, &b) ?: a.digits - b.digits ?: (int)(a.number - b.number);
}

/* A range keeps the width of its first number. */
static bool follows(const struct parts *first, const struct parts *last, const struct parts *next)
{
	return next->number <= last->number + 1 && next->number >= last->number &&
	       (next->digits == first->digits || next->name[next->prefix_len] != '0');
}

static void print_ranges(FILE *out, const char **names, size_t count)
{
	for (size_t i = 0; i < count;) {
		struct parts first = parts_of(names[i]), last = first, next;

		fprintf(out, "%s%0*ld", i ? "," : "", first.digits, first.number);
		while (++i < count && (next = parts_of(names[i]), follows(&first, &last, &next)))
			last = next;
		if (last.number != first.number)
			fprintf(out, "-%0*ld", last.digits, last.number);
	}
}

char *hostfold(const char **names, size_t count)
{
	char *text = NULL;
	size_t len, end;
	FILE *out = open_memstream(&text, &len);

	if (!out)
		return NULL;
	if (count)
		qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i = end) {
		struct parts first = parts_of(names[i]), next;

		for (end = i + 1;
		     end < count && (next = parts_of(names[end]), !compare_stems(&first, &next));)
			end++;
		fputs(i ? "," : "", out);
		if (!strcmp(names[i], names[end - 1])) {
			fputs(names[i], out);
			continue;
		}
		fprintf(out, "%.*s[", first.prefix_len, first.name);
		print_ranges(out, names + i, end - i);
		fprintf(out, "]%s", first.suffix);
	}
	if (!fclose(out))
		return text;
	free(text);
	return NULL;
}
