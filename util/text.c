// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GUESS_MAX_LEN 64

/* C1 controls, and the marks that reorder or break a line. */
static bool steers_terminal(uint32_t code)
{
	return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

size_t text_printable_len(const char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t len = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7fU >> len);

	if (bytes[0] < 0x80)
		return bytes[0] >= 0x20 && bytes[0] != 0x7f;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return steers_terminal(code) ? 0 : len;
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
