// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Events in, Prometheus's text out. */
#include "model/survey.h"
#include "report/metrics/exposition.h"
#include "tests/support/event_text.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define RAIL	 "device=mlx5_0 port=1 nid=192.0.2.1@o2ib"
#define OTHER	 "device=mlx5_1 port=1 nid=198.51.100.1@o2ib1"
#define PEER	 " peer=192.0.2.2@o2ib"
#define NI	 "{host=\"a\",nid=\"192.0.2.1@o2ib\",device=\"mlx5_0\",port=\"1\""
#define OTHER_NI "{host=\"a\",nid=\"198.51.100.1@o2ib1\",device=\"mlx5_1\",port=\"1\""
#define PORT	 "{host=\"a\",device=\"mlx5_0\",port=\"1\""
#define REAL	 ",injected=\"false\"}"
#define INJECTED ",injected=\"true\"}"
#define ABSENT	 (-12345)

/* An event on host "a", @seconds after it booted. */
#define AT(seconds, format, ...)                                                     \
	model_apply(*state, event_of(format " host=a uptime_ns=%llu", ##__VA_ARGS__, \
				     (unsigned long long)((seconds)*1e9)))

#define assert_metric(series, expected) assert_float_equal(value_of(*state, series), expected, 1e-9)

static double value_of(const struct model *model, const char *series)
{
	char wanted[512];
	char *page = NULL;
	size_t len;
	FILE *out = open_memstream(&page, &len);
	const char *found;
	double value;

	metrics_write(model, out);
	fclose(out);
	snprintf(wanted, sizeof(wanted), "\nlndtrace_%s ", series);
	found = strstr(page, wanted);
	value = found ? strtod(found + strlen(wanted), NULL) : ABSENT;
	free(page);
	return value;
}

static int make_model(void **state)
{
	*state = model_new(2);
	return !*state;
}

static int free_model(void **state)
{
	model_free(*state);
	return 0;
}

static void counters_start_at_zero_and_gauges_absent(void **state)
{
	AT(1, "gid-change " RAIL);
	assert_metric("device_events_total" PORT ",event=\"port-err\"" REAL, 0);
	assert_metric("device_events_total{host=\"a\",device=\"mlx5_0\",port=\"\","
		      "event=\"device-fatal\"" INJECTED,
		      0);
	assert_metric(
		"rejects_total" NI ",reason=\"fatal\",direction=\"sent\",harmful=\"true\"" REAL, 0);
	assert_metric("faults_total{host=\"a\",fault=\"flap\"}", 0);
	assert_metric("lost_events_total{host=\"a\"}", 0);
	assert_metric("port_up" PORT "}", ABSENT);
	assert_metric("ni_health" NI "}", ABSENT);
	assert_metric("payload_bytes_total" NI ",direction=\"sent\"}", ABSENT);
}

static void what_several_report_counts_once(void **state)
{
	for (int flap = 0; flap < 3; flap++)
		AT(1, "port-err source=kernel " RAIL);
	for (int flap = 0; flap < 3; flap++) {
		AT(1.1, "port-err source=core pid=7 " RAIL);
		AT(1.1, "port-err source=core pid=8 " RAIL);
	}
	assert_metric("device_events_total" PORT ",event=\"port-err\"" REAL, 3);
	AT(9, "port-err source=core pid=9 " RAIL);
	assert_metric("device_events_total" PORT ",event=\"port-err\"" REAL, 4);
	AT(10, "conn-up source=kernel duration_ns=5000000 " RAIL PEER);
	AT(10, "conn-up source=core duration_ns=6000000 " RAIL PEER);
	assert_metric("handshakes_total" NI ",result=\"established\"" REAL, 1);
	assert_metric("handshake_duration_seconds_bucket" NI ",le=\"0.001\"}", 0);
	assert_metric("handshake_duration_seconds_bucket" NI ",le=\"0.005\"}", 1);
	assert_metric("connections" NI "}", 1);
	AT(11, "conn-down source=core error=EIO " RAIL PEER);
	AT(11, "conn-down source=kernel " RAIL PEER);
	AT(19, "conn-down source=kernel " RAIL PEER);
	assert_metric("connections" NI "}", 0);
	assert_metric("disconnects_total" NI ",result=\"error\"" REAL, 1);
}

