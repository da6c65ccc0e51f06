// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Handlers come and go on other threads while the node's thread delivers events. */
#include "tests/support/core_rig.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#define THREADS 3
#define ROUNDS	200

struct visitor {
	atomic_bool called;
	int calls; /* plain, so that ThreadSanitizer sees a call that outlasts removal */
};

static atomic_int visiting = THREADS, late_calls;

static void visit(void *ctx, const struct lnd_event *ev)
{
	struct visitor *visitor = ctx;

	visitor->called = true;
	sched_yield();
	late_calls += visitor->calls++ < 0;
}

static void *come_and_go(void *node)
{
	struct visitor *visitors = calloc(ROUNDS, sizeof(*visitors));

	for (int i = 0; visitors && i < ROUNDS; i++) {
		const struct lnd_handler_opts opts = { sizeof(opts), visit, &visitors[i],
						       i % 2 ? "sim-192.0.2.1" : NULL };
		struct lnd_handler *handler;

		if (lnd_handler_add(node, &opts, &handler))
			abort();
		while (!visitors[i].called)
			sched_yield();
		lnd_handler_remove(handler);
		visitors[i].calls = -1000000;
	}
	visiting--;
	return visitors;
}

/* On the node's own thread: each call replaces the handler with a new one. */
static void succeed_self(void *ctx, const struct lnd_event *ev)
{
	const struct lnd_handler_opts opts = { sizeof(opts), succeed_self, ctx };

	lnd_handler_remove(*(struct lnd_handler **)ctx);
	assert_int_equal(lnd_handler_add(rig.hosts[CLIENT].node, &opts, ctx), 0);
}

static void none_is_called_after_its_removal_returns(void **state)
{
	struct lnd_handler *heir = NULL;
	pthread_t threads[THREADS];
	void *visitors;

	pair_start(2, "flap_hold_ms=0");
	succeed_self(&heir, NULL);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, come_and_go, rig.hosts[CLIENT].node), 0);
	while (visiting) {
		inject(CLIENT, .kind = LND_FAULT_PORT_ERR, .nid = nid_of(CLIENT, 0),
		       .duration_ns = LND_MSEC);
		run_for(2 * LND_MSEC);
		forget_events();
	}
	lnd_handler_remove(heir);
	for (int i = 0; i < THREADS; i++) {
		assert_int_equal(pthread_join(threads[i], &visitors), 0);
		assert_non_null(visitors);
		free(visitors);
	}
	assert_int_equal(late_calls, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { RIG_TEST(none_is_called_after_its_removal_returns) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
