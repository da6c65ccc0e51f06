// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Where the health lies differs between releases and builds, and counts of credits or references
 * can fall at the same moment. So a word that fell is believed only with the right neighbours.
 */
#include "loader/trace/health.h"

#include "model/nid.h"

#include <string.h>

#define PEER_NID_BEFORE 6  /* words: the NID, then a count of references */
#define NI_FIRST_WORD	40 /* beyond the NI's credits, which pointers follow too */

static bool is_pointer(const struct health_record *record, uint32_t index)
{
	uint64_t value;

	if (index % 2 || index + 2 > HEALTH_WORDS)
		return false;
	memcpy(&value, &record->words[index], sizeof(value));
	return value >> 62 == 3 && value != UINT64_MAX;
}

/* The fatal flag and a priority follow, then pointers to its interface's name and namespace. */
static bool is_ni_health(const struct health_record *record, uint32_t index)
{
	uint32_t name = (index + 4) & ~1U;

	return index >= NI_FIRST_WORD && is_pointer(record, name) && is_pointer(record, name + 2) &&
	       record->words[index + 1] <= 1;
}

/* A peer NI on a net that this node lacks has NULL there. */
static bool is_net_pointer(const struct health_record *record, uint32_t index)
{
	return is_pointer(record, index) ||
	       (index % 2 == 0 && !record->words[index] && !record->words[index + 1]);
}

/* A pointer to its net comes before its NID. Returns 0 if @index is not a peer NI's health. */
static lnd_nid_t peer_with_health(const struct health_record *record, uint32_t index)
{
	struct nid_bytes bytes;
	lnd_nid_t nid;

	if (index < PEER_NID_BEFORE + 2 || !is_net_pointer(record, index - PEER_NID_BEFORE - 2))
		return 0;
	memcpy(&bytes, &record->words[index - PEER_NID_BEFORE], sizeof(bytes));
	/* Only a NID of a known type can be read back from its text. */
	if (nid_from_bytes(&bytes, &nid, NULL) || nid_parse(nid_str(nid).text, &nid, NULL))
		return 0;
	return nid;
}

/* Returns false if the word at @index is no health. */
static bool describe(struct nis *nis, const struct health_record *record, uint32_t index,
		     struct lnd_event *ev)
{
	if (record->head.hook == HOOK_LOCAL_FAILURE) {
		if (!is_ni_health(record, index) || !nis_describe(nis, record->words, ev))
			return false;
	} else {
		lnd_nid_t peer = peer_with_health(record, index);

		if (!peer)
			return false;
		LND_EVENT_SET(ev, peer, peer);
	}
	LND_EVENT_SET(ev, health, record->words[index]);
	return true;
}

void health_take(struct nis *nis, const struct health_record *record)
{
	bool local = record->head.hook == HOOK_LOCAL_FAILURE;
	bool was_full = false;
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_HEALTH);
	LND_EVENT_SET_TEXT(&ev, cause, local ? "local-failure" : "remote-failure");
	for (uint32_t i = 0; i < HEALTH_WORDS; i++) {
		if (record->fell_from[i] && describe(nis, record, i, &ev))
			return emit(nis->out, &ev, record->head.time);
		was_full = was_full || record->fell_from[i] == HEALTH_MOST;
	}
	if (!was_full)
		return;
	LND_EVENT_SET_TEXT(&ev, detail, "it fell, but whose it is and how far could not be read");
	emit(nis->out, &ev, record->head.time);
}
