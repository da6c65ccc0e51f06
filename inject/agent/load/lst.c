// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Load by the kernel's lst, in a session that its target leads. So the bytes that arrive are read
 * here, whatever a fault does to the network. Only the senders count errors, and are asked for
 * them.
 */
#include "inject/agent/load/program.h"
#include "inject/agent/load/relay.h"
#include "inject/agent/load/selftest.h"
#include "inject/agent/load/worker.h"
#include "model/nid.h"
#include "util/units.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ABANDONED_AFTER "40" /* seconds without us, after which the kernel ends the session */
#define SESSION_NAME	"lndtrace"
#define LAST_TRIES	10
#define JOIN_TRIES	3

#define LST(why, ...) lst((char *[]){ "lst", __VA_ARGS__, NULL }, why)

struct sender {
	lnd_nid_t nid;
	struct selftest_counters first, last;
	struct selftest_counters summed; /* as of the session's @earlier_failures */
};

static struct {
	int key;
	bool is_ours, is_put, is_running, is_asking;
	uint64_t size;
	struct sender *senders;
	size_t sender_count;
	uint64_t served;	    /* bytes, by the counter */
	uint64_t moved;		    /* when that last grew, by CLOCK_MONOTONIC */
	uint64_t delivered, failed; /* that have been reported */
	uint64_t earlier_failures;
	struct relay relay; /* the asker's, while that runs */
	pthread_t asker;
	atomic_bool is_stopping, must_drain;
	_Atomic lnd_nid_t deserter; /* a sender that is no longer in it, or 0 */
} session;

static int lst(char *const *argv, struct lnd_error *why)
{
	struct lnd_error said;

	if (!program_run(argv, WORKER_PATIENCE_NS, &said))
		return 0;
	return lnd_fail(why, -EIO, "'lst %s' failed: %s", argv[1], said.text);
}

static int read_served(uint64_t *bytes, struct lnd_error *why)
{
	struct selftest_counters own;
	int err = selftest_read(session.key, LND_NID_LO, 10 * SELFTEST_ASK_SECONDS, &own);

	if (!err) {
		*bytes = session.is_put ? own.bytes_in : own.bytes_out;
		return 0;
	}
	if (err == -ESRCH || err == -EACCES || err == -ENOTCONN)
		return lnd_fail(why, err, "someone has ended or replaced its lst session");
	return lnd_fail(why, err, "cannot read lst's counters: %s", strerror(-err));
}

/* Before 2.16, the first message to a peer can fail for no reason (LU-16184). */
static void connect_to(lnd_nid_t nid)
{
	struct nid_text name = nid_str(nid);
	struct lnd_error said;

	for (int tries = 0; tries < JOIN_TRIES; tries++)
		if (!program_run((char *[]){ "lnetctl", "ping", "--timeout", "5", name.text, NULL },
				 10 * LND_SEC, &said))
			return;
}

static int explain_absence(lnd_nid_t nid, struct lnd_error *why)
{
	struct nid_text name = nid_str(nid);
	const char *who = nid == LND_NID_LO ? "this host" : name.text;
	char *ping[] = { "lst", "ping", "--nodes", name.text, NULL };
	struct lnd_error said;

	if (program_run(ping, 30 * LND_SEC, &said) || !strstr(said.text, ": Busy"))
		return lnd_fail(why, -EHOSTUNREACH,
				"%s does not answer lst; try 'lnetctl ping %s' there", name.text,
				name.text);
	/* The order to leave a session crosses the network under test, and can be lost. */
	if (strstr(said.text, "[session: " SESSION_NAME " "))
		return lnd_fail(why, -EBUSY,
				"%s is in another drill's lst session; if that drill is over, "
				"try again in " ABANDONED_AFTER " s",
				who);
	return lnd_fail(
		why, -EBUSY,
		"%s is in someone else's lst session, which is left alone; wait for its end", who);
}

static int join(char *group, lnd_nid_t nid, struct selftest_counters *first, struct lnd_error *why)
{
	struct nid_text name = nid_str(nid);

	if (nid != LND_NID_LO)
		connect_to(nid);
	if (!LST(NULL, "add_group", group, name.text) &&
	    !selftest_read(session.key, nid, 3 * SELFTEST_ASK_SECONDS, first))
		return 0;
	return explain_absence(nid, why);
}

