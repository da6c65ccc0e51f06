/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's addresses, from "ip address" in its long, -o or -br form, or from a bundle's host.json.
 */
#ifndef READERS_SETTINGS_ADDRESSES_H
#define READERS_SETTINGS_ADDRESSES_H

#include "model/settings/config.h"

/* Start with zeros. */
struct address_reader {
	char netdev[16]; /* whose indented lines follow */
	bool is_down;
};

/* Returns whether @line is such output. @config may be NULL. */
bool addresses_read_line(struct address_reader *reader, struct config *config, const char *line);

/* Whether a file that starts with @text is such output, maybe under a title or a prompt. */
bool addresses_are_in(const char *text, size_t len);

/* Returns 0, or -EIO if the host did not answer in full. */
int addresses_read_facts(struct config *config, const char *name, const char *json,
			 struct lnd_error *why);

#endif
