// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The lines of Lustre above LNet: those that bear on the network, and the routine ones. */
#include "readers/log/patterns/rows.h"

#include "model/nid.h"
#include "util/paste.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A client names its end of a connection after the target: "fs-OST0001-osc-ffff9a", "MGC<nid>". */
static void finish_target(struct lnd_event *ev, const char *message)
{
	static const char *const ends[] = { "-osc-", "-mdc-", "-osp-", "-lwp-" };
	lnd_nid_t mgs;
	char *uuid;

	(void)message;
	if (!LND_EVENT_HAS(ev, name))
		return;
	if (!strncmp(ev->name, "MGC", 3)) {
		if (!LND_EVENT_HAS(ev, peer) && !nid_parse(ev->name + 3, &mgs, NULL))
			LND_EVENT_SET(ev, peer, mgs);
		LND_EVENT_SET_TEXT(ev, name, "MGS");
	}
	uuid = strstr(ev->name, "_UUID");
	if (uuid)
		*uuid = 0;
	for (char *dash = ev->name; (dash = strchr(dash, '-')); dash++) {
		for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
			if (!strncmp(dash, ends[i], 5)) {
				*dash = 0;
				return;
			}
		}
	}
}

static bool is_uuid(const char *name)
{
	return strspn(name, "0123456789abcdef") == 8 && name[8] == '-';
}

/* A request is described as "... o4->NAME@NID:6/4 lens ...". NAME is a target or a client's UUID.
 */
static void finish_request(struct lnd_event *ev, const char *message)
{
	const char *arrow = strstr(message, "->"), *end = arrow ? strstr(arrow, " lens ") : NULL;
	char ends[160], *at;
	lnd_nid_t peer;

	if (!end || (size_t)(end - arrow) >= sizeof(ends))
		return;
	*(char *)mempcpy(ends, arrow + 2, end - arrow - 2) = 0;
	paste_restore_nids(ends);
	while (arrow > message && arrow[-1] >= '0' && arrow[-1] <= '9')
		arrow--;
	if (ev->kind == LND_EV_RPC_TIMEOUT)
		LND_EVENT_SET(ev, code, strtoul(arrow, NULL, 10));
	if ((at = strrchr(ends, ':')))
		*at = 0;
	at = strrchr(ends, '@');
	at = at ? memrchr(ends, '@', at - ends) : NULL;
	if (!at)
		return;
	*at = 0;
	if (!nid_parse(at + 1, &peer, NULL))
		LND_EVENT_SET(ev, peer, peer);
	if (!is_uuid(ends))
		LND_EVENT_SET_TEXT(ev, name, ends);
	finish_target(ev, message);
}

/* A server answers a connection that it cannot take yet, or at all, with an error. */
static void finish_operation(struct lnd_event *ev, const char *message)
{
	if (!strstr(message, "_connect to node"))
		return;
	ev->kind = LND_EV_TARGET_LOST;
	LND_EVENT_SET_TEXT(ev, cause, "connect-failed");
}

static void finish_config_log(struct lnd_event *ev, const char *message)
{
	finish_rc(ev, message);
	if (LND_EVENT_HAS(ev, error) && ev->error == ENOENT)
		LND_EVENT_SET_TEXT(ev, cause, "unknown-fs");
}

#define SAYS(cause_)	 IS(LUSTRE_MESSAGE, cause_)
#define BULK(cause_)	 IS(BULK_ERROR, cause_)
#define EVICTS(cause_)	 IS(EVICTION, cause_), .direction = LND_DIR_SENT
#define EVICTED(cause_)	 IS(EVICTION, cause_), .direction = LND_DIR_RECEIVED
#define NO_MOUNT(cause_) IS(MOUNT_FAILED, cause_), WITH_RC

