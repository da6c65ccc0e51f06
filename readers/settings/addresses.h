/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's addresses, from "ip address" in its long, -o or -br form, or from a bundle's host.json.
 */
#ifndef READERS_SETTINGS_ADDRESSES_H
#define READERS_SETTINGS_ADDRESSES_H

#include "model/settings/config.h"

/* Start with zeros. */
struct address_reader {
	char netdev[16]; /* whose indented lines follow */
};

/* Returns whether @line is such output. */
bool addresses_read_line(struct address_reader *reader, struct config *config, const char *line);

/* Returns 0, or -EIO if the host did not answer in full. */
int addresses_read_facts(struct config *config, const char *name, const char *json,
			 struct lnd_error *why);

#endif
