// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The lines of ksocklnd, and of LNet's acceptor and sockets, which only it uses. */
#include "readers/log/patterns/rows.h"

#include <stdio.h>
#include <string.h>

/* Some of these lines say "from ip ADDRESS", and one "from from ADDRESS". */
static void finish_hello(struct lnd_event *ev, const char *message)
{
	const char *words = strstr(message, " from ip ") ?: strstr(message, " from from ");
	char addr[sizeof(ev->peer_addr)];

	if (words && sscanf(words, " from %*s %55s", addr) == 1) {
		addr[strlen(addr) - (addr[strlen(addr) - 1] == ':')] = 0;
		LND_EVENT_SET_TEXT(ev, peer_addr, addr);
	}
	finish_rc(ev, message);
}

/* clang-format off */
const struct log_pattern log_socklnd_patterns[] = {
	/* Dialling */
	{ "Connection to {peer} at host {} was refused", REFUSED(NO_LISTENER, NULL) },
	{ "Connection to {peer} at host {} was unreachable", IS(UNREACHABLE, NULL) },
	{ "Connection to {peer} at host {} took too long", IS(TIMEOUT, "connect") },
	{ "Connection to {peer} at host {} was reset", IS(CONN_FAILED, "reset") },
	{ "Protocol error connecting to {peer}", IS(CONN_FAILED, "bad-hello") },
	{ "No privileged ports available to connect to {peer}", IS(CONN_FAILED, "no-free-port") },
	{ "Unexpected error {error} connecting to {peer}", IS(CONN_FAILED, NULL) },
	{ "Error {error} connecting {} -> {peer_addr}", IS(CONN_FAILED, NULL) },
	{ "massive consecutive re-connecting to {peer_addr}", IS(CONN_FAILED, NULL) },
	{ "Connected successfully to {peer} on host {}, but they claimed they were {to_peer}", IS(CONN_FAILED, "wrong-nid") },
	{ "Not creating conn {peer} type {}: duplicate", IS(CONN_FAILED, "duplicate") },
	{ "Not creating conn {peer} type {} race", IS(CONN_FAILED, "duplicate") },
	{ "Not creating conn {peer}", IS(CONN_FAILED, NULL) },
	{ "No usable routes to {peer}", NOTE("no-route") },
	{ "Refusing to create a connection to userspace", NOTE("bad-call") },

	/* Accepting */
	{ "Refusing connection from {peer_addr} for {nid}: No matching NI", WE_REFUSE(FATAL, "wrong-nid") },
	{ "Refusing connection from {peer_addr} for {nid}: NI does", WE_REFUSE(FATAL, "wrong-nid") },
	{ "Refusing connection from {peer_addr}: insecure port", WE_REFUSE(FATAL, "privileged-port") },
	{ "Refusing connection from {peer_addr} magic ", WE_REFUSE(FATAL, "bad-request") },
	{ "Dropping connection request from {peer_addr}: memory", WE_REFUSE(NO_RESOURCES, NULL) },

	/* The first exchange */
	{ "Error {error} reading {} from {peer_addr}", IS(CONN_FAILED, "hello-failed"), .finish = finish_hello },
	{ "Error {error} sending HELLO {} to {peer_addr}", IS(CONN_FAILED, "hello-failed"), .finish = finish_hello },
	{ "Error reading {} from {peer_addr}", IS(CONN_FAILED, "hello-failed"), .finish = finish_hello },
	{ "Error sending HELLO {} to {peer_addr}", IS(CONN_FAILED, "hello-failed"), .finish = finish_hello },
	{ "Error sending magic+version {} from {peer_addr}", IS(CONN_FAILED, "bad-hello") },
	{ "Bad magic(1) {} from {peer_addr}", IS(CONN_FAILED, "bad-hello") },
	{ "Unknown protocol{} from {peer_addr}", IS(CONN_FAILED, "bad-hello") },
	{ "Expecting a HELLO hdr{}from {peer_addr}", IS(CONN_FAILED, "bad-hello") },
	{ "Bad nips {} from ip {peer_addr}", IS(CONN_FAILED, "bad-hello") },
	{ "Zero IP[{}] from ip {peer_addr}", IS(CONN_FAILED, "bad-hello") },
	{ "Unexpected type {} from {peer} ip ", IS(CONN_FAILED, "bad-hello") },
	{ "Mismatched types: me {}, {peer} ip ", IS(CONN_FAILED, "bad-hello") },

	/* An established connection */
	{ "Timeout sending data to {peer}", IS(TIMEOUT, "tcp-send") },
	{ "Timeout error while writing to {peer_addr}", IS(TIMEOUT, "tcp-send") },
	{ "Total {} stale ZC_REQs for peer_ni {peer}", IS(TIMEOUT, "tcp-send") },
	{ "Total {} stale ZC_REQs for peer {peer}", IS(TIMEOUT, "tcp-send") },
	{ "Timeout receiving from {peer}", IS(TIMEOUT, "tcp-receive") },
	{ "A connection with {peer} ({}) timed out", IS(TIMEOUT, "tcp") },
	{ "A connection with {peer} ({}) was reset", IS(CONN_DOWN, "reset") },
	{ "Host {peer_addr} reset our connection", IS(CONN_DOWN, "reset") },
	{ "An unexpected network error {error} occurred with {peer}", IS(CONN_DOWN, "socket-error") },
	{ "[{}] Error {error} on read from {peer}", IS(CONN_DOWN, "socket-error") },
	{ "There was an unexpected network error while writing to {peer_addr}", IS(CONN_DOWN, "socket-error"), WITH_RC },
	{ "Completing partial receive from {peer}", IS(CONN_DOWN, "partial-receive") },
	{ "Incomplete receive of {} from {peer}", IS(CONN_DOWN, "partial-receive") },
	{ "Deleting packet type {} len {bytes} {nid}->{peer}", IS(OP_FAILED, "dropped") },
	{ "Deleting packet type {}->{peer}", IS(OP_FAILED, "dropped") },
	{ "Deleting noop packet", IS(OP_FAILED, "dropped") },
	{ "{peer}: Checksum error", BROKE("bad-checksum") },
	{ "{peer}: Unknown ZC-ACK cookie", BROKE("bad-cookie") },
	{ "{peer}: duplicated ZC cookie", BROKE("bad-cookie") },
	{ "{peer}: Unknown message type", BROKE("bad-type") },
	{ "{} ENOMEM tx ", NOTE("out-of-memory") },
	{ "Can't add peer_ni {peer}", NOTE("out-of-memory") },

	/* This host's sockets */
	{ "Can't create socket: port {port} already in use", NO_START("port-in-use") },
	{ "Can't create socket", NOTE("socket-error"), WITH_RC },
	{ "Can't set SO_", NOTE("socket-error"), WITH_RC },
	{ "Can't set TCP_", NOTE("socket-error"), WITH_RC },
	{ "Can't set socket ", NOTE("socket-error"), WITH_RC },
	{ "Can't set {} tcp backoff", NOTE("socket-error"), WITH_RC },
	{ "Can't set send buffer", NOTE("socket-error"), WITH_RC },
	{ "Can't set receive buffer", NOTE("socket-error"), WITH_RC },
	{ "Can't set buffer tx", NOTE("socket-error"), WITH_RC },
	{ "Can't disable nagle", NOTE("socket-error"), WITH_RC },
	{ "Error trying to bind to ", NOTE("socket-error"), WITH_RC },
	{ "Error {error} getting sock ", NOTE("socket-error"), WITH_RC },
	{ "Error getting sock ", NOTE("socket-error"), WITH_RC },
	{ "Can't determine new connection's address", NOTE("socket-error"), WITH_RC },
	{ "Accept error {error}", NOTE("socket-error"), WITH_RC },
	{ "No net device for interface", NOTE("socket-error"), WITH_RC },

	/* Starting, stopping and settings */
	{ "ksocklnd: failed to find interface {netdev}", NO_START("no-interface") },
	{ "ksocklnd: requested {} interfaces found", NO_START("no-interface") },
	{ "ksocklnd: found duplicate ", NO_START("bad-networks") },
	{ "ksocklnd failed to allocate ", NO_START("no-resources") },
	{ "socklnd conns_per_peer is capped", NOTE("advice") },
	{ "irq_affinity is removed", NOTE("advice") },
	{ "Can't set CPU partition affinity", NOTE("advice") },
	{ "obsolete IOC_LIBCFS_REGISTER_MYNID", NOTE("advice") },
	{ "waiting for {} threads to terminate", NOTE("shutdown-stuck") },
	{ "waiting for {} peers to disconnect", NOTE("shutdown-stuck") },
	{ "Active peer_ni on shutdown: {peer}", NOTE("shutdown-stuck") },
	{ "Can't create peer_ni: network shutdown", NOTE("notice") },
	{ "Route {peer} {} connected to ", NOTE("notice") },
	{ "Duplicate route {peer}", NOTE("notice") },
	{ "Found {} duplicate conns", NOTE("notice") },
	{ "Can't find peer_ni {peer}", NOTE("internal-error") },
	{ "ksnc_type bad", NOTE("internal-error") },
	{ "ConnCB: ref ", NOTE("dump") },
	{ "Conn: ref ", NOTE("dump") },
	{ "Route: ref ", NOTE("dump") },
	{ "Conn {} [type, closing", NOTE("dump") },
	{ "Conn {} rx [", NOTE("dump") },
	{ "Conn {} tx [", NOTE("dump") },
	{ "Conn {} sched [", NOTE("dump") },
	{ 0 },
};
/* clang-format on */
