/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Keeps a model current, from files or from the tracer, on threads of its own: whoever reads the
 * model can take their time, as long as they do not hold it meanwhile.
 */
#ifndef LOADER_FEED_FEED_H
#define LOADER_FEED_FEED_H

#include "loader/trace/tracer.h"
#include "model/model.h"
#include "readers/merge.h"

struct feed_opts {
	struct merge_opts files;
	/* Without files, this machine is read. @tracer may be NULL; else it is the feed's till it
	 * closes. */
	struct tracer *tracer;
	bool skip_simulations; /* leave out processes whose devices are the simulator's */
	const struct event_filter *filter; /* may be NULL */
	bool to_the_end; /* read even pipes to their end before feed_open() returns */
	size_t max_peers;
	uint64_t survey_ns; /* how often this machine's ports and LNet are read; 0 is never */
};

struct feed;

/* Regular files are read to their end before this returns; pipes are followed. */
int feed_open(const struct feed_opts *opts, struct feed **out, struct lnd_error *why);

/* Hold the model still, and let it go again. */
struct model *feed_lock(struct feed *feed);
void feed_unlock(struct feed *feed);

/* Readable once no more events will come. */
int feed_fd(const struct feed *feed);

/* 0, or the error that ended the feed. */
int feed_error(struct feed *feed, struct lnd_error *why);

void feed_close(struct feed *feed);

#endif