static int begin_session(struct lnd_error *why)
{
	struct selftest_counters unused;
	char key[16];
	int err;

	session.key = session.relay.key = getpid();
	snprintf(key, sizeof(key), "%d", session.key);
	setenv("LST_SESSION", key, 1);
	err = selftest_read(session.key, LND_NID_LO, SELFTEST_ASK_SECONDS, &unused);
	if (!err || err == -EACCES || err == -ENOTCONN)
		return lnd_fail(why, -EBUSY,
				"someone else's lst session is open here, and is left alone; "
				"'lst show_session' names it");
	if (err != -ESRCH)
		return lnd_fail(why, err, "cannot reach lnet_selftest: %s; that takes root",
				strerror(-err));
	err = LST(why, "new_session", "--timeout", ABANDONED_AFTER, SESSION_NAME);
	session.is_ours = !err;
	for (size_t i = 0; i < RELAY_BATCHES && !err; i++)
		err = LST(why, "add_batch", relay_batches[i]);
	return err;
}

/* lst adds to a group only once, so each sender has its own, and its own test. */
static int add_sender(lnd_nid_t nid, uint64_t inflight, struct lnd_error *why)
{
	struct sender *sender = &session.senders[session.sender_count++];
	char group[32], size[32], concurrency[24];
	int err;

	snprintf(group, sizeof(group), "sender%zu", session.sender_count);
	snprintf(size, sizeof(size), "size=%llu", (unsigned long long)session.size);
	snprintf(concurrency, sizeof(concurrency), "%llu", (unsigned long long)inflight);
	sender->nid = nid;
	err = join(group, nid, &sender->first, why);
	sender->last = sender->summed = sender->first;
	for (size_t i = 0; i < RELAY_BATCHES && !err; i++)
		err = LST(why, "add_test", "--batch", relay_batches[i], "--concurrency",
			  concurrency, "--from", group, "--to", "target", "brw",
			  session.is_put ? "write" : "read", "check=full", size);
	return err;
}

static int lst_open(struct json_object *job, struct lnd_error *why)
{
	struct selftest_counters unused;
	struct json_object *item;
	size_t count = 0;
	int err;

	while (message_item(job, "senders", count))
		count++;
	session.senders = calloc(count + 1, sizeof(*session.senders));
	session.is_put = !strcmp(message_text(job, "op"), "put");
	session.size = message_number(job, "size") ?: 1;
	if (!session.senders)
		return lnd_fail(why, -ENOMEM, "out of memory");
	/* By its other NIDs, even a node's messages to itself go through the adapter. */
	err = begin_session(why)			     ?:
		      join("here", LND_NID_LO, &unused, why) ?:
		      join("target", message_nid(job, "nid"), &unused, why);
	MESSAGE_EACH(item, job, "senders")
	err = err ?: add_sender(message_nid(item, "nid"), message_number(job, "inflight"), why);
	return err ?: read_served(&session.served, why);
}

static void report_failures(uint64_t so_far)
{
	struct load_progress progress = { .began = clock_ns(CLOCK_REALTIME),
					  .failed = so_far - session.failed };

	if (so_far <= session.failed)
		return;
	session.failed = so_far;
	worker_report(&progress);
}

/* An RPC that fails while its batch is stopping is not among lst's errors, but may have expired. */
static uint64_t failures(void)
{
	uint64_t sum = session.earlier_failures;

	for (const struct sender *s = session.senders; s < session.senders + session.sender_count;
	     s++)
		sum += MAX(s->last.bulk_errors - s->summed.bulk_errors,
			   s->last.expired - s->summed.expired);
	return sum;
}

/* At either end of a handover, lest the errors before it hide what expires in it. */
static void sum_failures(void)
{
	session.earlier_failures = failures();
	for (size_t i = 0; i < session.sender_count; i++)
		session.senders[i].summed = session.senders[i].last;
}

static void ask(struct sender *sender)
{
	int err = selftest_read(session.key, sender->nid, SELFTEST_ASK_SECONDS, &sender->last);

	report_failures(failures());
	if (err == -ENOTCONN)
		session.deserter = sender->nid;
	/* Each of a sender's streams ends at its first failure. They can start again once all have.
	 */
	if (!err && !sender->last.running)
		relay_run(&session.relay);
}

static void tend_relay(void)
{
	if (session.relay.stage == RELAY_STEADY && atomic_exchange(&session.must_drain, false)) {
		sum_failures();
		relay_hand_over(&session.relay);
	}
	if (!relay_tend(&session.relay))
		return;
	for (size_t i = 0; i < session.sender_count; i++)
		ask(&session.senders[i]);
	sum_failures();
	worker_report(&(struct load_progress){ .began = session.relay.began,
					       .oldest = session.relay.began });
}

