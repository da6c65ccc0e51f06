// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/event.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <errno.h>

static lnd_nid_t parsed(const char *text)
{
	struct lnd_error why;
	lnd_nid_t nid = 0;

	if (nid_parse(text, &nid, &why))
		fail_msg("%s", why.text);
	return nid;
}

static void every_type_comes_back_from_an_event_as_it_was_written(void **state)
{
	static const char *const nids[] = {
		"192.0.2.1@o2ib3", "192.0.2.1@tcp",
		"17@kfi2",	   "9@gni",
		"192.0.2.1@efa",   "fe80::1@efa1",
		"2001:db8::1@tcp", "2001:db8:1111:2222:3333:4444:5555:6666@o2ib65535",
	};
	char text[LND_FIELD_CHARS];
	struct lnd_event ev;

	for (size_t i = 0; i < ARRAY_SIZE(nids); i++) {
		lnd_event_init(&ev, LND_EV_FAILOVER);
		assert_int_equal(event_parse(&ev, LND_FIELD_to_peer, nids[i], NULL), 0);
		assert_int_equal(event_format(&ev, LND_FIELD_to_peer, text), strlen(nids[i]));
		assert_string_equal(text, nids[i]);
	}
}

static void large_nids_are_equal_by_address_and_net(void **state)
{
	lnd_nid_t later = parsed("2001:db8::b@tcp"), earlier = parsed("2001:db8::a@tcp");

	assert_true(parsed("2001:DB8:0::A@tcp0") == earlier);
	assert_true(parsed("2001:db8::a@tcp1") != earlier);
	assert_true(nid_compare(earlier, later) < 0);
	assert_int_equal(nid_net(later), nid_net(parsed("192.0.2.1@tcp")));
}

static void only_an_ipv4_nid_has_an_ipv4_address(void **state)
{
	assert_int_equal(nid_ipv4(parsed("192.0.2.1@tcp")), 0xc0000201);
	assert_int_equal(nid_ipv4(parsed("3221225985@kfi")), 0);
	assert_int_equal(nid_ipv4(parsed("2001:db8::c@tcp")), 0);
}

static void the_kernels_bytes_are_read(void **state)
{
	struct nid_bytes large = { 12, 2, { 1, 0 }, { 0x20, 0x01, 0x0d, 0xb8, [15] = 7 } };
	struct nid_bytes small = { 0, 5, { 0, 1 }, { 192, 0, 2, 1, 0xff } };
	lnd_nid_t nid;

	assert_int_equal(nid_from_bytes(&large, &nid, NULL), 0);
	assert_string_equal(nid_str(nid).text, "2001:db8::7@tcp256");
	assert_int_equal(nid_from_bytes(&small, &nid, NULL), 0);
	assert_string_equal(nid_str(nid).text, "192.0.2.1@o2ib1");
	large.size = 13;
	assert_int_equal(nid_from_bytes(&large, &nid, NULL), -EINVAL);
}

/* As a malformed message on the wire could give. */
static void stray_bits_are_not_taken_for_an_address(void **state)
{
	assert_string_equal(nid_str(0x0c020000ffffffff).text, "ffffffff@<3074:0>");
	assert_int_equal(nid_parse("2001:db8::g@tcp", &(lnd_nid_t){ 0 }, NULL), -EINVAL);
	assert_int_equal(nid_parse("::1@kfi", &(lnd_nid_t){ 0 }, NULL), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_type_comes_back_from_an_event_as_it_was_written),
		cmocka_unit_test(large_nids_are_equal_by_address_and_net),
		cmocka_unit_test(only_an_ipv4_nid_has_an_ipv4_address),
		cmocka_unit_test(the_kernels_bytes_are_read),
		cmocka_unit_test(stray_bits_are_not_taken_for_an_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
