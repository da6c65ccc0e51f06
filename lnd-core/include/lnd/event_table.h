/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The one event vocabulary. The enums, struct lnd_event, the USDT probes, the
 * JSON keys and docs/events.md all come from these tables. Numbers and names
 * are stable: append, never renumber. It includes nothing, so BPF can use it.
 */
#ifndef LND_EVENT_TABLE_H
#define LND_EVENT_TABLE_H

/* clang-format off */

/* VALUE(key, type, C type, meaning) and CHARS(key, type, size, meaning) */
#define LND_EVENT_FIELDS(VALUE, CHARS) \
	VALUE(time, TIME, uint64_t, "when it happened") \
	CHARS(host, TEXT, 72, "the node's name") \
	VALUE(source, SOURCE, uint32_t, "kernel, core, log, capture or injector") \
	VALUE(uptime_ns, NUMBER, uint64_t, "time since boot, where a log gives no date") \
	CHARS(device, TEXT, 64, "RDMA device") \
	VALUE(port, NUMBER, uint32_t, "port of the device") \
	CHARS(netdev, TEXT, 16, "network interface") \
	VALUE(nid, NID, uint64_t, "local NID") \
	CHARS(nids, LIST, 128, "every local NID affected, where there are several") \
	VALUE(peer, NID, uint64_t, "remote NID") \
	CHARS(addr, TEXT, 56, "local address and port") \
	CHARS(peer_addr, TEXT, 56, "remote address and port") \
	VALUE(conn, NUMBER, uint64_t, "identifies a connection within its source") \
	VALUE(direction, DIRECTION, uint32_t, "sent or received; on conn-up, what this end did with the request") \
	VALUE(reason, REASON, uint32_t, "why a connection was rejected") \
	VALUE(cm_reason, NUMBER, uint32_t, "the IB CM's reject code") \
	VALUE(version, NUMBER, uint32_t, "o2ib protocol version, 1 or 2") \
	VALUE(queue_depth, NUMBER, uint32_t, "offered on a request, agreed on conn-up, the rejecter's limit on reject") \
	VALUE(max_frags, NUMBER, uint32_t, "as queue_depth, for fragments") \
	VALUE(offered_depth, NUMBER, uint32_t, "the queue depth asked for; on conn-up, at the first attempt") \
	VALUE(offered_frags, NUMBER, uint32_t, "as offered_depth, for fragments") \
	VALUE(incarnation, NUMBER, uint64_t, "the sender's start stamp") \
	VALUE(retry, FLAG, bool, "whether the dialler tries again") \
	VALUE(attempts, NUMBER, uint32_t, "tries made, this one included") \
	CHARS(cause, TEXT, 32, "why, as a short fixed name") \
	VALUE(error, ERRNO, int32_t, "errno name, such as ETIMEDOUT") \
	CHARS(blame, TEXT, 8, "whose health it lowers: local, peer or both") \
	VALUE(code, NUMBER, uint32_t, "the raw number of an event or reason") \
	VALUE(qp, NUMBER, uint32_t, "queue pair number") \
	VALUE(duration_ns, NUMBER, uint64_t, "how long it took, lasted or will last") \
	VALUE(to_nid, NID, uint64_t, "local NID that took over") \
	VALUE(to_peer, NID, uint64_t, "remote NID that took over") \
	CHARS(state, TEXT, 16, "up or down") \
	VALUE(health, NUMBER, uint32_t, "LNet health value, 0 to 1000") \
	VALUE(credits, NUMBER, uint32_t, "send credits left") \
	VALUE(owed, NUMBER, uint32_t, "credits owed to the peer") \
	VALUE(reserved, NUMBER, uint32_t, "reserved credits left") \
	VALUE(hiw, NUMBER, uint32_t, "credits owed at which a NOOP returns them") \
	CHARS(op, TEXT, 16, "put or get; or an o2ib message type") \
	VALUE(bytes, NUMBER, uint64_t, "payload size") \
	VALUE(count, NUMBER, uint64_t, "how many this event stands for") \
	CHARS(name, TEXT, 48, "the pool, hook, handler or module concerned") \
	VALUE(size, NUMBER, uint32_t, "objects in a pool; entries asked of a queue") \
	VALUE(in_use, NUMBER, uint32_t, "objects of a pool in use") \
	VALUE(limit, NUMBER, uint32_t, "the bound that applies") \
	VALUE(sent_messages, NUMBER, uint64_t, "running total") \
	VALUE(sent_bytes, NUMBER, uint64_t, "running total of payload") \
	VALUE(received_messages, NUMBER, uint64_t, "running total") \
	VALUE(received_bytes, NUMBER, uint64_t, "running total of payload") \
	VALUE(stalls, NUMBER, uint64_t, "running total of waits for a credit") \
	VALUE(stall_ns, NUMBER, uint64_t, "running total of time waiting for credits") \
	CHARS(fault, TEXT, 24, "name of an injected fault") \
	VALUE(injected, FLAG, bool, "true where we caused it") \
	VALUE(pid, NUMBER, uint32_t, "process that links liblnd") \
	CHARS(data, TEXT, 304, "raw private data in hex, without trailing zeros") \
	CHARS(detail, TEXT, 160, "free text for people") \
	CHARS(net, TEXT, 24, "the remote network of a route")

