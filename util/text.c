// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/text.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define GUESS_MAX_LEN 64

/* All our text is UTF-8, and libraries that measure it go by the locale. */
__attribute__((constructor)) static void use_utf8(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

static bool reorders_line(wchar_t code)
{
	return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

size_t text_printable_len(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t code;
	size_t len;

	if (isascii(*text))
		return !iscntrl(*text);
	len = mbrtowc(&code, text, strnlen(text, MB_LEN_MAX), &state);
	return len <= MB_LEN_MAX && iswprint(code) && !reorders_line(code) ? len : 0;
}

bool text_is_utf8(const char *text)
{
	return mbstowcs(NULL, text, 0) != (size_t)-1;
}

static void print(FILE *out, const char *text, bool newlines)
{
	while (*text) {
		size_t len = newlines && *text == '\n' ? 1 : text_printable_len(text);

		if (len)
			fwrite(text, 1, len, out);
		else
			fprintf(out, "\\x%02x", (unsigned char)*text);
		text += len ? len : 1;
	}
}

void text_print(FILE *out, const char *text)
{
	print(out, text, false);
}

void text_print_lines(FILE *out, const char *text)
{
	print(out, text, true);
}

bool text_is_fancy(FILE *out)
{
	const char *no_color = getenv("NO_COLOR");
	const char *term = getenv("TERM");

	return isatty(fileno(out)) && !(no_color && *no_color) && !(term && !strcmp(term, "dumb"));
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance, in which swapping two neighbours is one edit. */
static size_t edits(const char *a, size_t a_len, const char *b, size_t b_len)
{
	size_t cost[GUESS_MAX_LEN + 1][GUESS_MAX_LEN + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			size_t best = i + j;

			if (i && j)
				best = smaller(cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]),
					       smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = smaller(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_len][b_len];
}

void guess_offer(struct guess *guess, const char *name)
{
	size_t word_len = strlen(guess->word);
	size_t name_len = strlen(name);
	size_t distance;

	if (word_len > GUESS_MAX_LEN || name_len > GUESS_MAX_LEN)
		return;
	distance = edits(guess->word, word_len, name, name_len);
	if (distance > 1 + word_len / 4 || (guess->best && distance >= guess->distance))
		return;
	guess->best = name;
	guess->distance = distance;
}
