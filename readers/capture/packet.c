// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/capture/packet.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <net/ethernet.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>

#define ROCE_PORT	  4791
#define ETHERTYPE_ROCE_V1 0x8915
#define ETHERTYPE_QINQ	  0x88a8
#define ETHERTYPE_OLDQINQ 0x9100
#define IPV4_LEN	  20
#define IPV6_LEN	  40 /* and RoCE v1's global route header, which is laid out alike */
#define UDP_LEN		  8
#define BTH_LEN		  12
#define ICRC_LEN	  4

struct link {
	int type;
	size_t len, ethertype_at; /* a length of 0 means bare IP */
};

static const struct link links[] = {
	{ DLT_EN10MB, 14, 12 }, { DLT_LINUX_SLL, 16, 14 }, { DLT_LINUX_SLL2, 20, 0 },
	{ DLT_RAW, 0, 0 },	{ DLT_IPV4, 0, 0 },	   { DLT_IPV6, 0, 0 },
};

struct packet_reader {
	struct input *in;
	struct source_totals *totals;
	pcap_t *pcap;
	const struct link *link;
	uint64_t last_time;
	bool at_end;
	int read_error;
	struct lnd_error read_why;
};

/* What is left of a frame, as captured. */
struct bytes {
	const uint8_t *at;
	size_t len;
};

bool packet_file_recognise(const void *start)
{
	static const uint32_t magics[] = { 0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34, 0x0a0d0d0a };
	uint32_t word = packet_number(start, 4);

	for (size_t i = 0; i < sizeof(magics) / sizeof(*magics); i++)
		if (word == magics[i] || word == bswap_32(magics[i]))
			return true;
	return false;
}

static ssize_t read_for_pcap(void *cookie, char *data, size_t size)
{
	struct packet_reader *reader = cookie;
	ssize_t got = input_read(reader->in, data, size, &reader->read_why);

	reader->at_end = !got;
	if (got < 0)
		reader->read_error = got;
	return got < 0 ? -1 : got;
}

static int refuse(const struct packet_reader *reader, const char *problem, struct lnd_error *why)
{
	if (reader->read_error)
		return lnd_fail(why, reader->read_error, "%s", reader->read_why.text);
	return lnd_fail(why, -EILSEQ, "%s: cannot read the capture after frame %" PRIu64 ": %s",
			input_name(reader->in), reader->totals->lines, problem);
}

static int start(struct packet_reader *reader, struct lnd_error *why)
{
	FILE *file = fopencookie(reader, "r", (cookie_io_functions_t){ .read = read_for_pcap });
	char problem[PCAP_ERRBUF_SIZE] = "out of memory";
	int type;

	if (file)
		reader->pcap = pcap_fopen_offline_with_tstamp_precision(
			file, PCAP_TSTAMP_PRECISION_NANO, problem);
	if (!reader->pcap) {
		if (file)
			fclose(file);
		return refuse(reader, problem, why);
	}
	type = pcap_datalink(reader->pcap);
	for (size_t i = 0; i < sizeof(links) / sizeof(*links); i++)
		if (links[i].type == type)
			reader->link = &links[i];
	if (reader->link)
		return 0;
	return lnd_fail(
		why, -EPROTONOSUPPORT,
		"%s is a capture of %s; only RoCE, in Ethernet, Linux cooked or raw IP frames, can be read",
		input_name(reader->in), pcap_datalink_val_to_description_or_dlt(type));
}

int packet_reader_new(struct input *in, struct source_totals *totals, struct packet_reader **out,
		      struct lnd_error *why)
{
	struct packet_reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	reader->in = in;
	reader->totals = totals;
	err = start(reader, why);
	if (err)
		packet_reader_free(reader);
	else
		*out = reader;
	return err;
}

void packet_reader_free(struct packet_reader *reader)
{
	if (reader && reader->pcap)
		pcap_close(reader->pcap);
	free(reader);
}

static const uint8_t *take(struct bytes *bytes, size_t len)
{
	if (bytes->len < len)
		return NULL;
	bytes->at += len;
	bytes->len -= len;
	return bytes->at - len;
}

