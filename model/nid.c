// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/nid.h"

#include "util/table.h"

#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define IPV6_SIZE 12

struct large_nid {
	struct nid_bytes bytes;
	lnd_nid_t nid;
};

static pthread_mutex_t large_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table large_nids = {
	.key_size = sizeof(struct nid_bytes),
	.record_size = sizeof(struct large_nid),
	.limit = NID_MAX_LARGE,
};
static const struct large_nid *by_index[NID_MAX_LARGE];

static lnd_nid_t first_bytes(const struct nid_bytes *bytes)
{
	uint64_t first;

	memcpy(&first, bytes, sizeof(first));
	return be64toh(first);
}

static lnd_nid_t remember(const struct nid_bytes *bytes)
{
	struct large_nid *kept;
	lnd_nid_t nid;

	pthread_mutex_lock(&large_lock);
	kept = table_get(&large_nids, bytes);
	if (kept && !kept->nid) {
		kept->nid = lnd_nid_make(lnd_nid_net(first_bytes(bytes)), large_nids.count - 1);
		by_index[large_nids.count - 1] = kept;
	}
	nid = kept ? kept->nid : 0;
	pthread_mutex_unlock(&large_lock);
	return nid;
}

int nid_from_bytes(const struct nid_bytes *bytes, lnd_nid_t *nid, struct lnd_error *why)
{
	lnd_nid_t found;

	if (bytes->size && bytes->size != IPV6_SIZE)
		return lnd_fail(why, -EINVAL, "a NID's address has 4 or 16 bytes, not %d",
				bytes->size + 4);
	found = bytes->size ? remember(bytes) : first_bytes(bytes);
	if (bytes->size && !found)
		return lnd_fail(why, -E2BIG, "no room for another IPv6 NID; the limit is %u",
				NID_MAX_LARGE);
	*nid = found;
	return 0;
}

/* NULL unless it is one of ours: a peer can send any 64 bits. */
static const struct large_nid *recall(lnd_nid_t nid)
{
	const struct large_nid *kept = NULL;

	if (!nid_is_large(nid))
		return NULL;
	pthread_mutex_lock(&large_lock);
	if (lnd_nid_addr(nid) < large_nids.count)
		kept = by_index[lnd_nid_addr(nid)];
	pthread_mutex_unlock(&large_lock);
	return kept && kept->nid == nid ? kept : NULL;
}

struct nid_bytes nid_to_bytes(lnd_nid_t nid)
{
	const struct large_nid *kept = recall(nid);
	struct nid_bytes bytes = { 0 };
	uint64_t first = htobe64(nid);

	if (kept)
		return kept->bytes;
	memcpy(&bytes, &first, sizeof(first));
	return bytes;
}

static int parse_ipv6(const char *text, const char *at, lnd_nid_t *nid, struct lnd_error *why)
{
	struct nid_bytes bytes = { .size = IPV6_SIZE };
	char addr[INET6_ADDRSTRLEN + 1];
	uint32_t net = 0;

	if (lnd_net_parse(at + 1, &net, why))
		return -EINVAL;
	snprintf(addr, sizeof(addr), "%.*s", (int)(at - text), text);
	if (!net_has_ip_addresses(net))
		return lnd_fail(why, -EINVAL, "'%.64s': this net takes a decimal address", text);
	if (inet_pton(AF_INET6, addr, bytes.addr) != 1)
		return lnd_fail(why, -EINVAL,
				"'%.64s' is not an IPv6 NID; write it as in 2001:db8::1@tcp", text);
	bytes.type = net >> 16;
	bytes.number[0] = net >> 8;
	bytes.number[1] = net;
	return nid_from_bytes(&bytes, nid, why);
}

int nid_parse(const char *text, lnd_nid_t *nid, struct lnd_error *why)
{
	const char *at = strchr(text, '@');

	if (at && memchr(text, ':', (size_t)(at - text)))
		return parse_ipv6(text, at, nid, why);
	return lnd_nid_parse(text, nid, why);
}

struct nid_text nid_str(lnd_nid_t nid)
{
	const struct large_nid *kept = recall(nid);
	struct nid_text out;

	if (kept) {
		inet_ntop(AF_INET6, kept->bytes.addr, out.text, INET6_ADDRSTRLEN);
		snprintf(strchr(out.text, '\0'), NID_CHARS - INET6_ADDRSTRLEN, "@%.16s",
			 net_str(nid_net(nid)).text);
	} else {
		memcpy(out.text, lnd_nid_str(nid).text, LND_NID_CHARS);
	}
	return out;
}

int nid_compare(lnd_nid_t a, lnd_nid_t b)
{
	struct nid_bytes a_bytes = nid_to_bytes(a), b_bytes = nid_to_bytes(b);

	return memcmp(&a_bytes, &b_bytes, sizeof(a_bytes));
}

uint32_t nid_ipv4(lnd_nid_t nid)
{
	if (nid_is_large(nid))
		return 0;
	return nid_is_o2ib(nid) || net_has_ip_addresses(nid_net(nid)) ? lnd_nid_addr(nid) : 0;
}

/* liblnd has the table of net types, and tells of it by how it spells a NID. */
bool net_has_ip_addresses(uint32_t net)
{
	return strchr(lnd_nid_str(lnd_nid_make(net, 0)).text, '.') != NULL;
}

struct nid_text net_str(uint32_t net)
{
	struct nid_text name;

	snprintf(name.text, sizeof(name.text), "%s",
		 strchr(lnd_nid_str(lnd_nid_make(net, 0)).text, '@') + 1);
	return name;
}
