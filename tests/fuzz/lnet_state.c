// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What debugfs and lnetctl say of LNet's NIs and peers. */
#include "readers/lnet_text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *in = size ? fmemopen((void *)data, size, "r") : NULL;
	struct kernel_peers peers = { 0 };
	struct kernel_nis nis = { 0 };

	if (!in)
		return 0;
	lnet_parse_nis(in, &nis);
	rewind(in);
	lnet_parse_peers(in, &peers);
	lnet_parse_net_show((const char *)data, size, &nis, NULL);
	for (size_t i = 0; i < nis.count; i++)
		if (kernel_ni_find(&nis, nis.nis[i].nid) != &nis.nis[i])
			abort();
	kernel_nis_free(&nis);
	kernel_peers_free(&peers);
	fclose(in);
	return 0;
}
