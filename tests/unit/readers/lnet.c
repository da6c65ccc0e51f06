// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A snapshot from debugfs and lnetctl, and what it says of an NI. */
#include "readers/lnet/debugfs.h"
#include "readers/lnet/lnetctl.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLES "tests/data/lustre-2.17/port-err.node-a."

static FILE *open_sample(const char *path)
{
	FILE *file = fopen(path, "re");

	assert_non_null(file);
	return file;
}

static void lnetctl_adds_details_to_debugfs(void **state)
{
	FILE *table = open_sample(SAMPLES "nis.txt");
	FILE *yaml = open_sample(SAMPLES "net-show.yaml");
	struct snapshot all = { 0 };
	char text[16384];

	assert_int_equal(debugfs_read(table, debugfs_nis_row, &all), 0);
	assert_int_equal(all.ni_count, 2);
	assert_true(all.nis[0].status == TRI_FALSE && all.nis[1].status == TRI_TRUE &&
		    all.nis[0].fatal == TRI_UNKNOWN);
	assert_int_equal(lnetctl_snapshot_text(text, fread(text, 1, sizeof(text), yaml), &all), 0);
	assert_int_equal(all.ni_count, 2);
	assert_string_equal(lnd_nid_str(all.nis[0].nid).text, "192.0.2.1@o2ib");
	assert_true(all.nis[0].fatal == TRI_TRUE && all.nis[1].fatal == TRI_FALSE);
	assert_int_equal(all.nis[0].health.value, 1000);
	assert_int_equal(all.nis[0].min_credits.value, 255);
	assert_string_equal(all.nis[1].netdev, "eth1");
	snapshot_free(&all);
	fclose(table);
	fclose(yaml);
}

static void an_nis_partitions_add_up(void **state)
{
	char text[] =
		"192.0.2.1@o2ib up -1 1 8 0 128 -3 -9\n192.0.2.1@o2ib up -1 1 8 0 128 100 7\nshort\n";
	FILE *table = fmemopen(text, strlen(text), "r");
	struct snapshot all = { 0 };

	assert_int_equal(debugfs_read(table, debugfs_nis_row, &all), 0);
	assert_int_equal(all.ni_count, 1);
	assert_int_equal(all.nis[0].max_credits.value, 256);
	assert_int_equal(all.nis[0].credits.value, 97);
	snapshot_free(&all);
	fclose(table);
}

static void peers_are_read(void **state)
{
	FILE *table = open_sample(SAMPLES "peers.txt");
	struct snapshot all = { 0 };

	assert_int_equal(debugfs_read(table, debugfs_peers_row, &all), 0);
	assert_int_equal(all.peer_ni_count, 1);
	assert_int_equal(all.peer_nis[0].up, TRI_UNKNOWN);
	assert_int_equal(all.peer_nis[0].credits.value, 32);
	assert_int_equal(all.peer_nis[0].min_credits.value, 31);
	snapshot_free(&all);
	fclose(table);
}

static struct snapshot snapshot_of(const char *yaml)
{
	struct snapshot all = { 0 };

	assert_int_equal(lnetctl_snapshot_text(yaml, strlen(yaml), &all), 0);
	return all;
}

#define NI(keys)	     "net:\n- net type: o2ib\n  local NI(s):\n  - {nid: 192.0.2.1@o2ib, " keys "}\n"
#define STATS(fatal, health) ", health stats: {fatal_error: " fatal ", health value: " health "}"

