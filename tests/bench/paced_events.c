// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Fires device events as fast as a tracer prints them, never further ahead than its buffer holds.
 * It reads the tracer's lines from standard input, and prints events a second for each round;
 * then, once the input has ended, how many were fired and how many never came.
 *
 *   paced_events ROUNDS SECONDS
 */
#include "util/units.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRE	   "/sys/module/lndtrace_fire/parameters/fire"
#define BURST	   2048
#define MOST_AHEAD 16384
#define PIPE_BYTES (1 << 20)

/* Returns false at the end of the input. */
static bool count_lines(uint64_t *lines)
{
	static char text[PIPE_BYTES];
	ssize_t len = read(STDIN_FILENO, text, sizeof(text));

	for (const char *at = text; len > 0 && (at = memchr(at, '\n', text + len - at)); at++)
		++*lines;
	return len > 0;
}

static uint64_t fired, printed;

static double run_round(int fire, double seconds)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	uint64_t started = clock_ns(CLOCK_MONOTONIC);
	uint64_t before = printed;
	double elapsed;

	do {
		bool has_room = fired + BURST <= printed + MOST_AHEAD;

		/* SM_CHANGE, which costs the kernel least; not marked as injected. */
		if (has_room && dprintf(fire, "rxe0 1 13 %d 0", BURST) < 0)
			err(1, "cannot fire");
		fired += has_room ? BURST : 0;
		if (poll(&input, 1, has_room ? 0 : 1000) > 0 && !count_lines(&printed))
			errx(1, "the tracer ended");
		elapsed = (double)(clock_ns(CLOCK_MONOTONIC) - started) / LND_SEC;
	} while (elapsed < seconds);
	return (double)(printed - before) / elapsed;
}

int main(int argc, char **argv)
{
	int fire = open(FIRE, O_WRONLY);

	if (argc != 3 || fire < 0)
		errx(2, "give the rounds and their seconds, and load lndtrace_fire");
	fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
	/* The emulator translates the code in the first second. */
	run_round(fire, 1);
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
		printf("%.0f\n", run_round(fire, strtod(argv[2], NULL)));
	fflush(stdout);
	while (count_lines(&printed))
		continue;
	printf("%llu %lld\n", (unsigned long long)fired, (long long)(fired - printed));
	return 0;
}
