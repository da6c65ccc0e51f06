/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Requests as an lst console or client writes them, field by field at the wire's offsets. */
#ifndef TESTS_LST_REQUEST_H
#define TESTS_LST_REQUEST_H

#include "service/lst_rpc.h"

#include <string.h>

#define LST_STATUS_AT 24

struct lst_request {
	enum lst_service service;
	bool swapped;
	uint8_t bytes[LST_MSG_LEN];
};

static inline void lst_set(struct lst_request *request, size_t at, size_t size, uint64_t value)
{
	bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != request->swapped;

	for (size_t i = 0; i < size; i++)
		request->bytes[at + (big_endian ? size - 1 - i : i)] = value >> 8 * i;
}

static inline uint32_t lst_get32(const uint8_t *reply, size_t at)
{
	uint32_t value;

	memcpy(&value, reply + at, sizeof(value));
	return value;
}

static inline struct lst_request lst_request(enum lst_service service, uint64_t reply_id,
					     bool swapped)
{
	static const uint8_t types[] = { 10, 0, 2, 4, 8, 6, [LST_BRW] = 12, 14 };
	struct lst_request request = { .service = service, .swapped = swapped };

	lst_set(&request, 0, 4, LST_MSG_MAGIC);
	lst_set(&request, 4, 4, 1);
	lst_set(&request, 8, 4, types[service]);
	lst_set(&request, 20, 4, 1);
	lst_set(&request, 24, 8, reply_id);
	return request;
}

static inline struct lst_request lst_brw_request(uint64_t reply_id, const struct lst_bulk *bulk)
{
	struct lst_request request = lst_request(LST_BRW, reply_id, bulk->swapped);

	lst_set(&request, 32, 8, bulk->id);
	lst_set(&request, 40, 4, bulk->op);
	lst_set(&request, 44, 4, bulk->len);
	lst_set(&request, 48, 4, bulk->check);
	return request;
}

#endif
