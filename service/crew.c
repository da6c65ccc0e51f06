// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/crew.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Warming up fills the pools and caches. It takes a tenth of the load, up to this. */
#define LONGEST_WARM_UP_NS (200 * LND_MSEC)

struct hand {
	struct station station;
	struct remote remote;
	struct load *load;
	struct crew_limit limit;
	struct load_result result;
	pthread_t thread;
};

struct crew {
	size_t count;
	struct hand hands[];
};

int crew_new(struct station_plan *plan, const struct nid_list *peers, uint64_t timeout_ns,
	     struct crew **out, struct lnd_error *why)
{
	size_t threads = plan->transport.threads;
	struct crew *crew = calloc(1, sizeof(*crew) + threads * sizeof(struct hand));

	if (!crew)
		return lnd_fail(why, -ENOMEM, "out of memory");
	for (; crew->count < threads; crew->count++) {
		struct hand *hand = &crew->hands[crew->count];
		lnd_nid_t peer = peers->at[crew->count % peers->count];
		int err = station_dial(plan, crew->count, peer, &hand->station, why);

		if (err) {
			crew_free(crew);
			return err;
		}
		hand->remote = (struct remote){ .node = hand->station.node,
						.peer = peer,
						.timeout_ns = timeout_ns };
	}
	*out = crew;
	return 0;
}

int crew_greet(struct crew *crew, struct lnd_error *why)
{
	int err = 0;

	for (size_t i = 0; !err && i < crew->count; i++)
		err = remote_greet(&crew->hands[i].remote, why);
	return err;
}

static void *work(void *arg)
{
	struct hand *hand = arg;

	load_run(hand->load, hand->limit.duration_ns, hand->limit.count, &hand->result);
	return NULL;
}

/* The first hand works on the calling thread. */
static int work_together(struct crew *crew, struct crew_limit limit, struct lnd_error *why)
{
	size_t started = 1;
	int err = 0;

	for (size_t i = 0; i < crew->count; i++) {
		crew->hands[i].limit = limit;
		crew->hands[i].limit.count =
			limit.count / crew->count + (i < limit.count % crew->count);
	}
	while (!err && started < crew->count) {
		err = pthread_create(&crew->hands[started].thread, NULL, work,
				     &crew->hands[started]);
		started += !err;
	}
	work(&crew->hands[0]);
	while (--started)
		pthread_join(crew->hands[started].thread, NULL);
	return err ? lnd_fail(why, -err, "cannot start a thread: %s", strerror(err)) : 0;
}

int crew_run(struct crew *crew, const struct load_spec *spec, struct crew_limit limit,
	     struct load_result *result, struct lnd_error *why)
{
	const struct crew_limit warm_up = { .duration_ns =
						    MIN(limit.duration_ns / 10, LONGEST_WARM_UP_NS),
					    .count = limit.count / 10 };
	size_t ready = 0;
	int err = 0;

	while (!err && ready < crew->count) {
		struct hand *hand = &crew->hands[ready];

		memset(&hand->result, 0, sizeof(hand->result));
		err = load_new(&hand->remote, spec, &hand->load, why);
		ready += !err;
	}
	if (!err)
		err = work_together(crew, warm_up, why);
	if (!err)
		err = work_together(crew, limit, why);

	memset(result, 0, sizeof(*result));
	for (struct hand *hand = crew->hands; hand < crew->hands + ready; hand++) {
		int finished = load_finish(hand->load, &hand->result, err ? NULL : why);

		load_result_merge(result, &hand->result);
		err = err ?: finished;
	}
	return err;
}

void crew_free(struct crew *crew)
{
	for (size_t i = 0; crew && i < crew->count; i++)
		station_close(&crew->hands[i].station);
	free(crew);
}
