// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/drill.h"
#include "inject/drill/parse/shipped.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

/* Lines 1 to 4. */
#define PAIR                                                       \
	"duration: 5s\n"                                           \
	"nodes:\n"                                                 \
	"  client: {nids: [192.0.2.1@o2ib, 198.51.100.1@o2ib1]}\n" \
	"  server: {nids: [192.0.2.2@o2ib]}\n"

#define TRAFFIC(keys) PAIR "traffic:\n  - {from: client, to: server, " keys "}\n"
#define STEP(keys)    PAIR "steps:\n  - {" keys "}\n"
#define EXPECT(keys)  PAIR "expect:\n  - {" keys "}\n"
#define NODE(keys)    PAIR "  third: {" keys "}\n"

static struct drill *parse(const char *text)
{
	struct drill *drill = NULL;
	struct lnd_error why;

	if (drill_parse(text, strlen(text), "dir/mine.yaml", &drill, &why))
		fail_msg("%s", why.text);
	return drill;
}

static void every_key_is_read(void **state)
{
	struct drill *d = NULL;

	assert_int_equal(drill_load("tests/fuzz/seeds/drill/everything.yaml", &d, NULL), 0);
	assert_int_equal(d->seed, 7);
	assert_int_equal(d->bits_per_sec, 100000000000);
	assert_int_equal(d->member_count, 6);
	assert_int_equal(d->nodes[0].tunables.peer_credits, 16);
	assert_int_equal(d->nodes[0].device_of[1], 0);
	assert_int_equal(d->nodes[1].device_of[1], 1);
	assert_int_equal(d->nodes[3].kind, DRILL_NODE_KERNEL);
	assert_int_equal(d->traffic[0].least_size, 1);
	assert_int_equal(d->traffic[0].most_size, 1 << 20);
	assert_false(d->traffic[0].ack);
	assert_int_equal(d->traffic[1].interval, 400 * LND_MSEC);
	assert_int_equal(d->traffic[1].buffer, FLOW_SCATTERED);
	assert_true(d->steps[0].share == 0.1);
	assert_int_equal(d->steps[1].first, 1);
	assert_int_equal(d->steps[1].count, 1);
	assert_int_equal(d->steps[2].count, 3);
	assert_string_equal(d->steps[2].fault.upon, "PUT_ACK");
	assert_int_equal(d->steps[2].fault.direction, LND_DIR_RECEIVED);
	assert_int_equal(d->expects[0].times.most, 3);
	assert_int_equal(d->expects[1].times.most, 0);
	assert_int_equal(d->expects[2].patterns[1].terms[0].range.least, LND_SEC + 1);
	assert_string_equal(d->expects[3].text,
			    "{rail: 10.0.1.1@o2ib, before: busy, during: light, after: idle}");
	assert_int_equal(d->expects[5].bounds[TALLY_MAX_STALL].least, 0);
	assert_int_equal(d->expects[5].bounds[TALLY_MAX_STALL].most, 10 * LND_MSEC);
	drill_free(d);
}

static void what_is_left_out_has_a_default(void **state)
{
	struct drill *d = parse(TRAFFIC("op: get") "steps:\nexpect: []\n");

	assert_string_equal(d->name, "mine");
	assert_int_equal(d->seed, 1);
	assert_int_equal(d->traffic->interval, 0);
	assert_int_equal(d->traffic->inflight, 1);
	assert_int_equal(d->traffic->most_size, 4096);
	assert_int_equal(d->traffic->stop, 5 * LND_SEC);
	assert_true(d->traffic->ack);
	drill_free(d);
}

static void an_empty_label_or_section_is_as_if_left_out(void **state)
{
	struct drill *d = parse(PAIR "name:\ndescription:\nlink:\nsteps:\n");

	assert_string_equal(d->name, "mine");
	assert_string_equal(d->description, "");
	drill_free(d);
}

