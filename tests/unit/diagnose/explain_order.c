// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* However a site's lines are shuffled, split, repeated or padded, the findings are the same. */
#include "diagnose/explain/explain.h"
#include "readers/source.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEEDS	   150
#define MOST_LINES 1024
#define MOST_FILES 5

/* A line that only the line before it completes stays with that one. */
struct lines {
	size_t count;
	char text[MOST_LINES][1024];
};

static struct lines site;
static unsigned short seed[3];

static size_t pick(size_t count)
{
	return erand48(seed) * count;
}

static void add_file(const char *name)
{
	char path[128], line[512];
	bool leads_up = false;
	FILE *file;

	snprintf(path, sizeof(path), "tests/data/incidents/%s", name);
	file = fopen(path, "r");
	assert_non_null(file);
	while (fgets(line, sizeof(line), file)) {
		char *to = site.text[leads_up || strstr(line, "Skipped") ? site.count - 1 :
									   site.count++];

		memcpy(to + strlen(to), line, strlen(line) + 1);
		leads_up = strstr(line, "Timed out tx:");
	}
	fclose(file);
}

static void add_line(const char *host, const char *words)
{
	size_t second = pick(4000);

	snprintf(site.text[site.count++], sizeof(*site.text),
		 "Dec 28 %02zu:%02zu:%02zu %s kernel: %s\n", 3 + second / 3600, second / 60 % 60,
		 second % 60, host, words);
}

static void add_random_line(const char *const (*forms)[2], size_t count)
{
	static const char *const hosts[] = { "cn017", "cn018", "oss01", "oss02", "rtr01" };
	static const char *const peers[] = { "10.10.0.11@o2ib", "10.10.0.12@o2ib",
					     "10.10.0.13@o2ib", "10.20.0.201@o2ib2",
					     "10.20.1.17@o2ib2" };
	const char *const *form = forms[pick(count)];
	char words[256];

	snprintf(words, sizeof(words), "%s%s%s", form[0],
		 form[1] ? peers[pick(ARRAY_SIZE(peers))] : "", form[1] ?: "");
	add_line(hosts[pick(ARRAY_SIZE(hosts))], words);
}

static void make_site(void)
{
	static const char *const files[] = { "evictions.syslog",  "router-link-down.syslog",
					     "tcp-lines.syslog",  "driver-lines.syslog",
					     "zombie-ni.syslog",  "rpc-timeouts-healthy.syslog",
					     "twice/syslog",	  "rotated/messages",
					     "rotated/messages.1" };
	static const char *const trouble[][2] = {
		{ "mlx5_core 0000:3b:00.0 ens1f0: Link down" },
		{ "mlx5_core 0000:3b:00.0 ens1f0: Link up" },
		{ "LNet: ", ": ADDR ERROR -110" },
		{ "LNet: ", " rejected: no listener at 987" },
		{ "LNet: Closing conn to ", ": error -5(waiting)" },
		{ "LNetError: route to o2ib2 through ", " has gone from up to down" },
		{ "LNetError: route to o2ib2 through ", " has gone from down to up" },
		{ "LustreError: 138-a: fs-OST0001: A client on nid ",
		  " was evicted due to a lock blocking callback time out: rc -110" },
	};

	memset(&site, 0, sizeof(site));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (pick(2))
			add_file(files[i]);
	for (size_t i = 1 + pick(80); i; i--)
		add_random_line(trouble, ARRAY_SIZE(trouble));
}

static void add_harmless_lines(void)
{
	static const char *const harmless[][2] = {
		{ "LNet: Using FastReg for registration" },
		{ "usb 1-1: new device" },
		{ "LNet: Conn race ", "" },
		{ "LNetError: Can't accept conn from ",
		  ", queue depth too large: 32 (<=8 wanted)" },
	};

	for (size_t i = pick(600); i; i--)
		add_random_line(harmless, ARRAY_SIZE(harmless));
}

static void read_text(struct explainer *explainer, const char *name, const char *text, size_t size)
{
	const struct source_event *item;
	struct source *source;
	struct input *in;

	assert_int_equal(input_open_memory(name, text, size, &in, NULL), 0);
	assert_int_equal(source_open_input(in, NULL, &source, NULL), 0);
	assert_int_equal(explainer_begin_file(explainer, name), 0);
	while (source_next(source, &item, NULL) > 0)
		assert_int_equal(explainer_take(explainer, item), 0);
	source_close(source);
}

/* Each line goes to one of @files files; with @disorder, out of order and some more than once. */
static void read_site(struct explainer *explainer, size_t files, bool disorder)
{
	size_t order[MOST_LINES] = { 0 }, sizes[MOST_FILES];
	char *texts[MOST_FILES];
	FILE *out[MOST_FILES];

	for (size_t i = 0; i < files; i++)
		out[i] = open_memstream(&texts[i], &sizes[i]);
	for (size_t i = 0; i < site.count; i++) {
		size_t other = disorder ? pick(i + 1) : i;

		order[i] = order[other];
		order[other] = i;
	}
	for (size_t i = 0; i < site.count; i++)
		for (size_t copies = disorder ? 1 + pick(3) : 1; copies; copies--)
			fputs(site.text[order[i]], out[pick(files)]);
	for (size_t i = 0; i < files; i++) {
		char name[] = { 'a' + i, 0 };

		fclose(out[i]);
		read_text(explainer, name, texts[i], sizes[i]);
		free(texts[i]);
	}
}

/* All that is said of each finding that is not harmless, but for where its lines are. */
static char *findings_of_site(size_t files, bool disorder)
{
	struct explainer *explainer = explainer_new(NULL);
	struct finding is;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	read_site(explainer, files, disorder);
	for (ssize_t i = 0, count = explainer_finish(explainer); i < count; i++) {
		explainer_finding(explainer, i, &is);
		if (is.severity != SEVERITY_INFO)
			fprintf(out, "%d %s %s %s %" PRIu64 " %" PRIu64 "-%" PRIu64 " %s\n",
				is.severity, is.cause, is.side, is.at_fault, is.count, is.first.ns,
				is.last.ns, is.summary);
	}
	fclose(out);
	explainer_free(explainer);
	return text;
}

static void no_arrangement_of_the_lines_changes_a_finding(void **state)
{
	size_t told = 0;

	for (unsigned short number = 0; number < SEEDS; number++) {
		char *plain, *rearranged;

		seed[0] = seed[1] = seed[2] = number;
		make_site();
		plain = findings_of_site(1, false);
		add_harmless_lines();
		rearranged = findings_of_site(1 + pick(MOST_FILES), true);
		if (strcmp(plain, rearranged) != 0) {
			fprintf(stderr, "%s\nbecame\n%s", plain, rearranged);
			fail_msg("seed %u", number);
		}
		told += *plain != 0;
		free(plain);
		free(rearranged);
	}
	assert_true(told > SEEDS * 9 / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_arrangement_of_the_lines_changes_a_finding),
	};

	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
