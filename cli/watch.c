// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/filter_flags.h"
#include "cli/tracer_flags.h"
#include "loader/system/rdma.h"
#include "report/events/print.h"
#include "report/events/recorder.h"
#include "util/stop.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_HOOKS    64
#define HOOK_CHARS    80
#define OUTPUT_BUFFER (64U << 10)

enum { DURATION = 0x100, MAX_SIZE, FILES };

struct watch {
	struct tracer_opts tracing;
	struct event_filter filter;
	struct recorder_opts recording;
	const char *path;
	uint64_t duration;
	uint64_t most_events;
	bool quiet;

	struct tracer *tracer;
	struct recorder *recorder;
	struct event_printer printer;
	struct lnd_error why;
	uint64_t events;
	uint64_t counts[FILTER_MAX_KINDS];
};

static const struct argp_option options[] = {
	{ "json", SETS(struct watch, printer.json), NULL, 0, "Print one JSON object for each event",
	  0 },
	{ "duration", DURATION, "TIME", 0, "Stop after TIME, such as 30s or 2h", 0 },
	{ "count", 'c', "N", 0, "Stop after N events", 0 },
	{ "quiet", 'q', NULL, 0, "Print no events: only record and count them", 0 },
	{ "output", 'o', "FILE", 0, "Record the events in FILE too", 0 },
	{ "max-size", MAX_SIZE, "SIZE", 0, "Start a new file at SIZE (default 64MiB)", 0 },
	{ "files", FILES, "N", 0, "Keep N files of this run: FILE, FILE.1, ... (default 4)", 0 },
	{ 0 },
};

