// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/diagnose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void list_findings(struct explainer *explainer, struct diagnosed *out)
{
	ssize_t count = explainer_finish(explainer);
	struct finding finding;

	for (ssize_t i = 0; i < count; i++) {
		size_t len = strlen(out->findings);

		explainer_finding(explainer, i, &finding);
		if (!finding.evidence_count || !finding.summary[0] || !finding.advice[0])
			abort();
		snprintf(out->findings + len, sizeof(out->findings) - len, "%s%s %s", i ? ", " : "",
			 severity_name(finding.severity), finding.cause);
	}
}

struct diagnosed diagnose_bytes(const void *data, size_t size)
{
	struct explainer *explainer = explainer_new(NULL);
	struct diagnosed out = { 0 };
	struct source *source = NULL;
	struct input *in;

	out.err = input_open_memory("sample", data, size, &in, NULL);
	if (!out.err)
		out.err = source_open_input(in, &(struct source_options){ .messages = true },
					    &source, NULL);
	if (!out.err) {
		const struct source_event *item;

		out.err = explainer_begin_file(explainer, source_name(source));
		while (!out.err && (out.err = source_next(source, &item, NULL)) > 0)
			out.err = explainer_take(explainer, item);
		out.totals = *source_totals(source);
		list_findings(explainer, &out);
	}
	source_close(source);
	explainer_free(explainer);
	return out;
}
