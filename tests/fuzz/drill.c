// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Any bytes are a drill that keeps the stated limits, or an error that names the file. */
#include "inject/drill/drill.h"

#include <lnd/transfer.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lnd_error why = { "" };
	struct drill *drill;

	if (drill_parse((const char *)data, size, "fuzz.yaml", &drill, &why)) {
		require(strstr(why.text, "fuzz.yaml"));
		return 0;
	}
	require(drill->duration && drill->duration <= DRILL_MAX_TIME);
	require(drill->member_count && drill->member_count <= DRILL_MAX_MEMBERS);
	for (const struct drill_traffic *t = drill->traffic;
	     t && t < drill->traffic + drill->traffic_count; t++)
		require(t->from != t->to && t->least_size <= t->most_size &&
			t->most_size <= LND_MAX_TRANSFER && t->stop <= drill->duration);
	for (const struct drill_step *s = drill->steps; s && s < drill->steps + drill->step_count;
	     s++)
		require(s->at < drill->duration && s->first + s->count <= s->node->count);
	for (size_t i = 0; i < drill->expect_count; i++)
		require(drill->expects[i].text);
	drill_free(drill);
	return 0;
}
