// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include <errno.h>
#include <lnd/ofi.h>

int lnd_ofi_new(const struct lnd_ofi_opts *opts, struct lnd_transport **out, struct lnd_error *why)
{
	(void)opts;
	(void)out;
	return lnd_fail(why, -ENOSYS, "this build has no ofi transport");
}
