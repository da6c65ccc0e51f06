/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The messages of one flush travel as one libfabric message, a frame, because
 * on tcp each costs a system call. A frame is a run of records: a little-endian
 * 16-bit length, then that many bytes. A probe is a frame of just OFI_PROBE.
 */
#ifndef OFI_FRAME_H
#define OFI_FRAME_H

#include <errno.h>
#include <stdint.h>
#include <string.h>

#define OFI_FRAME_BYTES	 16384U
#define OFI_FRAMES_IN	 8U
#define OFI_FRAMES_OUT	 4U
#define OFI_RECORD_BYTES 2U
#define OFI_MAX_MESSAGE	 (OFI_FRAME_BYTES - OFI_RECORD_BYTES)
#define OFI_PROBE	 0xffffU

/* Returns the bytes that it took. */
static inline uint32_t ofi_record_write(uint8_t *at, const void *message, uint32_t len)
{
	at[0] = (uint8_t)len;
	at[1] = (uint8_t)(len >> 8);
	memcpy(at + OFI_RECORD_BYTES, message, len);
	return OFI_RECORD_BYTES + len;
}

/* The length of the message at @at, with @left bytes of its frame to go; OFI_PROBE; or -EPROTO. */
static inline int ofi_record_read(const uint8_t *at, uint32_t left)
{
	uint32_t len;

	if (left < OFI_RECORD_BYTES)
		return -EPROTO;
	len = at[0] | (uint32_t)at[1] << 8;
	if (len == OFI_PROBE)
		return left == OFI_RECORD_BYTES ? (int)OFI_PROBE : -EPROTO;
	return len <= left - OFI_RECORD_BYTES ? (int)len : -EPROTO;
}

#endif
