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
	KIND(65, BLIND, blind, "blind", "name duration_ns cause", "events of a module could not be seen for this long; with a cause, a drill last heard from the host in name") \
	KIND(66, PROCESS_EXIT, process_exit, "process-exit", "pid", "a traced liblnd node ended") \
	KIND(67, STALL, stall, "stall", "nid peer cause count duration_ns", "messages to a peer have waited too long; cause says for what") \
	KIND(68, STALL_END, stall_end, "stall-end", "nid peer cause count duration_ns", "messages to a peer move again, or have been given up") \
	KIND(69, ROUTE_DOWN, route_down, "route-down", "net peer", "the route to a net through the gateway in peer is out of use") \
	KIND(70, ROUTE_UP, route_up, "route-up", "net peer", "the route to a net through the gateway in peer is in use again") \
	KIND(71, COMPLETION_ERROR, completion_error, "completion-error", "nid peer op cause code count", "a work request failed; cause and code give its status") \
	KIND(80, RPC_TIMEOUT, rpc_timeout, "rpc-timeout", "peer name cause code", "an RPC of Lustre to the target in name failed or got no reply; code is its opcode") \
	KIND(81, TARGET_LOST, target_lost, "target-lost", "peer name cause error", "Lustre lost, or cannot make, its connection to the target in name") \
	KIND(82, TARGET_RESTORED, target_restored, "target-restored", "peer name cause", "Lustre's connection between a client and the target in name works again") \
	KIND(83, BULK_ERROR, bulk_error, "bulk-error", "peer name op cause error", "a bulk read or write of Lustre failed") \
	KIND(84, EVICTION, eviction, "eviction", "peer name direction cause", "the target in name evicted a client: the peer if sent, this host if received") \
	KIND(85, MOUNT_FAILED, mount_failed, "mount-failed", "peer name cause error", "a Lustre client or target did not mount") \
	KIND(86, STARTUP_FAILED, startup_failed, "startup-failed", "nid net netdev name cause error", "LNet, one of its nets or one of its modules did not start") \
	KIND(87, ASSERTION, assertion, "assertion", "name cause", "an assertion failed in the function in name") \
	KIND(88, HOST_INFO, host_info, "host-info", "nid name cause", "something that a line or a snapshot tells of its host") \
	KIND(89, COUNTER, counter, "counter", "nid peer name cause count blame", "LNet's counter in name is not zero; it has run since an unknown time") \
	KIND(90, LUSTRE_MESSAGE, lustre_message, "lustre-message", "peer name cause error detail", "a log line of Lustre, above LNet, that fits no other kind") \
	KIND(91, COMMAND_FAILED, command_failed, "command-failed", "name cause error detail", "lnetctl answered with an error") \
	KIND(92, DEVICE_WARNING, device_warning, "device-warning", "device netdev cause detail", "a driver reports trouble that is short of a lost link or a failed device")

