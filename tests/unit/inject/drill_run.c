// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The runner on the simulator: each kind of expectation is met when true, and missed when false. */
#include "inject/drill/run.h"
#include "report/events/json.h"
#include "service/payload.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

#define NODES                                                      \
	"nodes:\n"                                                 \
	"  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}\n" \
	"  server: {nids: [192.0.2.2@o2ib, 198.51.100.2@o2ib1]}\n"

#define FAILOVER                                                                     \
	NODES "duration: 3s\n"                                                       \
	      "traffic:\n"                                                           \
	      "  - {name: puts, from: client, to: server, size: 8KiB, rate: 50/s}\n" \
	      "  - {from: server, to: client, op: ping, rate: 1/s}\n"                \
	      "steps: [{at: 1s, inject: port-err, target: 192.0.2.1@o2ib, for: 1s}]\n"

struct outcome {
	struct drill *drill;
	struct drill_result result;
	struct lnd_error why;
};

static int try_run(const char *text, const struct drill_run_opts *opts, struct outcome *out)
{
	static const struct drill_run_opts silent;

	*out = (struct outcome){ 0 };
	if (drill_parse(text, strlen(text), "test.yaml", &out->drill, &out->why))
		fail_msg("%s", out->why.text);
	return drill_run(out->drill, opts ?: &silent, &out->result, &out->why);
}

static void release(struct outcome *out)
{
	drill_result_free(&out->result);
	drill_free(out->drill);
}

static void assert_passes(const char *text, const struct drill_run_opts *opts)
{
	struct outcome out;

	if (try_run(text, opts, &out))
		fail_msg("%s", out.why.text);
	if (out.result.failure)
		fail_msg("%s; seen: %s", out.result.failure->wanted, out.result.failure->seen);
	release(&out);
}

static const struct {
	const char *expectation;
	enum drill_verdict verdict;
	const char *seen;
} claims[] = {
	{ "{event: ni-down, nid: 192.0.2.1@o2ib, host: client, times: 1}", DRILL_MET, "at 1" },
	{ "{event: ni-down, nid: 198.51.100.1@o2ib1}", DRILL_MISSED, "has {nid: 192.0.2.1@o2ib}" },
	{ "{event: ni-down, qp: 3}", DRILL_MISSED, "has {qp: absent}" },
	{ "{event: device-fatal}", DRILL_MISSED, "no device-fatal event at all" },
	{ "{event: ni-down, times: 2}", DRILL_MISSED, "once" },
	{ "{event: ni-down, since: 1500ms}", DRILL_MISSED, "outside the time given" },
	{ "{event: ni-down, until: 1s}", DRILL_MISSED, "outside the time given" },
	{ "{event: ni-down, by: 1001ms, within: 1ms}", DRILL_MET, "" },
	{ "{event: ni-down, by: 999ms}", DRILL_MISSED, "at 1" },
	{ "{event: peer-ni-down, within: 1us}", DRILL_MISSED, "after the fault" },
	{ "{event: ni-up, duration_ns: 0.9s..1.1s}", DRILL_MET, "" },
	{ "{event: ni-up, duration_ns: '< 0.9s'}", DRILL_MISSED, "duration_ns: " },
	{ "{event: port-err, injected: true}", DRILL_MET, "" },
	{ "{never: port-err, injected: false}", DRILL_MET, "none" },
	{ "{never: ni-down}", DRILL_MISSED, "once, at 1" },
	{ "{order: [{event: ni-down}, {event: ni-up, within: 2s}]}", DRILL_MET, "from 1" },
	{ "{order: [{event: ni-down}, {event: ni-up, within: 0.5s}]}", DRILL_MISSED,
	  "the ni-up came" },
	{ "{order: [{event: ni-up}, {event: ni-down}]}", DRILL_MISSED,
	  "no such ni-down after the ni-up" },
	{ "{rail: 192.0.2.1@o2ib, before: busy, during: idle, after: busy}", DRILL_MET, "" },
	{ "{rail: 192.0.2.1@o2ib, during: busy}", DRILL_MISSED, "), idle (" },
	{ "{rail: 198.51.100.1@o2ib1, during: idle}", DRILL_MISSED, "), busy (" },
	{ "{ni: 192.0.2.1@o2ib, state: down, at: 1500ms}", DRILL_MET, "is down" },
	{ "{ni: all, state: up, at: 1500ms}", DRILL_MISSED, "192.0.2.1@o2ib is down" },
	{ "{ni: all, state: up, health: 1000}", DRILL_MET, "all are up" },
	{ "{ni: 192.0.2.2@o2ib, state: up, health: '<1000'}", DRILL_MISSED, "health 1000" },
	{ "{sent: 153, delivered: 153, failed: 0}", DRILL_MET, "" },
	{ "{traffic: puts, delivered: 50, since: 1s, until: 2s}", DRILL_MET, "" },
	{ "{failed: '>0'}", DRILL_MISSED, "failed 0" },
	{ "{max_stall: 1us}", DRILL_MISSED, "max_stall " },
};

