/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What a runner and its agents say to each other: a JSON object a line. The runner's have "do".
 * An agent's first has "agent", and each later one is an event or has one of these keys:
 *
 *   answer  to the oldest request that takes one, with "error" if it failed
 *   tick    ten times a second in a drill: port counters. Older events have been sent
 *   state   twice a second: NIs, routes and resends
 *   strike  the course of the fault with this number
 *   load    the progress of the load with this number
 */
#ifndef INJECT_AGENT_MESSAGE_H
#define INJECT_AGENT_MESSAGE_H

#include "model/known.h"
#include "util/json.h"

#include <lnd/fault.h>

#define AGENT_PROTOCOL	  1
#define AGENT_TICK_NS	  (100 * LND_MSEC)
#define AGENT_STATE_NS	  (500 * LND_MSEC)
#define AGENT_LEASE_NS	  (30 * LND_SEC) /* in a drill, either end gives up after this silence */
#define MESSAGE_MAX_BYTES (256U << 10)

/* What has come of a line so far. Start with zeros, and free() its text. */
struct inflow {
	char *text;
	size_t len;
};

typedef void (*message_fn)(void *ctx, struct json_object *message);

/*
 * Read @fd once, and give @take each whole message. Other lines, such as a login's banner, and
 * a launcher's labels are passed over. Returns how many bytes came, -EAGAIN, -EPIPE at the end,
 * -E2BIG or -ENOMEM.
 */
int messages_read(int fd, struct inflow *inflow, message_fn take, void *ctx);

/* Write @message to @fd, which may be a full pipe for a while. Returns 0 or -errno. */
int message_write(int fd, struct json_object *message);

/* Print @message on standard output, from any thread, and free it. */
void message_say(struct json_object *message);

/* A message with one key. */
struct json_object *message_of(const char *key, uint64_t number);
struct json_object *message_to_do(const char *what);

/* A key that is absent, or of another type, gives NULL, "", 0 or what is not known. */
struct json_object *message_part(struct json_object *message, const char *key, enum json_type type);
const char *message_text(struct json_object *message, const char *key);
uint64_t message_number(struct json_object *message, const char *key);
struct reading message_reading(struct json_object *message, const char *key);
enum tri message_tri(struct json_object *message, const char *key);
lnd_nid_t message_nid(struct json_object *message, const char *key);

/* Item @index of the list under @key, or NULL past its end. */
struct json_object *message_item(struct json_object *message, const char *key, size_t index);

/* Add an empty object to @list, and return it. */
struct json_object *message_add_item(struct json_object *list);

#define MESSAGE_EACH(item, message, key)                                                   \
	for (size_t item##_index = 0; ((item) = message_item(message, key, item##_index)); \
	     item##_index++)

#define MESSAGE_COPY(array, message, key) \
	snprintf(array, sizeof(array), "%s", message_text(message, key))

/* These leave out what is not known, and a NID of 0. */
void message_put_reading(struct json_object *message, const char *key, struct reading reading);
void message_put_tri(struct json_object *message, const char *key, enum tri tri);
void message_put_nid(struct json_object *message, const char *key, lnd_nid_t nid);

void message_put_fault(struct json_object *message, const struct lnd_fault *fault);

#endif