static void a_count_takes_consecutive_addresses(void **state)
{
	struct drill *d = parse(NODE("nids: [10.0.0.250@o2ib], count: 10"));
	uint32_t member = 0;
	lnd_nid_t nid = 0;
	size_t rail = 0;

	assert_int_equal(lnd_nid_parse("10.0.1.3@o2ib", &nid, NULL), 0);
	assert_ptr_equal(drill_node_with(d, nid, &member, &rail), &d->nodes[2]);
	assert_int_equal(member, 9);
	assert_null(drill_node_with(d, nid + 1, &member, &rail));
	drill_free(d);
}

static const struct {
	const char *text, *error;
} slips[] = {
	{ "", ":1: this is no drill" },
	{ "duration: 1s\nnodes:\n", ":2: nodes must name some" },
	{ "nodes: {a: {nids: 1.2.3.4@o2ib}}\n", "'duration' is missing" },
	{ PAIR "stesp: []\n", ":5: unknown key 'stesp'; did you mean 'steps'?" },
	{ PAIR "steps: {at: 1s}\n", ":5: 'steps' must be a list" },
	{ PAIR "link: {speed: 10GB/s}\n", ":5: speed is '10GB/s'" },
	{ NODE("nids: 10.0.0.1@o2ib, peer_credit: 8"),
	  ":5: unknown key 'peer_credit'; did you mean 'peer_credits'?" },
	{ NODE("nids: 10.0.0.1@o2ib, peer_credits: 4"),
	  ":5: peer_credits is 4, but must be from 8" },
	{ NODE("nids: 10.0.0.1@tcp"), ":5: 10.0.0.1@tcp is not on an o2ib net" },
	{ NODE("nids: 192.0.2.2@o2ib"), ":5: 192.0.2.2@o2ib is already a NID of server" },
	{ NODE("nids: 192.0.1.255@o2ib, count: 3"), "is already a NID of client" },
	{ NODE("nids: 255.255.255.250@o2ib, count: 10"), "do not fit" },
	{ NODE("nids: 10.0.0.1@o2ib, count: 100000"), "100002 nodes, but the most is 100000" },
	{ NODE("nids: 10.0.0.1@o2ib, kind: extrnal"), "did you mean 'external'?" },
	{ NODE("nids: 10.0.0.1@o2ib, kind: kernel, ntx: 8"), "cannot set ntx" },
	{ NODE("nids: 10.0.0.1@o2ib, same_device: [10.0.0.2@o2ib]"), "not among the nids" },
	{ NODE("nids: 10.0.0.1@o2ib, start: 5s"), "only after the drill's end" },
	{ NODE("nids: 10.0.0.1@o2ib, stop: 5s"), ":5: third must stop after its start and before" },
	{ NODE("nids: 10.0.0.1@o2ib, start: 2s, stop: 1s"), "must stop after its start" },
	{ NODE("nids: 10.0.0.1@o2ib, stop: 1s") "traffic: [{from: third, to: server, start: 2s}]\n",
	  "third stops at 1" },
	{ TRAFFIC("op: get, match: shared"), ":6: 'match: shared' is for PUTs to a local node" },
	{ PAIR "traffic:\n  - {from: clinet, to: server}\n",
	  ":6: unknown node 'clinet'; did you mean 'client'?" },
	{ PAIR "traffic:\n  - {from: client, to: client}\n", "cannot send to itself" },
	{ NODE("nids: 10.0.0.1@o2ib7") "traffic: [{from: client, to: third}]\n",
	  "no net in common" },
	{ TRAFFIC("op: putt"), ":6: unknown op 'putt'; did you mean 'put'?" },
	{ TRAFFIC("size: 2MiB"), "at most 1MiB" },
	{ TRAFFIC("size: 9..3"), "no value is in '9..3'" },
	{ TRAFFIC("rate: 50"), "such as 50/s" },
	{ TRAFFIC("rate: nan/s"), "such as 50/s" },
	{ TRAFFIC("start: 5s"), "but is over at" },
	{ TRAFFIC("size: 1MiB, inflight: 2000"), "but the most is 2" },
	{ STEP("inject: port-error, target: client, for: 1s"),
	  ":6: unknown fault 'port-error'; did you mean 'port-err'?" },
	{ STEP("inject: port-err, target: 192.0.2.11@o2ib, for: 1s"),
	  "did you mean '192.0.2.1@o2ib'?" },
	{ STEP("inject: port-err, target: client"), "every fault must end" },
	{ STEP("inject: port-err, target: client, for: 1"), ":6: for: " },
	{ STEP("at: 5s, inject: lid-change, target: client"), "but the drill's duration is" },
	{ STEP("inject: disconnect, target: client, upon: PUTACK"), "did you mean 'PUT_ACK'?" },
	{ STEP("inject: disconnect, target: client, until: 1s"), "for a step with 'upon'" },
	{ STEP("inject: reject, target: client, count: 1, value: rude"),
	  "'rude' is no value for reject" },
	{ STEP("inject: loss, target: client, for: 1s, value: 5"), "at most 1, or 100%" },
	{ STEP("inject: reset, target: client, for: 1s, via: real"), "can be real" },
	{ EXPECT("event: ni-dwon"), ":6: unknown event 'ni-dwon'; did you mean 'ni-down'?" },
	{ EXPECT("evnet: ni-down, nid: 192.0.2.1@o2ib"), "did you mean 'event'?" },
	{ EXPECT("event: reject, reson: race"), "did you mean 'reason'?" },
	{ EXPECT("event: reject, reason: queue_depth"), "did you mean 'queue-depth'?" },
	{ EXPECT("never: reject, host: sever"), "did you mean 'server'?" },
	{ EXPECT("never: ni-down, nid: 192.0.2.1@o2ib1"), "unknown NID" },
	{ EXPECT("never: reject, since: 2s, until: 1s"), "must come before" },
	{ EXPECT("failed: 0, corupt: 0"), "did you mean 'corrupt'?" },
	{ EXPECT("failed: '<0'"), "no value is in" },
	{ EXPECT("failed: 0, traffic: bulk"), "unknown traffic 'bulk'" },
	{ EXPECT("rail: 192.0.2.1@o2ib, during: idel"), "did you mean 'idle'?" },
	{ EXPECT("rail: 192.0.2.1@o2ib, during: idle"), "there are no steps" },
	{ EXPECT("ni: all"), "'state' is missing" },
	{ EXPECT("order: [{event: ni-up}]"), "from 2 to 64" },
};

