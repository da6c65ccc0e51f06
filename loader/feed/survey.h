/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What no event tells: this machine's ports and the kernel's LNet, as they are now. */
#ifndef LOADER_FEED_SURVEY_H
#define LOADER_FEED_SURVEY_H

#include "loader/system/lnet.h"
#include "loader/system/rdma.h"
#include "model/filter.h"
#include "model/model.h"

struct survey {
	const struct event_filter *filter; /* chooses what is applied; may be NULL */
	uint64_t started;		   /* what changed after this is newer than the survey */
	bool has_ports;
	bool has_nis;
	struct snapshot found;
};

/* This may take seconds. On a failure, what could be read is still there to apply and free. */
int survey_take(struct survey *survey, bool with_peers, struct lnd_error *why);

void survey_apply(const struct survey *survey, struct model *model, struct host *host);
void survey_free(struct survey *survey);

#endif
