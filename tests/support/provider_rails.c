// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/provider_rails.h"

#include "tests/support/loopback.h"
#include "tests/support/shell.h"

#include <lnd/ofi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int lone_rail_open(struct lone_rail *lone, lnd_nid_t nid, const char *key)
{
	struct lnd_ofi_opts opts = { .sz = sizeof(opts), .threads = 4 };
	char copy[64] = ""; /* to show that the key is read only during the call */
	struct lnd_rail_req req = { .nid = nid,
				    .service = LOOPBACK_SERVICE,
				    .credits = 512,
				    .peer_credits = 8,
				    .auth_key = key ? strncpy(copy, key, sizeof(copy) - 1) : NULL,
				    .auth_key_len = key ? strlen(key) : 0 };
	int err = lnd_ofi_new(&opts, &lone->tp, &lone->why);

	if (err)
		return err;
	err = lone->tp->ops->rail_open(lone->tp, &req, true, &lone->rail, &lone->why);
	explicit_bzero(copy, sizeof(copy));
	if (err)
		lnd_transport_free(lone->tp);
	return err;
}

void lone_rail_close(struct lone_rail *lone, bool broken)
{
	lone->tp->ops->rail_close(lone->tp, lone->rail, broken);
	lnd_transport_free(lone->tp);
}

void enter_two_interfaces(char **argv)
{
	if (!argv[1]) {
		execl("/bin/sh", "sh", "-c",
		      "PATH=$PATH:/usr/sbin:/sbin; unshare -rn ip link add type veth || "
		      "{ echo cannot make a network namespace with a veth pair; exit 77; }; "
		      "exec unshare -rn \"$0\" inside",
		      argv[0], NULL);
		exit(1);
	}
	shell("ip link add one type veth peer two; for host in 1 2 3 4 5 6 7 8; do "
	      "ip address add 192.0.2.$host/24 dev one; ip address add 198.51.100.$host/24 dev two; "
	      "done; ip address add 192.0.2.9/24 dev two; "
	      "for link in lo one two; do ip link set $link up; done");
}
