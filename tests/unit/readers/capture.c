// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The recorded captures, as other set-ups would have taken them. */
#include "tests/support/diagnose.h"
#include "tests/support/test.h"

#include <pcap/pcap.h>
#include <stdlib.h>

#define ETHER_LEN 14
#define UDP_AT	  34
#define BTH_AT	  42
#define DATA_AT	  54

struct frame {
	int number;
	struct pcap_pkthdr header;
	uint8_t bytes[8192];
};

/* Writes what stands for @frame in the new capture; @arg is the test's. */
typedef void rewriter(pcap_dumper_t *out, struct frame *frame, int arg);

static struct diagnosed retake(const char *name, int link, rewriter *rewrite, int arg)
{
	char path[128], problem[PCAP_ERRBUF_SIZE], *data;
	pcap_t *in, *dead = pcap_open_dead(link, 65535);
	struct frame frame = { 0 };
	struct diagnosed result;
	const uint8_t *bytes;
	pcap_dumper_t *out;
	size_t size;

	snprintf(path, sizeof(path), "tests/data/lustre-2.17/%s.pcap", name);
	in = pcap_open_offline(path, problem);
	out = pcap_dump_fopen(dead, open_memstream(&data, &size));
	while ((bytes = pcap_next(in, &frame.header))) {
		frame.number++;
		memcpy(frame.bytes, bytes, frame.header.caplen);
		rewrite(out, &frame, arg);
	}
	pcap_dump_close(out);
	pcap_close(in);
	pcap_close(dead);
	result = diagnose_bytes(data, size);
	free(data);
	assert_int_equal(result.err, 0);
	return result;
}

static void put(pcap_dumper_t *out, const struct frame *frame)
{
	pcap_dump((u_char *)out, &frame->header, frame->bytes);
}

static const struct {
	int link;
	size_t len;
	uint8_t header[24];
} links[] = {
	{ DLT_EN10MB, 18, { [12] = 0x81, 0, 0, 7, 8, 0 } },
	{ DLT_EN10MB, 22, { [12] = 0x88, 0xa8, 0, 1, 0x81, 0, 0, 7, 8, 0 } },
	{ DLT_LINUX_SLL, 16, { [14] = 8, 0 } },
	{ DLT_LINUX_SLL, 20, { [14] = 0x81, 0, 0, 7, 8, 0 } },
	{ DLT_LINUX_SLL2, 20, { 8, 0 } },
	{ DLT_RAW, 0, { 0 } },
};

/* Twice, as "tcpdump -i any" sees a frame on a VLAN and on its parent. */
static void relink(pcap_dumper_t *out, struct frame *frame, int index)
{
	size_t len = frame->header.caplen - ETHER_LEN;

	memmove(frame->bytes + links[index].len, frame->bytes + ETHER_LEN, len);
	memcpy(frame->bytes, links[index].header, links[index].len);
	frame->header.caplen = frame->header.len = len + links[index].len;
	put(out, frame);
	put(out, frame);
}

static void the_link_layer_makes_no_difference(void **state)
{
	for (size_t i = 0; i < sizeof(links) / sizeof(*links); i++) {
		struct diagnosed got = retake("stale", links[i].link, relink, i);

		assert_string_equal(got.findings, "info peer-restarted");
		assert_string_equal(got.totals.warning.text, "");
		assert_string_equal(retake("checksum", links[i].link, relink, i).findings,
				    "error bad-checksum");
	}
}

static void drop(pcap_dumper_t *out, struct frame *frame, int mask)
{
	if (frame->number > 30 || !(mask >> frame->number & 1))
		put(out, frame);
}

static void a_missing_frame_invents_nothing(void **state)
{
	for (int lost = 1; lost <= 21; lost++)
		assert_string_equal(retake("queue-depth", DLT_EN10MB, drop, 1 << lost).findings,
				    lost == 2 ? "" : "info queue-depth");
	assert_contains(retake("queue-depth", DLT_EN10MB, drop, 1 << 1).totals.warning.text,
			"1 frame is missing");
	assert_string_equal(retake("queue-depth", DLT_EN10MB, drop, ~6).findings,
			    "warning queue-depth");
	assert_string_equal(retake("checksum", DLT_EN10MB, drop, 0x3e).findings,
			    "error bad-checksum");
	assert_string_equal(retake("wrong-net", DLT_EN10MB, drop, 1 << 1).findings,
			    "error fatal-reject");
	assert_contains(retake("wrong-net", DLT_EN10MB, drop, 1 << 2).totals.warning.text,
			"no answer to the request in frame 1");
}

static void snap(pcap_dumper_t *out, struct frame *frame, int len)
{
	if (frame->header.caplen > (unsigned int)len)
		frame->header.caplen = len;
	put(out, frame);
}

static void what_was_not_captured_is_not_judged(void **state)
{
	struct diagnosed got = retake("bulk", DLT_EN10MB, snap, 128);

	assert_string_equal(got.findings, "");
	assert_contains(got.totals.warning.text, "tcpdump -s 0");
	assert_string_equal(retake("checksum", DLT_EN10MB, snap, 200).findings, "");
}

static void repeat(pcap_dumper_t *out, struct frame *frame, int last)
{
	for (int i = 0; frame->number <= last && i < (frame->number == last ? 6 : 1); i++) {
		put(out, frame);
		frame->header.ts.tv_sec++;
	}
}

static void resends_without_an_answer_are_a_lost_path(void **state)
{
	assert_string_equal(retake("stale", DLT_EN10MB, repeat, 1).findings, "error path-loss");
	assert_string_equal(retake("stale", DLT_EN10MB, repeat, 4).findings, "error path-loss");
}

/* Send the ping's answer, frame 6, in three parts, but for the part in @lost. */
static void split(pcap_dumper_t *out, struct frame *frame, int lost)
{
	const size_t part_len = 56;

	for (int i = 0; frame->number == 6 && i < 3; i++) {
		struct frame part = *frame;

		memcpy(part.bytes + DATA_AT, frame->bytes + DATA_AT + i * part_len, part_len);
		part.header.caplen = part.header.len = DATA_AT + part_len + 4;
		part.bytes[UDP_AT + 5] = part.header.len - UDP_AT;
		part.bytes[BTH_AT] = i;
		part.bytes[BTH_AT + 11] += i;
		if (i != lost)
			put(out, &part);
	}
	if (frame->number != 6)
		put(out, frame);
}

static void a_message_of_several_frames_is_put_together(void **state)
{
	struct diagnosed got = retake("checksum", DLT_EN10MB, split, 1);

	assert_string_equal(got.findings, "");
	assert_contains(got.totals.warning.text, "1 frame is missing");
	assert_string_equal(retake("checksum", DLT_EN10MB, split, -1).findings,
			    "error bad-checksum");
	assert_string_equal(retake("stale", DLT_EN10MB, split, -1).findings, "info peer-restarted");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_link_layer_makes_no_difference),
		cmocka_unit_test(a_missing_frame_invents_nothing),
		cmocka_unit_test(what_was_not_captured_is_not_judged),
		cmocka_unit_test(resends_without_an_answer_are_a_lost_path),
		cmocka_unit_test(a_message_of_several_frames_is_put_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
