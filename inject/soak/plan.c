// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/soak/plan.h"

#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>

const char *plan_node_name(unsigned int node)
{
	static const char *const names[] = { "a", "b", "c", "d", "r", "s" };

	return names[node];
}

lnd_nid_t plan_nid(const struct plan *plan, unsigned int node, unsigned int rail)
{
	/* The three blocks that are set aside for documentation. */
	static const uint32_t subnets[] = { 0xc0000200, 0xc6336400, 0xcb007100 };

	bool is_router = node >= PLAN_FIRST_ROUTER;
	uint32_t net = plan->one_net ? 0 : rail;

	if (plan->routers)
		net = is_router ? rail : node > 0;
	/* A crowd's addresses follow its node's. */
	return lnd_nid_make(LND_NET_O2IB << 16 | net,
			    subnets[rail % ARRAY_SIZE(subnets)] + node + (is_router ? 200 : 1));
}

bool plan_can_connect(const struct lnd_tunables *a, const struct lnd_tunables *b)
{
	struct lnd_limits first, second;
	struct lnd_handshake there, back;

	lnd_limits_of(a, &first);
	lnd_limits_of(b, &second);
	lnd_negotiate(&first, &second, &there);
	lnd_negotiate(&second, &first, &back);
	return there.connects && back.connects;
}

/* Exactly, which duration_str() is not. */
static void print_time(FILE *out, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; ns % 1000 == 0 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	fprintf(out, "%" PRIu64 "%s", ns, units[unit]);
}

static void print_routes(FILE *out, const struct plan *plan, unsigned int node, uint64_t priority)
{
	for (unsigned int i = 0; i < plan->routers; i++)
		fprintf(out, "%s%s %s:%" PRIu64, i ? "; " : "\"", node ? "o2ib" : "o2ib1",
			lnd_nid_str(plan_nid(plan, PLAN_FIRST_ROUTER + i, node > 0)).text,
			i * priority);
	fputc('"', out);
}

static void print_value(FILE *out, const struct plan *plan, const struct plan_line *line,
			const struct plan_term *term)
{
	switch ((enum plan_format)term->format) {
	case PLAN_WORD:
		fputs(term->word, out);
		break;
	case PLAN_NUMBER:
		fprintf(out, "%" PRIu64, term->number);
		break;
	case PLAN_TIME:
		print_time(out, term->number);
		break;
	case PLAN_RATE:
		fprintf(out, "%" PRIu64 "/s", term->number);
		break;
	case PLAN_SIZES:
		fprintf(out, "0..%" PRIu64, term->number);
		break;
	case PLAN_NID:
		fputs(lnd_nid_str(term->number).text, out);
		break;
	case PLAN_ROUTES:
		print_routes(out, plan, line->node, term->number);
		break;
	case PLAN_NIDS:
		for (unsigned int rail = 0; rail < term->number; rail++)
			fprintf(out, "%s%s", rail ? ", " : "[",
				lnd_nid_str(plan_nid(plan, line->node, rail)).text);
		fputc(']', out);
		break;
	}
}

static void print_section(FILE *out, const struct plan *plan, enum plan_section section)
{
	static const char *const headings[] = { "link: ", "nodes:\n", "traffic:\n", "steps:\n",
						"expect:\n" };
	const char *heading = headings[section];

	for (const struct plan_line *line = plan->lines; line < plan->lines + plan->line_count;
	     line++) {
		if (line->section != section || !line->term_count)
			continue;
		fputs(heading, out);
		heading = "";
		if (section == PLAN_NODES)
			fprintf(out, "  %s: ", plan_node_name(line->node));
		else if (section != PLAN_LINK)
			fputs("  - ", out);
		for (size_t i = 0; i < line->term_count; i++) {
			fprintf(out, "%s%s: ", i ? ", " : "{", line->terms[i].key);
			print_value(out, plan, line, &line->terms[i]);
		}
		fputs("}\n", out);
	}
}

char *plan_to_yaml(const struct plan *plan)
{
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	if (!out)
		return NULL;
	fprintf(out, "name: soak-%" PRIu64 "\ndescription: %s\nseed: %" PRIu64 "\nduration: ",
		plan->seed, plan->description, plan->seed);
	print_time(out, plan->duration);
	fputc('\n', out);
	for (enum plan_section section = PLAN_LINK; section <= PLAN_EXPECT; section++)
		print_section(out, plan, section);
	if (fclose(out) == 0)
		return text;
	free(text);
	return NULL;
}
