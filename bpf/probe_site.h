/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Before Linux 5.15 a program is not told which attachment ran it. libbpf then knows a probe by
 * its address, so it cannot serve processes that start later, or two that share an address. We
 * know it by its place in its page, which is the same wherever the file is mapped.
 */
#ifndef BPF_PROBE_SITE_H
#define BPF_PROBE_SITE_H

#include <linux/types.h>

#define MAX_PROBE_SITES	    256
#define MAX_PROBE_ARGUMENTS 8

#define PROBE_SITE_KEY(address, is_op) ((__u32)((address) % 4096 * 2 + (is_op)))

struct probe_site {
	__u16 registers[MAX_PROBE_ARGUMENTS]; /* of each argument, as an offset in pt_regs */
};

#endif
