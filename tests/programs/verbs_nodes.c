// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Nodes on verbs in the lab, through the public API, while their devices and addresses change. */
#include "tests/support/checked_traffic.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <errno.h>
#include <inttypes.h>
#include <lnd/verbs.h>
#include <poll.h>
#include <sys/param.h>

#define CLIENT	    "192.0.2.1@o2ib"
#define SERVER	    "192.0.2.2@o2ib"
#define BYTES	    16384
#define BURST_EVERY (50 * LND_MSEC) /* leaves the guest time for the commands that we run */
#define PATIENCE    (120 * LND_SEC)

static struct checked_node *nodes[3], *client, *server;
static size_t node_count;
static uint64_t give_up;

static struct checked_node *add_node(const char *nids, const char *peer)
{
	struct lnd_transport *tp = NULL;
	struct lnd_error why;

	if (lnd_verbs_new(NULL, &tp, &why))
		fail_msg("%s", why.text);
	return nodes[node_count++] = checked_node_new(tp, nids, peer, BYTES);
}

static void print_conn(void *ctx, const struct lnd_conn_info *info)
{
	print_error("%s to %s: ack_timeout %u, %u credits, %u owed, %u pending\n",
		    lnd_nid_str(info->nid).text, lnd_nid_str(info->peer).text, info->ack_timeout,
		    info->credits, info->owed, info->pending);
}

static void give_up_on(const char *awaited)
{
	for (size_t i = 0; i < node_count; i++) {
		print_error("node %zu: %" PRIu64 " of %" PRIu64 " completed\n", i,
			    nodes[i]->completed, nodes[i]->started);
		lnd_conns_inspect(nodes[i]->node, print_conn, NULL);
	}
	fail_msg("never true: %s", awaited);
}

/* One turn of an event loop of our own. */
static void step(const char *awaited)
{
	static uint64_t next_burst;
	uint64_t now = lnd_node_now(client->node), sleep_ns = BURST_EVERY;
	struct pollfd fds[3];

	for (size_t i = 0; i < node_count; i++) {
		uint64_t most;

		if (now >= next_burst)
			checked_node_fill(nodes[i]);
		most = lnd_node_arm(nodes[i]->node);
		sleep_ns = MIN(sleep_ns, most);
		fds[i] = (struct pollfd){ .fd = lnd_node_fd(nodes[i]->node), .events = POLLIN };
	}
	if (now >= next_burst)
		next_burst = now + BURST_EVERY;
	ppoll(fds, node_count, &(struct timespec){ .tv_nsec = (long)sleep_ns }, NULL);
	for (size_t i = 0; i < node_count; i++)
		lnd_node_progress(nodes[i]->node);
	if (now > give_up)
		give_up_on(awaited);
}

