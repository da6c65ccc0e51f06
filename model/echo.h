/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * One happening may be reported several times over: a port's failure by the kernel and by each
 * liblnd NI on that port, a reject by a log and by a capture. It should count once.
 */
#ifndef MODEL_ECHO_H
#define MODEL_ECHO_H

#include <lnd/event.h>

#define ECHO_SLOTS     8192
#define ECHO_REPORTERS 6

/* All zeros is empty. */
struct echoes {
	struct echo {
		uint64_t happening; /* a hash */
		uint64_t moment;
		uint32_t counted;
		struct echo_reporter {
			uint32_t id;
			uint32_t reports;
		} reporters[ECHO_REPORTERS];
	} slots[ECHO_SLOTS];
};

/* Whether another reporter has just told of @ev, as many times as its own now has. */
bool event_is_echo(struct echoes *echoes, const struct lnd_event *ev, uint64_t now);

#endif
