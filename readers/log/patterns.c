// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/patterns.h"

#include "util/text.h"

#include <lnd/wire.h>
#include <string.h>

static void drop_field(struct lnd_event *ev, enum lnd_field field)
{
	ev->present[field / 64] &= ~(1ULL << field % 64);
}

/* The kernel prints "reconnect" even where the words in brackets mean that it gives up. */
static void finish_reconnect(struct lnd_event *ev, const char *message)
{
	static const struct {
		const char *words;
		enum lnd_reason reason;
		bool retry;
	} outcomes[] = {
		{ "queue depth", LND_REASON_QUEUE_DEPTH, true },
		{ "stale", LND_REASON_STALE, true },
		{ "conn race", LND_REASON_RACE, true },
		{ "rdma fragments", LND_REASON_MAX_FRAGS, true },
		{ "version negotiation", LND_REASON_VERSION, true },
		{ "invalid service id", LND_REASON_NO_LISTENER, true },
		{ "can't negotiate queue depth", LND_REASON_QUEUE_DEPTH, false },
		{ "unsupported queue depth", LND_REASON_QUEUE_DEPTH, false },
		{ "can't negotiate max frags", LND_REASON_MAX_FRAGS, false },
		{ "unsupported max frags", LND_REASON_MAX_FRAGS, false },
		{ "map_on_demand must be enabled", LND_REASON_MAX_FRAGS, false },
	};

	if (!ev->queue_depth)
		drop_field(ev, LND_FIELD_queue_depth);
	if (!ev->max_frags)
		drop_field(ev, LND_FIELD_max_frags);
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++) {
		if (strcmp(ev->cause, outcomes[i].words) != 0)
			continue;
		LND_EVENT_SET(ev, reason, outcomes[i].reason);
		LND_EVENT_SET(ev, retry, outcomes[i].retry && !strstr(message, "don't"));
		drop_field(ev, LND_FIELD_cause);
		if (outcomes[i].words[0] == 'm')
			LND_EVENT_SET_TEXT(ev, cause, "fixed-frags");
		return;
	}
	/* "no need": nothing waits to be sent, or the peer has dialled us. The reason is not told.
	 */
	ev->kind = LND_EV_LOG_MESSAGE;
	LND_EVENT_SET_TEXT(ev, cause, "redial");
}

static void finish_o2ib_reason(struct lnd_event *ev, const char *message)
{
	bool named = LND_EVENT_HAS(ev, code) && ev->code && ev->code <= LND_REASON_TOO_EARLY;

	(void)message;
	LND_EVENT_SET(ev, reason, named ? ev->code : LND_REASON_UNKNOWN);
	LND_EVENT_SET(ev, cm_reason, LND_CM_CONSUMER);
	if (named)
		drop_field(ev, LND_FIELD_code);
}

static void finish_cm_reason(struct lnd_event *ev, const char *message)
{
	(void)message;
	if (LND_EVENT_HAS(ev, cm_reason))
		lnd_event_set_reject(ev, ev->cm_reason, NULL, 0);
	else
		LND_EVENT_SET(ev, reason, LND_REASON_UNKNOWN);
}

/* With a state, the next line tells more. Without, the dialler turned our accept down. */
static void finish_rejected(struct lnd_event *ev, const char *message)
{
	if (strstr(message, "ibc_state")) {
		ev->kind = LND_EV_LOG_MESSAGE;
		LND_EVENT_SET_TEXT(ev, cause, "rejected");
	} else if (LND_EVENT_HAS(ev, cm_reason) && ev->cm_reason == LND_CM_NO_LISTENER) {
		ev->kind = LND_EV_REJECT;
		LND_EVENT_SET(ev, direction, LND_DIR_RECEIVED);
		finish_cm_reason(ev, message);
	} else {
		LND_EVENT_SET_TEXT(ev, cause, "handshake-aborted");
	}
}

