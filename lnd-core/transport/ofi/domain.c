// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A provider's yes is not enough to share on: tcp says it to any handle. Nor are
 * its names, which differ among the addresses of one interface.
 */
#include "domain.h"

#include <stdlib.h>
#include <string.h>

struct domain_want {
	const struct ofi_want *ni;
	struct ofi_fabric *fabric;
};

static int failed(const struct ofi_want *want, int err, const char *action, struct lnd_error *why)
{
	return lnd_fail(why, ofi_errno(err), "the libfabric provider '%s' cannot %s for %s: %s",
			want->provider->name, action, lnd_nid_str(want->rail->nid).text,
			ofi_library.strerror(-err));
}

static int provider_agrees(const struct ofi_want *want, struct fid_fabric *fabric,
			   struct fid_domain *domain, struct lnd_error *why)
{
	struct fi_info *info;
	int err = ofi_provider_ask(want->provider, want->rail, fabric, domain, &info);

	if (err)
		return err == -ENODATA ? 0 : failed(want, err, "say what it serves", why);
	ofi_library.freeinfo(info);
	return 1;
}

static int domain_serves(struct share *share, const void *arg, struct lnd_error *why)
{
	const struct ofi_want *want = ((const struct domain_want *)arg)->ni;
	const struct ofi_domain *domain = (struct ofi_domain *)share;
	size_t key_len = want->rail->auth_key_len;

	if (domain->interface != want->interface || domain->auth_key_len != key_len ||
	    (key_len && memcmp(domain->auth_key, want->rail->auth_key, key_len) != 0))
		return 0;
	return provider_agrees(want, domain->fabric->fid, domain->fid, why);
}

static void domain_free(struct ofi_domain *domain)
{
	explicit_bzero(domain->auth_key, domain->auth_key_len);
	free(domain);
}

/*
 * Providers need not repeat the key in their answer, so lend it for the call. The answer cannot
 * be copied: the library that is loaded may have longer structs than our headers.
 */
static int open_with_key(struct ofi_domain *domain, struct fi_info *answer)
{
	struct fi_domain_attr *attr = answer->domain_attr;
	uint8_t *its_key = attr->auth_key;
	size_t its_size = attr->auth_key_size;
	int err;

	attr->auth_key = domain->auth_key_len ? domain->auth_key : NULL;
	attr->auth_key_size = domain->auth_key_len;
	err = fi_domain(domain->fabric->fid, answer, &domain->fid, NULL);
	attr->auth_key = its_key;
	attr->auth_key_size = its_size;
	return err;
}

static int domain_open(const void *arg, struct share **out, struct lnd_error *why)
{
	const struct domain_want *want = arg;
	size_t key_len = want->ni->rail->auth_key_len;
	struct ofi_domain *domain = calloc(1, sizeof(*domain) + key_len);
	int err;

	if (!domain)
		return failed(want->ni, -ENOMEM, "open a domain", why);
	domain->fabric = want->fabric;
	domain->interface = want->ni->interface;
	domain->auth_key_len = key_len;
	if (key_len)
		memcpy(domain->auth_key, want->ni->rail->auth_key, key_len);
	err = open_with_key(domain, want->ni->info);
	if (err) {
		domain_free(domain);
		return failed(want->ni, err, "open a domain", why);
	}
	*out = &domain->share;
	return 0;
}

static void domain_close(struct share *share)
{
	struct ofi_domain *domain = (struct ofi_domain *)share;

	fi_close(&domain->fid->fid);
	domain_free(domain);
}

static const struct share_ops domain_ops = { domain_serves, domain_open, domain_close };

static int fabric_serves(struct share *share, const void *arg, struct lnd_error *why)
{
	const struct ofi_fabric *fabric = (struct ofi_fabric *)share;
	const struct ofi_want *want = arg;
	const struct fi_fabric_attr *wanted = want->info->fabric_attr;

	if (strcmp(fabric->provider, wanted->prov_name) != 0 ||
	    (fabric->interface != want->interface && strcmp(fabric->name, wanted->name) != 0))
		return 0;
	return provider_agrees(want, fabric->fid, NULL, why);
}

static void fabric_free(struct ofi_fabric *fabric)
{
	free(fabric->provider);
	free(fabric->name);
	free(fabric);
}

static int fabric_open(const void *arg, struct share **out, struct lnd_error *why)
{
	const struct ofi_want *want = arg;
	struct fi_fabric_attr *attr = want->info->fabric_attr;
	struct ofi_fabric *fabric = malloc(sizeof(*fabric));
	int err = -ENOMEM;

	if (!fabric)
		return failed(want, err, "open a fabric", why);
	*fabric = (struct ofi_fabric){ .provider = strdup(attr->prov_name),
				       .name = strdup(attr->name),
				       .interface = want->interface,
				       .domains = SHARE_LIST(&domain_ops) };
	if (fabric->provider && fabric->name)
		err = ofi_library.fabric(attr, &fabric->fid, NULL);
	if (err) {
		fabric_free(fabric);
		return failed(want, err, "open a fabric", why);
	}
	*out = &fabric->share;
	return 0;
}

static void fabric_close(struct share *share)
{
	struct ofi_fabric *fabric = (struct ofi_fabric *)share;

	fi_close(&fabric->fid->fid);
	pthread_mutex_destroy(&fabric->domains.lock);
	fabric_free(fabric);
}

static const struct share_ops fabric_ops = { fabric_serves, fabric_open, fabric_close };
static struct share_list fabrics = SHARE_LIST(&fabric_ops);

int ofi_domain_get(const struct ofi_want *want, struct ofi_domain **out, struct lnd_error *why)
{
	struct domain_want within = { .ni = want };
	struct share *fabric, *domain;
	int err = share_get(&fabrics, want, &fabric, why);

	if (err)
		return err;
	within.fabric = (struct ofi_fabric *)fabric;
	err = share_get(&within.fabric->domains, &within, &domain, why);
	if (err)
		share_put(&fabrics, fabric, false);
	else
		*out = (struct ofi_domain *)domain;
	return err;
}

void ofi_domain_put(struct ofi_domain *domain, bool broken)
{
	struct ofi_fabric *fabric = domain->fabric;

	share_put(&fabric->domains, &domain->share, broken);
	share_put(&fabrics, &fabric->share, false);
}
