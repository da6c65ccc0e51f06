// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/filter.h"

#include "model/nid.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define LONGEST_ITEM 80

#define KIND_FITS(number, ...) &&(number) < FILTER_MAX_KINDS
_Static_assert(true LND_EVENT_KINDS(KIND_FITS), "every kind has its place in a filter");

/* Copy the first item of *@list, and step past it. False when there are no more. */
static bool next_item(const char **list, char item[LONGEST_ITEM])
{
	size_t len;

	if (!*list)
		return false;
	*list += strspn(*list, " ");
	len = strcspn(*list, ",");
	snprintf(item, LONGEST_ITEM, "%.*s", (int)len, *list);
	*list = (*list)[len] ? *list + len + 1 : NULL;
	return true;
}

static int mark_kind(bool *marks, const char *pattern, struct lnd_error *why)
{
	struct guess guess = { .word = pattern };
	const struct lnd_kind_info *kind;
	bool found = false;

	for (size_t i = 0; (kind = lnd_kind_at(i)); i++) {
		guess_offer(&guess, kind->name);
		if (!fnmatch(pattern, kind->name, FNM_CASEFOLD))
			found = marks[kind->kind] = true;
	}
	if (found)
		return 0;
	if (guess.best)
		return lnd_fail(why, -EINVAL, "there is no event '%s'; did you mean '%s'?", pattern,
				guess.best);
	return lnd_fail(why, -EINVAL,
			"there is no event '%s'; 'lndtrace show --list-events' names them",
			pattern);
}

static int mark_kinds(bool *marks, const char *list, struct lnd_error *why)
{
	char pattern[LONGEST_ITEM];

	while (next_item(&list, pattern))
		if (mark_kind(marks, pattern, why))
			return -EINVAL;
	return 0;
}

int filter_add_kinds(struct event_filter *filter, const char *list, struct lnd_error *why)
{
	filter->names_kinds = true;
	return mark_kinds(filter->wanted, list, why);
}

int filter_exclude_kinds(struct event_filter *filter, const char *list, struct lnd_error *why)
{
	return mark_kinds(filter->excluded, list, why);
}

static int read_device(const char *item, struct filter_device *device, struct lnd_error *why)
{
	size_t len = strcspn(item, ":/");
	uint64_t port = 0;

	if (!len || len >= sizeof(device->name) ||
	    (item[len] && parse_number(item + len + 1, 1, UINT32_MAX, &port, NULL)))
		return lnd_fail(why, -EINVAL,
				"'%s' is not a device; write it as in mlx5_0, mlx5_0:1 or ib0",
				item);
	snprintf(device->name, sizeof(device->name), "%.*s", (int)len, item);
	device->port = (uint32_t)port;
	return 0;
}

int filter_add_devices(struct event_filter *filter, const char *list, struct lnd_error *why)
{
	char item[LONGEST_ITEM];

	while (next_item(&list, item)) {
		if (filter->device_count == FILTER_MAX_DEVICES)
			return lnd_fail(why, -EINVAL, "name at most %d devices",
					FILTER_MAX_DEVICES);
		if (read_device(item, &filter->devices[filter->device_count], why))
			return -EINVAL;
		filter->device_count++;
	}
	return 0;
}

static bool tells_of_a_gap(enum lnd_event_kind kind)
{
	return kind == LND_EV_LOST || kind == LND_EV_BLIND;
}

bool filter_passes_kind(const struct event_filter *filter, enum lnd_event_kind kind)
{
	if ((size_t)kind >= FILTER_MAX_KINDS)
		return !filter->names_kinds;
	return !filter->excluded[kind] &&
	       (!filter->names_kinds || filter->wanted[kind] || tells_of_a_gap(kind));
}

/* An event without a port, such as device-fatal, concerns every port. */
static bool is_on_device(const struct filter_device *device, const struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, netdev) && !strcmp(ev->netdev, device->name))
		return true;
	return LND_EVENT_HAS(ev, device) && !strcmp(ev->device, device->name) &&
	       (!device->port || !LND_EVENT_HAS(ev, port) || ev->port == device->port);
}

static bool passes_devices(const struct event_filter *filter, const struct lnd_event *ev)
{
	for (size_t i = 0; i < filter->device_count; i++)
		if (is_on_device(&filter->devices[i], ev))
			return true;
	return !filter->device_count;
}

size_t event_local_nids(const struct lnd_event *ev, lnd_nid_t nids[EVENT_MAX_NIDS])
{
	const char *list = LND_EVENT_HAS(ev, nids) ? ev->nids : NULL;
	char item[LONGEST_ITEM];
	size_t count = 0;

	if (LND_EVENT_HAS(ev, nid))
		nids[count++] = ev->nid;
	while (count < EVENT_MAX_NIDS && next_item(&list, item))
		if (!nid_parse(item, &nids[count], NULL) && (!count || nids[count] != nids[0]))
			count++;
	return count;
}

static bool passes_nids(const struct nidset *set, const struct lnd_event *ev)
{
	lnd_nid_t local[EVENT_MAX_NIDS];

	if (!set->count)
		return true;
	for (size_t i = event_local_nids(ev, local); i--;)
		if (nidset_has(set, local[i]))
			return true;
	return (LND_EVENT_HAS(ev, peer) && nidset_has(set, ev->peer)) ||
	       (LND_EVENT_HAS(ev, to_nid) && nidset_has(set, ev->to_nid)) ||
	       (LND_EVENT_HAS(ev, to_peer) && nidset_has(set, ev->to_peer));
}

bool filter_passes_place(const struct event_filter *filter, const struct lnd_event *ev)
{
	return passes_devices(filter, ev) && passes_nids(&filter->nids, ev);
}

bool filter_passes(const struct event_filter *filter, const struct lnd_event *ev)
{
	if (!filter_passes_kind(filter, ev->kind))
		return false;
	return tells_of_a_gap(ev->kind) || filter_passes_place(filter, ev);
}

void filter_free(struct event_filter *filter)
{
	nidset_free(&filter->nids);
}
