// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What is particular to ofi: choosing a provider, frames, and a provider that fails. */
#include "lnd-core/transport/ofi/private.h"
#include "service/transports.h"
#include "tests/support/conformance_rig.h"
#include "tests/support/loopback.h"
#include "tests/support/provider_rails.h"
#include "tests/support/provider_spy.h"

#include <dlfcn.h>
#include <lnd/ofi.h>
#include <signal.h>

static struct lnd_error why;

static int try_choice(const char *name, const char *provider)
{
	struct lnd_transport *tp = NULL;
	int err = transport_open(&(struct transport_choice){ name, provider }, &tp, &why);

	lnd_transport_free(tp);
	return err;
}

static void libfabric_is_loaded_late_and_keeps_off_our_signals(void **state)
{
	struct sigaction before, after;

	assert_null(dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD));
	sigaction(SIGTERM, NULL, &before);
	assert_int_equal(try_choice("ofi", NULL), 0);
	assert_non_null(dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD));
	sigaction(SIGTERM, NULL, &after);
	assert_ptr_equal(after.sa_handler, before.sa_handler);
	provider_spy_install();
}

static void expect_refusal(const char *provider, const char *part)
{
	assert_int_equal(try_choice("ofi", provider), -EINVAL);
	assert_contains(why.text, part);
	assert_contains(why.text, "would do: ");
	assert_contains(strstr(why.text, "would do: "), "tcp");
	assert_null(strstr(strstr(why.text, "would do: "), "sockets"));
}

static void a_provider_that_will_not_do_is_explained(void **state)
{
	expect_refusal("nonesuch", "no provider 'nonesuch'");
	expect_refusal("^tcp", "no provider '^tcp'");
	expect_refusal("", "no provider ''");
	expect_refusal("udp", "'udp' lacks connected endpoints (FI_EP_MSG)");
	expect_refusal("sockets", "'sockets' lacks a connection that ends");
	expect_refusal("tcp:9999.0", "'tcp' lacks the version asked for;");
	assert_int_equal(try_choice("ofi", "tcp:1.0"), 0);
}

static void a_mistyped_choice_is_bad_usage(void **state)
{
	assert_int_equal(try_choice("verb", NULL), -EINVAL);
	assert_contains(why.text, "did you mean verbs?");
	assert_int_equal(try_choice("carrier-pigeon", NULL), -EINVAL);
	assert_contains(why.text, "use verbs or ofi");
	assert_int_equal(try_choice(NULL, "tcp"), -EINVAL);
	assert_contains(why.text, "add --on ofi");
	assert_int_equal(try_choice("ofi", "tcp:new"), -EINVAL);
	assert_contains(why.text, "NAME:MAJOR.MINOR");
}

static void queues_are_sized_from_the_ni_where_the_provider_can(void **state)
{
	struct lone_rail lone;

	assert_int_equal(lone_rail_open(&lone, loopback_nid(1), NULL), 0);
	assert_int_equal(spy.asked.tx_size, 512);
	assert_int_equal(spy.asked.cq_count, 4);
	assert_int_equal(spy.asked.max_message, LND_MAX_TRANSFER);
	lone_rail_close(&lone, false);

	spy.cannot_size = true;
	assert_int_equal(lone_rail_open(&lone, loopback_nid(1), NULL), 0);
	assert_int_equal(spy.asked.tx_size, 0);
	lone_rail_close(&lone, false);
	spy.cannot_size = false;
}

static void a_port_in_use_is_explained(void **state)
{
	struct sockaddr_in addr = host_sockaddr(loopback_nid(3), LOOPBACK_SERVICE);
	int squatter = socket(AF_INET, SOCK_STREAM, 0);
	struct lone_rail lone;

	assert_int_equal(bind(squatter, (struct sockaddr *)&addr, sizeof(addr)), 0);
	assert_int_equal(listen(squatter, 1), 0);
	assert_int_equal(lone_rail_open(&lone, loopback_nid(3), NULL), -EADDRINUSE);
	assert_contains(lone.why.text, "cannot listen on port 9870");
	assert_contains(lone.why.text, "--service");
	close(squatter);
}

static struct lnd_transport *open_ofi(int side)
{
	struct lnd_transport *tp = NULL;

	assert_int_equal(lnd_ofi_new(NULL, &tp, NULL), 0);
	return tp;
}

static struct conformance fabric = { .service = LOOPBACK_SERVICE, .open = open_ofi };
static struct rig *rig;
static struct end *near, *far;

static int setup(void **state)
{
	fabric.nids[0] = loopback_nid(1);
	fabric.nids[1] = loopback_nid(2);
	rig = rig_new(&fabric);
	return 0;
}

