/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Why the kernel would not take the module, and what to do about it. */
#ifndef INJECT_HOST_MODULE_REFUSAL_H
#define INJECT_HOST_MODULE_REFUSAL_H

#include <lnd/base.h>

/* @said is modprobe's complaint, in the C locale. Returns -ENOPKG. */
int module_explain_refusal(const char *said, struct lnd_error *why);

#endif
