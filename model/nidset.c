// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/nidset.h"

#include "model/nid.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_RANGE 1024
#define IPV6_BITS     128
#define SEPARATORS    ", \t\r\n"

struct span {
	uint32_t first;
	uint32_t last;
	uint32_t step;
};

static bool skip(const char **text, char expected)
{
	if (**text != expected)
		return false;
	++*text;
	return true;
}

static bool read_number(const char **text, uint32_t most, uint32_t *number)
{
	unsigned long long value;
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	value = strtoull(*text, &end, 10);
	*text = end;
	*number = (uint32_t)value;
	return value <= most;
}

/* "7"; within brackets also "1-9" and "2-8/2". */
static bool read_span(const char **text, bool bracketed, uint32_t most, struct span *span)
{
	if (!read_number(text, most, &span->first))
		return false;
	span->last = span->first;
	span->step = 1;
	if (!bracketed || !skip(text, '-'))
		return true;
	if (!read_number(text, most, &span->last) || span->last < span->first)
		return false;
	return !skip(text, '/') || (read_number(text, most, &span->step) && span->step);
}

static bool read_octet(const char **text, uint8_t bits[32])
{
	bool bracketed;
	struct span span;

	if (skip(text, '*'))
		return true;
	bracketed = skip(text, '[');
	memset(bits, 0, 32);
	do {
		if (!read_span(text, bracketed, UINT8_MAX, &span))
			return false;
		for (uint32_t value = span.first; value <= span.last; value += span.step)
			bits[value / 8] |= 1 << value % 8;
	} while (bracketed && skip(text, ','));
	return !bracketed || skip(text, ']');
}

static bool read_prefix(const char *text, struct nid_range *range)
{
	uint32_t addr = 0;
	uint32_t octet;
	uint32_t bits;
	uint32_t hosts;

	for (int i = 0; i < 4; i++) {
		if (!read_number(&text, UINT8_MAX, &octet) || !skip(&text, i < 3 ? '.' : '/'))
			return false;
		addr = addr << 8 | octet;
	}
	if (!read_number(&text, 32, &bits) || *text)
		return false;
	hosts = (uint32_t)((uint64_t)UINT32_MAX >> bits);
	range->first = addr & ~hosts;
	range->last = addr | hosts;
	return true;
}

static bool read_dotted(const char *text, struct nid_range *range)
{
	for (int i = 0; i < 4; i++)
		if ((i && !skip(&text, '.')) || !read_octet(&text, range->octets[i]))
			return false;
	return !*text;
}

/* One address, or a prefix: "2001:db8::/64". */
static bool read_ipv6(const char *text, struct nid_range *range)
{
	const char *rest = strchrnul(text, '/');
	char addr[INET6_ADDRSTRLEN + 1];

	snprintf(addr, sizeof(addr), "%.*s", (int)(rest - text), text);
	range->is_ipv6 = true;
	range->prefix_bits = IPV6_BITS;
	if (skip(&rest, '/') && !read_number(&rest, IPV6_BITS, &range->prefix_bits))
		return false;
	return !*rest && inet_pton(AF_INET6, addr, range->prefix) == 1;
}

static int append(struct nidset *set, const struct nid_range *range)
{
	struct nid_range *grown;

	if (set->count == NIDSET_MAX_RANGES)
		return -E2BIG;
	grown = reallocarray(set->ranges, set->count + 1, sizeof(*grown));
	if (!grown)
		return -ENOMEM;
	set->ranges = grown;
	set->ranges[set->count++] = *range;
	return 0;
}

/* An address that is one number, as on gni and kfi. */
static int add_numeric(struct nidset *set, const char *text, struct nid_range *range)
{
	bool bracketed = skip(&text, '[');
	struct span span;
	int err;

	do {
		if (!read_span(&text, bracketed, UINT32_MAX, &span))
			return -EINVAL;
		range->first = span.first;
		range->last = span.last;
		range->step = span.step;
		err = append(set, range);
	} while (!err && bracketed && skip(&text, ','));
	if (!err && ((bracketed && !skip(&text, ']')) || *text))
		return -EINVAL;
	return err;
}

