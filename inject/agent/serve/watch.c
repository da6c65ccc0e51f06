// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * What an agent tells unasked during a drill. Reading LNet's state can block for long, so that has
 * one thread, and events and port counters have another.
 */
#include "inject/agent/load/program.h"
#include "inject/agent/ports.h"
#include "inject/agent/serve/parts.h"
#include "inject/agent/sight.h"
#include "inject/drill/node/rail_counter.h"
#include "loader/system/lnet.h"
#include "loader/system/sysfs.h"
#include "readers/log/fault_log.h"
#include "readers/log/log.h"
#include "report/events/json.h"
#include "util/array.h"
#include "util/units.h"

#include <errno.h>
#include <lnd/node.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#define RECORD_MAX     8192
#define RECORDS_A_TICK 20000

static struct {
	atomic_bool is_on;
	bool has_threads;
	pthread_mutex_t lock; /* of the next group */
	struct tracer *tracer;
	struct lnd_error not_traced;
	int log;
	struct log_reader *reader;
	struct source_totals totals;
	uint64_t bad_bulks;
	struct {
		lnd_nid_t nid;
		struct rail_counter counter;
	} rails[LND_MAX_NIS];
	size_t rail_count;

	pthread_mutex_t peers_lock;
	struct json_object *peers; /* the request that lists those whose health is wanted */
} watch = { .lock = PTHREAD_MUTEX_INITIALIZER, .peers_lock = PTHREAD_MUTEX_INITIALIZER };

static int tell_event(const struct lnd_event *ev, void *unused)
{
	char line[EVENT_JSON_CHARS];

	(void)unused;
	if (watch.is_on)
		fwrite(line, 1, event_to_json(ev, line), stdout);
	return 0;
}

static void take_record(char *record)
{
	struct input_line line = { .text = record, .len = strcspn(record, "\n") };
	const struct source_event *found;
	struct lnd_event ev;

	record[line.len] = '\0';
	/* lst counts bad data among its errors, and tells the two apart only here. */
	watch.bad_bulks += strstr(record, "Bulk data from ") && strstr(record, " is corrupted");
	line.number = ++watch.totals.lines;
	if (log_read_line(watch.reader, &line, &found, NULL) <= 0 || !log_gives(found->event.kind))
		return;
	ev = found->event;
	LND_EVENT_SET(&ev, time, clock_ns(CLOCK_REALTIME));
	tell_event(&ev, NULL);
}

/* Returns whether it has read every record up to now. */
static bool read_log(void)
{
	char record[RECORD_MAX + 1];
	bool is_whole = true;

	for (int i = 0; i < RECORDS_A_TICK; i++) {
		ssize_t got = read(watch.log, record, RECORD_MAX);

		if (got > 0) {
			record[got] = '\0';
			take_record(record);
		} else if (got && errno == EPIPE) {
			is_whole = false; /* the writer has overtaken us */
		} else {
			return is_whole && got && errno == EAGAIN;
		}
	}
	return false;
}

static void tick(void)
{
	struct json_object *message = message_of("tick", clock_ns(CLOCK_REALTIME));
	struct json_object *rails = json_put_array(message, "rails");

	for (size_t i = 0; watch.is_on && i < watch.rail_count; i++) {
		struct json_object *rail = message_add_item(rails);
		uint64_t bytes;

		message_put_nid(rail, "nid", watch.rails[i].nid);
		if (rail_counter_read(&watch.rails[i].counter, &bytes))
			json_put_number(rail, "bytes", bytes);
	}
	if (watch.tracer) {
		tracer_drain(watch.tracer, tell_event, NULL);
		json_put_number(message, "lost", tracer_lost(watch.tracer));
	}
	if (watch.reader && !read_log())
		json_put_flag(message, "log_gap", true);
	json_put_number(message, "bad_bulks", watch.bad_bulks);
	watch.bad_bulks = 0;
	if (watch.is_on)
		message_say(message);
	else
		json_object_put(message);
}

static void *keep_ticking(void *unused)
{
	for (uint64_t due = 0;;) {
		struct pollfd ready = { .fd = watch.tracer ? tracer_fd(watch.tracer) : -1,
					.events = POLLIN };
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now < due && !poll(&ready, 1, (int)howmany(due - now, LND_MSEC)))
			continue;
		pthread_mutex_lock(&watch.lock);
		if (now >= due) {
			due = MAX(due + AGENT_TICK_NS, now);
			tick();
		} else if (watch.tracer) {
			tracer_drain(watch.tracer, tell_event, NULL);
			fflush(stdout);
		}
		pthread_mutex_unlock(&watch.lock);
	}
	return unused;
}

