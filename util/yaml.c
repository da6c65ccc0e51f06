// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/yaml.h"

#include "util/text.h"
#include "util/yaml_text.h"

#include <errno.h>
#include <stdarg.h>
#include <yaml.h>

#define MAX_ANCHORS   1000
#define MAX_DOCUMENTS 10000
#define MAX_NODES     4000000

struct loader {
	yaml_parser_t parser;
	const struct yaml_text *text;
	const struct yaml_options *options;
	struct yaml_file file;
	const char *name;
	size_t nodes, documents; /* in the text */
	size_t viewed, aliased;
	yaml_document_t *document;
	int newest; /* Nodes are numbered as they are written, so an alias leads to a lower one. */
	struct lnd_error *why;
};

static int no_memory(const struct loader *l)
{
	return lnd_fail(l->why, -ENOMEM, "out of memory reading %s", l->name);
}

static struct yaml place(const struct loader *l, yaml_mark_t mark)
{
	return (struct yaml){ .file = l->name, .line = mark.line + 1, .text = "" };
}

static int over_limit(const struct loader *l, yaml_mark_t mark, const char *excess, int limit,
		      const char *unit)
{
	struct yaml at = place(l, mark);

	return yaml_fail(&at, l->why, "%s than the limit of %d %s", excess, limit, unit);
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
		{ "UTF-8", TEXT_UTF8_REMEDY },
		{ "undefined alias", "put the value in quotes if it is text" },
		{ "second occurrence", "give each anchor a name of its own" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(hints); i++)
		if (strstr(problem, hints[i][0]))
			return hints[i][1];
	return "this is not valid YAML";
}

static bool is_indented_with_tab(const char *text, size_t lines_before)
{
	while (*text && lines_before)
		lines_before -= *text++ == '\n';
	return text[strspn(text, " -")] == '\t';
}

static int explain_problem(const struct loader *l)
{
	const yaml_parser_t *parser = &l->parser;
	struct yaml at = place(l, parser->problem_mark);

	if (!parser->problem)
		return no_memory(l);
	if (parser->error == YAML_READER_ERROR) {
		for (size_t i = 0; i < parser->problem_offset && i < l->text->len; i++)
			at.line += l->text->data[i] == '\n';
	} else if (is_indented_with_tab(l->text->data, parser->problem_mark.line)) {
		return yaml_fail(&at, l->why,
				 "indented with a tab, which YAML forbids; indent with spaces");
	} else if (parser->context && !strstr(parser->context, "block") &&
		   !strstr(parser->context, "next token")) {
		/* What was left open is noticed only further down. */
		at = place(l, parser->context_mark);
	}
	return yaml_fail(&at, l->why, "%s; %s", parser->problem, hint_for(parser->problem));
}

static bool has_anchor(const yaml_event_t *event)
{
	return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
	       (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor) ||
	       (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor);
}

/* libyaml's loader has no limits, and takes time by the square of depth and of anchors. */
static int measure(struct loader *l)
{
	int depth = 0, anchors = 0;
	yaml_event_t event;

	while (yaml_parser_parse(&l->parser, &event)) {
		yaml_event_type_t type = event.type;
		yaml_mark_t mark = event.start_mark;
		bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;

		anchors += has_anchor(&event);
		yaml_event_delete(&event);
		depth +=
			opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
		l->nodes += opens || type == YAML_SCALAR_EVENT;
		l->documents += type == YAML_DOCUMENT_START_EVENT;
		if (depth > YAML_MAX_DEPTH)
			return over_limit(l, mark, "nested deeper", YAML_MAX_DEPTH, "levels");
		if (anchors > MAX_ANCHORS)
			return over_limit(l, mark, "more", MAX_ANCHORS, "anchors");
		if (l->nodes > MAX_NODES)
			return over_limit(l, mark, "more", MAX_NODES, "keys and values");
		if (l->documents > MAX_DOCUMENTS)
			return over_limit(l, mark, "more", MAX_DOCUMENTS, "documents");
		if (type == YAML_STREAM_END_EVENT)
			return 0;
	}
	return explain_problem(l);
}

static int by_key(const void *left, const void *right)
{
	const struct yaml *a = *(const struct yaml *const *)left;
	const struct yaml *b = *(const struct yaml *const *)right;
	int order = strcmp(a->key, b->key);

	return order ? order : (int)(a->line - b->line);
}

static int refuse_duplicates(const struct loader *l, const struct yaml *map)
{
	const struct yaml **sorted = calloc(map->count + 1, sizeof(*sorted));
	size_t count = 0;
	int err = 0;

	if (!sorted)
		return no_memory(l);
	for (const struct yaml *child = map->first; child; child = child->next)
		sorted[count++] = child;
	qsort(sorted, count, sizeof(*sorted), by_key);
	for (size_t i = 1; !err && i < count; i++)
		if (!strcmp(sorted[i]->key, sorted[i - 1]->key))
			err = yaml_fail(sorted[i], l->why,
					"'%.64s' is given twice, here and on line %u; keep one",
					sorted[i]->key, sorted[i - 1]->line);
	free(sorted);
	return err;
}

static void append(struct yaml *parent, struct yaml ***tail, struct yaml *child)
{
	**tail = child;
	*tail = &child->next;
	child->next = NULL;
	parent->count++;
}

