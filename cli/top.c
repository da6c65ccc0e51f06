// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/feed_flags.h"
#include "report/top/screen.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct top {
	struct feed_session session;
	uint64_t count;
	bool batch;
	bool json;
};

static const struct argp_option options[] = {
	{ "batch", 'b', NULL, 0, "Print table after table, as it does in a pipe", 0 },
	{ "count", 'c', "N", 0, "Print this many tables, and stop", 0 },
	{ "interval", 'i', "TIME", 0, "Time between tables (2s)", 0 },
	{ "json", SETS(struct top, json), NULL, 0,
	  "Print a summary, then each row, as one JSON object a line", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top *top = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &top->session;
		return 0;
	case 'b':
		top->batch = true;
		return 0;
	case 'c':
		top->count = option_number("--count", arg, 1, UINT32_MAX);
		return 0;
	case 'i':
		top->session.interval = option_interval(arg);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_child children[] = { { .argp = &feed_flags }, { 0 } };

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "[--from FILE...]",
	.doc = "Show NIs, peers and routes, the worst first and with why: live, "
	       "or as files leave them. It keeps no module from unloading.\v"
	       "Examples:\n"
	       "  lndtrace top\n"
	       "  lndtrace top --batch --from incident.jsonl",
	.children = children,
};

/* On @screen or, if that is NULL, on standard output. */
static int show_table(struct top *top, struct top_screen *screen)
{
	struct overview overview;
	int err = overview_take(&overview, feed_lock(top->session.feed));

	feed_unlock(top->session.feed);
	if (err)
		return err;
	overview_sort(&overview);
	if (screen)
		err = top_screen_draw(screen, &overview, top->session.ended);
	else if (top->json)
		overview_print_json(&overview, stdout);
	else
		err = overview_print(&overview, 0, SIZE_MAX, stdout);
	overview_free(&overview);
	return err;
}

static int print_tables(struct top *top)
{
	struct feed_session *session = &top->session;
	enum feed_wake wake = WAKE_TIMEOUT;
	int err = 0;

	for (uint64_t done = 0; !err && wake < WAKE_ENDED && (!top->count || done < top->count);
	     done++) {
		wake = feed_session_wait(session, session->interval, -1);
		if (feed_error(session->feed, NULL))
			break;
		if (done && !top->json)
			putchar('\n');
		err = show_table(top, NULL);
		if (command_flush())
			break;
	}
	return err;
}

static int fill_screen(struct top *top, struct top_screen *screen)
{
	struct feed_session *session = &top->session;
	int keyboard = fileno(screen->keyboard);
	int err;

	do
		err = show_table(top, screen);
	while (!err && feed_session_wait(session, session->interval, keyboard) != WAKE_STOP &&
	       top_screen_read_keys(screen));
	top_screen_close(screen);
	return err;
}

static int show_tables(struct top *top)
{
	bool batch = top->batch || top->json || top->count || !isatty(STDOUT_FILENO);
	struct top_screen screen;
	int status = feed_session_open(&top->session);
	int err;

	if (status)
		return status;
	err = !batch && top_screen_open(&screen) ? fill_screen(top, &screen) : print_tables(top);
	return err ? command_fail(STATUS_UNABLE, "cannot show the table: %s", strerror(-err)) :
		     STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct top top = { .session = {
				   .tracing.no_pin = true,
				   .opts = { .max_peers = MODEL_MAX_PEERS },
				   .interval = 2 * LND_SEC,
			   } };

	command_parse(&argp, argc, argv, &top);
	return feed_session_close(&top.session, show_tables(&top));
}

COMMAND(top, "a live table of NIs and peers", &argp, run);
