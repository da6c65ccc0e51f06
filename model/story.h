/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What an event means, in words. The text is raw: escape it for wherever it goes. */
#ifndef MODEL_STORY_H
#define MODEL_STORY_H

#include "model/event.h"

#define STORY_CHARS   1024
#define STORY_REJECTS 64

enum event_tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD, TONE_FAULT };

struct story_text {
	char text[STORY_CHARS];
};

/* Remembers recent rejects, so that the connection that follows one can tell of it. Start at 0. */
struct storyteller {
	struct story_reject {
		uint64_t pair; /* a hash of the host and both NIDs; 0 if the slot is free */
		char words[64];
	} rejects[STORY_REJECTS];
};

/* Where it happened: "mlx5_0:1 (ib0) 192.0.2.1@o2ib", or "192.0.2.1@o2ib -> 192.0.2.2@o2ib". */
void event_place(const struct lnd_event *ev, struct story_text *out);

/* What happened: "queue depth 32 over 8, retried, up at 8". @teller may be NULL. */
void event_story(struct storyteller *teller, const struct lnd_event *ev, struct story_text *out);

enum event_tone event_tone(const struct lnd_event *ev);

/* What LNet or its LND does about a fault, as against the fault itself or what only we see. */
bool event_is_reaction(const struct lnd_event *ev);

#endif