static void check_options(const struct watch *watch, const struct argp_state *state)
{
	if (!watch->path && (watch->recording.max_bytes || watch->recording.files))
		argp_error(state, "--max-size and --files are about a recording; add -o FILE");
	if (watch->path && !strcmp(watch->path, "-"))
		argp_error(state, "-o takes a file; for standard output, use --json");
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct watch *watch = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &watch->filter;
		state->child_inputs[1] = &watch->tracing;
		return 0;
	case DURATION:
		watch->duration = option_duration("--duration", arg);
		return 0;
	case 'c':
		watch->most_events = option_number("--count", arg, 1, UINT64_MAX);
		return 0;
	case 'q':
		watch->quiet = true;
		return 0;
	case 'o':
		watch->path = arg;
		return 0;
	case MAX_SIZE:
		watch->recording.max_bytes = option_size("--max-size", arg);
		if (watch->recording.max_bytes < RECORDER_LEAST_BYTES)
			argp_error(state, "--max-size must be at least %s",
				   size_str(RECORDER_LEAST_BYTES).text);
		return 0;
	case FILES:
		watch->recording.files = option_number("--files", arg, 1, RECORDER_MOST_FILES);
		return 0;
	case ARGP_KEY_END:
		check_options(watch, state);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_child children[] = {
	{ &filter_flags, 0, "Which events:", 1 },
	{ &tracer_flags, 0, "What to trace, and how:", 2 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.children = children,
	.doc = "Print RDMA and LNet events as they happen: ports, devices, connections and rejects, "
	       "of Lustre and of every other user of RDMA. Ctrl-C ends it with a summary.\v"
	       "Example:\n"
	       "  sudo lndtrace watch -e 'reject,port-*' -n '192.0.2.[1-9]@o2ib' -o oss1.jsonl",
};

static int start_recording(struct watch *watch)
{
	char texts[MOST_HOOKS][HOOK_CHARS];
	const char *hooks[MOST_HOOKS + 1] = { 0 };
	struct recorder_opts opts = watch->recording;
	struct hook_status hook;
	size_t count = 0;

	for (size_t i = 0; count < MOST_HOOKS && tracer_hook_at(watch->tracer, i, &hook); i++) {
		if (!hook.mechanism)
			continue;
		snprintf(texts[count], HOOK_CHARS, "%s:%s", hook.mechanism, hook.name);
		hooks[count] = texts[count];
		count++;
	}
	opts.hooks = hooks;
	opts.others.prints_nothing = watch->quiet;
	opts.warn = command_warn;
	return recorder_open(watch->path, &opts, &watch->recorder, &watch->why);
}

static void announce(const struct watch *watch)
{
	char pinned[128] = "";
	struct rdma_ports all;
	struct hook_status hook;
	bool kernel = false;
	size_t attached = 0;

	for (size_t i = 0; tracer_hook_at(watch->tracer, i, &hook); i++) {
		size_t len = strlen(pinned);

		attached += hook.mechanism != NULL;
		kernel = kernel || hook.module;
		if (hook.pins && !strstr(pinned, hook.module))
			snprintf(pinned + len, sizeof(pinned) - len, "%s%s", len ? ", " : "",
				 hook.module);
	}
	if (!kernel && !watch->tracing.no_kernel)
		command_warn("this machine has no RDMA stack, so only processes are traced");
	if (kernel && rdma_ports_read(&all, NULL) == 0) {
		if (!all.count)
			command_warn(
				"there is no RDMA device yet; one that appears will be traced");
		rdma_ports_free(&all);
	}
	if (pinned[0])
		command_warn("%s cannot be unloaded while this runs with --pin", pinned);
	command_warn("watching with %zu hook%s; Ctrl-C stops", attached, attached == 1 ? "" : "s");
}

/* A recording outlasts standard output. Returns -EPIPE if there is nothing left to do. */
static int stop_printing(struct watch *watch, int err)
{
	watch->quiet = true;
	if (!watch->recorder)
		return -EPIPE;
	command_warn("standard output has ended (%s); still recording in %s; Ctrl-C stops",
		     strerror(-err), watch->path);
	return 0;
}

/* The recording goes first, so that it has whatever was shown. */
static int flush(struct watch *watch)
{
	int err = watch->recorder ? recorder_flush(watch->recorder, &watch->why) : 0;

	if (err || watch->quiet)
		return err;
	err = command_flush();
	return err ? stop_printing(watch, err) : 0;
}

static int take_event(const struct lnd_event *ev, void *context)
{
	struct watch *watch = context;
	int err = 0;

	if (watch->events == watch->most_events)
		return 0;
	if (ev->kind != LND_EV_LOST) {
		watch->events++;
		watch->counts[ev->kind % FILTER_MAX_KINDS]++;
	}
	if (watch->recorder)
		err = recorder_write(watch->recorder, ev, &watch->why);
	if (err || watch->quiet)
		return err;
	event_print(&watch->printer, ev);
	/* Before stdio would flush by itself, ahead of the recording. */
	return __fpending(stdout) > OUTPUT_BUFFER / 2 ? flush(watch) : 0;
}

static bool is_done(const struct watch *watch)
{
	struct hook_status first;

	if (watch->events == watch->most_events)
		return true;
	/* The kernel has more to tell after a process has gone. */
	return tracer_outlived_processes(watch->tracer) &&
	       tracer_hook_at(watch->tracer, 0, &first) && !first.module;
}

static int follow(struct watch *watch, uint64_t deadline)
{
	enum { TRACER, SIGNALS, OUTPUT };
	/* Asked for nothing, the output still tells when its reader has gone. */
	struct pollfd fds[] = { [TRACER] = { .fd = tracer_fd(watch->tracer), .events = POLLIN },
				[SIGNALS] = { .fd = stop_fd(), .events = POLLIN },
				[OUTPUT] = { .fd = -1 } };
	int err = flush(watch);

	while (!err && !is_done(watch)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= deadline)
			break;
		fds[OUTPUT].fd = watch->quiet ? -1 : STDOUT_FILENO;
		if (poll_for(fds, ARRAY_SIZE(fds), deadline - now) < 0)
			continue;
		if (fds[SIGNALS].revents)
			break;
		if (fds[OUTPUT].revents)
			err = stop_printing(watch, -EPIPE);
		if (!err)
			err = tracer_drain(watch->tracer, take_event, watch);
		if (!err)
			err = flush(watch);
	}
	return err;
}

static void summarize(const struct watch *watch, uint64_t elapsed)
{
	command_warn("%llu event%s in %s, %llu lost", (unsigned long long)watch->events,
		     watch->events == 1 ? "" : "s", duration_str(elapsed).text,
		     (unsigned long long)tracer_lost(watch->tracer));
	event_print_counts(stderr, watch->counts);
	if (tracer_lost(watch->tracer))
		command_warn("to lose none, raise --buffer, or filter with --event or --device");
}

static int run_traced(struct watch *watch)
{
	uint64_t started = clock_ns(CLOCK_MONOTONIC);
	bool endless = watch->duration > LND_NEVER - started;
	uint64_t elapsed;
	int closed;
	int err;

	command_catch_signals();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	announce(watch);
	err = follow(watch, endless ? LND_NEVER : started + watch->duration);
	elapsed = clock_ns(CLOCK_MONOTONIC) - started;
	if (!err)
		err = tracer_finish(watch->tracer, take_event, watch);
	if (!err)
		err = flush(watch);
	closed = recorder_close(watch->recorder, err ? NULL : &watch->why);
	/* An output that failed is reported at the exit. */
	if (err == -EPIPE && !watch->path)
		return STATUS_OK;
	summarize(watch, elapsed);
	return err || closed ? command_fail(STATUS_UNABLE, "%s", watch->why.text) : STATUS_OK;
}

static int run(int argc, char **argv)
{
	static char buffer[OUTPUT_BUFFER];
	struct watch watch = { .tracing.no_pin = true,
			       .duration = LND_NEVER,
			       .most_events = UINT64_MAX,
			       .printer = { .out = stdout, .color = text_is_fancy(stdout) } };
	int status;

	command_parse(&argp, argc, argv, &watch);
	watch.tracing.filter = &watch.filter;
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	status = tracer_open_or_explain(&watch.tracing, &watch.tracer);
	if (status == STATUS_OK && watch.path && start_recording(&watch))
		status = command_fail(STATUS_USAGE, "%s", watch.why.text);
	if (status == STATUS_OK)
		status = run_traced(&watch);
	tracer_close(watch.tracer);
	filter_free(&watch.filter);
	return status;
}

COMMAND(watch, "print RDMA and LNet events as they happen", &argp, run);
