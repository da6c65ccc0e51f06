/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The full-screen form of "top". */
#ifndef REPORT_TOP_SCREEN_H
#define REPORT_TOP_SCREEN_H

#include "report/top/overview.h"

struct top_screen {
	struct screen *terminal;
	FILE *keyboard;
	size_t first_line; /* of the NIs and peers together */
	size_t first_column;
};

/* False if this terminal cannot show it. */
bool top_screen_open(struct top_screen *screen);

/* Returns 0 or -ENOMEM. */
int top_screen_draw(struct top_screen *screen, const struct overview *overview, bool ended);

/* Act on the keys that have been pressed. False to quit. */
bool top_screen_read_keys(struct top_screen *screen);

void top_screen_close(struct top_screen *screen);

#endif
