// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/import.h"

#include "util/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool import_key_is_in(const char *key, const char *const *keys)
{
	while (*keys && strcmp(key, *keys) != 0)
		keys++;
	return *keys;
}

struct place import_place(const struct import *im, const struct yaml *value)
{
	const struct lnetctl_file *file = im->file;
	bool is_mapped = value->line && value->line <= file->line_count;

	return (struct place){ file->name, is_mapped ? file->lines[value->line - 1] : value->line };
}

/* In @value, what it holds, and all that follows it in its parent. */
static const struct yaml *search(const struct yaml *value, const char *key)
{
	for (; value; value = value->next) {
		const struct yaml *found =
			value->key && !strcmp(value->key, key) ? value : search(value->first, key);

		if (found)
			return found;
	}
	return NULL;
}

const struct yaml *import_find(const struct import *im, const struct yaml *entry, const char *key)
{
	const struct yaml *found = import_is_old(im) ? search(entry, key) : yaml_get(entry, key);

	if (found && entry->next && !entry->key && found->line >= entry->next->line &&
	    entry->line < entry->next->line)
		config_note(
			im->config, SEVERITY_WARNING, "borrowed", import_place(im, entry),
			"this entry has no '%s', so before 2.16 lnetctl takes that of a later one, on line %u",
			key, import_place(im, found).line);
	return found;
}

int import_fail(struct import *im, const struct yaml *at, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	im->stopped |= !import_is_old(im);
	config_note(im->config, SEVERITY_ERROR, "import-fails", import_place(im, at),
		    "'lnetctl import' %s here: %s", im->stopped ? "stops" : "fails", text);
	return 0;
}

static bool parse_whole(const char *text, int base, int32_t *out)
{
	char *end;
	long number = strtol(text, &end, base);

	/* lnetctl prints some negative numbers unsigned. */
	if (end == text || *end || number < INT32_MIN || number > UINT32_MAX)
		return false;
	*out = (int32_t)number;
	return true;
}

/* Its old parser knows "true", and decimals with at most one leading 0. All else is 0 to it. */
static bool old_parser_reads(const char *text)
{
	const char *digits = text + (*text == '-');

	return !strcmp(text, "true") ||
	       (!digits[strspn(digits, "0123456789")] && strncmp(digits, "00", 2) != 0);
}

bool import_parse_number(const struct import *im, const struct yaml *value, int32_t *out)
{
	const char *text = value->text;
	bool is_new = !im->file->is_listing && !import_is_old(im), flag;
	bool is_hex = !strncasecmp(text, "0x", 2);

	if (!parse_whole(text, is_new || is_hex ? 0 : 10, out)) {
		if (yaml_bool(value, &flag, NULL))
			return false;
		*out = flag;
	}
	if (import_is_old(im) && *out && !old_parser_reads(text)) {
		config_note(im->config, SEVERITY_WARNING, "no-effect", import_place(im, value),
			    "%s is read as 0: before 2.16 lnetctl does not know '%.40s'; write %d",
			    value->key, text, *out);
		*out = 0;
	} else if (is_new && *text == '0' && !is_hex && *out > 7) {
		config_note(im->config, SEVERITY_WARNING, "octal", import_place(im, value),
			    "%s: %.40s means %d: a leading 0 makes it octal", value->key, text,
			    *out);
	}
	return true;
}

int import_number(const struct import *im, const struct yaml *value, int32_t *out)
{
	if (import_parse_number(im, value, out))
		return 0;
	return yaml_fail(value, im->why, "%s must be a whole number, not '%.40s'", value->key,
			 value->text);
}

bool import_refuses_number(struct import *im, const struct yaml *value, bool by_kernel)
{
	const char *text = value->text;
	int32_t number;
	bool is_whole = parse_whole(text, 0, &number);

	if (im->file->is_listing || import_is_old(im) ||
	    (by_kernel ? !is_whole || !text[strspn(text, "-0123456789")] : is_whole))
		return false;
	import_fail(im, value, "%s must be a decimal number, not '%.40s'", value->key, text);
	return true;
}

void import_note_unknown(const struct import *im, const struct yaml *value, const char *const *keys,
			 enum module module)
{
	struct guess guess = { .word = value->key };
	const char *exact = NULL;

	while (keys && *keys)
		guess_offer(&guess, *keys++);
	for (const struct param *param = config_params; param->name; param++) {
		if (param->module != module)
			continue;
		if (param->yaml_key)
			guess_offer(&guess, param->yaml_key);
		if (!strcmp(param->name, value->key))
			exact = param->yaml_key ? param->yaml_key : "";
	}
	if (exact && !*exact)
		config_note(im->config, SEVERITY_WARNING, "unknown-option", import_place(im, value),
			    "%s has no effect here: it is an option of the %s module only",
			    value->key, module_names[module]);
	else if (exact || guess.best)
		config_note(im->config, SEVERITY_WARNING, "unknown-option", import_place(im, value),
			    "lnetctl has no key '%.64s', so it has no effect; did you mean %s?",
			    value->key, exact ? exact : guess.best);
	else
		config_note(im->config, SEVERITY_WARNING, "unknown-option", import_place(im, value),
			    "lnetctl has no key '%.64s' here, so it has no effect", value->key);
}

void import_note_empty(const struct import *im, const struct yaml *value)
{
	config_note(im->config, SEVERITY_WARNING, "no-effect", import_place(im, value),
		    "%s has no value, and is taken as left out; give it one, or delete the line",
		    value->key);
}

int import_refuse_repeat(const struct import *im, const struct yaml *map, const struct yaml *value)
{
	const struct yaml *first = yaml_get(map, value->key);

	if (map->count > PARAM_ROWS)
		return yaml_fail(value, im->why, "'%s' holds its keys many times over", map->key);
	if (first == value || !*first->text || !*value->text || !strcmp(first->text, value->text))
		return 0;
	return yaml_fail(value, im->why, "'%s' is given twice, here and on line %u; keep one",
			 value->key, first->line);
}
