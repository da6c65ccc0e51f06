// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* ko2iblnd's lines. */
#include "readers/log/patterns/rows.h"

#include "model/completion.h"
#include "util/text.h"

#include <lnd/wire.h>
#include <string.h>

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

static void finish_completion(struct lnd_event *ev, const char *message)
{
	(void)message;
	LND_EVENT_SET_TEXT(ev, cause, completion_cause(LND_EVENT_HAS(ev, code) ? ev->code : 0));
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

#define RECONNECT \
	"reconnect ({cause}), {}, {version}, msg_size: {}, queue_depth: {offered_depth}/{queue_depth}, max_frags: {offered_frags}/{max_frags}"

/* clang-format off */
const struct log_pattern log_o2iblnd_patterns[] = {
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
	{ "Immediate message from {} too big", BROKE("bad-length") },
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
	{ "Can't find page", NOTE("mapping-failed") },
	{ "Can't setup rdma for ", NOTE("mapping-failed") },
	{ "Can't setup GET ", NOTE("mapping-failed") },
	{ "Can't setup PUT ", NOTE("mapping-failed") },
	{ "Can't setup IMMEDIATE ", NOTE("mapping-failed") },
	{ "Failed to create FMR pool", NOTE("out-of-memory") },
	{ "Can't create peer_ni {peer}", NOTE("out-of-memory") },
	{ "Can't create CMID for {peer}", NOTE("out-of-memory") },
	{ "Can't get tx for ", NOTE("out-of-memory") },
	{ "Can't send {}: tx descs exhausted", NOTE("out-of-memory") },
	{ "Can't create reply for GET -> {peer}", NOTE("out-of-memory") },
	{ "Can't request completion notification", IS(QUEUE_ERROR, "cq"), WITH_RC },
	{ "Can't post rxmsg: {error}", IS(OP_FAILED, "post-failed") },
	{ "Unable to set reuse on cmid", IS(CONN_FAILED, NULL), WITH_RC },

	/* Starting and stopping */
	{ "Can't query IPoIB interface {netdev}:", NO_START("no-interface") },
	{ "Can't query IPoIB interface ", NO_START("no-interface") },
	{ "IPoIB interface name too long", NO_START("no-interface") },
	{ "ko2iblnd: No matching interfaces", NO_START("no-interface") },
	{ "ko2iblnd: Multiple interfaces not", NO_START("bad-networks") },
	{ "ko2iblnd: Can't initialize device", NO_START("no-device") },
	{ "Can't initialize device", NO_START("no-device") },
	{ "Can't setup device", NO_START("no-device") },
	{ "Can't get device attributes", NO_START("no-device") },
	{ "Failed to query IB ", NO_START("no-device") },
	{ "Failed to bind {netdev}:{} to device", NO_START("no-device") },
	{ "Failed to bind {} to device", NO_START("no-device") },
	{ "IB device does not support FMRs", NO_START("no-device") },
	{ "Invalid mr size", NO_START("no-device") },
	{ "Failed ib_get_dma_mr", NO_START("no-device") },
	{ "Can't allocate PD", NO_START("no-device") },
	{ "Failed to create cmid for failover", NO_START("no-device") },
	{ "Unsupported family for failover", NO_START("no-device") },
	{ "Can't start new listener", NO_START("listen-failed") },
	{ "Can't set fmr pool size", NO_START("bad-option") },
	{ "Invalid ib_mtu ", NO_START("bad-option") },
	{ "Failed to initialize NI pools", NO_START("no-resources") },
	{ "Can't initialize {} pool for CPT", NO_START("no-resources") },
	{ "Failed to create the first pool", NO_START("no-resources") },
	{ "Failed to start scheduler threads", NO_START("no-resources") },
	{ "ko2iblnd failed to allocate ", NO_START("no-resources") },
	{ "no schedulers available", NOTE("internal-error") },
	{ "conn {}: bad state ", NOTE("internal-error") },
	{ "{nid}: waiting for {} peers to disconnect", NOTE("shutdown-stuck") },
	{ "FastReg pool still has ", NOTE("leak") },
	{ "using IB_MR_TYPE_SG_GAPS", NOTE("advice") },
	{ "Concurrent sends {} is lower than", NOTE("advice") },
	{ "Invalid map_on_demand ", NOTE("advice") },
	{ "Unable to bind on CPU partition", NOTE("advice") },
	{ "Using FastReg for registration", NOTE("notice") },
	{ "Using FMR for registration", NOTE("notice") },
	{ "FMRs are not supported", NOTE("notice") },
	{ "Please shutdown LNET", NOTE("notice") },
	{ "Error sending reject", NOTE("notice") },
	{ "Error {} sending reject", NOTE("notice") },
	{ "conn[{}] {} [version ", NOTE("dump") },
	{ "state {} nposted ", NOTE("dump") },
	{ "comms_err ", NOTE("dump") },
	{ "early_rxs:", NOTE("dump") },
	{ "tx_noops:", NOTE("dump") },
	{ "tx_queue", NOTE("dump") },
	{ "active_txs:", NOTE("dump") },
	{ "rxs:", NOTE("dump") },
	{ "[last_alive, races", NOTE("dump") },
	{ "{} msg_type {} cred ", NOTE("dump") },
	{ "{} snd {} cookie ", NOTE("dump") },
	{ 0 },
};
/* clang-format on */
