/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A local network interface: its rail, its pools and why it is down. */
#ifndef CORE_NI_H
#define CORE_NI_H

#include "node.h"

#define FULL_HEALTH 1000

/* Each reason is cleared on its own; the NI is up when none is left. */
enum ni_down {
	DOWN_PORT = 1 << 0,
	DOWN_FATAL = 1 << 1,
	DOWN_LINK = 1 << 2,
	DOWN_ADDR = 1 << 3,
	DOWN_SUSPECT = 1 << 4,
	DOWN_RESET = 1 << 5,
	DOWN_REMOVED = 1 << 6,
	DOWN_MOVED = 1 << 7,
	DOWN_DELETED = 1 << 8,
};

enum ni_phase { NI_CLOSED, NI_OPEN, NI_CLOSING };

struct ni {
	struct lnd_node *node;
	lnd_nid_t nid;
	struct lnd_rail *rail;
	bool up;
	bool awaited; /* false only while both lists of waiters are empty */
	uint32_t health;
	int32_t credits; /* below zero while connections overdraw: see share.c */
	uint32_t index;
	struct pool txs, keys;
	struct list links;
	struct list waiting_links; /* for a credit, a descriptor or a key */
	uint64_t waits;		   /* how often one has joined that list */
	struct list starved_conns; /* with requests that cannot be served yet */
	struct lnd_ni_info totals;

	struct lnd_ni_opts opts;
	struct lnd_rail_state state;
	enum ni_phase phase;
	uint32_t down;	  /* enum ni_down */
	uint32_t closing; /* the reasons that ask for the rail to be closed */
	uint32_t conn_count;
	bool reset_held; /* until the driver says that its reset has ended */
	bool injected;	 /* the last change was faked */
	bool told_of_no_memory;
	uint64_t changed_at; /* when it last went up or down; 0 if never */
	uint64_t closed_at;
	uint32_t flaps, reopen_tries;
	struct timer step, hold, memory_retry;

	/* The lnet layer's own. */
	uint32_t recovery_tries;
	struct timer recovery;
};

struct ni *ni_find(const struct lnd_node *node, lnd_nid_t nid);
void ni_free(struct ni *ni);

void ni_go_down(struct ni *ni, enum ni_down reason);
void ni_clear(struct ni *ni, uint32_t reasons);

/* Drain and close the rail, once handlers have heard why, and open it again if that is due. */
void ni_close_soon(struct ni *ni, enum ni_down reason);

/* Look again at what the NI waits for: the last connection, a query, the device. */
void ni_step_at(struct ni *ni, uint64_t when);

/* Whether @ni is the one that reports events about its device and @port (0 for any). */
bool ni_speaks_for_device(const struct ni *ni, uint32_t port);

/* Registered memory for messages. */
char *ni_alloc_buffers(struct ni *ni, size_t size, struct lnd_mr **mr, struct lnd_error *why);
void ni_free_buffers(struct ni *ni, char *buffers, size_t size, struct lnd_mr *mr);
int ni_register(struct ni *ni, void *addr, size_t len, bool writable, struct lnd_mr **mr,
		struct lnd_error *why);
void ni_deregister(struct ni *ni, struct lnd_mr *mr);

/* Something was freed: have the node's loop look at who waits. */
static inline void ni_mark(struct ni *ni)
{
	if (unlikely(ni->awaited)) {
		ni->node->marked_nis |= 1ULL << ni->index;
		ni->node->due |= DUE_WAITERS;
	}
}

/* Something now waits. Memory can come back without a word, so look again in any case. */
static inline void ni_retry_later(struct ni *ni)
{
	ni->awaited = true;
	timer_hasten(&ni->node->timers, &ni->memory_retry, ni->node->now + MEMORY_RETRY);
}

#endif
