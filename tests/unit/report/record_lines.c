// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* An event as a line of JSON and as a line of words, and the filter that chooses it. */
#include "model/filter.h"
#include "readers/recording/event.h"
#include "report/events/json.h"
#include "report/events/print.h"
#include "tests/support/event_text.h"
#include "tests/support/test.h"
#include "util/json.h"
#include "util/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define PAIR	"nid=192.0.2.1@o2ib peer=192.0.2.2@o2ib"
#define HOSTILE "a\033[2J\"\\\x7f\xc2\x9b\xe2\x80\xae\xff\xc3\xa9"

static char text[2 * EVENT_JSON_CHARS];

static FILE *open_text(void)
{
	return fmemopen(text, sizeof(text), "w");
}

static const char *printed(struct event_printer *printer, const struct lnd_event *ev)
{
	printer->out = open_text();
	assert_int_equal(event_print(printer, ev), 0);
	fclose(printer->out);
	return text;
}

static void json_has_the_documented_types(void **state)
{
	event_to_json(event_of("reject time=2026-01-31T12:00:00.5Z host=oss1 source=kernel port=1 "
			       "nids=192.0.2.1@o2ib,192.0.2.9@o2ib1 conn=18446744073709551615 "
			       "reason=queue-depth retry=true error=ETIMEDOUT"),
		      text);
	assert_string_equal(
		text, "{\"time\":\"2026-01-31T12:00:00.500000000Z\",\"host\":\"oss1\","
		      "\"source\":\"kernel\",\"event\":\"reject\",\"port\":1,"
		      "\"nids\":[\"192.0.2.1@o2ib\",\"192.0.2.9@o2ib1\"],"
		      "\"conn\":\"18446744073709551615\",\"reason\":\"queue-depth\",\"retry\":true,"
		      "\"error\":\"ETIMEDOUT\"}\n");
}

/* Every field present and as long as it can be. */
static void fill(struct lnd_event *ev, enum lnd_event_kind kind, char letter)
{
	static const char *const values[] = {
		[LND_TYPE_FLAG] = "true",
		[LND_TYPE_TIME] = "2500-12-31T23:59:59.999999999Z",
		[LND_TYPE_NID] = "255.255.255.255@o2ib65535",
		[LND_TYPE_ERRNO] = "ENOTRECOVERABLE",
		[LND_TYPE_SOURCE] = "injector",
		[LND_TYPE_DIRECTION] = "received",
		[LND_TYPE_REASON] = "invalid-alt-traffic-class",
	};
	const struct lnd_field_info *field;
	char letters[LND_FIELD_CHARS] = "";

	memset(letters, letter, sizeof(letters) - 1);
	memset(ev, 0, sizeof(*ev));
	lnd_event_init(ev, kind);
	for (size_t i = 0; (field = lnd_field_at(i)); i++) {
		const char *value = values[field->type] ? values[field->type] : letters;

		if (field->type == LND_TYPE_NUMBER)
			value = field->size == 8 ? "18446744073709551615" : "4294967295";
		assert_int_equal(lnd_event_parse(ev, field->field, value, NULL), 0);
	}
}

static void every_field_of_every_kind_comes_back(void **state)
{
	const struct lnd_kind_info *kind;

	for (size_t i = 0; (kind = lnd_kind_at(i)); i++) {
		struct lnd_event sent;
		struct lnd_event got = { 0 };
		struct json_object *object;

		fill(&sent, kind->kind, "\033a\"\\"[i % 4]);
		assert_in_range(event_to_json(&sent, text), 1, EVENT_JSON_CHARS - 1);
		object = json_tokener_parse(text);
		assert_int_equal(event_from_json(object, &got), 0);
		assert_memory_equal(&sent, &got, sizeof(sent));
		json_object_put(object);
	}
}

static void results_hold_only_safe_json(void **state)
{
	struct json_object *object = json_object_new_object();
	FILE *out = open_text();

	json_put_text(object, "text", HOSTILE);
	json_put_text(object, "absent", NULL);
	json_put_real(object, "nan", NAN);
	json_put_real(object, "real", 0.1);
	json_object_array_add(json_put_array(object, "list"), json_text("a/b"));
	json_print_line(out, object);
	fclose(out);
	assert_string_equal(text,
			    "{\"text\":\"a\\u001b[2J\\\"\\\\\\u007f\\u009b\\u202e\\ufffd\xc3\xa9\","
			    "\"real\":0.1,\"list\":[\"a/b\"]}\n");
}

static void every_kind_has_words_and_no_control_character(void **state)
{
	const struct lnd_kind_info *kind;

	for (size_t i = 0; (kind = lnd_kind_at(i)); i++) {
		struct event_printer printer = { .hosts = true };
		struct story_text story;
		struct lnd_event ev;

		fill(&ev, kind->kind, '\033');
		assert_contains(printed(&printer, &ev), kind->name);
		assert_null(strchr(text, '\033'));
		assert_string_equal(strchr(text, '\n'), "\n");
		fill(&ev, kind->kind, 'a');
		event_story(NULL, &ev, &story);
		assert_true(strcspn(story.text, " ") < strcspn(story.text, "="));
		assert_null(strstr(printed(&printer, event_of("%s", kind->name)), "xxx"));
	}
}

static void giving_up_names_its_reason_once(void **state)
{
	struct event_printer printer = { 0 };

	assert_contains(printed(&printer, event_of("conn-failed " PAIR
						   " cause=no-listener reason=no-listener")),
			"  gave up: no-listener\n");
	assert_contains(
		printed(&printer, event_of("conn-failed " PAIR " cause=rejected reason=fatal")),
		"  gave up: rejected, fatal\n");
}

