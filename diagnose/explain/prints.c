// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/explain/prints.h"

#include <stdlib.h>
#include <string.h>

#define TAIL_CHARS    32
#define FIRST_SLOTS   1024
#define MOST_HARMLESS 500000
#define MOST_OTHERS   1500000

struct prints {
	size_t slots, counts[2]; /* by whether they are harmless */
	uint64_t slot[];
};

uint64_t print_of_words(const struct source_event *item)
{
	const char *text = item->text;
	size_t len = strlen(text);
	uint64_t print = 0, word;

	while (len && (text[len - 1] == ' ' || text[len - 1] == '\t'))
		len--;
	if (!item->is_json && len > TAIL_CHARS) {
		text += len - TAIL_CHARS;
		len = TAIL_CHARS;
	}
	for (; len >= sizeof(word); len -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		print = print_mix(print, word);
	}
	while (len--)
		print = print_mix(print, (unsigned char)text[len]);
	return print;
}

static uint64_t *slot_of(struct prints *set, uint64_t print)
{
	size_t at = print >> 8;

	for (at &= set->slots - 1; set->slot[at] && set->slot[at] != print;)
		at = (at + 1) & (set->slots - 1);
	return &set->slot[at];
}

static bool make_room(struct prints **set)
{
	struct prints *old = *set, *grown;
	size_t slots = old ? 2 * old->slots : FIRST_SLOTS;

	if (old && old->counts[0] + old->counts[1] < old->slots / 2)
		return true;
	grown = calloc(1, sizeof(*grown) + slots * sizeof(*grown->slot));
	if (!grown)
		return false;
	if (old)
		*grown = *old;
	grown->slots = slots;
	for (size_t i = 0; old && i < old->slots; i++)
		if (old->slot[i])
			*slot_of(grown, old->slot[i]) = old->slot[i];
	free(old);
	*set = grown;
	return true;
}

enum tri prints_add(struct prints **set, uint64_t print, bool is_harmless)
{
	uint64_t *slot;

	print |= 1;
	if (!make_room(set) ||
	    (*set)->counts[is_harmless] == (is_harmless ? MOST_HARMLESS : MOST_OTHERS))
		return TRI_UNKNOWN;
	slot = slot_of(*set, print);
	if (*slot)
		return TRI_FALSE;
	(*set)->counts[is_harmless]++;
	*slot = print;
	return TRI_TRUE;
}
