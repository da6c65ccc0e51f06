// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* drop and delay, against an LNet that keeps rules by the offsets of Lustre's ioctl. */
#include "inject/host/lnet_rules.h"

#include "model/nid.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { OPERATION = 24, INDEX = 28, RULE = 128, RULE_SIZE = 104, HITS = RULE + RULE_SIZE + 40 };
enum { ONE_IN = 40, DETAIL = 48 };

/* The newest rule is first. Each has hit two messages. */
static struct shelf {
	uint8_t rules[16][RULE_SIZE];
	size_t count;
} drops, delays;

static uint64_t read_at(const uint8_t *bytes, size_t offset, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes + offset, size);
	return value;
}

/* As 2.17, where "any NID" matches whatever a rule has. */
static bool deletes(const uint8_t *asked, const uint8_t *rule, size_t end)
{
	return read_at(asked, end, 8) == LND_NID_ANY || !memcmp(asked + end, rule + end, 8);
}

static int answer(const struct lnet_device *device, unsigned int number, void *request)
{
	uint8_t *bytes = request;
	uint64_t operation = read_at(bytes, OPERATION, 4), index = read_at(bytes, INDEX, 4);
	struct shelf *shelf = operation < 4 ? &drops : &delays;
	size_t kept = 0;

	assert_int_equal(number, 64);
	assert_int_equal(read_at(bytes, 0, 4), RULE + RULE_SIZE + read_at(bytes, 80, 4));
	if (operation % 4 == 0) {
		memmove(shelf->rules[1], shelf->rules[0], shelf->count++ * RULE_SIZE);
		memcpy(shelf->rules[0], bytes + RULE, RULE_SIZE);
	} else if (operation % 4 == 1) {
		for (size_t i = 0; i < shelf->count; i++)
			if (!deletes(bytes + RULE, shelf->rules[i], 0) ||
			    !deletes(bytes + RULE, shelf->rules[i], 8))
				memmove(shelf->rules[kept++], shelf->rules[i], RULE_SIZE);
		shelf->count = kept;
	} else if (index < shelf->count) {
		memcpy(bytes + RULE, shelf->rules[index], RULE_SIZE);
		bytes[HITS] = 2;
	} else {
		return -ENOENT;
	}
	return 0;
}

static const struct lnet_device lnet = { answer, -1 };

static lnd_nid_t nid(const char *text)
{
	lnd_nid_t parsed;

	assert_int_equal(nid_parse(text, &parsed, NULL), 0);
	return parsed;
}

/* A client with a rail on each of two nets, and a route to a third. */
static struct snapshot node;

static int set_up(void **state)
{
	static struct rdma_port ports[] = { { .device = "mlx5_0", .port = 1, .addr_count = 1 },
					    { .device = "mlx5_1", .port = 1, .addr_count = 1 } };
	static struct route_state route;
	static struct ni_state nis[3];

	nis[0].nid = LND_NID_LO;
	nis[1].nid = nid("192.0.2.1@o2ib");
	nis[2].nid = nid("198.51.100.1@o2ib1");
	ports[0].addrs[0].ipv4 = nid_ipv4(nis[1].nid);
	ports[1].addrs[0].ipv4 = nid_ipv4(nis[2].nid);
	route.net = nid_net(nid("203.0.113.1@tcp7"));
	node = (struct snapshot){ { ports, 2 }, nis, 3, .routes = &route, .route_count = 1 };
	drops = delays = (struct shelf){ 0 };
	return 0;
}

static struct host_fault on_first_rail(enum lnd_fault_kind kind)
{
	static uint64_t now;

	return (struct host_fault){
		.kind = kind, .device = "mlx5_0", .port = 1, .start_ns = ++now
	};
}

static int start(const struct host_fault *fault, struct lnd_error *why)
{
	struct lnet_rules plan;
	int err = lnet_rules_plan(fault, &node, &plan, why) ?:
			  lnet_rules_check(&lnet, fault, &plan, why);

	err = err ?: lnet_rules_add(&lnet, fault, &plan, why);
	free(plan.at);
	return err;
}

static void add_another(const char *source, const char *destination)
{
	lnd_nid_t pair[] = { nid(source), nid(destination) };

	memmove(drops.rules[1], drops.rules[0], drops.count++ * RULE_SIZE);
	memset(drops.rules[0], 0, RULE_SIZE);
	memcpy(drops.rules[0], pair, sizeof(pair));
}

/* The oldest first, as "SOURCE>DESTINATION", with "/LOCAL" if it names an NI. */
static const char *listed(const struct shelf *shelf)
{
	static char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	text[0] = '\0';
	for (size_t i = shelf->count; i--;) {
		lnd_nid_t local = read_at(shelf->rules[i], 16, 8);

		fprintf(out, "%s>%s", nid_str(read_at(shelf->rules[i], 0, 8)).text,
			nid_str(read_at(shelf->rules[i], 8, 8)).text);
		if (local && local != LND_NID_ANY)
			fprintf(out, "/%s", nid_str(local).text);
		fputs(i ? " " : "", out);
	}
	fclose(out);
	return text;
}

