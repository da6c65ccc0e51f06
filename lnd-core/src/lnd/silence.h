/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef CORE_SILENCE_H
#define CORE_SILENCE_H

#include "conn.h"

/* Probe, avoid or close a connection that hears nothing. Brings *@next forward to its next look. */
void silence_review(struct conn *conn, uint64_t *next);

/* Say whether another rail could take over from an established connection. Only then is it watched.
 */
void silence_watch(struct conn *conn, bool has_spare_rail);

#endif
