// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/nidset.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

static bool holds(const struct nidset *set, const char *text)
{
	lnd_nid_t nid = 0;

	assert_int_equal(nid_parse(text, &nid, NULL), 0);
	return nidset_has(set, nid);
}

static void ranges_hold_what_they_say(void **state)
{
	static const struct {
		const char *set, *in, *out;
	} cases[] = {
		{ "192.0.2.1@o2ib", "192.0.2.1@o2ib0", "192.0.2.1@o2ib1" },
		{ "192.0.2.[1-9,20]@o2ib", "192.0.2.9@o2ib", "192.0.2.10@o2ib" },
		{ "192.0.2.[1-9,20]@o2ib", "192.0.2.20@o2ib", "192.0.2.0@o2ib" },
		{ "192.0.[2-8/2].*@o2ib", "192.0.8.255@o2ib", "192.0.3.1@o2ib" },
		{ "192.0.2.[250-255/255]@o2ib", "192.0.2.250@o2ib", "192.0.2.249@o2ib" },
		{ "*@o2ib1", "198.51.100.7@o2ib1", "198.51.100.7@tcp1" },
		{ "192.0.2.130/25@tcp", "192.0.2.128@tcp", "192.0.2.127@tcp" },
		{ "192.0.2.1/32@tcp", "192.0.2.1@tcp", "192.0.2.2@tcp" },
		{ "0.0.0.0/0@tcp", "255.255.255.255@tcp", "192.0.2.2@o2ib" },
		{ "[4,1000-2000/10]@kfi", "1990@kfi", "1991@kfi" },
		{ "2001:db8::1@tcp", "2001:DB8:0::1@tcp", "2001:db8::2@tcp" },
		{ "2001:db8:0:8000::/49@tcp1", "2001:db8:0:ffff::9@tcp1",
		  "2001:db8:0:7fff::9@tcp1" },
		{ "*@efa", "fe80::1@efa", "fe80::1@tcp" },
		{ "::/0@tcp", "::1@tcp", "0.0.0.0@tcp" },
		{ "0.0.0.0/0@tcp", "0.0.0.0@tcp", "::1@tcp" },
		{ " 192.0.2.[1,2]@o2ib,*@tcp  7@gni\n", "7@gni", "8@gni" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct nidset set = { 0 };

		assert_int_equal(nidset_add(&set, cases[i].set, NULL), 0);
		if (!holds(&set, cases[i].in) || holds(&set, cases[i].out))
			fail_msg("%s is misread", cases[i].set);
		nidset_free(&set);
	}
}

static void a_bad_range_is_named_and_changes_nothing(void **state)
{
	/* clang-format off */
	static const char *const bad[] = {
		"", "192.0.2.1", "192.0.2.1@ib", "192.0.2@o2ib", "192.0.2.1.1@o2ib", "@o2ib",
		"192.0.2.256@o2ib", "192.0.2.[9-1]@o2ib", "192.0.2.[1-9/0]@o2ib", "192.0.2.[]@o2ib",
		"192.0.2.[1-9@o2ib", "192.0.2.1-9@o2ib", "192.0.2.0/33@o2ib", "4294967296@gni",
		"*@tcp 192.0.2.x@o2ib", "[1,2]x@gni",
	};
	/* clang-format on */
	struct nidset set = { 0 };
	struct lnd_error why;

	assert_int_equal(nidset_add(&set, "192.0.2.1@o2ib", NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		if (nidset_add(&set, bad[i], &why) != -EINVAL)
			fail_msg("'%s' was taken", bad[i]);
		assert_contains(why.text, "write");
		assert_int_equal(set.count, 1);
	}
	nidset_free(&set);
	assert_false(holds(&set, "192.0.2.1@o2ib"));
}

static void the_number_of_ranges_is_bounded(void **state)
{
	struct nidset set = { 0 };
	struct lnd_error why;

	for (int i = 0; i < NIDSET_MAX_RANGES; i++)
		assert_int_equal(nidset_add(&set, "*@tcp", NULL), 0);
	assert_int_equal(nidset_add(&set, "*@o2ib", &why), -EINVAL);
	assert_contains(why.text, "over 4096");
	nidset_free(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_hold_what_they_say),
		cmocka_unit_test(a_bad_range_is_named_and_changes_nothing),
		cmocka_unit_test(the_number_of_ranges_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
