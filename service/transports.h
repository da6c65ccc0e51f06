/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The real transports, by the names that --on takes. */
#ifndef SERVICE_TRANSPORTS_H
#define SERVICE_TRANSPORTS_H

#include <lnd/transport.h>

struct transport_choice {
	const char *name;     /* --on: "verbs" or "ofi"; NULL means verbs */
	const char *provider; /* --provider, for ofi: NAME or NAME:MAJOR.MINOR; NULL means tcp */
	uint32_t threads;     /* how many nodes the process will run; 0 means 1 */
};

/*
 * Open a transport for one node; free it with lnd_transport_free(). Returns 0,
 * -EINVAL for bad usage (an unknown or unsuitable name or provider), or another
 * negative errno when this machine cannot do it.
 */
int transport_open(const struct transport_choice *choice, struct lnd_transport **tp,
		   struct lnd_error *why);

#endif
