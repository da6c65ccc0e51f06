// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The names of faults, their values and their occasions. */
#include "injector.h"
#include "lnd-core/src/base/opts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FAULT_ROW(constant, name, shape, value, meaning) \
	{ LND_FAULT_##constant, LND_SHAPE_##shape, name, value, meaning },

static const struct lnd_fault_info faults[] = { LND_FAULTS(FAULT_ROW) };

struct word {
	const char *name;
	uint32_t value;
};

static const struct word occasions[] = {
	{ "NOOP", LND_MSG_NOOP },
	{ "IMMEDIATE", LND_MSG_IMMEDIATE },
	{ "PUT_REQ", LND_MSG_PUT_REQ },
	{ "PUT_NAK", LND_MSG_PUT_NAK },
	{ "PUT_ACK", LND_MSG_PUT_ACK },
	{ "PUT_DONE", LND_MSG_PUT_DONE },
	{ "GET_REQ", LND_MSG_GET_REQ },
	{ "GET_DONE", LND_MSG_GET_DONE },
	{ "message", UPON_MESSAGE },
	{ "LNET_PUT", UPON_LNET + LND_LNET_PUT },
	{ "LNET_GET", UPON_LNET + LND_LNET_GET },
	{ "LNET_ACK", UPON_LNET + LND_LNET_ACK },
	{ "LNET_REPLY", UPON_LNET + LND_LNET_REPLY },
	{ "connect", UPON_CONNECT },
	{ "request", UPON_REQUEST },
	{ "established", UPON_ESTABLISHED },
};

/* In these two, the first is the default. */
static const struct word cm_events[] = {
	{ "unreachable", LND_TP_UNREACHABLE },	 { "established", LND_TP_ESTABLISHED },
	{ "rejected", LND_TP_REJECTED },	 { "addr-error", LND_TP_ADDR_ERROR },
	{ "route-error", LND_TP_ROUTE_ERROR },	 { "connect-error", LND_TP_CONNECT_ERROR },
	{ "disconnected", LND_TP_DISCONNECTED }, { "timewait-exit", LND_TP_TIMEWAIT_EXIT },
};

static const struct word corruptions[] = {
	{ "magic", CORRUPT_MAGIC },
	{ "version", CORRUPT_VERSION },
	{ "type", CORRUPT_TYPE },
	{ "length", CORRUPT_LENGTH },
	{ "checksum", CORRUPT_CHECKSUM },
	{ "source", CORRUPT_SOURCE },
	{ "destination", CORRUPT_DESTINATION },
	{ "incarnation", CORRUPT_INCARNATION },
};

#define HEALTH_WORD(status, name) { name, status },
static const struct word health_errors[] = { LND_FAULT_HEALTH_ERRORS(HEALTH_WORD) };

const struct lnd_fault_info *lnd_fault_at(size_t index)
{
	return index < COUNT(faults) ? &faults[index] : NULL;
}

const struct lnd_fault_info *lnd_fault_named(const char *name)
{
	for (size_t i = 0; i < COUNT(faults); i++)
		if (strcmp(faults[i].name, name) == 0)
			return &faults[i];
	return NULL;
}

const char *lnd_fault_occasion_at(size_t index)
{
	return index < COUNT(occasions) ? occasions[index].name : NULL;
}

static bool read_word(const struct word *words, size_t count, const char *text, uint32_t *value)
{
	for (size_t i = 0; i < count; i++) {
		if (!text || strcmp(words[i].name, text) == 0) {
			*value = words[i].value;
			return true;
		}
	}
	return false;
}

static bool read_number(const char *text, uint32_t initial, uint32_t least, uint32_t most,
			uint32_t *value)
{
	unsigned long long number;
	char *end;

	*value = initial;
	if (!text)
		return true;
	number = strtoull(text, &end, 10);
	*value = (uint32_t)number;
	return isdigit((unsigned char)*text) && !*end && number >= least && number <= most;
}

static bool read_value(enum lnd_fault_kind kind, const char *text, uint32_t *value)
{
	switch (kind) {
	case LND_FAULT_DEVICE_EVENT:
		return read_number(text, 99, 0, INT32_MAX, value);
	case LND_FAULT_EXCESS_CREDITS:
		return read_number(text, UINT8_MAX, 1, UINT8_MAX, value);
	case LND_FAULT_SMALL_DEVICE:
		return read_number(text, 1024, 1, INT32_MAX, value);
	case LND_FAULT_CM_EVENT:
		return read_word(cm_events, COUNT(cm_events), text, value);
	case LND_FAULT_CORRUPT_HEADER:
		return read_word(corruptions, COUNT(corruptions), text, value);
	case LND_FAULT_REJECT:
		*value = text ? lnd_reason_named(text) : LND_REASON_NO_RESOURCES;
		return *value != LND_REASON_NONE;
	case LND_FAULT_DROP:
		return !text || read_word(health_errors, COUNT(health_errors), text, value);
	default:
		return !text;
	}
}

static int check_settings(const struct fault *fault, struct lnd_error *why)
{
	const struct lnd_fault *spec = &fault->spec;
	const char *name = fault->info->name;
	bool is_timed = spec->kind == LND_FAULT_DELAY || spec->kind == LND_FAULT_FLAP;

	if (!(spec->probability >= 0 && spec->probability <= 1))
		return lnd_fail(why, -EINVAL, "a probability is from 0 to 1, not %g",
				spec->probability);
	if (spec->direction > LND_DIR_RECEIVED)
		return lnd_fail(why, -EINVAL, "a direction is sent or received");
	if (!fault->upon && (spec->nth || spec->repeat || spec->direction))
		return lnd_fail(why, -EINVAL,
				"nth, repeat and direction are about occasions; name one in upon");
	if (spec->count && fault->info->shape != LND_SHAPE_EACH)
		return lnd_fail(why, -EINVAL,
				"%s does not hit operations one by one, so it takes no count",
				name);
	if (spec->delay_ns && !is_timed)
		return lnd_fail(why, -EINVAL, "%s takes no delay; only delay and flap do", name);
	if (spec->kind == LND_FAULT_FLAP && spec->delay_ns && spec->delay_ns < LND_MSEC)
		return lnd_fail(why, -EINVAL, "a flap's delay is at least 1 ms");
	return 0;
}

int fault_read(struct fault *fault, const struct lnd_fault *given, struct lnd_error *why)
{
	struct lnd_fault *spec = &fault->spec;
	int err;

	*fault = (struct fault){ 0 };
	err = opts_read(spec, sizeof(*spec), given, why);
	if (err)
		return err;
	fault->info = lnd_fault_at((size_t)spec->kind - 1);
	if (!fault->info)
		return lnd_fail(why, -EINVAL, "no fault has the number %d", spec->kind);
	if (!read_value(spec->kind, spec->value, &fault->value))
		return lnd_fail(why, -EINVAL, "'%.40s' is no value for %s, which takes %s",
				spec->value, fault->info->name,
				fault->info->value ? fault->info->value : "none");
	if (spec->upon && !read_word(occasions, COUNT(occasions), spec->upon, &fault->upon))
		return lnd_fail(
			why, -EINVAL,
			"'%.40s' is no occasion; use a message type such as PUT_ACK or LNET_ACK, or message, connect, request or established",
			spec->upon);
	spec->value = NULL;
	spec->upon = NULL;
	err = check_settings(fault, why);
	if (!spec->delay_ns)
		spec->delay_ns = (spec->kind == LND_FAULT_FLAP ? 100 : 10) * LND_MSEC;
	return err;
}

int lnd_fault_check(const struct lnd_fault *fault, struct lnd_error *why)
{
	struct fault parsed;

	return fault_read(&parsed, fault, why);
}
