// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The format of a ping answer, which a push carries too. */
#include "wire.h"

#include <errno.h>

#define PING_MAGIC  0x70696e67U
#define STATUS_UP   0x15aac0deU
#define STATUS_DOWN 0xdeadfaceU
/* In the primary NID's spare word, which a kernel leaves zero and never reads. */
#define LIBLND_MARK 0x6c6e6431U

struct LND_PACKED ping_entry {
	uint64_t nid;
	uint32_t status, spare;
};

/* Entry 0 is 0@lo, whose status is the sequence number. */
struct LND_PACKED ping_data {
	uint32_t magic, features, pid, count;
	struct ping_entry entries[];
};

int lnd_ping_unpack(const void *data, size_t size, struct lnd_ping_info *info)
{
	const struct ping_data *ping = data;
	uint32_t count;
	bool swap;

	if (size < sizeof(*ping))
		return -EPROTO;
	swap = ping->magic != PING_MAGIC;
	count = swapped_if(swap, ping->count);
	if (swapped_if(swap, ping->magic) != PING_MAGIC || !count || count - 1 > LND_PING_MAX_NIS ||
	    size < sizeof(*ping) + count * sizeof(struct ping_entry))
		return -EPROTO;
	info->features = swapped_if(swap, ping->features);
	if (!(info->features & LND_PING_NI_STATUS))
		return -EPROTO;
	info->pid = swapped_if(swap, ping->pid);
	info->sequence = swapped_if(swap, ping->entries[0].status);
	info->count = count - 1;
	info->liblnd = count > 1 && swapped_if(swap, ping->entries[1].spare) == LIBLND_MARK;
	for (uint32_t i = 0; i < info->count; i++) {
		const struct ping_entry *entry = &ping->entries[i + 1];

		info->nis[i].nid = swap ? bswap_64(entry->nid) : entry->nid;
		info->nis[i].up = swapped_if(swap, entry->status) != STATUS_DOWN;
	}
	return 0;
}

static struct ping_entry entry_of(bool swap, lnd_nid_t nid, uint32_t status, uint32_t spare)
{
	return (struct ping_entry){ swap ? bswap_64(nid) : nid, swapped_if(swap, status),
				    swapped_if(swap, spare) };
}

size_t lnd_ping_pack(const struct lnd_ping_info *info, bool swap, void *data)
{
	struct ping_data *ping = data;

	ping->magic = swapped_if(swap, PING_MAGIC);
	ping->features = swapped_if(swap, info->features);
	ping->pid = swapped_if(swap, info->pid);
	ping->count = swapped_if(swap, info->count + 1);
	ping->entries[0] = entry_of(swap, LND_NID_LO, info->sequence, 0);
	for (uint32_t i = 0; i < info->count; i++)
		ping->entries[i + 1] =
			entry_of(swap, info->nis[i].nid, info->nis[i].up ? STATUS_UP : STATUS_DOWN,
				 !i && info->liblnd ? LIBLND_MARK : 0);
	return sizeof(*ping) + (info->count + 1) * sizeof(struct ping_entry);
}

/* In the spare word of 0@lo, which a kernel reads only from a node that has large NIDs. */
uint32_t ping_life(const void *data)
{
	const struct ping_data *ping = data;

	return swapped_if(ping->magic != PING_MAGIC, ping->entries[0].spare);
}

void ping_set_life(void *data, uint32_t life)
{
	struct ping_data *ping = data;

	ping->entries[0].spare = swapped_if(ping->magic != PING_MAGIC, life);
}
