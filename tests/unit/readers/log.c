// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Kernel logs: every way of writing a line down, and what each line means. */
#include "readers/log/prefix.h"
#include "tests/support/diagnose.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

#define PEER	"10.0.0.2@o2ib"
#define PLACE	"17:0:(o2iblnd_cb.c:3062:kiblnd_rejected()) "
#define REFUSAL PEER " rejected: o2iblnd fatal error"
#define TIME	(1704456007 * LND_SEC)

static struct lnd_event events[8];

static size_t read_events(const char *text)
{
	const struct source_event *item;
	struct source *source;
	struct input *in;
	size_t count = 0;

	assert_int_equal(input_open_memory("sample", text, strlen(text), &in, NULL), 0);
	assert_int_equal(source_open_input(in, NULL, &source, NULL), 0);
	while (count < 8 && source_next(source, &item, NULL) > 0)
		events[count++] = item->event;
	source_close(source);
	return count;
}

static void assert_refusal(const char *text)
{
	if (read_events(text) != 1 || events[0].kind != LND_EV_REJECT)
		fail_msg("no reject in: %s", text);
	assert_int_equal(events[0].reason, LND_REASON_FATAL);
	assert_string_equal(lnd_nid_str(events[0].peer).text, PEER);
}

/* Each line of the fixture is a format, with @ where the message goes. */
static void every_format_gives_the_same_event(void **state)
{
	FILE *formats = fopen("tests/data/logs/formats.txt", "r");
	char format[256], text[512];

	while (fgets(format, sizeof(format), formats)) {
		int at = strcspn(format, "@");

		snprintf(text, sizeof(text), "%.*sLNetError: " PLACE REFUSAL "%s", at, format,
			 format + at + 1);
		assert_refusal(text);
		assert_string_equal(events[0].host, strstr(format, "oss1") ? "oss1" : "sample");
		if (strstr(format, "2024-") || strstr(format, "2024]") || strstr(format, "1704"))
			assert_int_equal(events[0].time, TIME);
		else if (strstr(format, "Jan"))
			assert_int_equal(events[0].time / LND_SEC % 86400, 12 * 3600 + 7);
		else if (at)
			assert_int_equal(events[0].uptime_ns, 30978246 * LND_USEC);
		assert_int_equal(LND_EVENT_HAS(events, time) + LND_EVENT_HAS(events, uptime_ns),
				 at > 0);
	}
	fclose(formats);
}

static void lctl_dk_is_read_without_its_trace_lines(void **state)
{
	assert_refusal("00000800:00000200:0.0:1704456006.000000:0:17:0:(o2iblnd.c:1:f()) a trace\n"
		       "00000100:00000200:0.0:1704456006.500000:0:17:0:(client.c:1:f()) Lustre's\n"
		       "00000800:00020000:3.0F:1704456007.000000:0:" PLACE REFUSAL "\n"
		       "Debug log: 3 lines, 3 kept, 0 dropped, 0 bad.\n");
	assert_int_equal(events[0].time, TIME);
}

static void a_line_survives_mail_and_terminals(void **state)
{
	assert_refusal("[1.0] LNetError: " PLACE "10.0.0.2 at o2ib rejected: o2iblnd fatal error");
	assert_refusal("> [1.0] LNetError:\n> " PLACE PEER "\n> rejected: o2iblnd fatal error\n");
	assert_refusal("[1.0] LNetError: " PLACE PEER " rejected: o2iblnd fat\nal error\n");
	assert_refusal("[1.0]\tLNetError:\t" PLACE PEER "\trejected:  o2iblnd\u00a0fatal error ");
	assert_refusal(
		"----------------\noss[1-2] (2)\n----------------\nLNetError: " PLACE REFUSAL);
	assert_string_equal(events[0].host, "oss[1-2]");
}

static void skipped_lines_count_for_their_own_node(void **state)
{
	assert_int_equal(
		read_events("a: [1.0] LNetError: " PLACE REFUSAL "\n"
			    "b: [1.0] LNet: 1:0:(a.c:1:f()) " PEER ": ADDR ERROR -110\n"
			    "a: [1.1] LNetError: " PLACE "Skipped 41 previous similar messages\n"
			    "b: [1.1] LNet: 1:0:(z.c:9:g()) Skipped 1 previous similar message\n"),
		4);
	assert_int_equal(events[2].kind, LND_EV_REJECT);
	assert_int_equal(events[2].count, 41);
	assert_string_equal(events[3].cause, "unknown");
}

