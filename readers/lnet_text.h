/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Parsers for what LNet prints of itself. They add to @out, and return 0 or -errno. */
#ifndef READERS_LNET_TEXT_H
#define READERS_LNET_TEXT_H

#include "loader/system/lnet.h"

#include <stdio.h>

/* debugfs "nis" and "peers". Lines that are no rows of the table are passed over. */
int lnet_parse_nis(FILE *in, struct kernel_nis *out);
int lnet_parse_peers(FILE *in, struct kernel_peers *out);

/* "lnetctl net show -v 4". An NI that is in @out already keeps its credits. */
int lnet_parse_net_show(const char *text, size_t len, struct kernel_nis *out,
			struct lnd_error *why);

#endif
