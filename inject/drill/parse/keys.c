// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/parse/keys.h"

#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

int keys_blame(const struct yaml *value, struct lnd_error *why)
{
	if (!value->key)
		return yaml_fail(value, why, "%s", why->text);
	return yaml_fail(value, why, "%.64s: %s", value->key, why->text);
}

int keys_unknown(const struct yaml *at, const char *what, const struct guess *guess,
		 const char *hint, struct lnd_error *why)
{
	if (guess->best)
		return yaml_fail(at, why, "unknown %s '%.64s'; did you mean '%s'?", what,
				 guess->word, guess->best);
	return yaml_fail(at, why, "unknown %s '%.64s'; %s", what, guess->word, hint);
}

int keys_require(const struct yaml *map, const char *key, const char *example,
		 struct lnd_error *why)
{
	if (yaml_get(map, key))
		return 0;
	return yaml_fail(map, why, "'%s' is missing here; add something like '%s: %s'", key, key,
			 example);
}

static void add_choice(char *list, size_t size, const char *word)
{
	size_t used = strlen(list);

	snprintf(list + used, size - used, "%s%s", used ? ", " : "use one of ", word);
}

static void store(void *member, size_t size, uint64_t value)
{
	uint32_t narrow = (uint32_t)value;

	memcpy(member, size == sizeof(narrow) ? (void *)&narrow : (void *)&value, size);
}

static int read_word(const struct yaml *value, const char *const *words, uint64_t *index,
		     struct lnd_error *why)
{
	struct guess guess = { .word = value->text };
	char choices[200] = "";

	for (*index = 0; words[*index]; ++*index) {
		if (!*words[*index])
			continue;
		if (!strcasecmp(words[*index], value->text))
			return 0;
		guess_offer(&guess, words[*index]);
		add_choice(choices, sizeof(choices), words[*index]);
	}
	return keys_unknown(value, value->key, &guess, choices, why);
}

static int read_time(const struct yaml *value, const struct key *key, uint64_t *ns,
		     struct lnd_error *why)
{
	uint64_t most = key->most ? key->most : DRILL_MAX_TIME;

	if (parse_duration(value->text, ns, why))
		return keys_blame(value, why);
	if (*ns < key->least)
		return yaml_fail(value, why, "%s must be more than 0", key->name);
	if (*ns > most)
		return yaml_fail(value, why, "%s is %.32s, but the most is %s", key->name,
				 value->text, duration_str(most).text);
	return 0;
}

static int read_text(const struct yaml *value, const struct key *key, char *text,
		     struct lnd_error *why)
{
	size_t len = strlen(value->text);

	while (len && value->text[len - 1] == '\n')
		len--;
	if (len >= key->size)
		return yaml_fail(value, why, "%s has %zu bytes, but the most is %zu", key->name,
				 len, key->size - 1);
	for (size_t i = 0; key->type == KEY_NAME && i < len; i++)
		if (iscntrl((unsigned char)value->text[i]))
			return yaml_fail(value, why, "%s has a control character", key->name);
	memcpy(text, value->text, len);
	text[len] = '\0';
	return 0;
}

