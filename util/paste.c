// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/paste.h"

#include "util/text.h"

#include <string.h>

static const struct {
	const char *utf8;
	unsigned char windows;
	const char *plain;
} lookalikes[] = {
	{ "\u00a0", 0xa0, " " },  { "\u202f", 0, " " },	   { "\u2009", 0, " " },
	{ "\u2002", 0, " " },	  { "\u2003", 0, " " },	   { "\u3000", 0, " " },
	{ "\u200b", 0, "" },	  { "\ufeff", 0, "" },	   { "\u200e", 0, "" },
	{ "\u2018", 0x91, "'" },  { "\u2019", 0x92, "'" }, { "\u201c", 0x93, "\"" },
	{ "\u201d", 0x94, "\"" }, { "\u2013", 0x96, "-" }, { "\u2212", 0, "-" },
	{ "\u2011", 0, "-" },
};

/* Copy one character that is not ASCII, and return its length. */
static size_t copy_plain(const char *from, char **to)
{
	size_t len = text_printable_len(from);

	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		size_t wide = strlen(lookalikes[i].utf8);
		bool utf8 = !strncmp(from, lookalikes[i].utf8, wide);

		if (utf8 || (!len && (unsigned char)*from == lookalikes[i].windows)) {
			*to = mempcpy(*to, lookalikes[i].plain, strlen(lookalikes[i].plain));
			return utf8 ? wide : 1;
		}
	}
	if (!len) {
		*(*to)++ = '?';
		return 1;
	}
	memmove(*to, from, len);
	*to += len;
	return len;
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
