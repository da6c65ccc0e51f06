// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which counter a drill reads for a rail, in sysfs trees shaped as each driver makes them. */
#include "inject/drill/node/rail_counter.h"
#include "tests/support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DEVICE "class/infiniband/hca0/"
#define PORT   DEVICE "ports/2/"

static const struct rdma_port port = { .device = "hca0", .port = 2, .netdev = "eth7" };
static char root[32];

static void put(const char *name, const char *text)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

/* Every port has an interface, whose statistics are a trap on an adapter. */
static int make_tree(void **state)
{
	snprintf(root, sizeof(root), "/tmp/sysfs-XXXXXX");
	assert_non_null(mkdtemp(root));
	put("class/net/eth7/statistics/tx_bytes", "1");
	put("class/net/eth7/statistics/rx_bytes", "2");
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static int remove_tree(void **state)
{
	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* -1 if not known. */
static int64_t counted(void)
{
	struct rail_counter counter;
	uint64_t bytes;

	rail_counter_find(root, &port, &counter);
	return rail_counter_read(&counter, &bytes) ? (int64_t)bytes : -1;
}

static void infiniband_counts_words(void **state)
{
	put(PORT "counters/port_xmit_data", "5000000000");
	put(PORT "counters/port_rcv_data", "10");
	assert_int_equal(counted(), 20000000040);
}

static void irdma_counts_octets(void **state)
{
	put(PORT "hw_counters/ip4OutOctets", "700");
	put(PORT "hw_counters/ip4InOctets", "80");
	assert_int_equal(counted(), 780);
}

static void bnxt_re_counts_bytes(void **state)
{
	put(PORT "counters/port_xmit_data", "N/A (no PMA)");
	put(PORT "counters/port_rcv_data", "N/A (no PMA)");
	put(PORT "hw_counters/tx_bytes", "900");
	put(PORT "hw_counters/rx_bytes", "10");
	assert_int_equal(counted(), 910);
}

static void only_soft_roce_is_counted_at_its_interface(void **state)
{
	put(PORT "hw_counters/sent_pkts", "50");
	assert_int_equal(counted(), -1);
	put(DEVICE "parent", "eth7");
	assert_int_equal(counted(), 3);
}

static void a_counter_that_stops_is_not_known(void **state)
{
	struct rail_counter counter;
	uint64_t bytes;

	put(PORT "counters/port_xmit_data", "4294967000");
	put(PORT "counters/port_rcv_data", "10");
	rail_counter_find(root, &port, &counter);
	assert_true(rail_counter_read(&counter, &bytes));
	put(PORT "counters/port_xmit_data", "4294967295");
	assert_false(rail_counter_read(&counter, &bytes));
	put(PORT "counters/port_xmit_data", "");
	assert_false(rail_counter_read(&counter, &bytes));
}

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, make_tree, remove_tree)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_TREE(infiniband_counts_words),
		IN_TREE(irdma_counts_octets),
		IN_TREE(bnxt_re_counts_bytes),
		IN_TREE(only_soft_roce_is_counted_at_its_interface),
		IN_TREE(a_counter_that_stops_is_not_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
