// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * For the lab, and never shipped: is called lnet, and shows the tracer what LNet would, with known
 * values. Its one NI is 192.0.2.1@o2ib, and peer N is 192.0.2.N@o2ib. It sends nothing.
 *
 *   echo VERB KIND PEER COUNT BYTES >/sys/module/lnet/parameters/order
 *
 * "hold" leaves messages in flight, until "release" ends those of a peer. "pass" ends them at
 * once, as if they had waited 70 ms for credits and taken 140 ms. "fail" does that with an error,
 * and "resend" as a second attempt.
 */
#include <linux/module.h>
#include <linux/slab.h>

#define MESSAGE_BYTES 1024
#define PARTITIONS    2
#define O2IB	      5
#define NI_NID_AT     56
#define LUSTRE_PID    12345

enum { ACK, PUT, GET, REPLY };

#define TX	    BIT_ULL(8)
#define RX	    BIT_ULL(24)
#define TX_WAITS    BIT_ULL(47)
#define RX_WAITS    BIT_ULL(48)
#define FORWARDED   BIT_ULL(52)
#define OUTGOING    BIT_ULL(54)
#define NI_CREDIT   BIT_ULL(56)
#define PEER_CREDIT BIT_ULL(57)
#define RTR_CREDITS (BIT_ULL(58) | BIT_ULL(59))
#define LISTED	    BIT_ULL(60)
#define IN_LND	    (TX | OUTGOING | NI_CREDIT | PEER_CREDIT)

static const struct kind {
	const char *name;
	u32 type;
	u64 flags;
} kinds[] = {
	{ "put", PUT, IN_LND },
	{ "get", GET, IN_LND },
	{ "receipt", PUT, RX },
	{ "forward", PUT, IN_LND | RX | FORWARDED },
	{ "peer-credits", PUT, TX | OUTGOING | TX_WAITS | PEER_CREDIT },
	{ "ni-credits", PUT, IN_LND | TX_WAITS },
	{ "router-buffer", PUT, RX | FORWARDED | RX_WAITS | RTR_CREDITS },
	{ "lazy-portal", PUT, RX | RX_WAITS },
};

static const struct offsets {
	u32 target, from, type, deadline, health, tx_ni, length, header, nid_bytes;
} releases[] = {
	{ 32, 56, 64, 88, 96, 152, 168, 368, 8 },
	{ 32, 76, 96, 144, 152, 208, 224, 432, 20 },
	{ 32, 76, 96, 144, 168, 224, 240, 448, 20 },
};

static uint release = 1;
module_param(release, uint, 0444);
MODULE_PARM_DESC(release, "whose layout: 0 for 2.12, 1 for 2.15 to 2.17, 2 for later ones");

static u8 shift;
module_param(shift, byte, 0644);
static ushort shift_from;
module_param(shift_from, ushort, 0644);
MODULE_PARM_DESC(shift, "how far the fields at shift_from and beyond are moved");

static uint timeout = 50;
module_param(timeout, uint, 0644);

struct message {
	union {
		struct list_head link;
		u8 bytes[MESSAGE_BYTES];
	};
	uint peer;
};

static struct partition {
	u32 ready;
	u32 cpus;
	struct list_head unused[2];
	struct list_head in_flight;
} partitions[PARTITIONS];

static struct partition *partition_addresses[PARTITIONS];
static u8 ni[128];

struct {
	u64 before;
	u32 partition_count;
	u64 between[11];
	struct partition **partitions;
	u64 after[32];
} the_lnet;

void lnet_finalize(struct message *message, int status);
void lolnd_send(void *sender, void *unused, struct message *message);

__attribute__((noipa)) void lnet_finalize(struct message *message, int status)
{
	list_del(&message->link);
	kfree(message);
}

__attribute__((noipa)) void lolnd_send(void *sender, void *unused, struct message *message)
{
	barrier();
}

static u8 *field(struct message *message, u32 offset)
{
	return message->bytes + offset + (offset >= shift_from ? shift : 0);
}

#define PUT_AT(place, type, value) memcpy(place, &(type){ value }, sizeof(type))

static void put_nid(u8 *place, uint host)
{
	u64 nid = (u64)O2IB << 48 | 0xc0000200 | (host & 0xff);

	PUT_AT(place, u64, releases[release].nid_bytes == 8 ? nid : (__force u64)cpu_to_be64(nid));
}

