// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's traffic. */
#include "inject/drill/load/load.h"
#include "inject/drill/parse/keys.h"
#include "inject/drill/parse/routing.h"
#include "util/units.h"

#include <errno.h>
#include <lnd/transfer.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SIZE 4096
#define OP_OVERHEAD  512 /* bytes that an operation holds besides its buffers, roughly */

static const char *const ops[] = { "put", "get", "ping", "", "file", NULL };
static const char *const buffers[] = { "region", "plain", "scattered", NULL };
static const char *const matches[] = { "own", "shared", "requests", NULL };

static const struct key traffic_keys[] = {
	{ .name = "from" },
	{ .name = "to" },
	KEY("op", WORD, struct drill_traffic, op, .words = ops),
	{ .name = "size" },
	KEY("inflight", NUMBER, struct drill_traffic, inflight, .least = 1,
	    .most = DRILL_MAX_INFLIGHT),
	{ .name = "rate" },
	KEY("dir", NAME, struct drill_traffic, dir),
	{ .name = "server" },
	KEY("name", NAME, struct drill_traffic, name),
	KEY("start", TIME, struct drill_traffic, start),
	KEY("stop", TIME, struct drill_traffic, stop),
	KEY("count", NUMBER, struct drill_traffic, count, .least = 1),
	KEY("timeout", TIME, struct drill_traffic, timeout, .least = 1, .most = 3600 * LND_SEC),
	KEY("cancel", TIME, struct drill_traffic, cancel, .least = 1, .most = 3600 * LND_SEC),
	KEY("ack", FLAG, struct drill_traffic, ack),
	KEY("exact", FLAG, struct drill_traffic, exact),
	KEY("buffer", WORD, struct drill_traffic, buffer, .words = buffers),
	KEY("match", WORD, struct drill_traffic, match, .words = matches),
	{ 0 },
};

static int read_size(const struct yaml *value, struct drill_traffic *traffic, struct lnd_error *why)
{
	struct drill_range range;

	if (keys_read_range(value, parse_size, &range, why))
		return -EINVAL;
	if (traffic->op == DRILL_OP_FILE && range.most > DRILL_MAX_FILE_SIZE)
		return yaml_fail(value, why, "size is %.32s, but a file has at most 1GiB",
				 value->text);
	if (traffic->op != DRILL_OP_FILE && range.most > LND_MAX_TRANSFER)
		return yaml_fail(value, why, "size is %.32s, but one operation moves at most 1MiB",
				 value->text);
	traffic->least_size = (uint32_t)range.least;
	traffic->most_size = (uint32_t)range.most;
	return 0;
}

static int read_rate(const struct yaml *value, uint64_t *interval, struct lnd_error *why)
{
	char *unit;
	double rate = strtod(value->text, &unit);

	unit += strspn(unit, " ");
	if (strcmp(unit, "/s") != 0 || !(rate >= 0.001 && rate <= 1e9))
		return yaml_fail(value, why,
				 "rate is '%.32s', but must be operations a second, such as 50/s; "
				 "leave it out to run flat out",
				 value->text);
	*interval = (uint64_t)(1e9 / rate);
	return 0;
}

static int check_hosted(const struct yaml *map, const struct drill_traffic *t,
			struct lnd_error *why)
{
	const char *name = t->to ? "lst" : "'op: file'";
	const char *takes = t->to ? " from to op size inflight name start stop " :
				    " from op dir server size inflight rate name start stop ";
	uint32_t unit = t->to ? 8 : 4096;
	uint32_t most_inflight = t->to ? DRILL_MAX_LST_INFLIGHT : DRILL_MAX_FILE_INFLIGHT;

	for (const struct yaml *value = yaml_first(map); value; value = value->next) {
		char key[32];

		snprintf(key, sizeof(key), " %s ", value->key);
		if (!strstr(takes, key))
			return yaml_fail(value, why, "%s has no '%s'; it takes only:%s", name,
					 value->key, takes);
	}
	if (t->server &&
	    (t->from->kind != DRILL_NODE_KERNEL || t->server->kind != DRILL_NODE_KERNEL ||
	     t->server->count > 1 || t->server == t->from))
		return yaml_fail(map, why,
				 "'server' names one kernel node, for the files of another");
	if (t->least_size != t->most_size || !t->most_size || t->most_size % unit)
		return yaml_fail(map, why, "%s takes one size, which is a multiple of %u bytes",
				 name, unit);
	if (t->inflight > most_inflight)
		return yaml_fail(map, why, "%s has at most %u in flight", name, most_inflight);
	if (!t->to && *t->dir != '/')
		return yaml_fail(
			map, why,
			"'op: file' needs a folder's whole path, such as 'dir: /mnt/scratch'");
	return 0;
}

/* A node is in one lst session, whose counters cannot tell two tests apart. */
static int check_lst(const struct drill *drill, const struct yaml *map,
		     const struct drill_traffic *last, struct lnd_error *why)
{
	if (last->from->count < last->to->count)
		return yaml_fail(map, why,
				 "with lst each sender has one target, and %s has fewer "
				 "hosts than %s; turn it round, and swap put and get",
				 last->from->name, last->to->name);
	for (const struct drill_traffic *t = drill->traffic; t < last; t++)
		if (drill_traffic_is_lst(t) && (t->from == last->from || t->from == last->to ||
						t->to == last->from || t->to == last->to))
			return yaml_fail(
				map, why,
				"a kernel node runs one lst test, and line %u has one "
				"already; for many senders, give one node a range of hosts",
				t->line);
	return 0;
}

