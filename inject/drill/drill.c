// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Questions about a drill that both its parser and its runner ask. */
#include "inject/drill/drill.h"

#include "model/event.h"
#include "model/nid.h"

#include <stdio.h>
#include <stdlib.h>

const struct drill_node *drill_node_with(const struct drill *drill, lnd_nid_t nid, uint32_t *member,
					 size_t *rail)
{
	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++) {
		for (size_t i = 0; i < n->nid_count; i++) {
			uint64_t index = n->host_nids ? 0 : nid - n->nids[i];

			while (n->host_nids && index < n->count && n->host_nids[index][i] != nid)
				index++;
			if (index >= n->count)
				continue;
			*member = (uint32_t)index;
			*rail = i;
			return n;
		}
	}
	return NULL;
}

const struct drill_term *drill_pattern_term(const struct drill_pattern *pattern,
					    enum lnd_field field)
{
	for (size_t i = 0; i < pattern->term_count; i++)
		if (pattern->terms[i].field == field)
			return &pattern->terms[i];
	return NULL;
}

const struct drill_node *drill_pattern_node(const struct drill *drill,
					    const struct drill_pattern *pattern)
{
	const struct drill_term *nid_term = drill_pattern_term(pattern, LND_FIELD_nid);
	const struct drill_term *host = drill_pattern_term(pattern, LND_FIELD_host);
	uint32_t member;
	lnd_nid_t nid;
	size_t rail;

	if (nid_term && !nid_parse(nid_term->text, &nid, NULL))
		return drill_node_with(drill, nid, &member, &rail);
	for (size_t i = 0; host && i < drill->node_count; i++)
		if (drill_host_is_of(host->text, drill->nodes[i].name))
			return &drill->nodes[i];
	return NULL;
}

/* Leaves the event's value in @text. */
static bool term_matches(const struct drill_term *term, const struct lnd_event *ev,
			 char text[LND_FIELD_CHARS])
{
	if (event_format(ev, term->field, text) < 0) {
		snprintf(text, LND_FIELD_CHARS, "absent");
		return lnd_field_at(term->field)->type == LND_TYPE_FLAG &&
		       !strcmp(term->text, "false");
	}
	if (term->numeric)
		return range_has(term->range, strtoull(text, NULL, 10));
	if (term->field == LND_FIELD_host)
		return drill_host_is_of(text, term->text);
	return !strcmp(text, term->text);
}

size_t drill_pattern_misses(const struct drill_pattern *pattern, const struct lnd_event *ev,
			    char *said, size_t size)
{
	char text[LND_FIELD_CHARS];
	size_t misses = 0;

	*said = '\0';
	for (size_t i = 0; i < pattern->term_count; i++) {
		size_t used = strlen(said);

		if (!term_matches(&pattern->terms[i], ev, text))
			snprintf(said + used, size - used, "%s%s: %.72s", misses++ ? ", " : "",
				 lnd_field_at(pattern->terms[i].field)->key, text);
	}
	return misses;
}