static uint32_t take_link(const struct link *link, struct bytes *frame)
{
	const uint8_t *header = take(frame, link->len);
	uint32_t type;

	if (!header || !frame->len)
		return 0;
	if (!link->len)
		return *frame->at >> 4 == 4 ? ETHERTYPE_IP : ETHERTYPE_IPV6;
	type = packet_number(header + link->ethertype_at, 2);
	while (type == ETHERTYPE_VLAN || type == ETHERTYPE_QINQ || type == ETHERTYPE_OLDQINQ) {
		header = take(frame, 4);
		type = header ? packet_number(header + 2, 2) : 0;
	}
	return type;
}

static void map_ipv4(struct in6_addr *to, const uint8_t *addr)
{
	*to = (struct in6_addr){ .s6_addr = { [10] = 0xff, [11] = 0xff } };
	memcpy(&to->s6_addr[12], addr, 4);
}

/* Returns the length on the wire from the base transport header on, or 0 if it is not RoCE. */
static size_t take_network(uint32_t type, struct bytes *frame, struct roce_packet *out)
{
	const uint8_t *ip = take(frame, type == ETHERTYPE_IP ? IPV4_LEN : IPV6_LEN);
	const uint8_t *udp;

	if (ip && type == ETHERTYPE_IP) {
		size_t header_len = (ip[0] & 15) * 4;
		bool later_fragment = packet_number(ip + 6, 2) & 0x1fff;

		if (ip[9] != IPPROTO_UDP || later_fragment || header_len < IPV4_LEN ||
		    !take(frame, header_len - IPV4_LEN))
			return 0;
		map_ipv4(&out->src, ip + 12);
		map_ipv4(&out->dst, ip + 16);
	} else if (ip && (type == ETHERTYPE_ROCE_V1 ||
			  (type == ETHERTYPE_IPV6 && ip[6] == IPPROTO_UDP))) {
		memcpy(&out->src, ip + 8, sizeof(out->src));
		memcpy(&out->dst, ip + 24, sizeof(out->dst));
		if (type == ETHERTYPE_ROCE_V1)
			return packet_number(ip + 4, 2);
	} else {
		return 0;
	}
	udp = take(frame, UDP_LEN);
	if (!udp || packet_number(udp + 2, 2) != ROCE_PORT || packet_number(udp + 4, 2) < UDP_LEN)
		return 0;
	return packet_number(udp + 4, 2) - UDP_LEN;
}

static bool decode(const struct link *link, struct bytes frame, struct roce_packet *out)
{
	size_t len = take_network(take_link(link, &frame), &frame, out);
	const uint8_t *bth = take(&frame, BTH_LEN);
	size_t overhead = bth ? BTH_LEN + (bth[1] >> 4 & 3U) + ICRC_LEN : SIZE_MAX;

	if (len < overhead)
		return false;
	out->opcode = bth[0];
	out->qp = packet_number(bth + 5, 3);
	out->psn = packet_number(bth + 9, 3);
	out->payload = frame.at;
	out->len = len - overhead;
	out->captured = frame.len < out->len ? frame.len : out->len;
	return true;
}

int packet_next(struct packet_reader *reader, struct roce_packet *out, struct lnd_error *why)
{
	struct source_totals *totals = reader->totals;
	struct pcap_pkthdr *header;
	const uint8_t *data;
	int got;

	while ((got = pcap_next_ex(reader->pcap, &header, &data)) == 1) {
		reader->last_time = (uint32_t)header->ts.tv_sec * LND_SEC + header->ts.tv_usec;
		out->frame = ++totals->lines;
		out->time = reader->last_time;
		if (decode(reader->link, (struct bytes){ data, header->caplen }, out)) {
			totals->relevant++;
			return 1;
		}
	}
	out->frame = totals->lines;
	out->time = reader->last_time;
	if (got == PCAP_ERROR_BREAK)
		return 0;
	if (!reader->at_end)
		return refuse(reader, pcap_geterr(reader->pcap), why);
	source_warn(totals, "it is cut off inside frame %" PRIu64, totals->lines + 1);
	return 0;
}
