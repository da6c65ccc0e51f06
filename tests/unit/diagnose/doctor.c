// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What doctor says of the kernel's NIs. */
#include "diagnose/doctor/network.h"
#include "model/survey.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <string.h>

struct answer {
	enum checkup_status status;
	char text[512];
};

static void keep_lnet(const struct checkup_result *result, void *context)
{
	struct answer *answer = context;

	if (strcmp(result->check, "lnet") != 0)
		return;
	answer->status = result->status;
	snprintf(answer->text, sizeof(answer->text), "%s; %s", result->detail, result->fix ?: "");
}

static void an_ni_gets_the_fix_for_its_own_trouble(void **state)
{
	const struct reading full = reading_of(FULL_HEALTH);
	struct {
		struct ni_state ni;
		enum checkup_status status;
		const char *text;
	} cases[] = {
		{ { .status = TRI_TRUE, .port_up = TRI_TRUE }, CHECKUP_OK, "is up" },
		{ { .status = TRI_TRUE }, CHECKUP_NOTE, "cannot tell" },
		{ { .status = TRI_TRUE, .fatal = TRI_TRUE }, CHECKUP_PROBLEM, "its port" },
		{ { .status = TRI_FALSE, .fatal = TRI_FALSE, .health = full },
		  CHECKUP_PROBLEM,
		  "(LU-20093); lnetctl net set --nid 192.0.2.1@o2ib --health 1000" },
		{ { .status = TRI_FALSE, .fatal = TRI_FALSE, .health = reading_of(0) },
		  CHECKUP_PROBLEM,
		  "its health was 0" },
		{ { .status = TRI_FALSE,
		    .fatal = TRI_FALSE,
		    .health = full,
		    .on_router = TRI_TRUE },
		  CHECKUP_PROBLEM,
		  "pinged this router" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct snapshot found = { .nis = &cases[i].ni, .ni_count = 1, .time = 1 };
		struct model *model = model_new(0);
		struct answer answer = { 0 };

		assert_int_equal(nid_parse("192.0.2.1@o2ib", &cases[i].ni.nid, NULL), 0);
		survey_apply(&found, NULL, model, model_host(model, "a"));
		checkup_network(model, keep_lnet, &answer);
		model_free(model);
		assert_int_equal(answer.status, cases[i].status);
		assert_contains(answer.text, cases[i].text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ni_gets_the_fix_for_its_own_trouble),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