/* KIND(number, CONSTANT, probe, name, usual fields, meaning) */
#define LND_EVENT_KINDS(KIND) \
	KIND(1, PORT_ERR, port_err, "port-err", "device port netdev nid", "a port lost its link") \
	KIND(2, PORT_ACTIVE, port_active, "port-active", "device port netdev nid", "a port became active") \
	KIND(3, DEVICE_FATAL, device_fatal, "device-fatal", "device nid", "a device failed") \
	KIND(4, LID_CHANGE, lid_change, "lid-change", "device port", "a port's LID changed") \
	KIND(5, PKEY_CHANGE, pkey_change, "pkey-change", "device port", "a port's P_Key table changed") \
	KIND(6, SM_CHANGE, sm_change, "sm-change", "device port", "the subnet manager changed") \
	KIND(7, GID_CHANGE, gid_change, "gid-change", "device port", "a port's GID table changed") \
	KIND(8, CLIENT_REREGISTER, client_reregister, "client-reregister", "device port", "the subnet manager asks clients to register again") \
	KIND(9, QP_EVENT, qp_event, "qp-event", "device qp cause code", "an event on a queue pair, shared receive queue or work queue") \
	KIND(10, CQ_ERROR, cq_error, "cq-error", "device cause code", "a completion queue overran or failed") \
	KIND(11, UNKNOWN_EVENT, unknown_event, "unknown-event", "device code", "a device event that this version does not know") \
	KIND(12, DEVICE_REMOVED, device_removed, "device-removed", "device", "a device is going offline") \
	KIND(13, DEVICE_ADDED, device_added, "device-added", "device port nid", "a device appeared, came back or took over an address") \
	KIND(14, RESET_START, reset_start, "reset-start", "device cause", "a device reset begins") \
	KIND(15, RESET_END, reset_end, "reset-end", "device duration_ns", "a device reset ended") \
	KIND(16, HANDLER_STAYED, handler_stayed, "handler-stayed", "device name", "a handler stayed on a device that went offline") \
	KIND(17, LINK_DOWN, link_down, "link-down", "netdev nid", "a network interface lost its link") \
	KIND(18, LINK_UP, link_up, "link-up", "netdev nid", "a network interface has its link back") \
	KIND(19, ADDR_CHANGE, addr_change, "addr-change", "netdev nid cause", "an address was lost, came back or moved to another device") \
	KIND(20, CONN_REQUEST, conn_request, "conn-request", "nid peer direction version queue_depth max_frags", "a connection was asked for") \
	KIND(21, CONN_ACCEPT, conn_accept, "conn-accept", "nid peer direction version queue_depth max_frags", "a request was accepted") \
	KIND(22, REJECT, reject, "reject", "nid peer direction reason cm_reason queue_depth max_frags offered_depth offered_frags retry", "a request was rejected") \
	KIND(23, CONN_UP, conn_up, "conn-up", "nid peer conn direction version queue_depth max_frags offered_depth offered_frags hiw attempts duration_ns", "a connection is established") \
	KIND(24, CONN_DOWN, conn_down, "conn-down", "nid peer conn cause error blame", "an established connection closed") \
	KIND(25, CONN_FAILED, conn_failed, "conn-failed", "nid peer cause reason error blame attempts duration_ns", "an attempt to connect was given up") \
	KIND(26, ADDR_ERROR, addr_error, "addr-error", "nid peer error", "the peer's address did not resolve") \
	KIND(27, ROUTE_ERROR, route_error, "route-error", "nid peer error", "no route to the peer was found") \
	KIND(28, UNREACHABLE, unreachable, "unreachable", "nid peer error", "the peer's connection manager did not answer") \
	KIND(29, CM_IGNORED, cm_ignored, "cm-ignored", "nid peer conn cause state", "a connection event came in a state where it means nothing") \
	KIND(30, DEPTH_LOWERED, depth_lowered, "depth-lowered", "nid peer offered_depth queue_depth", "the device cannot hold the queue depth wanted") \
	KIND(31, QUEUE_ERROR, queue_error, "queue-error", "nid peer cause size error", "a completion queue or queue pair could not be created") \
	KIND(32, PROTOCOL_ERROR, protocol_error, "protocol-error", "nid peer conn cause", "a peer sent something malformed or out of order") \
	KIND(33, PEER_RESTARTED, peer_restarted, "peer-restarted", "nid peer incarnation", "a peer came back with a new incarnation") \
	KIND(34, TIMEOUT, timeout, "timeout", "nid peer conn cause credits owed reserved duration_ns", "a message waited too long") \
	KIND(35, CREDIT_STALL, credit_stall, "credit-stall", "nid peer conn cause credits owed reserved duration_ns blame", "a connection has waited a second for a credit") \
	KIND(36, QUIESCED, quiesced, "quiesced", "nid peer conn error duration_ns", "a connection's send queue drained, or its deadline passed") \
	KIND(40, NI_DOWN, ni_down, "ni-down", "nid device port cause", "a local network interface is out of use") \
	KIND(41, NI_UP, ni_up, "ni-up", "nid device port duration_ns", "a local network interface is in use again") \
	KIND(42, NI_HELD, ni_held, "ni-held", "nid count duration_ns", "a flapping interface is held back") \
	KIND(43, PEER_NI_DOWN, peer_ni_down, "peer-ni-down", "peer", "a peer said that one of its interfaces is down") \
	KIND(44, PEER_NI_UP, peer_ni_up, "peer-ni-up", "peer", "a peer said that one of its interfaces is up again") \
	KIND(45, HEALTH, health, "health", "nid peer health cause", "a health value changed: of nid, or else of peer") \
	KIND(46, FAILOVER, failover, "failover", "nid peer to_nid to_peer cause count", "traffic to a peer left a rail for another") \
	KIND(47, RESEND, resend, "resend", "nid peer op bytes attempts", "an operation was sent again") \
	KIND(48, DUPLICATE, duplicate, "duplicate", "nid peer op", "a resent operation was recognised, and took no second effect") \
	KIND(49, RECOVERY, recovery, "recovery", "nid peer error", "a recovery ping ended") \
	KIND(50, DISCOVERED, discovered, "discovered", "peer count cause", "a peer's interfaces were learnt") \
	KIND(51, OP_FAILED, op_failed, "op-failed", "peer op bytes error cause duration_ns", "a PUT or GET failed") \
	KIND(52, POOL, pool, "pool", "nid name cause size in_use limit", "a pool grew, shrank, ran out or retired") \
	KIND(53, NI_STATS, ni_stats, "ni-stats", "nid device port state health credits sent_messages sent_bytes received_messages received_bytes stalls stall_ns size in_use limit", "an interface's totals, each second while they change") \
	KIND(54, CONN_STATS, conn_stats, "conn-stats", "nid peer conn health queue_depth credits owed reserved", "a connection's credits, each second while it is busy") \
	KIND(55, OP_STATS, op_stats, "op-stats", "pid nid op name count bytes duration_ns", "one bucket of a histogram of operations, summed in the kernel") \
	KIND(56, MESSAGE, message, "message", "nid peer op bytes credits", "one o2ib message, from a capture") \
	KIND(57, LOG_MESSAGE, log_message, "log-message", "nid peer cause detail", "an LNet log line that fits no other kind") \
	KIND(60, FAULT_START, fault_start, "fault-start", "fault nid device port duration_ns", "an injected fault began") \
	KIND(61, FAULT_END, fault_end, "fault-end", "fault nid device port", "an injected fault ended") \
	KIND(62, LOST, lost, "lost", "count name", "events were dropped before they could be read") \
	KIND(63, HOOK_ATTACHED, hook_attached, "hook-attached", "name cause", "a hook was attached") \
	KIND(64, HOOK_DETACHED, hook_detached, "hook-detached", "name cause", "a hook went away with its module") \
	KIND(65, BLIND, blind, "blind", "name duration_ns", "events of a module could not be seen for this long") \
	KIND(66, PROCESS_EXIT, process_exit, "process-exit", "pid", "a traced liblnd node ended") \
	KIND(67, STALL, stall, "stall", "nid peer cause count duration_ns", "messages to a peer have waited too long; cause says for what") \
	KIND(68, STALL_END, stall_end, "stall-end", "nid peer cause count duration_ns", "messages to a peer move again, or have been given up") \
	KIND(69, ROUTE_DOWN, route_down, "route-down", "net peer", "the route to a net through the gateway in peer is out of use") \
	KIND(70, ROUTE_UP, route_up, "route-up", "net peer", "the route to a net through the gateway in peer is in use again") \
	KIND(71, COMPLETION_ERROR, completion_error, "completion-error", "nid peer op cause code count", "a work request failed; cause and code give its status")

