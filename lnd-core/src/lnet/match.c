// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Portals and match bits. */
#include "match.h"

#include "lnd-core/src/base/opts.h"
#include "queue.h"

#define KNOWN_FLAGS \
	(LND_MATCH_PUT | LND_MATCH_GET | LND_MATCH_TRUNCATE | LND_MATCH_ONCE | LND_MATCH_DISCARD)
/* Matches that ignore bits are filed under these; a clash only shares a list. */
#define WILDCARD_BITS 0x77696c6463617264ULL
#define REQUEST_ALIGN 8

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
	match->is_plain = !opts->peer && !opts->max_request;
	match->runs_out = (opts->flags & LND_MATCH_ONCE) || opts->max_request;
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

static bool suits_requests(const struct lnd_match_opts *opts)
{
	return !(opts->flags & LND_MATCH_GET) && opts->buffer.len <= UINT32_MAX &&
	       opts->max_request <= MIN(opts->buffer.len, LND_MAX_TRANSFER);
}

int lnd_match_attach(struct lnd_node *node, const struct lnd_match_opts *given,
		     struct lnd_match **out)
{
	struct lnd_match_opts opts;
	struct lnd_match *match;
	int err = opts_read(&opts, sizeof(opts), given, NULL);

	if (err)
		return err;
	if (!opts.portal || opts.portal >= LND_PORTALS || (opts.flags & ~KNOWN_FLAGS) ||
	    !(opts.flags & (LND_MATCH_PUT | LND_MATCH_GET)) ||
	    !buffer_is_valid(node, &opts.buffer) || (opts.max_request && !suits_requests(&opts)))
		return -EINVAL;
	err = match_attach(node, &opts, &match);
	if (err)
		return err;
	if (out)
		*out = match;
	if (node->closing)
		match_hide(match);
	else if (!list_empty(&node->queues))
		queue_offer(match);
	return 0;
}

void match_hide(struct lnd_match *match)
{
	struct hash *matches = &match->node->matches;

	if (match->in_table) {
		struct lnd_match *next = list_first(&match->same_key, struct lnd_match, same_key);

		hash_remove(matches, &match->by_key);
		if (next != match) {
			hash_add(matches, &next->by_key);
			next->in_table = true;
		}
	}
	match->in_table = false;
	list_remove(&match->same_key);
}

static void match_stop(struct lnd_match *match)
{
	match->detached = true;
	match_hide(match);
}

void match_use_up(struct lnd_match *match, uint32_t len)
{
	uint64_t filled = roundup((uint64_t)match->filled + len, REQUEST_ALIGN);

	if ((match->opts.flags & LND_MATCH_ONCE) ||
	    filled + match->opts.max_request > match->opts.buffer.len)
		match_stop(match);
	else
		match->filled = filled;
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

bool match_is_for(const struct lnd_match *match, uint32_t portal,
		  const struct lnd_completion *request)
{
	return takes_from_any_peer(match, portal, request) &&
	       (!match->opts.peer || same_node(match->node, match->opts.peer, request->peer));
}

static inline struct lnd_match *oldest_under(struct lnd_node *node, uint32_t portal, uint64_t bits)
{
	return (struct lnd_match *)hash_find(&node->matches, key_of(portal, bits));
}

static struct lnd_match *find_from(struct lnd_match *oldest, uint32_t portal,
				   const struct lnd_completion *request)
{
	struct lnd_match *match = oldest;

	while (match && !match_is_for(match, portal, request)) {
		match = list_first(&match->same_key, struct lnd_match, same_key);
		if (match == oldest)
			return NULL;
	}
	return match;
}

struct lnd_match *match_search(struct lnd_node *node, uint32_t portal,
			       const struct lnd_completion *request)
{
	return find_from(oldest_under(node, portal, request->match_bits), portal, request) ?:
		       find_from(oldest_under(node, portal, WILDCARD_BITS), portal, request);
}

static inline bool fit_in(const struct lnd_match *match, struct lnd_completion *request,
			  size_t room)
{
	request->len = MIN(request->asked, room);
	return request->asked <= room || (match->opts.flags & LND_MATCH_TRUNCATE);
}

static inline bool fit_at_its_offset(const struct lnd_match *match, struct lnd_completion *request)
{
	size_t room = match->opts.buffer.len - MIN(request->offset, match->opts.buffer.len);

	return fit_in(match, request, MIN(room, LND_MAX_TRANSFER));
}

bool match_fit(const struct lnd_match *match, struct lnd_completion *request)
{
	if (!match->opts.max_request)
		return fit_at_its_offset(match, request);
	request->offset = match->filled;
	return fit_in(match, request, match->opts.max_request);
}

static NOINLINE struct lnd_match *search_and_fit(struct lnd_node *node, uint32_t portal,
						 struct lnd_completion *request)
{
	struct lnd_match *match = match_search(node, portal, request);

	return match && match_fit(match, request) ? match : NULL;
}

struct lnd_match *match_find(struct lnd_node *node, uint32_t portal, struct lnd_completion *request)
{
	struct lnd_match *oldest = oldest_under(node, portal, request->match_bits);

	if (likely(oldest && oldest->is_plain && takes_from_any_peer(oldest, portal, request)))
		return fit_at_its_offset(oldest, request) ? oldest : NULL;
	return search_and_fit(node, portal, request);
}
