// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What debugfs and lnetctl say of LNet's NIs and peers. */
#include "readers/lnet/debugfs.h"
#include "readers/lnet/lnetctl.h"
#include "readers/lnet/tables.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *in = size ? fmemopen((void *)data, size, "r") : NULL;
	struct snapshot all = { 0 };
	char *text;

	if (!in)
		return 0;
	debugfs_read(in, debugfs_nis_row, &all);
	rewind(in);
	debugfs_read(in, debugfs_peers_row, &all);
	text = strndup((const char *)data, size);
	tables_read(text, &all, NULL);
	free(text);
	lnetctl_snapshot_text((const char *)data, size, &all);
	for (size_t i = 0; i < all.ni_count; i++)
		if (!all.nis[i].nid ||
		    (ni_is_usable(&all.nis[i]) != TRI_FALSE && ni_why_down(&all.nis[i])))
			abort();
	snapshot_free(&all);
	fclose(in);
	return 0;
}
