// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/course.h"

#include "util/stop.h"
#include "util/units.h"

#include <sys/param.h>
#include <unistd.h>

#define SAMPLE_NS (10 * LND_MSEC)
/* debugfs is quick, but older releases show the fatal flag only by ioctl. */
#define QUICK_SAMPLES_NS (300 * LND_MSEC)
/* Newer ones can keep the status down after the flag has cleared, so it is read there too. */
#define DETAILS_EVERY_NS (500 * LND_MSEC)

static int check_rails(const struct course *course, const struct impact *impact,
		       struct lnd_error *why)
{
	int err = impact_check_aim(&course->fault, impact, why);

	if (err)
		return err;
	if (!course->force && impact_check(&course->fault, impact, why))
		return -EBUSY;
	if (course->verifying != VERIFY_ALWAYS || impact->ni_count)
		return 0;
	if (impact->nis_unknown)
		return lnd_fail(why, -EIO, "cannot --verify: %s", impact->nis_error.text);
	return lnd_fail(why, -ENODEV,
			"there is nothing to --verify: the kernel's LNet has no NI on %s",
			host_fault_target(&course->fault).text);
}

/* Every guard. @impact is read again if the module, which alone lists handlers, gets loaded. */
static int guard(const struct course *course, struct impact *impact, struct lnd_error *why)
{
	const struct host_fault *fault = &course->fault;
	int err = host_fault_check(fault, why) ?: check_rails(course, impact, why);
	struct impact fuller;

	if (err || course->dry_run)
		return err;
	if (!impact->has_handlers && host_fault_ways(fault->kind) & HOST_BY_MODULE) {
		err = host_fault_prepare(fault, why) ?: impact_read(fault, &fuller, why);
		if (err)
			return err;
		impact_free(impact);
		*impact = fuller;
	}
	if (course->yes || !impact_hits_anyone(impact))
		return host_fault_is_in_lnet(fault->kind) && !host_fault_has_watchdog(fault) ?
			       host_fault_prepare(fault, why) :
			       0;
	return lnd_fail(why, COURSE_NEEDS_CONSENT,
			"%s on %s would hit others who use that device, whom 'lndtrace inject "
			"--dry-run' lists; add --yes",
			host_fault_name(fault->kind), host_fault_target(fault).text);
}

int course_check(const struct course *course, struct lnd_error *why)
{
	struct impact impact;
	int err = host_fault_check_rights(why) ?: impact_read(&course->fault, &impact, why);

	if (err)
		return err;
	err = guard(course, &impact, why);
	if (course->foresee)
		course->foresee(course->ctx, &impact);
	impact_free(&impact);
	return err;
}

static void tell_fault(struct course *course, enum lnd_event_kind kind, uint64_t time_ns)
{
	struct lnd_event ev;

	host_fault_event(&course->fault, kind, time_ns, &ev);
	/* Each time is turned into the wall clock's by itself, and an instant has no margin. */
	ev.time = course->told_time = MAX(ev.time, course->told_time);
	course->event(course->ctx, &ev);
}

static void tell_change(struct course *course, const struct ni_watch *watch, uint64_t now)
{
	struct lnd_event ev;

	host_fault_event(&course->fault, watch->up ? LND_EV_NI_UP : LND_EV_NI_DOWN, now, &ev);
	LND_EVENT_SET(&ev, nid, watch->nid);
	if (watch->up && watch->down_ns)
		LND_EVENT_SET(&ev, duration_ns, now - watch->down_ns);
	course->event(course->ctx, &ev);
}

/* Returns how many NIs are down. One whose state cannot be read is not known to be up. */
static size_t sample(struct course *course, bool details)
{
	struct snapshot nis = { 0 };
	size_t down = 0;
	uint64_t now;
	int err;

	if (!course->watch_count)
		return 0;
	err = kernel_nis_read(details, &nis, NULL);
	now = clock_ns(CLOCK_MONOTONIC);
	for (struct ni_watch *w = course->watches; w < course->watches + course->watch_count; w++) {
		if (ni_watch_update(w, err ? NULL : &nis, now))
			tell_change(course, w, now);
		down += err || !w->up;
	}
	snapshot_free(&nis);
	return down;
}

static void watch_nis(struct course *course, const struct impact *impact)
{
	struct snapshot nis = { 0 };

	if (course->verifying == VERIFY_NEVER || !impact->ni_count)
		return;
	kernel_nis_read(true, &nis, NULL);
	for (; course->watch_count < impact->ni_count; course->watch_count++)
		ni_watch_init(&course->watches[course->watch_count],
			      impact->nis[course->watch_count], &nis);
	snapshot_free(&nis);
}

