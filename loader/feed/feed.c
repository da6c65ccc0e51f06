// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/feed/feed.h"

#include "loader/feed/look.h"
#include "loader/system/lnet.h"
#include "model/survey.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MAX_SIMULATIONS	 256
#define SIMULATED_DEVICE "sim-"

struct feed {
	struct feed_opts opts;
	struct merge *merge;
	struct host *own_host;
	int stop_fd;
	int ended_fd;
	pthread_t threads[2];
	size_t thread_count;
	bool hooks_changed;
	bool warned_of_survey;
	uint32_t simulations[MAX_SIMULATIONS]; /* their processes, each in the place pid % size */

	pthread_mutex_t lock; /* over the rest */
	struct model *model;
	int err;
	struct lnd_error why;
};

struct model *feed_lock(struct feed *feed)
{
	pthread_mutex_lock(&feed->lock);
	if (!feed->opts.files.count)
		feed->model->now = clock_ns(CLOCK_REALTIME);
	return feed->model;
}

void feed_unlock(struct feed *feed)
{
	pthread_mutex_unlock(&feed->lock);
}

/* A drill on the simulator says nothing about this machine. Not all its events name a device. */
static bool is_simulated(struct feed *feed, const struct lnd_event *ev)
{
	uint32_t *known;

	if (!LND_EVENT_HAS(ev, pid))
		return false;
	known = &feed->simulations[ev->pid % MAX_SIMULATIONS];
	if (LND_EVENT_HAS(ev, device) &&
	    !strncmp(ev->device, SIMULATED_DEVICE, strlen(SIMULATED_DEVICE)))
		*known = ev->pid;
	else if (ev->kind == LND_EV_PROCESS_EXIT && *known == ev->pid)
		*known = 0;
	return *known == ev->pid;
}

static int take_event(const struct lnd_event *ev, void *context)
{
	struct feed *feed = context;

	feed->hooks_changed |= ev->kind == LND_EV_HOOK_ATTACHED || ev->kind == LND_EV_HOOK_DETACHED;
	if ((feed->opts.skip_simulations && is_simulated(feed, ev)) ||
	    (feed->opts.filter && !filter_passes(feed->opts.filter, ev)))
		return 0;
	pthread_mutex_lock(&feed->lock);
	model_apply(feed->model, ev);
	feed_unlock(feed);
	return 0;
}

static void take_saved_snapshot(const struct snapshot *snapshot, void *context)
{
	struct feed *feed = context;
	struct host *host = model_host(feed_lock(feed), snapshot->host);

	if (host)
		survey_apply(snapshot, feed->opts.filter, feed->model, host);
	feed_unlock(feed);
}

static void *end(struct feed *feed, int err, const struct lnd_error *why)
{
	feed_lock(feed);
	feed->err = err;
	if (err)
		feed->why = *why;
	feed_unlock(feed);
	eventfd_write(feed->ended_fd, 1);
	return NULL;
}

/*
 * Reading a pipe blocks, so this thread is stopped by cancelling it, never with the lock held.
 * If no input ever came, the half-opened file is left to the exit that follows.
 */
static void *read_files(void *context)
{
	struct feed *feed = context;
	const struct lnd_event *ev;
	struct lnd_error why;
	int got = merge_open(&feed->opts.files, &feed->merge, &why);

	while (got >= 0 && (got = merge_next(feed->merge, &ev, &why)) > 0)
		take_event(ev, feed);
	return end(feed, got, &why);
}

static void copy_hooks(struct feed *feed)
{
	feed->hooks_changed = false;
	feed_lock(feed);
	look_at_hooks(feed->opts.tracer, feed->own_host);
	feed_unlock(feed);
}

static void *trace(void *context)
{
	struct feed *feed = context;
	struct pollfd fds[] = { { .fd = feed->stop_fd, .events = POLLIN },
				{ .fd = tracer_fd(feed->opts.tracer), .events = POLLIN } };
	struct lnd_error why;
	int err = 0;

	while (!err && !fds[0].revents && !tracer_outlived_processes(feed->opts.tracer)) {
		if (poll(fds, 2, -1) < 0 && errno != EINTR)
			err = -errno;
		else
			err = tracer_drain(feed->opts.tracer, take_event, feed);
		if (feed->hooks_changed)
			copy_hooks(feed);
	}
	if (!err)
		err = tracer_finish(feed->opts.tracer, take_event, feed);
	return end(feed, lnd_fail(&why, err, "tracing stopped: %s", strerror(-err)), &why);
}

