// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Choosing a rehearsal's faults and rails. */
#include "inject/host/fault.h"
#include "inject/rehearse/rehearsal.h"
#include "model/nid.h"
#include "model/snapshot.h"
#include "util/units.h"

#include <errno.h>
#include <string.h>

#define SILENT	   "silent"
#define WORD_CHARS 80

/* Time for traffic to move; and, where the LND is told nothing, for its timeouts to run out. */
#define TOLD_HOLD   (10 * LND_SEC)
#define SILENT_HOLD (30 * LND_SEC)

const char *const end_names[ENDS] = { "client", "server" };

/* Take the next of the words in @list, which have commas between them. */
static bool next_word(const char **list, char word[WORD_CHARS])
{
	size_t len;

	*list += strspn(*list, ", ");
	len = strcspn(*list, ", ");
	snprintf(word, WORD_CHARS, "%.*s", (int)len, *list);
	*list += len;
	return len > 0;
}

static int read_fault(char *word, uint64_t hold, struct rehearsal_fault *fault,
		      struct lnd_error *why)
{
	char *time = strchr(word, '=');
	bool is_told;

	if (time)
		*time++ = 0;
	if (host_fault_find(word, ~HOST_BY_PRELOAD, SILENT, &fault->kind, why) ||
	    (time && parse_duration(time, &hold, why)))
		return -EINVAL;
	if (fault->kind && !host_fault_lasts(fault->kind))
		return time ? lnd_fail(why, -EINVAL, "%s is a single event, and takes no time",
				       word) :
			      0;
	if (time && (hold < LND_MSEC || hold > HOST_FAULT_MAX_NS))
		return lnd_fail(why, -EINVAL, "%s needs a time from 1 ms to 10 minutes", word);
	is_told =
		host_fault_ways(fault->kind) & HOST_BY_MODULE || fault->kind == LND_FAULT_LINK_DOWN;
	fault->hold = hold ?: is_told ? TOLD_HOLD : SILENT_HOLD;
	return 0;
}

int rehearsal_set_faults(struct rehearsal *r, const char *list, uint64_t hold,
			 struct lnd_error *why)
{
	char word[WORD_CHARS];

	for (r->fault_count = 0; next_word(&list, word); r->fault_count++) {
		if (r->fault_count == REHEARSAL_MAX_FAULTS)
			return lnd_fail(why, -EINVAL, "name at most %d faults",
					REHEARSAL_MAX_FAULTS);
		r->faults[r->fault_count] = (struct rehearsal_fault){ 0 };
		if (read_fault(word, hold, &r->faults[r->fault_count], why))
			return -EINVAL;
	}
	return r->fault_count ? 0 : lnd_fail(why, -EINVAL, "name a fault, such as port-err");
}

int rehearsal_check_rails(const char *list, struct lnd_error *why)
{
	char word[WORD_CHARS];
	size_t count = 0;
	lnd_nid_t nid;

	for (; next_word(&list, word); count++)
		if (strcmp(word, end_names[END_CLIENT]) != 0 &&
		    strcmp(word, end_names[END_SERVER]) != 0 && nid_parse(word, &nid, NULL))
			return lnd_fail(why, -EINVAL, "'%s' is not a NID, 'client' or 'server'",
					word);
	return count ? 0 : lnd_fail(why, -EINVAL, "name a rail: a NID, 'client' or 'server'");
}

/* A rehearsal waits for every NI to be well, so one that is not would be put down to a fault. */
static int check_host(const struct rehearsal *r, enum end end, struct lnd_error *why)
{
	const struct host_facts *facts = r->facts[end];
	const char *host = r->hosts[end];

	if (!facts->has_lnet)
		return lnd_fail(why, -EOPNOTSUPP, "%s has not loaded LNet; start it there", host);
	if (!facts->rail_count)
		return lnd_fail(why, -EOPNOTSUPP, "%s shows no NI: %s", host,
				*facts->unread.text ? facts->unread.text : "configure LNet there");
	for (const struct host_rail *ni = facts->rails; ni < facts->rails + facts->rail_count;
	     ni++) {
		if (ni->is_up == TRI_UNKNOWN || !ni->health.known)
			return lnd_fail(
				why, -EOPNOTSUPP,
				"the state of %s on %s is not known; run 'lndtrace doctor' there",
				nid_str(ni->nid).text, host);
		if (ni->is_up == TRI_FALSE || ni->health.value < FULL_HEALTH)
			return lnd_fail(
				why, -ENETDOWN,
				"%s on %s is %s before any fault; 'lndtrace doctor' there says "
				"what to do",
				nid_str(ni->nid).text, host,
				ni->is_up == TRI_FALSE ? "down" : "short of full health");
	}
	return 0;
}

