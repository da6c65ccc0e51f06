// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * What a target remembers of each initiator, so that a resend takes no second
 * effect. A record goes only when its initiator says that it is done with it,
 * which each request does for all before the oldest unfinished one.
 */
#include "session.h"

#define FIRST_RING 16
/* Beyond answer_store, a session may keep this many answers, and add as many each MEMORY_RETRY. */
#define RATIONS	    8
#define STUCK_AFTER (250 * LND_MSEC)

struct session {
	struct hash_entry by_id;
	uint64_t oldest; /* sequence number that may still come */
	uint64_t last_used, busy_at;
	struct record *ring;
	uint32_t size;
	uint32_t saved, rations; /* answers */
	uint64_t rationed_at;
	uint64_t saved_below; /* past the newest whose answer was kept */
	struct lnd_node *node;
	struct list in_node;
	struct list doubted; /* GETs from before the oldest, whose receipts may still come */
	struct timer expiry;
};

struct record *session_record(struct session *session, uint64_t seq)
{
	return &session->ring[seq & (session->size - 1)];
}

void session_note_busy(struct session *session)
{
	session->busy_at = session->node->now;
}

bool session_is_stuck(const struct session *session)
{
	return session->node->now >= session->busy_at + STUCK_AFTER;
}

uint32_t session_busy(const struct session *session)
{
	uint32_t busy = 0;

	for (uint32_t i = 0; i < session->size; i++)
		busy += session->ring[i].busy;
	return busy;
}

static void drop_answer(struct session *session, struct record *record)
{
	session->saved--;
	session->node->saved_bytes -= record->result;
	memory_free(&session->node->memory, record->bytes, record->result);
	record->bytes = NULL;
	record->result = -ETIMEDOUT;
}

static inline void forget(struct session *session, struct record *record, bool vouched)
{
	if (unlikely(record->busy)) {
		if (vouched)
			incoming_forget(record->incoming, true);
		else
			incoming_doubt(record->incoming, &session->doubted);
	} else if (unlikely(record->bytes)) {
		drop_answer(session, record);
	}
	*record = (struct record){ 0 };
}

static void session_free(struct session *session)
{
	struct lnd_node *node = session->node;

	for (uint32_t i = 0; i < session->size; i++)
		forget(session, &session->ring[i], false);
	list_each(incoming, &session->doubted, struct incoming, in_doubt)
		incoming_forget(incoming, false);
	timer_cancel(&node->timers, &session->expiry);
	hash_remove(&node->sessions, &session->by_id);
	list_unlink(&session->in_node);
	if (session->ring)
		memory_free(&node->memory, session->ring, session->size * sizeof(*session->ring));
	memory_free(&node->memory, session, sizeof(*session));
}

void session_end(struct lnd_node *node, uint64_t id)
{
	struct session *session = (struct session *)hash_find(&node->sessions, id);

	if (session)
		session_free(session);
}

void sessions_free(struct lnd_node *node)
{
	list_each(session, &node->all_sessions, struct session, in_node)
		session_free(session);
}

/* Nothing is resent this late, so a straggler needs only to be refused. */
static void drop_answers(struct session *session)
{
	for (struct record *record = session->ring; session->saved; record++)
		if (!record->busy && record->bytes)
			drop_answer(session, record);
}

static void expire(struct timer *timer)
{
	struct session *session = OWNER(timer, struct session, expiry);
	struct lnd_node *node = session->node;

	if (node->now < session->last_used + RESEND_HORIZON) {
		timer_set(&node->timers, timer, session->last_used + RESEND_HORIZON);
	} else if (node->now < session->last_used + SESSION_IDLE) {
		drop_answers(session);
		timer_set(&node->timers, timer,
			  MIN(node->now + RESEND_HORIZON, session->last_used + SESSION_IDLE));
	} else {
		session_free(session);
	}
}