static void a_fault_claims_what_happens_on_its_rail_only(void **state)
{
	AT(1, "gid-change " RAIL);
	AT(2, "fault-start source=injector fault=port-err device=mlx5_0 port=1 "
	      "duration_ns=5000000000");
	AT(2, "ni-down source=kernel nid=192.0.2.1@o2ib");
	AT(3, "ni-down source=kernel " OTHER);
	AT(3, "resend " OTHER " peer=192.0.2.1@o2ib");
	assert_metric("faults_active{host=\"a\",fault=\"port-err\"}", 1);
	assert_metric("ni_downs_total" NI INJECTED, 1);
	assert_metric("ni_injected" NI "}", 1);
	assert_metric("ni_downs_total" OTHER_NI REAL, 1);
	assert_metric("ni_injected" OTHER_NI "}", 0);
	assert_metric("resends_total" OTHER_NI INJECTED, 1);
	AT(7, "fault-end source=injector fault=port-err device=mlx5_0 port=1");
	AT(7.5, "ni-up source=kernel nid=192.0.2.1@o2ib");
	assert_metric("faults_active{host=\"a\",fault=\"port-err\"}", 0);
	assert_metric("recovery_duration_seconds_sum" NI INJECTED, 5.5);
	AT(38, "port-err source=kernel " RAIL);
	assert_metric("device_events_total" PORT ",event=\"port-err\"" REAL, 1);
}

static void an_ni_whose_status_is_unseen_is_neither_up_nor_down(void **state)
{
	AT(1, "ni-down source=kernel " RAIL);
	assert_metric("ni_up" NI "}", 0);
	AT(2, "blind source=kernel name=ni-status " RAIL);
	assert_metric("ni_up" NI "}", ABSENT);
}

static void a_fault_that_never_ends_stops_muting(void **state)
{
	AT(1, "fault-start source=injector fault=flap duration_ns=5000000000 " RAIL);
	AT(1, "ni-down injected=true " RAIL);
	AT(35, "health health=0 " RAIL);
	assert_metric("ni_injected" NI "}", 1);
	AT(37, "health health=0 " RAIL);
	assert_metric("ni_injected" NI "}", 0);
	assert_metric("faults_active{host=\"a\",fault=\"flap\"}", 0);
}

static void a_fault_in_a_process_does_not_claim_the_hardware(void **state)
{
	AT(1, "fault-start source=core pid=7 fault=delay " RAIL);
	AT(2, "port-err source=kernel " RAIL);
	assert_metric("device_events_total" PORT ",event=\"port-err\"" REAL, 1);
	AT(3, "process-exit pid=7");
	assert_metric("faults_active{host=\"a\",fault=\"delay\"}", 0);
}

static void rejects_are_told_apart(void **state)
{
#define DEPTH "rejects_total" NI ",reason=\"queue-depth\",direction=\"received\",harmful="
	AT(1, "reject source=log direction=received reason=queue-depth count=5 " RAIL PEER);
	AT(2, "reject source=log direction=received reason=queue-depth retry=false " RAIL PEER);
	AT(3, "reject direction=sent reason=consumer peer_addr=192.0.2.9:4420");
	assert_metric(DEPTH "\"false\"" REAL, 5);
	assert_metric(DEPTH "\"true\"" REAL, 1);
	assert_metric("rejects_total{host=\"a\",nid=\"\",device=\"\",port=\"\",reason=\"consumer\","
		      "direction=\"sent\",harmful=\"false\"" REAL,
		      1);
}

static void totals_never_fall_as_processes_come_and_go(void **state)
{
#define STATS "ni-stats source=core state=up health=900 size=64 in_use=3 " RAIL
	AT(1, STATS " pid=7 sent_bytes=100");
	AT(1, STATS " pid=8 sent_bytes=10");
	AT(2, STATS " pid=7 sent_bytes=150");
	AT(2, STATS " pid=8 sent_bytes=5");
	assert_metric("payload_bytes_total" NI ",direction=\"sent\"}", 165);
	assert_metric("pool_objects_in_use" NI ",pool=\"descriptors\"}", 3);
	AT(3, "process-exit pid=7");
	assert_metric("ni_health" NI "}", 900);
	AT(3, "process-exit pid=8");
	assert_metric("ni_health" NI "}", ABSENT);
	assert_metric("ni_up" NI "}", ABSENT);
	AT(4, STATS " pid=7 sent_bytes=200");
	assert_metric("payload_bytes_total" NI ",direction=\"sent\"}", 365);
}

static void the_kernels_buckets_add_up(void **state)
{
	AT(1, "op-stats op=get name=latency duration_ns=4096 count=2 " RAIL);
	AT(1, "op-stats op=get direction=received name=latency duration_ns=4096 count=7 " RAIL);
	AT(1, "op-stats op=get name=latency duration_ns=8192 count=3 " RAIL);
	AT(1, "op-stats op=get name=latency-sum duration_ns=25000 count=5 " RAIL);
	AT(1, "op-stats op=get name=size bytes=1048576 count=5 " RAIL);
	assert_metric("operation_duration_seconds_bucket" NI ",op=\"get\",le=\"0.000004096\"}", 2);
	assert_metric("operation_duration_seconds_count" NI ",op=\"get\"}", 5);
	assert_metric("operation_duration_seconds_sum" NI ",op=\"get\"}", 0.000025);
	assert_metric("operation_size_bytes_bucket" NI ",op=\"get\",le=\"262144\"}", 0);
	assert_metric("operation_size_bytes_bucket" NI ",op=\"get\",le=\"1048576\"}", 5);
}

