// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/core_rig.h"

#include <stdio.h>
#include <stdlib.h>

struct rig rig;

void rig_start_on(struct lnd_sim_opts opts)
{
	opts.sz = sizeof(opts);
	opts.seed = 1;
	rig = (struct rig){ 0 };
	assert_int_equal(lnd_sim_new(&opts, &rig.sim, NULL), 0);
}

void rig_start(uint64_t latency_ns)
{
	rig_start_on((struct lnd_sim_opts){ .latency_ns = latency_ns });
}

static void xfer_free(struct xfer *xfer)
{
	free(xfer->source);
	free(xfer->sink);
	free(xfer);
}

void rig_stop(void)
{
	struct lnd_error why;

	for (int host = 0; host < RIG_HOSTS; host++) {
		host_stop(host);
		free(rig.hosts[host].events);
	}
	if (lnd_sim_violations(rig.sim, &why))
		fail_msg("%s", why.text);
	lnd_sim_free(rig.sim);
	for (struct xfer *xfer = rig.xfers, *next; xfer; xfer = next) {
		next = xfer->next;
		assert_int_equal(xfer->completions, xfer->started != LND_NEVER);
		xfer_free(xfer);
	}
}

int rig_setup(void **state)
{
	rig_start(0);
	return 0;
}

int rig_teardown(void **state)
{
	rig_stop();
	return 0;
}

static void audit(int host)
{
	struct lnd_error why;

	if (rig.hosts[host].node && lnd_node_audit(rig.hosts[host].node, &why))
		fail_msg("%s", why.text);
}

void run_for(uint64_t ns)
{
	assert_int_equal(lnd_sim_run(rig.sim, lnd_sim_now(rig.sim) + ns), 0);
	for (int host = 0; host < RIG_HOSTS; host++)
		audit(host);
}

lnd_nid_t nid_of(int host, int rail)
{
	return lnd_nid_make(LND_NET_O2IB << 16 | rail, (rail ? 0xc6336401 : 0xc0000201) + host);
}

void log_event(void *ctx, const struct lnd_event *ev)
{
	struct host *host = ctx;

	if (!(host->event_count & (host->event_count + 1))) {
		host->events = reallocarray(host->events, 2 * host->event_count + 1, sizeof(*ev));
		assert_non_null(host->events);
	}
	host->events[host->event_count++] = *ev;
}

/* Split "key=value" off the front of *@rest. Returns the key, or NULL at the end. */
static char *next_pair(char **rest, char **value)
{
	*value = strsep(rest, " ");
	return *value && **value ? strsep(value, "=") : NULL;
}

struct lnd_node *host_start(int number, int rails, const char *settings)
{
	struct host *host = &rig.hosts[number];
	struct lnd_tunables tunables;
	const struct lnd_node_opts opts = { .sz = sizeof(opts), .tunables = &tunables };
	const struct lnd_handler_opts logger = { .sz = sizeof(logger),
						 .fn = log_event,
						 .ctx = host };
	char *rest = strdupa(settings);
	char *value;

	lnd_tunables_init(&tunables, sizeof(tunables));
	for (char *name; (name = next_pair(&rest, &value));)
		assert_int_equal(lnd_tunables_set(&tunables, name, value, NULL), 0);
	host->number = number;
	host->rails = rails;
	assert_int_equal(lnd_sim_transport_new(rig.sim, &host->fabric), 0);
	assert_int_equal(lnd_fault_transport_new(host->fabric, NULL, &host->tp, NULL), 0);
	assert_int_equal(lnd_node_new(host->tp, &opts, &host->node, NULL), 0);
	assert_int_equal(lnd_handler_add(host->node, &logger, NULL), 0);
	for (int rail = 0; rail < rails; rail++)
		assert_int_equal(lnd_ni_add(host->node, nid_of(number, rail), NULL, NULL), 0);
	return host->node;
}

void host_stop(int number)
{
	struct host *host = &rig.hosts[number];

	if (!host->node)
		return;
	audit(number);
	lnd_node_free(host->node);
	lnd_transport_free(host->tp);
	lnd_transport_free(host->fabric);
	host->node = NULL;
}

