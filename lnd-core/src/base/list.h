/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Intrusive circular lists. An entry on no list points to itself. */
#ifndef CORE_LIST_H
#define CORE_LIST_H

#include "common.h"

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_insert_after(struct list *place, struct list *entry)
{
	struct list *next = place->next;

	entry->prev = place;
	entry->next = next;
	next->prev = entry;
	place->next = entry;
}

static inline void list_append(struct list *list, struct list *entry)
{
	struct list *last = list->prev;

	entry->prev = last;
	entry->next = list;
	last->next = entry;
	list->prev = entry;
}

/* For an entry that is freed or put on another list next. */
static inline void list_unlink(struct list *entry)
{
	struct list *next = entry->next;
	struct list *prev = entry->prev;

	prev->next = next;
	next->prev = prev;
}

static inline void list_remove(struct list *entry)
{
	list_unlink(entry);
	list_init(entry);
}

static inline void list_move(struct list *list, struct list *entry)
{
	list_unlink(entry);
	list_append(list, entry);
}

/* Append @entry unless it is on a list. */
static inline void list_join(struct list *list, struct list *entry)
{
	if (list_empty(entry))
		list_append(list, entry);
}

/* Take the first entry off a list that has one. */
static inline struct list *list_shift(struct list *list)
{
	struct list *entry = list->next;

	list->next = entry->next;
	entry->next->prev = list;
	list_init(entry);
	return entry;
}

/* Move every entry of @from to the end of @list. */
static inline void list_splice(struct list *list, struct list *from)
{
	if (list_empty(from))
		return;
	from->next->prev = list->prev;
	list->prev->next = from->next;
	from->prev->next = list;
	list->prev = from->prev;
	list_init(from);
}

#define list_first(list, type, member) OWNER((list)->next, type, member)
#define list_pop(list, type, member)   OWNER(list_shift(list), type, member)

/* Declares @item. The body may remove it, but no other entry. */
#define list_each(item, head, type, member)                                                \
	for (type * item, *item##_at = (void *)(head)->next;                               \
	     (struct list *)item##_at != (head) && (item = OWNER(item##_at, type, member), \
						   item##_at = (void *)item->member.next, true);)

#endif
