// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/text.h"
#include "tests/support/test.h"
#include "util/units.h"

#include <errno.h>

static void outside_text_cannot_steer_a_terminal(void **state)
{
	char shown[128];
	FILE *out = fmemopen(shown, sizeof(shown), "w");

	text_print(out, "caf\xc3\xa9 \033[2J\n\xc2\x9b \xe2\x80\xae \xc0\xaf \xe2\x82");
	fclose(out);
	assert_string_equal(
		shown, "caf\xc3\xa9 \\x1b[2J\\x0a\\xc2\\x9b \\xe2\\x80\\xae \\xc0\\xaf \\xe2\\x82");
}

static void the_nearest_name_is_guessed_and_a_far_one_is_not(void **state)
{
	struct guess near = { "wacth" }, far = { "banana" };

	for (const char *const *name = (const char *const[]){ "patch", "watch", "show", NULL };
	     *name; name++) {
		guess_offer(&near, *name);
		guess_offer(&far, *name);
	}
	assert_string_equal(near.best, "watch");
	assert_null(far.best);
}

static void quantities_need_a_unit_that_exists(void **state)
{
	static const char *const bad[] = { "5",	   "",	   "s",	       "-1s",
					   "1e3s", "1,5s", "1 parsec", "99999999999h" };
	uint64_t value;

	assert_true(!parse_duration("1.5 s", &value, NULL) && value == 1500 * LND_MSEC);
	assert_true(!parse_duration("0", &value, NULL) && value == 0);
	assert_true(!parse_size("64KiB", &value, NULL) && value == 65536);
	assert_true(!parse_size("1MB", &value, NULL) && value == 1000000);
	assert_true(!parse_number("0x10", 1, 16, &value, NULL) && value == 16);
	assert_int_equal(parse_number("17", 1, 16, &value, NULL), -EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(parse_duration(bad[i], &value, NULL), -EINVAL);
	assert_string_equal(duration_str(1234567).text, "1.23 ms");
	assert_string_equal(size_str(65536).text, "64 KiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(outside_text_cannot_steer_a_terminal),
		cmocka_unit_test(the_nearest_name_is_guessed_and_a_far_one_is_not),
		cmocka_unit_test(quantities_need_a_unit_that_exists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
