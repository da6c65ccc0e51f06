// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Lustre's records to events: some kept from real releases, and some that are hard to cause. */
#include "loader/trace/lustre.h"
#include "model/event.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define CLIENT	"192.0.2.1@o2ib"
#define GATEWAY "192.0.2.2@o2ib"
#define LARGE	"2001:db8::1@tcp1"

struct bench {
	struct rdma_port port;
	struct ni_state nis[2];
	struct inventory inventory;
	struct emitter out;
	struct lustre lustre;
	uint64_t now;
	char told[8192]; /* the events so far, one a line */
};

union any_record {
	struct record head;
	struct lustre_link_record link;
	struct async_record port;
	struct health_record health;
	struct message_record message;
};

static lnd_nid_t nid_of(const char *text)
{
	lnd_nid_t nid;

	assert_int_equal(nid_parse(text, &nid, NULL), 0);
	return nid;
}

static int keep_event(const struct lnd_event *ev, void *context)
{
	static const enum lnd_field fields[] = { LND_FIELD_device, LND_FIELD_nid,  LND_FIELD_net,
						 LND_FIELD_peer,   LND_FIELD_op,   LND_FIELD_cause,
						 LND_FIELD_health, LND_FIELD_count };
	struct bench *b = context;
	FILE *out = fmemopen(b->told, sizeof(b->told), "a");
	char text[LND_FIELD_CHARS];

	fputs(lnd_kind_name(ev->kind), out);
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		if (event_format(ev, fields[i], text) >= 0)
			fprintf(out, " %s", text);
	fputs(LND_EVENT_HAS(ev, duration_ns) ? " timed\n" : "\n", out);
	return fclose(out);
}

#define assert_told(b, text)                          \
	do {                                          \
		assert_string_equal((b)->told, text); \
		(b)->told[0] = '\0';                  \
	} while (0)

static int set_up(void **state)
{
	struct bench *b = calloc(1, sizeof(*b));

	b->port = (struct rdma_port){
		.device = "rxe0", .port = 1, .addr_count = 1, .addrs = { { 0xc0000201, "rail0" } }
	};
	b->nis[0].nid = nid_of(CLIENT);
	b->nis[1].nid = nid_of(LARGE);
	b->nis[0].status = b->nis[1].status = TRI_TRUE;
	b->inventory = (struct inventory){ .ports = { &b->port, 1 },
					   .lnet = { .nis = b->nis, .ni_count = 2 } };
	emitter_init(&b->out, NULL);
	emitter_start(&b->out, keep_event, b);
	lustre_init(&b->lustre, &b->inventory, &b->out);
	*state = b;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *b = *state;

	lustre_free(&b->lustre);
	free(b);
	return 0;
}

static void take(struct bench *b, enum hook_id hook, union any_record *record)
{
	record->head = (struct record){ .time = ++b->now, .hook = hook, .name = "rxe0" };
	/* lustre_take() would list this machine's NIs. */
	if (hook == HOOK_LUSTRE_PORT)
		nis_take_port(&b->lustre.nis, &record->port);
	else if (hook == HOOK_LUSTRE_LINK)
		nis_take_link(&b->lustre.nis, &record->link);
	else
		lustre_take(&b->lustre, &record->head);
}

/* The records of one sort, as tests/shims/libbpf.c wrote them. */
static void replay(struct bench *b, const char *release, const char *sort, enum hook_id hook)
{
	union any_record record = { 0 };
	char line[4096];
	FILE *file;

	snprintf(line, sizeof(line), "tests/data/records/lustre-%s.txt", release);
	file = fopen(line, "re");
	assert_non_null(file);
	while (fgets(line, sizeof(line), file)) {
		uint8_t *byte = (uint8_t *)&record + sizeof(record.head);

		if (strncmp(line, sort, strlen(sort)) != 0)
			continue;
		for (const char *hex = line + strlen(sort) + 1; *hex != '\n'; hex += 2)
			*byte++ = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
		take(b, hook, &record);
	}
	fclose(file);
}

static void check_release(struct bench *b, const char *release, const char *remote_fall)
{
	replay(b, release, "local", HOOK_LOCAL_FAILURE);
	assert_told(b, "health rxe0 " CLIENT " local-failure 900\n");
	replay(b, release, "remote", HOOK_REMOTE_FAILURE);
	assert_told(b, remote_fall);
	replay(b, release, "message", HOOK_LUSTRE_MESSAGE);
	assert_non_null(strstr(b->told, "completion-error rxe0 " CLIENT " " GATEWAY
					" send retry-exceeded\n"));
	assert_non_null(strstr(b->told, "route-down o2ib9 " GATEWAY "\n"));
	assert_non_null(strstr(b->told, "route-up o2ib9 " GATEWAY " timed\n"));
	b->told[0] = '\0';
	replay(b, release, "port", HOOK_LUSTRE_PORT);
	replay(b, release, "link", HOOK_LUSTRE_LINK);
	assert_told(b, "ni-down rxe0 " CLIENT "\nni-up rxe0 " CLIENT " timed\n");
}

