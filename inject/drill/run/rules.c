// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The rules that hold in every run, and those of them that need a look inside the nodes. */
#include "inject/drill/runner.h"
#include "util/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* An answer goes once its initiator says so, or else once no resend can come: after 300 s. */
#define TOLD_WITHIN   LND_SEC
#define UNTOLD_WITHIN (310 * LND_SEC)

static const struct {
	const char *kind, *wanted;
} rules[RULES] = {
	[RULE_HOST] = { "host", "every host and its load last to the end" },
	[RULE_SETTLE] = { "settle", "recovery is full before the drill goes on" },
	[RULE_VIOLATION] = { "violation", "the transport's rules are kept, and nothing leaks" },
	[RULE_AUDIT] = { "audit", "credits, descriptors and keys add up" },
	[RULE_FLAWS + FLAW_COMPLETION] = { "completion",
					   "every operation completes once, and truthfully" },
	[RULE_FLAWS + FLAW_AGREEMENT] = { "agreement",
					  "an operation's two ends agree on what became of it" },
	[RULE_FLAWS + FLAW_CORRUPT] = { "corrupt", "every payload arrives intact" },
	[RULE_FLAWS + FLAW_DUPLICATED] = { "duplicated", "no operation takes effect twice" },
	[RULE_FLAWS +
		FLAW_LATE_WRITE] = { "late-write", "nothing writes to a buffer after its return" },
	[RULE_FLAWS + FLAW_LOST] = { "lost", "what is acknowledged has arrived" },
	[RULE_STUCK] = { "stuck", "nodes fall quiet once traffic and faults are over" },
	[RULE_CREDITS] = { "credits", "idle connections have all their credits" },
	[RULE_CHARGED] = { "charged", "nothing stays charged to a peer that is done or gone" },
};

void rule_break(struct run *run, enum rule rule, const char *format, ...)
{
	struct drill_check *check = &run->broken[rule];
	va_list args;

	if (check->kind)
		return;
	check->verdict = DRILL_MISSED;
	check->kind = rules[rule].kind;
	check->wanted = rules[rule].wanted;
	va_start(args, format);
	vsnprintf(check->seen, sizeof(check->seen), format, args);
	va_end(args);
	check_say(check, ", at %s", duration_str(script_time(run, run_now(run))).text);
}

void rules_audit(struct run *run)
{
	struct lnd_error why;

	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (run->members[i].party.node && lnd_node_audit(run->members[i].party.node, &why))
			rule_break(run, RULE_AUDIT, "%s: %s", run->members[i].party.name, why.text);
}

/* One end of a connection. Its key is the same at both ends. */
struct end {
	lnd_nid_t low, high;
	bool is_low;
	int64_t missing; /* credits neither held nor owed here; the two ends' sum to 0 */
	uint32_t missing_reserved;
};

struct census {
	struct end *ends;
	size_t count, room;
};

static void note_end(void *ctx, const struct lnd_conn_info *conn)
{
	struct census *census = ctx;
	bool is_low = conn->nid < conn->peer;

	if (census->count == census->room)
		return;
	census->ends[census->count++] = (struct end){
		.low = is_low ? conn->nid : conn->peer,
		.high = is_low ? conn->peer : conn->nid,
		.is_low = is_low,
		.missing = (int64_t)conn->queue_depth - conn->credits - conn->owed,
		.missing_reserved = conn->queue_depth - conn->reserved,
	};
}

static int compare_ends(const void *left, const void *right)
{
	const struct end *a = left;
	const struct end *b = right;

	if (a->low != b->low)
		return a->low < b->low ? -1 : 1;
	return (a->high > b->high) - (a->high < b->high);
}

/* A pair of NIDs with a connection that only one end knows of cannot be summed. */
static bool pairs_balance(struct census *census, struct lnd_error *why)
{
	const struct end *last = census->ends + census->count;

	qsort(census->ends, census->count, sizeof(*census->ends), compare_ends);
	for (const struct end *first = census->ends, *end = first; first < last; first = end) {
		int64_t missing = 0;
		int64_t reserved = 0;
		int unpaired = 0;

		for (; end < last && !compare_ends(first, end); end++) {
			missing += end->missing;
			reserved += end->missing_reserved;
			unpaired += end->is_low ? 1 : -1;
		}
		if (!unpaired && (missing || reserved))
			return !lnd_fail(
				why, -1, "%s and %s lack %lld credits and %lld reserved credits",
				lnd_nid_str(first->low).text, lnd_nid_str(first->high).text,
				(long long)missing, (long long)reserved);
	}
	return true;
}