static void *keep_asking(void *unused)
{
	uint64_t interval = AGENT_STATE_NS / session.sender_count, due = 0;

	for (size_t turn = 0; !session.is_stopping;) {
		tend_relay();
		if (clock_ns(CLOCK_MONOTONIC) >= due) {
			ask(&session.senders[turn++ % session.sender_count]);
			due = clock_ns(CLOCK_MONOTONIC) + interval;
		}
		usleep(MIN(interval, AGENT_TICK_NS) / LND_USEC);
	}
	return unused;
}

static void lst_drain(void)
{
	session.must_drain = true;
}

static void stop_asking(void)
{
	session.is_stopping = true;
	if (session.is_asking)
		pthread_join(session.asker, NULL);
	session.is_asking = false;
}

static int lst_go(struct lnd_error *why)
{
	int err = LST(why, "run", relay_batches[session.relay.running]);

	session.is_running = true;
	session.moved = clock_ns(CLOCK_MONOTONIC);
	session.is_asking = !err && !pthread_create(&session.asker, NULL, keep_asking, NULL);
	return err;
}

/* Its stall is the time in which no transfer ended. */
static void report_served(uint64_t served)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct load_progress progress = { .longest = now - session.moved,
					  .delivered = (served - session.served) / session.size };

	/* It counts from the first look that found it, which is after its cause. */
	progress.began = clock_ns(CLOCK_REALTIME) -
			 (progress.longest - MIN(progress.longest, AGENT_TICK_NS));
	progress.bytes = progress.delivered * session.size;
	session.served += progress.bytes;
	session.delivered += progress.delivered;
	session.moved = now;
	worker_report(&progress);
}

static int explain_desertion(lnd_nid_t nid, struct lnd_error *why)
{
	return lnd_fail(why, -ENOTCONN,
			"%s has left the lst session, as when it is cut off for longer than "
			"lnet_selftest's session_timeout; raise that there, or use file I/O",
			nid_str(nid).text);
}

static int lst_tick(struct lnd_error *why)
{
	lnd_nid_t deserter = session.deserter;
	uint64_t served = 0;
	int err = read_served(&served, why);

	if (!err && (deserter || served - session.served >= session.size))
		report_served(served);
	return deserter && !err ? explain_desertion(deserter, why) : err;
}

static int ask_at_last(struct sender *sender, struct lnd_error *why)
{
	int err = -ETIMEDOUT;

	for (int tries = 0; err == -ETIMEDOUT && tries < LAST_TRIES; tries++)
		err = selftest_read(session.key, sender->nid, SELFTEST_ASK_SECONDS, &sender->last);
	if (err == -ENOTCONN)
		return explain_desertion(sender->nid, why);
	return err ? lnd_fail(why, err, "%s does not say how many of its transfers failed",
			      nid_str(sender->nid).text) :
		     0;
}

/* It waits for what is in flight. Ending a session with that can hang. */
static void stop_sending(void)
{
	size_t running;

	stop_asking();
	running = session.relay.running;
	if (session.is_running)
		session.is_running = LST(NULL, "stop", relay_batches[running]) |
				     LST(NULL, "stop", relay_batches[!running]);
}

static int lst_finish(struct lnd_error *why)
{
	uint64_t served = 0, sent = 0;
	struct load_progress rest = { 0 };
	int err = read_served(&served, why);

	if (err)
		return err;
	report_served(served);
	stop_sending();
	err = read_served(&served, why);
	for (size_t i = 0; i < session.sender_count && !err; i++) {
		err = ask_at_last(&session.senders[i], why);
		sent += session.senders[i].last.sent - session.senders[i].first.sent;
	}
	if (err)
		return err;
	rest.began = clock_ns(CLOCK_REALTIME);
	rest.delivered = (served - session.served) / session.size;
	rest.bytes = rest.delivered * session.size;
	worker_report(&rest);
	session.delivered += rest.delivered;
	report_failures(MAX(failures(), sent - MIN(sent, session.delivered)));
	return 0;
}

/* Newer releases end whatever session there is, with no key, so see first that it is ours. */
static void lst_close(void)
{
	struct selftest_counters unused;
	int err;

	stop_asking();
	free(session.senders);
	err = session.is_ours ?
		      selftest_read(session.key, LND_NID_LO, SELFTEST_ASK_SECONDS, &unused) :
		      -ESRCH;
	if (err == -ESRCH || err == -EACCES)
		return;
	stop_sending();
	LST(NULL, "end_session");
}

const struct worker_ops lst_worker = { "lst",	   lst_open,  lst_go,	lst_tick,
				       lst_finish, lst_close, lst_drain };
