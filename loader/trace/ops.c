// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/ops.h"

#include "util/units.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

static const char *const bucket_names[OP_MEASURES] = { "latency", "credit-wait", "size" };
static const char *const sum_names[OP_MEASURES] = { "latency-sum", "credit-wait-sum", "size-sum" };

static void begin(struct lnd_event *ev, const struct op_key *key, const char *name, uint64_t count)
{
	lnd_event_init(ev, LND_EV_OP_STATS);
	LND_EVENT_SET(ev, source, LND_SOURCE_CORE);
	if (key->pid)
		LND_EVENT_SET(ev, pid, key->pid);
	if (key->nid && key->nid != LND_NID_ANY)
		LND_EVENT_SET(ev, nid, key->nid);
	LND_EVENT_SET_TEXT(ev, op, key->is_get ? "get" : "put");
	LND_EVENT_SET_TEXT(ev, name, name);
	LND_EVENT_SET(ev, count, count);
}

static void emit_value(struct ops *ops, struct lnd_event *ev, enum op_measure measure,
		       uint64_t value, uint64_t now)
{
	if (measure == OP_SIZE)
		LND_EVENT_SET(ev, bytes, value);
	else
		LND_EVENT_SET(ev, duration_ns, value);
	emit(ops->out, ev, now);
}

static void report_growth(struct ops *ops, struct op_series *series, const struct op_totals *totals)
{
	const struct op_totals *before = &series->totals;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct lnd_event ev;

	for (enum op_measure measure = 0; measure < OP_MEASURES; measure++) {
		uint64_t sum = totals->sums[measure] - before->sums[measure];
		uint64_t all = 0;

		for (size_t i = 0; i < OP_BUCKETS; i++) {
			uint64_t count = totals->buckets[measure][i] - before->buckets[measure][i];

			if (!count)
				continue;
			all += count;
			begin(&ev, &series->key, bucket_names[measure], count);
			emit_value(ops, &ev, measure, 1ULL << i, now);
		}
		if (all || sum) {
			begin(&ev, &series->key, sum_names[measure], all);
			emit_value(ops, &ev, measure, sum, now);
		}
	}
	if (totals->failed != before->failed) {
		begin(&ev, &series->key, "failed", totals->failed - before->failed);
		emit(ops->out, &ev, now);
	}
	series->totals = *totals;
}

static struct op_series *series_of(struct ops *ops, const struct op_key *key)
{
	struct op_series *grown;

	for (size_t i = 0; i < ops->count; i++)
		if (!memcmp(&ops->series[i].key, key, sizeof(*key)))
			return &ops->series[i];
	grown = reallocarray(ops->series, ops->count + 1, sizeof(*grown));
	if (!grown)
		return NULL;
	ops->series = grown;
	grown[ops->count] = (struct op_series){ .key = *key };
	return &grown[ops->count++];
}

void ops_report(struct ops *ops)
{
	struct op_totals totals;
	struct op_key key;

	for (size_t i = 0; i < MAX_OP_KEYS && !bpf_map_get_next_key(ops->fd, i ? &key : NULL, &key);
	     i++) {
		struct op_series *series = series_of(ops, &key);

		if (series && bpf_map_lookup_elem(ops->fd, &key, &totals) == 0)
			report_growth(ops, series, &totals);
	}
}

void ops_forget(struct ops *ops, uint32_t pid)
{
	ops_report(ops);
	for (size_t i = ops->count; i--;) {
		if (ops->series[i].key.pid != pid)
			continue;
		bpf_map_delete_elem(ops->fd, &ops->series[i].key);
		ops->series[i] = ops->series[--ops->count];
	}
}

void ops_free(struct ops *ops)
{
	free(ops->series);
}
