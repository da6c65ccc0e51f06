// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/feed_flags.h"

#include "cli/command.h"
#include "cli/filter_flags.h"
#include "cli/tracer_flags.h"
#include "loader/system/lnet.h"
#include "util/stop.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

enum { KEY_FROM = 512, KEY_DURATION };

static const struct argp_option options[] = {
	{ "from", KEY_FROM, "FILE", 0,
	  "Read recordings, logs, captures or snapshots instead of tracing; a pipe or - is followed",
	  0 },
	{ "duration", KEY_DURATION, "TIME", 0, "Stop after this long", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct feed_session *session = state->input;
	struct merge_opts *files = &session->opts.files;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &session->filter;
		state->child_inputs[1] = &session->tracing;
		files->paths = calloc((size_t)state->argc, sizeof(*files->paths));
		return files->paths ? 0 : ENOMEM;
	case KEY_FROM:
	case ARGP_KEY_ARG:
		files->paths[files->count++] = arg;
		return 0;
	case KEY_DURATION:
		session->duration = option_duration("--duration", arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = {
	{ .argp = &filter_flags, .header = "Filters:", .group = 1 },
	{ .argp = &tracer_flags, .header = "Tracing:", .group = 2 },
	{ 0 },
};

const struct argp feed_flags = { .options = options, .parser = parse_option, .children = children };

uint64_t option_interval(const char *text)
{
	uint64_t ns = option_duration("--interval", text);

	if (ns < 100 * LND_MSEC || ns > 3600 * LND_SEC)
		exit(command_fail(STATUS_USAGE, "--interval must be from 100ms to 1h"));
	return ns;
}

static int status_of_failure(const struct feed_session *session)
{
	return session->opts.files.count ? STATUS_USAGE : STATUS_UNABLE;
}

/* Where LNet's state can be read, that is worth showing by itself. */
static int trace_kernel_or_do_without(struct feed_session *session, const struct lnd_error *unseen)
{
	struct snapshot lnet = { 0 };
	struct lnd_error why;
	int err = tracer_open(&session->tracing, &session->opts.tracer, &why);
	bool has_state;

	if (!err) {
		tracer_warn_of_gaps(session->opts.tracer);
		command_warn("cannot see inside programs that link liblnd: %s", unseen->text);
		return STATUS_OK;
	}
	has_state = kernel_lnet_is_loaded() && !kernel_nis_read(false, &lnet, NULL);
	snapshot_free(&lnet);
	if (err == -EINVAL || !has_state)
		return command_fail(err == -EINVAL ? STATUS_USAGE : STATUS_UNABLE, "%s", why.text);
	command_warn("only LNet's state is known, and no events: %s", why.text);
	return STATUS_OK;
}

/* Unless processes were named, trace all that use liblnd, where the kernel lets us. */
static int open_tracer(struct feed_session *session)
{
	struct tracer_opts *tracing = &session->tracing;
	struct lnd_error why;

	tracing->filter = &session->filter;
	tracing->stats = true;
	session->opts.survey_ns = tracing->no_kernel ? 0 : session->interval;
	session->opts.skip_simulations = !tracing->pid_count;
	tracing->all_processes |= !tracing->pid_count && (tracing->no_kernel || tracing->ops);
	if (tracing->pid_count || tracing->all_processes || tracing->file_count)
		return tracer_open_or_explain(tracing, &session->opts.tracer);
	tracing->all_processes = true;
	if (!tracer_open(tracing, &session->opts.tracer, &why)) {
		tracer_warn_of_gaps(session->opts.tracer);
		return STATUS_OK;
	}
	tracing->all_processes = tracing->stats = false;
	return trace_kernel_or_do_without(session, &why);
}

int feed_session_open(struct feed_session *session)
{
	struct lnd_error why;
	int status = session->opts.files.count ? STATUS_OK : open_tracer(session);

	if (status)
		return status;
	session->opts.filter = &session->filter;
	session->opts.files.warn = command_warn;
	session->opts.files.source.messages = true;
	if (feed_open(&session->opts, &session->feed, &why))
		return command_fail(status_of_failure(session), "%s", why.text);
	session->deadline =
		session->duration ? clock_ns(CLOCK_MONOTONIC) + session->duration : LND_NEVER;
	command_catch_signals();
	return STATUS_OK;
}

enum feed_wake feed_session_wait(struct feed_session *session, uint64_t ns, int input_fd)
{
	struct pollfd fds[] = {
		{ .fd = stop_fd(), .events = POLLIN },
		{ .fd = session->ended ? -1 : feed_fd(session->feed), .events = POLLIN },
		{ .fd = input_fd, .events = POLLIN },
	};
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t left = session->deadline > now ? session->deadline - now : 0;
	int ready = poll_for(fds, ARRAY_SIZE(fds), ns < left ? ns : left);

	if (fds[1].revents) {
		session->ended = true;
		return feed_error(session->feed, NULL) ? WAKE_STOP : WAKE_ENDED;
	}
	if (stop_requested || fds[2].revents & (POLLHUP | POLLERR) || (!ready && left <= ns))
		return WAKE_STOP;
	return ready ? WAKE_INPUT : WAKE_TIMEOUT;
}

int feed_session_close(struct feed_session *session, int status)
{
	struct lnd_error why;

	if (session->feed) {
		if (feed_error(session->feed, &why))
			status = command_fail(status_of_failure(session), "%s", why.text);
		feed_close(session->feed);
	}
	tracer_close(session->opts.tracer);
	filter_free(&session->filter);
	free(session->opts.files.paths);
	return status;
}