/* clang-format off */
static const struct log_pattern of_a_request[] = {
	{ "Request sent has timed out for slow reply", IS(RPC_TIMEOUT, "no-reply") },
	{ "request replay timed out", IS(RPC_TIMEOUT, "no-reply") },
	{ "Request sent has timed out for sent delay", IS(RPC_TIMEOUT, "not-sent") },
	{ "Request sent has timed out", IS(RPC_TIMEOUT, NULL) },
	{ "Request sent has failed due to network error", IS(RPC_TIMEOUT, "network-error") },
	{ "network error on bulk {op} ", BULK("network-error") },
	{ "bulk transfer failed", BULK("network-error") },
	{ "bulk {op} failed: rc", BULK("network-error"), WITH_RC },
	{ "timeout on bulk {op} after {seconds}", BULK("timeout") },
	{ "Reconnect on bulk {op} ", BULK("reconnect") },
	{ "Eviction on bulk {op} ", BULK("reconnect") },
	{ "truncated bulk {op} ", BULK("truncated") },
	{ "Request took longer than estimated", SAYS("slow-server") },
	{ "Already past deadline", SAYS("slow-server") },
	{ "Couldn't add any time", SAYS("slow-server") },
	{ "Could not add any time", SAYS("slow-server") },
	{ "Slow req_in handling", SAYS("slow-server") },
	{ "Dropping timed-out request", SAYS("slow-server") },
	{ "IMP_INVALID", SAYS("after-eviction") },
	{ "IMP_CLOSED", SAYS("after-eviction") },
	{ "invalidate in flight", SAYS("after-eviction") },
	{ "still on sending list", SAYS("after-eviction") },
	{ "still on delayed list", SAYS("after-eviction") },
	{ "DROPPING req from old connection", SAYS("after-eviction") },
	{ "send limit expired", SAYS("after-eviction") },
	{ "not permitted during recovery", SAYS("recovery") },
	{ "resending request on EINPROGRESS", SAYS("notice") },
	{ "redo for recoverable error {error}", SAYS("rpc-error") },
	{ 0 },
};

static const struct log_pattern of_a_lock[] = {
	{ "lock callback timer expired after {seconds}s: evicting client at {peer}", EVICTS("lock-timeout") },
	{ "client (nid {peer}) {}, evict it", EVICTS("lock-timeout") },
	{ "lock timed out (enqueued at ", SAYS("lock-wait") },
	{ "lock on destroyed export", SAYS("after-eviction") },
	{ "lock on disconnected export", SAYS("after-eviction") },
	{ 0 },
};

