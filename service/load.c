// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/load.h"

#include "service/pattern.h"
#include "service/pinned.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* How soon a run that has stalled notices that it was told to stop. */
#define GLANCE_NS (100 * LND_MSEC)

/* One operation in flight, and then the next. */
struct lane {
	uint64_t sequence;
	uint64_t started;
	bool awaits_echo;
};

struct load {
	struct remote *remote;
	struct load_spec spec;
	struct lnd_op op;   /* what all of its operations have in common */
	struct pinned sink; /* of GETs and echoes */
	struct lnd_region *pattern_region;
	struct lnd_match *echoes;
	struct load_result *result;
	uint64_t to_start;
	uint64_t pending;   /* completions to come from the node */
	uint64_t awaited;   /* echoes to come from the target */
	uint64_t delivered; /* as far as we know, in all runs */
	struct lane lanes[];
};

static bool has_stream(const struct load_spec *spec)
{
	return spec->check && (spec->kind == LOAD_SEND || spec->kind == LOAD_PUT);
}

static void note_failure(struct load *load, int err)
{
	if (!load->result->failed++)
		load->result->error = err;
	load->to_start = 0;
}

static uint8_t *sink_of(const struct load *load, const struct lane *lane)
{
	return load->sink.bytes + (size_t)(lane - load->lanes) * load->spec.size;
}

/* Unchecked, every operation moves the same bytes, as those of perftest and UCX do. */
static void aim(struct load *load, const struct lane *lane)
{
	struct lnd_op *op = &load->op;

	op->tag = lane - load->lanes;
	op->user_data = lane->sequence;
	if (!load->spec.check)
		return;
	if (load->spec.kind == LOAD_GET) {
		remote_aim_get(load->remote, lane->sequence, op);
		op->buffer.addr = sink_of(load, lane);
	} else if (load->spec.kind != LOAD_ECHO) {
		remote_aim_put(load->remote, lane->sequence, op);
	}
}

static void start(struct load *load, struct lane *lane, uint64_t now)
{
	struct lnd_node *node = load->remote->node;
	int err;

	if (!load->to_start)
		return;
	load->to_start--;
	lane->started = now;
	aim(load, lane);
	err = load->spec.kind == LOAD_GET ? lnd_get(node, &load->op) : lnd_put(node, &load->op);
	if (err) {
		note_failure(load, err);
		return;
	}
	load->pending++;
	if (load->spec.kind == LOAD_ECHO) {
		lane->awaits_echo = true;
		load->awaited++;
	}
}

static void succeed(struct load *load, struct lane *lane)
{
	uint64_t now = 0;

	if (load->spec.kind != LOAD_SEND) {
		now = lnd_node_now(load->remote->node);
		latency_add(&load->result->latency, now - lane->started);
	}
	load->result->ops++;
	load->delivered++;
	lane->sequence += load->spec.inflight;
	start(load, lane, now);
}

static void check(struct load *load, const struct lane *lane, const void *payload, uint32_t len)
{
	if (len != load->spec.size ||
	    (load->spec.check && !pattern_matches(lane->sequence, payload, len)))
		load->result->corrupt++;
}

static void stop_awaiting(struct load *load, struct lane *lane)
{
	load->awaited -= lane->awaits_echo;
	lane->awaits_echo = false;
}

static void on_done(void *ctx, const struct lnd_completion *done)
{
	struct load *load = ctx;
	struct lane *lane = &load->lanes[done->tag];

	load->pending--;
	if (done->status) {
		stop_awaiting(load, lane);
		note_failure(load, done->status);
	} else if (load->spec.kind != LOAD_ECHO) {
		if (load->spec.kind == LOAD_GET)
			check(load, lane, load->spec.check ? sink_of(load, lane) : NULL, done->len);
		succeed(load, lane);
	}
}

static void on_echo(void *ctx, const struct lnd_completion *done)
{
	struct load *load = ctx;
	struct lane *lane = &load->lanes[done->user_data % load->spec.inflight];

	if (done->status || !load->result)
		return;
	if (done->user_data < lane->sequence) {
		load->result->duplicated++;
	} else if (lane->awaits_echo) {
		stop_awaiting(load, lane);
		check(load, lane, load->sink.bytes, done->len);
		succeed(load, lane);
	}
}

static void give_up_on_echoes(struct load *load)
{
	for (uint32_t i = 0; i < load->spec.inflight; i++) {
		if (load->lanes[i].awaits_echo)
			note_failure(load, -ETIMEDOUT);
		stop_awaiting(load, &load->lanes[i]);
	}
}

