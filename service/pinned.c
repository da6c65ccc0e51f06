// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/pinned.h"

#include "util/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int pinned_new(struct lnd_node *node, size_t len, struct pinned *out, struct lnd_error *why)
{
	size_t page = sysconf(_SC_PAGESIZE);
	size_t padded = len ? (len + page - 1) / page * page : page;
	struct pinned pinned = { .bytes = aligned_alloc(page, padded) };
	int err;

	if (!pinned.bytes)
		return lnd_fail(why, -ENOMEM, "cannot allocate %s", size_str(padded).text);
	memset(pinned.bytes, 0, padded);
	err = node ? lnd_region_new(node, pinned.bytes, padded, &pinned.region, why) : 0;
	if (err)
		free(pinned.bytes);
	else
		*out = pinned;
	return err;
}

void pinned_release(struct pinned *pinned)
{
	lnd_region_free(pinned->region);
	free(pinned->bytes);
	*pinned = (struct pinned){ 0 };
}
