/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The kernel modules that hold our hooks: whether they are loaded, and their BTF. */
#ifndef LOADER_TRACE_MODULES_H
#define LOADER_TRACE_MODULES_H

#include <bpf/btf.h>
#include <lnd/base.h>

enum module_id { IB_CORE, IB_UVERBS, IB_CM, RDMA_CM, LIBCFS, LNET, KO2IBLND, MODULES };

extern const char *const hooked_modules[MODULES];

/* Lustre's modules get only kprobes, so that Lustre can always be unloaded. */
bool module_is_lustre(enum module_id module);

/* Whether there is an RDMA stack, as modules or built in. */
bool modules_have_rdma(void);

enum { NOT_LOADED, STARTING, BUILT_IN };

/* One of those, or else a number that differs each time that @module is loaded. */
uint64_t module_current_load(enum module_id module);

/* The same for any of Lustre's modules, which is NOT_LOADED until it has started. */
uint64_t lustre_module_load(const char *name);

/* The running kernel's BTF, read as it is asked for. Start at zero. */
struct kernel_btf {
	struct btf *base;
	struct btf *modules[MODULES];
};

/* NULL if it has none. */
const struct btf *module_btf(struct kernel_btf *btf, enum module_id module);

void kernel_btf_free(struct kernel_btf *btf);

#endif
