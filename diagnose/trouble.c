// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/trouble.h"

#include "model/survey.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define ERRORS_LAST_NS (60 * LND_SEC)

#define ASK_THE_LOG "find out why with 'dmesg | lndtrace explain -'"
#define CHECK_THE_RAIL \
	"see that the peer is up, and that the links and switches of this rail pass traffic"
#define FIND_THE_HOLDER "look for a stalled next hop, which holds the router's buffers"
#define ADD_BUFFERS(size) \
	FIND_THE_HOLDER "; if there is none, and memory is free, 'lnetctl set " size "_buffers N'"

/* Above any weight that health gives. */
#define IN_USE_WEIGHT (FULL_HEALTH + 1)

__attribute__((format(printf, 4, 5))) static struct trouble
trouble_of(enum trouble_rank rank, uint64_t weight, const char *fix, const char *format, ...)
{
	struct trouble trouble = { rank, rank >= TROUBLE_HEALTH, .weight = weight, .fix = fix };
	va_list args;

	va_start(args, format);
	vsnprintf(trouble.why, sizeof(trouble.why), format, args);
	va_end(args);
	return trouble;
}

int trouble_compare(const struct trouble *a, const struct trouble *b)
{
	if (a->rank && b->rank && a->is_unused != b->is_unused)
		return a->is_unused ? 1 : -1;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return (a->weight < b->weight) - (a->weight > b->weight);
}

bool stall_in_counts(const struct kernel_counts *counts, struct reading credits, struct stall *out)
{
	int64_t waiting = counts->max_credits.value - credits.value;

	if (!counts->busy_since || counts->moment < counts->busy_since + STUCK_NS)
		return false;
	*out = (struct stall){ .cause = "no-progress",
			       .since = counts->busy_since,
			       .count = waiting > 0 ? waiting : 1 };
	return true;
}

struct reading ni_stalled_messages(const struct host *host, const struct ni *ni)
{
	struct stall stall;

	if (ni->stalled_messages)
		return reading_of((int64_t)ni->stalled_messages);
	if (stall_in_counts(&ni->kernel, ni->credits, &stall))
		return reading_of((int64_t)stall.count);
	return (struct reading){
		ni->in_kernel && (host->sees_stalls || ni->kernel.messages_per_second.known), 0
	};
}

static bool is_down(struct reading up)
{
	return up.known && !up.value;
}

static struct trouble recent_errors(const struct model *model, uint64_t last_error, const char *why,
				    const char *fix)
{
	if (!last_error || model->now > last_error + ERRORS_LAST_NS)
		return (struct trouble){ 0 };
	return trouble_of(TROUBLE_ERRORS, 0, fix, "%s", why);
}

/* What is judged alike for an NI and a peer NI, once it is neither stalled nor down. */
static struct trouble lesser_trouble(const struct model *model, struct reading health,
				     struct reading credits, uint64_t last_error)
{
	if (health.known && health.value < FULL_HEALTH)
		return trouble_of(TROUBLE_HEALTH, FULL_HEALTH - health.value, ASK_THE_LOG,
				  "health %" PRId64 ": sends have failed", health.value);
	if (credits.known && credits.value < 0)
		return trouble_of(TROUBLE_QUEUE, -credits.value, NULL,
				  "%" PRId64 " waiting for credits", -credits.value);
	return recent_errors(model, last_error, "errors in the last minute", ASK_THE_LOG);
}

static struct trouble ni_down(const struct ni *ni)
{
	static const struct {
		const char *why, *statement, *fix;
	} causes[] = {
		[NI_TROUBLE_UNKNOWN] = { "out of use", "is down",
					 "see its fatal_error and health in 'lnetctl net show -v 3'" },
		[NI_TROUBLE_LINK] = { "no link", "is down", "bring its port back up" },
		[NI_TROUBLE_ADDRESS] = { "no address", "is down, as its IP address is gone",
					 "give its interface that address again" },
		[NI_TROUBLE_HEALTH] = { "its health fell to 0",
					"is down, as its sends failed until its health was 0",
					ASK_THE_LOG },
		[NI_TROUBLE_SILENCE] = { "no ping on its net",
					 "is down, as no node on its net has pinged this router lately",
					 "see that those nodes have a route through it, and can reach it" },
		[NI_TROUBLE_STUCK] = { "its link is back (LU-20093)",
				       "stays down though its link is back (LU-20093)", NULL },
	};
	struct trouble trouble = trouble_of(TROUBLE_DOWN, 0, causes[ni->why_down].fix, "%s",
					    causes[ni->why_down].why);

	trouble.statement = causes[ni->why_down].statement;
	return trouble;
}

struct trouble port_trouble(const struct model *model, const struct port *port)
{
	return recent_errors(model, port->last_error, "port errors are rising",
			     "see which in 'lndtrace doctor --snapshot', and check its cable");
}

/* An NI that is down says so first: its stalls follow from that. */
struct trouble ni_trouble(const struct model *model, const struct host *host, const struct ni *ni)
{
	int64_t stalled = ni_stalled_messages(host, ni).value;
	struct trouble trouble;

