/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The o2ib wire format, for programs that read or forge messages. All of it is pure. */
#ifndef LND_WIRE_H
#define LND_WIRE_H

#include <lnd/event.h>

#define LND_PACKED __attribute__((packed, may_alias))

#define LND_MSG_MAGIC  0x0be91b91U
#define LND_WIRE_V1    0x11
#define LND_WIRE_V2    0x12
#define LND_MSG_SIZE   4096
#define LND_INLINE_MAX 3976 /* payload of one IMMEDIATE */
#define LND_MAX_FRAGS  257
#define LND_V1_DEPTH   8
#define LND_PID	       12345
#define LND_PID_ANY    UINT32_MAX
#define LND_PORTALS    64

enum lnd_msg_type {
	LND_MSG_CONNREQ = 0xc0,
	LND_MSG_CONNACK,
	LND_MSG_NOOP = 0xd0,
	LND_MSG_IMMEDIATE,
	LND_MSG_PUT_REQ,
	LND_MSG_PUT_NAK,
	LND_MSG_PUT_ACK,
	LND_MSG_PUT_DONE,
	LND_MSG_GET_REQ,
	LND_MSG_GET_DONE,
};

enum lnd_lnet_type { LND_LNET_ACK, LND_LNET_PUT, LND_LNET_GET, LND_LNET_REPLY };

/* Always little-endian, whatever the message around it is. */
struct LND_PACKED lnd_lnet_header {
	uint64_t dst_nid, src_nid;
	uint32_t dst_pid, src_pid;
	uint32_t type;
	uint32_t payload_len;
	uint64_t handle[2]; /* opaque to the receiver; all ones in a PUT that wants no ACK */
	uint64_t match_bits;
	union LND_PACKED {
		struct LND_PACKED {
			uint32_t accepted;
		} ack;
		struct LND_PACKED {
			uint64_t user_data;
			uint32_t portal, offset;
		} put;
		struct LND_PACKED {
			uint32_t portal, offset, sink_len;
		} get;
	};
};

struct LND_PACKED lnd_frag {
	uint32_t len;
	uint64_t addr;
};

/* A sink. @count fragments follow it. */
struct LND_PACKED lnd_sink {
	uint32_t key, count;
};

struct LND_PACKED lnd_conn_params {
	uint16_t queue_depth, max_frags;
	uint32_t max_msg_size;
};

/* Only the first @len bytes exist; an IMMEDIATE's payload follows its LNet header. */
struct LND_PACKED lnd_msg {
	uint32_t magic;
	uint16_t version;
	uint8_t type, credits;
	uint32_t len, checksum;
	uint64_t src_nid, src_incarnation, dst_nid, dst_incarnation;
	union LND_PACKED {
		struct lnd_conn_params params; /* CONNREQ, CONNACK */
		struct LND_PACKED {
			struct lnd_lnet_header lnet; /* IMMEDIATE, PUT_REQ, GET_REQ */
			uint64_t cookie;	     /* PUT_REQ, GET_REQ */
			struct lnd_sink sink;	     /* GET_REQ */
		} request;
		struct LND_PACKED {
			uint64_t src_cookie, sink_cookie;
			struct lnd_sink sink;
		} put_ack;
		struct LND_PACKED {
			uint64_t cookie;
			int32_t status; /* bytes moved, or a negative errno */
		} done;			/* PUT_NAK, PUT_DONE, GET_DONE */
	};
};

#define LND_HEADER_LEN	  48
#define LND_CONN_MSG_LEN  56
#define LND_IMMEDIATE_LEN 120 /* without the payload */

/* "PUT_ACK", or NULL for an unknown type. */
LND_API const char *lnd_msg_type_name(unsigned int type);

/* The length of a message of @type with no payload or fragment; 0 for an unknown type. */
LND_API uint32_t lnd_msg_min_len(unsigned int type);

/*
 * Check the @size bytes received at @msg and turn them, in place, to this
 * machine's byte order. Returns NULL, or the first defect: "short",
 * "bad-magic", "bad-version", "bad-length", "bad-checksum", "bad-source",
 * "bad-type" or "bad-frags".
 */
LND_API const char *lnd_msg_unpack(struct lnd_msg *msg, size_t size);

/* Finish a message in place: into the other byte order if @swap, and with a checksum or none. */
LND_API void lnd_msg_pack(struct lnd_msg *msg, bool swap, bool checksum);

/* The sum of @len packed bytes. Kernels differ on whether a byte is signed. */
LND_API uint32_t lnd_msg_checksum(const void *msg, size_t len, bool signed_bytes);

#define LND_CM_NO_LISTENER 8
#define LND_CM_STALE	   10
#define LND_CM_CONSUMER	   28 /* the private data tells why */

/* A reject's private data. The incarnation and limits are zero where the rejecter gave none. */
struct LND_PACKED lnd_reject {
	uint32_t magic;
	uint16_t version;
	uint8_t reason, zero;
	uint64_t incarnation;
	struct lnd_conn_params limits;
};

/*
 * The reason for a reject with IB CM code @cm_reason and @size bytes of
 * private data. @out is o2ib's reject in this machine's byte order, or all
 * zero if the data is not that.
 */
LND_API enum lnd_reason lnd_reject_unpack(uint32_t cm_reason, const void *data, size_t size,
					  struct lnd_reject *out);

/* Turn @reject to the other byte order. */
LND_API void lnd_reject_swap(struct lnd_reject *reject);

/* Set an event's reason, cm_reason, and whichever of version, incarnation and limits are known. */
LND_API void lnd_event_set_reject(struct lnd_event *ev, uint32_t cm_reason, const void *data,
				  size_t size);

#define LND_PING_PORTAL	 0
#define LND_PING_BITS	 0x8000000000000000ULL
#define LND_PING_MAX_NIS 200

#define LND_PING_NI_STATUS  0x02
#define LND_PING_NOT_ROUTER 0x04
#define LND_PING_MULTI_RAIL 0x08
#define LND_PING_DISCOVERY  0x10

/* What a node says of itself in a ping answer or a push. */
struct lnd_ping_info {
	uint32_t features, pid;
	uint32_t sequence; /* rises with every change */
	uint32_t count;	   /* of nis, which leaves out 0@lo; the first is the primary */
	bool liblnd;	   /* it resends and recognises duplicates as we do */
	struct {
		lnd_nid_t nid;
		bool up;
	} nis[LND_PING_MAX_NIS];
};

/* Returns 0, or -EPROTO if @data is no ping data or is cut short. */
LND_API int lnd_ping_unpack(const void *data, size_t size, struct lnd_ping_info *info);

/* Returns the length. @data has room for LND_INLINE_MAX bytes. */
LND_API size_t lnd_ping_pack(const struct lnd_ping_info *info, bool swap, void *data);

#endif
