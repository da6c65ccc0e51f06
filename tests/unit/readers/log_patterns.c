// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The event and the fields that each source's lines give. */
#include "model/event.h"
#include "readers/log/patterns/rows.h"
#include "readers/source.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <stdio.h>

static void describe(const struct lnd_event *ev, FILE *out)
{
	const struct lnd_field_info *field;
	char value[LND_FIELD_CHARS];

	fputs(lnd_kind_name(ev->kind), out);
	for (size_t i = LND_FIELD_device; (field = lnd_field_at(i)); i++)
		if (field->field != LND_FIELD_detail && event_format(ev, field->field, value) >= 0)
			fprintf(out, " %s=%s", field->key, value);
}

static void describe_log(const char *text, char *to, size_t size)
{
	FILE *out = fmemopen(to, size, "w");
	const struct source_event *item;
	struct source *source;
	struct input *in;

	assert_int_equal(input_open_memory("sample", text, strlen(text), &in, NULL), 0);
	assert_int_equal(source_open_input(in, NULL, &source, NULL), 0);
	while (source_next(source, &item, NULL) > 0)
		describe(&item->event, out);
	if (!ftell(out))
		fputs("none", out);
	fclose(out);
	source_close(source);
}

/* A bar in the fixture stands where mail broke the line. */
static void each_line_gives_its_event(void **state)
{
	FILE *cases = fopen("tests/data/logs/events.tsv", "r");
	char line[512], text[600], got[512];
	int wrong = 0, count = 0;

	while (fgets(line, sizeof(line), cases)) {
		char *words = line, *wanted = strsep(&words, "\t");

		if (!words)
			continue;
		snprintf(text, sizeof(text), "Dec  1 10:00:00 %s%s",
			 strncmp(words, "oss1 ", 5) ? "oss1 kernel: " : "", words);
		for (char *bar = text; (bar = strchr(bar, '|'));)
			*bar = '\n';
		describe_log(text, got, sizeof(got));
		count++;
		if (strcmp(got, wanted) != 0) {
			print_error("'%s', not '%s', for %s", got, wanted, text);
			wrong++;
		}
	}
	fclose(cases);
	assert_true(count > 50);
	assert_int_equal(wrong, 0);
}

static bool is_documented(const struct log_pattern *row)
{
#define IS_IT(kind_, name, meaning) || (row->kind == LND_EV_##kind_ && !strcmp(row->cause, name))
	return false LND_LOG_CAUSES(IS_IT);
}

/* The other kinds share their causes with the tracer and liblnd. */
static void check_causes(const struct log_pattern *table)
{
	for (const struct log_pattern *row = table; row->text; row++) {
		bool only_logs = row->kind == LND_EV_LOG_MESSAGE || row->kind >= LND_EV_RPC_TIMEOUT;

		assert_true(!row->kind != !row->then);
		if (row->then)
			check_causes(row->then);
		else if (only_logs && row->cause && !is_documented(row))
			fail_msg("'%s' has a cause that is not listed", row->text);
	}
}

static void every_cause_is_listed(void **state)
{
	for (int voice = 0; voice < LOG_VOICES; voice++)
		for (const struct log_pattern *const *table = log_tables[voice]; *table; table++)
			check_causes(*table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_line_gives_its_event),
		cmocka_unit_test(every_cause_is_listed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
