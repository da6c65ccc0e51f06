/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Who owns a NID. A request from a NID with a new incarnation makes the peer
 * drop its connections to the real owner, so none is ever borrowed.
 */
#ifndef HOST_CLAIM_H
#define HOST_CLAIM_H

#include <lnd/base.h>

/*
 * Own @nid within @space until the descriptor that this returns is closed, as
 * it is however the process ends. Fails with -EADDRINUSE. @netdev is for advice.
 */
int claim_nid(const char *space, lnd_nid_t nid, const char *netdev, struct lnd_error *why);

/*
 * Returns 0 if the kernel's LNet is not loaded or lacks @nid, -EADDRINUSE if it
 * has it, and -EACCES if there is no telling. /sys is under @root.
 */
int claim_check_lnet(const char *root, lnd_nid_t nid, const char *netdev, struct lnd_error *why);

#endif