/* "<<: *defaults", which libyaml leaves to us, adds the keys that @map does not set itself. */
static int merge(const struct loader *l, struct yaml *map, struct yaml **tail, struct yaml *from)
{
	if (from->kind != YAML_MAP)
		return yaml_fail(from, l->why, "'<<' takes one map, as in '<<: *defaults'");
	if ((uint64_t)map->count * from->count > YAML_MAX_ALIASED)
		return yaml_fail(from, l->why, "these maps are too large to merge; write them out");
	for (struct yaml *child = from->first, *next; child; child = next) {
		next = child->next;
		if (!yaml_get(map, child->key))
			append(map, &tail, child);
	}
	return 0;
}

static int view(struct loader *l, int key_id, int id, int depth, struct yaml **out);

static int view_list(struct loader *l, const yaml_node_t *node, int depth, struct yaml *list)
{
	struct yaml **tail = &list->first, *child;

	list->kind = YAML_LIST;
	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     item < node->data.sequence.items.top; item++) {
		int err = view(l, 0, *item, depth + 1, &child);

		if (err)
			return err;
		append(list, &tail, child);
	}
	return 0;
}

static int view_map(struct loader *l, const yaml_node_t *node, int depth, struct yaml *map)
{
	struct yaml **tail = &map->first, *child, *merged = NULL;
	int err;

	map->kind = YAML_MAP;
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		err = view(l, pair->key, pair->value, depth + 1, &child);
		if (err)
			return err;
		if (!merged && child->key && !strcmp(child->key, "<<"))
			merged = child;
		else
			append(map, &tail, child);
	}
	err = l->options->allow_duplicates ? 0 : refuse_duplicates(l, map);
	return err || !merged ? err : merge(l, map, tail, merged);
}

static int view_scalar(const struct loader *l, const yaml_node_t *node, struct yaml *value)
{
	const char *text = (const char *)node->data.scalar.value;

	if (strlen(text) != node->data.scalar.length)
		return yaml_fail(value, l->why, "a value cannot hold a NUL character");
	if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (!*text || !strcmp(text, "~") || !strcasecmp(text, "null")))
		return 0;
	value->kind = YAML_SCALAR;
	value->text = text;
	return 0;
}

/* Node @id of the document, under the key @key_id unless that is 0. */
static int view(struct loader *l, int key_id, int id, int depth, struct yaml **out)
{
	const yaml_node_t *key = yaml_document_get_node(l->document, key_id);
	const yaml_node_t *node = yaml_document_get_node(l->document, id);
	struct yaml *value = *out = &l->file.views[l->viewed++];
	yaml_mark_t reached;

	if (key_id > l->newest)
		l->newest = key_id;
	if (id > l->newest)
		l->newest = id;
	else
		l->aliased++;
	reached = yaml_document_get_node(l->document, l->newest)->start_mark;
	if (l->aliased > YAML_MAX_ALIASED)
		return over_limit(l, reached, "aliases stand for more", YAML_MAX_ALIASED, "values");
	if (depth > YAML_MAX_DEPTH)
		return over_limit(l, reached, "aliases nest deeper", YAML_MAX_DEPTH, "levels");
	*value = place(l, (key ?: node)->start_mark);
	if (key && key->type != YAML_SCALAR_NODE)
		return yaml_fail(value, l->why, "a key must be plain text");
	value->key = key ? (const char *)key->data.scalar.value : NULL;
	if (node->type == YAML_SCALAR_NODE)
		return view_scalar(l, node, value);
	return (node->type == YAML_MAPPING_NODE ? view_map : view_list)(l, node, depth, value);
}

/* Add the next document to @root, whose children end at @tail. */
static int load_document(struct loader *l, struct yaml *root, struct yaml ***tail)
{
	struct yaml *value;
	int err;

	l->document = &l->file.documents[l->file.document_count];
	if (!yaml_parser_load(&l->parser, l->document))
		return explain_problem(l);
	l->file.document_count++;
	l->newest = 0;
	err = view(l, 0, 1, 0, &value);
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

static int load(struct loader *l)
{
	struct yaml_file *file = &l->file;
	struct yaml *root, **tail;
	int err = 0;

	file->name = strdup(l->name);
	file->documents = calloc(l->documents + 1, sizeof(*file->documents));
	/* With the root, and the alias that breaks the limit. */
	file->views = reallocarray(NULL, l->nodes + YAML_MAX_ALIASED + 2, sizeof(*file->views));
	if (!file->name || !file->documents || !file->views)
		return no_memory(l);
	l->name = file->name;
	file->root = root = &file->views[l->viewed++];
	*root = place(l, (yaml_mark_t){ 0 });
	tail = &root->first;
	while (!err && file->document_count < l->documents)
		err = load_document(l, root, &tail);
	return err;
}

static int parse(struct loader *l, int (*pass)(struct loader *l))
{
	int err;

	if (!yaml_parser_initialize(&l->parser))
		return no_memory(l);
	yaml_parser_set_input_string(&l->parser, (const yaml_char_t *)l->text->data, l->text->len);
	err = pass(l);
	yaml_parser_delete(&l->parser);
	return err;
}

int yaml_read(struct input *in, const struct yaml_options *options, struct yaml_file *out,
	      struct lnd_error *why)
{
	static const struct yaml_options defaults;
	struct yaml_text text;
	struct loader l = {
		.name = input_name(in), .text = &text, .options = options ?: &defaults, .why = why
	};
	int err = yaml_text_read(in, l.options, &text, why);

	if (err)
		return err;
	err = parse(&l, measure) ?: parse(&l, load);
	free(text.data);
	if (err)
		yaml_file_free(&l.file);
	else
		*out = l.file;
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

void yaml_file_free(struct yaml_file *file)
{
	for (size_t i = 0; i < file->document_count; i++)
		yaml_document_delete(&file->documents[i]);
	free(file->documents);
	free(file->views);
	free(file->name);
	*file = (struct yaml_file){ 0 };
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
