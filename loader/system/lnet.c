// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/lnet.h"

#include "loader/system/lnet_ioctl.h"
#include "loader/system/port_tables.h"
#include "loader/system/still_peers.h"
#include "loader/system/sysfs.h"
#include "readers/lnet/tables.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define DEBUGFS	    "/sys/kernel/debug/lnet"
#define STALE_TRIES 5

/* Saving goes on past a failure, and keeps the first. */
struct saver {
	FILE *out;
	struct lnet_device device;
	const char *still_peers; /* that table, if there is one */
	int err;
	struct lnd_error why;
};

bool kernel_lnet_is_loaded(void)
{
	return sysfs_exists("/sys/module/lnet/initstate");
}

FILE *kernel_lnet_open(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), DEBUGFS "/%s", name);
	return fopen(path, "re");
}

static int read_whole(const char *name, char **text)
{
	FILE *table = kernel_lnet_open(name);
	size_t size = 0;
	int err = table ? 0 : -errno;

	*text = NULL;
	if (!table)
		return err;
	if (getdelim(text, &size, '\0', table) < 0 || ferror(table)) {
		err = ferror(table) ? -errno : -ENODATA;
		free(*text);
		*text = NULL;
	}
	fclose(table);
	return err;
}

/* The whole of a table, to be freed, or NULL. One that changes while it is read goes stale. */
static char *read_table(struct saver *saver, const char *name)
{
	int err = -ESTALE;
	char *text = NULL;

	for (int tries = 0; err == -ESTALE && tries < STALE_TRIES; tries++)
		err = read_whole(name, &text);
	/* The folder is there once LNet is loaded, and its tables only while it is configured. */
	if (err == -ENOENT && sysfs_exists(DEBUGFS))
		return NULL;
	if (err && !saver->err)
		saver->err = lnd_fail(
			&saver->why, err, "cannot read " DEBUGFS "/%s: %s; %s", name,
			err == -ESTALE ? "it keeps changing" : strerror(-err),
			err == -ESTALE ?
				"try again" :
				"that takes root, and 'mount -t debugfs none /sys/kernel/debug'");
	return text;
}

static void copy_table(struct saver *saver, const char *heading, const char *name)
{
	char *text = read_table(saver, name);

	if (text)
		fprintf(saver->out, "%s%s\n", heading, text);
	free(text);
}

static void note_ioctl(struct saver *saver, int err)
{
	if (!err || err == -ENETDOWN || err == -ESHUTDOWN || saver->err)
		return;
	if (err == -EPROTO)
		saver->err = lnd_fail(
			&saver->why, err,
			"this LNet's ioctls answer in a shape that is not known, so some health and counts are missing; use an lndtrace that is newer than this Lustre");
	else
		saver->err = lnd_fail(
			&saver->why, err,
			"cannot ask /dev/lnet for health and counts: %s; that takes root, with CAP_SYS_ADMIN",
			strerror(-err));
}

/* Counts are read before credits, so that a credit in use is one that the count lacks. */
static void save_nis(struct saver *saver)
{
	char *counts = NULL;
	size_t len;
	FILE *later = open_memstream(&counts, &len);

	if (!later)
		return note_ioctl(saver, -ENOMEM);
	if (saver->device.fd >= 0)
		note_ioctl(saver, lnet_write_ni_counts(&saver->device, later));
	copy_table(saver, "", "nis");
	if (!fclose(later))
		fprintf(saver->out, "%s\n", counts);
	free(counts);
}

static void save_peers(struct saver *saver)
{
	char *peers = read_table(saver, "peers");

	if (!peers)
		return;
	fprintf(saver->out, "%s\n", peers);
	if (saver->device.fd >= 0)
		note_ioctl(saver, lnet_write_peer_counts(&saver->device, peers, saver->out));
	fputc('\n', saver->out);
	free(peers);
}

