// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "service/crew.h"
#include "service/figures.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define SMALL_SIZE 256
#define UNSET	   UINT64_MAX

enum { OPT_TEST = 0x100, OPT_SIZE, OPT_INFLIGHT, OPT_DURATION, OPT_THREADS };

struct bench {
	struct node_args node;
	struct nid_list peers;
	unsigned int chosen; /* a bit for each of tests[] */
	uint64_t size, inflight, timeout;
	struct crew_limit limit;
	bool check, unregistered;
	pthread_mutex_t printing;
	struct load_result result;
};

static const struct argp_option options[] = {
	{ "test", OPT_TEST, "NAME,...", 0, "latency, rate, put or get; the default is all", 0 },
	{ "size", OPT_SIZE, "BYTES", 0, "Of each payload, up to 1MiB", 0 },
	{ "inflight", OPT_INFLIGHT, "N", 0, "Operations in flight on each thread", 0 },
	{ "duration", OPT_DURATION, "TIME", 0, "How long each test runs; the default is 2s", 0 },
	{ "count", 'c', "N", 0, "Run this many operations instead", 0 },
	{ "threads", OPT_THREADS, "N", 0, "Run a node on each; they take the NIDs in turn", 0 },
	{ "check", SETS(struct bench, check), NULL, 0,
	  "Check every payload, and that it arrived once", 0 },
	{ "unregistered", SETS(struct bench, unregistered), NULL, 0,
	  "Register buffers for each transfer, not once as regions", 0 },
	{ "timeout", 't', "TIME", 0, "For each operation; the default is 15s", 0 },
	{ 0 },
};

static const struct test {
	const char *name;
	enum load_kind kind;
	uint32_t size, largest, inflight;
} tests[] = {
	{ "latency", LOAD_ECHO, SMALL_SIZE, LND_INLINE_MAX, 1 },
	{ "rate", LOAD_SEND, SMALL_SIZE, LND_INLINE_MAX, 256 },
	{ "put", LOAD_PUT, LND_MAX_TRANSFER, LND_MAX_TRANSFER, 8 },
	{ "get", LOAD_GET, LND_MAX_TRANSFER, LND_MAX_TRANSFER, 8 },
};

static unsigned int test_named(const char *name)
{
	struct guess guess = { .word = name };

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		if (strcmp(name, tests[i].name) == 0)
			return 1U << i;
		guess_offer(&guess, tests[i].name);
	}
	if (guess.best)
		exit(command_fail(STATUS_USAGE, "there is no test '%s'; did you mean %s?", name,
				  guess.best));
	exit(command_fail(STATUS_USAGE, "there is no test '%s'; use latency, rate, put or get",
			  name));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct bench *bench = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &bench->node;
		break;
	case ARGP_KEY_ARG:
		option_peers("NID", arg, &bench->peers);
		break;
	case OPT_TEST:
		while (arg)
			bench->chosen |= test_named(strsep(&arg, ","));
		break;
	case OPT_SIZE:
		bench->size = option_size("--size", arg);
		break;
	case OPT_INFLIGHT:
		bench->inflight = option_number("--inflight", arg, 1, TARGET_MAX_SLOTS);
		break;
	case OPT_DURATION:
		bench->limit.duration_ns = option_duration("--duration", arg);
		break;
	case 'c':
		bench->limit.count = option_number("--count", arg, 1, UNSET - 1);
		break;
	case OPT_THREADS:
		bench->node.plan.transport.threads =
			option_number("--threads", arg, 1, LND_MAX_NIS);
		break;
	case 't':
		bench->timeout = option_duration("--timeout", arg);
		break;
	default:
		return option_store(key, arg, state);
	}
	return 0;
}

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = node_flags,
	.args_doc = "NID...",
	.doc = "Measure latency, message rate and bandwidth to a node that runs 'lndtrace serve'.\v"
	       "Tests, with their default size and number in flight:\n"
	       "  latency  a PUT answered by one of the same size   256 B   1\n"
	       "  rate     PUTs one way, with no ACK                256 B   256\n"
	       "  put      PUTs with an ACK                         1 MiB   8\n"
	       "  get      GETs                                     1 MiB   8\n\n"
	       "Examples:\n"
	       "  lndtrace bench 192.0.2.2@o2ib --test put,get --size 64KiB --check\n"
	       "  lndtrace bench 127.0.0.1@o2ib --on ofi --service 9870",
};

static struct load_spec spec_of(const struct bench *bench, const struct test *test)
{
	return (struct load_spec){ .kind = test->kind,
				   .size = bench->size == UNSET ? test->size : bench->size,
				   .inflight = bench->inflight ?: test->inflight,
				   .check = bench->check,
				   .unregistered = bench->unregistered,
				   .stop = &stop_requested };
}

