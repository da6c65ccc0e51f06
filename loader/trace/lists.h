/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Finds LNet's lists of the messages in flight, one for each CPU partition, and walks them. */
#ifndef LOADER_TRACE_LNET_LISTS_H
#define LOADER_TRACE_LNET_LISTS_H

#include "loader/trace/flights.h"
#include "loader/trace/message_programs.h"

struct lists {
	const struct message_programs *programs;
	uint64_t the_lnet;
	size_t word; /* of the_lnet, that leads to the lists; 0 until it is found */
};

/* Set @lists->the_lnet from the kernel's symbols. Returns 0 or -errno. */
int lists_locate(struct lists *lists, struct lnd_error *why);

/* Whether they have been found, now or before. They exist only while LNet is configured. */
bool lists_find(struct lists *lists);

enum lists_seen {
	LISTS_ALL,
	LISTS_SOME,	/* there are too many messages, or LNet is starting or stopping */
	LISTS_UNPROVED, /* there are messages, but no layout to read them by */
};

/* Show each message to flights_see(). */
enum lists_seen lists_walk(struct lists *lists, struct flights *flights);

#endif
