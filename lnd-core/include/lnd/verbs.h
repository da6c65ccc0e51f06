/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The transport over libibverbs and librdmacm, which talks to Lustre's ko2iblnd. */
#ifndef LND_VERBS_H
#define LND_VERBS_H

#include <lnd/transport.h>

/* How each sink gets a key of its own. A device without type 2 windows always registers. */
enum lnd_sinks {
	LND_SINKS_BEST,	      /* windows, except on Soft-RoCE, whose binds fail if it retransmits */
	LND_SINKS_WINDOWS,    /* a type 2 memory window */
	LND_SINKS_REGISTERED, /* a registration for that transfer */
};

struct lnd_verbs_opts {
	size_t sz;
	size_t sinks; /* enum lnd_sinks */
};

/*
 * Create a transport for one node; free it with lnd_transport_free(). @opts may
 * be NULL. Transports of one process share each device's context and protection
 * domain, and the thread that reads device events, which blocks all signals.
 * It calls ibv_fork_init().
 * Returns 0, -ENODEV on a machine without RDMA, -ELIBACC without libibverbs and
 * librdmacm, -EACCES, -EINVAL, -ENOMEM or -E2BIG.
 */
LND_API int lnd_verbs_new(const struct lnd_verbs_opts *opts, struct lnd_transport **out,
			  struct lnd_error *why);

#endif