	if (is_down(ni->up))
		return ni_down(ni);
	if (stalled)
		return trouble_of(TROUBLE_STALL, stalled, CHECK_THE_RAIL, "%" PRId64 " stalled",
				  stalled);
	trouble = lesser_trouble(model, ni->health, ni->credits, ni->last_error);
	for (const struct port *port = host->ports; port && !trouble.rank; port = port->next)
		if (port->port && port->port == ni->port && !strcmp(port->device, ni->device))
			trouble = port_trouble(model, port);
	return trouble;
}

static struct trouble stalled(const struct model *model, const struct stall *stall)
{
	uint64_t age = model->now > stall->since ? model->now - stall->since : 0;
	const char *fix = strcmp(stall->cause, "router-buffer") ? CHECK_THE_RAIL : FIND_THE_HOLDER;
	struct unit_text waited = duration_str(age - age % (LND_SEC / 10));

	if (!stall->ni || !stall->ni->nid)
		return trouble_of(TROUBLE_STALL, age, fix, "%" PRIu64 " stalled for %s",
				  stall->count, waited.text);
	return trouble_of(TROUBLE_STALL, age, fix, "%" PRIu64 " stalled for %s on %s (%s)",
			  stall->count, waited.text, nid_str(stall->ni->nid).text, stall->cause);
}

static bool is_lately(const struct model *model, uint64_t moment)
{
	return moment && model->now < moment + UNUSED_NS;
}

bool peer_has_recent_errors(const struct model *model, const struct peer *peer)
{
	return is_lately(model, peer->last_error);
}

/* LNet avoids a bad rail, so traffic on the peer's other NIs counts too. */
static bool is_in_use(const struct model *model, const struct peer *peer)
{
	const struct peer *primary = model_find_peer(model, peer->host, peer->primary);

	return peer->in_liblnd || peer->gateway_up.known || peer->kernel.busy_since ||
	       peer_has_recent_errors(model, peer) || is_lately(model, peer->last_told_down) ||
	       is_lately(model, peer->kernel.last_message) ||
	       (primary && is_lately(model, primary->last_rail_message));
}

/* LNet never forgets a client that has left, and keeps it down or short of health for ever. */
static struct trouble weigh_by_use(const struct model *model, const struct peer *peer,
				   struct trouble trouble)
{
	const struct kernel_counts *counts = &peer->kernel;

	if (!trouble.is_sick)
		return trouble;
	if (is_in_use(model, peer)) {
		trouble.weight += IN_USE_WEIGHT;
	} else if (counts->watched_since && counts->moment >= counts->watched_since + UNUSED_NS) {
		trouble = trouble_of(trouble.rank, trouble.weight, "none, if it was switched off",
				     "%s, but unused for 2 min or more",
				     trouble.rank == TROUBLE_DOWN ? "unreachable" : "low health");
		trouble.is_sick = false;
		trouble.is_unused = true;
	}
	return trouble;
}

static struct trouble unstalled_trouble(const struct model *model, const struct peer *peer)
{
	if (is_down(peer->up))
		return trouble_of(TROUBLE_DOWN, 0, CHECK_THE_RAIL, "unreachable");
	if (is_down(peer->gateway_up))
		return trouble_of(TROUBLE_DOWN, 0, "see that it is up, and that it forwards",
				  "out of use as a gateway");
	return lesser_trouble(model, peer->health, peer->credits, peer->last_error);
}

struct trouble peer_trouble(const struct model *model, const struct peer *peer)
{
	const struct stall *oldest = peer->stalls;
	struct stall surveyed;

	if (!peer->nid)
		return (struct trouble){ 0 };
	for (const struct stall *stall = oldest; stall; stall = stall->next)
		if (stall->since < oldest->since)
			oldest = stall;
	if (oldest || stall_in_counts(&peer->kernel, peer->credits, &surveyed))
		return stalled(model, oldest ?: &surveyed);
	return weigh_by_use(model, peer, unstalled_trouble(model, peer));
}

struct trouble route_trouble(const struct model *model, const struct route *route)
{
	const struct peer *gateway = model_find_peer(model, route->host, route->gateway);

	if (!is_down(route->up))
		return (struct trouble){ 0 };
	return trouble_of(
		TROUBLE_DOWN, 0,
		"run 'lndtrace doctor' on the gateway: it must forward, and have an NI up on both nets",
		gateway && gateway->gateway_up.known && gateway->gateway_up.value ?
			"its gateway answers, but does not route there" :
			"its gateway is down or does not route");
}

struct trouble buffers_trouble(const struct buffer_state *buffers)
{
	static const char *const fixes[BUFFER_SIZES] = { ADD_BUFFERS("tiny"), ADD_BUFFERS("small"),
							 ADD_BUFFERS("large") };
	struct trouble trouble = { 0 };

	if (buffers->free.known && buffers->free.value < 0) {
		trouble = trouble_of(TROUBLE_QUEUE, -buffers->free.value, fixes[buffers->size],
				     "%" PRId64 " waiting in partition %u", -buffers->free.value,
				     buffers->partition);
		trouble.is_sick = true;
	} else if (buffers->min_free.known && buffers->min_free.value < 0) {
		trouble = trouble_of(TROUBLE_ERRORS, -buffers->min_free.value, fixes[buffers->size],
				     "has run out in partition %u", buffers->partition);
	}
	return trouble;
}
