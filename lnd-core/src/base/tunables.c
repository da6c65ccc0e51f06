// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tunables.h"

#include "common.h"
#include "opts.h"

#include <lnd/tunables.h>
#include <stdlib.h>
#include <string.h>

#define TUNABLE_ROW(name, initial, least, most, meaning) \
	{ #name, meaning, initial, least, most, offsetof(struct lnd_tunables, name) },
static const struct lnd_tunable_info table[] = { LND_TUNABLES(TUNABLE_ROW) };

#define TUNABLE_DEFAULT(name, initial, ...) .name = (initial),
static const struct lnd_tunables defaults = { .sz = sizeof(defaults),
					      LND_TUNABLES(TUNABLE_DEFAULT) };

const struct lnd_tunable_info *lnd_tunable_at(size_t index)
{
	return index < COUNT(table) ? &table[index] : NULL;
}

void lnd_tunables_init(struct lnd_tunables *tunables, size_t sz)
{
	tunables->sz = sz;
	opts_write(tunables, &defaults, sizeof(defaults));
}

int tunables_read(struct lnd_tunables *out, const struct lnd_tunables *given, struct lnd_error *why)
{
	int err = opts_read(out, sizeof(*out), given, why);
	size_t known = given ? MIN(given->sz, sizeof(*out)) : 0;

	if (err)
		return err;
	memcpy((char *)out + known, (const char *)&defaults + known, sizeof(*out) - known);
	out->sz = sizeof(*out);
	return 0;
}

static bool parse_word(const struct lnd_tunable_info *info, const char *text, long long *value)
{
	static const char *const switches[] = { "false", "true", "no", "yes", "off",
						"on",	 "n",	 "y",  NULL };
	static const char *const races[] = { "accept", "kernel", NULL };
	const char *const *words = strcmp(info->name, "race") ? switches : races;

	for (int i = 0; info->most == 1 && words[i]; i++) {
		*value = i % 2;
		if (!strcasecmp(text, words[i]))
			return true;
	}
	return false;
}

static int check_range(const char *name, long long value, int32_t least, int32_t most,
		       const char *reason, struct lnd_error *why)
{
	if (value >= least && value <= most)
		return 0;
	return lnd_fail(why, -ERANGE, "%s is %lld, but must be from %d to %d%s", name, value, least,
			most, reason);
}

int lnd_tunables_set(struct lnd_tunables *tunables, const char *name, const char *text,
		     struct lnd_error *why)
{
	const struct lnd_tunable_info *info = table;
	char *end;
	long long value = strtoll(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	while (info < table + COUNT(table) && strcmp(info->name, name) != 0)
		info++;
	if (info == table + COUNT(table) || info->offset + sizeof(int32_t) > tunables->sz)
		return lnd_fail(why, -ENOENT, "there is no tunable '%.64s'", name);
	if ((end == text || *end) && !parse_word(info, text, &value))
		return lnd_fail(why, -ERANGE, "%s is '%.64s', but must be %sa number from %d to %d",
				name, text, strcmp(name, "race") ? "" : "accept, kernel or ",
				info->least, info->most);
	if (check_range(name, value, info->least, info->most, "", why))
		return -ERANGE;
	*(int32_t *)((char *)tunables + info->offset) = (int32_t)value;
	return 0;
}

int lnd_tunables_check(const struct lnd_tunables *tunables, struct lnd_error *why)
{
	struct lnd_tunables t;
	int err = tunables_read(&t, tunables, why);

	for (const struct lnd_tunable_info *info = table; !err && info < table + COUNT(table);
	     info++)
		err = check_range(info->name, *(int32_t *)((char *)&t + info->offset), info->least,
				  info->most, "", why);
	if (!err)
		err = check_range("peer_credits", t.peer_credits, 8, MIN(t.credits, 255),
				  ", since it cannot exceed credits", why);
	if (!err && t.peer_credits_hiw)
		err = check_range("peer_credits_hiw", t.peer_credits_hiw, t.peer_credits / 2,
				  t.peer_credits - 1, ": half of peer_credits to one below it",
				  why);
	if (!err && t.concurrent_sends)
		err = check_range("concurrent_sends", t.concurrent_sends, t.peer_credits / 2,
				  t.peer_credits * 2, ": half of peer_credits to double", why);
	if (!err)
		err = check_range("lnet_retry_count", t.lnet_retry_count, 0,
				  t.lnet_transaction_timeout,
				  ", since it cannot exceed lnet_transaction_timeout", why);
	return err;
}
