// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/paths.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char root[] = "/tmp/lndtrace-paths.XXXXXX";

static int set_up(void **state)
{
	return !mkdtemp(root) || chdir(root) ||
	       system("mkdir -p opt/bin opt/share/lndtrace/drills src/build/asan src/inject/drills &&"
		      "touch opt/bin/lndtrace src/build/lndtrace src/build/asan/lndtrace &&"
		      "ln -s opt/bin/lndtrace link");
}

static int tear_down(void **state)
{
	return system("rm -r opt src link") || rmdir(root);
}

static void files_are_found_from_the_program(void **state)
{
	static const char *const rows[][2] = {
		{ "opt/bin/lndtrace", "/opt/share/lndtrace/drills" },
		{ "link", "/opt/share/lndtrace/drills" },
		{ "src/build/lndtrace", "/src/inject/drills" },
		{ "src/build/asan/lndtrace", "/src/inject/drills" },
	};
	char path[PATH_MAX];

	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
		assert_int_equal(shipped_path_from(rows[i][0], SHIPPED_DRILLS, path, NULL), 0);
		assert_contains(path, rows[i][1]);
	}
}

static void a_missing_file_is_named(void **state)
{
	struct lnd_error why;
	char path[PATH_MAX];

	assert_int_equal(shipped_path_from("link", SHIPPED_PRELOAD, path, &why), -ENOENT);
	assert_contains(why.text, "/opt/lib/lndtrace/liblnd-preload.so");
	assert_int_equal(shipped_path_from("src/build/lndtrace", SHIPPED_PRELOAD, path, &why),
			 -ENOENT);
	assert_contains(why.text, "/src/build/liblnd-preload.so");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_are_found_from_the_program),
		cmocka_unit_test(a_missing_file_is_named),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
