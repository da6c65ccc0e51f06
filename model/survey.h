/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a snapshot does to the model: it tells what no event does. */
#ifndef MODEL_SURVEY_H
#define MODEL_SURVEY_H

#include "model/filter.h"
#include "model/model.h"

/* Longer than Lustre waits between pings, or between tries to reconnect. */
#define UNUSED_NS (120 * LND_SEC)

/* @filter, which may be NULL, chooses what is applied. Events newer than @found stand. */
void survey_apply(const struct snapshot *found, const struct event_filter *filter,
		  struct model *model, struct host *host);

#endif
