// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/lists.h"

#include "util/units.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PARTITIONS 1024
#define MOST_CPUS	65536
#define WALK_TRIES	3

/* The start of the_lnet, somewhere in which is the address of an array of containers. */
union lnet_start {
	struct {
		uint64_t unread;
		uint32_t partitions;
	};
	uint64_t words[PEEK_BYTES / sizeof(uint64_t)];
};

#define FIRST_UNKNOWN_WORD 2

enum { FINALIZING, RESENDING, IN_FLIGHT, CONTAINER_LISTS };

struct container {
	uint32_t is_ready;
	uint32_t cpus;
	struct link {
		uint64_t next;
		uint64_t previous;
	} lists[CONTAINER_LISTS];
};

int lists_locate(struct lists *lists, struct lnd_error *why)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool found = false;
	char line[1024];

	if (!symbols)
		return lnd_fail(why, -errno, "cannot read /proc/kallsyms: %s", strerror(errno));
	while (!found && fgets(line, sizeof(line), symbols))
		found = strstr(line, " the_lnet\t[lnet]") != NULL;
	fclose(symbols);
	if (!found)
		return lnd_fail(
			why, -ENOTSUP,
			"/proc/kallsyms lacks the_lnet; the kernel needs CONFIG_KALLSYMS_ALL");
	lists->the_lnet = strtoull(line, NULL, 16);
	if (!lists->the_lnet)
		return lnd_fail(
			why, -EPERM,
			"/proc/kallsyms hides addresses; that takes CAP_SYSLOG, and kernel.kptr_restrict below 2");
	return 0;
}

/* A signal may cut the repeats short, between two of them. */
static bool run(int program_fd, int times)
{
	static const char packet[ETH_ZLEN];
	LIBBPF_OPTS(bpf_test_run_opts, opts, .data_in = packet, .data_size_in = sizeof(packet),
		    .repeat = times);

	return bpf_prog_test_run_opts(program_fd, &opts) == 0 || errno == EINTR;
}

static bool peek(const struct lists *lists, uint64_t address, void *to, size_t size)
{
	struct peek *request = &lists->programs->state->peek;

	request->address = address;
	request->size = size;
	request->error = -EAGAIN;
	if (!address || !run(lists->programs->peek_fd, 1) || request->error)
		return false;
	memcpy(to, request->words, size);
	return true;
}

static bool read_start(const struct lists *lists, union lnet_start *start)
{
	return peek(lists, lists->the_lnet, start, sizeof(*start)) && start->partitions &&
	       start->partitions <= MOST_PARTITIONS;
}

/* Returns its address, or 0. */
static uint64_t read_container(const struct lists *lists, uint64_t array, size_t index,
			       struct container *container)
{
	uint64_t address;

	if (!array || !peek(lists, array + index * sizeof(address), &address, sizeof(address)) ||
	    !peek(lists, address, container, sizeof(*container)))
		return 0;
	return container->is_ready == 1 && container->cpus && container->cpus <= MOST_CPUS ?
		       address :
		       0;
}

static uint64_t head_of(uint64_t container, size_t list)
{
	return container + offsetof(struct container, lists) + list * sizeof(struct link);
}

/* A busy list may change between two reads, so this asks only that each end can be read. */
static bool leads_to_container(const struct lists *lists, uint64_t array)
{
	struct container container;
	struct link link;

	if (!read_container(lists, array, 0, &container))
		return false;
	for (size_t i = 0; i < CONTAINER_LISTS; i++)
		if (!peek(lists, container.lists[i].next, &link, sizeof(link)) ||
		    !peek(lists, container.lists[i].previous, &link, sizeof(link)))
			return false;
	return true;
}

bool lists_find(struct lists *lists)
{
	union lnet_start start;
	size_t fitting = 0;
	size_t found = 0;

	if (lists->word || !read_start(lists, &start))
		return lists->word != 0;
	for (size_t word = FIRST_UNKNOWN_WORD; word < sizeof(start) / sizeof(uint64_t); word++) {
		if (leads_to_container(lists, start.words[word])) {
			fitting++;
			found = word;
		}
	}
	if (fitting == 1)
		lists->word = found;
	return fitting == 1;
}

static enum lists_seen walk_once(struct lists *lists, uint64_t head, size_t most,
				 struct flights *flights)
{
	struct list_walk *walk = &lists->programs->state->walk;

	walk->head = walk->last = head;
	walk->outcome = WALK_GOES_ON;
	for (size_t taken = 0; walk->outcome == WALK_GOES_ON; taken += WALK_STEPS) {
		bool was_proved = lists->programs->state->proved;
		uint64_t now;

		walk->count = 0;
		if (taken >= most || !run(lists->programs->step_fd, WALK_STEPS))
			return LISTS_SOME;
		if (!was_proved && walk->count)
			return LISTS_UNPROVED;
		now = clock_ns(CLOCK_MONOTONIC);
		for (size_t i = 0; i < walk->count; i++)
			if (!flights_see(flights, &walk->seen[i], now))
				return LISTS_SOME;
	}
	return LISTS_ALL;
}

/*
 * A walk tears where a message leaves under it. The oldest come first, so if that keeps happening
 * it has passed all that are slow, and is among those that last microseconds.
 */
static enum lists_seen walk_list(struct lists *lists, uint64_t head, size_t most,
				 struct flights *flights)
{
	enum lists_seen seen = LISTS_ALL;

	for (int i = 0; i < WALK_TRIES; i++) {
		bool is_newly_proved;

		seen = walk_once(lists, head, most, flights);
		is_newly_proved = seen == LISTS_UNPROVED && lists->programs->state->proved;
		if (lists->programs->state->walk.outcome != WALK_TORE && !is_newly_proved)
			break;
	}
	return seen;
}

enum lists_seen lists_walk(struct lists *lists, struct flights *flights)
{
	enum lists_seen worst = LISTS_ALL;
	union lnet_start start;

	if (!read_start(lists, &start))
		return LISTS_SOME;
	for (size_t i = 0; start.words[lists->word] && i < start.partitions; i++) {
		struct container container;
		uint64_t address = read_container(lists, start.words[lists->word], i, &container);
		uint64_t head = head_of(address, IN_FLIGHT);
		enum lists_seen seen = address ? LISTS_ALL : LISTS_SOME;

		if (address && container.lists[IN_FLIGHT].next != head)
			seen = walk_list(lists, head, WALK_MOST / start.partitions, flights);
		if (seen > worst)
			worst = seen;
	}
	return worst;
}
