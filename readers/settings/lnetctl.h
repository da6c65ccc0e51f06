/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The settings in lnetctl's YAML: `export`, `net show`, and lnet.conf, in old and new layouts. */
#ifndef READERS_SETTINGS_LNETCTL_H
#define READERS_SETTINGS_LNETCTL_H

#include "model/settings/config.h"
#include "readers/lnet/lnetctl.h"

struct lnetctl_file {
	struct yaml_file yaml;
	const char *name;      /* that notes will point at */
	const uint32_t *lines; /* the number of each line, or NULL if they count from 1 */
	size_t line_count;
	bool is_listing; /* of what a node had, rather than for `lnetctl import` to read */
};

/* Whether @root bears the marks of lnetctl's own output. */
bool lnetctl_is_listing(const struct yaml *root);

/* Returns 0 or -EINVAL. */
int lnetctl_read(struct config *config, const struct lnetctl_file *file, struct lnd_error *why);

#endif
