// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/top/screen.h"

#include "util/text.h"

#include <curses.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_HEAD_LINES 2 /* a blank one, and the titles */
#define SIDEWAYS_STEP	 16
#define WIDEST		 1024
#define RED		 1

bool top_screen_open(struct top_screen *screen)
{
	const char *term = getenv("TERM");

	if (term && !strcmp(term, "dumb"))
		return false;
	/* Standard input may be where the events come from. */
	*screen = (struct top_screen){ .keyboard = fopen("/dev/tty", "re") };
	if (!screen->keyboard)
		return false;
	screen->terminal = newterm(NULL, stdout, screen->keyboard);
	if (!screen->terminal) {
		fclose(screen->keyboard);
		return false;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	if (text_is_fancy(stdout) && has_colors() && start_color() == OK) {
		use_default_colors();
		init_pair(RED, COLOR_RED, -1);
	}
	return true;
}

static void draw_line(int y, const char *text, size_t first_column, attr_t style)
{
	for (; first_column && *text; first_column--)
		text += text_printable_len(text) ?: 1;
	attrset(style);
	mvhline(y, 0, ' ' | style, COLS);
	mvinsstr(y, 0, text);
}

/* The summary stays, and so do the peers' titles once they have reached the top. */
static void draw_text(const struct top_screen *screen, char *text, size_t skipped)
{
	bool is_title = false;

	draw_line(0, strsep(&text, "\n"), 0, A_BOLD);
	for (int y = 1; text && y < LINES - 1;) {
		const char *line = strsep(&text, "\n");
		bool is_grave = strstr(line, "  down ") || strstr(line, " stalled");
		attr_t style = is_grave ? A_BOLD | COLOR_PAIR(RED) : A_NORMAL;

		if (skipped)
			skipped--;
		else
			draw_line(y++, line, screen->first_column,
				  is_title && *line ? A_REVERSE : style);
		is_title = !*line;
	}
}

int top_screen_draw(struct top_screen *screen, const struct overview *overview, bool ended)
{
	size_t room = LINES > 2 ? (size_t)LINES - 2 : 1;
	size_t above = overview_lines_above_peers(overview);
	size_t lines = above + TABLE_HEAD_LINES + overview->counts[ROW_PEER];
	size_t last_first = lines > room ? lines - room : 0;
	size_t skipped;
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);
	int err;

	if (!out)
		return -ENOMEM;
	screen->first_line = screen->first_line < last_first ? screen->first_line : last_first;
	skipped = screen->first_line < above ? screen->first_line : above;
	err = overview_print(overview, screen->first_line - skipped, room, out);
	if (!fclose(out) && !err) {
		erase();
		draw_text(screen, text, skipped);
		draw_line(
			LINES - 1,
			ended ? "q quits; arrows, PgUp, PgDn, Home and End scroll. No more events." :
				"q quits; arrows, PgUp, PgDn, Home and End scroll.",
			0, A_DIM);
		refresh();
	}
	free(text);
	return err;
}

static void scroll_by(size_t *position, long by, size_t most)
{
	if (by < 0)
		*position -= *position < (size_t)-by ? *position : (size_t)-by;
	else
		*position += most - *position < (size_t)by ? most - *position : (size_t)by;
}

static void act_on(struct top_screen *screen, int key)
{
	long page = LINES > 5 ? LINES - 2 - TABLE_HEAD_LINES : 1;

	if (key == KEY_DOWN || key == 'j' || key == KEY_UP || key == 'k')
		scroll_by(&screen->first_line, key == KEY_DOWN || key == 'j' ? 1 : -1, SIZE_MAX);
	else if (key == KEY_NPAGE || key == ' ' || key == KEY_PPAGE)
		scroll_by(&screen->first_line, key == KEY_PPAGE ? -page : page, SIZE_MAX);
	else if (key == KEY_RIGHT || key == KEY_LEFT)
		scroll_by(&screen->first_column, key == KEY_LEFT ? -SIDEWAYS_STEP : SIDEWAYS_STEP,
			  WIDEST);
	else if (key == KEY_HOME || key == 'g')
		screen->first_line = screen->first_column = 0;
	else if (key == KEY_END || key == 'G')
		screen->first_line = SIZE_MAX;
	else if (key == ('L' & 0x1f))
		clearok(stdscr, true);
}

bool top_screen_read_keys(struct top_screen *screen)
{
	for (int key; (key = getch()) != ERR; act_on(screen, key))
		if (key == 'q' || key == 'Q')
			return false;
	return true;
}

void top_screen_close(struct top_screen *screen)
{
	endwin();
	delscreen(screen->terminal);
	fclose(screen->keyboard);
}