static void save_lnet(struct saver *saver)
{
	note_ioctl(saver, lnet_device_open(&saver->device));
	save_nis(saver);
	save_peers(saver);
	if (saver->still_peers)
		fprintf(saver->out, "%s\n", saver->still_peers);
	copy_table(saver, "", "routes");
	copy_table(saver, "", "routers");
	copy_table(saver, "", "buffers");
	copy_table(saver, HEADING_STATS "\n", "stats");
	if (saver->device.fd >= 0)
		note_ioctl(saver, lnet_write_resends(&saver->device, saver->out));
	lnet_device_close(&saver->device);
}

static void save_all(struct saver *saver)
{
	struct utsname system;

	uname(&system);
	fprintf(saver->out, SNAPSHOT_FIRST_WORD " " SNAPSHOT_VERSION " %s %" PRIu64 "\n\n",
		system.nodename, clock_ns(CLOCK_REALTIME));
	saver->err = port_tables_write(saver->out, &saver->why);
	if (kernel_lnet_is_loaded())
		save_lnet(saver);
	if (saver->err)
		fprintf(saver->out, SNAPSHOT_GAP " %s\n", saver->why.text);
	fputs(SNAPSHOT_LAST_LINE "\n", saver->out);
}

static void save_nis_in_detail(struct saver *saver)
{
	note_ioctl(saver, lnet_device_open(&saver->device));
	save_nis(saver);
	lnet_device_close(&saver->device);
}

static void save_own_state(struct saver *saver)
{
	note_ioctl(saver, lnet_device_open(&saver->device));
	save_nis(saver);
	copy_table(saver, "", "routes");
	copy_table(saver, "", "buffers");
	if (saver->device.fd >= 0)
		note_ioctl(saver, lnet_write_resends(&saver->device, saver->out));
	lnet_device_close(&saver->device);
}

static void save_nis_at_a_glance(struct saver *saver)
{
	copy_table(saver, "", "nis");
}

static void save_routes_at_a_glance(struct saver *saver)
{
	copy_table(saver, "", "routes");
}

static int result_of(const struct saver *saver, struct lnd_error *why)
{
	return saver->err ? lnd_fail(why, saver->err, "%s", saver->why.text) : 0;
}

int kernel_snapshot_save(FILE *out, struct lnd_error *why)
{
	char *still_peers = still_peers_find();
	struct saver saver = { .out = out, .still_peers = still_peers };

	save_all(&saver);
	free(still_peers);
	return result_of(&saver, why);
}

static int read_back(void (*save)(struct saver *saver), struct snapshot *out, struct lnd_error *why)
{
	char *text = NULL;
	size_t len;
	struct saver saver = { .out = open_memstream(&text, &len) };
	int err;

	if (saver.out)
		save(&saver);
	if (!saver.out || (ferror(saver.out) | fclose(saver.out)))
		err = lnd_fail(why, -ENOMEM, "out of memory for LNet's state");
	else
		err = tables_read(text, out, why);
	free(text);
	return err ?: result_of(&saver, why);
}

int kernel_snapshot_read(struct snapshot *out, struct lnd_error *why)
{
	return read_back(save_all, out, why);
}

int kernel_own_state_read(struct snapshot *out, struct lnd_error *why)
{
	return kernel_lnet_is_loaded() ? read_back(save_own_state, out, why) : 0;
}

int kernel_nis_glance(struct snapshot *out, struct lnd_error *why)
{
	return kernel_lnet_is_loaded() ? read_back(save_nis_at_a_glance, out, why) : 0;
}

int kernel_routes_glance(struct snapshot *out, struct lnd_error *why)
{
	return kernel_lnet_is_loaded() ? read_back(save_routes_at_a_glance, out, why) : 0;
}

int kernel_nis_read(bool details, struct snapshot *out, struct lnd_error *why)
{
	int err;

	if (!kernel_lnet_is_loaded() || (!details && !kernel_nis_glance(out, why)))
		return 0;
	err = read_back(save_nis_in_detail, out, why);
	/* Either source is enough to list them. */
	return out->has_nis ? 0 : err;
}
