/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The handshake that two nodes' settings will give. */
#ifndef DIAGNOSE_CHECK_PREDICT_H
#define DIAGNOSE_CHECK_PREDICT_H

#include "model/settings/config.h"

#include <lnd/tunables.h>

struct prediction {
	const struct config_net *net; /* the dialler's, or NULL if they share none */
	uint32_t net_id;	      /* 0 if neither names it */
	struct lnd_handshake handshake;
	uint32_t hiw;	   /* the dialler's, at the agreed depth */
	const char *cause; /* why it does not connect, or what is amiss although it does; or NULL */
	char text[400];
};

/*
 * Predict for each o2ib net that they share, in the dialler's order. Returns how many, and at
 * least 1. @names are the dialler's and the listener's, for the text.
 */
size_t predict(const struct config *dialler, const struct config *listener,
	       const char *const names[2], struct prediction out[CONFIG_MAX_NETS]);

/* Whether any of them is a failure to connect. Nodes that a router joins need not. */
bool predictions_fail(const struct prediction *predictions, size_t count);

/* Whether LNet would not start with @config. */
bool settings_fail(const struct config *config);

#endif
