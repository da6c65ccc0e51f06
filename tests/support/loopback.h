/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* For tests of ofi that run beside each other. */
#ifndef TESTS_LOOPBACK_H
#define TESTS_LOOPBACK_H

#include <lnd/base.h>
#include <unistd.h>

#define LOOPBACK_SERVICE 9870

/* One of 64 loopback NIDs, which a process shares with none whose id is near its own. */
static inline lnd_nid_t loopback_nid(uint32_t number)
{
	return lnd_nid_make(LND_NET_O2IB << 16,
			    0x7f800000 | ((uint32_t)getpid() & 0xffff) << 6 | number);
}

#endif
