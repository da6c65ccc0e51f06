// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The conformance suite on libfabric's providers, and on tcp in the modes of others. */
#include "tests/support/conformance.h"
#include "tests/support/loopback.h"
#include "tests/support/provider_spy.h"
#include "tests/support/test.h"

#include <linux/filter.h>
#include <lnd/ofi.h>
#include <netinet/in.h>
#include <rdma/fabric.h>

#define MAX_FD 512

static struct lnd_ofi_opts opts = { .sz = sizeof(opts) };

static struct lnd_transport *open_ofi(int side)
{
	struct lnd_transport *tp = NULL;
	struct lnd_error why;

	if (lnd_ofi_new(&opts, &tp, &why))
		fail_msg("%s", why.text);
	return tp;
}

/* Our own TCP sockets drop whatever reaches them. */
static void set_silent(bool silent)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { 1, &drop };

	for (int fd = STDERR_FILENO + 1; fd < MAX_FD; fd++) {
		int protocol = 0;

		getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol,
			   &(socklen_t){ sizeof(protocol) });
		if (protocol == IPPROTO_TCP)
			setsockopt(fd, SOL_SOCKET, silent ? SO_ATTACH_FILTER : SO_DETACH_FILTER,
				   &filter, sizeof(filter));
	}
}

static bool may_bind_low_ports(void)
{
	struct sockaddr_in low = { AF_INET, htons(1), { htonl(lnd_nid_addr(loopback_nid(1))) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	bool may = bind(fd, (struct sockaddr *)&low, sizeof(low)) == 0;

	close(fd);
	return may;
}

static void nothing_is_left(bool misbehaved)
{
	assert_int_equal(spy.objects, 0);
	assert_int_equal(spy.mistakes, 0);
}

int main(int argc, char **argv)
{
	struct conformance ofi = {
		.nids = { loopback_nid(1), loopback_nid(2) },
		.service = LOOPBACK_SERVICE,
		.open = open_ofi,
		.set_silent = set_silent,
		.too_many_slots = UINT32_MAX,
		.checks_bounds = true,
		.privileged = may_bind_low_ports(),
		.shares_addresses = true,
	};
	int failed;

	lnd_nid_parse("203.0.113.77@o2ib", &ofi.absent, NULL);
	if (argc > 1) {
		ofi.name = opts.provider = argv[1];
		cmocka_set_test_filter(argv[2]);
		return conformance_run(&ofi);
	}
	provider_spy_install();
	ofi.end = nothing_is_left;
	ofi.name = "ofi on tcp";
	failed = conformance_run(&ofi);

	ofi.set_silent = NULL;
	ofi.name = "ofi with local registration, the provider's keys and virtual addresses";
	spy.mr_mode = FI_MR_LOCAL | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED;
	failed += conformance_run(&ofi);

	ofi.name = "ofi with 64-bit keys, full queues, and sends that may overtake writes";
	spy.mr_mode = FI_MR_PROV_KEY;
	spy.long_keys = spy.cramped = spy.unordered = true;
	return failed + conformance_run(&ofi);
}