static void expectations_are_met_only_when_true(void **state)
{
	struct outcome out;
	char *text = NULL;
	size_t len;
	FILE *file = open_memstream(&text, &len);

	fputs(FAILOVER "expect:\n", file);
	for (size_t i = 0; i < ARRAY_SIZE(claims); i++)
		fprintf(file, "  - %s\n", claims[i].expectation);
	fclose(file);
	assert_int_equal(try_run(text, NULL, &out), 0);
	assert_int_equal(out.result.check_count, ARRAY_SIZE(claims));
	for (size_t i = 0; i < ARRAY_SIZE(claims); i++) {
		const struct drill_check *check = &out.result.checks[i];

		if (check->verdict != claims[i].verdict || !strstr(check->seen, claims[i].seen))
			fail_msg("%s: verdict %d, seen: %s", check->wanted, check->verdict,
				 check->seen);
	}
	assert_false(out.result.passed);
	assert_ptr_equal(out.result.failure, &out.result.checks[1]);
	release(&out);
	free(text);
}

static void write_event(void *ctx, const struct lnd_event *ev)
{
	char line[EVENT_JSON_CHARS];

	fwrite(line, 1, event_to_json(ev, line), ctx);
}

static char *trace_of(uint64_t seed)
{
	char *trace = NULL;
	size_t len;
	struct drill_run_opts opts = { .has_seed = true,
				       .seed = seed,
				       .event = write_event,
				       .ctx = open_memstream(&trace, &len) };

	assert_passes(
		NODES
		"duration: 1s\n"
		"link: {disorder: 30}\n"
		"traffic: [{from: client, to: server, size: 0..64KiB, inflight: 4, rate: 200/s}]\n"
		"steps: [{inject: disconnect, target: client, upon: message, probability: 5%, repeat: 9}]\n"
		"expect: [{event: conn-down}]\n",
		&opts);
	fclose(opts.ctx);
	return trace;
}

static void a_seed_gives_one_trace(void **state)
{
	char *traces[] = { trace_of(5), trace_of(5), trace_of(6) };

	assert_string_equal(traces[0], traces[1]);
	assert_string_not_equal(traces[0], traces[2]);
	for (size_t i = 0; i < ARRAY_SIZE(traces); i++)
		free(traces[i]);
}

static void every_kind_of_traffic_arrives(void **state)
{
	assert_passes(
		NODES
		"duration: 1s\n"
		"traffic:\n"
		"  - {from: client, to: server, size: 0..1MiB, count: 9, buffer: scattered}\n"
		"  - {from: client, to: server, size: 0..9KiB, count: 30, inflight: 8, ack: false}\n"
		"  - {from: client, to: server, size: 0, count: 1}\n"
		"  - {from: server, to: client, op: get, size: 0..9KiB, count: 30, buffer: plain}\n"
		"  - {from: server, to: client, op: get, size: 5KiB, count: 30, exact: true, buffer: scattered}\n"
		"expect: [{sent: 100, delivered: 100}]\n",
		NULL);
}

static void flat_out_fills_the_link(void **state)
{
	/* 10 ms of two 10 Gb/s rails hold 381 operations. */
	assert_passes(NODES "duration: 10ms\n"
			    "traffic: [{from: client, to: server, size: 64KiB, inflight: 8}]\n"
			    "expect: [{delivered: 300..390}]\n",
		      NULL);
}

static void failing_traffic_backs_off(void **state)
{
	assert_passes(
		"nodes: {a: {nids: 192.0.2.1@o2ib}, b: {nids: 192.0.2.2@o2ib, listen: false}}\n"
		"duration: 10s\n"
		"traffic: [{from: a, to: b}]\n"
		"expect: [{delivered: 0, failed: 10..200}]\n",
		NULL);
}

static void a_put_without_ack_can_be_lost(void **state)
{
	assert_passes(
		NODES
		"duration: 1s\n"
		"traffic: [{from: client, to: server, size: 256, ack: false, rate: 10/s}]\n"
		"steps: [{at: 450ms, inject: corrupt-header, target: server, upon: LNET_PUT, count: 1}]\n"
		"expect: [{sent: 10, delivered: 9, failed: 0, lost: 1}]\n",
		NULL);
}

static void until_disarms_a_step(void **state)
{
	assert_passes(
		NODES
		"duration: 1s\n"
		"traffic: [{from: client, to: server, size: 8KiB, start: 500ms, count: 9}]\n"
		"steps:\n"
		"  - {inject: disconnect, target: client, upon: PUT_ACK, until: 400ms, optional: true}\n"
		"  - {inject: lid-change, target: server, upon: PUT_ACK, until: 600ms}\n"
		"expect: [{event: fault-start, times: 1}, {event: lid-change}]\n",
		NULL);
}

