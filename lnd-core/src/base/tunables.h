/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reading a caller's tunables. */
#ifndef CORE_TUNABLES_H
#define CORE_TUNABLES_H

#include <lnd/tunables.h>

/* As opts_read(), but what @given lacks has its default. */
int tunables_read(struct lnd_tunables *out, const struct lnd_tunables *given,
		  struct lnd_error *why);

#endif