static const struct log_pattern of_a_target[] = {
	/* Connections */
	{ "Connection to {} (at {peer}) was lost", IS(TARGET_LOST, "lost") },
	{ "Connection restored to {}(at {peer})", IS(TARGET_RESTORED, NULL) },
	{ "Connection restored to ", IS(TARGET_RESTORED, NULL) },
	{ "Client {} (at {peer}) reconnecting, waiting", SAYS("recovery") },
	{ "Client {} (at {peer}) reconnected, waiting", SAYS("recovery") },
	{ "Denying connection for new client {}(at {peer})", SAYS("recovery") },
	{ "Client {} (at {peer}) reconnecting", IS(TARGET_LOST, "reconnecting") },
	{ "Client {} (at {peer}) refused connection, still busy", IS(TARGET_LOST, "reconnecting") },
	{ "Export {} already connecting from {peer}", IS(TARGET_LOST, "reconnecting") },
	{ "Received {} connection from {peer},", IS(TARGET_LOST, "reconnecting") },
	{ "already connected client {} (at {peer})", IS(TARGET_LOST, "reconnecting") },
	{ "not available for connect from {peer}", IS(TARGET_LOST, "not-available") },
	{ "Not available for connect from {peer}", IS(TARGET_LOST, "not-available") },
	{ "tried all connections", IS(TARGET_LOST, "connect-failed") },
	{ "connection denied by ", IS(TARGET_LOST, "connect-failed"), WITH_RC },
	{ "operation {op} to node {peer} failed: {error}", SAYS("rpc-error"), .finish = finish_operation },

	/* Transfers */
	{ "Bulk IO {op} error with {} (at {peer}), client will retry", BULK("will-retry"), WITH_RC },
	{ "failed bulk transfer with {peer}", BULK("network-error"), WITH_RC },
	{ "BAD WRITE CHECKSUM{} from {peer}", BULK("checksum") },
	{ "BAD READ CHECKSUM{} from {peer}", BULK("checksum") },
	{ "BAD WRITE CHECKSUM", BULK("checksum") },
	{ "BAD READ CHECKSUM", BULK("checksum") },

	/* Evictions */
	{ "A client on nid {peer} was evicted due to a lock", EVICTS("lock-timeout"), WITH_RC },
	{ "haven't heard from client {} (at {peer}) in {seconds} seconds", EVICTS("silent") },
	{ "haven't heard from client {} in {seconds} seconds", EVICTS("silent") },
	{ "disconnect stale client {}@{peer}", EVICTS("recovery") },
	{ "disconnect stale client ", EVICTS("recovery") },
	{ "disconnecting {} stale clients", EVICTS("recovery") },
	{ "recovery is timed out, evict stale", EVICTS("recovery") },
	{ "evicting {} (at {peer}) by administrative", EVICTS("by-hand") },
	{ "evicting {} at admin", EVICTS("by-hand") },
	{ "This client was evicted by ", EVICTED(NULL) },
	{ "namespace resource {} refcount nonzero", SAYS("after-eviction") },
	{ "dirty page discard: ", SAYS("after-eviction") },
	{ "Unregistering RPCs found", SAYS("after-eviction") },
	{ "timeout waiting for callback", SAYS("after-eviction") },

	/* Mounting */
	{ "Confguration from log {} failed from MGS", IS(MOUNT_FAILED, "no-mgs"), .finish = finish_config_log },
	{ "Configuration from log {} failed from MGS", IS(MOUNT_FAILED, "no-mgs"), .finish = finish_config_log },
	{ "The configuration from log {}failed", IS(MOUNT_FAILED, "no-mgs"), .finish = finish_config_log },
	{ "failed processing log, type ", NO_MOUNT("no-mgs") },
	{ "Unable to mount ", NO_MOUNT(NULL) },

	/* Servers */
	{ "Will be in recovery for", SAYS("recovery") },
	{ "Recovery over after", SAYS("recovery") },
	{ "in recovery but waiting for", SAYS("recovery") },
	{ "Recovery already passed deadline", SAYS("recovery") },
	{ "extended recovery timer", SAYS("recovery") },
	{ "Aborting recovery", SAYS("recovery") },
	{ "service thread pid {} was inactive", SAYS("slow-server") },
	{ "service thread pid {} completed after", SAYS("slow-server") },
	{ "This server is not able to keep up", SAYS("slow-server") },
	{ "slow {}s due to heavy IO", SAYS("slow-server") },

	/* Routine */
	{ "Reactivating import", SAYS("notice") },
	{ "On disk last known sequence ", SAYS("notice") },
	{ "Waiting to contact MDT0000 to allocate", SAYS("notice") },
	{ "wait {}s while client connects to new", SAYS("notice") },
	{ "disabling user_xattr", SAYS("notice") },
	{ "disabling xattr cache", SAYS("notice") },
	{ "Force grant RPC slot", SAYS("notice") },
	{ "enable OST-index in IDIF", SAYS("notice") },
	{ "Imperative Recovery ", SAYS("notice") },
	{ "new disk, initializing", SAYS("notice") },
	{ "No data found on store", SAYS("notice") },
	{ "super-sequence allocation rc = 0", SAYS("notice") },
	{ "Allocated super-sequence", SAYS("notice") },
	{ "update sequence from", SAYS("notice") },
	{ "deleting orphan objects from", SAYS("notice") },
	{ "mounting server target with", SAYS("notice") },
	{ "local client {} w/o recovery", SAYS("notice") },
	{ "changelog on", SAYS("notice") },
	{ "changelog off", SAYS("notice") },
	{ "nosquash_nids set to", SAYS("notice") },
	{ "nosquash_nids is cleared", SAYS("notice") },
	{ "root_squash is set to", SAYS("notice") },
	{ "Logs for fs {} were removed", SAYS("notice") },
	{ "Regenerating {} log by user request", SAYS("notice") },
	{ "disconnect after {}s idle", SAYS("notice") },
	{ "reconnect after {}s idle", SAYS("notice") },
	{ "set dev_rdonly", SAYS("notice") },
	{ "enabled 'large_dir'", SAYS("notice") },
	{ "reset Object Index mappings", SAYS("notice") },
	{ "set parameter ", SAYS("notice") },
	{ 0 },
};

