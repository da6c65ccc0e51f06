// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Recordings: written, rotated, cut short and read back. */
#include "readers/recording/reader.h"
#include "report/events/recorder.h"
#include "tests/support/event_text.h"
#include "tests/support/test.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER "{\"format\":\"lndtrace\",\"version\":1}\n"

static char folder[PATH_MAX];
static char file[1 << 18];

struct outcome {
	int err;
	uint64_t events;
	uint64_t first; /* the first event's count */
	struct lnd_event last;
	struct lnd_error warning;
};

static int enter_folder(void **state)
{
	snprintf(folder, sizeof(folder), "%s/lndtrace-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	return chdir("/") || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static size_t load(const char *path)
{
	FILE *in = fopen(path, "r");
	size_t len;

	assert_non_null(in);
	len = fread(file, 1, sizeof(file) - 1, in);
	file[len] = '\0';
	fclose(in);
	return len;
}

static struct outcome read_bytes(const char *bytes, size_t len)
{
	struct recording_reader *reader = recording_reader_new();
	struct outcome outcome = { 0 };

	for (size_t at = 0, line; at < len && !outcome.err; at += line) {
		const char *end = memchr(bytes + at, '\n', len - at);
		struct lnd_event ev;
		int got;

		line = end ? (size_t)(end - bytes) + 1 - at : len - at;
		got = recording_read_line(reader, bytes + at, line, &ev, &outcome.warning);
		outcome.err = got < 0 ? got : 0;
		if (got > 0 && !outcome.events++)
			outcome.first = ev.count;
		if (got > 0)
			outcome.last = ev;
	}
	if (!outcome.err)
		recording_warning(reader, &outcome.warning);
	recording_reader_free(reader);
	return outcome;
}

static struct outcome read_file(const char *path)
{
	return read_bytes(file, load(path));
}

static void record(const char *path, const struct recorder_opts *opts, int events)
{
	struct recorder *recorder = NULL;

	assert_int_equal(recorder_open(path, opts, &recorder, NULL), 0);
	for (int i = 0; i < events; i++)
		assert_int_equal(
			recorder_write(recorder, event_of("lost count=%d name=}", i), NULL), 0);
	assert_int_equal(recorder_close(recorder, NULL), 0);
}

static void a_cut_at_any_byte_gives_every_whole_event_and_a_warning(void **state)
{
	const char *const hooks[] = { "ib_dispatch_event", NULL };
	uint64_t whole = 0;
	size_t len;

	record("r", &(struct recorder_opts){ .hooks = hooks }, 5);
	len = load("r");
	assert_contains(file, "\"hooks\":[\"ib_dispatch_event\"]");
	for (size_t cut = 1; cut <= len; cut++) {
		struct outcome outcome = read_bytes(file, cut);

		whole += file[cut] == '\n' && file + cut > strchr(file, '\n');
		assert_true(recording_recognise(file, cut));
		assert_int_equal(outcome.err, 0);
		assert_int_equal(outcome.events, whole);
		if (whole < 5)
			assert_contains(outcome.warning.text, "cut short");
		else
			assert_string_equal(outcome.warning.text, "");
	}
	assert_int_equal(whole, 5);
}

static void one_that_was_never_closed_says_so(void **state)
{
	struct recorder *recorder = NULL;

	assert_int_equal(recorder_open("r", NULL, &recorder, NULL), 0);
	assert_int_equal(recorder_write(recorder, event_of("lost count=1"), NULL), 0);
	assert_int_equal(recorder_flush(recorder, NULL), 0);
	assert_int_equal(read_file("r").events, 1);
	assert_contains(read_file("r").warning.text, "was not closed");
	assert_int_equal(recorder_close(recorder, NULL), 0);
}

static void a_full_disk_stops_it_and_keeps_what_was_written(void **state)
{
	struct rlimit before;
	struct recorder *recorder = NULL;
	struct lnd_error why;
	int err = 0;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(recorder_open("r", NULL, &recorder, NULL), 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100000, before.rlim_max });
	for (int i = 0; !err && i < 100000; i++)
		err = recorder_write(recorder, event_of("lost count=%d", i), &why);
	setrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(err, -EFBIG);
	assert_contains(why.text, "Free some space");
	assert_int_equal(recorder_write(recorder, event_of("lost"), NULL), -EFBIG);
	assert_int_equal(recorder_close(recorder, NULL), -EFBIG);
	assert_int_equal(load("r"), 100000);
	assert_in_range(read_file("r").events, 3000, 4000);
	assert_int_equal(read_file("r").last.count, read_file("r").events - 1);
	assert_contains(read_file("r").warning.text, "cut short");
}

static void rotation_keeps_the_newest_events_within_the_limit(void **state)
{
	static const char *const newest_first[] = { "r", "r.1", "r.2" };
	const struct recorder_opts opts = { .max_bytes = RECORDER_LEAST_BYTES, .files = 3 };
	uint64_t next = 3000;

	record("r", &opts, (int)next);
	for (int i = 0; i < 3; i++) {
		struct outcome outcome = read_file(newest_first[i]);

		assert_in_range(strlen(file), i ? opts.max_bytes - 64 : 1, opts.max_bytes);
		assert_string_equal(outcome.warning.text, "");
		assert_int_equal(outcome.first + outcome.events, next);
		next = outcome.first;
	}
	assert_int_equal(access("r.3", F_OK), -1);
}

static void an_earlier_recording_is_kept_and_another_file_refused(void **state)
{
	struct recorder *recorder = NULL;
	struct lnd_error why;
	FILE *other = fopen("notes.2", "w");

	record("r", NULL, 1);
	assert_int_equal(symlink("r", "link"), 0);
	record("link", NULL, 2);
	assert_int_equal(read_file("r.1").events, 1);
	assert_int_equal(read_file("link").events, 2);
	fputs("mine\n", other);
	fclose(other);
	assert_int_equal(recorder_open("notes.2", NULL, &recorder, &why), -EEXIST);
	assert_int_equal(recorder_open("notes", NULL, &recorder, &why), -EEXIST);
	assert_contains(why.text, "notes.2 is not a recording");
	assert_int_equal(load("notes.2"), 5);
	assert_int_equal(recorder_open("absent/r", NULL, &recorder, &why), -ENOENT);
	assert_int_equal(recorder_open("/dev/full", NULL, &recorder, &why), -ENOSPC);
}

static int drops;

static void count_drops(const char *format, ...)
{
	drops += !!strstr(format, "dropped");
}

static void a_ring_drops_only_its_own_files_and_says_so(void **state)
{
	const struct recorder_opts opts = { .max_bytes = RECORDER_LEAST_BYTES,
					    .files = 2,
					    .warn = count_drops };
	char part[32];

	for (int events = 1; events <= 3; events++)
		record("r", &opts, events);
	assert_int_equal(drops, 0);
	record("r", &opts, 3000);
	assert_true(drops > 0);
	snprintf(part, sizeof(part), "\"part\":%d,", drops + 1);
	assert_true(read_file("r.1").first > 0);
	assert_contains(file, part);
	assert_int_equal(read_file("r.2").events, 3);
	assert_int_equal(read_file("r.3").events, 2);
	assert_int_equal(read_file("r.4").events, 1);
	assert_int_equal(access("r.5", F_OK), -1);
}

static void a_ring_of_one_file_keeps_an_earlier_recording(void **state)
{
	const struct recorder_opts opts = { .max_bytes = RECORDER_LEAST_BYTES, .files = 1 };

	record("r", &opts, 1);
	record("r", &opts, 3000);
	assert_int_equal(read_file("r").last.count, 2999);
	assert_int_equal(read_file("r.1").events, 1);
	assert_int_equal(access("r.2", F_OK), -1);
}

static void one_that_is_being_written_is_refused(void **state)
{
	struct recorder *first = NULL, *second = NULL;

	assert_int_equal(recorder_open("r", NULL, &first, NULL), 0);
	assert_int_equal(recorder_open("r", NULL, &second, NULL), -EBUSY);
	assert_int_equal(access("r.1", F_OK), -1);
	assert_int_equal(recorder_close(first, NULL), 0);
}

static void a_newer_format_is_refused_by_name(void **state)
{
	const char *text = "{\"format\":\"lndtrace\",\"version\":2,\"writer\":\"lndtrace 3.1\"}\n"
			   "{\"event\":\"lost\"}\n";
	struct outcome outcome = read_bytes(text, strlen(text));

	assert_int_equal(outcome.err, -EPROTONOSUPPORT);
	assert_int_equal(outcome.events, 0);
	assert_contains(outcome.warning.text, "format version 2 (written by lndtrace 3.1)");
}

static void the_unknown_and_the_damaged_are_passed_over(void **state)
{
	const char *text = HEADER
		"{\"event\":\"lost\",\"colour\":{\"of\":[1]},\"port\":null}\n"
		"{\"event\":\"warp-breach\"}\n"
		"{\"event\":\"lost\"} trailing\n"
		"[1]\n\n"
		"{\"passed\":true}\n"
		"{\"event\":\"reject\",\"port\":-1,\"qp\":7.0,\"time\":\"1970-01-01 00:00:02Z\",\"reason\":\"new\"}\n";
	struct outcome outcome = read_bytes(text, strlen(text));

	assert_int_equal(outcome.events, 2);
	assert_false(LND_EVENT_HAS(&outcome.last, port));
	assert_int_equal(outcome.last.qp, 7);
	assert_int_equal(outcome.last.time, 2 * LND_SEC);
	assert_int_equal(outcome.last.reason, LND_REASON_UNKNOWN);
	assert_contains(outcome.warning.text, "2 damaged lines, first at line 4");
	assert_contains(outcome.warning.text, "'warp-breach' at line 3");
	assert_contains(outcome.warning.text, "values of 1 event, first at line 8");
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_A_FOLDER(a_cut_at_any_byte_gives_every_whole_event_and_a_warning),
		IN_A_FOLDER(one_that_was_never_closed_says_so),
		IN_A_FOLDER(a_full_disk_stops_it_and_keeps_what_was_written),
		IN_A_FOLDER(rotation_keeps_the_newest_events_within_the_limit),
		IN_A_FOLDER(an_earlier_recording_is_kept_and_another_file_refused),
		IN_A_FOLDER(a_ring_drops_only_its_own_files_and_says_so),
		IN_A_FOLDER(a_ring_of_one_file_keeps_an_earlier_recording),
		IN_A_FOLDER(one_that_is_being_written_is_refused),
		cmocka_unit_test(a_newer_format_is_refused_by_name),
		cmocka_unit_test(the_unknown_and_the_damaged_are_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