static void members_are_named_and_restart_together(void **state)
{
	assert_passes(
		"nodes: {server: {nids: 10.0.0.1@o2ib}, client: {nids: 10.0.0.254@o2ib, count: 5}}\n"
		"duration: 3s\n"
		"traffic: [{from: client, to: server, rate: 2/s}]\n"
		"steps: [{at: 1050ms, inject: restart, target: client, for: 500ms}]\n"
		"expect:\n"
		"  - {event: conn-up, host: client, times: 10}\n"
		"  - {event: conn-up, host: client-5, nid: 10.0.1.2@o2ib, times: 2}\n",
		NULL);
}

static void what_cannot_be_expressed_gets_no_verdict(void **state)
{
	static const char *const texts[] = {
		NODES "  far: {kind: external, nids: 192.0.2.3@o2ib}\nduration: 1s\n",
		FAILOVER "expect: [{never: reject, source: kernel}]\n",
		NODES "duration: 1s\nsteps: [{inject: lid-change, target: client, via: module}]\n",
	};
	struct outcome out;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(try_run(texts[i], NULL, &out), -EOPNOTSUPP);
		assert_contains(out.why.text, "--on verbs");
		assert_false(out.result.passed);
		release(&out);
	}
}

static void a_node_that_stops_stays_away_even_after_a_restart(void **state)
{
	assert_passes(NODES
		      "  guest: {nids: [192.0.2.9@o2ib], count: 2, stop: 1s}\n"
		      "duration: 3s\n"
		      "traffic:\n"
		      "  - {name: up, from: guest, to: server, rate: 10/s}\n"
		      "  - {name: down, from: server, to: guest, rate: 10/s, timeout: 50ms}\n"
		      "steps: [{at: 950ms, inject: restart, target: 192.0.2.9@o2ib, for: 1s}]\n"
		      "expect:\n"
		      "  - {traffic: up, sent: 19..20}\n"
		      "  - {traffic: down, since: 1s, sent: '>20', delivered: 0}\n"
		      "  - {ni: 192.0.2.9@o2ib, state: down}\n"
		      "  - {ni: all, state: up}\n",
		      NULL);
}

static void puts_from_many_peers_share_a_match(void **state)
{
	assert_passes(NODES "  guest: {nids: [192.0.2.9@o2ib], count: 3}\n"
			    "duration: 1s\n"
			    "traffic:\n"
			    "  - {from: guest, to: server, match: shared, size: 0..64KiB,\n"
			    "     inflight: 4, count: 20}\n"
			    "  - {from: server, to: guest, match: shared, size: 0..64KiB,\n"
			    "     inflight: 4, count: 20, buffer: scattered, ack: false}\n"
			    "expect: [{sent: 120, delivered: 120}]\n",
		      NULL);
}

static void stop_at_fault(void *ctx, const struct lnd_event *ev)
{
	if (ev->kind == LND_EV_FAULT_START)
		*(atomic_bool *)ctx = true;
}

static void a_stopped_run_gets_no_verdict(void **state)
{
	atomic_bool stop = false;
	struct drill_run_opts opts = { .event = stop_at_fault, .ctx = &stop, .stop = &stop };
	struct outcome out;

	assert_int_equal(try_run(FAILOVER, &opts, &out), -EINTR);
	release(&out);
}

static void any_wrong_byte_spoils_a_payload(void **state)
{
	struct flow_spec spec = { .most_size = 101, .buffer = FLOW_SCATTERED };
	struct payload payload = { 0 };

	assert_int_equal(payload_shape(&payload, &spec, 101), 0);
	payload_fill(&payload, 7);
	assert_true(payload_holds(&payload, 7));
	assert_false(payload_holds(&payload, 8));
	for (size_t i = 0; i < 101 + 8; i++) {
		payload.bytes[i] ^= 1;
		assert_false(payload_holds(&payload, 7));
		payload.bytes[i] ^= 1;
	}
	free(payload.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expectations_are_met_only_when_true),
		cmocka_unit_test(a_seed_gives_one_trace),
		cmocka_unit_test(every_kind_of_traffic_arrives),
		cmocka_unit_test(flat_out_fills_the_link),
		cmocka_unit_test(failing_traffic_backs_off),
		cmocka_unit_test(a_put_without_ack_can_be_lost),
		cmocka_unit_test(until_disarms_a_step),
		cmocka_unit_test(members_are_named_and_restart_together),
		cmocka_unit_test(a_node_that_stops_stays_away_even_after_a_restart),
		cmocka_unit_test(puts_from_many_peers_share_a_match),
		cmocka_unit_test(what_cannot_be_expressed_gets_no_verdict),
		cmocka_unit_test(a_stopped_run_gets_no_verdict),
		cmocka_unit_test(any_wrong_byte_spoils_a_payload),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
