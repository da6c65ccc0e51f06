// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/load.h"

#include "service/pattern.h"
#include "service/pinned.h"
#include "service/traffic.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* How soon a run that has stalled notices that it was told to stop. */
#define GLANCE_NS (100 * LND_MSEC)

struct load {
	struct traffic traffic;
	struct flow flow;
	struct flow_spec flow_spec;
	struct party us, them;
	struct load_spec spec;
	struct pinned sink; /* of GETs and echoes */
	struct lnd_region *pattern_region;
	struct load_result *result; /* NULL between runs */
	uint64_t to_start;
};

static void note_failure(struct load *load, int err)
{
	if (!load->result->failed++)
		load->result->error = err;
	load->to_start = 0;
}

static void start(struct load *load, uint64_t now)
{
	int err;

	if (!load->to_start)
		return;
	load->to_start--;
	err = flow_begin(&load->flow, load->spec.size, (struct stamp){ .stopwatch = now });
	if (err)
		note_failure(load, err);
}

static void on_finished(struct flow *flow, struct stamp stamp, int status)
{
	struct load *load = (struct load *)flow->traffic;
	uint64_t now = 0;

	if (status) {
		note_failure(load, status);
		return;
	}
	if (load->spec.kind != LOAD_SEND) {
		now = lnd_node_now(load->us.node);
		latency_add(&load->result->latency, now - stamp.stopwatch);
	}
	load->result->ops++;
	start(load, now);
}

static void on_count(struct traffic *traffic, const struct flow_spec *spec, uint64_t began,
		     enum tally_count count, uint64_t amount)
{
	struct load_result *result = ((struct load *)traffic)->result;

	(void)spec;
	(void)began;
	if (count == TALLY_LOST)
		result->lost += amount;
	else if (count == TALLY_DUPLICATED && result)
		result->duplicated += amount;
	else if (count == TALLY_CORRUPT)
		result->corrupt += amount;
}

/* The other flaws that a benchmark can see have counts of their own. */
static void on_blame(struct traffic *traffic, enum flaw flaw, const char *what)
{
	(void)what;
	if (flaw == FLAW_COMPLETION)
		on_count(traffic, NULL, 0, TALLY_DUPLICATED, 1);
}

void load_run(struct load *load, uint64_t duration_ns, uint64_t count, struct load_result *result)
{
	struct lnd_node *node = load->us.node;
	const atomic_bool *stop = load->spec.stop;
	uint64_t now = lnd_node_now(node);
	uint64_t last_progress = now;

	memset(&result->latency, 0, sizeof(result->latency));
	result->ops = 0;
	result->started = now;
	load->result = result;
	load->to_start = result->failed ? 0 : count;
	for (uint32_t i = 0; i < load->spec.inflight; i++)
		start(load, now);

	while (load->traffic.pending || load->traffic.awaited) {
		uint64_t ops_before = result->ops;

		lnd_node_wait(node, GLANCE_NS);
		now = lnd_node_now(node);
		if (now - result->started >= duration_ns || (stop && atomic_load(stop)))
			load->to_start = 0;
		if (result->ops != ops_before)
			last_progress = now;
		else if (!load->traffic.awaited && now - last_progress > load->flow_spec.timeout)
			flow_give_up(&load->flow);
	}
	result->ended = now;
	load->result = NULL;
}

/* PUTs go straight from the pattern, so that a benchmark times no copying of ours. */
static int lend_memory(struct load *load, struct lnd_error *why)
{
	const struct load_spec *spec = &load->spec;
	bool is_get = spec->kind == LOAD_GET;
	size_t bytes = (size_t)spec->size * (is_get && spec->check ? spec->inflight : 1);
	int err = 0;

	if (load->flow_spec.op != FLOW_PUT) {
		err = pinned_new(is_get && !spec->unregistered ? load->us.node : NULL, bytes,
				 &load->sink, why);
		load->flow.lent = pinned_buffer(&load->sink, 0, bytes);
		return err;
	}
	if (spec->size > LND_INLINE_MAX && !spec->unregistered)
		err = lnd_region_new(load->us.node, pattern_bytes(), PATTERN_BYTES,
				     &load->pattern_region, why);
	load->flow.lent =
		(struct lnd_buffer){ .addr = pattern_bytes(), .region = load->pattern_region };
	return err;
}

static void load_free(struct load *load)
{
	/* An echo is small, so it holds the match only while its callback runs. */
	if (load->flow.echoes)
		lnd_match_detach(load->flow.echoes);
	traffic_free(&load->traffic);
	lnd_region_free(load->pattern_region);
	pinned_release(&load->sink);
	free(load);
}

int load_new(struct remote *remote, const struct load_spec *spec, struct load **out,
	     struct lnd_error *why)
{
	static const struct traffic_ops ops = { .count = on_count,
						.finished = on_finished,
						.blame = on_blame };
	static const struct flow_spec kinds[] = {
		[LOAD_ECHO] = { .op = FLOW_ECHO },
		[LOAD_SEND] = { .op = FLOW_PUT },
		[LOAD_PUT] = { .op = FLOW_PUT, .flags = LND_OP_ACK },
		[LOAD_GET] = { .op = FLOW_GET, .flags = LND_OP_EXACT },
	};
	struct load *load = malloc(sizeof(*load));
	int err;

	if (!load)
		return lnd_fail(why, -ENOMEM, "out of memory");
	*load = (struct load){
		.traffic = { .ops = &ops, .specs = &load->flow_spec, .spec_count = 1 },
		.flow = { .traffic = &load->traffic,
			  .spec = &load->flow_spec,
			  .from = &load->us,
			  .to = &load->them,
			  .remote = *remote },
		.flow_spec = { .to = "the target",
			       .op = kinds[spec->kind].op,
			       .flags = kinds[spec->kind].flags,
			       .buffer = FLOW_LENT,
			       .end = spec->check ? FLOW_REMOTE : FLOW_UNCHECKED,
			       .most_size = spec->size,
			       .inflight = spec->inflight,
			       .timeout = remote->timeout_ns },
		.us.node = remote->node,
		.spec = *spec,
	};
	err = lend_memory(load, why) ?: flow_open(&load->flow, why);
	if (err)
		load_free(load);
	else
		*out = load;
	return err;
}

int load_finish(struct load *load, struct load_result *result, struct lnd_error *why)
{
	int err;

	load->result = result;
	/* After a failure the target is likely gone; if not, it drops the stream in time. */
	err = result->failed ? 0 : flow_close(&load->flow, 0, why);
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
