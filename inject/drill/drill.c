// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Questions about a drill that both its parser and its runner ask. */
#include "inject/drill/drill.h"

#include "model/nid.h"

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