static COLD struct session *session_new(struct lnd_node *node, uint64_t id, uint64_t word1)
{
	struct session *session = memory_zalloc(&node->memory, sizeof(*session));

	if (!session)
		return NULL;
	session->by_id.key = id;
	session->node = node;
	list_init(&session->doubted);
	session->oldest = (word1 & HANDLE_SEQ_MASK) - handle_lag(word1);
	hash_add(&node->sessions, &session->by_id);
	list_append(&node->all_sessions, &session->in_node);
	timer_init(&session->expiry, expire);
	timer_set(&node->timers, &session->expiry, node->now + RESEND_HORIZON);
	return session;
}

static COLD int grow(struct session *session, uint64_t span)
{
	struct session old = *session;
	uint32_t size = FIRST_RING;
	struct record *ring;

	while (size <= span)
		size *= 2;
	ring = memory_zalloc(&session->node->memory, size * sizeof(*ring));
	if (!ring)
		return -EAGAIN;
	session->ring = ring;
	session->size = size;
	for (uint32_t i = 0; i < old.size; i++)
		*session_record(session, old.oldest + i) = *session_record(&old, old.oldest + i);
	if (old.ring)
		memory_free(&session->node->memory, old.ring, old.size * sizeof(*ring));
	return 0;
}

static inline void move_window(struct session *session, uint64_t oldest, uint64_t word1)
{
	int64_t advance = (int64_t)(oldest - session->oldest);

	if (advance <= 0)
		return;
	for (int64_t i = 0; i < MIN(advance, session->size); i++)
		forget(session, session_record(session, session->oldest + i),
		       word1 & HANDLE_VOUCHES);
	session->oldest = oldest;
}

int session_admit(struct lnd_node *node, uint64_t word0, uint64_t word1, struct session **out,
		  uint64_t *seq)
{
	struct session *session = (struct session *)hash_find(&node->sessions, word0);

	if (unlikely(!session)) {
		if (node->sessions.count >= (uint32_t)node->tun.max_peers)
			return -EBUSY;
		session = session_new(node, word0, word1);
		if (!session)
			return -EAGAIN;
	}
	*out = session;
	*seq = handle_seq(word1, session->oldest);
	session->last_used = node->now;
	move_window(session, *seq - handle_lag(word1), word1);
	if (likely(*seq - session->oldest < session->size))
		return 0;
	return *seq - session->oldest < WINDOW ? grow(session, *seq - session->oldest) : -ESTALE;
}

void session_receipt(struct lnd_node *node, uint64_t word0, uint64_t word1)
{
	struct session *session = (struct session *)hash_find(&node->sessions, word0);
	struct record *record;
	uint64_t seq;

	if (!session)
		return;
	seq = handle_seq(word1, session->oldest);
	if (word1 & HANDLE_WINDOW) {
		move_window(session, seq, word1);
		return;
	}
	if (seq - session->oldest >= session->size) {
		list_each(incoming, &session->doubted, struct incoming, in_doubt) {
			if (incoming->seq == seq) {
				incoming_forget(incoming, true);
				break;
			}
		}
		return;
	}
	record = session_record(session, seq);
	if (record->busy)
		incoming_forget(record->incoming, true);
}

/* Those who filled the store may be gone, so a full one slows each session but stops none. */
static bool take_ration(struct session *session)
{
	uint64_t now = session->node->now;

	if (now >= session->rationed_at + MEMORY_RETRY) {
		session->rationed_at = now;
		session->rations = 0;
	}
	if (session->rations == RATIONS)
		return false;
	session->rations++;
	return true;
}

int session_save(struct session *session, uint64_t seq, const void *bytes, uint32_t len)
{
	struct record *record = session_record(session, seq);
	struct lnd_node *node = session->node;
	/* One that was overtaken needs no ration, or another rail could take them all for ever. */
	bool in_turn = (int64_t)(seq - session->saved_below) >= 0;

	if (!len)
		return 0;
	if (node->saved_bytes + len > (uint32_t)node->tun.answer_store &&
	    session->saved >= RATIONS && in_turn && !take_ration(session))
		return -EAGAIN;
	record->bytes = memory_alloc(&node->memory, len);
	if (!record->bytes)
		return -EAGAIN;
	memcpy(record->bytes, bytes, len);
	node->saved_bytes += len;
	session->saved++;
	if (in_turn)
		session->saved_below = seq + 1;
	return 0;
}
