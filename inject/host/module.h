/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Talking to the kernel module. Its device is open only for a call, so rmmod works in mid-fault. */
#ifndef INJECT_HOST_MODULE_H
#define INJECT_HOST_MODULE_H

#include "inject/host/fault.h"
#include "inject/kmod/lndtrace_inject.h"

int module_load(struct lnd_error *why);
int module_start(struct host_fault *fault, struct lnd_error *why);

/* Whether @fault is faked, and kept from the handler of @owner, a module. */
bool module_spares(const struct host_fault *fault, const char *owner);

/* Returns 1, 0 if the module is not loaded, or -errno. */
int module_handlers(const char *device, struct lndtrace_handlers *all, struct lnd_error *why);

/* Get the active fault with the lowest id from @id up. Returns 1, 0 if there is none, or -errno. */
int module_next(uint64_t id, struct host_fault *fault, struct lnd_error *why);

int module_end(uint64_t id, struct lnd_error *why);

/* Give a fault on ko2iblnd that has ended its hits, unless the module has been unloaded since. */
void module_read_hits(struct host_fault *fault);

#endif
