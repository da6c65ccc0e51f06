// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/yaml.h"

#include "util/text.h"
#include "util/yaml_text.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <yaml.h>

#define BLOCK_SIZE  (16U << 10)
#define MAX_ANCHORS 1000

/* A file's tree lives in a chain of these, and is freed at once. */
struct yaml_block {
	struct yaml_block *next;
	size_t used, size;
	char data[];
};

struct anchor {
	struct anchor *next;
	const char *name;
	const struct yaml *value;
	size_t values;	     /* in its tree, with aliases spelt out */
	unsigned int height; /* of its tree */
};

struct loader {
	yaml_parser_t parser;
	yaml_event_t event;
	const struct yaml_text *text;
	const struct yaml_options *options;
	struct yaml_file file;
	const char *name;
	struct anchor *anchors;
	size_t anchor_count, values, aliased;
	unsigned int deepest;
	struct lnd_error *why;
};

static void *allocate(struct loader *l, size_t size)
{
	struct yaml_block *block = l->file.blocks;

	size = (size + 7) & ~(size_t)7;
	if (!block || block->size - block->used < size) {
		size_t room = size > BLOCK_SIZE / 4 ? size : BLOCK_SIZE;

		block = calloc(1, sizeof(*block) + room);
		if (!block) {
			lnd_fail(l->why, -ENOMEM, "out of memory reading %s", l->name);
			return NULL;
		}
		block->size = room;
		block->next = l->file.blocks;
		l->file.blocks = block;
	}
	block->used += size;
	return block->data + block->used - size;
}

static const char *keep(struct loader *l, const void *text)
{
	size_t size = strlen(text) + 1;
	char *copy = allocate(l, size);

	return copy ? memcpy(copy, text, size) : NULL;
}

