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

int import_number(const struct import *im, const struct yaml *value, int32_t *out)
{
	static const char *const flags[] = { "map_on_demand", "fmr_cache", "discovery",
					     "drop_asym_route", NULL };
	bool is_flag = import_key_is_in(value->key, flags), flag;
	char *end;
	long number = strtol(value->text, &end, strncasecmp(value->text, "0x", 2) ? 10 : 16);

	/* lnetctl prints some negative numbers unsigned. */
	if (end != value->text && !*end && number >= INT32_MIN && number <= UINT32_MAX)
		*out = (int32_t)number;
	else if (is_flag && !yaml_bool(value, &flag, NULL))
		*out = flag;
	else
		return yaml_fail(value, im->why, "%s must be a whole number%s, not '%.40s'",
				 value->key, is_flag ? ", true or false" : "", value->text);
	return 0;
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