/* Numbered as enum ib_wc_status. */
static void finish_completion(struct lnd_event *ev, const char *message)
{
	static const char *const causes[] = {
		[1] = "local-length",	 [2] = "local-qp-error", [4] = "local-protection",
		[5] = "flushed",	 [6] = "window-bind",	 [8] = "local-access",
		[9] = "invalid-request", [10] = "remote-access", [11] = "remote-operation",
		[12] = "retry-exceeded", [13] = "rnr-exceeded",
	};
	bool named = LND_EVENT_HAS(ev, code) && ev->code < ARRAY_SIZE(causes) && causes[ev->code];

	(void)message;
	LND_EVENT_SET_TEXT(ev, cause, named ? causes[ev->code] : "completion-error");
}

static void finish_async(struct lnd_event *ev, const char *message)
{
	bool has_peer = LND_EVENT_HAS(ev, peer);
	lnd_nid_t peer = has_peer ? ev->peer : 0;

	(void)message;
	if (!LND_EVENT_HAS(ev, code))
		return;
	lnd_event_init_async(ev, ev->code, 0);
	drop_field(ev, LND_FIELD_port);
	if (has_peer)
		LND_EVENT_SET(ev, peer, peer);
}

/* 2.14 and 2.15 add whether the message was waiting for an answer, being sent, or queued. */
static void finish_timed_out_tx(struct lnd_event *ev, const char *message)
{
	if (strstr(message, "active_txs(WSQ:10"))
		LND_EVENT_SET_TEXT(ev, name, "unanswered");
	else if (LND_EVENT_HAS(ev, name))
		ev->name[strcspn(ev->name, "(")] = 0;
}

#define IS(kind_, cause_) .kind = LND_EV_##kind_, .cause = cause_
#define NOTE(cause_)	  IS(LOG_MESSAGE, cause_)
#define BROKE(cause_)	  IS(PROTOCOL_ERROR, cause_)
#define WE_REFUSE(reason_, cause_) \
	IS(REJECT, cause_), .reason = LND_REASON_##reason_, .direction = LND_DIR_SENT
#define REFUSED(reason_, cause_) \
	IS(REJECT, cause_), .reason = LND_REASON_##reason_, .direction = LND_DIR_RECEIVED

#define RECONNECT \
	"reconnect ({cause}), {}, {version}, msg_size: {}, queue_depth: {offered_depth}/{queue_depth}, max_frags: {offered_frags}/{max_frags}"

