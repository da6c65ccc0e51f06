// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The transport itself: its queue of events, and the operations that mostly pass through. */
#include "injector.h"
#include "lnd-core/src/base/opts.h"

#include <stdlib.h>
#include <string.h>

void fault_push(struct fault_events *list, const void *about, const struct lnd_tp_event *event,
		bool keep_data)
{
	size_t kept = keep_data && event->data ? event->len : 0;
	struct fault_event *queued = malloc(sizeof(*queued) + kept);

	if (!queued)
		return; /* the node sees a device that lost an event, and times out */
	queued->event = *event;
	queued->about = about;
	if (kept)
		queued->event.data = memcpy(queued->data, event->data, kept);
	STAILQ_INSERT_TAIL(list, queued, link);
}

void fault_note(struct injector *in, struct lnd_event *ev)
{
	struct lnd_tp_event note = {
		.kind = LND_TP_NOTE, .injected = true, .data = ev, .len = sizeof(*ev)
	};

	LND_EVENT_SET(ev, injected, true);
	fault_push(&in->queue, NULL, &note, true);
}

void fault_free_events(struct fault_events *list)
{
	for (struct fault_event *queued = STAILQ_FIRST(list), *next; queued; queued = next) {
		next = STAILQ_NEXT(queued, link);
		free(queued);
	}
	STAILQ_INIT(list);
}

void fault_drop_events(struct injector *in, const void *about)
{
	struct fault_event *queued = STAILQ_FIRST(&in->queue), *next;

	STAILQ_INIT(&in->queue);
	for (; queued; queued = next) {
		next = STAILQ_NEXT(queued, link);
		if (queued->about != about) {
			STAILQ_INSERT_TAIL(&in->queue, queued, link);
			continue;
		}
		if (queued->event.kind == LND_TP_REQUEST)
			INNER(in, reject, queued->event.request, NULL, 0);
		free(queued);
	}
}

static bool filter(struct injector *in, struct lnd_tp_event *event)
{
	struct fault_rail *rail = event->owner;

	if (event->kind == LND_TP_NOTE)
		return true;
	if (event->kind <= LND_TP_DRAINED)
		return fault_filter_ep(in, event->owner, event);
	event->owner = rail->owner;
	return event->kind != LND_TP_REQUEST || fault_filter_request(in, rail, event);
}

/* Events pass in place until one is queued; the rest then queue behind it, to keep their order. */
static int poll_inner(struct injector *in, struct lnd_tp_event *events, int most)
{
	int polled = INNER(in, poll, events, MIN(most, FAULT_BATCH)), count = 0;

	in->request_count = 0;
	for (int i = 0; i < polled; i++) {
		const void *about = events[i].owner;

		if (!filter(in, &events[i]))
			continue;
		if (unlikely(!STAILQ_EMPTY(&in->queue)))
			fault_push(&in->queue, about, &events[i], true);
		else
			events[count++] = events[i];
	}
	return count;
}

static int wrap_poll(struct lnd_transport *tp, struct lnd_tp_event *events, int most)
{
	struct injector *in = injector_of(tp);
	struct fault_event *queued;
	int count = 0;

	fault_free_events(&in->lent);
	if (unlikely(in->next_due != LND_NEVER))
		fault_tick(in);
	/* A queued request must be answered before the wrapped transport is polled again. */
	if (STAILQ_EMPTY(&in->queue))
		count = poll_inner(in, events, most);
	while (count < most && (queued = STAILQ_FIRST(&in->queue))) {
		STAILQ_REMOVE_HEAD(&in->queue, link);
		STAILQ_INSERT_TAIL(&in->lent, queued, link);
		events[count++] = queued->event;
	}
	return count;
}

static bool wrap_arm(struct lnd_transport *tp, uint64_t *deadline)
{
	struct injector *in = injector_of(tp);
	bool is_idle = STAILQ_EMPTY(&in->queue);

	if (!is_idle || in->next_due < *deadline)
		*deadline = MIN(*deadline, MAX(is_idle ? in->next_due : 0, INNER(in, now)));
	return INNER(in, arm, deadline) && is_idle;
}

static int wrap_wait(struct lnd_transport *tp, uint64_t deadline)
{
	return INNER(injector_of(tp), wait, deadline);
}

static void wrap_wake(struct lnd_transport *tp)
{
	INNER(injector_of(tp), wake);
}

static int wrap_fd(struct lnd_transport *tp)
{
	return INNER(injector_of(tp), fd);
}

static void wrap_drive(struct lnd_transport *tp, void (*run)(void *node), void *node)
{
	INNER(injector_of(tp), drive, run, node);
}

static void wrap_flush(struct lnd_transport *tp)
{
	INNER(injector_of(tp), flush);
}

static uint64_t wrap_now(struct lnd_transport *tp)
{
	return INNER(injector_of(tp), now);
}

static uint64_t wrap_wall(struct lnd_transport *tp)
{
	return INNER(injector_of(tp), wall);
}

static uint64_t wrap_random(struct lnd_transport *tp)
{
	return INNER(injector_of(tp), random);
}

static void *wrap_alloc(struct lnd_transport *tp, size_t size)
{
	struct injector *in = injector_of(tp);

	return fault_find(in, LND_FAULT_FAIL_ALLOC, NULL, 0) ? NULL : INNER(in, alloc, size);
}

