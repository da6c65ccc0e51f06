// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include <arpa/inet.h>
#include <errno.h>
#include <lnd/base.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct net_type {
	const char *name;
	uint32_t type;
	bool dotted;
} net_types[] = {
	{ "tcp", 2, true },	{ "o2ib", LND_NET_O2IB, true },
	{ "lo", 9, false },	{ "gni", 13, false },
	{ "gip", 14, true },	{ "ptlf", 15, false },
	{ "kfi", 16, false },	{ "efa", 18, true },
	{ "bxi3f", 19, false }, { NULL, 0, false },
};

static const struct net_type *type_of(uint32_t net)
{
	const struct net_type *type = net_types;

	while (type->name && type->type != net >> 16)
		type++;
	return type;
}

static bool parse_decimal(const char *text, uint32_t most, uint32_t *out)
{
	size_t digits = strspn(text, "0123456789");
	unsigned long long value = strtoull(text, NULL, 10);

	*out = (uint32_t)value;
	return digits && !text[digits] && value <= most;
}

int lnd_net_parse(const char *text, uint32_t *net, struct lnd_error *why)
{
	for (const struct net_type *type = net_types; type->name; type++) {
		size_t len = strlen(type->name);
		uint32_t number = 0;

		if (strncmp(text, type->name, len) != 0)
			continue;
		if (text[len] && !parse_decimal(text + len, UINT16_MAX, &number))
			break;
		*net = type->type << 16 | number;
		return 0;
	}
	return lnd_fail(why, -EINVAL,
			"'%.64s' is not an LNet net; write o2ib, or o2ib1 up to o2ib65535", text);
}

int lnd_nid_parse(const char *text, lnd_nid_t *nid, struct lnd_error *why)
{
	const char *at = strchr(text, '@');
	char host[INET_ADDRSTRLEN + 1];
	struct in_addr ip;
	uint32_t net = 0;
	uint32_t addr;

	if (!at)
		return lnd_fail(why, -EINVAL,
				"'%.64s' is not a NID; write address@net, as in 192.0.2.1@o2ib",
				text);
	if (memchr(text, ':', (size_t)(at - text)))
		return lnd_fail(why, -EINVAL,
				"'%.64s' is an IPv6 NID, which no o2ib message can hold; use IPv4",
				text);
	if (lnd_net_parse(at + 1, &net, why))
		return -EINVAL;
	snprintf(host, sizeof(host), "%.*s", (int)(at - text), text);
	if (!type_of(net)->dotted) {
		if (!parse_decimal(host, UINT32_MAX, &addr))
			return lnd_fail(why, -EINVAL, "'%.64s': this net takes a decimal address",
					text);
	} else if (inet_pton(AF_INET, host, &ip) == 1) {
		addr = ntohl(ip.s_addr);
	} else {
		return lnd_fail(why, -EINVAL,
				"'%.64s': the address must be four numbers, as in 192.0.2.1", text);
	}
	*nid = lnd_nid_make(net, addr);
	return 0;
}

struct lnd_nid_text lnd_nid_str(lnd_nid_t nid)
{
	const struct net_type *type = type_of(lnd_nid_net(nid));
	uint32_t number = lnd_nid_net(nid) & UINT16_MAX;
	uint32_t addr = lnd_nid_addr(nid);
	struct lnd_nid_text out = { "<?>" };

	if (nid == LND_NID_ANY)
		return out;
	/* A precision of 0 prints nothing for net number 0. */
	if (!type->name)
		snprintf(out.text, sizeof(out.text), "%x@<%u:%u>", addr, lnd_nid_net(nid) >> 16,
			 number);
	else if (type->dotted)
		snprintf(out.text, sizeof(out.text), "%u.%u.%u.%u@%s%.0u", addr >> 24,
			 addr >> 16 & 255, addr >> 8 & 255, addr & 255, type->name, number);
	else
		snprintf(out.text, sizeof(out.text), "%u@%s%.0u", addr, type->name, number);
	return out;
}