/* clang-format off */
const struct log_pattern log_lnet_patterns[] = {
	/* The listener */
	{ "Can't accept conn from {peer}, queue depth too large: {offered_depth} (<={queue_depth} wanted)", WE_REFUSE(QUEUE_DEPTH, NULL) },
	{ "Can't accept conn from {peer} (version {version}): max_frags {offered_frags} too large ({max_frags} wanted)", WE_REFUSE(MAX_FRAGS, NULL) },
	{ "Can't accept conn from {peer} (version {version}): max_frags {offered_frags} incompatible without FMR pool ({max_frags} wanted)", WE_REFUSE(MAX_FRAGS, "fixed-frags") },
	{ "Can't accept conn from {peer} on {} ({netdev}:{}): bad dst nid {nid}", WE_REFUSE(FATAL, "wrong-nid") },
	{ "Can't accept conn from {peer} on {} ({netdev}:{}): nid {nid} not ready", WE_REFUSE(TOO_EARLY, NULL) },
	{ "Can't accept conn from {peer} ({netdev}:{}): net for nid {nid} not added yet", WE_REFUSE(TOO_EARLY, "net-not-added") },
	{ "Can't accept {peer}: message size {size} too big ({limit} max)", WE_REFUSE(FATAL, "message-size") },
	{ "Can't accept {peer}: {error}", WE_REFUSE(NO_RESOURCES, NULL) },
	{ "{peer}: Can't accept: cm_id {}: {error}", WE_REFUSE(NO_RESOURCES, NULL) },
	{ "Can't create peer_ni for {peer}", WE_REFUSE(NO_RESOURCES, NULL) },
	{ "peer_ni's port ({peer_addr}) is not privileged", WE_REFUSE(FATAL, "privileged-port") },
	{ "Peer's port ({peer_addr}) is not privileged", WE_REFUSE(FATAL, "privileged-port") },
	{ "Short connection request", WE_REFUSE(FATAL, "bad-request") },
	{ "Can't parse connection request", WE_REFUSE(FATAL, "bad-request") },
	{ "Unexpected connreq msg type: {} from {peer}", WE_REFUSE(FATAL, "bad-request") },
	{ "Stale connection request", WE_REFUSE(STALE, "listener-restarted") },
	{ "Conn stale {peer} version {} incarnation {}/{incarnation}", WE_REFUSE(STALE, "dialler-restarted") },
	{ "Conn stale {peer} [old ver: ", WE_REFUSE(STALE, "dialler-restarted") },
	{ "Conn race {peer}: unresolved after {attempts} attempts", WE_REFUSE(RACE, "unresolved") },
	{ "Conn race {peer}", WE_REFUSE(RACE, NULL) },

	/* The dialler */
	{ "{peer}: REJECTED {cm_reason}", IS(CONN_FAILED, NULL), .finish = finish_rejected },
	{ "{peer}: " RECONNECT, REFUSED(NONE, NULL), .finish = finish_reconnect },
	{ "{peer}: don't " RECONNECT, REFUSED(NONE, NULL), .finish = finish_reconnect },
	{ "{peer} rejected: no listener at {limit}", REFUSED(NO_LISTENER, NULL) },
	{ "{peer} rejected: o2iblnd fatal error", REFUSED(FATAL, NULL) },
	{ "{peer} rejected: o2iblnd no resources", REFUSED(NO_RESOURCES, NULL) },
	{ "{peer} rejected: o2iblnd reason {code}", REFUSED(NONE, NULL), .finish = finish_o2ib_reason },
	{ "{peer} rejected: o2iblnd version {} error", REFUSED(VERSION, "unknown-version") },
	{ "{peer} rejected: consumer defined fatal error", REFUSED(CM_CONSUMER, NULL) },
	{ "{peer} rejected: tried too early", REFUSED(TOO_EARLY, NULL) },
	{ "{peer} rejected: reason {cm_reason}, size ", REFUSED(NONE, NULL), .finish = finish_cm_reason },
	{ "{peer} has incompatible queue depth {queue_depth} (<={offered_depth} wanted)", IS(CONN_FAILED, "queue-depth") },
	{ "{peer} has incompatible max_frags {max_frags} (<={offered_frags} wanted)", IS(CONN_FAILED, "max-frags") },
	{ "{peer} replied version {} is different", IS(CONN_FAILED, "bad-reply") },
	{ "{peer} max message size {size} too big ({limit} max)", IS(CONN_FAILED, "bad-reply") },
	{ "Can't unpack connack from {peer}", IS(CONN_FAILED, "bad-reply") },
	{ "Unexpected message {} from {peer}", IS(CONN_FAILED, "bad-reply") },
	{ "Bad connection reply from {peer}", IS(CONN_FAILED, "bad-reply") },
	{ "{peer} DISCONNECTED", IS(CONN_FAILED, "handshake-aborted") },
	{ "Deleting messages for {peer}: connection failed", IS(CONN_FAILED, NULL) },
	{ "Abort reconnection of {peer}", NOTE("redial") },
	{ "Detecting race between accepting and reconnecting", NOTE("notice") },
	{ "Can't connect to {peer}", IS(CONN_FAILED, NULL) },
	{ "Failed to bind to a free privileged port", IS(CONN_FAILED, "no-free-port") },
	{ "cannot bind to a free privileged port", IS(CONN_FAILED, "no-free-port") },

	/* The path */
	{ "{peer}: ADDR ERROR {error}", IS(ADDR_ERROR, NULL) },
	{ "Can't resolve addr for {peer}: {error}", IS(ADDR_ERROR, NULL) },
	{ "Can't resolve address for {peer}: {error}", IS(ADDR_ERROR, NULL) },
	{ "{peer}: ROUTE ERROR {error}", IS(ROUTE_ERROR, NULL) },
	{ "Can't resolve route for {peer}: {error}", IS(ROUTE_ERROR, NULL) },
	{ "{peer}: UNREACHABLE {error}", IS(UNREACHABLE, NULL) },
	{ "{peer}: CONNECT ERROR {error}", IS(CONN_FAILED, NULL) },
	{ "Timed out tx for {peer}: ", IS(TIMEOUT, "connect") },
	{ "Timed out for RDMA connect request with {peer} ({seconds}s)", IS(TIMEOUT, "connect") },
	{ "Timed out tx: {name}, {seconds} seconds", NOTE("timed-out"), .finish = finish_timed_out_tx },
	{ "Timed out RDMA with {peer} ({}): c: {credits}, oc: {owed}, rc: {reserved}", IS(TIMEOUT, NULL) },
	{ "Tx -> {peer} cookie {}: failed {code}", IS(OP_FAILED, NULL), .finish = finish_completion },
	{ "Rx from {peer} failed: {code}", IS(OP_FAILED, NULL), .finish = finish_completion },
	{ "RDMA (tx: {}) failed: {code}", IS(OP_FAILED, NULL), .finish = finish_completion },
	{ "FastReg failed: {code}", IS(OP_FAILED, NULL), .finish = finish_completion },
	{ "Closing conn to {peer}: error {error}", IS(CONN_DOWN, NULL) },
	{ "Closing conn {} to {peer}: error {error}", IS(CONN_DOWN, NULL) },
	{ "Error {error} posting transmit to {peer}", IS(OP_FAILED, "post-failed") },
	{ "posting transmit to {peer}: {error}", IS(OP_FAILED, "post-failed") },
	{ "Can't post rx for {peer}", IS(OP_FAILED, "post-failed") },
	{ "{peer}: ESTABLISHED (ignored)", IS(CM_IGNORED, "established") },

	/* Devices and interfaces */
	{ "Added LNI {nid} [{queue_depth}/", IS(NI_UP, "added") },
	{ "Added LNI {nid}", IS(NI_UP, "added") },
	{ "Removed LNI {nid}", IS(NI_DOWN, "removed") },
	{ "Fatal device error for NI {nid}", IS(NI_DOWN, "fatal") },
	{ "Port reactivated for NI {nid}", IS(NI_UP, NULL) },
	{ "Received notification of device removal", IS(DEVICE_REMOVED, NULL) },
	{ "Physical link changed", IS(ADDR_CHANGE, "moved") },
	{ "{peer}: Async QP event type {code}", IS(QP_EVENT, NULL), .finish = finish_async },
	{ "{peer}: async CQ event type {code}", IS(CQ_ERROR, NULL) },
	{ "{peer}: ib_poll_cq failed", IS(CQ_ERROR, "poll-failed") },
	{ "{peer}: ib_req_notify_cq failed", IS(CQ_ERROR, "poll-failed") },
	{ "ib_poll_cq (rc: {}) returned invalid wr_id", IS(CQ_ERROR, "bad-completion") },
	{ "Received an event on a freed tx", IS(CQ_ERROR, "bad-completion") },
	{ "Failed to create CQ with {size} CQEs: {error}", IS(QUEUE_ERROR, "cq") },
	{ "Can't create QP: {error}, send_wr: {size}", IS(QUEUE_ERROR, "qp") },
	{ "peer {peer} - queue depth reduced from {offered_depth} to {queue_depth}", IS(DEPTH_LOWERED, NULL) },
	{ "{netdev}: failover in progress", NOTE("notice") },
	{ "cmid HCA({device}), kib_dev({}) need failover", IS(ADDR_CHANGE, "moved") },

	/* Malformed messages. The first of these are followed by a line that names the peer. */
	{ "Bad checksum", NOTE("bad-checksum") },
	{ "Bad magic: ", NOTE("bad-magic") },
	{ "Bad version: ", NOTE("bad-version") },
	{ "Bad nfrags: ", NOTE("bad-frags") },
	{ "Bad src nid: ", NOTE("bad-source") },
	{ "Short {}: ", NOTE("bad-length") },
	{ "Unknown message type ", NOTE("bad-type") },
	{ "Error unpacking rx from {peer}", BROKE(NULL) },
	{ "Error {} unpacking rx from {peer}", BROKE(NULL) },
	{ "Stale rx from {peer}", IS(PEER_RESTARTED, NULL) },
	{ "Bad credits from {peer}", BROKE("bad-credits") },
	{ "Bad IBLND message type {} from {peer}", BROKE("bad-type") },
	{ "Unmatched completion type {} from {peer}", BROKE("bad-cookie") },
	{ "Unmatched PUT_ACK from {peer}", BROKE("bad-cookie") },
	{ "Matching PUT_ACK from {peer} is not waiting", BROKE("bad-cookie") },
	{ "Bad completion: ", NOTE("dropped") },
	{ "Immediate message from {peer} too big", BROKE("bad-length") },
	{ "{peer}, src {}: Bad dest nid ", BROKE("bad-destination") },
	{ "{peer}, src {}: Bad message type", BROKE("bad-type") },
	{ "{peer}, src {}: bad {} payload ", BROKE("bad-length") },
	{ "PUT_NACK from {peer}", NOTE("dropped") },

	/* Memory */
	{ "RDMA has too many fragments for peer_ni {peer} ({max_frags})", NOTE("too-many-frags") },
	{ "RDMA has too many fragments for peer {peer} ({max_frags})", NOTE("too-many-frags") },
	{ "TX number of frags ({}) is <= than", NOTE("too-many-frags") },
	{ "Using FastReg with no GAPS support", NOTE("mapping-failed") },
	{ "Can't map ", NOTE("mapping-failed") },
	{ "Failed to map mr ", NOTE("mapping-failed") },
	{ "lacking enough sg entries", NOTE("mapping-failed") },
	{ "Src buffer exhausted", NOTE("mapping-failed") },
	{ "Dst buffer exhausted", NOTE("mapping-failed") },
	{ "Can't setup device", NOTE("startup-failed") },
	{ "Can't setup ", NOTE("mapping-failed") },
	{ "Can't allocate ", NOTE("out-of-memory") },
	{ "Cannot allocate ", NOTE("out-of-memory") },
	{ "Failed to allocate ", NOTE("out-of-memory") },
	{ "Failed to create FMR pool", NOTE("out-of-memory") },
	{ "Can't create peer_ni ", NOTE("out-of-memory") },
	{ "Can't create CMID for ", NOTE("out-of-memory") },
	{ "Can't get tx for ", NOTE("out-of-memory") },
	{ "Can't send {}: tx descs exhausted", NOTE("out-of-memory") },
	{ "Out of memory", NOTE("out-of-memory") },
	{ "out of memory", NOTE("out-of-memory") },

	/* LNet's health and routes */
	{ "peer NI ({peer}) recovery failed with {error}", IS(RECOVERY, NULL) },
	{ "local NI ({nid}) recovery failed with {error}", IS(RECOVERY, NULL) },
	{ "lpni {peer} added to recovery queue. Health = {health}", IS(HEALTH, "recovering") },
	{ "ni {nid} added to recovery queue. Health = {health}", IS(HEALTH, "recovering") },
	{ "{size} peer NIs in recovery (showing {}): {peer}", IS(HEALTH, "recovering") },
	{ "{size} local NIs in recovery (showing {}): {nid}", IS(HEALTH, "recovering") },
	{ "{size} peer NIs in recovery", IS(HEALTH, "recovering") },
	{ "{size} local NIs in recovery", IS(HEALTH, "recovering") },
	{ "{size} messages in past {} over their deadline", NOTE("late") },
	{ "Dropping message for {peer}: ", IS(OP_FAILED, "dropped") },
	{ "Error sending reject", NOTE("notice") },
	{ "Error sending {} to {peer}: {error}", IS(OP_FAILED, "not-sent") },
	{ "msg {nid}->{peer} exceeded retry count", IS(OP_FAILED, "resends-exhausted") },
	{ "Response timeout: md = {}: nid = {peer}", IS(OP_FAILED, "no-response") },
	{ "Response timed out: md = {}: nid = {peer}", IS(OP_FAILED, "no-response") },
	{ "{nid}: Unable to send REPLY for GET from {peer}", IS(OP_FAILED, "not-sent") },
	{ "Dropping PUT from {peer}", NOTE("dropped") },
	{ "Dropping GET from {peer}", NOTE("dropped") },
	{ "Dropping delayed PUT from {peer}", NOTE("dropped") },
	{ "{nid}: Dropping REPLY from {peer}", NOTE("dropped") },
	{ "Aborting message for {peer}", NOTE("dropped") },
	{ "Matching packet from {peer}, match {} too big", NOTE("dropped") },
	{ "Msg is in inconsistent state", NOTE("notice") },
	{ "no route to {peer}", NOTE("no-route") },
	{ "no path to {peer}", NOTE("no-route") },
	{ "can't send to {peer}", NOTE("no-route") },
	{ "Can't send to {peer}: src ", NOTE("no-route") },
	{ "Can't send response to {peer}", NOTE("no-route") },
	{ "Unable to send message from {} to {peer}", NOTE("no-route") },
	{ "Unable to forward message to {peer}", NOTE("no-route") },
	{ "peer {peer} has no available nets", NOTE("no-route") },
	{ "peer {peer} is unreachable", NOTE("no-route") },
	{ "No peer NI for gateway {peer}", NOTE("no-route") },
	{ "Failed to discover router {peer}", NOTE("no-route") },
	{ "{peer}, src {}: Dropping message for {} (routing not enabled)", NOTE("no-route") },
	{ "{peer}, src {}: Dropping asymmetrical route", NOTE("no-route") },
	{ "peer {peer} is being used as a gateway but", NOTE("no-route") },
	{ "Peer {peer} is being used as a gateway but", NOTE("no-route") },
	{ "Error adding NID {} to peer {peer}", NOTE("discovery") },
	{ "Error deleting NID {} from peer {peer}", NOTE("discovery") },
	{ "Primary NID error {peer}", NOTE("discovery") },
	{ "Multi-Rail state vanished from {peer}", NOTE("discovery") },
	{ "Push from non-Multi-Rail peer {peer}", NOTE("discovery") },
	{ "Push says {peer} is Multi-Rail", NOTE("discovery") },
	{ "Reply says {peer} is Multi-Rail", NOTE("discovery") },
	{ "DLC says {peer} is Multi-Rail", NOTE("discovery") },
	{ "Peer {peer} NID {} is already locked", NOTE("discovery") },

	/* Starting and stopping */
	{ "Error {error} starting up LNI ", NOTE("startup-failed") },
	{ "Can't load LND ", NOTE("startup-failed") },
	{ "Can't query IPoIB interface ", NOTE("startup-failed") },
	{ "Can't initialize device", NOTE("startup-failed") },
	{ "Can't start new listener", NOTE("startup-failed") },
	{ "Can't set fmr pool size", NOTE("startup-failed") },
	{ "Can't get device attributes", NOTE("startup-failed") },
	{ "Failed to bind {} to device", NOTE("startup-failed") },
	{ "Failed to initialize NI pools", NOTE("startup-failed") },
	{ "ko2iblnd: ", NOTE("startup-failed") },
	{ "IB device does not support FMRs", NOTE("startup-failed") },
	{ "Invalid ib_mtu ", NOTE("startup-failed") },
	{ "Invalid module parameter value", NOTE("startup-failed") },
	{ "Invalid value for lnet_", NOTE("startup-failed") },
	{ "Error parsing ", NOTE("startup-failed") },
	{ "Please specify EITHER ", NOTE("startup-failed") },
	{ "ip2nets does not match any local", NOTE("startup-failed") },
	{ "lnet: Can't find any usable interfaces", NOTE("startup-failed") },
	{ "{netdev}: failed to find UP interface", NOTE("startup-failed") },
	{ "here......", NOTE("notice") },
	{ "lnet: Ignoring interface ", NOTE("notice") },
	{ "lnet: Interface {} has no IPv4", NOTE("notice") },
	{ "Ignoring interface ", NOTE("notice") },
	{ "Using FastReg for registration", NOTE("notice") },
	{ "Using FMR for registration", NOTE("notice") },
	{ "FMRs are not supported", NOTE("notice") },
	{ "using IB_MR_TYPE_SG_GAPS", NOTE("notice") },
	{ "Concurrent sends {} is lower than", NOTE("notice") },
	{ "Invalid map_on_demand ", NOTE("notice") },
	{ "HW NUMA nodes: ", NOTE("notice") },
	{ "HW CPU cores: ", NOTE("notice") },
	{ "HW nodes: ", NOTE("notice") },
	{ "Accept secure, port ", NOTE("notice") },
	{ "Accept all, port ", NOTE("notice") },
	{ "Active lazy portal ", NOTE("notice") },
	{ "Waiting for ", NOTE("notice") },
	{ "See full list with ", NOTE("notice") },
	{ "Message forwarding ", NOTE("notice") },
	{ "Kernel parsing of {} is deprecated", NOTE("notice") },
	{ "Consider turning discovery on", NOTE("notice") },
	{ "Use hops = 1 for ", NOTE("notice") },
	{ "'lnet_recovery_interval' has been deprecated", NOTE("notice") },
	{ "Service thread pid ", NOTE("notice") },
	{ "Please shutdown LNET", NOTE("notice") },
	{ 0 },
};