static void set_age(struct message *message, u64 ms)
{
	PUT_AT(field(message, releases[release].deadline), u64,
	       ktime_get_ns() + (u64)timeout * NSEC_PER_SEC - ms * NSEC_PER_MSEC);
}

static void fill_header(u8 *header, const struct kind *kind, uint peer, u32 bytes)
{
	u32 nid_bytes = releases[release].nid_bytes;
	u32 tail[13] = { LUSTRE_PID, LUSTRE_PID, kind->type };

	put_nid(header, kind->flags & TX ? peer : 1);
	put_nid(header + nid_bytes, kind->flags & TX ? 1 : peer);
	tail[kind->type == GET ? 12 : 3] = bytes;
	memcpy(header + 2 * nid_bytes, tail, sizeof(tail));
}

static struct message *begin(const struct kind *kind, uint peer, u32 bytes, u32 retries)
{
	const struct offsets *at = &releases[release];
	struct message *message = kzalloc(sizeof(*message), GFP_KERNEL | __GFP_NOFAIL);
	u32 length = kind->type == GET ? 0 : bytes;

	message->peer = peer;
	if (kind->flags & TX) {
		put_nid(field(message, at->target), peer);
		PUT_AT(field(message, at->target + at->nid_bytes), u32, LUSTRE_PID);
		PUT_AT(field(message, at->tx_ni), void *, ni);
	}
	if (kind->flags & RX) {
		put_nid(field(message, at->from), peer);
		PUT_AT(field(message, at->tx_ni + 8), void *, ni);
		PUT_AT(field(message, at->length + 4), u32, length);
	}
	PUT_AT(field(message, at->type), u32, kind->type);
	PUT_AT(field(message, at->health + 8), u32, retries);
	PUT_AT(field(message, at->health + 12), u64, kind->flags | LISTED);
	PUT_AT(field(message, at->length), u32, length);
	fill_header(field(message, at->header), kind, peer, bytes);
	set_age(message, 0);
	list_add_tail(&message->link, &partitions[peer % PARTITIONS].in_flight);
	return message;
}

static void pass(struct message *message, const struct kind *kind, int status)
{
	set_age(message, 70);
	if (kind->flags & TX)
		lolnd_send(ni, NULL, message);
	set_age(message, 140);
	lnet_finalize(message, status);
}

static void release_held(uint peer, uint count)
{
	struct message *message, *next;

	list_for_each_entry_safe(message, next, &partitions[peer % PARTITIONS].in_flight, link)
		if (message->peer == peer && count && count--)
			lnet_finalize(message, 0);
}

static int take_order(const char *text, const struct kernel_param *parameter)
{
	const struct kind *kind = kinds;
	char verb[16], name[16];
	uint peer, count, bytes;

	if (!the_lnet.partitions ||
	    sscanf(text, "%15s %15s %u %u %u", verb, name, &peer, &count, &bytes) != 5)
		return -EINVAL;
	if (!strcmp(verb, "release")) {
		release_held(peer, count);
		return 0;
	}
	while (strcmp(kind->name, name))
		if (++kind == kinds + ARRAY_SIZE(kinds))
			return -EINVAL;
	while (count--) {
		struct message *message = begin(kind, peer, bytes, !strcmp(verb, "resend"));

		if (strcmp(verb, "hold"))
			pass(message, kind, strcmp(verb, "fail") ? 0 : -EIO);
		cond_resched();
	}
	return 0;
}

static const struct kernel_param_ops order_ops = { .set = take_order };
module_param_cb(order, &order_ops, NULL, 0200);

static int __init start(void)
{
	if (release >= ARRAY_SIZE(releases))
		return -EINVAL;
	put_nid(ni + NI_NID_AT, 1);
	for (int i = 0; i < PARTITIONS; i++) {
		partitions[i].ready = partitions[i].cpus = 1;
		INIT_LIST_HEAD(&partitions[i].unused[0]);
		INIT_LIST_HEAD(&partitions[i].unused[1]);
		INIT_LIST_HEAD(&partitions[i].in_flight);
		partition_addresses[i] = &partitions[i];
	}
	the_lnet.partition_count = PARTITIONS;
	the_lnet.partitions = partition_addresses;
	return 0;
}

static void __exit stop(void)
{
	struct message *message, *next;

	the_lnet.partitions = NULL;
	for (int i = 0; i < PARTITIONS; i++)
		list_for_each_entry_safe(message, next, &partitions[i].in_flight, link)
			kfree(message);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("A stand-in for Lustre's lnet, for tests");
MODULE_LICENSE("Dual BSD/GPL");
