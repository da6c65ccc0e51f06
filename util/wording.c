// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/wording.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static size_t add(char *text, size_t len, size_t size, const char *part, size_t part_len)
{
	if (part_len > size - 1 - len)
		part_len = size - 1 - len;
	memcpy(text + len, part, part_len);
	return len + part_len;
}

void wording_add(char *text, size_t size, const char *wording, wording_lookup *lookup,
		 void *context)
{
	size_t len = strlen(text), before = len;
	bool complete = true;

	while (*wording) {
		size_t span = strcspn(wording, "[]{");
		const char *value;
		char key[32];

		if (span) {
			len = add(text, len, size, wording, span);
		} else if (*wording == '{') {
			span = strcspn(wording, "}");
			snprintf(key, sizeof(key), "%.*s", (int)span - 1, wording + 1);
			value = lookup(context, key);
			complete = complete && value;
			len = value ? add(text, len, size, value, strlen(value)) : len;
			span += wording[span] != 0;
		} else {
			len = *wording == ']' && !complete ? before : len;
			before = len;
			complete = true;
			span = 1;
		}
		wording += span;
	}
	text[len] = 0;
}
