// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* How NIs on ofi share fabrics and domains, from one thread and from many. */
#include "tests/support/provider_rails.h"
#include "tests/support/provider_spy.h"
#include "tests/support/test.h"

#include <errno.h>
#include <pthread.h>

#define NIS    8
#define ROUNDS 40

static struct lone_rail rails[NIS];

static void open_rail(int index, lnd_nid_t nid, const char *key)
{
	if (lone_rail_open(&rails[index], nid, key))
		fail_msg("%s", rails[index].why.text);
}

static void close_rails(int count)
{
	while (count--)
		lone_rail_close(&rails[count], false);
}

static int nothing_is_left(void **state)
{
	spy.shares_no_domain = false;
	return spy.objects;
}

static void expect_one_of_each(void)
{
	for (int i = 0; i < NIS; i++) {
		assert_int_equal(spy.fabrics, 1);
		assert_int_equal(spy.domains, 1);
		lone_rail_close(&rails[i], false);
	}
	assert_int_equal(spy.fabrics, 0);
	assert_int_equal(spy.domains, 0);
}

static void eight_nis_on_one_interface_hold_one_fabric_and_one_domain(void **state)
{
	for (int i = 0; i < NIS; i++)
		open_rail(i, interface_nid(0, i + 1) + ((uint64_t)i << 32), NULL);
	expect_one_of_each();
}

/* tcp gives 127.0.0.1 one name and the others another. */
static void so_do_eight_on_loopback(void **state)
{
	for (int i = 0; i < NIS; i++)
		open_rail(i, lnd_nid_make(LND_NET_O2IB << 16, 0x7f000001 + i), NULL);
	expect_one_of_each();
}

static void two_interfaces_hold_two_domains_though_tcp_takes_any_handle(void **state)
{
	for (int i = 0; i < NIS; i++)
		open_rail(i, interface_nid(i % 2, i + 1), NULL);
	assert_int_equal(spy.domains, 2);
	close_rails(NIS);
}

static void they_do_so_on_one_fabric_too(void **state)
{
	open_rail(0, interface_nid(0, 1), NULL);
	open_rail(1, interface_nid(0, 9), NULL);
	assert_int_equal(spy.fabrics, 1);
	assert_int_equal(spy.domains, 2);
	close_rails(2);
}

static void different_keys_hold_different_domains(void **state)
{
	static const char *const keys[] = { "red", "tan", "redder", NULL };

	for (int i = 0; i < NIS; i++) {
		open_rail(i, interface_nid(0, i + 1), keys[i % 4]);
		assert_int_equal(spy.domains, i < 4 ? i + 1 : 4);
		if (i < 3)
			assert_int_equal(spy.asked.key_len, strlen(keys[i]));
	}
	assert_int_equal(spy.fabrics, 1);
	close_rails(NIS);
}

static void a_domain_that_the_provider_declines_is_not_shared(void **state)
{
	spy.shares_no_domain = true;
	open_rail(0, interface_nid(0, 1), NULL);
	open_rail(1, interface_nid(0, 2), NULL);
	assert_int_equal(spy.fabrics, 1);
	assert_int_equal(spy.domains, 2);
	close_rails(2);
}

static void a_broken_domain_gains_no_new_rail(void **state)
{
	open_rail(0, interface_nid(0, 1), NULL);
	open_rail(1, interface_nid(0, 2), NULL);
	lone_rail_close(&rails[1], true);
	open_rail(1, interface_nid(0, 2), NULL);
	assert_int_equal(spy.domains, 2);
	close_rails(2);
}

/* Returns how many calls it takes. */
static int fail_each_call(int index, lnd_nid_t nid)
{
	int objects = spy.objects, fabrics = spy.fabrics, domains = spy.domains;

	for (int call = 1;; call++) {
		int err;

		spy.fail_in = call;
		rails[index].why.text[0] = '\0';
		err = lone_rail_open(&rails[index], nid, "the-secret");
		if (spy.fail_in) {
			spy.fail_in = 0;
			assert_int_equal(err, 0);
			return call - 1;
		}
		assert_true(err == -EIO || err == -ENOMEM);
		assert_string_not_equal(rails[index].why.text, "");
		assert_null(strstr(rails[index].why.text, "secret"));
		assert_int_equal(spy.objects, objects);
		assert_int_equal(spy.fabrics, fabrics);
		assert_int_equal(spy.domains, domains);
	}
}

static void a_failure_at_any_step_releases_just_what_was_taken(void **state)
{
	assert_true(fail_each_call(0, interface_nid(0, 1)) >= 13);
	assert_true(fail_each_call(1, interface_nid(0, 2)) >= 15);
	assert_int_equal(spy.domains, 1);
	assert_true(fail_each_call(2, interface_nid(1, 1)) >= 13);
	assert_int_equal(spy.domains, 2);
	close_rails(3);
}

struct racer {
	pthread_t thread;
	int index;
	bool failing;
	int wrong, failures;
};

static void *race(void *arg)
{
	struct racer *racer = arg;
	struct lone_rail *rail = &rails[racer->index];

	for (int round = 0; round < ROUNDS; round++) {
		int fabrics, domains;

		if (racer->failing && racer->index == 0)
			spy.fail_in = round + 1;
		if (lone_rail_open(rail, interface_nid(0, racer->index + 1), NULL)) {
			racer->failures++;
			continue;
		}
		fabrics = spy.fabrics;
		domains = spy.domains;
		racer->wrong += fabrics != 1 || domains != 1;
		lone_rail_close(rail, false);
	}
	return NULL;
}

static int run_race(int threads, bool failing)
{
	struct racer racers[NIS];
	int failures = 0, wrong = 0;

	for (int i = 0; i < threads; i++) {
		racers[i] = (struct racer){ .index = i, .failing = failing };
		assert_int_equal(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
	}
	for (int i = 0; i < threads; i++) {
		pthread_join(racers[i].thread, NULL);
		failures += racers[i].failures;
		wrong += racers[i].wrong;
	}
	spy.fail_in = 0;
	assert_int_equal(wrong, 0);
	return failures;
}

/* With two threads, many a release is the last. */
static void lookups_race_the_last_release(void **state)
{
	assert_int_equal(run_race(2, false), 0);
	assert_int_equal(run_race(NIS, false), 0);
}

static void they_race_failures_too(void **state)
{
	assert_true(run_race(3, true) > 0);
}

#define TEST(test) cmocka_unit_test_teardown(test, nothing_is_left)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(eight_nis_on_one_interface_hold_one_fabric_and_one_domain),
		TEST(so_do_eight_on_loopback),
		TEST(two_interfaces_hold_two_domains_though_tcp_takes_any_handle),
		TEST(they_do_so_on_one_fabric_too),
		TEST(different_keys_hold_different_domains),
		TEST(a_domain_that_the_provider_declines_is_not_shared),
		TEST(a_broken_domain_gains_no_new_rail),
		TEST(a_failure_at_any_step_releases_just_what_was_taken),
		TEST(lookups_race_the_last_release),
		TEST(they_race_failures_too),
	};

	enter_two_interfaces(argv);
	provider_spy_install();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
