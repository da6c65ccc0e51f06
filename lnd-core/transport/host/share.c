// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "share.h"

static int find_or_open(struct share_list *list, const void *want, struct share **out,
			struct lnd_error *why)
{
	struct share *share;
	int err;

	LIST_FOREACH(share, &list->shares, link)
	{
		int serves = share->retired ? 0 : list->ops->serves(share, want, why);

		if (serves < 0)
			return serves;
		if (serves) {
			share->refs++;
			*out = share;
			return 0;
		}
	}
	err = list->ops->open(want, &share, why);
	if (err)
		return err;
	*share = (struct share){ .refs = 1 };
	LIST_INSERT_HEAD(&list->shares, share, link);
	*out = share;
	return 0;
}

int share_get(struct share_list *list, const void *want, struct share **out, struct lnd_error *why)
{
	int err;

	pthread_mutex_lock(&list->lock);
	err = find_or_open(list, want, out, why);
	pthread_mutex_unlock(&list->lock);
	return err;
}

void share_put(struct share_list *list, struct share *share, bool retire)
{
	pthread_mutex_lock(&list->lock);
	share->retired |= retire;
	if (--share->refs == 0) {
		LIST_REMOVE(share, link);
		list->ops->close(share);
	}
	pthread_mutex_unlock(&list->lock);
}
