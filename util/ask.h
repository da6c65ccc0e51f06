/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef UTIL_ASK_H
#define UTIL_ASK_H

#include <stdbool.h>
#include <stdio.h>
#include <strings.h>

/* Ask whoever is at the terminal. Anything but a yes is a no. */
static inline bool ask_to_go_ahead(void)
{
	char answer[16] = "";

	fputs("Go ahead? [y/N] ", stderr);
	return fgets(answer, sizeof(answer), stdin) &&
	       (!strcasecmp(answer, "y\n") || !strcasecmp(answer, "yes\n"));
}

#endif