void pair_start(int rails, const char *settings)
{
	struct xfer *first;

	host_start(CLIENT, rails, settings);
	host_start(SERVER, rails, settings);
	first = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(10 * LND_MSEC);
	assert_delivered(first);
	assert_int_equal(conns_on(CLIENT, rails - 1, NULL) > 0, true);
	forget_events();
}

struct lnd_node_info host_info(int host)
{
	struct lnd_node_info info = { .sz = sizeof(info) };

	lnd_node_inspect(rig.hosts[host].node, &info);
	return info;
}

struct lnd_ni_info ni_info(int host, int rail)
{
	struct lnd_ni_info info = { .sz = sizeof(info) };

	assert_int_equal(lnd_ni_inspect(rig.hosts[host].node, rail, &info), 0);
	return info;
}

struct conn_search {
	lnd_nid_t nid;
	struct lnd_conn_info *last;
	int count;
};

static void note_conn(void *ctx, const struct lnd_conn_info *info)
{
	struct conn_search *search = ctx;

	if (info->nid != search->nid)
		return;
	search->count++;
	if (search->last)
		*search->last = *info;
}

int conns_on(int host, int rail, struct lnd_conn_info *last)
{
	struct conn_search search = { nid_of(host, rail), last, 0 };

	lnd_conns_inspect(rig.hosts[host].node, note_conn, &search);
	return search.count;
}

uint64_t bytes_on(int host, int rail)
{
	struct lnd_sim_counters counters = { .sz = sizeof(counters) };

	assert_int_equal(lnd_sim_counters(rig.sim, nid_of(host, rail), &counters), 0);
	return counters.sent_bytes + counters.received_bytes;
}

void rig_inject(int host, struct lnd_fault fault)
{
	struct lnd_error why;

	if (lnd_fault_add(rig.hosts[host].tp, &fault, &why) < 0)
		fail_msg("%s", why.text);
}

static bool matches(const struct lnd_event *ev, const char *pattern)
{
	char *rest = strdupa(pattern);
	enum lnd_event_kind kind = lnd_kind_named(strsep(&rest, " "));
	char text[LND_FIELD_CHARS];
	char *value;

	assert_int_not_equal(kind, LND_EV_NONE);
	if (ev->kind != kind)
		return false;
	for (char *key; (key = next_pair(&rest, &value));) {
		assert_non_null(lnd_field_named(key));
		if (lnd_event_format(ev, lnd_field_named(key)->field, text) < 0 ||
		    strcmp(text, value) != 0)
			return false;
	}
	return true;
}

int seen(int host, const char *pattern)
{
	int count = 0;

	for (size_t i = 0; i < rig.hosts[host].event_count; i++)
		count += matches(&rig.hosts[host].events[i], pattern);
	return count;
}

const struct lnd_event *last_seen(int host, const char *pattern)
{
	for (size_t i = rig.hosts[host].event_count; i--;)
		if (matches(&rig.hosts[host].events[i], pattern))
			return &rig.hosts[host].events[i];
	fail_msg("no event matches '%s'", pattern);
	abort();
}

void forget_events(void)
{
	for (int host = 0; host < RIG_HOSTS; host++)
		rig.hosts[host].event_count = 0;
}

static void xfer_done(void *ctx, const struct lnd_completion *done)
{
	struct xfer *xfer = ctx;

	xfer->completions++;
	xfer->done = *done;
	xfer->took = lnd_sim_now(rig.sim) - xfer->started;
}

static void xfer_arrived(void *ctx, const struct lnd_completion *done)
{
	struct xfer *xfer = ctx;

	xfer->arrivals++;
	xfer->arrived = *done;
}

static struct xfer *prepare(int to, enum lnd_op_type type, uint32_t size)
{
	struct xfer *xfer = calloc(1, sizeof(*xfer));
	uint64_t bits = ++rig.last_bits;
	bool put = type == LND_OP_PUT;

