// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A NID or a net as text, and any 64 bits as a NID. What is parsed prints as the same NID. */
#include "tests/support/fuzz.h"

#include <lnd/base.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_copy(data, size, 1);
	struct lnd_error why = { "" };
	lnd_nid_t nid, again;
	uint32_t net;

	if (lnd_nid_parse(text, &nid, &why) == 0)
		FUZZ_CHECK(lnd_nid_parse(lnd_nid_str(nid).text, &again, NULL) == 0 && again == nid);
	else
		FUZZ_CHECK(why.text[0]);
	if (lnd_net_parse(text, &net, NULL) == 0) {
		nid = lnd_nid_make(net, 0);
		FUZZ_CHECK(lnd_nid_parse(lnd_nid_str(nid).text, &again, NULL) == 0 && again == nid);
	}
	if (size >= sizeof(nid)) {
		memcpy(&nid, data, sizeof(nid));
		FUZZ_CHECK(strlen(lnd_nid_str(nid).text) < LND_NID_CHARS - 1);
	}
	free(text);
	return 0;
}
