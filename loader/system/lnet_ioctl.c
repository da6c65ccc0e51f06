// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/lnet_ioctl.h"

#include "readers/lnet/tables.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { GET_LNET_STATS = 91, GET_PEER_NI = 94, GET_LOCAL_NI = 97, GET_LOCAL_HSTATS = 103 };

#define REQUEST_VERSION 0x1000b
#define NUMBERED_SIZE	184 /* part of each of these ioctls' numbers, whatever it carries */
#define REQUEST_NID	8   /* after the length and the version */
#define ROOMY		256 /* for a request that may be longer than its answer */
#define UNWRITTEN	0xff

#define STATUS_UP   0x15aac0de
#define STATUS_DOWN 0xdeadface
#define MOST_NIS    4096

struct request {
	_Alignas(8) uint8_t bytes[4096];
};

static uint32_t word_at(const uint8_t *bytes, size_t offset)
{
	uint32_t word;

	memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

static lnd_nid_t nid_at(const uint8_t *bytes, size_t offset)
{
	lnd_nid_t nid;

	memcpy(&nid, bytes + offset, sizeof(nid));
	return nid;
}

static void start_request(struct request *request, uint32_t len, int filler)
{
	memset(request->bytes, filler, len);
	memcpy(request->bytes, (uint32_t[]){ len, REQUEST_VERSION }, REQUEST_NID);
}

/* Where the kernel's answer ends, in a request that was filled with UNWRITTEN. */
static size_t end_of_answer(const struct request *request)
{
	size_t end = ROOMY;

	while (word_at(request->bytes, end - 4) == UINT32_MAX)
		end -= 4;
	return end;
}

static void write_words(FILE *out, const uint8_t *bytes, size_t offset, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fprintf(out, " %u", word_at(bytes, offset + 4 * i));
}

static int ask_kernel(const struct lnet_device *device, unsigned int number, void *request)
{
	unsigned long command = _IOC(_IOC_READ | _IOC_WRITE, 'e', number, NUMBERED_SIZE);

	return ioctl(device->fd, command, request) < 0 ? -errno : 0;
}

int lnet_device_open(struct lnet_device *device)
{
	*device = (struct lnet_device){ ask_kernel, open("/dev/lnet", O_RDONLY | O_CLOEXEC) };
	return device->fd < 0 ? -errno : 0;
}

void lnet_device_close(struct lnet_device *device)
{
	if (device->fd >= 0)
		close(device->fd);
}

/* The LND's tunables end the request, and have grown from release to release. */
static const struct ni_layout {
	uint32_t least_len, most_len;
	size_t status, index, counts;
} ni_layouts[] = {
	{ 872, 1200, 788, 792, 804 },	  /* from 2.15 */
	{ 2792, 2792, 2708, 2716, 2728 }, /* 2.12 and 2.14, with room for 16 interfaces */
};

/*
 * The kernel fills all the room that it is given from its own memory, past the end of its struct.
 * So find the least length that it takes, by asking for NI number -1, which it never has.
 */
static int find_ni_request_len(const struct lnet_device *device)
{
	uint32_t refused = REQUEST_NID, taken = sizeof(struct request);
	struct request request;

	while (taken - refused > 1) {
		uint32_t len = (refused + taken) / 2;
		int err;

		start_request(&request, len, UNWRITTEN);
		err = device->ask(device, GET_LOCAL_NI, &request);
		if (err != -EINVAL && err != -ENOENT)
			return err ?: -EPROTO;
		*(err == -EINVAL ? &refused : &taken) = len;
	}
	return (int)taken;
}

/* Six counts of failures; from 2.15 the fatal flag; the health; from 2.15 its recovery pings. */
static int write_ni_health(const struct lnet_device *device, lnd_nid_t nid, FILE *out)
{
	enum { FAILURES = 16, AFTER = 40, OLD_END = 44, NEW_END = 64 };
	struct request request;
	uint32_t fatal, health;
	size_t end;
	int err;

	start_request(&request, ROOMY, UNWRITTEN);
	memcpy(request.bytes + REQUEST_NID, &nid, sizeof(nid));
	err = device->ask(device, GET_LOCAL_HSTATS, &request);
	end = end_of_answer(&request);
	fatal = end == NEW_END ? word_at(request.bytes, AFTER) : 0;
	health = word_at(request.bytes, end == NEW_END ? AFTER + 4 : AFTER);
	if (err || (end != OLD_END && end != NEW_END) || fatal > 1 || health > FULL_HEALTH) {
		fputs(" - - - - - - - -\n", out);
		return err == -ENOENT ? 0 : err ?: -EPROTO;
	}
	fprintf(out, " %s %u", end == OLD_END ? "-" : fatal ? "1" : "0", health);
	write_words(out, request.bytes, FAILURES, 6);
	fputc('\n', out);
	return 0;
}

static int write_ni(const struct request *answer, const struct ni_layout *layout, FILE *out)
{
	const char *netdev = (const char *)answer->bytes + REQUEST_NID + sizeof(lnd_nid_t);
	uint32_t status = word_at(answer->bytes, layout->status);

	if (status && status != STATUS_UP && status != STATUS_DOWN)
		return -EPROTO;
	fprintf(out, "%s %s %.15s", nid_str(nid_at(answer->bytes, REQUEST_NID)).text,
		!status		    ? "-" :
		status == STATUS_UP ? "up" :
				      "down",
		*netdev ? netdev : "-");
	write_words(out, answer->bytes, layout->counts, 3);
	return 0;
}

struct ni_walk {
	const struct lnet_device *device;
	/* For each NI, and first for the loopback. */
	int (*visit)(struct ni_walk *walk, lnd_nid_t nid, const struct request *answer);
	const struct ni_layout *layout;
	FILE *out;
	int gap;
	void (*take)(void *ctx, const uint32_t values[NI_SETTINGS]);
	void *ctx;
};

static int walk_by_layout(struct ni_walk *walk, uint32_t len)
{
	struct request request;

	for (uint32_t index = 0; index < MOST_NIS; index++) {
		lnd_nid_t nid;
		int err;

		start_request(&request, len, 0);
		memcpy(request.bytes + walk->layout->index, &index, sizeof(index));
		err = walk->device->ask(walk->device, GET_LOCAL_NI, &request);
		if (err)
			return err == -ENOENT ? walk->gap : err;
		nid = nid_at(request.bytes, REQUEST_NID);
		/* The first is always 0@lo, and up, which tests the layout. */
		if (!index && (nid != LND_NID_LO ||
			       word_at(request.bytes, walk->layout->status) != STATUS_UP))
			return -EPROTO;
		if (!nid) /* it tells nothing of a large NID */
			continue;
		err = nid_is_large(nid) ? -EPROTO : walk->visit(walk, nid, &request);
		if (err)
			return err;
	}
	return -EPROTO;
}

static int walk_nis(struct ni_walk *walk)
{
	int len = find_ni_request_len(walk->device);

	for (walk->layout = ni_layouts;
	     len > 0 && walk->layout < ni_layouts + ARRAY_SIZE(ni_layouts); walk->layout++)
		if ((uint32_t)len >= walk->layout->least_len &&
		    (uint32_t)len <= walk->layout->most_len)
			return walk_by_layout(walk, len);
	return len < 0 ? len : -EPROTO;
}

static int write_counts(struct ni_walk *walk, lnd_nid_t nid, const struct request *answer)
{
	int err;

	if (nid == LND_NID_LO) {
		fputs(HEADING_NI_COUNTS "\n", walk->out);
		return 0;
	}
	err = write_ni(answer, walk->layout, walk->out);
	if (!err)
		walk->gap = write_ni_health(walk->device, nid, walk->out) ?: walk->gap;
	return err;
}

int lnet_write_ni_counts(const struct lnet_device *device, FILE *out)
{
	return walk_nis(&(struct ni_walk){ .device = device, .visit = write_counts, .out = out });
}

/* LNet's tunables follow the three counts, and the LND's follow those. */
static int take_settings(struct ni_walk *walk, lnd_nid_t nid, const struct request *answer)
{
	const uint8_t *counts = answer->bytes + walk->layout->counts;
	const uint32_t values[NI_SETTINGS] = { [NI_PEER_TIMEOUT] = word_at(counts, 16),
					       [NI_PEER_CREDITS] = word_at(counts, 20),
					       [NI_CREDITS] = word_at(counts, 28),
					       [NI_CONNS_PER_PEER] = word_at(counts, 60) & 0xffff };

	if (nid_is_o2ib(nid))
		walk->take(walk->ctx, values);
	return 0;
}

int lnet_read_ni_settings(const struct lnet_device *device,
			  void (*take)(void *ctx, const uint32_t values[NI_SETTINGS]), void *ctx)
{
	return walk_nis(&(struct ni_walk){
		.device = device, .visit = take_settings, .take = take, .ctx = ctx });
}

int lnet_write_resends(const struct lnet_device *device, FILE *out)
{
	enum { RESENDS = 72, RESPONSE_TIMEOUTS = 76, OLD_END = 120, NEW_END = 128 /* 2.17 */ };
	struct request request;
	int err;

	start_request(&request, ROOMY, UNWRITTEN);
	err = device->ask(device, GET_LNET_STATS, &request);
	if (err || (end_of_answer(&request) != OLD_END && end_of_answer(&request) != NEW_END))
		return err ?: -EPROTO;
	fprintf(out, HEADING_RESENDS "\n%u %u\n", word_at(request.bytes, RESENDS),
		word_at(request.bytes, RESPONSE_TIMEOUTS));
	return 0;
}

struct peer_request {
	uint32_t len, version;
	lnd_nid_t primary, unused;
	uint32_t count, multi_rail, state, size;
	uint8_t *records;
};

/* A record for each of the peer's NIs. From 2.15 it ends with recovery pings. */
enum {
	PEER_STATE = 8,
	PEER_QUEUE = 152,
	PEER_COUNTS = 168,
	PEER_FAILURES = 252,
	PEER_HEALTH = 268
};
enum { OLD_RECORD = 272, NEW_RECORD = 284, RECORDS_ROOM = MOST_NIS * NEW_RECORD };

static bool is_peer_record(const uint8_t *record)
{
	const char *state = (const char *)record + PEER_STATE;

	return word_at(record, PEER_HEALTH) <= FULL_HEALTH &&
	       (!strcmp(state, "NA") || !strcmp(state, "up") || !strcmp(state, "down"));
}

/* One that has gone meanwhile, or has a large NID, gets no row. */
static int write_peer(const struct lnet_device *device, const char *name, uint8_t *records,
		      FILE *out)
{
	struct peer_request request = { sizeof(request), REQUEST_VERSION, .size = RECORDS_ROOM };
	lnd_nid_t nid;
	size_t step;
	int err;

	if (nid_parse(name, &nid, NULL) || nid_is_large(nid) || nid == LND_NID_LO)
		return 0;
	request.primary = nid;
	request.records = records;
	err = device->ask(device, GET_PEER_NI, &request);
	if (err || !request.count)
		return err == -ENOENT ? 0 : err;
	step = request.size / request.count;
	if (request.size > RECORDS_ROOM || request.size % request.count ||
	    (step != OLD_RECORD && step != NEW_RECORD))
		return -EPROTO;
	for (const uint8_t *record = records; record < records + request.size; record += step) {
		if (nid_at(record, 0) != nid)
			continue;
		if (!is_peer_record(record))
			return -EPROTO;
		fprintf(out, "%s %s", name,
			request.primary >> 56 ? "-" : nid_str(request.primary).text);
		write_words(out, record, PEER_QUEUE, 1);
		write_words(out, record, PEER_COUNTS, 3);
		write_words(out, record, PEER_HEALTH, 1);
		write_words(out, record, PEER_FAILURES, 4);
		fputc('\n', out);
		break;
	}
	return 0;
}

int lnet_write_peer_counts(const struct lnet_device *device, const char *peers, FILE *out)
{
	uint8_t *records = calloc(1, RECORDS_ROOM);
	int err = records ? 0 : -ENOMEM;

	fputs(HEADING_PEER_COUNTS "\n", out);
	for (const char *end = peers; !err && (end = strchr(end, '\n')); end++) {
		char name[NID_CHARS];

		snprintf(name, sizeof(name), "%.*s", (int)strcspn(end + 1, " \n"), end + 1);
		err = write_peer(device, name, records, out);
	}
	free(records);
	return err;
}
