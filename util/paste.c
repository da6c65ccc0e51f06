// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/paste.h"

#include "util/text.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_PASTED 4096 /* a longer line is no mail's, and would take time by its square */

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
	/* "[root@oss1 ~]# ", of which a mail archive makes "[root at oss1 ~]# " */
	if (*line == '[') {
		word = strcspn(line, "]");
		return line[word] && (memchr(line, '@', word) || memmem(line, word, " at ", 4)) &&
		       is_prompt_mark(line + word + 1);
	}
	word = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789._-");
	if (word && starts(line + word, " at ") &&
	    line[word + 4 + strcspn(line + word + 4, ": ")] == ':')
		line += word + 4;
	/* "$ ", "root@oss1:~# " and SUSE's "oss1:~ # " */
	word = strcspn(line, " ");
	if (word && *line != '#' && *line != '>' && is_prompt_mark(line + word - 1))
		return true;
	return (memmem(line, word, ":~", 2) || memmem(line, word, ":/", 2)) && line[word] &&
	       is_prompt_mark(line + word + 1);
}

/* Whether @text starts with the name of a net, such as "o2ib1". */
static bool starts_net(const char *text)
{
	static const char *const types[] = { "o2ib", "tcp", "kfi", "efa", "gni", "gip", "lo" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		size_t len = strlen(types[i]);

		if (!strncmp(text, types[i], len))
			return !isalpha((unsigned char)text[len]);
	}
	return false;
}

/* Lustre writes a target and its NID as "NAME@ADDRESS@NET", and also "(at ADDRESS@NET)". */
static bool stands_for_at_sign(const char *line, const char *gap)
{
	const char *word = gap + 4, *next = word + strcspn(word, " ");
	const char *before = gap;

	while (before > line && before[-1] != ' ')
		before--;
	if (starts_net(word))
		return gap > line && isxdigit((unsigned char)gap[-1]);
	return !strncmp(next, " at ", 4) && starts_net(next + 4) &&
	       (memchr(before, '-', gap - before) || memchr(before, '@', gap - before));
}

size_t paste_restore_nids(char *line)
{
	size_t len = strlen(line);

	for (char *gap = line; len < LONGEST_PASTED && (gap = strstr(gap, " at ")); gap++) {
		if (!stands_for_at_sign(line, gap))
			continue;
		*gap = '@';
		len -= 3;
		memmove(gap + 1, gap + 4, line + len - gap);
	}
	return len;
}

/* Any other command, such as ssh or cat, may print what another host said. */
static bool asks_this_host(const char *command)
{
	command += strspn(command, " ");
	command += starts(command, "sudo ") ? 5 : 0;
	return starts(command, "lnetctl ") || starts(command, "lctl ") || starts(command, "dmesg");
}

const char *paste_prompt_host(const char *line, size_t *len)
{
	const char *mark = line + strcspn(line, "#$");
	const char *sign = memchr(line, '@', mark - line);
	const char *words = memmem(line, mark - line, " at ", 4);
	const char *host = sign ? sign + 1 : words ? words + 4 : NULL;

	if (!*mark || !host || !asks_this_host(mark + 1) || !paste_is_decoration(line))
		return NULL;
	*len = strcspn(host, " :]#$");
	return *len && !starts(host, "localhost") ? host : NULL;
}
