// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "provider.h"

#include "frame.h"
#include "lnd-core/transport/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define API_VERSION FI_VERSION(1, 9)
/* The two lowest bits are not flags, but whole modes from before libfabric 1.5. */
#define ANY_MR_MODE (~3)

/* Apart, so that an error can name the ones that a provider fails. */
enum need {
	CONNECTED,
	MESSAGES,
	WRITES,
	IPV4,
	LARGE,
	ORDERED,
	THREAD_SAFE,
	PLAIN_MODES,
	VERSION,
	NEED_COUNT,
};

#define ALL_NEEDS ((1U << NEED_COUNT) - 1)

static const char *const need_names[NEED_COUNT] = {
	[CONNECTED] = "connected endpoints (FI_EP_MSG)",
	[MESSAGES] = "messages (FI_MSG)",
	[WRITES] = "RMA writes (FI_RMA)",
	[IPV4] = "IPv4 addresses",
	[LARGE] = "1 MiB transfers",
	[ORDERED] = "sends in order (FI_ORDER_SAS)",
	[THREAD_SAFE] = "a thread-safe domain",
	[PLAIN_MODES] = "a mode without contexts, prefixes or raw keys",
	[VERSION] = "the version asked for",
};

static void require(struct fi_info *hints, const struct ofi_provider *provider, enum need need)
{
	switch (need) {
	case CONNECTED:
		hints->ep_attr->type = FI_EP_MSG;
		break;
	case MESSAGES:
		hints->caps |= FI_MSG | FI_SEND | FI_RECV;
		hints->tx_attr->iov_limit = 1;
		hints->rx_attr->iov_limit = 1;
		break;
	case WRITES:
		hints->caps |= FI_RMA | FI_WRITE | FI_REMOTE_WRITE;
		hints->tx_attr->rma_iov_limit = 1;
		break;
	case IPV4:
		hints->addr_format = FI_SOCKADDR_IN;
		break;
	case LARGE:
		hints->ep_attr->max_msg_size = LND_MAX_TRANSFER;
		break;
	case ORDERED:
		hints->tx_attr->msg_order = FI_ORDER_SAS;
		hints->rx_attr->msg_order = FI_ORDER_SAS;
		break;
	case THREAD_SAFE:
		hints->domain_attr->threading = FI_THREAD_SAFE;
		break;
	case PLAIN_MODES:
		hints->mode = FI_RX_CQ_DATA;
		hints->domain_attr->mr_mode =
			FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
		break;
	default:
		hints->fabric_attr->prov_version = provider->version;
	}
}

/* For any provider, if it has no name. */
static struct fi_info *hints_new(const struct ofi_provider *provider, uint32_t needs)
{
	struct fi_info *hints = ofi_library.dupinfo(NULL);

	if (!hints)
		return NULL;
	hints->mode = ~0ULL;
	hints->domain_attr->mr_mode = ANY_MR_MODE;
	if (provider->name[0])
		hints->fabric_attr->prov_name = (char *)provider->name;
	for (enum need need = 0; need < NEED_COUNT; need++)
		if (needs & 1U << need)
			require(hints, provider, need);
	return hints;
}

/* Hints only borrow what they point to. */
static void hints_free(struct fi_info *hints)
{
	hints->src_addr = NULL;
	hints->fabric_attr->prov_name = NULL;
	hints->domain_attr->auth_key = NULL;
	ofi_library.freeinfo(hints);
}

static int getinfo(const struct fi_info *hints, struct fi_info **out)
{
	return ofi_errno(ofi_library.getinfo(API_VERSION, NULL, NULL, 0, hints, out));
}

static int find(const struct ofi_provider *provider, uint32_t needs, struct fi_info **out)
{
	struct fi_info *hints = hints_new(provider, needs);
	int err;

	if (!hints)
		return -ENOMEM;
	err = getinfo(hints, out);
	hints_free(hints);
	return err;
}

static int meets(const struct ofi_provider *provider, uint32_t needs)
{
	struct fi_info *found;
	int err = find(provider, needs, &found);

	if (!err)
		ofi_library.freeinfo(found);
	return err;
}

