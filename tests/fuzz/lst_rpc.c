// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Requests to one lst server, each a byte of service, a byte of seconds passed, and the message. */
#include "service/lst_rpc.h"

#include <stdlib.h>
#include <string.h>

#define RECORD_LEN (2 + LST_MSG_LEN)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_bulk(const struct lst_bulk *bulk)
{
	uint8_t *zeros;

	if (bulk->len == 0 || bulk->len > LND_MAX_TRANSFER)
		abort();
	zeros = calloc(1, bulk->len);
	if (zeros && lst_bulk_is_intact(bulk, zeros, 4096) !=
			     (bulk->check == LST_CHECK_NONE || bulk->len < 8))
		abort();
	free(zeros);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lst_state state = { 0 };
	uint64_t now = 0;

	for (; size >= RECORD_LEN; data += RECORD_LEN, size -= RECORD_LEN) {
		uint8_t request[LST_MSG_LEN];
		struct lst_answer answer;

		memcpy(request, data + 2, sizeof(request));
		now += data[1] * LND_SEC;
		if (lst_handle(&state, now, data[0], request, &answer) && answer.bulk.op)
			check_bulk(&answer.bulk);
		if (state.session.batch_count > LST_MAX_BATCHES ||
		    strlen(state.session.name) >= LST_NAME_LEN)
			abort();
	}
	return 0;
}