static void lustre_2_15s_records_tell_its_failures(void **state)
{
	check_release(*state, "2.15.8", "health " GATEWAY " remote-failure 999\n");
}

static void lustre_2_17s_records_tell_its_failures(void **state)
{
	check_release(*state, "2.17.0", "health " GATEWAY " remote-failure 900\n");
}

static void set_link(struct bench *b, bool fatal, size_t at, const void *nid, size_t size)
{
	union any_record record = { .link.fatal = fatal };

	memset(record.link.ni, 0xee, sizeof(record.link.ni));
	memcpy(record.link.ni + at, nid, size);
	take(b, HOOK_LUSTRE_LINK, &record);
}

static void an_nis_nid_is_found_in_any_form_or_left_out(void **state)
{
	struct nid_bytes foreign = nid_to_bytes(nid_of(GATEWAY)),
			 large = nid_to_bytes(nid_of(LARGE));
	lnd_nid_t number = nid_of(CLIENT);
	struct bench *b = *state;

	set_link(b, true, 56, &foreign, sizeof(foreign));
	set_link(b, true, 56, &large, sizeof(large));
	set_link(b, false, 56, &large, sizeof(large));
	lustre_forget(&b->lustre);
	set_link(b, true, 120, &number, sizeof(number));
	assert_told(b,
		    "ni-down\nni-down " LARGE "\nni-up " LARGE " timed\nni-down rxe0 " CLIENT "\n");
}

static void an_ni_whose_status_stays_down_is_not_up_until_that_is(void **state)
{
	lnd_nid_t nid = nid_of(CLIENT);
	struct bench *b = *state;

	b->nis[0].status = TRI_FALSE;
	for (int flaps = 0; flaps < 2; flaps++) {
		set_link(b, true, 56, &nid, sizeof(nid));
		set_link(b, false, 56, &nid, sizeof(nid));
		nis_follow_awaited(&b->lustre.nis, ++b->now);
	}
	assert_told(b, "ni-down rxe0 " CLIENT "\n");
	assert_true(nis_await_statuses(&b->lustre.nis));
	b->nis[0].status = TRI_TRUE;
	nis_follow_awaited(&b->lustre.nis, ++b->now);
	assert_told(b, "ni-up rxe0 " CLIENT " timed\n");
	assert_false(nis_await_statuses(&b->lustre.nis));
}

static void an_ni_whose_status_cannot_be_read_is_not_said_to_be_up(void **state)
{
	lnd_nid_t nid = nid_of(CLIENT), foreign = nid_of(GATEWAY);
	struct bench *b = *state;

	set_link(b, false, 56, &foreign, sizeof(foreign));
	assert_told(b, "blind\n");
	b->inventory.lnet.ni_count = 0;
	for (int flaps = 0; flaps < 2; flaps++) {
		set_link(b, true, 56, &nid, sizeof(nid));
		set_link(b, false, 56, &nid, sizeof(nid));
		assert_told(b, "ni-down rxe0 " CLIENT "\nblind rxe0 " CLIENT "\n");
	}

	/* It is lost from sight while it is awaited. */
	b->inventory.lnet.ni_count = 1;
	b->nis[0].status = TRI_FALSE;
	set_link(b, false, 56, &nid, sizeof(nid));
	b->inventory.lnet.ni_count = 0;
	nis_follow_awaited(&b->lustre.nis, ++b->now);
	assert_told(b, "blind rxe0 " CLIENT "\n");
	assert_false(nis_await_statuses(&b->lustre.nis));
}

static void fall(struct bench *b, enum hook_id hook, union any_record record, size_t at)
{
	record.health.words[at / 4] = 900;
	record.health.fell_from[at / 4] = HEALTH_MOST;
	take(b, hook, &record);
}

