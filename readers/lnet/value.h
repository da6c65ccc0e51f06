/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Values as LNet prints them. Any other text, or none, is not known. */
#ifndef READERS_LNET_VALUE_H
#define READERS_LNET_VALUE_H

#include "model/known.h"

#include <stdlib.h>
#include <strings.h>

static inline enum tri lnet_state(const char *text)
{
	if (!strcasecmp(text, "up"))
		return TRI_TRUE;
	return strcasecmp(text, "down") ? TRI_UNKNOWN : TRI_FALSE;
}

static inline struct reading lnet_number(const char *text)
{
	char *end;
	int64_t value = (int64_t)strtoull(text, &end, 10);

	return end != text && !*end ? reading_of(value) : (struct reading){ 0 };
}

/* lnetctl prints negative credits as unsigned. */
static inline struct reading lnet_credits(const char *text)
{
	struct reading credits = lnet_number(text);

	credits.value = (int32_t)credits.value;
	return credits;
}

#endif
