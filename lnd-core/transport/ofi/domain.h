/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Fabrics and domains, which a process's NIs share as kfilnd's do. Any thread may call these. */
#ifndef OFI_DOMAIN_H
#define OFI_DOMAIN_H

#include "lnd-core/transport/host/share.h"
#include "provider.h"

#include <rdma/fi_domain.h>

struct ofi_fabric {
	struct share share;
	struct fid_fabric *fid;
	char *provider, *name;
	uint32_t interface;
	struct share_list domains;
};

struct ofi_domain {
	struct share share;
	struct ofi_fabric *fabric;
	struct fid_domain *fid;
	uint32_t interface;
	size_t auth_key_len;
	uint8_t auth_key[]; /* a copy, since it may outlast the NI that gave it */
};

/* What an NI needs. */
struct ofi_want {
	const struct ofi_provider *provider;
	const struct lnd_rail_req *rail;
	struct fi_info *info; /* the provider's answer for it */
	uint32_t interface;   /* the index of the one that has its address */
};

/* Take a reference on a domain and one on its fabric. Failure takes neither. */
int ofi_domain_get(const struct ofi_want *want, struct ofi_domain **out, struct lnd_error *why);
void ofi_domain_put(struct ofi_domain *domain, bool broken);

#endif
