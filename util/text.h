/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Text for people: showing outside text safely, and guessing what was meant. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* The length of the UTF-8 character at @text; 0 if it is malformed or a control character. */
size_t text_printable_len(const char *text);

bool text_is_utf8(const char *text);

/* What to tell the user of a file that is not. */
#define TEXT_UTF8_REMEDY "convert the file, as with 'iconv -f WINDOWS-1252 -t UTF-8'"

/* Print @text with control characters and malformed UTF-8 as \xNN. */
void text_print(FILE *out, const char *text);

/* The same, keeping newlines. */
void text_print_lines(FILE *out, const char *text);

/* Whether @out is a terminal that may get colour and progress bars. */
bool text_is_fancy(FILE *out);

/* Set @word, offer each valid name, and @best is the likely one or NULL. */
struct guess {
	const char *word;
	const char *best;
	size_t distance;
};

void guess_offer(struct guess *guess, const char *name);

#endif
