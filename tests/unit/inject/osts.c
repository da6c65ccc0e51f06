// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Finding a server's OSTs, in a stand-in for a client's sysfs. */
#include "inject/agent/load/osts.h"

#include "model/nid.h"
#include "tests/support/test.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOUNT "my-fs-ffff8881"

static char root[] = "/tmp/lndtrace-osts-XXXXXX";

static void put(const char *device, const char *name, const char *text)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", device, name);
	file = fopen(path, "w");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

static int make_devices(void **state)
{
	static const char *const devices[][3] = {
		{ "my-fs-OST0000-osc-ffff8881", "192.0.2.3@o2ib", "1" },
		{ "my-fs-OST0001-osc-ffff8881", "192.0.2.2@o2ib", "1" },
		{ "my-fs-OST0002-osc-ffff8881", "192.0.2.2@o2ib", "0" },
		{ "my-fs-OST0003-osc-ffff8881", "<none>", "1" },
		{ "my-fs-OST001a-osc-ffff8881", "198.51.100.2@o2ib1", "1" },
		{ "my-fs-OST0004-osc-ffff9999", "192.0.2.2@o2ib", "1" },
		{ "other-OST0005-osc-ffff7777", "192.0.2.9@o2ib", "1" },
	};

	if (!mkdtemp(root) || chdir(root))
		return -1;
	for (size_t i = 0; i < sizeof(devices) / sizeof(*devices); i++) {
		mkdir(devices[i][0], 0700);
		put(devices[i][0], "ost_conn_uuid", devices[i][1]);
		put(devices[i][0], "active", devices[i][2]);
	}
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static int remove_devices(void **state)
{
	return nftw(root, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static void only_its_active_osts_of_that_mount_are_found(void **state)
{
	struct osts osts = { .nid_count = 2 };

	nid_parse("192.0.2.2@o2ib", &osts.server[0], NULL);
	nid_parse("198.51.100.2@o2ib1", &osts.server[1], NULL);
	assert_int_equal(osts_find_in(&osts, root, MOUNT, NULL), 0);
	assert_int_equal(osts.count, 2);
	assert_int_equal(osts.indices[0], 1);
	assert_int_equal(osts.indices[1], 26);
}

static void a_server_of_another_file_system_is_an_error(void **state)
{
	struct osts osts = { .nid_count = 1 };
	struct lnd_error why;

	nid_parse("192.0.2.9@o2ib", &osts.server[0], NULL);
	assert_int_equal(osts_find_in(&osts, root, MOUNT, &why), -EINVAL);
	assert_contains(why.text, "no active OST of my-fs is on the server 192.0.2.9@o2ib");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_its_active_osts_of_that_mount_are_found),
		cmocka_unit_test(a_server_of_another_file_system_is_an_error),
	};

	return cmocka_run_group_tests(tests, make_devices, remove_devices);
}
