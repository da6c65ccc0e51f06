// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* LNet's ioctls, against a stand-in with the sizes and offsets of each release's headers. */
#include "loader/system/lnet_ioctl.h"
#include "readers/lnet/tables.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NI   0x50000c0000201ULL
#define PEER 0x50000c0000202ULL

struct release {
	struct lnet_device device;
	uint32_t ni_len, status, index, counts, health_end, stats_end, record;
};

static void put(uint8_t *bytes, size_t offset, uint32_t word)
{
	memcpy(bytes + offset, &word, sizeof(word));
}

static int answer_ni(const struct release *release, uint8_t *bytes)
{
	uint32_t len = *(uint32_t *)bytes, index;

	if (len < release->ni_len)
		return -EINVAL;
	index = *(uint32_t *)(bytes + release->index);
	if (index > 1)
		return -ENOENT;
	assert_int_equal(len, release->ni_len); /* a kernel would read past its own struct */
	*(lnd_nid_t *)(bytes + 8) = index ? NI : LND_NID_LO;
	put(bytes, release->status, 0x15aac0de);
	put(bytes, release->counts, 11);
	memcpy(bytes + release->counts + 12, (uint32_t[]){ 1, 60, 32, 0, 512 }, 20);
	memcpy(bytes + release->counts + 60, (uint16_t[]){ 4, 512 }, 4);
	return 0;
}

static void answer_peer(const struct release *release, uint8_t *bytes)
{
	uint8_t *record = *(uint8_t **)(bytes + 40) + release->record;

	put(bytes, 24, 2);
	put(bytes, 36, 2 * release->record);
	memcpy(record, &(lnd_nid_t){ PEER }, sizeof(lnd_nid_t));
	memcpy(record + 8, "NA", 3);
	put(record, 168, 21);
	put(record, 252, 1);
	put(record, 256, 2);
	put(record, 264, 4);
	put(record, 268, 800);
}

static int answer(const struct lnet_device *device, unsigned int number, void *request)
{
	const struct release *release = (const struct release *)device;
	uint8_t *bytes = request;

	if (number == 97)
		return answer_ni(release, bytes);
	if (number == 94) {
		answer_peer(release, bytes);
	} else if (number == 103) {
		memset(bytes + 16, 0, release->health_end - 16);
		put(bytes, 32, 5);
		put(bytes, release->health_end == 44 ? 40 : 44, 900);
	} else {
		memset(bytes + 8, 0, release->stats_end - 8);
		put(bytes, 72, 39);
	}
	return 0;
}

/* Returns how many of the three tables were refused. */
static int read_all(const struct release *release, struct snapshot *found)
{
	static const char peers[] = "nid refs\n192.0.2.2@o2ib 1 NA -1 8 8 8 8 5 0\n";
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);
	int refused;

	fputs(peers, out);
	refused = lnet_write_peer_counts(&release->device, peers, out) == -EPROTO;
	refused += lnet_write_ni_counts(&release->device, out) == -EPROTO;
	refused += lnet_write_resends(&release->device, out) == -EPROTO;
	fclose(out);
	assert_int_equal(tables_read(text, found, NULL), 0);
	free(text);
	return refused;
}

static void keep_settings(void *ctx, const uint32_t values[NI_SETTINGS])
{
	memcpy(ctx, values, NI_SETTINGS * sizeof(*values));
}

static void every_release_gives_its_counts(void **state)
{
	static const struct release releases[] = {
		{ { answer }, 2792, 2708, 2716, 2728, 44, 120, 272 }, /* 2.12 */
		{ { answer }, 872, 788, 792, 804, 64, 120, 284 },     /* 2.15 */
		{ { answer }, 992, 788, 792, 804, 64, 128, 284 },     /* 2.17 */
	};

	for (size_t i = 0; i < sizeof(releases) / sizeof(*releases); i++) {
		struct snapshot found = { 0 };
		uint32_t settings[NI_SETTINGS] = { 0 };

		assert_int_equal(
			lnet_read_ni_settings(&releases[i].device, keep_settings, settings), 0);
		assert_memory_equal(settings, ((uint32_t[]){ 60, 32, 512, 4 }), sizeof(settings));
		assert_int_equal(read_all(&releases[i], &found), 0);
		assert_int_equal(found.ni_count, 1);
		assert_int_equal(found.nis->sent_messages.value, 11);
		assert_int_equal(found.nis->timeouts.value, 5);
		assert_int_equal(found.nis->health.value, 900);
		assert_int_equal(found.nis->fatal, i ? TRI_FALSE : TRI_UNKNOWN);
		assert_int_equal(found.peer_nis->sent_messages.value, 21);
		assert_int_equal(found.peer_nis->failures.value, 1);
		assert_int_equal(found.peer_nis->timeouts.value, 6);
		assert_int_equal(found.peer_nis->health.value, 800);
		assert_int_equal(found.totals.resends.value, 39);
		snapshot_free(&found);
	}
}

static void a_strange_shape_gives_no_number(void **state)
{
	static const struct release releases[] = {
		{ { answer }, 992, 796, 792, 812, 64, 136, 292 },
		{ { answer }, 1500, 788, 792, 804, 64, 112, 280 },
		{ { answer }, 992, 788, 792, 804, 72, 136, 292 },
	};

	for (size_t i = 0; i < sizeof(releases) / sizeof(*releases); i++) {
		struct snapshot found = { 0 };

		assert_int_equal(read_all(&releases[i], &found), 3);
		assert_true(!found.ni_count || !found.nis->health.known);
		assert_false(found.peer_nis->health.known || found.totals.resends.known);
		snapshot_free(&found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_release_gives_its_counts),
		cmocka_unit_test(a_strange_shape_gives_no_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