const struct log_pattern log_lustre_patterns[] = {
	{ "@@@ ", .then = of_a_request, .finish = finish_request },
	{ "### ", .then = of_a_lock },
	{ "event type {}, status {error}, desc ", BULK("network-error") },
	{ "event type {}, status {error}, req {} desc ", BULK("network-error") },
	{ "event type {}, status {error}, service ", IS(RPC_TIMEOUT, "network-error") },
	{ "Unexpectedly long timeout: desc", BULK("network-error") },
	{ "Evicted from {name} (at {peer}) after server handle", EVICTED("recovery"), .finish = finish_target },
	{ "Evicted from {name} (at {}) after server handle", EVICTED("recovery"), .finish = finish_target },
	{ "BAD WRITE CHECKSUM:{} from {peer}", BULK("checksum") },
	{ "setup MGC{} failed", NO_MOUNT(NULL) },
	{ "MGC{} setup error", NO_MOUNT(NULL) },
	{ "network initialisation failed", NO_MOUNT("no-network") },
	{ "No NID found for {peer}", NO_MOUNT("no-network") },
	{ "cannot find peer {peer}", NO_MOUNT("no-network") },
	{ "can't add initial connection", NO_MOUNT("no-network") },
	{ "Unable to mount ", NO_MOUNT(NULL) },
	{ "llite: Unable to mount ", NO_MOUNT(NULL) },
	{ "ASSERTION(", IS(ASSERTION, "lustre") },
	{ "LBUG", IS(ASSERTION, "lustre") },
	{ "Service thread pid {} was inactive", SAYS("slow-server") },
	{ "Service thread pid {} completed after", SAYS("slow-server") },
	{ "'{name}' is processing requests too slowly", SAYS("slow-server") },
	{ "earlyQ={} reqQ=", SAYS("slow-server") },
	{ "recovery is aborted, evict exports", EVICTS("recovery") },
	{ "dumping log to ", SAYS("notice") },

	{ "Lustre: Build Version: {name}", IS(HOST_INFO, "version") },
	{ "Build Version: {name}", IS(HOST_INFO, "version") },
	{ "Mounted {name}", IS(HOST_INFO, "mounted") },
	{ "Unmounted ", SAYS("notice") },
	{ "Remounted ", SAYS("notice") },
	{ "server umount {} complete", SAYS("notice") },
	{ "Failing over ", SAYS("notice") },
	{ "client wants to enable acl", SAYS("notice") },
	{ "Increasing default stripe size", SAYS("notice") },
	{ "Increasing provided stripe size", SAYS("notice") },
	{ "Disabling user_xattr", SAYS("notice") },
	{ "Setting parameter ", SAYS("notice") },
	{ "Modifying parameter ", SAYS("notice") },
	{ "Disabling parameter ", SAYS("notice") },
	{ "Found index {} updating log", SAYS("notice") },
	{ "setting import {} INACTIVE by administrator", SAYS("notice") },
	{ "Echo OBD driver", SAYS("notice") },
	{ "DEBUG MARKER: ", SAYS("notice") },
	{ "flock disabled, mount with", SAYS("notice") },
	{ "Client {} has started", SAYS("notice") },

	{ "{name}: ", .then = of_a_target, .finish = finish_target },
	{ 0 },
};
/* clang-format on */
