/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * libyaml's documents, within limits. Besides what util/input undoes, it forgives prompts, fences,
 * a title on top, typographic quotes and spaces, and a prefix on every line. Errors read
 * "FILE:LINE: cause".
 */
#ifndef UTIL_YAML_H
#define UTIL_YAML_H

#include "util/input.h"

#define YAML_MAX_SIZE	 (1U << 20) /* unless the options say otherwise */
#define YAML_MAX_DEPTH	 32
#define YAML_MAX_ALIASED 10000 /* values that aliases stand for, in all */

enum yaml_kind { YAML_EMPTY, YAML_SCALAR, YAML_LIST, YAML_MAP };

/* A node of a document as seen from its parent, which an alias makes one of several. */
struct yaml {
	enum yaml_kind kind;
	uint32_t line;		   /* of its key, if it has one */
	uint32_t count;		   /* of children */
	const char *file;	   /* for messages */
	const char *key;	   /* NULL unless the parent is a map */
	const char *text;	   /* "" unless it is a scalar */
	struct yaml *first, *next; /* its children, and its sibling */
};

struct yaml_options {
	size_t max_size;
	bool allow_duplicates; /* keep repeated keys, and join the maps of several documents */
	/* Top-level keys, ended by NULL. A line that starts like one is never taken for a title. */
	const char *const *keys;
};

struct yaml_file {
	const struct yaml *root; /* YAML_EMPTY if there are only comments */
	char *name;
	struct yaml_document_s *documents; /* they own all keys and texts */
	size_t document_count;
	struct yaml *views;
};

/* @options may be NULL. These return 0 or a negative errno; a failure leaves nothing to free. */
int yaml_load(const char *path, const struct yaml_options *options, struct yaml_file *out,
	      struct lnd_error *why);
int yaml_load_memory(const char *name, const void *data, size_t size,
		     const struct yaml_options *options, struct yaml_file *out,
		     struct lnd_error *why);
int yaml_read(struct input *in, const struct yaml_options *options, struct yaml_file *out,
	      struct lnd_error *why);

void yaml_file_free(struct yaml_file *file);

/* for (const struct yaml *item = yaml_first(list); item; item = item->next); NULL has none. */
const struct yaml *yaml_first(const struct yaml *parent);

/* The first value under @key; NULL if there is none, or if @map is NULL or no map. */
const struct yaml *yaml_get(const struct yaml *map, const char *key);

/* Fill in @why with "FILE:LINE: " and the rest, which may quote why->text. Returns -EINVAL. */
int yaml_fail(const struct yaml *at, struct lnd_error *why, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Refuse a value of another kind. */
int yaml_expect(const struct yaml *value, enum yaml_kind kind, struct lnd_error *why);

/* true, yes, on or 1, and their opposites, in any case and quoted or not. */
int yaml_bool(const struct yaml *value, bool *out, struct lnd_error *why);

#endif
