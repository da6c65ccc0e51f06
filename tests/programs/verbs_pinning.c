// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The verbs transport on a driver that says ENOMEM to a queue pair, as mlx5 does when it cannot
 * pin one. Soft-RoCE pins none, so this stands in for that call. Run it without CAP_IPC_LOCK.
 */
#include "tests/support/bare_end.h"
#include "tests/support/test.h"

#include <errno.h>
#include <lnd/verbs.h>
#include <rdma/rdma_cma.h>
#include <sys/resource.h>

__attribute__((visibility("default"))) struct ibv_qp *ibv_create_qp(struct ibv_pd *pd,
								    struct ibv_qp_init_attr *attr)
{
	errno = ENOMEM;
	return NULL;
}

static int open_under(rlim_t limit)
{
	static struct bare_end end;
	struct lnd_rail_req rail = { .service = 9870 };
	struct lnd_ep_req req = { .send_slots = 291, .recv_slots = 21, .tos = -1 };
	int err;

	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit, limit }), 0);
	assert_int_equal(lnd_nid_parse("192.0.2.1@o2ib", &rail.nid, NULL), 0);
	assert_int_equal(lnd_verbs_new(NULL, &end.tp, NULL), 0);
	assert_int_equal(BARE(&end, rail_open, &rail, false, &end.rail, NULL), 0);
	err = BARE(&end, ep_open, end.rail, NULL, &req, &end.ep);
	BARE(&end, rail_close, end.rail, false);
	lnd_transport_free(end.tp);
	return err;
}

static void only_a_real_shortage_is_blamed_on_the_limit(void **state)
{
	/* Linking to librdmacm is what lets it see our function. */
	rdma_free_devices(rdma_get_devices(NULL));
	assert_int_equal(open_under(1 << 20), -E2BIG);
	assert_int_equal(open_under(64 << 10), -EDQUOT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_real_shortage_is_blamed_on_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