/* The offsets are those in the debug information of 2.15.8 and 2.17.0. */
static void a_health_is_believed_only_beside_the_right_neighbours(void **state)
{
	struct nid_bytes client = nid_to_bytes(nid_of(CLIENT)), far = nid_to_bytes(nid_of(LARGE));
	union any_record ni = { .health = { .words = { 0 } } }, peer = ni;
	struct bench *b = *state;

	memcpy(&peer.health.words[200 / 4], &far, sizeof(far));
	fall(b, HOOK_REMOTE_FAILURE, peer, 224);
	fall(b, HOOK_REMOTE_FAILURE, peer, 220);
	assert_told(b, "health " LARGE " remote-failure 900\nhealth remote-failure\n");

	memcpy(&ni.health.words[56 / 4], &client, sizeof(client));
	ni.health.words[292 / 4] = ni.health.words[300 / 4] = 0xffff8880;
	ni.health.words[412 / 4] = ni.health.words[420 / 4] = 0xffff8880;
	fall(b, HOOK_LOCAL_FAILURE, ni, 276);
	fall(b, HOOK_LOCAL_FAILURE, ni, 396);
	fall(b, HOOK_LOCAL_FAILURE, ni, 320);
	assert_told(b, "health rxe0 " CLIENT " local-failure 900\n"
		       "health rxe0 " CLIENT " local-failure 900\nhealth local-failure\n");
}

static void see_status(struct bench *b, enum tri status, enum tri on_router)
{
	b->nis[0].status = b->nis[1].status = status;
	b->nis[0].on_router = b->nis[1].on_router = on_router;
	nis_follow_statuses(&b->lustre.nis, ++b->now);
}

static void before_2_16_a_tcp_ni_follows_its_status_except_on_a_router(void **state)
{
	struct bench *b = *state;

	see_status(b, TRI_TRUE, TRI_TRUE);
	see_status(b, TRI_FALSE, TRI_TRUE);
	take(b, HOOK_LUSTRE_PORT,
	     &(union any_record){ .port = { .code = LND_ASYNC_PORT_ACTIVE, .port = 1 } });
	assert_told(b, "");
	see_status(b, TRI_FALSE, TRI_FALSE);
	see_status(b, TRI_TRUE, TRI_FALSE);
	assert_told(b, "ni-down " LARGE "\nni-up " LARGE " timed\n");
}

static void log_route(struct bench *b, const char *gateway, const char *before)
{
	union any_record record = {
		.message = { .format = "route to %s through %s has gone from %s to %s\n",
			     .texts = { "o2ib9" } }
	};

	snprintf(record.message.texts[1], MESSAGE_TEXT_CHARS, "%s", gateway);
	snprintf(record.message.texts[2], MESSAGE_TEXT_CHARS, "%s", before);
	take(b, HOOK_LUSTRE_MESSAGE, &record);
}

static void see_route(struct bench *b, enum tri up, size_t count)
{
	struct route_state route = { LND_NET_O2IB << 16 | 9, nid_of(GATEWAY), .up = up };

	routes_take_table(&b->lustre.routes,
			  &(struct snapshot){ .routes = &route, .route_count = count }, ++b->now);
}

static void the_table_of_routes_has_the_last_word(void **state)
{
	struct bench *b = *state;

	see_route(b, TRI_TRUE, 1);
	log_route(b, LARGE, "up"); /* the gateway's primary NID */
	assert_told(b, "");
	log_route(b, GATEWAY, "up");
	assert_told(b, "route-down o2ib9 " GATEWAY "\n");
	log_route(b, GATEWAY, "down");
	see_route(b, TRI_FALSE, 1);
	assert_told(b, "");
	see_route(b, TRI_TRUE, 1);
	assert_told(b, "route-up o2ib9 " GATEWAY " timed\n");

	/* Deleted while down, and added again. */
	see_route(b, TRI_FALSE, 1);
	see_route(b, TRI_FALSE, 0);
	see_route(b, TRI_TRUE, 1);
	assert_told(b, "route-down o2ib9 " GATEWAY "\n");
}

static void a_completion_error_names_no_rail_where_its_net_has_two(void **state)
{
	union any_record record = { .message = { .format = "Rx from %s failed: %d\n",
						 .texts = { GATEWAY },
						 .status = 5 } };
	struct bench *b = *state;

	b->nis[1].nid = nid_of("192.0.2.7@o2ib");
	for (int i = 0; i < 4; i++)
		take(b, HOOK_LUSTRE_MESSAGE, &record);
	assert_told(b, "completion-error " GATEWAY " receive flushed\n");
	completions_flush(&b->lustre.completions);
	completions_flush(&b->lustre.completions);
	assert_told(b, "completion-error " GATEWAY " receive flushed 3\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(lustre_2_15s_records_tell_its_failures),
		TEST(lustre_2_17s_records_tell_its_failures),
		TEST(a_health_is_believed_only_beside_the_right_neighbours),
		TEST(an_nis_nid_is_found_in_any_form_or_left_out),
		TEST(an_ni_whose_status_stays_down_is_not_up_until_that_is),
		TEST(an_ni_whose_status_cannot_be_read_is_not_said_to_be_up),
		TEST(before_2_16_a_tcp_ni_follows_its_status_except_on_a_router),
		TEST(the_table_of_routes_has_the_last_word),
		TEST(a_completion_error_names_no_rail_where_its_net_has_two),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
