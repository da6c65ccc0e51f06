/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Loading libfabric, and what we ask of a provider. */
#ifndef OFI_PROVIDER_H
#define OFI_PROVIDER_H

#include <lnd/transport.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

/* libfabric's few real functions; the rest of its API calls through the objects they return. */
struct ofi_library {
	typeof(fi_getinfo) *getinfo;
	typeof(fi_dupinfo) *dupinfo;
	typeof(fi_freeinfo) *freeinfo;
	typeof(fi_fabric) *fabric;
	typeof(fi_strerror) *strerror;
};

extern struct ofi_library ofi_library;

/* Fill it in, once. Returns 0 or -ELIBACC. */
int ofi_library_load(struct lnd_error *why);

struct ofi_provider {
	char name[64];
	uint32_t version;
	uint32_t threads;
};

/* Returns 0, or -EPROTONOSUPPORT with what it lacks and which others would do. */
int ofi_provider_check(const struct ofi_provider *provider, struct lnd_error *why);

/*
 * Ask whether, and how, it serves @rail: with @fabric and @domain, where they
 * are set. Returns 0, -ENODATA if it does not, or another error.
 */
int ofi_provider_ask(const struct ofi_provider *provider, const struct lnd_rail_req *rail,
		     struct fid_fabric *fabric, struct fid_domain *domain, struct fi_info **out);

/* A negative errno for what a libfabric call returned: it has codes of its own. */
static inline int ofi_errno(long result)
{
	if (result == 0)
		return 0;
	return result < 0 && result > -FI_ERRNO_OFFSET ? (int)result : -FI_EIO;
}

#endif
