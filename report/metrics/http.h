/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Serves metrics at /metrics, from a thread of its own. */
#ifndef REPORT_METRICS_HTTP_H
#define REPORT_METRICS_HTTP_H

#include "report/metrics/exposition.h"

#define HTTP_MAX_CLIENTS  256
#define HTTP_IDLE_SECONDS 10

struct http_url {
	char text[96];
};

/*
 * Listen on "ADDR:PORT", "[IPV6]:PORT" or, for every address, ":PORT". Port 0 picks a free one.
 * Returns a socket; -EINVAL for a bad @address; or another errno.
 */
int http_listen(const char *address, struct http_url *url, struct lnd_error *why);

struct http_server;

/* Takes @socket over, even if it fails. @source must outlive the server. */
int http_start(int socket, struct metrics_source source, struct http_server **out,
	       struct lnd_error *why);

void http_stop(struct http_server *server);

#endif
