// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A recording through everything that consumes events. Nothing printed may steer a terminal. */
#include "readers/recording/reader.h"
#include "report/events/print.h"
#include "report/metrics/exposition.h"
#include "report/timeline/chart.h"
#include "report/top/overview.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void consume(const char *bytes, size_t size, struct model *model, struct chart *chart,
		    FILE *out)
{
	struct recording_reader *reader = recording_reader_new();
	struct event_printer words = { .out = out, .hosts = true };
	struct event_printer json = { .out = out, .json = true };
	struct lnd_error why;

	recording_recognise(bytes, size);
	for (size_t at = 0, len; at < size; at += len) {
		const char *end = memchr(bytes + at, '\n', size - at);
		struct lnd_event ev;

		len = end ? (size_t)(end - bytes) + 1 - at : size - at;
		if (recording_read_line(reader, bytes + at, len, &ev, &why) <= 0)
			continue;
		event_print(&words, &ev);
		event_print(&json, &ev);
		model_apply(model, &ev);
		chart_add(chart, &ev);
	}
	recording_warning(reader, &why);
	recording_reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct model *model = model_new(4);
	struct chart chart = { 0 };
	struct overview overview;
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	consume((const char *)data, size, model, &chart, out);
	metrics_write(model, out);
	if (!overview_take(&overview, model)) {
		overview_sort(&overview);
		overview_print(&overview, 0, SIZE_MAX, out);
		overview_print_json(&overview, out);
	}
	if (!chart_make_lanes(&chart))
		chart_write_html(&chart, NULL, out);
	fclose(out);
	for (size_t at = 0, step; at < len; at += step) {
		step = text[at] == '\n' ? 1 : text_printable_len(text + at);
		if (!step)
			abort();
	}
	free(text);
	overview_free(&overview);
	chart_free(&chart);
	model_free(model);
	return 0;
}
