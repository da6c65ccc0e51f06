/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One end of a connection, from a socket address or from a request on the wire. */
#ifndef LOADER_TRACE_ENDPOINT_H
#define LOADER_TRACE_ENDPOINT_H

#include "bpf/records.h"
#include "model/handshake.h"

/* Where a request's private data has the consumer's, after rdma_cm's addresses. */
#define REQUEST_CONSUMER_DATA_AT 36

struct endpoint endpoint_of_sockaddr(const uint8_t sockaddr[SOCKADDR_BYTES]);

/* False if @request did not come from rdma_cm, and so names no addresses. */
bool endpoints_of_request(const struct wire_request *request, struct endpoint *dialler,
			  struct endpoint *listener);

/* In host order; 0 for another family. */
uint32_t endpoint_ipv4(const struct endpoint *end);

#endif