static void tell_state(void)
{
	struct json_object *message = message_of("state", clock_ns(CLOCK_REALTIME)), *item;
	lnd_nid_t *peers = NULL, *peer;
	size_t count = 0;

	pthread_mutex_lock(&watch.peers_lock);
	MESSAGE_EACH(item, watch.peers, "peers")
	if ((peer = ARRAY_ADD(peers, count)))
		*peer = message_nid(item, "nid");
	pthread_mutex_unlock(&watch.peers_lock);
	survey_state(message, peers, count);
	free(peers);
	message_say(message);
}

static void *keep_surveying(void *unused)
{
	for (;; usleep(AGENT_STATE_NS / LND_USEC))
		if (watch.is_on && kernel_lnet_is_loaded())
			tell_state();
	return unused;
}

int watch_peers(struct exchange *exchange)
{
	struct json_object *copy = NULL;

	if (exchange)
		json_object_deep_copy(exchange->request, &copy, NULL);
	pthread_mutex_lock(&watch.peers_lock);
	json_object_put(watch.peers);
	watch.peers = copy;
	pthread_mutex_unlock(&watch.peers_lock);
	return 0;
}

static void follow_log(void)
{
	struct input *nothing;

	watch.log = fault_log_open();
	if (watch.log >= 0 && !input_open_memory("kmsg", "", 0, &nothing, NULL))
		watch.reader = log_reader_new(nothing, &watch.totals);
}

/* They last as long as the process, since loading the tracer is slow. */
static int start_threads(bool traces, struct lnd_error *why)
{
	pthread_t thread;
	int err;

	if (traces)
		tracer_open(&(struct tracer_opts){ .no_pin = true }, &watch.tracer,
			    &watch.not_traced);
	else
		lnd_fail(&watch.not_traced, 0, "--no-kernel was given");
	follow_log();
	err = pthread_create(&thread, NULL, keep_ticking, NULL) ?:
		      pthread_create(&thread, NULL, keep_surveying, NULL);
	watch.has_threads = true;
	return err ? lnd_fail(why, -err, "cannot start a thread: %s", strerror(err)) : 0;
}

static int find_counters(struct json_object *request, struct lnd_error *why)
{
	struct json_object *item;
	struct rdma_ports all;
	int err = rdma_ports_read(&all, why);

	watch.rail_count = 0;
	MESSAGE_EACH(item, request, "rails")
	{
		lnd_nid_t nid = message_nid(item, "nid");
		const struct rdma_port *port = rdma_port_of_addr(&all, nid_ipv4(nid));

		if (!port || !nid_is_o2ib(nid) || watch.rail_count == LND_MAX_NIS)
			continue;
		watch.rails[watch.rail_count].nid = nid;
		rail_counter_find("/sys", port, &watch.rails[watch.rail_count++].counter);
	}
	rdma_ports_free(&all);
	return err;
}

/* For each kind of event that it cannot see whole, why not. */
static void put_blind_spots(struct json_object *spots)
{
	const struct lnd_kind_info *info;

	for (size_t i = 0; (info = lnd_kind_at(i)); i++) {
		const char *lack = watch.tracer ? tracer_lacks(watch.tracer, info->kind) : NULL;

		if (log_gives(info->kind) && !watch.reader)
			lack = "the kernel's log";
		json_put_text(spots, info->name, lack);
	}
}

/* It stays loaded: someone else may have begun to use it by the end. */
static int load_selftest(struct lnd_error *why)
{
	struct lnd_error said;

	if (!sysfs_exists("/sys/module/lnet_selftest") &&
	    program_run((char *[]){ "modprobe", "lnet_selftest", NULL }, 60 * LND_SEC, &said))
		return lnd_fail(why, -ENODEV, "cannot load lnet_selftest, which lst needs: %s",
				said.text);
	if (!watch.reader)
		return lnd_fail(why, -EPERM,
				"cannot read the kernel's log, where lst tells of bad data; "
				"that takes root");
	return 0;
}

int watch_begin(struct exchange *exchange)
{
	struct json_object *request = exchange->request;
	struct lnd_error *why = &exchange->why;
	int err = 0;

	pthread_mutex_lock(&watch.lock);
	if (!watch.has_threads)
		err = start_threads(message_tri(request, "trace") == TRI_TRUE, why);
	if (!err && message_tri(request, "lst") == TRI_TRUE)
		err = load_selftest(why);
	err = err ?: find_counters(request, why);
	json_put_text(exchange->answer, "not_traced", watch.tracer ? NULL : watch.not_traced.text);
	put_blind_spots(json_put_object(exchange->answer, "blind"));
	ports_put(exchange->answer);
	watch.is_on = !err;
	tick();
	pthread_mutex_unlock(&watch.lock);
	return err;
}

void watch_end(void)
{
	watch_peers(NULL);
	pthread_mutex_lock(&watch.lock);
	tick();
	watch.is_on = false;
	pthread_mutex_unlock(&watch.lock);
}
