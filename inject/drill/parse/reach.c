// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Refusing an expectation that the rest of its drill gives nothing to judge. */
#include "inject/drill/parse/keys.h"
#include "model/nid.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>

static int check_counts(const struct drill *drill, const struct yaml *map,
			const struct drill_expect *expect, struct lnd_error *why)
{
	uint32_t measured = 0;

	if (!drill->traffic_count)
		return yaml_fail(
			map, why,
			"nothing measures these counts: they are of the drill's own "
			"'traffic', and it has none; add some, or judge by 'rail' and 'ni'");
	for (const struct drill_traffic *t = drill->traffic;
	     t < drill->traffic + drill->traffic_count; t++)
		if ((!expect->traffic || expect->traffic == t) && t->start < expect->until &&
		    expect->since < t->stop)
			measured |= t->measures;
	if (!measured && !drill_expect_allows_none(expect, TALLY_SENT))
		return yaml_fail(map, why,
				 "nothing measures these counts: their traffic does not send in "
				 "that time; change 'since' or 'until'");
	for (int i = 0; measured && i < TALLY_COUNTS; i++)
		if ((expect->bounded & ~measured) >> i & 1)
			return yaml_fail(
				map, why,
				"nothing measures '%s': pings do not, nor do lst, files "
				"or GETs from an external node see duplicates; leave it out",
				drill_count_names[i]);
	return 0;
}

/* Whether @host, which is of @node, is the node itself or a member that it has. */
static bool names_a_member(const struct drill_node *node, const char *host)
{
	const char *suffix = host + strlen(node->name);

	return !*suffix || (node->count > 1 && suffix[1] != '0' &&
			    strtoull(suffix + 1, NULL, 10) <= node->count);
}

static int check_host(const struct drill *drill, const struct yaml *map, const char *host,
		      struct lnd_error *why)
{
	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++)
		if (n->ops->is_in_reach && drill_host_is_of(host, n->name) &&
		    names_a_member(n, host))
			return 0;
	return yaml_fail(map, why,
			 "no event can come from %s: name a local or kernel node, or a member "
			 "within its count",
			 host);
}

static int check_fault(const struct drill *drill, const struct yaml *map, const char *name,
		       struct lnd_error *why)
{
	struct guess guess = { .word = name };

	for (size_t i = 0; i < drill->step_count; i++) {
		if (!strcmp(drill->steps[i].name, name))
			return 0;
		guess_offer(&guess, drill->steps[i].name);
	}
	/* A trace also shows the faults that others inject. */
	if (lnd_fault_named(name) && (drill->hosted_count || yaml_get(map, "source")))
		return 0;
	if (lnd_fault_named(name) || !strcmp(name, DRILL_LOSS))
		return yaml_fail(map, why, "no step injects %s, so no event can name it", name);
	return keys_unknown(yaml_get(map, "fault"), "fault", &guess,
			    "'lndtrace run --list' has a drill for each", why);
}

/* It would hold if its event never came, so the event must be able to. */
static int check_absence(const struct drill *drill, const struct yaml *map,
			 const struct drill_expect *expect, struct lnd_error *why)
{
	const struct drill_pattern *pattern = expect->patterns;
	const struct drill_term *host = drill_pattern_term(pattern, LND_FIELD_host);
	const struct drill_term *fault = drill_pattern_term(pattern, LND_FIELD_fault);
	const struct drill_node *owner = drill_pattern_node(drill, pattern);
	const struct drill_term *nid = drill_pattern_term(pattern, LND_FIELD_nid);
	lnd_nid_t value;
	uint32_t member;
	size_t rail;

	if (expect->times.most == UINT64_MAX)
		return yaml_fail(map, why, "any number of events meets this; give 'times' a limit");
	if ((host && check_host(drill, map, host->text, why)) ||
	    (fault && check_fault(drill, map, fault->text, why)))
		return -EINVAL;
	if (host && nid && !drill->unbound && !nid_parse(nid->text, &value, NULL) &&
	    !drill_host_is_of(host->text, drill_node_with(drill, value, &member, &rail)->name))
		return yaml_fail(map, why, "%s is not a NID of %s; name it as the 'peer'",
				 nid->text, host->text);
	if (owner && !owner->ops->is_in_reach && !drill_pattern_term(pattern, LND_FIELD_source))
		return yaml_fail(map, why,
				 "%s is external, and its events are out of this machine's sight; "
				 "name its NID as the 'peer'",
				 owner->name);
	if (owner && (expect->until <= owner->start ||
		      (owner->stop && expect->since > owner->stop + owner->close)))
		return yaml_fail(map, why,
				 "%s does not run in that time, so there is nothing to judge; "
				 "change 'since' or 'until'",
				 owner->name);
	return 0;
}

static int check_nis(const struct drill *drill, const struct yaml *map, lnd_nid_t nid,
		     struct lnd_error *why)
{
	uint32_t member;
	size_t rail;

	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++)
		if (n->ops->look && (!nid || n == drill_node_with(drill, nid, &member, &rail)))
			return 0;
	return yaml_fail(map, why, "%s external or a machine, so there is no NI to look at",
			 nid ? "its node is" : "every node is");
}

int drill_check_reach(const struct drill *drill, const struct yaml *map,
		      const struct drill_expect *expect, struct lnd_error *why)
{
	bool is_absence = drill_expect_is_absence(expect);
	bool is_counts = expect->kind == DRILL_EXPECT_COUNTS;

	/* An event that must come may still do so while the last operations drain. */
	if ((is_absence || is_counts) && expect->since >= drill->duration)
		return yaml_fail(map, why,
				 "'since' is %s, but the drill's duration is %s, so there is "
				 "nothing to judge",
				 duration_str(expect->since).text,
				 duration_str(drill->duration).text);
	if (is_counts)
		return check_counts(drill, map, expect, why);
	if (is_absence)
		return check_absence(drill, map, expect, why);
	return expect->kind == DRILL_EXPECT_NI ? check_nis(drill, map, expect->nid, why) : 0;
}