static void a_missing_year_is_never_in_the_future(void **state)
{
	struct log_clock clock = { .modified = TIME / LND_SEC };
	struct log_prefix prefix;

	log_prefix_parse("Dec 31 12:00:07 oss1 kernel: x", &prefix);
	log_prefix_stamp(&prefix, &clock, events);
	assert_int_equal(events[0].time, TIME - 5 * 86400 * LND_SEC);
}

static void write_log(char *words, FILE *log)
{
	int second = 1;

	fprintf(log, "[%d.0] LNetError:", second);
	for (char *word = strsep(&words, " "); word; word = strsep(&words, " ")) {
		char *peer = word + (*word == '(');

		if (!strcmp(word, "|"))
			fprintf(log, "\n[%d.0] LNetError:", ++second);
		else if (peer[0] == 'P' && strchr(":,)\n", peer[1]))
			fprintf(log, " %.*s" PEER "%s", (int)(peer - word), word, peer + 1);
		else
			fprintf(log, " %s", word);
	}
}

static void each_line_gets_its_diagnosis(void **state)
{
	FILE *cases = fopen("tests/data/logs/lines.tsv", "r");
	char line[512], text[2048];
	int wrong = 0;

	while (fgets(line, sizeof(line), cases)) {
		char *words = line, *wanted = strsep(&words, "\t");
		struct diagnosed got;
		FILE *log;

		if (!words)
			continue;
		log = fmemopen(text, sizeof(text), "w");
		write_log(words, log);
		fclose(log);
		got = diagnose_bytes(text, strlen(text));
		if (strcmp(got.findings, wanted) != 0) {
			print_error("'%s', not '%s', for %s", got.findings, wanted, text);
			wrong++;
		}
	}
	fclose(cases);
	assert_int_equal(wrong, 0);
}

static void a_drivers_lines_tell_what_became_of_a_rail(void **state)
{
#define MLX   " mlx5_core 0000:3b:00.0"
#define FATAL " LNet: Fatal device error for NI 10.0.0.1@o2ib\n"
#define LOST  " LNet: Timed out tx for " PEER ": 4 seconds\n"
	static const char *const cases[][2] = {
		{ "[5.0]" MLX " ens1: Link down\n", "info link-down" },
		{ "[5.0]" MLX " ens1: Link up\n[900.0]" MLX " ens1: Link down\n",
		  "warning link-down" },
		{ "[5.0]" MLX " ens1: Link down\n[5.1]" FATAL "[60.0]" LOST, "error link-down" },
		{ "[5.0]" MLX " ens1: Link down\n[9000.0]" LOST,
		  "error path-loss, info link-down" },
		{ "[5.0]" FATAL "[90000.0]" LOST, "error ni-down, error path-loss" },
		{ "[5.0]" MLX ": poll_health:1:(pid 0): Fatal error 1 detected\n[5.1]" FATAL,
		  "error device-fatal" },
		{ "[1.0] infiniband rxe0: set down\n[2.0] infiniband rxe0: set active\n"
		  "[3.0] infiniband rxe0: set down\n[4.0] infiniband rxe0: set active\n"
		  "[5.0] infiniband rxe0: set down\n",
		  "error port-flap" },
		{ "[5.0] lndtrace_inject: injected port-err on rxe0 port 1 for 2000 ms\n[5.1]" FATAL,
		  "warning ni-down" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_string_equal(diagnose_bytes(cases[i][0], strlen(cases[i][0])).findings,
				    cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_gives_the_same_event),
		cmocka_unit_test(lctl_dk_is_read_without_its_trace_lines),
		cmocka_unit_test(a_line_survives_mail_and_terminals),
		cmocka_unit_test(skipped_lines_count_for_their_own_node),
		cmocka_unit_test(a_missing_year_is_never_in_the_future),
		cmocka_unit_test(each_line_gets_its_diagnosis),
		cmocka_unit_test(a_drivers_lines_tell_what_became_of_a_rail),
	};

	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