static void what_is_beyond_a_bound_is_still_counted(void **state)
{
	for (int i = 1; i <= 5; i++)
		AT(1, "unreachable " RAIL " peer=192.0.2.%d@o2ib", i);
	assert_metric("peer_errors_total{host=\"a\",peer=\"192.0.2.2@o2ib\"}", 1);
	assert_metric("peer_errors_total{host=\"a\",peer=\"192.0.2.3@o2ib\"}", ABSENT);
	assert_metric("peer_errors_total{host=\"a\",peer=\"other\"}", 3);
	assert_metric("peer_overflow_events_total{host=\"a\"}", 3);
	/* The NI above, its device and its port have taken three places. */
	for (int i = 0; i < MODEL_MAX_HOST_RAILS; i++)
		AT(2, "failover nid=%d@kfi", i);
	assert_metric("failovers_total{host=\"a\",nid=\"\",device=\"\",port=\"\"" REAL, 3);
}

static void label_values_are_escaped(void **state)
{
	model_apply(*state, event_of("lost count=4 host=a\"}\\\n\xff"));
	assert_metric("lost_events_total{host=\"a\\\"}\\\\\\\\x0a\\\\xff\"}", 4);
}

static void a_survey_gives_the_kernels_state_unless_events_are_newer(void **state)
{
	struct rdma_port port = { .device = "mlx5_0", .port = 1, .active = true, .addr_count = 1 };
	struct ni_state ni = { .status = TRI_TRUE,
			       .fatal = TRI_FALSE,
			       .health = reading_of(700),
			       .sent_messages = reading_of(9),
			       .received_messages = reading_of(0) };
	struct snapshot found = { { &port, 1 }, &ni, 1, .time = 2 * LND_SEC, .has_nis = true };
	const struct event_filter other = { .device_count = 1, .devices = { { "mlx5_1" } } };
	struct host *host = model_host(*state, "a");

	lnd_nid_parse("192.0.2.1@o2ib", &ni.nid, NULL);
	port.addrs[0].ipv4 = lnd_nid_addr(ni.nid);
	AT(1, "lost");
	survey_apply(&found, &other, *state, host);
	assert_metric("port_up" PORT "}", ABSENT);
	assert_metric("ni_up" NI "}", ABSENT);
	survey_apply(&found, NULL, *state, host);
	assert_metric("port_up" PORT "}", 1);
	assert_metric("ni_up" NI "}", 1);
	assert_metric("ni_health" NI "}", 700);
	assert_metric("messages_total" NI ",direction=\"sent\"}", 9);
	AT(3, "port-err " RAIL);
	AT(3, "ni-down " RAIL);
	survey_apply(&found, NULL, *state, host);
	assert_metric("port_up" PORT "}", 0);
	assert_metric("ni_up" NI "}", 0);
	found.time = 4 * LND_SEC;
	survey_apply(&found, NULL, *state, host);
	assert_metric("port_up" PORT "}", 1);
	assert_metric("recovery_duration_seconds_count" NI REAL, 1);
	found.ni_count = 0;
	survey_apply(&found, NULL, *state, host);
	assert_metric("ni_up" NI "}", ABSENT);
}

#define WITH_A_MODEL(test) cmocka_unit_test_setup_teardown(test, make_model, free_model)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_A_MODEL(counters_start_at_zero_and_gauges_absent),
		WITH_A_MODEL(what_several_report_counts_once),
		WITH_A_MODEL(a_fault_claims_what_happens_on_its_rail_only),
		WITH_A_MODEL(an_ni_whose_status_is_unseen_is_neither_up_nor_down),
		WITH_A_MODEL(a_fault_that_never_ends_stops_muting),
		WITH_A_MODEL(a_fault_in_a_process_does_not_claim_the_hardware),
		WITH_A_MODEL(rejects_are_told_apart),
		WITH_A_MODEL(totals_never_fall_as_processes_come_and_go),
		WITH_A_MODEL(the_kernels_buckets_add_up),
		WITH_A_MODEL(what_is_beyond_a_bound_is_still_counted),
		WITH_A_MODEL(label_values_are_escaped),
		WITH_A_MODEL(a_survey_gives_the_kernels_state_unless_events_are_newer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
