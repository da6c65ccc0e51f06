/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One file of settings: modprobe's lines, lnetctl's YAML and addresses, even in one paste. */
#ifndef READERS_SETTINGS_FILES_H
#define READERS_SETTINGS_FILES_H

#include "readers/settings/hosts.h"
#include "readers/settings/lnetctl.h"

/* A copy of @name that lives as long as @config; NULL if there is no room. */
const char *config_keep_name(struct config *config, const char *name);

/*
 * Take its options and addresses into @config. Its YAML, which counts only after all of those, is
 * left in @yaml, whose root is NULL if there is none. Returns 0 or a negative errno.
 */
int settings_file_read(struct config *config, const struct host_file *file,
		       struct lnetctl_file *yaml, struct lnd_error *why);

#endif
