// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The hosts of a drill's nodes, and their NIDs: stand-ins at first, and the real ones once bound.
 */
#include "inject/agent/agents.h"
#include "inject/drill/bind.h"
#include "inject/drill/parse/keys.h"
#include "model/nid.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>

#define STAND_IN_NET (LND_NET_O2IB << 16 | 0xff00)

static int read_hosts(const struct drill *drill, const struct yaml *map, struct drill_node *node,
		      struct lnd_error *why)
{
	const struct yaml *value = yaml_get(map, "host");
	const char *hosts = value ? value->text : NULL;

	if (value && yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	for (size_t i = 0; i < drill->place_count; i++)
		if (!strcmp(drill->places[i].node, node->name))
			hosts = drill->places[i].hosts;
	if (!hosts)
		return 0;
	if (hostlist_add(&node->hosts, hosts, why))
		return yaml_fail(value ?: map, why, "the host of %s: %s", node->name, why->text);
	if (!node->hosts.count || node->hosts.count > AGENTS_MAX)
		return yaml_fail(value ?: map, why, "%s must have from 1 to %d hosts", node->name,
				 AGENTS_MAX);
	if (node->count > 1 || (node->hosts.count > 1 && yaml_get(map, "nids")))
		return yaml_fail(
			map, why,
			"a range of hosts stands for 'count', and each tells its own NIDs; "
			"leave those keys out of %s",
			node->name);
	node->count = node->hosts.count;
	return 0;
}

static int refuse_one_host(const struct yaml *map, const struct drill_node *other,
			   const struct drill_node *node, lnd_nid_t nid, struct lnd_error *why)
{
	return yaml_fail(
		map, why,
		"%s and %s are one host, with %s; give each its own, as with --host %s=HOST",
		other->name, node->name, nid_str(nid).text, node->name);
}

/* Nodes with 'nids' may share out a host by one name. By two, it would tell everything twice. */
static int check_name(const struct drill *drill, const struct yaml *map,
		      const struct drill_node *node, struct lnd_error *why)
{
	const struct host_facts *ours = agents_facts(drill->agents, drill_node_host(node, 0));

	for (const struct drill_node *other = drill->nodes; other < node; other++) {
		for (uint32_t i = 0; other->kind == DRILL_NODE_KERNEL && i < other->count; i++) {
			const struct host_facts *theirs =
				agents_facts(drill->agents, drill_node_host(other, i));

			if (theirs != ours && ours->rail_count && theirs->rail_count &&
			    theirs->rails[0].nid == ours->rails[0].nid)
				return refuse_one_host(map, other, node, ours->rails[0].nid, why);
		}
	}
	return 0;
}

static int take_nids(const struct drill *drill, const struct yaml *map, struct drill_node *node,
		     uint32_t member, struct lnd_error *why)
{
	const char *name = drill_node_host(node, member), *shown = *name ? name : "this host";
	const struct host_facts *facts = agents_facts(drill->agents, name);

	if (!facts->rail_count)
		return yaml_fail(map, why, "%s is the LNet of %s, which %s%s", node->name, shown,
				 !facts->has_lnet    ? "is not loaded" :
				 *facts->unread.text ? "cannot be read: " :
						       "has no NI; configure it",
				 facts->unread.text);
	if (member && facts->rail_count != node->nid_count)
		return yaml_fail(map, why, "%s has %zu NIs and %s has %zu; make them two nodes",
				 drill_node_host(node, 0), node->nid_count, shown,
				 facts->rail_count);
	for (size_t rail = 0; rail < facts->rail_count; rail++) {
		uint32_t index;
		size_t unused;
		const struct drill_node *other =
			drill_node_with(drill, facts->rails[rail].nid, &index, &unused);

		if (other)
			return refuse_one_host(map, other, node, facts->rails[rail].nid, why);
		node->host_nids[member][rail] = facts->rails[rail].nid;
	}
	node->nid_count = facts->rail_count;
	memcpy(node->nids, node->host_nids[0], sizeof(node->nids));
	return 0;
}

int drill_read_host(struct drill *drill, const struct yaml *map, struct drill_node *node,
		    struct lnd_error *why)
{
	int err = read_hosts(drill, map, node, why);

