// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/paste.h"

#include "util/text.h"

#include <string.h>

static const char *const lookalikes[][2] = {
	{ "\u00a0", " " },  { "\u202f", " " }, { "\u2009", " " }, { "\u2002", " " },
	{ "\u2003", " " },  { "\u3000", " " }, { "\u200b", "" },  { "\ufeff", "" },
	{ "\u200e", "" },   { "\u2018", "'" }, { "\u2019", "'" }, { "\u201c", "\"" },
	{ "\u201d", "\"" }, { "\u2013", "-" }, { "\u2212", "-" }, { "\u2011", "-" },
};

/* Copy a byte that is not ASCII, or replace the lookalike that it starts. Returns the length. */
static size_t copy_plain(const char *from, char **to)
{
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		size_t len = strlen(lookalikes[i][0]);

		if (!strncmp(from, lookalikes[i][0], len)) {
			*to = mempcpy(*to, lookalikes[i][1], strlen(lookalikes[i][1]));
			return len;
		}
	}
	*(*to)++ = *from;
	return 1;
}

size_t paste_tidy(char *line)
{
	const char *from = line;
	char *to = line;

	while (*from) {
		if (*from & 0x80)
			from += copy_plain(from, &to);
		else
			*to++ = *from++;
	}
	/* DOS ends a file with ^Z. */
	while (to > line && strchr(" \t\f\032", to[-1]))
		to--;
	*to = 0;
	return to - line;
}

static bool starts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_prompt_mark(const char *text)
{
	return *text && strchr("#$%>", *text) && (!text[1] || text[1] == ' ');
}

bool paste_is_decoration(const char *line)
{
	size_t word;

	line += strspn(line, " \t");
	if (starts(line, "```") || starts(line, "~~~") || starts(line, "{code") ||
	    starts(line, "{noformat") || starts(line, "PS C:\\") || starts(line, "C:\\"))
		return true;
	/* A Python environment's name, as in "(base) user@host:~$". */
	if (*line == '(' && strstr(line, ") "))
		line = strstr(line, ") ") + 2;
	/* "[root@oss1 ~]# " */
	if (*line == '[')
		return line[strcspn(line, "]")] && memchr(line, '@', strcspn(line, "]")) &&
		       is_prompt_mark(line + strcspn(line, "]") + 1);
	/* "$ ", "root@oss1:~# " and SUSE's "oss1:~ # " */
	word = strcspn(line, " ");
	if (word && *line != '#' && *line != '>' && is_prompt_mark(line + word - 1))
		return true;
	return (memmem(line, word, ":~", 2) || memmem(line, word, ":/", 2)) && line[word] &&
	       is_prompt_mark(line + word + 1);
}
