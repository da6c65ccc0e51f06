// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Four threads hand PUTs to a node that another drives, on the simulator and on real sockets. */
#include "tests/support/core_rig.h"
#include "tests/support/loopback.h"

#include <lnd/ofi.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define THREADS 4
#define ROUNDS	100
#define BATCH	4

struct job {
	struct lnd_work work;
	struct submitter *owner;
	uint64_t number;
};

/* Only the library and the semaphore order these plain fields, so a gap there is a race. */
static struct submitter {
	pthread_t thread;
	sem_t completed;
	struct job jobs[BATCH];
	struct lnd_work goodbye;
	uint64_t started, arrived_sum;
} submitters[THREADS];

static struct lnd_node *client, *server;
static lnd_nid_t server_nid;
static int working, wrong;
static uint64_t inbox;

static void on_arrival(void *ctx, const struct lnd_completion *done)
{
	submitters[done->user_data].arrived_sum += inbox;
}

static void on_completion(void *ctx, const struct lnd_completion *done)
{
	wrong += done->status != 0;
	sem_post(&((struct job *)ctx)->owner->completed);
}

static void start_put(void *ctx)
{
	struct job *job = ctx;
	const struct lnd_op put = { .sz = sizeof(put),
				    .peer = server_nid,
				    .portal = RIG_PORTAL,
				    .user_data = job->owner - submitters,
				    .buffer = { &job->number, sizeof(job->number) },
				    .flags = LND_OP_ACK,
				    .fn = on_completion,
				    .ctx = job };

	wrong += job->number != ++job->owner->started;
	assert_int_equal(lnd_put(client, &put), 0);
}

static void leave(void *ctx)
{
	working--;
}

static void *submit(void *ctx)
{
	struct submitter *self = ctx;
	struct lnd_node *node = client;
	uint64_t number = 0;

	for (int round = 0; round < ROUNDS; round++) {
		for (struct job *job = self->jobs; job < self->jobs + BATCH; job++) {
			*job = (struct job){ { start_put, job }, self, ++number };
			lnd_node_submit(node, &job->work);
		}
		for (int i = 0; i < BATCH; i++)
			sem_wait(&self->completed);
	}
	self->goodbye.fn = leave;
	lnd_node_submit(node, &self->goodbye);
	return NULL;
}

/* The client is freed as soon as it has heard the last goodbye, before the threads are joined. */
static void run_threads(void (*drive)(void), void (*free_client)(void))
{
	const struct lnd_match_opts match = { .sz = sizeof(match),
					      .portal = RIG_PORTAL,
					      .buffer = { &inbox, sizeof(inbox) },
					      .flags = LND_MATCH_PUT,
					      .fn = on_arrival };
	const uint64_t each = ROUNDS * BATCH;

	assert_int_equal(lnd_match_attach(server, &match, NULL), 0);
	working = THREADS;
	for (struct submitter *s = submitters; s < submitters + THREADS; s++) {
		*s = (struct submitter){ 0 };
		sem_init(&s->completed, 0, 0);
		assert_int_equal(pthread_create(&s->thread, NULL, submit, s), 0);
	}
	while (working)
		drive();
	free_client();
	assert_int_equal(wrong, 0);
	for (struct submitter *s = submitters; s < submitters + THREADS; s++) {
		assert_int_equal(pthread_join(s->thread, NULL), 0);
		assert_int_equal(s->arrived_sum, each * (each + 1) / 2);
	}
}

/* The client runs only if it is woken. */
static void drive_simulator(void)
{
	lnd_sim_run(rig.sim, lnd_sim_now(rig.sim) + 10 * LND_USEC);
	sched_yield();
}

static void stop_simulated_client(void)
{
	host_stop(CLIENT);
}

static void on_the_simulator(void **state)
{
	client = host_start(CLIENT, 1, "keepalive=0");
	server = host_start(SERVER, 1, "keepalive=0");
	server_nid = nid_of(SERVER, 0);
	run_threads(drive_simulator, stop_simulated_client);
}

static struct lnd_transport *transports[2];

static struct lnd_node *start_on_ofi(int number)
{
	const struct lnd_ofi_opts ofi = { .sz = sizeof(ofi), .provider = "tcp" };
	struct lnd_tunables tunables;
	const struct lnd_node_opts opts = { .sz = sizeof(opts), .tunables = &tunables };
	struct lnd_error why;
	struct lnd_node *node = NULL;

	lnd_tunables_init(&tunables, sizeof(tunables));
	tunables.service = LOOPBACK_SERVICE;
	if (lnd_ofi_new(&ofi, &transports[number], &why) ||
	    lnd_node_new(transports[number], &opts, &node, &why) ||
	    lnd_ni_add(node, loopback_nid(1 + number), NULL, &why))
		fail_msg("%s", why.text);
	return node;
}

/* No timer of the nodes' ends this sleep, so a wake that is lost shows. */
static void drive_event_loop(void)
{
	struct pollfd fds[] = { { lnd_node_fd(client), POLLIN }, { lnd_node_fd(server), POLLIN } };
	bool connected = submitters[0].arrived_sum;

	if (lnd_node_arm(client) && lnd_node_arm(server))
		assert_true(poll(fds, 2, connected ? 30000 : 1) > 0 || !connected);
	lnd_node_progress(client);
	lnd_node_progress(server);
}

static void free_ofi_client(void)
{
	lnd_node_free(client);
	lnd_transport_free(transports[CLIENT]);
}

static void in_an_event_loop_on_ofi(void **state)
{
	client = start_on_ofi(CLIENT);
	server = start_on_ofi(SERVER);
	server_nid = loopback_nid(1 + SERVER);
	run_threads(drive_event_loop, free_ofi_client);
	lnd_node_free(server);
	lnd_transport_free(transports[SERVER]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { RIG_TEST(on_the_simulator),
					    cmocka_unit_test(in_an_event_loop_on_ofi) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
