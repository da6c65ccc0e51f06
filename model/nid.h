/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * NIDs of every type. LNet's have 20 bytes, but an event has room for liblnd's 64 bits. Those are
 * a NID's first 8 bytes, which for most is all of it. A large NID, such as an IPv6 one, is kept in
 * a table for the life of the process, and its low 32 bits are its place there. So one lnd_nid_t
 * stands for any NID, and == compares two. Outside liblnd, look into one only through these calls.
 */
#ifndef MODEL_NID_H
#define MODEL_NID_H

#include <lnd/base.h>

#define NID_CHARS     64
#define NID_MAX_LARGE (1U << 20) /* different ones, in one process */

/* As the kernel has it, big-endian. */
struct nid_bytes {
	uint8_t size; /* of the address, less 4 */
	uint8_t type;
	uint8_t number[2];
	uint8_t addr[16];
};

struct nid_text {
	char text[NID_CHARS];
};

/* Returns 0, -EINVAL, or -E2BIG or -ENOMEM if there is no room for another large one. */
int nid_parse(const char *text, lnd_nid_t *nid, struct lnd_error *why);
int nid_from_bytes(const struct nid_bytes *bytes, lnd_nid_t *nid, struct lnd_error *why);

struct nid_bytes nid_to_bytes(lnd_nid_t nid);

/* Spell it as Lustre does. */
struct nid_text nid_str(lnd_nid_t nid);

/* An order that does not depend on which was seen first. */
int nid_compare(lnd_nid_t a, lnd_nid_t b);

/* In host order; 0 if its address is of another kind. */
uint32_t nid_ipv4(lnd_nid_t nid);

static inline bool nid_is_large(lnd_nid_t nid)
{
	return nid >> 56 && nid != LND_NID_ANY;
}

/* The net's type and number, as lnd_net_parse() gives them. */
static inline uint32_t nid_net(lnd_nid_t nid)
{
	return lnd_nid_net(nid) & 0xffffff;
}

static inline bool nid_is_o2ib(lnd_nid_t nid)
{
	return nid_net(nid) >> 16 == LND_NET_O2IB;
}

/* Whether the addresses of @net are IP addresses, rather than plain numbers. */
bool net_has_ip_addresses(uint32_t net);

/* "o2ib1" */
struct nid_text net_str(uint32_t net);

#endif