static void a_reject_and_its_retry_read_as_one_story(void **state)
{
	struct event_printer printer = { .relative = true };

	assert_string_equal(
		printed(&printer, event_of("reject time=2026-01-31T12:00:00Z " PAIR
					   " direction=received reason=queue-depth cm_reason=28 "
					   "offered_depth=32 queue_depth=8 retry=true")),
		"   0.000000  reject        192.0.2.1@o2ib -> 192.0.2.2@o2ib          "
		"peer refused: queue depth 32 over 8; will retry\n");
	assert_contains(printed(&printer, event_of("conn-up nid=192.0.2.1@o2ib peer=192.0.2.3@o2ib "
						   "queue_depth=8")),
			"  up at queue depth 8\n");
	assert_string_equal(
		printed(&printer, event_of("conn-up time=2026-01-31T12:00:00.0021Z " PAIR
					   " queue_depth=8 duration_ns=2100000")),
		"   0.002100  conn-up       192.0.2.1@o2ib -> 192.0.2.2@o2ib          "
		"queue depth 32 over 8, retried, up at 8, in 2.1 ms\n");
	assert_contains(printed(&printer, event_of("conn-up " PAIR " queue_depth=8")),
			"  up at queue depth 8\n");
}

static void words_say_only_what_is_known(void **state)
{
	static const char *const cases[][2] = {
		{ "conn-up offered_depth=32 queue_depth=8 attempts=2",
		  "queue depth 32 over 8, retried, up at 8" },
		{ "reject reason=max-frags", "fragments over the limit" },
		{ "reject reason=consumer cm_reason=28 data=01ff",
		  "consumer (CM reason 28), data 01ff" },
		{ "conn-down error=0", "closed" },
		{ "conn-down error=EIO blame=peer qp=7 injected=true",
		  "closed (EIO), blame peer qp=7 [injected]" },
		{ "reject reason=no-listener cm_reason=8 peer_addr=192.0.2.2:4420",
		  "no-listener: nothing listens on that port (CM reason 8)" },
		{ "fault-start fault=flap cause=real", "injecting flap, for real" },
		{ "reject reason=timeout cm_reason=4 direction=received", "the dialler gave up" },
		{ "ni-up duration_ns=2000000000", "in use again after 2 s" },
		{ "resend op=put bytes=65536", "resent put of 64 KiB" },
	};
	struct story_text story;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		event_story(NULL, event_of("%s", cases[i][0]), &story);
		assert_string_equal(story.text, cases[i][1]);
	}
	event_place(event_of("reject direction=sent " PAIR), &story);
	assert_string_equal(story.text, "192.0.2.1@o2ib <- 192.0.2.2@o2ib");
	event_place(event_of("port-err device=mlx5_0 port=1 netdev=ib0 nid=192.0.2.1@o2ib"),
		    &story);
	assert_string_equal(story.text, "mlx5_0:1 (ib0) 192.0.2.1@o2ib");
}

static void a_failed_write_is_returned(void **state)
{
	struct event_printer printer = { .out = fopen("/dev/full", "w"), .json = true };

	setbuf(printer.out, NULL);
	assert_int_equal(event_print(&printer, event_of("lost")), -ENOSPC);
	fclose(printer.out);
}

static void each_part_of_a_filter_must_pass(void **state)
{
	struct event_filter filter = { 0 };

	assert_true(filter_passes(&filter, event_of("reject")));
	assert_int_equal(filter_add_kinds(&filter, "port-*, device-fatal", NULL), 0);
	assert_int_equal(filter_exclude_kinds(&filter, "port-active,blind", NULL), 0);
	assert_int_equal(filter_add_devices(&filter, "mlx5_0:2,ib7", NULL), 0);
	assert_true(filter_passes(&filter, event_of("port-err device=mlx5_0 port=2")));
	assert_true(filter_passes(&filter, event_of("port-err device=mlx5_9 netdev=ib7")));
	assert_true(filter_passes(&filter, event_of("device-fatal device=mlx5_0")));
	assert_false(filter_passes(&filter, event_of("port-err device=mlx5_0 port=1")));
	assert_false(filter_passes(&filter, event_of("port-active device=mlx5_0 port=2")));
	assert_false(filter_passes(&filter, event_of("reject device=mlx5_0 port=2")));
	assert_int_equal(nidset_add(&filter.nids, "192.0.2.[2-3]@o2ib", NULL), 0);
	assert_false(filter_passes(&filter, event_of("port-err netdev=ib7 nid=192.0.2.1@o2ib")));
	assert_true(filter_passes(&filter, event_of("port-err netdev=ib7 " PAIR)));
	assert_true(
		filter_passes(&filter, event_of("port-err netdev=ib7 nids=0@lo,192.0.2.3@o2ib")));
	assert_true(filter_passes(&filter, event_of("lost count=3")));
	assert_false(filter_passes(&filter, event_of("blind")));
	filter_free(&filter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_has_the_documented_types),
		cmocka_unit_test(every_field_of_every_kind_comes_back),
		cmocka_unit_test(results_hold_only_safe_json),
		cmocka_unit_test(every_kind_has_words_and_no_control_character),
		cmocka_unit_test(giving_up_names_its_reason_once),
		cmocka_unit_test(a_reject_and_its_retry_read_as_one_story),
		cmocka_unit_test(words_say_only_what_is_known),
		cmocka_unit_test(a_failed_write_is_returned),
		cmocka_unit_test(each_part_of_a_filter_must_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