static void slips_get_file_line_and_remedy(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(slips); i++) {
		struct lnd_error why = { "accepted" };
		struct drill *drill = NULL;
		int err =
			drill_parse(slips[i].text, strlen(slips[i].text), "my.yaml", &drill, &why);

		assert_contains(why.text, slips[i].error);
		assert_contains(why.text, "my.yaml:");
		assert_int_equal(err, -EINVAL);
		assert_null(drill);
	}
}

static void too_many_items_are_refused(void **state)
{
	struct drill *drill = NULL;
	struct lnd_error why;
	char *text = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&text, &len);

	fputs(PAIR "expect:\n", out);
	for (int i = 0; i <= DRILL_MAX_ITEMS; i++)
		fputs("  - {failed: 0}\n", out);
	fclose(out);
	assert_int_equal(drill_parse(text, len, "my.yaml", &drill, &why), -EINVAL);
	assert_contains(why.text, "1025 entries, but the most is 1024");
	free(text);
}

static void every_fault_has_a_shipped_drill(void **state)
{
	for (size_t i = 0; lnd_fault_at(i); i++) {
		struct drill *drill = NULL;
		glob_t found = { 0 };
		struct lnd_error why;

		if (drills_find(lnd_fault_at(i)->name, &found, &why) ||
		    drill_load(found.gl_pathv[0], &drill, &why))
			fail_msg("%s", why.text);
		else
			assert_int_equal(drill->steps->fault.kind, lnd_fault_at(i)->kind);
		drill_free(drill);
		globfree(&found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_is_read),
		cmocka_unit_test(what_is_left_out_has_a_default),
		cmocka_unit_test(an_empty_label_or_section_is_as_if_left_out),
		cmocka_unit_test(a_count_takes_consecutive_addresses),
		cmocka_unit_test(slips_get_file_line_and_remedy),
		cmocka_unit_test(too_many_items_are_refused),
		cmocka_unit_test(every_fault_has_a_shipped_drill),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
