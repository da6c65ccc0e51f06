// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/console.h"

#include "inject/host/print.h"
#include "report/events/print.h"
#include "util/ask.h"
#include "util/stop.h"
#include "util/text.h"

#include <string.h>
#include <unistd.h>

struct console {
	const struct host_fault *fault;
	struct event_printer printer;
};

static void show_impact(void *ctx, const struct impact *impact)
{
	const struct console *console = ctx;

	inject_print_impact(console->fault, impact, console->printer.json);
}

static void show_event(void *ctx, const struct lnd_event *ev)
{
	struct console *console = ctx;

	event_print(&console->printer, ev);
	fflush(stdout);
}

static int ask_consent(struct course *course, struct lnd_error *why)
{
	if (!isatty(STDIN_FILENO))
		return lnd_fail(why, COURSE_NEEDS_CONSENT,
				"others are using %s, and there is no terminal to ask on; "
				"--yes hits them",
				course->fault.device);
	course->yes = ask_to_go_ahead();
	return course->yes ? 0 : lnd_fail(why, -ECANCELED, "nothing was injected");
}

int console_inject(struct course *course, bool json, struct lnd_error *why)
{
	struct console console = {
		.fault = &course->fault,
		.printer = { .out = stdout, .json = json, .color = text_is_fancy(stdout) },
	};
	int err;

	course->event = show_event;
	course->foresee = show_impact;
	course->ctx = &console;
	err = course_check(course, why);
	if (err == COURSE_NEEDS_CONSENT)
		err = ask_consent(course, why);
	if (!err && !course->dry_run && stop_on_signals())
		err = lnd_fail(why, -EIO, "cannot watch for signals: %s", strerror(errno));
	if (!err && !course->dry_run)
		err = course_finish(course, why);
	course->ctx = NULL;
	if (err || course->dry_run)
		return err;
	inject_print_verdicts(course, json);
	return !course_passed(course);
}