static void an_ni_is_judged_by_what_is_known(void **state)
{
	static const struct {
		const char *yaml;
		enum tri port_up, usable;
		enum ni_trouble trouble;
	} cases[] = {
		{ NI("status: up" STATS("0", "1000")), TRI_UNKNOWN, TRI_TRUE },
		{ NI("status: up"), TRI_UNKNOWN, TRI_UNKNOWN },
		{ NI("status: up"), TRI_TRUE, TRI_TRUE },
		{ NI("status: up"), TRI_FALSE, TRI_FALSE, NI_TROUBLE_LINK },
		{ NI("status: up" STATS("", "")), TRI_UNKNOWN, TRI_UNKNOWN },
		{ NI("status: " STATS("0", "1000")), TRI_TRUE, TRI_UNKNOWN },
		{ NI("status: up" STATS("1", "1000")), TRI_TRUE, TRI_FALSE, NI_TROUBLE_LINK },
		{ NI("status: down"), TRI_TRUE, TRI_FALSE, NI_TROUBLE_UNKNOWN },
		{ NI("status: down" STATS("0", "")), TRI_TRUE, TRI_FALSE, NI_TROUBLE_UNKNOWN },
		{ NI("status: down" STATS("0", "1000")), TRI_TRUE, TRI_FALSE, NI_TROUBLE_STUCK },
		{ NI("status: down" STATS("0", "0")), TRI_TRUE, TRI_FALSE, NI_TROUBLE_HEALTH },
		{ NI("status: down" STATS("0", "1000")) "routing:\n- cpt[0]: {}\n- enable: 1\n",
		  TRI_TRUE, TRI_FALSE, NI_TROUBLE_SILENCE },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct snapshot all = snapshot_of(cases[i].yaml);

		assert_int_equal(all.ni_count, 1);
		if (cases[i].port_up != TRI_UNKNOWN) {
			all.ports = (struct rdma_ports){ calloc(1, sizeof(struct rdma_port)), 1 };
			all.ports.ports->active = cases[i].port_up == TRI_TRUE;
			all.ports.ports->addrs[all.ports.ports->addr_count++].ipv4 =
				nid_ipv4(all.nis->nid);
		}
		snapshot_join_ports(&all);
		assert_int_equal(ni_is_usable(all.nis), cases[i].usable);
		assert_int_equal(ni_why_down(all.nis), cases[i].trouble);
		snapshot_free(&all);
	}
}

static void peers_and_routes_come_from_an_export(void **state)
{
	struct snapshot all = snapshot_of(
		"peer:\n- primary nid: 17@kfi\n  peer ni:\n"
		"  - {nid: '2001:db8::1@tcp', state: NA, available_tx_credits: 4294967259}\n"
		"route:\n- {net: o2ib1, gateway: 192.0.2.9@o2ib, state: down}\n");

	assert_int_equal(all.peer_ni_count, 1);
	assert_string_equal(nid_str(all.peer_nis->primary).text, "17@kfi");
	assert_int_equal(all.peer_nis->credits.value, -37);
	assert_false(all.peer_nis->health.known || all.peer_nis->min_credits.known);
	assert_int_equal(all.route_count, 1);
	assert_string_equal(net_str(all.routes->net).text, "o2ib1");
	assert_int_equal(all.routes->up, TRI_FALSE);
	snapshot_free(&all);
}

static void a_row_tells_a_router_and_a_bad_nid_is_counted(void **state)
{
	char text[] = "nid status alive\n192.0.2.1@o2ib down 115\n1@mystery up -1\n";
	FILE *table = fmemopen(text, strlen(text), "r");
	struct snapshot all = { 0 };

	assert_int_equal(debugfs_read(table, debugfs_nis_row, &all), 0);
	assert_int_equal(all.ni_count, 1);
	assert_int_equal(all.nis->on_router, TRI_TRUE);
	assert_false(all.nis->credits.known);
	assert_int_equal(all.unread, 1);
	assert_int_equal(all.first_unread_line, 3);
	snapshot_free(&all);
	fclose(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lnetctl_adds_details_to_debugfs),
		cmocka_unit_test(an_nis_partitions_add_up),
		cmocka_unit_test(peers_are_read),
		cmocka_unit_test(an_ni_is_judged_by_what_is_known),
		cmocka_unit_test(peers_and_routes_come_from_an_export),
		cmocka_unit_test(a_row_tells_a_router_and_a_bad_nid_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