#define AWAIT(condition)     \
	while (!(condition)) \
	step(#condition)

/* The nodes run meanwhile, as they must for a device to be removed. */
static void run(const char *command)
{
	pid_t pid = shell_start(command);

	while (!shell_ended(pid))
		step(command);
}

static struct lnd_ni_info ni_of(const struct checked_node *checked, size_t index)
{
	struct lnd_ni_info info = { .sz = sizeof(info) };

	assert_int_equal(lnd_ni_inspect(checked->node, index, &info), 0);
	return info;
}

static void await_traffic_on(size_t rail)
{
	uint64_t sent = ni_of(client, rail).sent_bytes + 8 * BYTES;
	uint64_t received = ni_of(client, rail).received_bytes + 8 * BYTES;

	AWAIT(ni_of(client, rail).sent_bytes > sent &&
	      ni_of(client, rail).received_bytes > received);
}

static void await_traffic_on_both(void)
{
	await_traffic_on(0);
	await_traffic_on(1);
}

static void stop_traffic(void)
{
	client->sending = server->sending = false;
	AWAIT(client->completed == client->started && server->completed == server->started);
}

static int setup(void **state)
{
	client = add_node(CLIENT ",198.51.100.1@o2ib1", SERVER);
	server = add_node(SERVER ",198.51.100.2@o2ib1", CLIENT);
	give_up = lnd_node_now(client->node) + PATIENCE;
	client->sending = server->sending = true;
	await_traffic_on_both();
	return 0;
}

static int teardown(void **state)
{
	uint64_t bad = 0;

	stop_traffic();
	AWAIT(client->received >= server->puts && server->received >= client->puts);
	while (node_count) {
		struct checked_node *checked = nodes[--node_count];

		bad += checked->failed + checked->twice + checked->corrupt + checked->duplicated;
		checked_node_free(checked);
	}
	assert_int_equal(bad, 0);
	return 0;
}

static void expect_domains_on_rxe0(int count)
{
	/* One more is librdmacm's own. */
	shell("test $(rdma resource show pd dev rxe0 | grep -c verbs_nodes) = %d", count + 1);
}

static void two_nodes_share_a_device_and_both_hear_its_port(void **state)
{
	struct checked_node *neighbour = add_node("192.0.2.3@o2ib", SERVER);

	expect_domains_on_rxe0(1);
	run("ip link set peer0 down");
	AWAIT(client->events[LND_EV_PORT_ERR] && neighbour->events[LND_EV_PORT_ERR]);
	assert_string_equal(client->latest[LND_EV_PORT_ERR].device, "rxe0");
	assert_string_equal(neighbour->latest[LND_EV_PORT_ERR].device, "rxe0");
	assert_false(ni_of(client, 0).up || ni_of(neighbour, 0).up);
	assert_true(ni_of(client, 1).up);
	await_traffic_on(1);

	run("ip link set peer0 up");
	AWAIT(client->events[LND_EV_PORT_ACTIVE] && neighbour->events[LND_EV_PORT_ACTIVE]);
	AWAIT(ni_of(neighbour, 0).up);
	/* Linux 6.12.122 ends the connection manager's QP too when an interface is set down. */
	run("! rdma resource show qp link rxe2/1 | grep -q 'GSI state ERR' ||"
	    "{ rdma link delete rxe2 && rdma link add rxe2 type rxe netdev peer0; }");
	await_traffic_on_both();
}

static void a_reset_rebuilds_the_domain_and_leaves_a_neighbours_alone(void **state)
{
	add_node("192.0.2.3@o2ib", SERVER);
	assert_int_equal(lnd_device_reset(client->node, "rxe0", LND_RESET_NOW), 0);
	AWAIT(client->events[LND_EV_RESET_END]);
	await_traffic_on_both();
	expect_domains_on_rxe0(2);
}

static void an_ni_on_a_dead_port_starts_down(void **state)
{
	struct checked_node *late;

	run("ip link set spare0 down");
	late = add_node("203.0.113.1@o2ib2", SERVER);
	assert_false(ni_of(late, 0).up);
	run("ip link set spare0 up");
	AWAIT(ni_of(late, 0).up);
}

static void on_quiesced(void *ctx, int status)
{
	*(int *)ctx = status;
}

static void note_conn(void *ctx, const struct lnd_conn_info *info)
{
	*(uint64_t *)ctx = info->conn;
}

static void a_busy_connection_quiesces_and_resumes(void **state)
{
	uint64_t conn = 0;

	lnd_conns_inspect(client->node, note_conn, &conn);
	for (int round = 0; round < 5; round++) {
		int status = -EINPROGRESS;

		assert_int_equal(
			lnd_conn_quiesce(client->node, conn, PATIENCE, on_quiesced, &status), 0);
		AWAIT(status != -EINPROGRESS);
		assert_int_equal(status, 0);
		assert_int_equal(lnd_conn_resume(client->node, conn), 0);
		await_traffic_on_both();
	}
	stop_traffic();
	assert_int_equal(client->events[LND_EV_CONN_DOWN], 0);
	assert_int_equal(server->events[LND_EV_QP_EVENT], 0);
}

static void a_device_is_removed_and_returns(void **state)
{
	for (uint64_t round = 1; round <= 2; round++) {
		run("rdma link delete rxe0");
		AWAIT(client->events[LND_EV_DEVICE_REMOVED] == round);
		assert_false(ni_of(client, 0).up);
		await_traffic_on(1);
		run("rdma link add rxe0 type rxe netdev rail0");
		await_traffic_on_both();
		assert_int_equal(client->events[LND_EV_DEVICE_ADDED], round);
	}
}

/* The spare is one that the process has opened, but no longer uses. */
static void even_the_last_device_can_be_removed(void **state)
{
	add_node("203.0.113.1@o2ib2", SERVER);
	checked_node_free(nodes[--node_count]);
	stop_traffic();
	run("for device in rxe9 rxe0 rxe1 rxe2 rxe3; do rdma link delete $device; done");
	run("rdma -b /run/lab-devices");
	AWAIT(ni_of(client, 0).up && ni_of(client, 1).up);
	AWAIT(ni_of(server, 0).up && ni_of(server, 1).up);
	client->sending = server->sending = true;
	await_traffic_on_both();
}

static void an_address_is_lost_and_comes_back(void **state)
{
	run("ip address delete 198.51.100.1/24 dev rail1");
	AWAIT(!ni_of(client, 1).up);
	assert_string_equal(client->latest[LND_EV_ADDR_CHANGE].cause, "lost");
	await_traffic_on(0);
	run("ip address add 198.51.100.1/24 dev rail1");
	await_traffic_on_both();
	assert_string_equal(client->latest[LND_EV_ADDR_CHANGE].cause, "back");
}

static void an_ni_follows_its_address_to_another_device(void **state)
{
	run("ip address delete 198.51.100.1/24 dev rail1; ip address add 198.51.100.1/24 dev rail0;"
	    "ip address delete 198.51.100.2/24 dev peer1; ip address add 198.51.100.2/24 dev peer0");
	AWAIT(strcmp(ni_of(client, 1).device, "rxe0") == 0);
	AWAIT(strcmp(ni_of(server, 1).device, "rxe2") == 0);
	run("rdma link delete rxe1");
	await_traffic_on_both();
	assert_int_equal(client->events[LND_EV_DEVICE_REMOVED], 0);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(two_nodes_share_a_device_and_both_hear_its_port),
		TEST(a_reset_rebuilds_the_domain_and_leaves_a_neighbours_alone),
		TEST(an_ni_on_a_dead_port_starts_down),
		TEST(a_busy_connection_quiesces_and_resumes),
		TEST(a_device_is_removed_and_returns),
		TEST(even_the_last_device_can_be_removed),
		TEST(an_address_is_lost_and_comes_back),
		TEST(an_ni_follows_its_address_to_another_device), /* last: it does not tidy up */
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	shell("ip address add 192.0.2.3/24 dev rail0");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
