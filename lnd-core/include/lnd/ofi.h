/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The transport over libfabric's connected endpoints. It talks to other liblnd
 * nodes on the same provider, and to neither ko2iblnd nor kfilnd.
 */
#ifndef LND_OFI_H
#define LND_OFI_H

#include <lnd/transport.h>

struct lnd_ofi_opts {
	size_t sz;
	const char *provider;	   /* copied; NULL means "tcp" */
	uint32_t provider_version; /* the least that will do, as major << 16 | minor; 0 means any */
	uint32_t threads;	   /* nodes that will share a domain, to size it; 0 means 1 */
};

/*
 * Create a transport for one node; free it with lnd_transport_free(). @opts may
 * be NULL. The first call loads libfabric. Transports of one process share
 * fabrics and domains. Returns 0, -ELIBACC without libfabric, -EPROTONOSUPPORT
 * for an unknown or unsuitable provider, -ENOMEM or -E2BIG.
 */
LND_API int lnd_ofi_new(const struct lnd_ofi_opts *opts, struct lnd_transport **out,
			struct lnd_error *why);

#endif
