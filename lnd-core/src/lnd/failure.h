/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Every way in which a connection, or an attempt at one, ends, and what follows from it. */
#ifndef CORE_FAILURE_H
#define CORE_FAILURE_H

#include "lnd-core/src/base/common.h"

enum blame { BLAME_NONE, BLAME_LOCAL, BLAME_PEER, BLAME_BOTH };

enum failure_id {
	FAIL_SHUTDOWN,
	FAIL_NI_DOWN,
	FAIL_PEER_NI_DOWN,
	FAIL_NI_CLOSED,
	FAIL_PEER_RESTARTED,
	FAIL_SUPERSEDED,
	FAIL_ABANDONED,
	FAIL_RETRYING,
	FAIL_DISCONNECTED,
	FAIL_RETRY_EXCEEDED,
	FAIL_SILENT,
	FAIL_SEND,
	FAIL_QP,
	FAIL_POST,
	FAIL_PROTOCOL,
	FAIL_NO_CREDITS,
	FAIL_NO_ANSWER,
	FAIL_COMPLETIONS_LATE,
	FAIL_DEADLINE,
	FAIL_ADDR,
	FAIL_ROUTE,
	FAIL_UNREACHABLE,
	FAIL_CONNECT_TIMEOUT,
	FAIL_CONNECT,
	FAIL_NO_LISTENER,
	FAIL_REJECTED,
	FAIL_NO_RESOURCES,
	FAIL_DEVICE_TOO_SMALL,
};

struct failure {
	const char *cause;
	int error;
	enum blame blame;
	bool final;	/* trying the same again will not help */
	bool silence;	/* nothing came back from the peer's device */
	bool only_busy; /* nobody is to blame if the connection was idle */
};

extern const struct failure failures[];

/* NULL for BLAME_NONE. */
const char *blame_name(enum blame blame);

#endif
