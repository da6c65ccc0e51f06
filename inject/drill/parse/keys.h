/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the parts of the drill parser share: maps read by a table of keys. */
#ifndef INJECT_DRILL_PARSE_KEYS_H
#define INJECT_DRILL_PARSE_KEYS_H

#include "inject/drill/drill.h"
#include "util/text.h"
#include "util/yaml.h"

enum key_type {
	KEY_OTHER, /* allowed, and left to the caller */
	KEY_TEXT,
	KEY_NAME,
	KEY_FLAG,
	KEY_NUMBER,
	KEY_TIME,
	KEY_WORD, /* stores its index in @words */
	KEY_NID,
};

/* A table ends with a row that has no name. */
struct key {
	const char *name;
	enum key_type type;
	size_t offset, size;
	uint64_t least, most; /* of a number or time; a @most of 0 is the type's own limit */
	const char *const *words;
	bool may_be_empty; /* as if it were left out, since it changes nothing that is run */
};

#define KEY(key_name, key_type, owner, member, ...)                                          \
	{                                                                                    \
		.name = key_name, .type = KEY_##key_type, .offset = offsetof(owner, member), \
		.size = sizeof(((owner *)0)->member), __VA_ARGS__                            \
	}

/* Keys beyond a table's: @name_at walks them to NULL. */
struct more_keys {
	const char *(*name_at)(size_t index);
	const char *what;
};

/* Read @map into @object. A key that is in neither @keys nor @more, which may be NULL, fails. */
int keys_read(const struct yaml *map, const struct key *keys, const struct more_keys *more,
	      void *object, struct lnd_error *why);

bool keys_have(const struct key *keys, const char *name);

/* Fail unless @map has @key. @example is a value to suggest. */
int keys_require(const struct yaml *map, const char *key, const char *example,
		 struct lnd_error *why);

/* Fail for an unknown @what, with the likely word, or else with @hint. */
int keys_unknown(const struct yaml *at, const char *what, const struct guess *guess,
		 const char *hint, struct lnd_error *why);

/* Fail with the cause that is already in @why, after the place and the key. */
int keys_blame(const struct yaml *value, struct lnd_error *why);

int keys_read_nid(const struct yaml *value, lnd_nid_t *nid, struct lnd_error *why);

typedef int (*unit_parser)(const char *text, uint64_t *value, struct lnd_error *why);

/* "5", "1..9", ">0" or "<= 2s". Ends that are not given are 0 and UINT64_MAX. */
int keys_read_range(const struct yaml *value, unit_parser parse, struct drill_range *range,
		    struct lnd_error *why);

/* The other parts of the parser. Each fills in a zeroed item. */
int drill_read_node(struct drill *drill, const struct yaml *map, struct drill_node *node,
		    struct lnd_error *why);
int drill_read_traffic(struct drill *drill, const struct yaml *map, struct drill_traffic *traffic,
		       struct lnd_error *why);
int drill_read_step(struct drill *drill, const struct yaml *map, struct drill_step *step,
		    struct lnd_error *why);
int drill_read_expect(struct drill *drill, const struct yaml *map, struct drill_expect *expect,
		      struct lnd_error *why);

/* Fail if the drill gives @expect, which was read from @map, nothing to judge. */
int drill_check_reach(const struct drill *drill, const struct yaml *map,
		      const struct drill_expect *expect, struct lnd_error *why);

/* The node that @value names. */
int drill_find_node(const struct drill *drill, const struct yaml *value,
		    const struct drill_node **node, struct lnd_error *why);

/* The one member that @name, which is all or part of @value, stands for. */
int drill_find_member(const struct drill *drill, const struct yaml *value, const char *name,
		      const struct drill_node **node, uint32_t *member, struct lnd_error *why);

/* The NID of "NODE/N". */
int drill_find_rail(const struct drill *drill, const struct yaml *value, lnd_nid_t *nid,
		    struct lnd_error *why);

/* For a node with an agent: its hosts and, unless @map has them, its NIDs. */
int drill_read_host(struct drill *drill, const struct yaml *map, struct drill_node *node,
		    struct lnd_error *why);

/* With the NIDs that @agents know, or with stand-ins. An error leaves @drill as it was. */
int drill_read_again(struct drill *drill, const struct agents *agents, struct lnd_error *why);

/* Read a NID that one of the drill's nodes must have, or "NODE/N". */
int drill_find_nid(const struct drill *drill, const struct yaml *value, lnd_nid_t *nid,
		   struct lnd_error *why);

#endif
