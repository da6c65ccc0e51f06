/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the lnet layer does with the lnd layer's news and questions. */
#ifndef CORE_FROM_LND_H
#define CORE_FROM_LND_H

#include "lnd-core/src/lnd/upcalls.h"

extern const struct upcalls from_lnd;

#endif
