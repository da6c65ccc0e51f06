// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/ops.h"

#include "util/text.h"
#include "util/units.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

static const char *const bucket_names[OP_MEASURES] = { "latency", "credit-wait", "size" };
static const char *const sum_names[OP_MEASURES] = { "latency-sum", "credit-wait-sum", "size-sum" };

/* What one op-stats event says of its subject. */
struct figure {
	const char *name;
	uint64_t count;
	enum op_measure measure; /* of @value; OP_MEASURES if there is none */
	uint64_t value;
};

static void tell(struct emitter *out, const struct lnd_event *subject, struct figure figure,
		 uint64_t now)
{
	struct lnd_event ev = *subject;

	LND_EVENT_SET_TEXT(&ev, name, figure.name);
	LND_EVENT_SET(&ev, count, figure.count);
	if (figure.measure == OP_SIZE)
		LND_EVENT_SET(&ev, bytes, figure.value);
	else if (figure.measure != OP_MEASURES)
		LND_EVENT_SET(&ev, duration_ns, figure.value);
	emit(out, &ev, now);
}

void ops_tell_growth(struct emitter *out, const struct lnd_event *subject, struct op_totals *before,
		     const struct op_totals *totals)
{
	const struct figure counters[] = {
		{ "failed", totals->failed - before->failed, OP_MEASURES, 0 },
		{ "resent", totals->resent - before->resent, OP_MEASURES, 0 },
		{ "untimed", totals->untimed - before->untimed, OP_MEASURES, 0 },
	};
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (enum op_measure measure = 0; measure < OP_MEASURES; measure++) {
		struct figure sum = { sum_names[measure], 0, measure,
				      totals->sums[measure] - before->sums[measure] };

		for (size_t i = 0; i < OP_BUCKETS; i++) {
			uint32_t count = totals->buckets[measure][i] - before->buckets[measure][i];
			struct figure bucket = { bucket_names[measure], count, measure, 1ULL << i };

			sum.count += count;
			if (count)
				tell(out, subject, bucket, now);
		}
		if (sum.count || sum.value)
			tell(out, subject, sum, now);
	}
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (counters[i].count)
			tell(out, subject, counters[i], now);
	*before = *totals;
}

static void report_growth(struct ops *ops, struct op_series *series, const struct op_totals *totals)
{
	const struct op_key *key = &series->key;
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_OP_STATS);
	LND_EVENT_SET(&ev, source, LND_SOURCE_CORE);
	if (key->pid)
		LND_EVENT_SET(&ev, pid, key->pid);
	if (key->nid && key->nid != LND_NID_ANY)
		LND_EVENT_SET(&ev, nid, key->nid);
	LND_EVENT_SET_TEXT(&ev, op, key->is_get ? "get" : "put");
	ops_tell_growth(ops->out, &ev, &series->totals, totals);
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
