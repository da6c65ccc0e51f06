// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/load/osts.h"

#include "inject/agent/load/program.h"
#include "loader/system/sysfs.h"
#include "model/nid.h"
#include "util/units.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LFS_PATIENCE_NS (30 * LND_SEC)

static bool is_server(const struct osts *osts, const char *connection)
{
	lnd_nid_t nid;

	if (nid_parse(connection, &nid, NULL))
		return false;
	for (size_t i = 0; i < osts->nid_count; i++)
		if (osts->server[i] == nid)
			return true;
	return false;
}

int osts_find_in(struct osts *osts, const char *devices, const char *mount, struct lnd_error *why)
{
	const char *instance = strrchr(mount, '-') ?: mount;
	int name_len = (int)(instance - mount);
	char pattern[PATH_MAX], connection[64];
	size_t before_index;
	glob_t found = { 0 };

	before_index =
		(size_t)snprintf(pattern, sizeof(pattern), "%s/%.*s-OST", devices, name_len, mount);
	snprintf(pattern + before_index, sizeof(pattern) - before_index, "*-osc%s", instance);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && osts->count < OSTS_KEPT; i++) {
		const char *device = found.gl_pathv[i];

		sysfs_read(connection, sizeof(connection), "%s/ost_conn_uuid", device);
		if (is_server(osts, connection) && sysfs_number(0, "%s/active", device))
			osts->indices[osts->count++] = strtoul(device + before_index, NULL, 16);
	}
	globfree(&found);
	if (osts->count)
		return 0;
	return lnd_fail(why, -EINVAL,
			"no active OST of %.*s is on the server %s, so files would not load it; "
			"'lctl get_param osc.*.ost_conn_uuid' on the client shows where they are",
			name_len, mount, nid_str(osts->server[0]).text);
}

int osts_find(struct osts *osts, const char *dir, struct lnd_error *why)
{
	struct lnd_error said;
	char mount[64] = "";

	if (program_run((char *[]){ "lfs", "getname", (char *)dir, NULL }, LFS_PATIENCE_NS, &said))
		return lnd_fail(why, -EIO, "'lfs getname' failed: %s", said.text);
	sscanf(said.text, "%63s", mount);
	return osts_find_in(osts, "/sys/fs/lustre/osc", mount, why);
}

/* Lustre keeps to a list of OSTs, where it takes a first index only as a wish. */
static int make_file_on(unsigned int ost, const char *path, struct lnd_error *why)
{
	struct lnd_error said;
	char index[16];

	snprintf(index, sizeof(index), "%u", ost);
	if (!program_run((char *[]){ "lfs", "setstripe", "--ost", index, (char *)path, NULL },
			 LFS_PATIENCE_NS, &said))
		return 0;
	unlink(path);
	return lnd_fail(why, -EIO,
			"no OST of the server takes a new file; see that the MDS has one active, "
			"with a max_create_count above 0. For OST %u: %s",
			ost, said.text);
}

int osts_make_file(struct osts *osts, size_t turn, const char *path, struct lnd_error *why)
{
	for (;;) {
		unsigned int *ost = &osts->indices[turn % osts->count];
		int err = make_file_on(*ost, path, why);

		if (!err || osts->count == 1)
			return err;
		*ost = osts->indices[--osts->count];
	}
}
