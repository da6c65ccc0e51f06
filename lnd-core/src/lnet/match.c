// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Portals and match bits. */
#include "match.h"

#include "lnd-core/src/base/opts.h"
#include "peer.h"

#define KNOWN_FLAGS \
	(LND_MATCH_PUT | LND_MATCH_GET | LND_MATCH_TRUNCATE | LND_MATCH_ONCE | LND_MATCH_DISCARD)
/* Matches that ignore bits are filed under these; a clash only shares a list. */
#define WILDCARD_BITS 0x77696c6463617264ULL

static inline uint64_t key_of(uint32_t portal, uint64_t bits)
{
	return bits + portal * HASH_MULTIPLIER;
}

int match_attach(struct lnd_node *node, const struct lnd_match_opts *opts, struct lnd_match **out)
{
	struct lnd_match *match = memory_alloc(&node->memory, sizeof(*match));
	struct lnd_match *oldest;

	if (!match)
		return -ENOMEM;
	*match = (struct lnd_match){ .node = node, .opts = *opts };
	list_init(&match->writers);
	list_init(&match->landed);
	match->by_key.key =
		key_of(opts->portal, opts->ignore_bits ? WILDCARD_BITS : opts->match_bits);
	oldest = (struct lnd_match *)hash_find(&node->matches, match->by_key.key);
	if (oldest) {
		list_append(&oldest->same_key, &match->same_key);
	} else {
		list_init(&match->same_key);
		hash_add(&node->matches, &match->by_key);
		match->in_table = true;
	}
	list_append(&node->all_matches, &match->in_node);
	buffer_hold(&opts->buffer);
	if (out)
		*out = match;
	return 0;
}

int lnd_match_attach(struct lnd_node *node, const struct lnd_match_opts *given,
		     struct lnd_match **out)
{
	struct lnd_match_opts opts;
	int err = opts_read(&opts, sizeof(opts), given, NULL);

	if (err)
		return err;
	if (!opts.portal || opts.portal >= LND_PORTALS || (opts.flags & ~KNOWN_FLAGS) ||
	    !(opts.flags & (LND_MATCH_PUT | LND_MATCH_GET)) || !buffer_is_valid(node, &opts.buffer))
		return -EINVAL;
	return match_attach(node, &opts, out);
}

void match_stop(struct lnd_match *match)
{
	struct hash *matches = &match->node->matches;

	match->detached = true;
	if (match->in_table) {
		struct lnd_match *next = list_first(&match->same_key, struct lnd_match, same_key);

		hash_remove(matches, &match->by_key);
		if (next != match) {
			hash_add(matches, &next->by_key);
			next->in_table = true;
		}
	}
	list_unlink(&match->same_key);
}

bool match_free_if_unused(struct lnd_match *match)
{
	if (match->users)
		return false;
	buffer_release(&match->opts.buffer);
	list_unlink(&match->in_node);
	memory_free(&match->node->memory, match, sizeof(*match));
	return true;
}

int lnd_match_detach(struct lnd_match *match)
{
	if (!match->detached)
		match_stop(match);
	return match_free_if_unused(match) ? 0 : -EINPROGRESS;
}

static bool same_node(const struct lnd_node *node, lnd_nid_t a, lnd_nid_t b)
{
	const struct remote *one = remote_find(node, a);
	const struct remote *other = remote_find(node, b);

	return a == b || (one && other && one->peer == other->peer);
}

static inline bool takes_from_any_peer(const struct lnd_match *match, uint32_t portal,
				       const struct lnd_completion *request)
{
	const struct lnd_match_opts *opts = &match->opts;

	return opts->portal == portal && (opts->flags & request->op) &&
	       !((opts->match_bits ^ request->match_bits) & ~opts->ignore_bits) &&
	       (!opts->pid || opts->pid == request->pid);
}

static inline struct lnd_match *oldest_under(struct lnd_node *node, uint32_t portal, uint64_t bits)
{
	return (struct lnd_match *)hash_find(&node->matches, key_of(portal, bits));
}

static struct lnd_match *find_from(struct lnd_match *oldest, uint32_t portal,
				   const struct lnd_completion *request)
{
	struct lnd_match *match = oldest;

	while (match &&
	       !(takes_from_any_peer(match, portal, request) &&
		 (!match->opts.peer || same_node(match->node, match->opts.peer, request->peer)))) {
		match = list_first(&match->same_key, struct lnd_match, same_key);
		if (match == oldest)
			return NULL;
	}
	return match;
}

static inline struct lnd_match *fit(struct lnd_match *match, struct lnd_completion *request)
{
	size_t room = match->opts.buffer.len - MIN(request->offset, match->opts.buffer.len);

	room = MIN(room, LND_MAX_TRANSFER);
	request->len = MIN(request->asked, room);
	return request->asked <= room || (match->opts.flags & LND_MATCH_TRUNCATE) ? match : NULL;
}

static NOINLINE struct lnd_match *search(struct lnd_node *node, uint32_t portal,
					 struct lnd_completion *request, struct lnd_match *oldest)
{
	struct lnd_match *match = find_from(oldest, portal, request);

	if (!match)
		match = find_from(oldest_under(node, portal, WILDCARD_BITS), portal, request);
	return match ? fit(match, request) : NULL;
}

struct lnd_match *match_find(struct lnd_node *node, uint32_t portal, struct lnd_completion *request)
{
	struct lnd_match *oldest = oldest_under(node, portal, request->match_bits);

	if (likely(oldest && !oldest->opts.peer && takes_from_any_peer(oldest, portal, request)))
		return fit(oldest, request);
	return search(node, portal, request, oldest);
}
