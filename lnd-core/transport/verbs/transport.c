// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include <errno.h>
#include <lnd/verbs.h>

int lnd_verbs_new(const struct lnd_verbs_opts *opts, struct lnd_transport **out, struct lnd_error *why)
{
	(void)opts;
	(void)out;
	return lnd_fail(why, -ENOSYS, "this build has no verbs transport");
}
