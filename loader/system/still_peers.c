// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/still_peers.h"

#include "loader/system/lnet.h"
#include "model/nid.h"
#include "readers/lnet/tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define PAUSE_SECONDS 2

struct busy_peer {
	lnd_nid_t nid;
	int64_t sent;
};

static bool list_busy(const struct snapshot *snapshot, struct table *busy)
{
	for (size_t i = 0; i < snapshot->peer_ni_count; i++) {
		const struct peer_ni_state *peer = &snapshot->peer_nis[i];
		struct busy_peer *entry;

		if (!peer_ni_is_busy(peer))
			continue;
		entry = table_get(busy, &peer->nid);
		if (!entry || !peer->sent_messages.known)
			return false;
		entry->sent = peer->sent_messages.value;
	}
	return true;
}

char *still_peers_between(const struct snapshot *earlier, const struct snapshot *later)
{
	struct table busy = TABLE_OF(struct busy_peer, nid, earlier->peer_ni_count);
	char *text = NULL;
	size_t len;
	FILE *out = list_busy(earlier, &busy) ? open_memstream(&text, &len) : NULL;

	if (out)
		fputs(HEADING_STILL "\n", out);
	for (size_t i = 0; out && i < later->peer_ni_count; i++) {
		const struct peer_ni_state *peer = &later->peer_nis[i];
		const struct busy_peer *before = table_find(&busy, &peer->nid);

		if (before && peer_ni_is_busy(peer) && peer->sent_messages.known &&
		    peer->sent_messages.value == before->sent && later->time > earlier->time)
			fprintf(out, "%s %" PRIu64 "\n", nid_str(peer->nid).text,
				later->time - earlier->time);
	}
	table_clear(&busy);
	if (out && !fclose(out))
		return text;
	free(text);
	return NULL;
}

char *still_peers_find(void)
{
	struct snapshot earlier = { 0 }, later = { 0 };
	char *table = NULL;
	int err = kernel_snapshot_read(&earlier, NULL);

	if (!err && snapshot_has_busy_peer(&earlier)) {
		sleep(PAUSE_SECONDS);
		err = kernel_snapshot_read(&later, NULL);
	}
	if (!err)
		table = still_peers_between(&earlier, &later);
	snapshot_free(&earlier);
	snapshot_free(&later);
	return table;
}