/* libyaml says what its scanner met; people need to hear what they probably did. */
static const char *hint_for(const char *problem)
{
	static const char *const hints[][2] = {
		{ "mapping values are not",
		  "check the indentation, and the colon of the key before" },
		{ "could not find expected ':'", "a key needs a colon and a space after it" },
		{ "did not find expected key", "check the indentation" },
		{ "did not find expected '-'", "check the indentation" },
		{ "block sequence entries are not", "check the indentation" },
		{ "did not find expected ','", "a comma or a closing bracket is missing" },
		{ "unexpected end of stream", "a quote is not closed" },
		{ "cannot start any token", "put the value in quotes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(hints); i++)
		if (strstr(problem, hints[i][0]))
			return hints[i][1];
	return "this is not valid YAML";
}

static int advance(struct loader *l)
{
	const yaml_parser_t *parser = &l->parser;
	struct yaml at = { .file = l->name, .line = 1 };

	yaml_event_delete(&l->event);
	if (yaml_parser_parse(&l->parser, &l->event))
		return 0;
	if (!parser->problem)
		return lnd_fail(l->why, -ENOMEM, "out of memory reading %s", l->name);
	if (parser->error == YAML_READER_ERROR) {
		for (size_t i = 0; i < parser->problem_offset && i < l->text->len; i++)
			at.line += l->text->data[i] == '\n';
	} else if (parser->context && !strstr(parser->context, "block") &&
		   !strstr(parser->context, "next token")) {
		/* What was left open is noticed only further down. */
		at.line += parser->context_mark.line;
	} else {
		at.line += parser->problem_mark.line;
	}
	return yaml_fail(&at, l->why, "%s; %s", parser->problem, hint_for(parser->problem));
}

static int by_key(const void *left, const void *right)
{
	const struct yaml *a = *(const struct yaml *const *)left;
	const struct yaml *b = *(const struct yaml *const *)right;
	int order = strcmp(a->key, b->key);

	return order ? order : (int)(a->line - b->line);
}

static int refuse_duplicates(struct loader *l, const struct yaml *map)
{
	const struct yaml **sorted = allocate(l, map->count * sizeof(*sorted));
	size_t count = 0;

	if (!sorted)
		return -ENOMEM;
	for (const struct yaml *child = map->first; child; child = child->next)
		sorted[count++] = child;
	qsort(sorted, count, sizeof(*sorted), by_key);
	for (size_t i = 1; i < count; i++)
		if (!strcmp(sorted[i]->key, sorted[i - 1]->key))
			return yaml_fail(sorted[i], l->why,
					 "'%.64s' is given twice, here and on line %u; keep one",
					 sorted[i]->key, sorted[i - 1]->line);
	return 0;
}

/* "<<: *defaults" adds at @tail the keys that @map does not set itself. */
static int merge(struct loader *l, struct yaml *map, struct yaml **tail, const struct yaml *from)
{
	if (from->kind != YAML_MAP)
		return yaml_fail(from, l->why, "'<<' takes one map, as in '<<: *defaults'");
	if ((uint64_t)map->count * from->count > YAML_MAX_ALIASED)
		return yaml_fail(from, l->why, "these maps are too large to merge; write them out");
	for (const struct yaml *child = from->first; child; child = child->next) {
		if (yaml_get(map, child->key))
			continue;
		*tail = allocate(l, sizeof(**tail));
		if (!*tail)
			return -ENOMEM;
		**tail = *child;
		tail = &(*tail)->next;
		*tail = NULL;
		map->count++;
	}
	return 0;
}

static int read_value(struct loader *l, unsigned int depth, struct yaml *value);

static int read_key(struct loader *l, struct yaml *value)
{
	value->file = l->name;
	value->line = l->event.start_mark.line + 1;
	if (l->event.type != YAML_SCALAR_EVENT)
		return yaml_fail(value, l->why, "a key must be plain text");
	value->key = keep(l, l->event.data.scalar.value);
	return value->key ? advance(l) : -ENOMEM;
}

static int read_children(struct loader *l, unsigned int depth, struct yaml *parent)
{
	struct yaml **tail = &parent->first;
	const struct yaml *merged = NULL;
	int err;

	while (!(err = advance(l)) && l->event.type != YAML_SEQUENCE_END_EVENT &&
	       l->event.type != YAML_MAPPING_END_EVENT) {
		struct yaml *child = allocate(l, sizeof(*child));

		if (!child)
			return -ENOMEM;
		if (parent->kind == YAML_MAP)
			err = read_key(l, child);
		if (!err)
			err = read_value(l, depth + 1, child);
		if (err)
			return err;
		if (!merged && child->key && !strcmp(child->key, "<<")) {
			merged = child;
			continue;
		}
		*tail = child;
		tail = &child->next;
		parent->count++;
	}
	if (!err && parent->kind == YAML_MAP && !l->options->allow_duplicates)
		err = refuse_duplicates(l, parent);
	return err || !merged ? err : merge(l, parent, tail, merged);
}

static int reach_depth(struct loader *l, unsigned int depth, const struct yaml *value)
{
	if (depth > l->deepest)
		l->deepest = depth;
	if (depth <= YAML_MAX_DEPTH)
		return 0;
	return yaml_fail(value, l->why, "nested deeper than the limit of %d levels",
			 YAML_MAX_DEPTH);
}

static int read_alias(struct loader *l, unsigned int depth, struct yaml *value)
{
	const char *name = (const char *)l->event.data.alias.anchor;
	const struct anchor *anchor = l->anchors;

	while (anchor && strcmp(anchor->name, name) != 0)
		anchor = anchor->next;
	if (!anchor)
		return yaml_fail(
			value, l->why,
			"'*%.64s' names no anchor before it; put it in quotes if it is text", name);
	l->values += anchor->values;
	l->aliased += anchor->values;
	if (l->aliased > YAML_MAX_ALIASED)
		return yaml_fail(value, l->why,
				 "aliases stand for more than the limit of %d values",
				 YAML_MAX_ALIASED);
	value->kind = anchor->value->kind;
	value->text = anchor->value->text;
	value->count = anchor->value->count;
	value->first = anchor->value->first;
	return reach_depth(l, depth + anchor->height, value);
}

static int read_scalar(struct loader *l, struct yaml *value)
{
	const char *text = (const char *)l->event.data.scalar.value;

	if (strlen(text) != l->event.data.scalar.length)
		return yaml_fail(value, l->why, "a value cannot hold a NUL character");
	if (l->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (!*text || !strcmp(text, "~") || !strcasecmp(text, "null")))
		return 0;
	value->kind = YAML_SCALAR;
	value->text = keep(l, text);
	return value->text ? 0 : -ENOMEM;
}

static int read_content(struct loader *l, unsigned int depth, struct yaml *value)
{
	if (l->event.type == YAML_SCALAR_EVENT)
		return read_scalar(l, value);
	value->kind = l->event.type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST;
	return read_children(l, depth, value);
}

/* The anchor counts only once its value is complete, so no value can hold itself. */
static int read_anchored(struct loader *l, unsigned int depth, const yaml_char_t *name,
			 struct yaml *value)
{
	struct anchor *anchor = allocate(l, sizeof(*anchor));
	unsigned int deepest = l->deepest;
	size_t values = l->values;
	int err;

	if (++l->anchor_count > MAX_ANCHORS)
		return yaml_fail(value, l->why, "more than the limit of %d anchors", MAX_ANCHORS);
	if (anchor)
		anchor->name = keep(l, name);
	if (!anchor || !anchor->name)
		return -ENOMEM;
	l->deepest = depth;
	err = read_content(l, depth, value);
	anchor->value = value;
	anchor->values = l->values - values + 1;
	anchor->height = l->deepest - depth;
	anchor->next = l->anchors;
	l->anchors = anchor;
	if (deepest > l->deepest)
		l->deepest = deepest;
	return err;
}

/* Read the value that starts with the current event. */
static int read_value(struct loader *l, unsigned int depth, struct yaml *value)
{
	const yaml_char_t *anchor;

	value->file = l->name;
	value->text = "";
	if (!value->key)
		value->line = l->event.start_mark.line + 1;
	l->values++;
	if (reach_depth(l, depth, value))
		return -EINVAL;
	if (l->event.type == YAML_ALIAS_EVENT)
		return read_alias(l, depth, value);
	if (l->event.type == YAML_SCALAR_EVENT)
		anchor = l->event.data.scalar.anchor;
	else if (l->event.type == YAML_MAPPING_START_EVENT)
		anchor = l->event.data.mapping_start.anchor;
	else
		anchor = l->event.data.sequence_start.anchor;
	return anchor ? read_anchored(l, depth, anchor, value) : read_content(l, depth, value);
}

/* Add a document to @root, whose children end at @tail. */
static int read_document(struct loader *l, struct yaml *root, struct yaml ***tail)
{
	struct yaml *value = allocate(l, sizeof(*value));
	int err = value ? advance(l) : -ENOMEM;

	l->anchors = NULL;
	if (!err)
		err = read_value(l, 0, value);
	if (err || value->kind == YAML_EMPTY)
		return err;
	if (root->kind == YAML_EMPTY) {
		*root = *value;
	} else if (l->options->allow_duplicates && root->kind == YAML_MAP &&
		   value->kind == YAML_MAP) {
		**tail = value->first;
		root->count += value->count;
	} else {
		return yaml_fail(value, l->why,
				 "a second YAML document starts here; give each its own file");
	}
	while (**tail)
		*tail = &(**tail)->next;
	return 0;
}

static int read_stream(struct loader *l)
{
	struct yaml *root = allocate(l, sizeof(*root));
	const char *name = keep(l, l->name);
	struct yaml **tail;
	int err;

	if (!root || !name)
		return -ENOMEM;
	l->name = name;
	*root = (struct yaml){ .file = name, .line = 1, .text = "" };
	l->file.root = root;
	tail = &root->first;
	while (!(err = advance(l)) && l->event.type != YAML_STREAM_END_EVENT)
		if (l->event.type == YAML_DOCUMENT_START_EVENT) {
			err = read_document(l, root, &tail);
			if (err)
				break;
		}
	return err;
}

static int parse(const char *name, const struct yaml_text *text, const struct yaml_options *options,
		 struct yaml_file *out, struct lnd_error *why)
{
	struct loader l = { .name = name, .text = text, .options = options, .why = why };
	int err;

	if (!yaml_parser_initialize(&l.parser))
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", name);
	yaml_parser_set_input_string(&l.parser, (const unsigned char *)text->data, text->len);
	l.file.title_lines = text->title_lines;
	err = read_stream(&l);
	yaml_event_delete(&l.event);
	yaml_parser_delete(&l.parser);
	if (err)
		yaml_free(&l.file);
	else
		*out = l.file;
	return err;
}

/* Of two trees read from one text: whether each value has the same parent in both. */
static bool same_shape(const struct yaml *a, const struct yaml *b)
{
	for (; a && b; a = a->next, b = b->next)
		if (a->kind != b->kind || a->line != b->line || !same_shape(a->first, b->first))
			return false;
	return !a && !b;
}

/*
 * YAML forbids tabs because their width is unknown. Try the usual ones, and demand one meaning from
 * those at which the indentation is most regular.
 */
static int parse_tabbed(const char *name, const struct yaml_text *text,
			const struct yaml_options *options, struct yaml_file *out,
			struct lnd_error *why)
{
	static const unsigned int widths[] = { 8, 4, 2, 6 };
	const struct yaml at = { .file = name, .line = text->first_tab };
	struct yaml_file found = { 0 };
	struct lnd_error problem = { "out of memory" };
	int fewest = INT_MAX;
	bool agree = true;

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		struct yaml_file file = { 0 };
		struct yaml_text spaced;
		int steps;

		if ((i && widths[i] <= text->after_tab) ||
		    yaml_text_expand(text, widths[i], &spaced))
			continue;
		steps = yaml_text_steps(&spaced);
		if (steps <= fewest)
			parse(name, &spaced, options, &file, i ? NULL : &problem);
		free(spaced.data);
		if (file.root && found.root && steps == fewest) {
			agree = agree && same_shape(file.root, found.root);
			yaml_free(&file);
		} else if (file.root) {
			yaml_free(&found);
			found = file;
			fewest = steps;
			agree = true;
		}
	}
	if (!found.root)
		return lnd_fail(why, -EINVAL, "%s (line %u is indented with a tab; use spaces)",
				problem.text, at.line);
	if (agree) {
		*out = found;
		return 0;
	}
	yaml_free(&found);
	return yaml_fail(
		&at, why,
		"indented with a tab, and the file's meaning depends on a tab's width; indent with spaces");
}

int yaml_read(struct input *in, const struct yaml_options *options, struct yaml_file *out,
	      struct lnd_error *why)
{
	static const struct yaml_options defaults;
	struct yaml_text text;
	int err;

	if (!options)
		options = &defaults;
	err = yaml_text_read(in, options, &text, why);
	if (err)
		return err;
	err = (text.first_tab ? parse_tabbed : parse)(input_name(in), &text, options, out, why);
	free(text.data);
	return err;
}

int yaml_load(const char *path, const struct yaml_options *options, struct yaml_file *out,
	      struct lnd_error *why)
{
	struct input *in = NULL;
	int err = input_open(path, &in, why);

	if (!err)
		err = yaml_read(in, options, out, why);
	input_close(in);
	return err;
}

int yaml_load_memory(const char *name, const void *data, size_t size,
		     const struct yaml_options *options, struct yaml_file *out,
		     struct lnd_error *why)
{
	struct input *in = NULL;
	int err = input_open_memory(name, data, size, &in, why);

	if (!err)
		err = yaml_read(in, options, out, why);
	input_close(in);
	return err;
}

void yaml_free(struct yaml_file *file)
{
	while (file->blocks) {
		struct yaml_block *next = file->blocks->next;

		free(file->blocks);
		file->blocks = next;
	}
	file->root = NULL;
}

const struct yaml *yaml_first(const struct yaml *parent)
{
	return parent ? parent->first : NULL;
}

const struct yaml *yaml_get(const struct yaml *map, const char *key)
{
	const struct yaml *child = map && map->kind == YAML_MAP ? map->first : NULL;

	while (child && strcmp(child->key, key) != 0)
		child = child->next;
	return child;
}

int yaml_fail(const struct yaml *at, struct lnd_error *why, const char *format, ...)
{
	struct lnd_error cause;
	va_list args;

	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	return lnd_fail(why, -EINVAL, "%s:%u: %s", at->file, at->line, cause.text);
}

int yaml_expect(const struct yaml *value, enum yaml_kind kind, struct lnd_error *why)
{
	static const char *const names[] = { "empty", "a single value", "a list",
					     "a map of keys to values" };

	if (value->kind == kind)
		return 0;
	if (value->key)
		return yaml_fail(value, why, "'%.64s' must be %s, but is %s", value->key,
				 names[kind], names[value->kind]);
	return yaml_fail(value, why, "this must be %s, but is %s", names[kind], names[value->kind]);
}

int yaml_bool(const struct yaml *value, bool *out, struct lnd_error *why)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off",
					     "on",    "n",    "y",  "0",   "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(value->text, words[i])) {
			*out = i % 2;
			return 0;
		}
	}
	return yaml_fail(value, why, "'%.64s' is neither true nor false", value->text);
}