	if (!xfer)
		abort();
	xfer->type = type;
	xfer->started = LND_NEVER;
	xfer->source = malloc(size + sizeof(uint64_t));
	xfer->sink = calloc(1, size + 1);
	for (uint64_t at = 0; at < size; at += sizeof(at))
		*(uint64_t *)(xfer->source + at) = (bits << 24 | at) * 0x9e3779b97f4a7c15ULL;
	xfer->op = (struct lnd_op){ .sz = sizeof(xfer->op),
				    .peer = nid_of(to, 0),
				    .portal = RIG_PORTAL,
				    .match_bits = bits,
				    .buffer = { put ? xfer->source : xfer->sink, size },
				    .flags = put ? LND_OP_ACK : 0,
				    .fn = xfer_done,
				    .ctx = xfer };
	xfer->offer = (struct lnd_match_opts){ .sz = sizeof(xfer->offer),
					       .portal = RIG_PORTAL,
					       .match_bits = bits,
					       .buffer = { put ? xfer->sink : xfer->source, size },
					       .flags = type,
					       .fn = xfer_arrived,
					       .ctx = xfer };
	return xfer;
}

struct xfer *xfer_new(int to, enum lnd_op_type type, uint32_t size)
{
	struct xfer *xfer = prepare(to, type, size);

	xfer->next = rig.xfers;
	rig.xfers = xfer;
	return xfer;
}

void xfer_offer(struct xfer *xfer, int to)
{
	assert_int_equal(lnd_match_attach(rig.hosts[to].node, &xfer->offer, &xfer->match), 0);
}

int xfer_send(struct xfer *xfer, int from)
{
	int err = (xfer->type == LND_OP_PUT ? lnd_put : lnd_get)(rig.hosts[from].node, &xfer->op);

	if (!err)
		xfer->started = lnd_sim_now(rig.sim);
	return err;
}

struct xfer *xfer_start(int from, int to, enum lnd_op_type type, uint32_t size)
{
	struct xfer *xfer = xfer_new(to, type, size);

	if (rig.hosts[to].node)
		xfer_offer(xfer, to);
	assert_int_equal(xfer_send(xfer, from), 0);
	return xfer;
}

void assert_delivered(const struct xfer *xfer)
{
	assert_int_equal(xfer->completions, 1);
	assert_int_equal(xfer->done.status, 0);
	assert_int_equal(xfer->done.len, xfer->done.asked);
	assert_int_equal(xfer->arrivals, 1);
	assert_int_equal(xfer->arrived.status, 0);
	assert_int_equal(xfer->arrived.len, xfer->done.len);
	assert_true(!memcmp(xfer->sink, xfer->source, xfer->done.len));
}

void assert_failed(const struct xfer *xfer, int status, bool maybe_delivered)
{
	assert_int_equal(xfer->completions, 1);
	assert_int_equal(-xfer->done.status, -status);
	assert_int_equal(xfer->done.maybe_delivered, maybe_delivered);
}

static void stream_next(struct stream *stream);

/* A stream's operation is freed once both ends are done. Only the initiator's end has a tag. */
static void stream_step(void *ctx, const struct lnd_completion *done)
{
	struct xfer *xfer = ctx;
	struct stream *stream = xfer->stream;

	if (done->tag) {
		xfer_done(xfer, done);
		stream->succeeded += !done->status;
		stream->failed += done->status != 0;
		stream->longest = xfer->took > stream->longest ? xfer->took : stream->longest;
		if (!stream->stopped)
			stream_next(stream);
	} else {
		xfer_arrived(xfer, done);
		stream->arrived++;
	}
	if (xfer->completions && xfer->arrivals) {
		assert_delivered(xfer);
		assert_int_equal(lnd_match_detach(xfer->match), 0);
		xfer_free(xfer);
	}
}

static void stream_next(struct stream *stream)
{
	struct xfer *xfer = prepare(stream->to, stream->type, stream->size);

	xfer->stream = stream;
	xfer->op.fn = stream_step;
	xfer->op.tag = 1;
	xfer->offer.fn = stream_step;
	xfer_offer(xfer, stream->to);
	assert_int_equal(xfer_send(xfer, stream->from), 0);
	stream->started++;
}

void stream_start(struct stream *stream, int from, int to, enum lnd_op_type type, uint32_t size,
		  int inflight)
{
	*stream = (struct stream){ from, to, type, size };
	while (inflight--)
		stream_next(stream);
}

void stream_finish(struct stream *stream)
{
	stream->stopped = true;
	for (int i = 0;
	     i < 100 && (stream->succeeded < stream->started || stream->arrived < stream->started);
	     i++)
		run_for(LND_MSEC);
	assert_int_equal(stream->failed, 0);
	assert_int_equal(stream->succeeded, stream->started);
	assert_int_equal(stream->arrived, stream->started);
}
