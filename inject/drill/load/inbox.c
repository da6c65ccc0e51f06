// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Traffic with 'match: shared': all its PUTs to one member go to the start of one match, which
 * stays. Each completion must find its own PUT's bytes there.
 */
#include "inject/drill/load/transfer.h"

#include "service/pattern.h"

#include <errno.h>
#include <stdlib.h>

#define INBOX_PORTAL 2

struct inbox {
	struct inbox *next; /* of the same member */
	const struct drill_traffic *spec;
	struct member *member;
	struct payload payload;
};

int inbox_open(struct member *member, const struct drill_traffic *spec)
{
	struct inbox *inbox = run_alloc(member->run, 1, sizeof(*inbox));

	if (!inbox)
		return -ENOMEM;
	*inbox = (struct inbox){ .next = member->inboxes, .spec = spec, .member = member };
	member->inboxes = inbox;
	if (payload_shape(&inbox->payload, spec, spec->most_size))
		return run_fail(member->run, -ENOMEM, "out of memory");
	return 0;
}

/* A PUT may arrive after its transfer has been used again, so it says which bytes it carries. */
void inbox_aim(const struct transfer *t, struct lnd_op *op)
{
	op->portal = INBOX_PORTAL;
	op->user_data = t->index * PATTERN_WINDOWS + t->sequence % PATTERN_WINDOWS;
}

static void on_put(void *ctx, const struct lnd_completion *done)
{
	struct inbox *inbox = ctx;
	struct run *run = inbox->member->run;
	struct workload *workload = run->workload;
	uint64_t index = done->user_data / PATTERN_WINDOWS;
	struct transfer *t = index < workload->made_count ? workload->made[index] : NULL;
	bool is_awaited = t && t->link && t->id == (done->match_bits & LEDGER_ID_MASK);
	uint64_t began = is_awaited ? t->began : run_now(run);
	bool is_intact;

	if (!ledger_note_target(&workload->ledger, run, done, began))
		return;
	is_intact = (!is_awaited || done->len == t->near.len) &&
		    payload_starts_with(&inbox->payload, done->user_data, done->len);
	if (!is_intact) {
		judge_count(run, inbox->spec, began, DRILL_CORRUPT, 1);
		rule_break(
			run, RULE_CORRUPT,
			"%s was told of a PUT of %u bytes from %s, with other bytes in the match",
			member_name(inbox->member).text, done->len, inbox->spec->from->name);
	}
	if (is_awaited)
		transfer_reached_inbox(t, is_intact);
}

int inboxes_attach(struct member *member)
{
	int err = 0;

	for (struct inbox *inbox = member->inboxes; !err && inbox; inbox = inbox->next) {
		struct lnd_match_opts opts = {
			.sz = sizeof(opts),
			.portal = INBOX_PORTAL,
			.match_bits = ledger_bits(member->run, inbox->spec, 0),
			.ignore_bits = LEDGER_ID_MASK,
			.buffer = payload_buffer(&inbox->payload, inbox->spec, member),
			.flags = LND_MATCH_PUT,
			.fn = on_put,
			.ctx = inbox,
		};

		err = lnd_match_attach(member->node, &opts, NULL);
	}
	return err;
}

void inboxes_free(struct member *member)
{
	while (member->inboxes) {
		struct inbox *inbox = member->inboxes;

		member->inboxes = inbox->next;
		payload_free(&inbox->payload);
		free(inbox);
	}
}