static int teardown(void **state)
{
	rig_free(rig);
	return spy.objects;
}

static void the_sends_of_one_flush_travel_as_one(void **state)
{
	rig_connect(rig, &near, &far);
	spy.sends = 0;
	for (int i = 0; i < RIG_RECVS; i++)
		end_send(near, 376);
	RIG_AWAIT(rig, far->arrived == RIG_RECVS);
	assert_int_equal(spy.sends, 1);
}

static void a_message_waits_for_its_receive(void **state)
{
	rig_connect(rig, &near, &far);
	for (int i = 0; i < RIG_RECVS + 1; i++)
		end_send(near, 48);
	RIG_AWAIT(rig, far->arrived == RIG_RECVS);
	end_recv(far);
	RIG_AWAIT(rig, far->arrived == RIG_RECVS + 1);
}

static void a_bad_frame_ends_its_connection_alone(void **state)
{
	static const struct {
		uint8_t bytes[RIG_MESSAGE + 3];
		size_t len;
	} frames[] = {
		{ { 0 }, 0 },
		{ { 1 }, 1 },
		{ { 3, 0, 1, 2 }, 4 },
		{ { 0xff, 0xff, 0 }, 3 },
		{ { 1, RIG_MESSAGE >> 8 }, RIG_MESSAGE + 3 },
	};
	struct end *bystander, *its_peer;

	rig_connect(rig, &bystander, &its_peer);
	for (size_t i = 0; i < COUNT(frames); i++) {
		rig_connect(rig, &near, &far);
		assert_int_equal(fi_send(((struct ofi_ep *)near->ep)->fid, frames[i].bytes,
					 frames[i].len, NULL, FI_ADDR_UNSPEC, NULL),
				 0);
		RIG_AWAIT(rig, far->seen[LND_TP_DISCONNECTED] && near->seen[LND_TP_DISCONNECTED]);
		end_drain(rig, far);
		assert_int_equal(far->arrived, 0);
	}
	end_send(bystander, 48);
	RIG_AWAIT(rig, its_peer->arrived);
}

static void accept_if_possible(struct side *side, const struct lnd_tp_event *ev)
{
	far = end_open(side, ev->request);
	if (OP(side, accept, far->ep, NULL, 0))
		end_disconnect(far);
}

static bool has_failed(const struct end *end)
{
	return end->seen[LND_TP_CONNECT_ERROR] || end->seen[LND_TP_REJECTED] ||
	       end->seen[LND_TP_DISCONNECTED];
}

static void connect_and_write(void)
{
	struct side *sink = rig->listener;
	struct lnd_exposed exposed;
	struct lnd_write write;

	far = NULL;
	near = rig_dial(rig);
	RIG_AWAIT(rig, near->seen[LND_TP_ESTABLISHED] || has_failed(near));
	if (has_failed(near) ||
	    OP(sink, expose, far->ep, sink->key, sink->bulk_mr, sink->bulk, 64, &exposed))
		return;
	write = (struct lnd_write){ near->side->bulk, exposed.addr, 64 };
	end_send_after_writes(near, &write, 1, exposed.key);
	RIG_AWAIT(rig, far->arrived || has_failed(near));
	end_revoke(rig, far);
}

static void a_connection_drains_whichever_call_fails(void **state)
{
	int objects = spy.objects, call = 0;

	rig->listener->on_request = accept_if_possible;
	do {
		spy.fail_in = ++call;
		connect_and_write();
		end_drain(rig, near);
		if (far)
			end_drain(rig, far);
		for (int side = 0; side < 2; side++)
			while (rig->sides[side].end_count)
				end_destroy(&rig->sides[side].ends[--rig->sides[side].end_count]);
		assert_int_equal(spy.objects, objects);
	} while (!spy.fail_in);
	spy.fail_in = 0;
	assert_true(call > 25);
	assert_true(far && far->arrived == 1);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libfabric_is_loaded_late_and_keeps_off_our_signals),
		cmocka_unit_test(a_provider_that_will_not_do_is_explained),
		cmocka_unit_test(a_mistyped_choice_is_bad_usage),
		cmocka_unit_test(queues_are_sized_from_the_ni_where_the_provider_can),
		cmocka_unit_test(a_port_in_use_is_explained),
		RIGGED(the_sends_of_one_flush_travel_as_one),
		RIGGED(a_message_waits_for_its_receive),
		RIGGED(a_bad_frame_ends_its_connection_alone),
		RIGGED(a_connection_drains_whichever_call_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
