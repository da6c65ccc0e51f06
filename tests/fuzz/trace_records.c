// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Records whose bytes a peer or a traced process chooses. Each is a byte of sort, then its body. */
#include "loader/trace/conns.h"
#include "loader/trace/processes.h"
#include "report/events/json.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int check_event(const struct lnd_event *ev, void *context)
{
	char line[EVENT_JSON_CHARS];
	size_t len = event_to_json(ev, line);

	if (!lnd_kind_name(ev->kind) || memchr(line, '\n', len) != line + len - 1)
		abort();
	return 0;
}

static size_t fill(void *record, size_t record_size, const uint8_t *data, size_t size)
{
	size_t len = record_size - sizeof(struct record);

	if (len > size)
		len = size;
	memcpy((char *)record + sizeof(struct record), data, len);
	return len;
}

static size_t take(struct conns *conns, uint8_t sort, const uint8_t *data, size_t size)
{
	struct cm_record cm = { .head.hook = HOOK_CM_EVENT + sort % 8 };
	struct wire_reject_record reject = { 0 };
	struct process_record process = { 0 };
	struct lnd_event ev;
	size_t len;

	if (cm.head.hook <= HOOK_DESTROY) {
		len = fill(&cm, sizeof(cm), data, size);
		cm.id %= 4;
		conns_take(conns, &cm);
	} else if (sort % 2) {
		len = fill(&reject, sizeof(reject), data, size);
		conns_take_wire_reject(conns, &reject);
	} else {
		len = fill(&process, sizeof(process), data, size);
		if (process_event_read(&process, &ev))
			emit(conns->out, &ev, 0);
	}
	return len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct inventory inventory = { .service_port = 987 };
	static struct emitter out;
	static struct conns conns;

	/* The tables serve every input, so that they fill. */
	if (!conns.out) {
		emitter_init(&out, NULL);
		emitter_start(&out, check_event, NULL);
		conns_init(&conns, &inventory, &out);
	}
	for (size_t at = 0; at < size;)
		at += 1 + take(&conns, data[at], data + at + 1, size - at - 1);
	return 0;
}
