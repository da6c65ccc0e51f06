// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/feed/look.h"

#include "loader/system/lnet.h"
#include "model/survey.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>

void look_at_hooks(const struct tracer *tracer, struct host *host)
{
	struct hook_status hook;

	for (size_t i = 0; tracer && tracer_hook_at(tracer, i, &hook); i++)
		host_set_hook(host, hook.name, hook.module, hook.mechanism);
}

static int take_event(const struct lnd_event *ev, void *model)
{
	model_apply(model, ev);
	return 0;
}

static int trace_for(struct tracer *tracer, uint64_t ns, struct model *model)
{
	struct pollfd ready = { .fd = tracer ? tracer_fd(tracer) : -1, .events = POLLIN };
	uint64_t now = clock_ns(CLOCK_MONOTONIC), end = now + ns;
	int err = 0;

	for (; !err && now < end; now = clock_ns(CLOCK_MONOTONIC))
		if (poll(&ready, 1, (int)((end - now) / LND_MSEC) + 1) > 0)
			err = tracer_drain(tracer, take_event, model);
	return err;
}

int look_at_lnet(const struct snapshot *first, struct tracer *tracer, uint64_t ns,
		 struct model *model)
{
	struct host *host = model_host(model, first->host);
	struct snapshot second = { 0 };
	int err;

	if (!host)
		return -ENOMEM;
	survey_apply(first, NULL, model, host);
	if (!first->ni_count || (first->has_peers && !first->peer_ni_count))
		return 0;
	err = trace_for(tracer, ns, model);
	look_at_hooks(tracer, host);
	kernel_snapshot_read(&second, NULL);
	if (second.has_peers >= first->has_peers)
		survey_apply(&second, NULL, model, host);
	snapshot_free(&second);
	return err;
}