/* REASON(number, CONSTANT, name). 1 to 9 are o2ib's own; an IB CM code is 256 + code. */
#define LND_REJECT_REASONS(REASON) \
	REASON(1, RACE, "race") \
	REASON(2, NO_RESOURCES, "no-resources") \
	REASON(3, FATAL, "fatal") \
	REASON(4, VERSION, "version") \
	REASON(5, STALE, "stale") \
	REASON(6, MAX_FRAGS, "max-frags") \
	REASON(7, QUEUE_DEPTH, "queue-depth") \
	REASON(8, SERVICE_ID, "service-id") \
	REASON(9, TOO_EARLY, "too-early") \
	REASON(255, UNKNOWN, "unknown") \
	REASON(257, CM_NO_QP, "no-qp") \
	REASON(258, CM_NO_EEC, "no-eec") \
	REASON(259, CM_NO_RESOURCES, "cm-no-resources") \
	REASON(260, CM_TIMEOUT, "timeout") \
	REASON(261, CM_UNSUPPORTED, "unsupported") \
	REASON(262, CM_INVALID_COMM_ID, "invalid-comm-id") \
	REASON(263, CM_INVALID_COMM_INSTANCE, "invalid-comm-instance") \
	REASON(264, NO_LISTENER, "no-listener") \
	REASON(265, CM_INVALID_TRANSPORT, "invalid-transport") \
	REASON(266, CM_STALE, "stale-conn") \
	REASON(267, CM_NO_RDC, "no-rdc") \
	REASON(268, CM_INVALID_GID, "invalid-gid") \
	REASON(269, CM_INVALID_LID, "invalid-lid") \
	REASON(270, CM_INVALID_SL, "invalid-sl") \
	REASON(271, CM_INVALID_TRAFFIC_CLASS, "invalid-traffic-class") \
	REASON(272, CM_INVALID_HOP_LIMIT, "invalid-hop-limit") \
	REASON(273, CM_INVALID_PACKET_RATE, "invalid-packet-rate") \
	REASON(274, CM_INVALID_ALT_GID, "invalid-alt-gid") \
	REASON(275, CM_INVALID_ALT_LID, "invalid-alt-lid") \
	REASON(276, CM_INVALID_ALT_SL, "invalid-alt-sl") \
	REASON(277, CM_INVALID_ALT_TRAFFIC_CLASS, "invalid-alt-traffic-class") \
	REASON(278, CM_INVALID_ALT_HOP_LIMIT, "invalid-alt-hop-limit") \
	REASON(279, CM_INVALID_ALT_PACKET_RATE, "invalid-alt-packet-rate") \
	REASON(280, CM_PORT_CM_REDIRECT, "port-cm-redirect") \
	REASON(281, CM_PORT_REDIRECT, "port-redirect") \
	REASON(282, CM_INVALID_MTU, "invalid-mtu") \
	REASON(283, CM_RESPONDER_RESOURCES, "responder-resources") \
	REASON(284, CM_CONSUMER, "consumer") \
	REASON(285, CM_INVALID_RNR_RETRY, "invalid-rnr-retry") \
	REASON(286, CM_DUPLICATE_COMM_ID, "duplicate-comm-id") \
	REASON(287, CM_INVALID_CLASS_VERSION, "invalid-class-version") \
	REASON(288, CM_INVALID_FLOW_LABEL, "invalid-flow-label") \
	REASON(289, CM_INVALID_ALT_FLOW_LABEL, "invalid-alt-flow-label") \
	REASON(291, CM_VENDOR_OPTION, "vendor-option")

/* clang-format on */

#endif
