/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The connection that two nodes' settings will give, on a net that they share. */
#ifndef DIAGNOSE_CHECK_PREDICT_H
#define DIAGNOSE_CHECK_PREDICT_H

#include "model/settings/config.h"

#include <lnd/tunables.h>

struct prediction {
	uint32_t net_id; /* 0 if neither names it, or they share none */
	enum tri connects;
	struct lnd_handshake handshake; /* on o2ib only */
	uint32_t hiw;			/* the dialler's, at the agreed depth */
	const char *cause; /* why it does not connect, or what is amiss although it does; or NULL */
	char text[800];
};

/* Whether they may be one net: that of a node whose files name none is any o2ib net. */
bool nets_meet(const struct config_net *a, const struct config_net *b);

/* Each array holds the dialler's, then the listener's. The names are for the text. */
void predict_net(const struct config *const configs[2], const struct config_net *const nets[2],
		 const char *const names[2], struct prediction *out);

/* The same for each net that they share, in the dialler's order. Returns how many,
 * which is also 1 if they share none and one does not start. */
size_t predict(const struct config *dialler, const struct config *listener,
	       const char *const names[2], struct prediction out[CONFIG_MAX_NETS]);

/* Whether LNet would not start with @config, or not as it asks. */
bool settings_fail(const struct config *config);

#endif