/* The guards are tried again under the lock: minutes may have passed since course_check(). */
static int start(struct course *course, struct lnd_error *why)
{
	struct impact impact;
	int err;

	if (course->stopped_ns || course->dry_run)
		return lnd_fail(why, -ECANCELED, "nothing was injected");
	course->lock = impact_lock(why);
	if (course->lock < 0)
		return course->lock == -EAGAIN ? 0 : course->lock;
	course->stage = COURSE_APPLYING;
	err = impact_read(&course->fault, &impact, why);
	if (err)
		return err;
	err = guard(course, &impact, why);
	if (!err)
		watch_nis(course, &impact);
	impact_free(&impact);
	return err ?: host_fault_start(&course->fault, why);
}

static int follow(struct course *course, struct lnd_error *why)
{
	if (course->stopped_ns)
		return host_fault_end(&course->fault, course->stopped_ns, why);
	return host_fault_poll(&course->fault, why);
}

static int await_start(struct course *course, struct lnd_error *why)
{
	int err = course->fault.phase == HOST_FAULT_PENDING ? follow(course, why) : 0;

	if (err || course->fault.phase == HOST_FAULT_PENDING)
		return err;
	close(course->lock);
	course->stage = COURSE_HOLDING;
	tell_fault(course, LND_EV_FAULT_START, course->fault.start_ns);
	return 0;
}

static void sample_in_fault(struct course *course)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool is_settled = now > course->fault.start_ns + QUICK_SAMPLES_NS;
	bool details = course->needs_details ||
		       (course->detailed_ns && now > course->detailed_ns + DETAILS_EVERY_NS);

	sample(course, details);
	if (!is_settled)
		return;
	if (details || !course->detailed_ns)
		course->detailed_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < course->watch_count; i++)
		course->needs_details |= !course->watches[i].down_ns;
}

static int hold(struct course *course, struct lnd_error *why)
{
	struct host_fault *fault = &course->fault;
	int err = follow(course, why);

	if (!err && fault->phase != HOST_FAULT_OVER && course->watch_count) {
		uint64_t sampled_ns;

		sample_in_fault(course);
		sampled_ns = clock_ns(CLOCK_MONOTONIC);
		/* Anyone may end the fault, so a sample counts only if the fault outlived it. */
		err = host_fault_poll(fault, why);
		if (fault->phase != HOST_FAULT_OVER)
			course->held_ns = sampled_ns;
	}
	if (err || fault->phase != HOST_FAULT_OVER)
		return err;
	/* A real fault is reported as over only when its undo is done. */
	course->held_ns = MIN(course->held_ns, fault->end_ns - fault->undo_ms * LND_MSEC);
	course->stage = COURSE_RECOVERING;
	tell_fault(course, LND_EV_FAULT_END, fault->end_ns);
	return 0;
}

/* A fault in LNet is not meant to take an NI down, so one that stayed up has nothing to show. */
static void forget_unmoved_nis(struct course *course)
{
	size_t kept = 0;

	for (const struct ni_watch *w = course->watches; w < course->watches + course->watch_count;
	     w++)
		if (!w->was_up || w->down_ns || w->unread)
			course->watches[kept++] = *w;
	course->watch_count = kept;
}

static void await_recovery(struct course *course)
{
	if (sample(course, course->needs_details) &&
	    clock_ns(CLOCK_MONOTONIC) < course->fault.end_ns + course->recover_ns)
		return;
	sample(course, true);
	if (host_fault_is_in_lnet(course->fault.kind) && course->verifying != VERIFY_ALWAYS)
		forget_unmoved_nis(course);
	course->stage = COURSE_DONE;
}

int course_step(struct course *course, struct lnd_error *why)
{
	int err = course->stage == COURSE_QUEUED ? start(course, why) : 0;

	if (!err && course->stage == COURSE_APPLYING)
		err = await_start(course, why);
	if (!err && course->stage == COURSE_HOLDING)
		err = hold(course, why);
	if (!err && course->stage == COURSE_RECOVERING)
		await_recovery(course);
	if (err && course->stage == COURSE_APPLYING)
		close(course->lock);
	if (err)
		course->stage = COURSE_DONE;
	course->due_ns = clock_ns(CLOCK_MONOTONIC) + (course->needs_details ? 10 : 1) * SAMPLE_NS;
	return err;
}

void course_stop(struct course *course)
{
	course->stopped_ns = course->stopped_ns ?: clock_ns(CLOCK_MONOTONIC);
}

int course_finish(struct course *course, struct lnd_error *why)
{
	int err = 0;

	while (course->stage != COURSE_DONE) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		usleep((MAX(course->due_ns, now) - now) / 1000);
		if (stop_requested)
			course_stop(course);
		err = course_step(course, why);
	}
	return err;
}

bool course_passed(const struct course *course)
{
	if (host_fault_is_in_lnet(course->fault.kind) && !course->fault.hits)
		return false;
	for (size_t i = 0; i < course->watch_count; i++)
		if (!ni_verdict_passes(ni_watch_verdict(&course->watches[i], course->fault.kind,
							course->held_ns)))
			return false;
	return true;
}
