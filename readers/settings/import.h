/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the readers of lnetctl's sections share. */
#ifndef READERS_SETTINGS_IMPORT_H
#define READERS_SETTINGS_IMPORT_H

#include "readers/settings/lnetctl.h"

struct import {
	struct config *config;
	const struct lnetctl_file *file;
	bool stopped; /* lnetctl has given up on the rest of the file */
	struct lnd_error *why;
};

/* Before 2.16 lnetctl carries on after an error, and searches widely for each key. */
static inline bool import_is_old(const struct import *im)
{
	return !im->file->is_listing && im->config->release < 16;
}

struct place import_place(const struct import *im, const struct yaml *value);

/* The value that lnetctl takes for @key of @entry, which may be that of a later entry. */
const struct yaml *import_find(const struct import *im, const struct yaml *entry, const char *key);

/* Note that lnetctl refuses this, and from 2.16 all that follows. Returns 0. */
int import_fail(struct import *im, const struct yaml *at, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* A number, true or false, as the release reads it. Returns whether it is one. */
bool import_parse_number(const struct import *im, const struct yaml *value, int32_t *out);

/* The same, but returns 0 or -EINVAL. */
int import_number(const struct import *im, const struct yaml *value, int32_t *out);

/*
 * Whether import stops at such a value, which is then noted. From 2.16 lnetctl takes no true or
 * false in what it reads itself, and no hexadecimal in what it hands to the kernel.
 */
bool import_refuses_number(struct import *im, const struct yaml *value, bool by_kernel);

/* @keys ends in NULL. */
bool import_key_is_in(const char *key, const char *const *keys);

/* With a guess from @keys, which may be NULL, and those of @module. */
void import_note_unknown(const struct import *im, const struct yaml *value, const char *const *keys,
			 enum module module);
void import_note_empty(const struct import *im, const struct yaml *value);

/* Two values under one key are -EINVAL: lnetctl's releases differ on which one wins. */
int import_refuse_repeat(const struct import *im, const struct yaml *map, const struct yaml *value);

/* An entry of "net", or with @is_rule of "ip2nets". */
int import_net(struct import *im, const struct yaml *entry, bool is_rule);

/* Fill in @net's settings from @entry and its NIs, and note the keys that have no effect. */
int import_tunables(struct import *im, const struct yaml *entry, struct config_net *net);

int import_routes(struct import *im, const struct yaml *section);
void import_routing(struct import *im, const struct yaml *section);
int import_buffers(struct import *im, const struct yaml *section);
int import_peers(struct import *im, const struct yaml *section);

#endif
