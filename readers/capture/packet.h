/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The RoCE packets of a pcap or pcapng file. */
#ifndef READERS_CAPTURE_PACKET_H
#define READERS_CAPTURE_PACKET_H

#include "model/origin.h"
#include "util/input.h"

#include <netinet/in.h>

struct roce_packet {
	uint64_t frame, time;
	struct in6_addr src, dst; /* IPv4 is mapped */
	uint8_t opcode;
	uint32_t qp, psn;
	const uint8_t *payload; /* after the base transport header */
	size_t len;		/* on the wire, without padding and CRC */
	size_t captured;	/* at most len */
};

struct packet_reader;

/* Whether a file that starts with these four bytes is a capture. */
bool packet_file_recognise(const void *start);

/* Reads from @in, and counts frames in @totals. Returns 0 or a negative errno. */
int packet_reader_new(struct input *in, struct source_totals *totals, struct packet_reader **out,
		      struct lnd_error *why);
void packet_reader_free(struct packet_reader *reader);

/* Returns 1, 0 at the end, or a negative errno. At the end, @out has the last frame and time. */
int packet_next(struct packet_reader *reader, struct roce_packet *out, struct lnd_error *why);

/* The @bytes at @at, most significant first. */
static inline uint32_t packet_number(const uint8_t *at, int bytes)
{
	uint32_t number = 0;

	while (bytes--)
		number = number << 8 | *at++;
	return number;
}

#endif