const struct log_pattern log_driver_patterns[] = {
	{ "infiniband {device}: set down", IS(PORT_ERR, NULL) },
	{ "infiniband {device}: set active", IS(PORT_ACTIVE, NULL) },
	{ "infiniband {device}: Port: {port} Link DOWN", IS(PORT_ERR, NULL) },
	{ "infiniband {device}: Port: {port} Link ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "mlx5_core {} {netdev}: Link down", IS(LINK_DOWN, NULL) },
	{ "mlx5_core {} {netdev}: Link up", IS(LINK_UP, NULL) },
	{ "mlx5_core {device}: Port module event: module {}, Cable unplugged", IS(PORT_ERR, "unplugged") },
	{ "mlx5_core {device}: Port module event: module {}, Cable plugged", IS(PORT_ACTIVE, "plugged") },
	{ "mlx5_core {device}: {}health compromised", IS(DEVICE_FATAL, NULL) },
	{ "mlx5_core {device}: {}Fatal error {} detected", IS(DEVICE_FATAL, NULL) },
	{ "mlx5_core {device}: {}health recovery succeeded", IS(RESET_END, NULL) },
	{ "mlx4_en: {netdev}: Link Down", IS(LINK_DOWN, NULL) },
	{ "mlx4_en: {netdev}: Link Up", IS(LINK_UP, NULL) },
	{ "mlx4_core {device}: Internal error detected", IS(DEVICE_FATAL, NULL) },
	{ "mlx4_core {device}: device is going to be reset", IS(DEVICE_FATAL, NULL) },
	{ "mlx4_core {device}: device was reset successfully", IS(RESET_END, NULL) },
	{ "hfi1 {}: {device}: logical state changed to PORT_DOWN", IS(PORT_ERR, NULL) },
	{ "hfi1 {}: {device}: logical state changed to PORT_ACTIVE", IS(PORT_ACTIVE, NULL) },
	{ "bnxt_en {} {netdev}: NIC Link is Down", IS(LINK_DOWN, NULL) },
	{ "bnxt_en {} {netdev}: NIC Link is Up", IS(LINK_UP, NULL) },
	{ "ice {} {netdev}: NIC Link is Down", IS(LINK_DOWN, NULL) },
	{ "ice {} {netdev}: NIC Link is up", IS(LINK_UP, NULL) },
	{ "IPv6: ADDRCONF(NETDEV_CHANGE): {netdev}: link becomes ready", IS(LINK_UP, NULL) },
	{ 0 },
};
/* clang-format on */