#define ALL "255.255.255.255"
#define OWN "192.0.2.1@o2ib"

static void a_drop_takes_what_arrives_from_every_net(void **state)
{
	struct host_fault fault = on_first_rail(LND_FAULT_DROP);

	fault.loss = 0.33;
	assert_int_equal(start(&fault, NULL), 0);
	assert_string_equal(listed(&drops),
			    ALL "@o2ib>" OWN " " ALL "@o2ib1>" OWN " " ALL "@tcp7>" OWN);
	assert_int_equal(read_at(drops.rules[0], ONE_IN, 4), 3);
	assert_int_equal(read_at(drops.rules[0], DETAIL, 4), 0);

	assert_int_equal(lnet_rules_delete(&lnet, &fault, NULL), 0);
	assert_int_equal(drops.count, 0);
	assert_true(fault.has_hits);
	assert_int_equal(fault.hits, 6);
}

static void a_router_also_drops_what_it_would_forward(void **state)
{
	struct host_fault fault = on_first_rail(LND_FAULT_DROP);

	node.forwards = TRI_TRUE;
	node.route_count = 0;
	fault.peer = nid("192.0.2.2@o2ib");
	assert_int_equal(start(&fault, NULL), 0);
	assert_string_equal(listed(&drops),
			    "192.0.2.2@o2ib>" OWN " 192.0.2.2@o2ib>" ALL "@o2ib1/" OWN);
}

static void a_health_error_and_a_delay_hit_sends(void **state)
{
	struct host_fault drop = on_first_rail(LND_FAULT_DROP);
	struct host_fault delay = on_first_rail(LND_FAULT_DELAY);

	drop.peer = delay.peer = nid("192.0.2.2@o2ib");
	strcpy(drop.value, "remote-dropped");
	delay.delay_ns = 3 * LND_SEC;
	assert_int_equal(start(&drop, NULL) ?: start(&delay, NULL), 0);
	assert_string_equal(listed(&drops), OWN ">192.0.2.2@o2ib");
	assert_int_equal(read_at(drops.rules[0], DETAIL, 4), 1 << 8);
	assert_string_equal(listed(&delays), OWN ">192.0.2.2@o2ib");
	assert_int_equal(read_at(delays.rules[0], DETAIL, 4), 3);
	assert_int_equal(read_at(delays.rules[0], ONE_IN, 4), 1);
}

static void the_rules_of_others_outlast_the_undo(void **state)
{
	struct host_fault fault = on_first_rail(LND_FAULT_DROP);

	add_another("192.0.2.9@o2ib", OWN);
	assert_int_equal(start(&fault, NULL), 0);
	add_another(ALL "@o2ib", OWN);
	assert_int_equal(lnet_rules_delete(&lnet, &fault, NULL), 0);
	assert_string_equal(listed(&drops), "192.0.2.9@o2ib>" OWN " " ALL "@o2ib>" OWN);
	assert_int_equal(fault.hits, 6);
}

static void a_pair_that_has_a_rule_is_refused(void **state)
{
	struct host_fault fault = on_first_rail(LND_FAULT_DROP);
	struct lnd_error why;

	add_another(ALL "@tcp7", OWN);
	assert_int_equal(start(&fault, &why), -EBUSY);
	assert_contains(why.text, "already has a drop rule");
	assert_int_equal(lnet_rules_delete(&lnet, &fault, NULL), 0);
	assert_int_equal(drops.count, 1);
}

static void hits_are_not_known_once_the_rules_are_gone(void **state)
{
	struct host_fault fault = on_first_rail(LND_FAULT_DROP);

	assert_int_equal(start(&fault, NULL), 0);
	drops.count = 0;
	assert_int_equal(lnet_rules_delete(&lnet, &fault, NULL), 0);
	assert_false(fault.has_hits);
}

static void a_port_with_no_ni_is_refused(void **state)
{
	struct host_fault fault = on_first_rail(LND_FAULT_DELAY);

	fault.port = 2;
	assert_int_equal(start(&fault, NULL), -ENODEV);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_drop_takes_what_arrives_from_every_net, set_up),
		cmocka_unit_test_setup(a_router_also_drops_what_it_would_forward, set_up),
		cmocka_unit_test_setup(a_health_error_and_a_delay_hit_sends, set_up),
		cmocka_unit_test_setup(the_rules_of_others_outlast_the_undo, set_up),
		cmocka_unit_test_setup(a_pair_that_has_a_rule_is_refused, set_up),
		cmocka_unit_test_setup(hits_are_not_known_once_the_rules_are_gone, set_up),
		cmocka_unit_test_setup(a_port_with_no_ni_is_refused, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