	drill->hosted_count += node->count;
	if (err || node->kind != DRILL_NODE_KERNEL)
		return err;
	if (yaml_get(map, "nids"))
		return drill->agents ? check_name(drill, map, node, why) : 0;
	if (!node->hosts.count && node->count > 1)
		return yaml_fail(map, why, "give %s a range of hosts, in place of 'count'",
				 node->name);
	if (!drill->agents) {
		drill->unbound = drill->unbound ?: node;
		for (node->nid_count = 0; node->nid_count < LND_MAX_NIS; node->nid_count++)
			node->nids[node->nid_count] = lnd_nid_make(STAND_IN_NET + node->nid_count,
								   drill->member_count + 1);
		return 0;
	}
	node->host_nids = calloc(node->count, sizeof(*node->host_nids));
	if (!node->host_nids)
		return lnd_fail(why, -ENOMEM, "out of memory");
	for (uint32_t member = 0; member < node->count && !err; member++)
		err = take_nids(drill, map, node, member, why);
	return err;
}

int drill_find_member(const struct drill *drill, const struct yaml *value, const char *name,
		      const struct drill_node **node, uint32_t *member, struct lnd_error *why)
{
	struct yaml named = *value;

	for (*node = drill->nodes; *node < drill->nodes + drill->node_count; ++*node) {
		const char *number = name + strlen((*node)->name);

		if (!drill_host_is_of(name, (*node)->name))
			continue;
		*member = *number ? strtoul(number + 1, NULL, 10) - 1 : 0;
		if (*number ? (*node)->count > 1 && *member < (*node)->count : (*node)->count == 1)
			return 0;
		if (!*number)
			return yaml_fail(value, why, "%s is %u nodes; name one, such as %s-1", name,
					 (*node)->count, name);
	}
	named.text = name;
	return drill_find_node(drill, &named, node, why);
}

int drill_find_rail(const struct drill *drill, const struct yaml *value, lnd_nid_t *nid,
		    struct lnd_error *why)
{
	const char *slash = strchr(value->text, '/');
	const struct drill_node *node;
	char name[DRILL_NAME_CHARS];
	uint32_t member = 0;
	uint64_t rail;

	snprintf(name, sizeof(name), "%.*s", (int)(slash - value->text), value->text);
	if (drill_find_member(drill, value, name, &node, &member, why))
		return -EINVAL;
	if (parse_number(slash + 1, 1, LND_MAX_NIS, &rail, NULL))
		return yaml_fail(value, why, "'%.80s' is no rail; they count from %s/1",
				 value->text, name);
	if (rail > node->nid_count)
		return yaml_fail(value, why, "there is no %s: %s has %zu rail%s", value->text, name,
				 node->nid_count, node->nid_count == 1 ? "" : "s");
	*nid = drill_node_nid(node, member, rail - 1);
	return 0;
}

int drill_place(struct drill *drill, const struct drill_place *places, size_t count,
		struct lnd_error *why)
{
	if (!drill->hosted_count)
		return 0;
	drill->places = places;
	drill->place_count = count;
	return drill_read_again(drill, NULL, why);
}

int drill_bind(struct drill *drill, struct agents *agents, struct lnd_error *why)
{
	const char **hosts;
	size_t count = 0;
	int err, misfit = -EOPNOTSUPP;

	if (!drill->hosted_count)
		return 0;
	hosts = calloc(drill->hosted_count, sizeof(*hosts));
	if (!hosts)
		return lnd_fail(why, -ENOMEM, "out of memory");
	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++)
		for (uint32_t member = 0; n->ops->has_agent && member < n->count; member++)
			hosts[count++] = drill_node_host(n, member);
	for (size_t i = 0; i < count; i++)
		misfit = *hosts[i] ? -EIO : misfit;
	err = agents_reach(agents, hosts, count, why);
	free(hosts);
	if (err)
		return err;
	/* It was read once, so what is wrong now is that these hosts do not fit it. */
	err = drill_read_again(drill, agents, why);
	return err == -EINVAL ? misfit : err;
}