int keys_read_nid(const struct yaml *value, lnd_nid_t *nid, struct lnd_error *why)
{
	if (yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	if (lnd_nid_parse(value->text, nid, why))
		return keys_blame(value, why);
	if ((lnd_nid_net(*nid) >> 16) != LND_NET_O2IB)
		return yaml_fail(value, why, "%.64s is not on an o2ib net", value->text);
	return 0;
}

static int read_value(const struct yaml *value, const struct key *key, void *member,
		      struct lnd_error *why)
{
	uint64_t number = 0;
	int err;

	if (key->may_be_empty && value->kind == YAML_EMPTY)
		return 0;
	err = yaml_expect(value, YAML_SCALAR, why);
	if (err)
		return err;
	if (key->type == KEY_TEXT || key->type == KEY_NAME)
		return read_text(value, key, member, why);
	if (key->type == KEY_FLAG)
		return yaml_bool(value, member, why);
	if (key->type == KEY_WORD)
		err = read_word(value, key->words, &number, why);
	else if (key->type == KEY_TIME)
		err = read_time(value, key, &number, why);
	else if (key->type == KEY_NID)
		err = keys_read_nid(value, &number, why);
	else if (parse_number(value->text, key->least, key->most ? key->most : UINT64_MAX, &number,
			      why))
		err = keys_blame(value, why);
	store(member, key->size, number);
	return err;
}

static const struct key *key_named(const struct key *keys, const char *name)
{
	for (; keys->name; keys++)
		if (!strcmp(keys->name, name))
			return keys;
	return NULL;
}

bool keys_have(const struct key *keys, const char *name)
{
	return key_named(keys, name) != NULL;
}

static bool is_one_more(const struct more_keys *more, const char *name)
{
	for (size_t i = 0; more && more->name_at(i); i++)
		if (!strcmp(more->name_at(i), name))
			return true;
	return false;
}

static int refuse_key(const struct yaml *value, const struct key *keys,
		      const struct more_keys *more, struct lnd_error *why)
{
	struct guess guess = { .word = value->key };
	char choices[300] = "";

	for (; keys->name; keys++) {
		guess_offer(&guess, keys->name);
		add_choice(choices, sizeof(choices), keys->name);
	}
	for (size_t i = 0; more && more->name_at(i); i++)
		guess_offer(&guess, more->name_at(i));
	if (more)
		add_choice(choices, sizeof(choices), more->what);
	return keys_unknown(value, "key", &guess, choices, why);
}

int keys_read(const struct yaml *map, const struct key *keys, const struct more_keys *more,
	      void *object, struct lnd_error *why)
{
	int err = map->kind == YAML_EMPTY ? 0 : yaml_expect(map, YAML_MAP, why);

	for (const struct yaml *value = yaml_first(map); !err && value; value = value->next) {
		const struct key *key = key_named(keys, value->key);

		if (key && key->type != KEY_OTHER)
			err = read_value(value, key, (char *)object + key->offset, why);
		else if (!key && !is_one_more(more, value->key))
			err = refuse_key(value, keys, more, why);
	}
	return err;
}

static int parse_trimmed(const char *text, size_t len, unit_parser parse, uint64_t *value,
			 struct lnd_error *why)
{
	char part[64];

	for (; len && *text == ' '; len--)
		text++;
	while (len && text[len - 1] == ' ')
		len--;
	if (len >= sizeof(part))
		return lnd_fail(why, -EINVAL, "'%.32s...' is too long", text);
	memcpy(part, text, len);
	part[len] = '\0';
	return parse(part, value, why);
}

static int parse_range(const char *text, unit_parser parse, struct drill_range *range,
		       struct lnd_error *why)
{
	const char *dots = strstr(text, "..");
	bool compares = *text == '<' || *text == '>';
	bool strict = compares && text[1] != '=';
	const char *last = dots && !compares ? dots + 2 : text + (compares ? 2 - strict : 0);
	uint64_t value = 0;

	if (parse_trimmed(last, strlen(last), parse, &value, why))
		return -EINVAL;
	*range = (struct drill_range){ value, value };
	if (*text == '<')
		*range = (struct drill_range){ 0, value - strict };
	else if (*text == '>')
		*range = (struct drill_range){ value + strict, UINT64_MAX };
	else if (dots && parse_trimmed(text, (size_t)(dots - text), parse, &range->least, why))
		return -EINVAL;
	if (range->least > range->most || (strict && value == (*text == '<' ? 0 : UINT64_MAX)))
		return lnd_fail(why, -EINVAL, "no value is in '%.64s'", text);
	return 0;
}

int keys_read_range(const struct yaml *value, unit_parser parse, struct drill_range *range,
		    struct lnd_error *why)
{
	if (yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	return parse_range(value->text, parse, range, why) ? keys_blame(value, why) : 0;
}