/* Returns the rule that a look now would find broken, or RULES. */
static enum rule find_unrest(struct run *run, struct lnd_error *why)
{
	struct lnd_node_info info = { .sz = sizeof(info) };
	struct member *last = run->members + run->drill->member_count;
	struct census census = { 0 };
	bool balanced;

	for (struct member *member = run->members; member < last; member++) {
		if (!member->party.node)
			continue;
		lnd_node_inspect(member->party.node, &info);
		census.room += info.conns;
		if (!info.ops && !info.incoming)
			continue;
		lnd_fail(why, 0, "%s still has %llu operations of its own and %llu of its peers",
			 member->party.name, (unsigned long long)info.ops,
			 (unsigned long long)info.incoming);
		return RULE_STUCK;
	}
	census.ends = run_alloc(run, census.room, sizeof(*census.ends));
	if (!census.ends)
		return RULES;
	for (struct member *member = run->members; member < last; member++)
		if (member->party.node)
			lnd_conns_inspect(member->party.node, note_end, &census);
	balanced = pairs_balance(&census, why);
	free(census.ends);
	return balanced ? RULES : RULE_CREDITS;
}

/* Long enough for any of the nodes' own deadlines to pass, and what it starts to end. */
static uint64_t patience(const struct drill *drill)
{
	uint64_t most = 0;

	for (size_t i = 0; i < drill->node_count; i++) {
		const struct lnd_tunables *t = &drill->nodes[i].tunables;
		uint64_t seconds = 3ULL * t->lnet_transaction_timeout + t->timeout + t->keepalive;

		most = seconds > most ? seconds : most;
	}
	return most * LND_SEC;
}

static enum rule find_charge(struct run *run, struct lnd_error *why)
{
	struct lnd_node_info info = { .sz = sizeof(info) };

	for (uint32_t i = 0; i < run->drill->member_count; i++) {
		if (!run->members[i].party.node)
			continue;
		lnd_node_inspect(run->members[i].party.node, &info);
		if (!info.answer_bytes)
			continue;
		lnd_fail(why, 0, "%s still keeps %llu bytes of answers", run->members[i].party.name,
			 (unsigned long long)info.answer_bytes);
		return RULE_CHARGED;
	}
	return RULES;
}

static bool was_undisturbed(const struct run *run)
{
	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (run->members[i].has_left && !run->members[i].has_closed)
			return false;
	return !run->struck && !run->result->counts[TALLY_FAILED];
}

static enum rule find_session_of_departed(struct run *run, struct lnd_error *why)
{
	struct lnd_node_info info = { .sz = sizeof(info) };
	uint64_t pairs = workload_pairs(run);
	uint64_t sessions = 0;

	for (uint32_t i = 0; i < run->drill->member_count; i++) {
		if (!run->members[i].party.node)
			continue;
		lnd_node_inspect(run->members[i].party.node, &info);
		sessions += info.sessions;
	}
	if (sessions <= pairs)
		return RULES;
	lnd_fail(why, 0, "targets remember %llu initiators, but only %llu have not closed",
		 (unsigned long long)sessions, (unsigned long long)pairs);
	return RULE_CHARGED;
}

/* Wait until @find finds nothing, and break the rule that it names if that takes too long. */
static void await_rest(struct run *run, enum rule (*find)(struct run *, struct lnd_error *),
		       uint64_t limit)
{
	uint64_t deadline = run_now(run) + limit;
	struct lnd_error why;
	enum rule rule;

	for (uint64_t wait = LND_MSEC; (rule = find(run, &why)) != RULES; wait += wait / 2) {
		if (run_now(run) >= deadline || run->broken[RULE_VIOLATION].kind) {
			rule_break(run, rule, "%s", why.text);
			return;
		}
		if (run_is_stopped(run))
			return;
		run->fabric->advance(run, MIN(run_now(run) + wait, deadline));
	}
}

/* A target must remember an initiator that has closed, if a request of its may still come. */
static bool may_have_stragglers(const struct run *run)
{
	for (size_t i = 0; i < run->drill->node_count; i++)
		if (run->drill->nodes[i].route_count)
			return true;
	return run->result->counts[TALLY_RESENT];
}

void rules_check_at_rest(struct run *run)
{
	await_rest(run, find_unrest, patience(run->drill));
	await_rest(run, find_charge, was_undisturbed(run) ? TOLD_WITHIN : UNTOLD_WITHIN);
	if (was_undisturbed(run) && !may_have_stragglers(run))
		await_rest(run, find_session_of_departed, TOLD_WITHIN);
}