struct list_text {
	char text[200];
};

static void list_add(struct list_text *list, const char *item)
{
	size_t used = strlen(list->text);

	snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? ", " : "", item);
}

/* It claims all that we need, but delivers the send that follows a write which it refused. */
static bool is_unsafe(const char *name)
{
	return strcasecmp(name, "sockets") == 0;
}

static struct list_text suitable_providers(void)
{
	struct list_text list = { "" };
	struct fi_info *all;

	if (find(&(struct ofi_provider){ 0 }, ALL_NEEDS, &all))
		return (struct list_text){ "none" };
	for (const struct fi_info *info = all; info; info = info->next) {
		const struct fi_info *first = all;

		while (strcmp(first->fabric_attr->prov_name, info->fabric_attr->prov_name) != 0)
			first = first->next;
		if (first == info && !is_unsafe(info->fabric_attr->prov_name))
			list_add(&list, info->fabric_attr->prov_name);
	}
	ofi_library.freeinfo(all);
	return list;
}

/* libfabric would read other characters as a list or an exclusion. */
static bool is_plain(const char *name)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

	return name[0] && !name[strspn(name, plain)];
}

static struct list_text lacks_of(const struct ofi_provider *provider)
{
	struct list_text lacks = { "" };

	if (is_unsafe(provider->name))
		list_add(&lacks, "a connection that ends when a write is refused");
	for (enum need need = 0; need < NEED_COUNT; need++)
		if (meets(provider, 1U << need))
			list_add(&lacks, need_names[need]);
	if (!lacks.text[0])
		list_add(&lacks, "ordered RMA writes on a connected endpoint");
	return lacks;
}

int ofi_provider_check(const struct ofi_provider *provider, struct lnd_error *why)
{
	bool plain = is_plain(provider->name);
	int err = plain && !is_unsafe(provider->name) ? meets(provider, ALL_NEEDS) : -ENODATA;

	if (!err)
		return 0;
	if (err != -ENODATA)
		return lnd_fail(why, err, "libfabric cannot list its providers: %s",
				strerror(-err));
	if (!plain || meets(provider, 0))
		return lnd_fail(why, -EPROTONOSUPPORT,
				"libfabric has no provider '%s', or it finds no device here; "
				"providers that would do: %s",
				provider->name, suitable_providers().text);
	return lnd_fail(why, -EPROTONOSUPPORT,
			"the libfabric provider '%s' lacks %s; providers that would do: %s",
			provider->name, lacks_of(provider).text, suitable_providers().text);
}

static void size_queues(struct fi_info *hints, uint32_t threads, uint32_t sends, uint32_t recvs)
{
	hints->domain_attr->cq_cnt = threads;
	hints->domain_attr->tx_ctx_cnt = threads;
	hints->domain_attr->rx_ctx_cnt = threads;
	hints->tx_attr->size = sends;
	hints->rx_attr->size = recvs;
}

int ofi_provider_ask(const struct ofi_provider *provider, const struct lnd_rail_req *rail,
		     struct fid_fabric *fabric, struct fid_domain *domain, struct fi_info **out)
{
	struct sockaddr_in addr = host_sockaddr(rail->nid, 0);
	struct fi_info *hints = hints_new(provider, ALL_NEEDS);
	int err;

	if (!hints)
		return -ENOMEM;
	hints->src_addr = &addr;
	hints->src_addrlen = sizeof(addr);
	hints->fabric_attr->fabric = fabric;
	hints->domain_attr->domain = domain;
	hints->domain_attr->auth_key = (uint8_t *)rail->auth_key;
	hints->domain_attr->auth_key_size = rail->auth_key_len;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	size_queues(hints, provider->threads, MAX(rail->credits, 4 * rail->peer_credits),
		    MAX(2 * rail->peer_credits, OFI_FRAMES_IN));
	err = getinfo(hints, out);
	if (err == -ENODATA) { /* smaller queues only make posts wait */
		size_queues(hints, 0, 0, 0);
		err = getinfo(hints, out);
	}
	hints_free(hints);
	return err;
}