/* With no test named, run those that can carry the size. */
static int choose_tests(struct bench *bench)
{
	bool all = !bench->chosen;

	if (bench->size != UNSET && bench->size > LND_MAX_TRANSFER)
		return command_fail(STATUS_USAGE, "--size: LNet moves at most %u bytes at a time",
				    LND_MAX_TRANSFER);
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		const struct load_spec spec = spec_of(bench, &tests[i]);

		if (all && spec.size <= tests[i].largest)
			bench->chosen |= 1U << i;
		if (!(bench->chosen >> i & 1))
			continue;
		if (spec.size > tests[i].largest)
			return command_fail(STATUS_USAGE,
					    "--size: %s moves at most %u bytes at a time",
					    tests[i].name, tests[i].largest);
		if (spec.check && (uint64_t)spec.size * spec.inflight > TARGET_MAX_STREAM_BYTES)
			return command_fail(
				STATUS_USAGE,
				"--check pins a buffer for each operation in flight, %s at most; lower --inflight or --size",
				size_str(TARGET_MAX_STREAM_BYTES).text);
	}
	return STATUS_OK;
}

static int settle(struct bench *bench)
{
	struct transport_choice *transport = &bench->node.plan.transport;

	if (!bench->peers.count)
		return command_fail(STATUS_USAGE,
				    "name the NID of a node that runs 'lndtrace serve'");
	if (!bench->timeout || !bench->limit.duration_ns)
		return command_fail(STATUS_USAGE, "--duration and --timeout must be more than 0");
	if (bench->limit.duration_ns == UNSET && bench->limit.count == UNSET)
		bench->limit.duration_ns = 2 * LND_SEC;
	transport->threads = transport->threads ?: bench->peers.count;
	if (transport->threads < bench->peers.count)
		return command_fail(STATUS_USAGE,
				    "each of the %zu NIDs needs a thread; raise --threads",
				    bench->peers.count);
	return choose_tests(bench);
}

/* What would make the figures mean something else. */
static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct bench *bench = ctx;

	if (event_tone(ev) != TONE_BAD && ev->kind != LND_EV_FAILOVER)
		return;
	if (ev->kind == LND_EV_OP_FAILED)
		return;
	pthread_mutex_lock(&bench->printing);
	print_node_event(&bench->node.printer, ev);
	pthread_mutex_unlock(&bench->printing);
}

static int run_test(struct bench *bench, struct crew *crew, const struct test *test)
{
	const struct load_spec spec = spec_of(bench, test);
	const struct load_result *result = &bench->result;
	struct lnd_error why;
	int err = crew_run(crew, &spec, bench->limit, &bench->result, &why);

	if (err)
		return command_fail(err == -ENOMEM ? STATUS_UNABLE : STATUS_PROBLEM, "%s",
				    why.text);
	if (bench->node.json)
		figures_print_json(stdout, test->name, bench->node.plan.transport.threads, &spec,
				   result);
	else
		figures_print(stdout, test->name, &spec, result);
	fflush(stdout);
	if (figures_judge(result, &why))
		return command_fail(STATUS_PROBLEM, "%s: %s", test->name, why.text);
	return STATUS_OK;
}

static int run_tests(struct bench *bench, struct crew *crew)
{
	struct lnd_error why;
	int status = STATUS_OK;

	if (crew_greet(crew, &why))
		return command_fail(STATUS_PROBLEM, "%s", why.text);
	command_catch_signals();
	if (!bench->node.json)
		figures_print_heading(stdout, bench->check);
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		if (!(bench->chosen >> i & 1))
			continue;
		status = run_test(bench, crew, &tests[i]);
		if (status || stop_requested)
			break;
	}
	return status;
}

static int run(int argc, char **argv)
{
	static struct bench bench = { .node.visiting = true,
				      .size = UNSET,
				      .timeout = 15 * LND_SEC,
				      .limit = { UNSET, UNSET },
				      .printing = PTHREAD_MUTEX_INITIALIZER };
	struct lnd_error why;
	struct crew *crew;
	int status, err;

	command_parse(&argp, argc, argv, &bench);
	status = settle(&bench);
	if (status)
		return status;
	bench.node.printer =
		(struct event_printer){ .out = stderr, .color = text_is_fancy(stderr) };
	bench.node.plan.on_event = on_event;
	bench.node.plan.event_ctx = &bench;
	err = crew_new(&bench.node.plan, &bench.peers, bench.timeout, &crew, &why);
	if (err)
		return station_failure(err, &why);
	status = run_tests(&bench, crew);
	crew_free(crew);
	return status;
}

COMMAND(bench, "measure latency, message rate and bandwidth to 'lndtrace serve'", &argp, run);
