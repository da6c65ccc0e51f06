/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the lnd layer asks before it gives up a connection that is silent. See struct upcalls. */
#ifndef CORE_WITNESS_H
#define CORE_WITNESS_H

#include "peer.h"

bool witness_heard(struct conn *silent, uint64_t since);
bool witness_would_resend(struct conn *silent);

#endif
