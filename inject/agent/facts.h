/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What an agent tells of its host. Text that is not known is empty, and all of it is untrusted. */
#ifndef INJECT_AGENT_FACTS_H
#define INJECT_AGENT_FACTS_H

#include "model/known.h"

#include <lnd/node.h>

#define HOST_NAME_CHARS	  256
#define HOST_MAX_SETTINGS 48

/* One NI of its LNet. */
struct host_rail {
	lnd_nid_t nid;
	char device[64]; /* empty if it is on no RDMA port, and so takes no fault of a port's */
	uint32_t port;
	char netdev[16];
	enum tri is_up;
	struct reading health;
};

/* A setting in force, such as "ko2iblnd.peer_credits". */
struct host_setting {
	char name[48], value[48];
};

struct host_facts {
	char name[HOST_NAME_CHARS];		   /* as it was reached; empty for this host */
	char hostname[72];			   /* as it calls itself */
	char lndtrace[32], kernel[72], lustre[48]; /* versions */
	char lustre_tools[48];
	bool has_lnet;
	struct lnd_error unread;	     /* why some of its LNet could not be read, or "" */
	enum tri forwards;		     /* it is a router */
	struct host_rail rails[LND_MAX_NIS]; /* o2ib's first; a drill's NODE/1 is the first */
	size_t rail_count;
	struct host_setting settings[HOST_MAX_SETTINGS];
	size_t setting_count;

	/* Its wall clock less ours, give or take the error. Its times reach us corrected. */
	int64_t clock_offset;
	uint64_t clock_error;
	bool is_traced;
	struct lnd_error not_traced; /* why not, once that was asked for */
};

#endif