/* CAUSE(KIND, name, meaning), for causes that only logs and lnetctl's output give. */
#define LND_LOG_CAUSES(CAUSE) \
	CAUSE(LOG_MESSAGE, "notice", "routine: it tells of no trouble") \
	CAUSE(LOG_MESSAGE, "unknown", "not understood, and not printed as an error") \
	CAUSE(LOG_MESSAGE, "unknown-error", "not understood, and printed as an error") \
	CAUSE(LOG_MESSAGE, "dump", "part of a dump of state, which goes with another line") \
	CAUSE(LOG_MESSAGE, "advice", "a setting works, but is deprecated, was adjusted or costs speed") \
	CAUSE(LOG_MESSAGE, "bad-setting", "a change to a setting, a peer or a selection rule was refused") \
	CAUSE(LOG_MESSAGE, "bad-route", "a route could not be added, or its hop count is wrong") \
	CAUSE(LOG_MESSAGE, "bad-call", "a program or module called LNet with wrong arguments") \
	CAUSE(LOG_MESSAGE, "internal-error", "LNet met a state that it does not expect, and went on") \
	CAUSE(LOG_MESSAGE, "rejected", "a connection was rejected; the next line says why") \
	CAUSE(LOG_MESSAGE, "redial", "a rejected connection is not dialled again, or not now") \
	CAUSE(LOG_MESSAGE, "timed-out", "a message waited too long in the queue in name; the next line names the peer") \
	CAUSE(LOG_MESSAGE, "dropped", "a message was dropped, as is common after a timeout") \
	CAUSE(LOG_MESSAGE, "simulated", "a message was dropped by one of LNet's own fault rules") \
	CAUSE(LOG_MESSAGE, "late", "messages finished after their deadline") \
	CAUSE(LOG_MESSAGE, "size-mismatch", "a message of bytes is larger than its buffer of limit: the ends disagree on a size") \
	CAUSE(LOG_MESSAGE, "nid-mismatch", "a message came from another NID than its buffer expects") \
	CAUSE(LOG_MESSAGE, "no-route", "there is no route or local interface that leads to the peer") \
	CAUSE(LOG_MESSAGE, "gateway-not-routing", "the peer is used as a gateway, but routing is off there") \
	CAUSE(LOG_MESSAGE, "not-routing", "the peer sent this host a message to forward, but routing is off here") \
	CAUSE(LOG_MESSAGE, "asymmetric-route", "a message was dropped as it came through a gateway, the peer, that is not a route back") \
	CAUSE(LOG_MESSAGE, "discovery", "what the peer says of its NIDs conflicts with what is known here") \
	CAUSE(LOG_MESSAGE, "ping-failed", "the peer's answer to a ping was unusable or late") \
	CAUSE(LOG_MESSAGE, "out-of-memory", "memory, or a descriptor, could not be allocated") \
	CAUSE(LOG_MESSAGE, "mapping-failed", "a buffer could not be mapped for RDMA") \
	CAUSE(LOG_MESSAGE, "too-many-frags", "a transfer has more fragments than the connection allows") \
	CAUSE(LOG_MESSAGE, "socket-error", "a call on a local TCP socket failed") \
	CAUSE(LOG_MESSAGE, "shutdown-stuck", "shutdown waits for an interface, peers or threads that are still in use") \
	CAUSE(LOG_MESSAGE, "leak", "something was still in use when LNet stopped") \
	CAUSE(LOG_MESSAGE, "bad-checksum", "a message's checksum is wrong. This and the next six lead up to a protocol-error") \
	CAUSE(LOG_MESSAGE, "bad-magic", "a message does not start as the protocol's do") \
	CAUSE(LOG_MESSAGE, "bad-version", "a message is of an unknown version") \
	CAUSE(LOG_MESSAGE, "bad-frags", "a message has an impossible number of fragments") \
	CAUSE(LOG_MESSAGE, "bad-source", "a message names an impossible sender") \
	CAUSE(LOG_MESSAGE, "bad-length", "a message is too short") \
	CAUSE(LOG_MESSAGE, "bad-type", "a message is of an unknown type") \
	CAUSE(PORT_ERR, "unplugged", "the cable was pulled") \
	CAUSE(PORT_ERR, "cable-error", "the cable or its module is bad, too hot or not supported; detail says which") \
	CAUSE(DEVICE_FATAL, "recovery-failed", "the driver could not recover the device") \
	CAUSE(DEVICE_WARNING, "overheated", "a sensor of the device is too hot") \
	CAUSE(DEVICE_WARNING, "command-timeout", "the firmware did not answer a command") \
	CAUSE(DEVICE_WARNING, "command-failed", "the firmware refused a command") \
	CAUSE(DEVICE_WARNING, "health-report", "the firmware reports an error of its own") \
	CAUSE(DEVICE_WARNING, "slot-limited", "the PCIe slot gives too little bandwidth or power") \
	CAUSE(DEVICE_WARNING, "tx-timeout", "the interface's transmit queue has stopped") \
	CAUSE(DEVICE_WARNING, "multicast-join", "IPoIB cannot join its broadcast group, so addresses do not resolve") \
	CAUSE(DEVICE_WARNING, "error-completion", "the driver dumped a failed work request, of LNet or another user; code is its status") \
	CAUSE(TIMEOUT, "tcp-send", "data sent over TCP was not acknowledged") \
	CAUSE(TIMEOUT, "tcp-receive", "the rest of a message did not arrive over TCP") \
	CAUSE(TIMEOUT, "tcp", "TCP itself gave the connection up") \
	CAUSE(CONN_DOWN, "reset", "the peer reset a TCP connection; it may have rebooted") \
	CAUSE(CONN_DOWN, "socket-error", "reading or writing a TCP connection failed with error") \
	CAUSE(CONN_DOWN, "partial-receive", "a TCP connection closed in the middle of a message") \
	CAUSE(CONN_FAILED, "reset", "the peer reset a new TCP connection: it lacks that NID, or is of another version") \
	CAUSE(CONN_FAILED, "wrong-nid", "the host at that address has another NID") \
	CAUSE(CONN_FAILED, "hello-failed", "the first exchange on a TCP connection broke off with error") \
	CAUSE(CONN_FAILED, "bad-hello", "the first exchange on a TCP connection was malformed or of another version") \
	CAUSE(CONN_FAILED, "duplicate", "a TCP connection was not needed, or lost a race") \
	CAUSE(OP_FAILED, "dropped", "a message was given up, as its peer is down or its connection closed") \
	CAUSE(OP_FAILED, "provider-error", "kfilnd or efalnd reports that a transfer failed") \
	CAUSE(RPC_TIMEOUT, "no-reply", "it was sent, and no reply came in time") \
	CAUSE(RPC_TIMEOUT, "not-sent", "it timed out before LNet had sent it") \
	CAUSE(RPC_TIMEOUT, "network-error", "LNet reported that it could not be sent") \
	CAUSE(TARGET_LOST, "lost", "an established connection was lost") \
	CAUSE(TARGET_LOST, "connect-failed", "the target did not take a connection; error says why") \
	CAUSE(TARGET_LOST, "not-available", "this server was asked by the peer for a target that does not run here") \
	CAUSE(TARGET_LOST, "reconnecting", "this server sees the peer, a client, connect again") \
	CAUSE(BULK_ERROR, "network-error", "LNet reported that the transfer failed") \
	CAUSE(BULK_ERROR, "timeout", "the transfer did not finish in time") \
	CAUSE(BULK_ERROR, "reconnect", "the client reconnected, or was evicted, during the transfer") \
	CAUSE(BULK_ERROR, "truncated", "fewer bytes came than were announced") \
	CAUSE(BULK_ERROR, "checksum", "the data's checksum is wrong") \
	CAUSE(BULK_ERROR, "will-retry", "the server gave the transfer up with error, and the client will retry") \
	CAUSE(EVICTION, "lock-timeout", "the client did not answer about a lock, or did not give it back") \
	CAUSE(EVICTION, "silent", "the client had not been heard from for duration_ns") \
	CAUSE(EVICTION, "recovery", "clients did not reconnect in time after the target restarted") \
	CAUSE(EVICTION, "by-hand", "an administrator asked for it") \
	CAUSE(MOUNT_FAILED, "no-mgs", "the management server did not answer, or its configuration could not be read") \
	CAUSE(MOUNT_FAILED, "no-network", "LNet did not start, or has no net that leads to the server") \
	CAUSE(MOUNT_FAILED, "unknown-fs", "the management server does not know that file system") \
	CAUSE(STARTUP_FAILED, "net-failed", "a net did not start with error; lines before it may say why") \
	CAUSE(STARTUP_FAILED, "port-in-use", "another program listens on LNet's port, which is in port") \
	CAUSE(STARTUP_FAILED, "listen-failed", "LNet could not listen for connections") \
	CAUSE(STARTUP_FAILED, "symbol-mismatch", "the module in name was built for another kernel or RDMA stack") \
	CAUSE(STARTUP_FAILED, "missing-symbol", "the module in name needs a symbol that no loaded module has") \
	CAUSE(STARTUP_FAILED, "module-refused", "the kernel refused the module in name, for its signature or its version") \
	CAUSE(STARTUP_FAILED, "no-module", "the module of a net's driver could not be loaded") \
	CAUSE(STARTUP_FAILED, "no-interface", "the interface does not exist, is down or has no address") \
	CAUSE(STARTUP_FAILED, "no-device", "the interface's RDMA device cannot be used") \
	CAUSE(STARTUP_FAILED, "device-not-ready", "the device's driver says that it is not ready") \
	CAUSE(STARTUP_FAILED, "bad-networks", "the networks, ip2nets or routes option cannot be parsed or matches nothing") \
	CAUSE(STARTUP_FAILED, "bad-option", "another module option has a wrong value") \
	CAUSE(STARTUP_FAILED, "bad-cpu-table", "the CPU partitions cannot be made as the options say") \
	CAUSE(STARTUP_FAILED, "no-resources", "memory, a pool or a thread could not be had") \
	CAUSE(STARTUP_FAILED, "service-failed", "systemd's lnet.service failed; lines before it may say why") \
	CAUSE(ASSERTION, "lnet", "in LNet or one of its drivers") \
	CAUSE(ASSERTION, "lustre", "in Lustre, above LNet") \
	CAUSE(HOST_INFO, "own-nid", "nid is one of this host's") \
	CAUSE(HOST_INFO, "router", "this host forwards messages") \
	CAUSE(HOST_INFO, "not-router", "this host does not forward messages") \
	CAUSE(HOST_INFO, "primary-nid", "the NID in to_peer is the primary one of the node that has peer") \
	CAUSE(HOST_INFO, "version", "name is this host's release of Lustre") \
	CAUSE(HOST_INFO, "mounted", "this host has mounted the file system in name") \
	CAUSE(COUNTER, "timeouts", "messages or responses timed out") \
	CAUSE(COUNTER, "drops", "messages were dropped") \
	CAUSE(COUNTER, "errors", "messages failed in another way") \
	CAUSE(COUNTER, "resends", "messages were sent again") \
	CAUSE(COUNTER, "queued", "at the worst moment, count messages waited for a credit or a router's buffer") \
	CAUSE(COUNTER, "waiting", "count messages wait for a credit or a router's buffer now") \
	CAUSE(LUSTRE_MESSAGE, "notice", "routine: it tells of no trouble") \
	CAUSE(LUSTRE_MESSAGE, "unknown", "not understood, and not printed as an error") \
	CAUSE(LUSTRE_MESSAGE, "unknown-error", "not understood, and printed as an error") \
	CAUSE(LUSTRE_MESSAGE, "recovery", "a target that has restarted waits for its clients, or has finished") \
	CAUSE(LUSTRE_MESSAGE, "slow-server", "this server's threads are slow or stuck") \
	CAUSE(LUSTRE_MESSAGE, "slow-network", "requests took long to reach this server") \
	CAUSE(LUSTRE_MESSAGE, "rpc-error", "the peer answered an RPC with error, so the network carried it") \
	CAUSE(LUSTRE_MESSAGE, "after-eviction", "requests, locks or dirty pages were dropped after an eviction or a lost connection") \
	CAUSE(LUSTRE_MESSAGE, "lock-wait", "a lock was not granted in time") \
	CAUSE(COMMAND_FAILED, "lnet-down", "LNet is not loaded, or not configured") \
	CAUSE(COMMAND_FAILED, "ping-failed", "the peer did not answer a ping or discovery") \
	CAUSE(COMMAND_FAILED, "exists", "what was to be added is there already") \
	CAUSE(COMMAND_FAILED, "refused", "LNet refused the command for another reason, which detail gives")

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
