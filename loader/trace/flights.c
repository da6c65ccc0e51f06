// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/flights.h"

#include "model/nid.h"

#include <string.h>

/* Those of the last walk, and as many new ones. */
#define MOST_FLIGHTS (2 * (size_t)WALK_MOST)

/* Messages that wait for the same thing. One is not stuck while those ahead of it are served. */
struct queue {
	struct queue_key {
		lnd_nid_t nid;
		lnd_nid_t peer;
		uint64_t wait;
	} key;
	uint64_t first_served; /* the earliest deadline among those that left in this walk */
};

void flights_init(struct flights *flights)
{
	*flights = (struct flights){ .all = TABLE_OF(struct flight, id, MOST_FLIGHTS),
				     .queues = TABLE_OF(struct queue, key, MOST_FLIGHTS) };
}

void flights_free(struct flights *flights)
{
	table_clear(&flights->all);
	table_clear(&flights->queues);
	flights->known_at = 0;
}

bool nid_from_kernel(const struct kernel_nid *bytes, lnd_nid_t *nid)
{
	struct nid_bytes copy;

	memcpy(&copy, bytes, sizeof(copy));
	return copy.type && nid_from_bytes(&copy, nid, NULL) == 0;
}

static struct queue_key queue_of(const struct flight *flight, enum message_wait wait)
{
	bool is_lnd = wait == WAIT_LND_SEND || wait == WAIT_LND_RECEIVE;

	return (struct queue_key){ .nid = is_lnd || wait == WAIT_NI_CREDIT ? flight->nid : 0,
				   .peer = is_lnd || wait == WAIT_PEER_CREDIT ? flight->peer : 0,
				   .wait = wait };
}

static void note_served(struct flights *flights, const struct flight *flight,
			enum message_wait wait)
{
	struct queue_key key = queue_of(flight, wait);
	struct queue *queue = table_get(&flights->queues, &key);

	if (queue && (!queue->first_served || flight->id.deadline < queue->first_served))
		queue->first_served = flight->id.deadline;
}

static bool queue_has_moved(const struct flights *flights, const struct flight *flight)
{
	struct queue_key key = queue_of(flight, flight->wait);
	const struct queue *queue = table_find(&flights->queues, &key);

	return queue && queue->first_served <= flight->id.deadline;
}

void flights_begin(struct flights *flights)
{
	struct flight *next;

	for (struct flight *flight = table_next(&flights->all, NULL); flight; flight = next) {
		next = table_next(&flights->all, flight);
		if (flight->is_gone)
			table_remove(&flights->all, flight);
	}
	table_clear(&flights->queues);
	flights->walk++;
}

/* Its deadline is whole seconds after its start, so the last such moment that has passed. */
static uint64_t latest_start(uint64_t deadline, uint64_t now)
{
	return now - (now + LND_SEC - deadline % LND_SEC) % LND_SEC;
}

bool flights_see(struct flights *flights, const struct seen_message *seen, uint64_t now)
{
	struct flight *flight = table_get(&flights->all, &seen->id);
	enum message_wait wait = seen->wait;
	lnd_nid_t nid = 0, peer = 0;

	if (!flight || flight->walk == flights->walk)
		return flight != NULL;
	if (wait < WAIT_NOT_NETWORK &&
	    !(nid_from_kernel(&seen->nid, &nid) && nid_from_kernel(&seen->peer, &peer)))
		wait = WAIT_NOT_NETWORK;
	if (!flight->walk) {
		flight->start = latest_start(seen->id.deadline, now);
		flight->start_is_exact = flights->known_at && now - flights->known_at < LND_SEC;
	} else if (flight->wait == wait) {
		flight->still++;
	} else {
		note_served(flights, flight, flight->wait);
		flight->still = 0;
	}
	flight->nid = nid;
	flight->peer = peer;
	flight->wait = wait;
	flight->walk = flights->walk;
	return true;
}

static bool holds_peer_credit(const struct flight *flight)
{
	return flight->wait == WAIT_LND_SEND || flight->wait == WAIT_NI_CREDIT;
}

void flights_end(struct flights *flights, uint64_t began, bool saw_all)
{
	TABLE_FOR_EACH(struct flight, flight, &flights->all) {
		flight->is_gone = flight->walk != flights->walk;
		if (flight->is_gone)
			note_served(flights, flight, flight->wait);
	}
	TABLE_FOR_EACH(struct flight, flight, &flights->all) {
		if (flight->is_gone || !holds_peer_credit(flight))
			continue;
		if (queue_has_moved(flights, flight))
			flight->still = 0;
		/* Those that wait for its credit are nearer to it too. */
		if (!flight->still)
			note_served(flights, flight, WAIT_PEER_CREDIT);
	}
	TABLE_FOR_EACH(struct flight, flight, &flights->all)
		if (flight->wait < WAIT_NOT_NETWORK && queue_has_moved(flights, flight))
			flight->still = 0;
	if (saw_all)
		flights->known_at = began;
}