void load_run(struct load *load, uint64_t duration_ns, uint64_t count, struct load_result *result)
{
	struct lnd_node *node = load->remote->node;
	const atomic_bool *stop = load->spec.stop;
	uint64_t now = lnd_node_now(node);
	uint64_t last_progress = now;

	memset(&result->latency, 0, sizeof(result->latency));
	result->ops = 0;
	result->started = now;
	load->result = result;
	load->to_start = result->failed ? 0 : count;
	for (uint32_t i = 0; i < load->spec.inflight; i++)
		start(load, &load->lanes[i], now);

	while (load->pending || load->awaited) {
		uint64_t ops_before = result->ops;

		lnd_node_wait(node, GLANCE_NS);
		now = lnd_node_now(node);
		if (now - result->started >= duration_ns || (stop && atomic_load(stop)))
			load->to_start = 0;
		if (result->ops != ops_before)
			last_progress = now;
		else if (!load->pending && now - last_progress > load->remote->timeout_ns)
			give_up_on_echoes(load);
	}
	result->ended = now;
	load->result = NULL;
}

static int prepare_get(struct load *load, struct lnd_error *why)
{
	const struct load_spec *spec = &load->spec;
	size_t bytes = (size_t)spec->size * (spec->check ? spec->inflight : 1);
	int err;

	err = pinned_new(spec->unregistered ? NULL : load->remote->node, bytes, &load->sink, why);
	load->op.match_bits = TARGET_PATTERN;
	load->op.flags = LND_OP_EXACT;
	load->op.buffer = (struct lnd_buffer){ .addr = load->sink.bytes,
					       .len = spec->size,
					       .region = load->sink.region };
	return err;
}

static int prepare_echo(struct load *load, struct lnd_error *why)
{
	struct lnd_match_opts opts = { .sz = sizeof(opts),
				       .portal = TARGET_PORTAL,
				       .match_bits = TARGET_ECHO_REPLY,
				       .flags = LND_MATCH_PUT,
				       .fn = on_echo,
				       .ctx = load };
	int err = pinned_new(NULL, load->spec.size, &load->sink, why);

	if (err)
		return err;
	load->op.match_bits = TARGET_ECHO;
	opts.buffer = pinned_buffer(&load->sink, 0, load->spec.size);
	err = lnd_match_attach(load->remote->node, &opts, &load->echoes);
	return err ? lnd_fail(why, err, "cannot receive echoes: %s", strerror(-err)) : 0;
}

static int prepare_put(struct load *load, struct lnd_error *why)
{
	const struct load_spec *spec = &load->spec;
	int err = 0;

	if (spec->size > LND_INLINE_MAX && !spec->unregistered)
		err = lnd_region_new(load->remote->node, pattern_bytes(), PATTERN_BYTES,
				     &load->pattern_region, why);
	if (!err && has_stream(spec))
		err = remote_open(load->remote, spec->size, spec->inflight, why);
	load->op.match_bits = TARGET_SINK;
	load->op.flags = spec->kind == LOAD_PUT ? LND_OP_ACK : 0;
	load->op.buffer.region = load->pattern_region;
	return err;
}

static void load_free(struct load *load)
{
	/* An echo is small, so it holds the match only while its callback runs. */
	if (load->echoes)
		lnd_match_detach(load->echoes);
	lnd_region_free(load->pattern_region);
	pinned_release(&load->sink);
	free(load);
}

int load_new(struct remote *remote, const struct load_spec *spec, struct load **out,
	     struct lnd_error *why)
{
	struct load *load = calloc(1, sizeof(*load) + spec->inflight * sizeof(struct lane));
	int err;

	if (!load)
		return lnd_fail(why, -ENOMEM, "out of memory");
	load->remote = remote;
	load->spec = *spec;
	load->op = (struct lnd_op){ .sz = sizeof(load->op),
				    .peer = remote->peer,
				    .portal = TARGET_PORTAL,
				    .buffer = { .addr = pattern_bytes(), .len = spec->size },
				    .timeout_ns = remote->timeout_ns,
				    .fn = on_done,
				    .ctx = load };
	for (uint32_t i = 0; i < spec->inflight; i++)
		load->lanes[i].sequence = i;

	if (spec->kind == LOAD_GET)
		err = prepare_get(load, why);
	else if (spec->kind == LOAD_ECHO)
		err = prepare_echo(load, why);
	else
		err = prepare_put(load, why);
	if (err)
		load_free(load);
	else
		*out = load;
	return err;
}

int load_finish(struct load *load, struct load_result *result, struct lnd_error *why)
{
	struct target_tally tally;
	int err = 0;

	/* After a failure the target is likely gone; if not, it drops the stream in time. */
	if (has_stream(&load->spec) && !result->failed) {
		err = remote_close(load->remote, load->delivered, &tally, why);
		if (!err) {
			result->lost += load->delivered - MIN(load->delivered, tally.delivered);
			result->duplicated += tally.duplicated;
			result->corrupt += tally.corrupt;
		}
	}
	load_free(load);
	return err;
}

void load_result_merge(struct load_result *into, const struct load_result *from)
{
	into->started = into->ended ? MIN(into->started, from->started) : from->started;
	into->ended = MAX(into->ended, from->ended);
	into->ops += from->ops;
	into->failed += from->failed;
	into->lost += from->lost;
	into->duplicated += from->duplicated;
	into->corrupt += from->corrupt;
	if (!into->error)
		into->error = from->error;
	latency_merge(&into->latency, &from->latency);
}
