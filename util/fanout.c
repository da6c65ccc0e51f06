// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/fanout.h"

#include "util/stop.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHUNK	(64U << 10)
#define TICK_MS 50

struct job {
	bool busy;
	struct launched child;
	uint64_t deadline;
	struct fanout_result result;
	size_t room;
};

static void close_stream(int *fd)
{
	close(*fd);
	*fd = -1;
}

static void drop_start(struct fanout_result *result, size_t keep)
{
	if (result->len <= keep)
		return;
	memmove(result->output, result->output + result->len - keep, keep + 1);
	result->len = keep;
	result->lost_start = true;
}

static bool make_room(struct job *job)
{
	struct fanout_result *result = &job->result;
	size_t room = 2 * (result->len + CHUNK);
	char *larger;

	if (result->len + CHUNK < job->room)
		return true;
	larger = realloc(result->output, room);
	if (!larger) {
		lnd_fail(&result->failure, 0, "there is no memory for its answer");
		return false;
	}
	result->output = larger;
	job->room = room;
	return true;
}

/* Returns whether there may be more at once. */
static bool read_output(const struct fanout *fanout, struct job *job)
{
	struct fanout_result *result = &job->result;
	ssize_t got;

	if (job->child.out < 0 || !make_room(job))
		return false;
	got = read(job->child.out, result->output + result->len, CHUNK);
	if (!got)
		close_stream(&job->child.out);
	result->len += MAX(got, 0);
	result->output[result->len] = '\0';
	if (fanout->keeps_end && result->len > 2 * fanout->max_bytes)
		drop_start(result, fanout->max_bytes);
	if (!fanout->keeps_end && result->len > fanout->max_bytes)
		lnd_fail(&result->failure, 0, "it sent more than the limit of %s",
			 size_str(fanout->max_bytes).text);
	return got > 0 && !*result->failure.text;
}

static void note_status(struct job *job, int status)
{
	struct lnd_error *failure = &job->result.failure;

	if (!status || *failure->text)
		return;
	if (*job->child.complaint)
		lnd_fail(failure, 0, "%s", job->child.complaint);
	else if (WIFSIGNALED(status))
		lnd_fail(failure, 0, "it was ended by signal %d", WTERMSIG(status));
	else
		lnd_fail(failure, 0, "it ended with status %d", WEXITSTATUS(status));
}

/* Returns whether it is over. A master that ssh leaves behind may hold the streams open. */
static bool advance(const struct fanout *fanout, struct job *job)
{
	int status = 0;
	bool ended = launch_has_ended(&job->child, &status), more;

	do {
		more = read_output(fanout, job);
		more |= launch_read_complaint(&job->child);
	} while (ended && more && clock_ns(CLOCK_MONOTONIC) < job->deadline);
	if (ended)
		note_status(job, status);
	else if (stop_requested)
		lnd_fail(&job->result.failure, 0, "interrupted");
	else if (!*job->result.failure.text && clock_ns(CLOCK_MONOTONIC) >= job->deadline)
		lnd_fail(&job->result.failure, 0, "it did not finish within %s",
			 duration_str(fanout->timeout_ns).text);
	return ended || *job->result.failure.text;
}

static void start(const struct fanout *fanout, struct job *job, const char *host)
{
	*job = (struct job){ .busy = true,
			     .child = { .in = -1, .out = -1, .err = -1 },
			     .deadline = clock_ns(CLOCK_MONOTONIC) + fanout->timeout_ns,
			     .result.host = host };
	if (stop_requested)
		lnd_fail(&job->result.failure, 0, "interrupted");
	else if (!launch_start(&fanout->launch, host, &job->child, &job->result.failure))
		close_stream(&job->child.in);
}

static void discard(struct job *job)
{
	launch_end(&job->child);
	free(job->result.output);
	*job = (struct job){ 0 };
}

/* The time that the caller takes is not counted against the other hosts. */
static int finish(const struct fanout *fanout, struct job *jobs, struct job *job)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC), took;
	struct fanout_result result;
	int err;

	launch_end(&job->child);
	if (fanout->keeps_end)
		drop_start(&job->result, fanout->max_bytes);
	result = job->result;
	result.output = result.len ? result.output : (char[]){ "" };
	err = fanout->done(fanout->context, &result);
	discard(job);
	took = clock_ns(CLOCK_MONOTONIC) - began;
	for (size_t i = 0; i < fanout->width; i++)
		jobs[i].deadline += took;
	return err;
}

static void wait_for_any(const struct fanout *fanout, const struct job *jobs)
{
	struct pollfd fds[2 * FANOUT_MAX];
	int patience = TICK_MS;
	size_t count = 0;

	for (const struct job *job = jobs; job < jobs + fanout->width; job++) {
		if (!job->busy)
			continue;
		fds[count++] = (struct pollfd){ .fd = job->child.out, .events = POLLIN };
		fds[count++] = (struct pollfd){ .fd = job->child.err, .events = POLLIN };
		if (job->child.out < 0)
			patience = 1;
	}
	poll(fds, count, patience);
}

int fanout_run(const struct fanout *fanout, const struct hostlist *hosts)
{
	size_t count = hosts && hosts->count ? hosts->count : 1, started = 0, ended = 0;
	struct job *jobs = calloc(fanout->width, sizeof(*jobs));
	int err = jobs ? 0 : -ENOMEM;

	while (!err && ended < count) {
		for (struct job *job = jobs; job < jobs + fanout->width && started < count; job++) {
			if (job->busy)
				continue;
			start(fanout, job, hosts && hosts->count ? hosts->names[started] : NULL);
			started++;
		}
		wait_for_any(fanout, jobs);
		for (struct job *job = jobs; !err && job < jobs + fanout->width; job++) {
			if (!job->busy || !advance(fanout, job))
				continue;
			err = finish(fanout, jobs, job);
			ended++;
		}
	}
	for (size_t i = 0; jobs && i < fanout->width; i++)
		if (jobs[i].busy)
			discard(&jobs[i]);
	free(jobs);
	return err;
}
