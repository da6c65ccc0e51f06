// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The self-test says yes only to what it has measured. */
#include "loader/trace/layout.h"
#include "selftest/loopback.h"
#include "selftest/parts.h"
#include "tests/support/test.h"

static const char *judged(const struct kernel_layout *described)
{
	static char text[1024];
	struct answers answers = { .out = fmemopen(text, sizeof(text), "w") };

	selftest_offsets(&answers, described);
	fclose(answers.out);
	return text;
}

static void an_offset_that_no_btf_describes_is_not_confirmed(void **state)
{
	struct kernel_layout described = layout_unknown();

	assert_contains(judged(&described), "there is no BTF");
	described = layout_usual();
	assert_contains(judged(&described), " yes ");
	described.send_mad = OFFSET_UNKNOWN;
	assert_contains(judged(&described), " not-known ");
	assert_contains(judged(&described), "ib_mad_send_buf.mad: not in it");
	described.id_qp = 24;
	assert_contains(judged(&described), " no ");
	assert_contains(judged(&described), "rdma_cm_id.qp: at 24");
}

static void giving_up_at_once_shows_no_timeout(void **state)
{
	assert_int_equal(loopback_kept_time(1, 400), TRI_UNKNOWN);
	assert_int_equal(loopback_kept_time(450, 400), TRI_TRUE);
	assert_int_equal(loopback_kept_time(2588, 400), TRI_FALSE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_offset_that_no_btf_describes_is_not_confirmed),
		cmocka_unit_test(giving_up_at_once_shows_no_timeout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
