// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/load/worker.h"

#include "util/clock.h"
#include "util/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

struct worker {
	const struct worker_ops *ops;
	bool is_going;
	int err;
	struct lnd_error why;
};

static uint64_t load_number;
static volatile sig_atomic_t is_told_to_end;

void worker_report(const struct load_progress *progress)
{
	struct json_object *message = message_of("load", load_number);

	json_put_number(message, "began", progress->began);
	json_put_number(message, "longest", progress->longest);
	json_put_number(message, "oldest", progress->oldest);
	json_put_number(message, "delivered", progress->delivered);
	json_put_number(message, "bytes", progress->bytes);
	json_put_number(message, "failed", progress->failed);
	json_put_number(message, "corrupt", progress->corrupt);
	json_put_number(message, "lost", progress->lost);
	json_put_number(message, "errno", progress->error);
	json_put_text(message, "what", *progress->what.text ? progress->what.text : NULL);
	message_say(message);
}

static void tell_stage(const struct worker *worker, const char *stage)
{
	struct json_object *message = message_of("load", load_number);

	json_put_text(message, "stage", stage);
	json_put_text(message, "error", worker->err ? worker->why.text : NULL);
	message_say(message);
}

static void open_job(struct worker *worker, struct json_object *job)
{
	static const struct worker_ops *const kinds[] = { &lst_worker, &file_worker };

	load_number = message_number(job, "load");
	clock_keep_steady(message_number(job, "boot_time"));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(kinds[i]->name, message_text(job, "kind")))
			worker->ops = kinds[i];
	worker->err = worker->ops ? worker->ops->open(job, &worker->why) :
				    lnd_fail(&worker->why, -EINVAL, "there is no such load");
	if (!worker->err)
		tell_stage(worker, "ready");
}

static void take_order(void *ctx, struct json_object *order)
{
	struct worker *worker = ctx;

	if (worker->err)
		return;
	if (!worker->ops)
		return open_job(worker, order);
	if (!strcmp(message_text(order, "do"), "go")) {
		worker->is_going = true;
		worker->err = worker->ops->go(&worker->why);
	} else if (worker->ops->drain) {
		worker->ops->drain();
	}
}

static void on_signal(int number)
{
	is_told_to_end = number;
}

static void work(struct worker *worker)
{
	struct inflow inflow = { 0 };
	uint64_t due = 0;
	int got = 0;

	while (!worker->err && !is_told_to_end && (got >= 0 || got == -EAGAIN)) {
		struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= due) {
			due = MAX(due + AGENT_TICK_NS, now);
			worker->err = worker->ops ? worker->ops->tick(&worker->why) : 0;
		} else if (poll(&input, 1, (int)howmany(due - now, LND_MSEC)) > 0) {
			got = messages_read(STDIN_FILENO, &inflow, take_order, worker);
		}
	}
	free(inflow.text);
}

int worker_main(void)
{
	struct worker worker = { 0 };

	prctl(PR_SET_PDEATHSIG, 0);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, on_signal);
	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	work(&worker);
	if (!worker.err && worker.is_going)
		worker.err = worker.ops->finish(&worker.why);
	if (!worker.err && is_told_to_end)
		worker.err = lnd_fail(&worker.why, -EINTR, "it got signal %d", is_told_to_end);
	tell_stage(&worker, "done");
	if (worker.ops)
		worker.ops->close();
	return worker.err;
}