static void wrap_free(struct lnd_transport *tp, void *memory, size_t size)
{
	INNER(injector_of(tp), free, memory, size);
}

static void wrap_reject(struct lnd_transport *tp, struct lnd_request *request, const void *data,
			size_t len)
{
	INNER(injector_of(tp), reject, request, data, len);
}

static int wrap_pause(struct lnd_transport *tp, struct lnd_ep *handle, bool paused)
{
	struct fault_ep *ep = (struct fault_ep *)handle;

	return ep->broken ? -EINVAL : INNER(injector_of(tp), pause, ep->inner, paused);
}

static bool wrap_answers(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	return !ep->broken && !fault_on(in, LND_FAULT_BLACKHOLE, ep) &&
	       INNER(in, answers, ep->inner);
}

static int wrap_mr_open(struct lnd_transport *tp, struct lnd_rail *handle, void *addr, size_t len,
			bool writable, struct lnd_mr **mr, struct lnd_error *why)
{
	struct injector *in = injector_of(tp);
	struct fault_rail *rail = (struct fault_rail *)handle;

	if (fault_find(in, LND_FAULT_FAIL_REGISTER, rail, 0))
		return lnd_fail(why, -ENOMEM, "cannot register %zu bytes: an injected fault", len);
	return INNER(in, mr_open, rail->inner, addr, len, writable, mr, why);
}

static void wrap_mr_close(struct lnd_transport *tp, struct lnd_mr *mr)
{
	INNER(injector_of(tp), mr_close, mr);
}

static int wrap_key_open(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_key **key)
{
	struct injector *in = injector_of(tp);
	struct fault_rail *rail = (struct fault_rail *)handle;

	if (fault_find(in, LND_FAULT_FAIL_REGISTER, rail, 0))
		return -ENOMEM;
	return INNER(in, key_open, rail->inner, key);
}

static void wrap_key_close(struct lnd_transport *tp, struct lnd_key *key)
{
	INNER(injector_of(tp), key_close, key);
}

static int wrap_expose(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key,
		       struct lnd_mr *mr, void *addr, size_t len, struct lnd_exposed *out)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	if (unlikely(ep->broken)) {
		*out = (struct lnd_exposed){ 0 }; /* no send will carry it */
		return 0;
	}
	if (fault_on(in, LND_FAULT_FAIL_REGISTER, ep))
		return -ENOMEM;
	return INNER(in, expose, ep->inner, key, mr, addr, len, out);
}

static void wrap_destroy(struct lnd_transport *tp)
{
	struct injector *in = injector_of(tp);

	for (struct fault *fault = in->faults, *next; fault; fault = next) {
		next = fault->next;
		free(fault);
	}
	for (struct fault_rail *rail = in->rails, *next; rail; rail = next) {
		next = rail->next;
		free(rail);
	}
	fault_free_events(&in->queue);
	fault_free_events(&in->lent);
	free(in);
}

bool fault_is_injector(const struct lnd_transport *tp)
{
	return tp->ops->destroy == wrap_destroy;
}

static const struct lnd_transport_ops wrapper_ops = {
	.sz = sizeof(wrapper_ops),
	.destroy = wrap_destroy,
	.now = wrap_now,
	.wall = wrap_wall,
	.random = wrap_random,
	.alloc = wrap_alloc,
	.free = wrap_free,
	.rail_open = fault_rail_open,
	.rail_query = fault_rail_query,
	.rail_close = fault_rail_close,
	.ep_open = fault_ep_open,
	.connect = fault_connect,
	.accept = fault_accept,
	.reject = wrap_reject,
	.disconnect = fault_disconnect,
	.ep_destroy = fault_ep_destroy,
	.pause = wrap_pause,
	.mr_open = wrap_mr_open,
	.mr_close = wrap_mr_close,
	.key_open = wrap_key_open,
	.key_close = wrap_key_close,
	.expose = wrap_expose,
	.revoke = fault_revoke,
	.recv = fault_recv,
	.send = fault_send,
	.probe = fault_probe,
	.flush = wrap_flush,
	.poll = wrap_poll,
	.arm = wrap_arm,
	.fd = wrap_fd,
	.wait = wrap_wait,
	.wake = wrap_wake,
};

int lnd_fault_transport_new(struct lnd_transport *inner, const struct lnd_fault_opts *given,
			    struct lnd_transport **out, struct lnd_error *why)
{
	struct lnd_fault_opts opts;
	struct injector *in;
	int err = opts_read(&opts, sizeof(opts), given, why);

	if (err)
		return err;
	in = calloc(1, sizeof(*in));
	if (!in)
		return lnd_fail(why, -ENOMEM, "no memory for a fault transport");
	in->ops = wrapper_ops;
	in->ops.name = inner->ops->name;
	in->ops.drive = inner->ops->drive ? wrap_drive : NULL;
	in->ops.answers = OPTS_HAVE(inner->ops, answers) ? wrap_answers : NULL;
	in->tp.ops = &in->ops;
	in->inner = inner;
	in->dice = opts.seed;
	in->next_due = LND_NEVER;
	TAILQ_INIT(&in->eps);
	STAILQ_INIT(&in->queue);
	STAILQ_INIT(&in->lent);
	*out = &in->tp;
	return 0;
}
