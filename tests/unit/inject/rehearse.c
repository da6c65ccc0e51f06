// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which faults a rehearsal puts on which rails, and that what it writes is a drill. */
#include "inject/drill/drill.h"
#include "inject/rehearse/rehearsal.h"
#include "model/nid.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>

#define DUAL_CLIENT "192.0.2.1@o2ib 198.51.100.1@o2ib1"
#define DUAL_SERVER "192.0.2.2@o2ib 198.51.100.2@o2ib1"

static struct host_facts facts[ENDS];
static struct rehearsal plan;
static struct lnd_error why;

static void give_rails(enum end end, const char *nids)
{
	char *copy = strdup(nids), *rest = copy;

	facts[end] = (struct host_facts){ .has_lnet = true };
	for (char *nid; (nid = strsep(&rest, " "));) {
		struct host_rail *rail = &facts[end].rails[facts[end].rail_count++];

		*rail = (struct host_rail){ .is_up = TRI_TRUE, .health = reading_of(1000) };
		assert_int_equal(nid_parse(nid, &rail->nid, NULL), 0);
		if (nid_is_o2ib(rail->nid))
			strcpy(rail->device, "mlx5_0");
	}
	free(copy);
}

static void prepare(const char *client, const char *server, const char *faults)
{
	give_rails(END_CLIENT, client);
	give_rails(END_SERVER, server);
	plan = (struct rehearsal){ .hosts = { "cn001", "oss01" },
				   .facts = { &facts[END_CLIENT], &facts[END_SERVER] },
				   .size = 1 << 20,
				   .inflight = 8,
				   .baseline = 5 * LND_SEC,
				   .recover_within = 60 * LND_SEC };
	assert_int_equal(rehearsal_set_faults(&plan, faults, 0, &why), 0);
}

static void assert_hits(const char *nids)
{
	char hit[512] = "";

	assert_int_equal(rehearsal_plan(&plan, &why), 0);
	for (size_t i = 0; i < plan.step_count; i++)
		sprintf(hit + strlen(hit), "%s%s", i ? " " : "",
			nid_str(plan.steps[i].fault.nid).text);
	assert_string_equal(hit, nids);
}

static void assert_refused(int err, const char *words)
{
	assert_int_equal(rehearsal_plan(&plan, &why), err);
	if (!strstr(why.text, words))
		fail_msg("%s", why.text);
}

static void what_may_last_comes_after_every_rail_has_had_the_rest(void **state)
{
	prepare(DUAL_CLIENT, DUAL_SERVER, REHEARSAL_FAULTS);
	assert_int_equal(rehearsal_plan(&plan, &why), 0);
	assert_int_equal(plan.step_count, 16);
	for (size_t i = 0; i < 16; i++) {
		assert_int_equal(plan.steps[i].end, i % 4 < 2 ? END_CLIENT : END_SERVER);
		assert_int_equal(plan.steps[i].fault.kind == LND_FAULT_PORT_ERR, i / 4 == 2);
	}
	assert_int_equal(rehearsal_duration(&plan), (17 * 5 + 16 + 4 * (30 + 10 + 10)) * LND_SEC);
}

static void only_rails_that_can_fail_over_are_hit(void **state)
{
	prepare("192.0.2.1@o2ib", "192.0.2.2@o2ib 192.0.2.3@o2ib 203.0.113.2@o2ib2 203.0.113.3@tcp",
		"port-err");
	assert_hits("192.0.2.2@o2ib 192.0.2.3@o2ib");
	assert_true(plan.is_spared[END_CLIENT]);

	prepare("203.0.113.1@tcp", DUAL_SERVER, "port-err"); /* behind routers */
	assert_hits(DUAL_SERVER);

	prepare("192.0.2.1@o2ib", DUAL_SERVER, "port-err");
	assert_refused(-EOPNOTSUPP, "nothing can fail over");
	plan.rails = "client";
	assert_hits("192.0.2.1@o2ib");
	plan.rails = "198.51.100.2@o2ib1";
	assert_refused(-EINVAL, "no RDMA rail from oss01 to cn001");
}

static void rails_are_chosen_by_nid_or_end(void **state)
{
	prepare(DUAL_CLIENT, DUAL_SERVER, "port-err");
	plan.rails = "server, 198.51.100.1@o2ib1";
	assert_hits("198.51.100.1@o2ib1 " DUAL_SERVER);
	plan.rails = "192.0.2.9@o2ib";
	assert_refused(-EINVAL, "no NID of cn001 or oss01");
}

static void a_node_in_trouble_is_not_rehearsed(void **state)
{
	prepare(DUAL_CLIENT, DUAL_SERVER, "port-err");
	facts[END_SERVER].rails[1].health.value = 900;
	assert_refused(-ENETDOWN, "198.51.100.2@o2ib1 on oss01 is short of full health");
	facts[END_CLIENT].rails[0].is_up = TRI_UNKNOWN;
	assert_refused(-EOPNOTSUPP, "not known");
	prepare(DUAL_SERVER, DUAL_SERVER, "port-err");
	assert_refused(-EINVAL, "one node");
}

static void the_text_is_a_drill_of_the_plan(void **state)
{
	struct drill *drill;
	char *text;
	size_t len;

	for (int with_dir = 0; with_dir < 2; with_dir++) {
		FILE *out = open_memstream(&text, &len);

		prepare(DUAL_CLIENT, DUAL_SERVER, "qp-error,port-err=1500ms");
		plan.dir = with_dir ? "/mnt/a \"b\", #c: {d}" : NULL;
		plan.max_stall = LND_SEC;
		assert_int_equal(rehearsal_plan(&plan, &why), 0);
		rehearsal_write_drill(out, &plan);
		fclose(out);
		if (drill_parse(text, len, "plan", &drill, &why))
			fail_msg("%s\n%s", why.text, text);
		assert_string_equal(drill->traffic->dir, plan.dir ?: "");
		assert_int_equal(drill->step_count, 8);
		/* Payloads, assertions, the stall, four rails, and what depends on the load. */
		assert_int_equal(drill->expect_count, 7 + (with_dir ? 2 : 5));
		assert_string_equal(drill->steps[7].node->name, "server");
		assert_int_equal(drill->steps[7].fault.duration_ns, 1500 * LND_MSEC);
		assert_int_equal(drill->steps[7].settle, 60 * LND_SEC);
		assert_int_equal(drill->duration, drill_step_end(&drill->steps[7]) + LND_SEC);
		assert_int_equal(drill->steps[7].steady, plan.baseline);
		drill_free(drill);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_may_last_comes_after_every_rail_has_had_the_rest),
		cmocka_unit_test(only_rails_that_can_fail_over_are_hit),
		cmocka_unit_test(rails_are_chosen_by_nid_or_end),
		cmocka_unit_test(a_node_in_trouble_is_not_rehearsed),
		cmocka_unit_test(the_text_is_a_drill_of_the_plan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
