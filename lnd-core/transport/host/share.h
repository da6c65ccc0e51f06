/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Objects that rails on any thread find, share and count: fabrics and domains. */
#ifndef HOST_SHARE_H
#define HOST_SHARE_H

#include <lnd/base.h>
#include <pthread.h>
#include <sys/queue.h>

/* The first member of what is shared. */
struct share {
	LIST_ENTRY(share) link;
	uint32_t refs;
	bool retired;
};

/* All three run under the list's lock, so a lookup never meets one half opened or closed. */
struct share_ops {
	/* Returns 1, 0 or an error. */
	int (*serves)(struct share *share, const void *want, struct lnd_error *why);
	int (*open)(const void *want, struct share **out, struct lnd_error *why);
	void (*close)(struct share *share);
};

struct share_list {
	const struct share_ops *ops;
	pthread_mutex_t lock;
	LIST_HEAD(, share) shares;
};

#define SHARE_LIST(its_ops)                                         \
	{                                                           \
		.ops = (its_ops), .lock = PTHREAD_MUTEX_INITIALIZER \
	}

/* Take a reference on the one that serves @want, or open one. */
int share_get(struct share_list *list, const void *want, struct share **out, struct lnd_error *why);

/* Drop a reference; the last closes it. With @retire, no later lookup finds it. */
void share_put(struct share_list *list, struct share *share, bool retire);

#endif
