/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The settings in lnetctl's YAML: `export`, `net show`, and lnet.conf, in old and new layouts. */
#ifndef READERS_SETTINGS_LNETCTL_H
#define READERS_SETTINGS_LNETCTL_H

#include "model/settings/config.h"
#include "readers/lnet/lnetctl.h"

/* @file is the name that notes will point at. Returns 0 or -EINVAL. */
int lnetctl_read(struct config *config, const struct yaml *root, const char *file,
		 struct lnd_error *why);

#endif
