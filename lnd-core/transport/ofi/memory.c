// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Registrations, in whichever mode the provider has. Each sink is registered for
 * its one transfer. o2ib has 32 bits for a key: where sinks are addressed by offset,
 * the high half of a longer key rides in the high half of the address.
 */
#include "private.h"

#include <stdlib.h>

#define KEY_TRIES 16

static bool has_mode(const struct ofi_rail *rail, int mode)
{
	return rail->info->domain_attr->mr_mode & mode;
}

/* A key that we choose is random, since any peer on the domain could use one that it guessed. */
static int register_memory(struct ofi_rail *rail, void *addr, size_t len, uint64_t access,
			   struct fid_mr **out)
{
	size_t key_bytes = rail->info->domain_attr->mr_key_size;
	uint32_t mask = key_bytes && key_bytes < 4 ? (1U << 8 * key_bytes) - 1 : UINT32_MAX;
	struct fid_mr *fid = NULL;
	int err = -FI_ENOKEY;

	for (int i = 0; i < KEY_TRIES && err == -FI_ENOKEY; i++)
		err = fi_mr_reg(rail->domain->fid, addr, len, access, 0,
				host_random(&rail->ofi->host.tp) & mask, 0, &fid, NULL);
	if (!err)
		*out = fid;
	return err == -FI_ENOKEY ? -ENOMEM : ofi_errno(err);
}

int ofi_mr_init(struct ofi_rail *rail, void *addr, size_t len, bool writable, struct ofi_mr *mr)
{
	int err;

	*mr = (struct ofi_mr){ 0 };
	if (!has_mode(rail, FI_MR_LOCAL))
		return 0;
	err = register_memory(rail, addr, len, FI_SEND | FI_WRITE | (writable ? FI_RECV : 0),
			      &mr->fid);
	if (!err)
		mr->desc = fi_mr_desc(mr->fid);
	return err;
}

void ofi_mr_release(struct ofi_mr *mr)
{
	if (mr->fid)
		fi_close(&mr->fid->fid);
	mr->fid = NULL;
}

int ofi_mr_open(struct lnd_transport *tp, struct lnd_rail *rail, void *addr, size_t len,
		bool writable, struct lnd_mr **out, struct lnd_error *why)
{
	struct ofi_mr *mr = malloc(sizeof(*mr));
	int err = mr ? ofi_mr_init((struct ofi_rail *)rail, addr, len, writable, mr) : -ENOMEM;

	(void)tp;
	if (err) {
		free(mr);
		return host_pin_failed(err, len, why);
	}
	*out = (struct lnd_mr *)mr;
	return 0;
}

void ofi_mr_close(struct lnd_transport *tp, struct lnd_mr *mr)
{
	(void)tp;
	ofi_mr_release((struct ofi_mr *)mr);
	free(mr);
}

/* A key is a registration that comes and goes. */
int ofi_key_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_key **out)
{
	struct ofi_mr *key = calloc(1, sizeof(*key));

	(void)tp;
	(void)rail;
	if (!key)
		return -ENOMEM;
	*out = (struct lnd_key *)key;
	return 0;
}

void ofi_key_close(struct lnd_transport *tp, struct lnd_key *key)
{
	ofi_mr_close(tp, (struct lnd_mr *)key);
}

int ofi_expose(struct lnd_transport *tp, struct lnd_ep *ep, struct lnd_key *handle,
	       struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out)
{
	struct ofi_rail *rail = ((struct ofi_ep *)ep)->rail;
	struct ofi_mr *key = (struct ofi_mr *)handle;
	uint64_t number;
	int err;

	(void)tp;
	(void)mr;
	ofi_mr_release(key);
	err = register_memory(rail, addr, len, FI_REMOTE_WRITE, &key->fid);
	if (err)
		return err;
	number = fi_mr_key(key->fid);
	if (number == FI_KEY_NOTAVAIL || (has_mode(rail, FI_MR_VIRT_ADDR) && number > UINT32_MAX)) {
		ofi_mr_release(key);
		return -EOVERFLOW;
	}
	out->key = (uint32_t)number;
	out->addr = has_mode(rail, FI_MR_VIRT_ADDR) ? (uintptr_t)addr : number >> 32 << 32;
	return 0;
}

struct fi_rma_iov ofi_rma_target(const struct ofi_rail *rail, uint64_t to, uint32_t key,
				 uint32_t len)
{
	if (has_mode(rail, FI_MR_VIRT_ADDR))
		return (struct fi_rma_iov){ .addr = to, .len = len, .key = key };
	return (struct fi_rma_iov){ .addr = (uint32_t)to, .len = len, .key = to >> 32 << 32 | key };
}

int ofi_revoke(struct lnd_transport *tp, struct lnd_ep *ep, struct lnd_key *key, void *tag)
{
	(void)tp;
	(void)ep;
	(void)tag;
	ofi_mr_release((struct ofi_mr *)key);
	return 0;
}
