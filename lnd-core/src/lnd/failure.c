// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "failure.h"

const struct failure failures[] = {
	[FAIL_SHUTDOWN] = { "shutdown", ESHUTDOWN, .final = true },
	[FAIL_NI_DOWN] = { "ni-down", ECONNABORTED, .blame = BLAME_NONE },
	[FAIL_PEER_NI_DOWN] = { "peer-ni-down", ECONNABORTED, .blame = BLAME_NONE },
	[FAIL_NI_CLOSED] = { "ni-closed", ECONNABORTED, .blame = BLAME_NONE },
	[FAIL_PEER_RESTARTED] = { "peer-restarted", ECONNRESET, .blame = BLAME_NONE },
	[FAIL_SUPERSEDED] = { "superseded", ECONNABORTED, .blame = BLAME_NONE },
	[FAIL_ABANDONED] = { "abandoned", ECONNABORTED, .blame = BLAME_NONE },
	[FAIL_RETRYING] = { "retrying", ECONNREFUSED, .blame = BLAME_NONE },
	[FAIL_DISCONNECTED] = { "disconnected", ECONNABORTED, BLAME_PEER, .only_busy = true },
	[FAIL_RETRY_EXCEEDED] = { "retry-exceeded", ETIMEDOUT, BLAME_PEER, .silence = true },
	[FAIL_SILENT] = { "unacknowledged", ETIMEDOUT, BLAME_PEER, .silence = true },
	[FAIL_SEND] = { "send-failed", ECONNABORTED, .blame = BLAME_PEER },
	[FAIL_QP] = { "qp-error", ECONNABORTED, .blame = BLAME_LOCAL },
	[FAIL_POST] = { "post-failed", ECONNABORTED, .blame = BLAME_LOCAL },
	[FAIL_PROTOCOL] = { "protocol-error", EPROTO, BLAME_PEER, .final = true },
	[FAIL_NO_CREDITS] = { "no-credits", ETIMEDOUT, .blame = BLAME_LOCAL },
	[FAIL_NO_ANSWER] = { "no-answer", ETIMEDOUT, .blame = BLAME_PEER },
	[FAIL_COMPLETIONS_LATE] = { "completions-late", ETIMEDOUT, .blame = BLAME_BOTH },
	[FAIL_DEADLINE] = { "deadline", ETIMEDOUT, .blame = BLAME_NONE },
	[FAIL_ADDR] = { "addr-error", EHOSTUNREACH, .blame = BLAME_BOTH },
	[FAIL_ROUTE] = { "route-error", EHOSTUNREACH, .blame = BLAME_BOTH },
	[FAIL_UNREACHABLE] = { "unreachable", EHOSTUNREACH, .blame = BLAME_BOTH },
	[FAIL_CONNECT_TIMEOUT] = { "connect-timeout", ETIMEDOUT, .blame = BLAME_BOTH },
	[FAIL_CONNECT] = { "connect-error", ECONNABORTED, .blame = BLAME_LOCAL },
	[FAIL_NO_LISTENER] = { "no-listener", EHOSTUNREACH, BLAME_BOTH, .final = true },
	[FAIL_REJECTED] = { "rejected", ECONNREFUSED, BLAME_PEER, .final = true },
	[FAIL_NO_RESOURCES] = { "no-resources", ENOMEM, .blame = BLAME_LOCAL },
	[FAIL_DEVICE_TOO_SMALL] = { "device-too-small", ENOMEM, BLAME_LOCAL, .final = true },
};

const char *blame_name(enum blame blame)
{
	static const char *const names[] = { NULL, "local", "peer", "both" };

	return names[blame];
}