static int add_addresses(struct nidset *set, const char *text, uint32_t net)
{
	struct nid_range range = { .net = net, .last = UINT32_MAX, .step = 1 };

	memset(range.octets, 0xff, sizeof(range.octets));
	range.any = !strcmp(text, "*");
	if (range.any)
		return append(set, &range);
	if (!net_has_ip_addresses(net))
		return add_numeric(set, text, &range);
	if (strchr(text, ':'))
		return read_ipv6(text, &range) ? append(set, &range) : -EINVAL;
	if (read_prefix(text, &range) || read_dotted(text, &range))
		return append(set, &range);
	return -EINVAL;
}

static int add_range(struct nidset *set, const char *text, size_t len, struct lnd_error *why)
{
	char copy[LONGEST_RANGE + 1];
	uint32_t net = 0;
	char *at;
	int err;

	if (len > LONGEST_RANGE)
		return lnd_fail(why, -EINVAL, "'%.40s...' is over %d characters; split the range",
				text, LONGEST_RANGE);
	snprintf(copy, sizeof(copy), "%.*s", (int)len, text);
	at = strchr(copy, '@');
	if (!at)
		return lnd_fail(why, -EINVAL, "'%.64s' has no net; write it as in %s", copy,
				"192.0.2.1@o2ib or 192.0.2.[1-9]@o2ib");
	if (lnd_net_parse(at + 1, &net, why))
		return -EINVAL;
	*at = '\0';
	err = add_addresses(set, copy, net);
	if (err == -E2BIG)
		return lnd_fail(why, -EINVAL, "over %d NID ranges; join some, as in %s",
				NIDSET_MAX_RANGES, "192.0.2.[1-9]@o2ib");
	if (err == -EINVAL)
		return lnd_fail(
			why, err, "'%.64s@%s' is not a NID range; write it as in %s", copy, at + 1,
			"192.0.2.[1-9,20]@o2ib, 192.0.2.0/24@o2ib, 2001:db8::/64@tcp or *@o2ib1");
	return err ? lnd_fail(why, err, "out of memory for NID ranges") : 0;
}

/* A comma within brackets belongs to the range. */
static size_t range_length(const char *text)
{
	bool bracketed = false;
	size_t len = 0;

	for (; text[len] && (bracketed || !strchr(SEPARATORS, text[len])); len++)
		bracketed = text[len] == '[' || (bracketed && text[len] != ']');
	return len;
}

int nidset_add(struct nidset *set, const char *text, struct lnd_error *why)
{
	size_t before = set->count;
	int err;

	text += strspn(text, SEPARATORS);
	do {
		size_t len = range_length(text);

		err = add_range(set, text, len, why);
		text += len + strspn(text + len, SEPARATORS);
	} while (!err && *text);
	if (err && !before)
		nidset_free(set);
	else if (err)
		set->count = before;
	return err;
}

static bool prefix_has(const struct nid_range *range, lnd_nid_t nid)
{
	struct nid_bytes bytes = nid_to_bytes(nid);

	for (uint32_t bit = 0; bit < range->prefix_bits; bit++)
		if ((bytes.addr[bit / 8] ^ range->prefix[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

static bool range_has(const struct nid_range *range, lnd_nid_t nid)
{
	uint32_t addr = lnd_nid_addr(nid);

	if (nid_net(nid) != range->net || (!range->any && nid_is_large(nid) != range->is_ipv6))
		return false;
	if (nid_is_large(nid))
		return prefix_has(range, nid);
	if (addr < range->first || addr > range->last)
		return false;
	for (int i = 0; i < 4; i++) {
		uint8_t value = addr >> (24 - 8 * i);

		if (!(range->octets[i][value / 8] >> value % 8 & 1))
			return false;
	}
	return (addr - range->first) % range->step == 0;
}

bool nidset_has(const struct nidset *set, lnd_nid_t nid)
{
	for (size_t i = 0; i < set->count; i++)
		if (range_has(&set->ranges[i], nid))
			return true;
	return false;
}

void nidset_free(struct nidset *set)
{
	free(set->ranges);
	*set = (struct nidset){ 0 };
}
