/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Conventions of the whole library:
 *  - a call returns 0 or a count, or a negative errno;
 *  - where it takes @why, which may be NULL, a failure explains itself there;
 *  - a struct that starts with @sz holds its own sizeof there. Its fields are
 *    only ever appended, and zero means the default. One that sets a field
 *    this version lacks is refused with -E2BIG;
 *  - times are nanoseconds.
 */
#ifndef LND_BASE_H
#define LND_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LND_API extern "C" __attribute__((visibility("default")))
#else
#define LND_API __attribute__((visibility("default")))
#endif

#define LND_VERSION "1.0.0"

#define LND_USEC  1000ULL
#define LND_MSEC  1000000ULL
#define LND_SEC	  1000000000ULL
#define LND_NEVER UINT64_MAX

/* The most that one PUT or GET moves. */
#define LND_MAX_TRANSFER (1U << 20)

/* The cause of a failure and its remedy, for people. */
struct lnd_error {
	char text[512];
};

/* Fill in @why, if there is one, and return @err. */
LND_API int lnd_fail(struct lnd_error *why, int err, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The version of the library that is loaded. */
LND_API const char *lnd_version(void);

/* An LNet address: bits 0-31 address, 32-47 net number, 48-55 LND type. */
typedef uint64_t lnd_nid_t;

#define LND_NID_ANY   UINT64_MAX
#define LND_NID_LO    0x0009000000000000ULL
#define LND_NET_O2IB  5
#define LND_NID_CHARS 40

/* For o2ib, the IPv4 address in host order. */
static inline uint32_t lnd_nid_addr(lnd_nid_t nid)
{
	return (uint32_t)nid;
}

/* LND type and net number: NIDs talk only when this is equal. */
static inline uint32_t lnd_nid_net(lnd_nid_t nid)
{
	return (uint32_t)(nid >> 32);
}

static inline lnd_nid_t lnd_nid_make(uint32_t net, uint32_t addr)
{
	return net * (1ULL << 32) + addr;
}

/* Read "192.0.2.1@o2ib3". Returns 0 or -EINVAL. */
LND_API int lnd_nid_parse(const char *text, lnd_nid_t *nid, struct lnd_error *why);

/* Read a net's name, such as "o2ib3". Returns 0 or -EINVAL. */
LND_API int lnd_net_parse(const char *text, uint32_t *net, struct lnd_error *why);

struct lnd_nid_text {
	char text[LND_NID_CHARS];
};

/* Spell @nid as Lustre does: printf("%s", lnd_nid_str(nid).text). */
LND_API struct lnd_nid_text lnd_nid_str(lnd_nid_t nid);

#endif