static int pick_load(const struct drill *drill, const struct yaml *map, struct drill_traffic *t,
		     struct lnd_error *why)
{
	t->load = load_ops_for(t);
	if (t->from == t->to)
		return yaml_fail(map, why, "%s cannot send to itself", t->from->name);
	if (!t->load && !t->to)
		return yaml_fail(map, why, "'op: file' is for a kernel node, and %s is not one",
				 t->from->name);
	if (!t->load && !t->from->ops->is_in_process)
		return yaml_fail(map, why,
				 "a drill sends only from its own nodes, or by put and get between "
				 "kernel nodes, and %s to %s is neither",
				 t->from->name, t->to->name);
	if (t->from->ops->has_agent)
		return check_hosted(map, t, why) ?: t->to ? check_lst(drill, map, t, why) : 0;
	if (*t->dir || t->server)
		return yaml_fail(map, why, "'%s' is for 'op: file'", *t->dir ? "dir" : "server");
	if (!t->load)
		return yaml_fail(map, why, "%s is a kernel LNet, which answers only 'op: ping'",
				 t->to->name);
	if (t->load->is_served && (!t->ack || t->least_size != t->most_size || t->from->start))
		return yaml_fail(
			map, why,
			"traffic to an external node has ACKs, one size, and a sender that starts at 0");
	if (t->match != FLOW_OWN_MATCH && (t->op != FLOW_PUT || !t->load->is_in_process))
		return yaml_fail(map, why, "'match: %s' is for PUTs to a local node",
				 matches[t->match]);
	if (t->cancel && (t->op == FLOW_PING || !t->load->is_in_process))
		return yaml_fail(map, why, "'cancel' is for PUTs and GETs to a local node");
	if (t->from->stop && (t->start >= t->from->stop || !t->to->ops->is_in_reach))
		return yaml_fail(
			map, why,
			"%s stops at %s, so its traffic must start before then, and not go "
			"to an external node",
			t->from->name, duration_str(t->from->stop).text);
	/* A kernel has routes of its own. */
	if (!drill->unbound && t->from->ops->is_in_process && !drill_node_reaches(t->from, t->to))
		return yaml_fail(map, why,
				 "%s and %s have no net in common, and no 'routes' join them",
				 t->from->name, t->to->name);
	return 0;
}

static int check_totals(const struct drill *drill, const struct yaml *map,
			const struct drill_traffic *last, struct lnd_error *why)
{
	uint64_t flows = 0;
	uint64_t bytes = 0;

	for (const struct drill_traffic *t = drill->traffic; t <= last; t++) {
		if (t != last && *t->name && !strcmp(t->name, last->name))
			return yaml_fail(map, why, "other traffic is named '%s' too", t->name);
		flows += drill_flow_count(t);
		if (t->from->ops->is_in_process)
			bytes += (2ULL * t->most_size + OP_OVERHEAD) * t->inflight *
				 drill_flow_count(t);
	}
	if (flows > DRILL_MAX_FLOWS)
		return yaml_fail(map, why, "that makes over %d senders, with every count",
				 DRILL_MAX_FLOWS);
	if (bytes > DRILL_MAX_BUFFERS)
		return yaml_fail(
			map, why,
			"traffic would hold %s, but the most is %s; lower size, inflight or count",
			size_str(bytes).text, size_str(DRILL_MAX_BUFFERS).text);
	return 0;
}

int drill_read_traffic(struct drill *drill, const struct yaml *map, struct drill_traffic *traffic,
		       struct lnd_error *why)
{
	const struct yaml *size = yaml_get(map, "size");
	const struct yaml *rate = yaml_get(map, "rate");
	const struct yaml *server = yaml_get(map, "server");

	*traffic = (struct drill_traffic){ .line = map->line,
					   .least_size = DEFAULT_SIZE,
					   .most_size = DEFAULT_SIZE,
					   .inflight = 1,
					   .stop = drill->duration,
					   .ack = true };
	if (keys_read(map, traffic_keys, NULL, traffic, why) ||
	    keys_require(map, "from", drill->nodes[0].name, why) ||
	    drill_find_node(drill, yaml_get(map, "from"), &traffic->from, why) ||
	    (traffic->op != DRILL_OP_FILE &&
	     (keys_require(map, "to", drill->nodes[drill->node_count - 1].name, why) ||
	      drill_find_node(drill, yaml_get(map, "to"), &traffic->to, why))) ||
	    (server && drill_find_node(drill, server, &traffic->server, why)) ||
	    (size && read_size(size, traffic, why)) ||
	    (rate && read_rate(rate, &traffic->interval, why)) ||
	    pick_load(drill, map, traffic, why))
		return -EINVAL;
	traffic->measures = ((1U << TALLY_COUNTS) - 1) & ~traffic->load->unmeasured;
	if (traffic->op == FLOW_PING)
		traffic->least_size = traffic->most_size = 0;
	if (traffic->stop > drill->duration)
		traffic->stop = drill->duration;
	if (traffic->start >= traffic->stop)
		return yaml_fail(map, why, "this traffic starts at %s, but is over at %s",
				 duration_str(traffic->start).text,
				 duration_str(traffic->stop).text);
	return check_totals(drill, map, traffic, why);
}