static void survey_once(struct feed *feed)
{
	struct snapshot found = { 0 };
	struct lnd_error why;

	if ((kernel_snapshot_read(&found, &why) || snapshot_check_whole(&found, &why)) &&
	    !feed->warned_of_survey) {
		feed->warned_of_survey = true;
		feed->opts.files.warn("%s; that state will be known only from events", why.text);
	}
	survey_apply(&found, feed->opts.filter, feed_lock(feed), feed->own_host);
	feed_unlock(feed);
	snapshot_free(&found);
}

static void *keep_surveying(void *context)
{
	struct feed *feed = context;
	struct pollfd stop = { .fd = feed->stop_fd, .events = POLLIN };

	while (poll(&stop, 1, (int)(feed->opts.survey_ns / LND_MSEC)) <= 0)
		survey_once(feed);
	return NULL;
}

/* Signals are left to the caller's thread. */
static int start_thread(struct feed *feed, void *(*body)(void *), struct lnd_error *why)
{
	sigset_t all;
	sigset_t before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&feed->threads[feed->thread_count], NULL, body, feed);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	feed->thread_count += !err;
	return err ? lnd_fail(why, -err, "cannot start a thread: %s", strerror(err)) : 0;
}

static int start_tracing(struct feed *feed, struct lnd_error *why)
{
	struct utsname system;
	int err;

	uname(&system);
	feed->own_host = model_host(feed->model, system.nodename);
	if (!feed->own_host)
		return lnd_fail(why, -ENOMEM, "out of memory");
	copy_hooks(feed);
	err = feed->opts.tracer ? start_thread(feed, trace, why) : 0;
	if (err || !feed->opts.survey_ns)
		return err;
	survey_once(feed);
	return start_thread(feed, keep_surveying, why);
}

static int start(struct feed *feed, struct lnd_error *why)
{
	if (!feed->model || feed->stop_fd < 0 || feed->ended_fd < 0)
		return lnd_fail(why, -ENOMEM, "out of memory or file descriptors");
	if (!feed->opts.files.count)
		return start_tracing(feed, why);
	feed->opts.files.take_snapshot = take_saved_snapshot;
	feed->opts.files.context = feed;
	if (!feed->opts.to_the_end && merge_is_live(&feed->opts.files))
		return start_thread(feed, read_files, why);
	read_files(feed);
	return feed_error(feed, why);
}

int feed_open(const struct feed_opts *opts, struct feed **out, struct lnd_error *why)
{
	struct feed *feed = calloc(1, sizeof(*feed));
	int err;

	if (!feed)
		return lnd_fail(why, -ENOMEM, "out of memory");
	feed->opts = *opts;
	pthread_mutex_init(&feed->lock, NULL);
	feed->model = model_new(opts->max_peers);
	feed->stop_fd = eventfd(0, EFD_CLOEXEC);
	feed->ended_fd = eventfd(0, EFD_CLOEXEC);
	err = start(feed, why);
	if (err)
		feed_close(feed);
	else
		*out = feed;
	return err;
}

int feed_fd(const struct feed *feed)
{
	return feed->ended_fd;
}

int feed_error(struct feed *feed, struct lnd_error *why)
{
	int err;

	feed_lock(feed);
	err = feed->err ? lnd_fail(why, feed->err, "%s", feed->why.text) : 0;
	feed_unlock(feed);
	return err;
}

void feed_close(struct feed *feed)
{
	eventfd_write(feed->stop_fd, 1);
	for (size_t i = 0; i < feed->thread_count; i++) {
		if (feed->opts.files.count)
			pthread_cancel(feed->threads[i]);
		pthread_join(feed->threads[i], NULL);
	}
	merge_close(feed->merge);
	close(feed->stop_fd);
	close(feed->ended_fd);
	model_free(feed->model);
	pthread_mutex_destroy(&feed->lock);
	free(feed);
}