static bool has_net(const struct host_facts *facts, uint32_t net)
{
	for (size_t i = 0; i < facts->rail_count; i++)
		if (nid_net(facts->rails[i].nid) == net)
			return true;
	return false;
}

/* The RDMA rails on a net of the other end's or, if routers lie between the two, all. */
static uint64_t rails_to_other(const struct rehearsal *r, enum end end)
{
	const struct host_facts *facts = r->facts[end];
	uint64_t on_ports = 0, shared = 0;

	for (size_t i = 0; i < facts->rail_count; i++) {
		on_ports |= (uint64_t)(nid_is_o2ib(facts->rails[i].nid) && *facts->rails[i].device)
			    << i;
		shared |= (uint64_t)has_net(r->facts[!end], nid_net(facts->rails[i].nid)) << i;
	}
	return shared ? on_ports & shared : on_ports;
}

static int choose_named(struct rehearsal *r, const char *word, const uint64_t usable[ENDS],
			struct lnd_error *why)
{
	lnd_nid_t nid = 0;

	nid_parse(word, &nid, NULL);
	for (enum end end = 0; end < ENDS; end++) {
		uint64_t named = 0;

		for (size_t i = 0; i < r->facts[end]->rail_count; i++)
			if (r->facts[end]->rails[i].nid == nid || !strcmp(word, end_names[end]))
				named |= 1ULL << i;
		r->chosen[end] |= named & usable[end];
		if (named & usable[end])
			return 0;
		if (named)
			return lnd_fail(why, -EINVAL, "'%s' names no RDMA rail from %s to %s", word,
					r->hosts[end], r->hosts[!end]);
	}
	return lnd_fail(why, -EINVAL,
			"'%s' is no NID of %s or %s; name NIDs, 'client' or 'server', or see the "
			"rails with --print",
			word, r->hosts[END_CLIENT], r->hosts[END_SERVER]);
}

static int choose_rails(struct rehearsal *r, struct lnd_error *why)
{
	const char *list = r->rails;
	char word[WORD_CHARS];
	uint64_t usable[ENDS];

	for (enum end end = 0; end < ENDS; end++) {
		usable[end] = rails_to_other(r, end);
		r->is_spared[end] = !list && __builtin_popcountll(usable[end]) < 2;
		r->chosen[end] = list || r->is_spared[end] ? 0 : usable[end];
	}
	while (list && next_word(&list, word))
		if (choose_named(r, word, usable, why))
			return -EINVAL;
	if (r->chosen[END_CLIENT] | r->chosen[END_SERVER])
		return 0;
	return lnd_fail(
		why, -EOPNOTSUPP,
		"neither %s nor %s has two RDMA rails to the other, so nothing can fail over; "
		"to hit a rail all the same, name it with --rails",
		r->hosts[END_CLIENT], r->hosts[END_SERVER]);
}

static void add_steps(struct rehearsal *r, const struct rehearsal_fault *fault, enum end end)
{
	for (size_t rail = 0; rail < r->facts[end]->rail_count; rail++)
		if (r->chosen[end] >> rail & 1)
			r->steps[r->step_count++] = (struct rehearsal_step){
				end,
				rail,
				{ .sz = sizeof(struct lnd_fault),
				  .kind = fault->kind,
				  .nid = r->facts[end]->rails[rail].nid,
				  .duration_ns = fault->hold },
			};
}

int rehearsal_plan(struct rehearsal *r, struct lnd_error *why)
{
	int err = check_host(r, END_CLIENT, why) ?: check_host(r, END_SERVER, why);

	if (err)
		return err;
	if (r->facts[END_CLIENT]->rails->nid == r->facts[END_SERVER]->rails->nid)
		return lnd_fail(why, -EINVAL, "%s and %s are one node; a rehearsal takes two",
				r->hosts[END_CLIENT], r->hosts[END_SERVER]);
	err = choose_rails(r, why);
	r->step_count = 0;
	for (size_t i = 0; !err && i < r->fault_count; i++)
		for (enum end end = 0; end < ENDS; end++)
			add_steps(r, &r->faults[i], end);
	return err;
}
