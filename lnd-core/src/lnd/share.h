/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a connection may have of its NI, whatever the others hold. */
#ifndef CORE_SHARE_H
#define CORE_SHARE_H

#include "conn.h"

/*
 * What we start may fill only half of a pool. The rest is for answers, or two
 * nodes could each wait for the other with all that they have.
 */
static inline uint32_t pool_share(const struct pool *pool, bool answer)
{
	return (answer ? pool->limit : pool->limit / 2) + pool->excused;
}

/* Whether @conn has no message in progress for @use. */
bool share_is_unused(struct conn *conn, enum tx_use use);
/* An item beyond @pool's bound, if so. Otherwise NULL. */
void *share_overdraw(struct conn *conn, struct pool *pool, enum tx_use use);
/* Put it among its NI's starved connections: first, if it need not wait for the others. */
void share_starve(struct conn *conn);
/* It has given something back, which it or another may be waiting for. */
void share_freed(struct conn *conn);
/* From now on, this much does not count against its NI's bounds. */
void share_excuse(struct conn *conn, struct holdings now);
/* Excuse what it holds if it is silent. *@next is no later than the next look. */
void share_review(struct conn *conn, uint64_t *next);

static inline void *share_get(struct conn *conn, struct pool *pool, enum tx_use use)
{
	void *item = pool_get(pool, pool_share(pool, use != USE_REQUEST));

	return likely(item) ? item : share_overdraw(conn, pool, use);
}

#endif
