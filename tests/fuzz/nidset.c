// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/nidset.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A set is empty exactly when it was refused, and a plain NID is in its own set. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct nidset set = { 0 };
	struct lnd_error why;
	lnd_nid_t nid;

	if (!nidset_add(&set, text, &why) != (set.count > 0))
		abort();
	if (set.count && !lnd_nid_parse(text, &nid, NULL) && !nidset_has(&set, nid))
		abort();
	nidset_free(&set);
	free(text);
	return 0;
}
