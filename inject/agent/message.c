// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/message.h"

#include "inject/host/fault.h"
#include "model/nid.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHUNK	     16384
#define FULL_PIPE_MS 10000

static void take_line(const char *line, message_fn take, void *ctx)
{
	struct json_object *message = json_tokener_parse(strchrnul(line, '{'));

	if (message)
		take(ctx, message);
	json_object_put(message);
}

int messages_read(int fd, struct inflow *inflow, message_fn take, void *ctx)
{
	char chunk[CHUNK], *line, *end;
	ssize_t got = read(fd, chunk, sizeof(chunk));

	if (got <= 0)
		return got && (errno == EAGAIN || errno == EINTR) ? -EAGAIN : -EPIPE;
	if (inflow->len > MESSAGE_MAX_BYTES)
		return -E2BIG;
	line = realloc(inflow->text, inflow->len + got);
	if (!line)
		return -ENOMEM;
	inflow->text = line;
	memcpy(line + inflow->len, chunk, got);
	for (inflow->len += got; (end = memchr(line, '\n', inflow->len)); line = end + 1) {
		*end = '\0';
		inflow->len -= end + 1 - line;
		take_line(line, take, ctx);
	}
	memmove(inflow->text, line, inflow->len);
	return (int)got;
}

static int write_all(int fd, const char *text, size_t len)
{
	while (len) {
		ssize_t done = write(fd, text, len);

		if (done > 0) {
			text += done;
			len -= done;
		} else if (errno != EAGAIN && errno != EINTR) {
			return -errno;
		} else if (!poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1,
				 FULL_PIPE_MS)) {
			return -ETIMEDOUT;
		}
	}
	return 0;
}

/* A reader that has gone is an error here, whatever SIGPIPE means for standard output. */
int message_write(int fd, struct json_object *message)
{
	const char *text = json_object_to_json_string_ext(message, JSON_C_TO_STRING_PLAIN);
	sigset_t pipe, before;
	int err;

	sigemptyset(&pipe);
	sigaddset(&pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe, &before);
	err = write_all(fd, text, strlen(text)) ?: write_all(fd, "\n", 1);
	if (err == -EPIPE)
		sigtimedwait(&pipe, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

void message_say(struct json_object *message)
{
	flockfile(stdout);
	json_print_line(stdout, message);
	fflush(stdout);
	funlockfile(stdout);
}

struct json_object *message_of(const char *key, uint64_t number)
{
	struct json_object *message = json_object_new_object();

	json_put_number(message, key, number);
	return message;
}

struct json_object *message_to_do(const char *what)
{
	struct json_object *message = json_object_new_object();

	json_put_text(message, "do", what);
	return message;
}

struct json_object *message_part(struct json_object *message, const char *key, enum json_type type)
{
	struct json_object *part = NULL;

	json_object_object_get_ex(message, key, &part);
	return json_object_is_type(part, type) ? part : NULL;
}

const char *message_text(struct json_object *message, const char *key)
{
	return json_object_get_string(message_part(message, key, json_type_string)) ?: "";
}

struct reading message_reading(struct json_object *message, const char *key)
{
	struct json_object *part = message_part(message, key, json_type_int);
	int64_t value = json_object_get_int64(part);

	return part && value >= 0 ? reading_of(value) : (struct reading){ 0 };
}

uint64_t message_number(struct json_object *message, const char *key)
{
	return message_reading(message, key).value;
}

enum tri message_tri(struct json_object *message, const char *key)
{
	struct json_object *part = message_part(message, key, json_type_boolean);

	return part ? tri_of(json_object_get_boolean(part)) : TRI_UNKNOWN;
}

lnd_nid_t message_nid(struct json_object *message, const char *key)
{
	lnd_nid_t nid;

	return nid_parse(message_text(message, key), &nid, NULL) ? 0 : nid;
}

struct json_object *message_item(struct json_object *message, const char *key, size_t index)
{
	struct json_object *list = message_part(message, key, json_type_array);

	return list ? json_object_array_get_idx(list, index) : NULL;
}

struct json_object *message_add_item(struct json_object *list)
{
	struct json_object *item = json_object_new_object();

	json_object_array_add(list, item);
	return item;
}

void message_put_reading(struct json_object *message, const char *key, struct reading reading)
{
	if (reading.known)
		json_put_number(message, key, reading.value);
}

void message_put_tri(struct json_object *message, const char *key, enum tri tri)
{
	if (tri != TRI_UNKNOWN)
		json_put_flag(message, key, tri == TRI_TRUE);
}

void message_put_nid(struct json_object *message, const char *key, lnd_nid_t nid)
{
	if (nid)
		json_put_text(message, key, nid_str(nid).text);
}

void message_put_fault(struct json_object *message, const struct lnd_fault *fault)
{
	if (fault->kind)
		json_put_text(message, "fault", host_fault_name(fault->kind));
	message_put_nid(message, "nid", fault->nid);
	message_put_nid(message, "peer", fault->peer);
	json_put_text(message, "value", fault->value);
	json_put_number(message, "duration_ns", fault->duration_ns);
	json_put_number(message, "delay_ns", fault->delay_ns);
	json_object_object_add(message, "share", json_object_new_double(fault->probability));
}
