// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A NID that has an owner is never borrowed. */
#include "lnd-core/transport/host/claim.h"
#include "tests/support/loopback.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#define HEADING "nid                      status alive refs peer  rtr   max    tx   min\\n"
#define COLUMNS "     up     0    1    8    0   256   256   256\\n"

static char root[] = "/tmp/lnd-claim-XXXXXX";
static struct lnd_error why;

static int check(const char *text)
{
	lnd_nid_t nid = 0;

	assert_int_equal(lnd_nid_parse(text, &nid, NULL), 0);
	return claim_check_lnet(root, nid, "ib0", &why);
}

static void write_table(const char *lines)
{
	shell("cd %s/sys; mkdir -p kernel/debug/lnet; printf '%s' >kernel/debug/lnet/nis", root,
	      lines);
}

static void lnet_keeps_its_nids(void **state)
{
	assert_non_null(mkdtemp(root));
	assert_int_equal(check("192.0.2.1@o2ib"), 0);

	shell("mkdir -p %s/sys/module/lnet", root);
	assert_int_equal(check("192.0.2.1@o2ib"), -EACCES);
	assert_contains(why.text, "LNet is loaded");
	write_table("");
	assert_int_equal(check("192.0.2.1@o2ib"), -EACCES);
	write_table("a format to come\\n");
	assert_int_equal(check("192.0.2.1@o2ib"), -EACCES);
	write_table(HEADING);
	assert_int_equal(check("192.0.2.1@o2ib"), 0);

	write_table(HEADING "0@lo" COLUMNS "2001:db8::1@tcp" COLUMNS "192.0.2.11@o2ib" COLUMNS
			    "192.0.2.1@o2ib3" COLUMNS);
	assert_int_equal(check("192.0.2.1@o2ib"), 0);
	assert_int_equal(check("192.0.2.1@o2ib3"), -EADDRINUSE);
	assert_int_equal(check("192.0.2.11@o2ib0"), -EADDRINUSE);
	assert_contains(why.text, "kernel LNet");
	assert_contains(why.text, "ip address add ADDRESS/PREFIX dev ib0");
	shell("rm -r %s", root);
}

static void a_process_keeps_its_nid_until_it_is_killed(void **state)
{
	lnd_nid_t nid = loopback_nid(1);
	char owner[32], claimed = 0;
	int told[2], err;
	pid_t child;

	assert_int_equal(pipe(told), 0);
	child = fork();
	assert_true(child >= 0);
	if (child == 0) {
		claimed = (char)(claim_nid("test", nid, "ib0", NULL) >= 0);
		_exit(write(told[1], &claimed, 1) < 0 ? 1 : (int)sleep(600));
	}
	assert_int_equal(read(told[0], &claimed, 1), 1);
	err = claim_nid("test", nid, "ib0", &why);
	assert_true(claim_nid("elsewhere", nid, "ib0", NULL) >= 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	assert_true(claimed);
	assert_int_equal(err, -EADDRINUSE);
	snprintf(owner, sizeof(owner), "process %d,", child);
	assert_contains(why.text, owner);
	assert_true(claim_nid("test", nid, "ib0", NULL) >= 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lnet_keeps_its_nids),
		cmocka_unit_test(a_process_keeps_its_nid_until_it_is_killed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
