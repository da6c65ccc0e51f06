// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The course of a host-wide fault: consent, the fault itself, and LNet's recovery. */
#include "cli/command.h"
#include "cli/inject.h"
#include "report/events/print.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SAMPLE_US 10000
/* debugfs is quick, but older releases show the fatal flag only through lnetctl. */
#define QUICK_SAMPLES_NS (300 * LND_MSEC)
/* Newer ones can keep the status down after the flag has cleared, so it is read there too. */
#define DETAILS_EVERY_NS (500 * LND_MSEC)

struct course {
	struct inject_request *request;
	struct event_printer printer;
	struct ni_watch watches[IMPACT_NIS];
	size_t watch_count;
	bool needs_details;
	uint64_t detailed_ns; /* when the fatal flags were last read during the fault */
	uint64_t held_ns;     /* when the fault was last known to be in force */
};

static volatile sig_atomic_t interruptions;

static void interrupt(int number)
{
	(void)number;
	interruptions++;
}

static int ask_consent(const struct inject_request *request)
{
	char answer[16] = "";

	if (!isatty(STDIN_FILENO))
		return command_fail(STATUS_USAGE,
				    "others are using %s, and there is no terminal to ask on; "
				    "--yes hits them",
				    request->fault.device);
	fputs("Go ahead? [y/N] ", stderr);
	if (fgets(answer, sizeof(answer), stdin) &&
	    (!strcasecmp(answer, "y\n") || !strcasecmp(answer, "yes\n")))
		return STATUS_OK;
	return command_fail(STATUS_USAGE, "nothing was injected");
}

static int check_rails(const struct inject_request *request, const struct impact *impact,
		       struct lnd_error *why)
{
	if (!request->force && impact_check(&request->fault, impact, why))
		return -EBUSY;
	if (request->verifying != VERIFY_ALWAYS || impact->ni_count)
		return 0;
	if (impact->nis_unknown)
		return lnd_fail(why, -EIO, "cannot --verify: %s", impact->nis_error.text);
	return lnd_fail(why, -ENODEV,
			"there is nothing to --verify: the kernel's LNet has no NI on %s",
			host_fault_target(&request->fault).text);
}

/* Only the module can list a device's handlers, and it is not loaded for a fault that is refused.
 */
static int prepare(const struct inject_request *request, struct impact *impact,
		   struct lnd_error *why)
{
	const struct host_fault *fault = &request->fault;
	int err = host_fault_check(fault, why) ?: check_rails(request, impact, why);
	struct impact fuller;

	if (err || request->dry_run || impact->has_handlers ||
	    !(host_fault_ways(fault->kind) & HOST_BY_MODULE))
		return err;
	err = host_fault_prepare(fault, why) ?: impact_read(fault, &fuller, why);
	if (!err) {
		impact_free(impact);
		*impact = fuller;
	}
	return err;
}

/* Show who would be hit, and settle whether to go on. Returns an exit status. */
static int get_consent(const struct inject_request *request, struct impact *impact)
{
	struct lnd_error why;
	int err = prepare(request, impact, &why);

	inject_print_impact(request, impact);
	if (err)
		return inject_fail(err, &why);
	if (request->dry_run || request->yes || !impact_hits_anyone(impact))
		return STATUS_OK;
	return ask_consent(request);
}

static void print(struct course *course, const struct lnd_event *ev)
{
	event_print(&course->printer, ev);
	fflush(stdout);
}

static void print_fault(struct course *course, enum lnd_event_kind kind, uint64_t time_ns)
{
	struct lnd_event ev;

	host_fault_event(&course->request->fault, kind, time_ns, &ev);
	print(course, &ev);
}

static void print_change(struct course *course, const struct ni_watch *watch, uint64_t now)
{
	struct lnd_event ev;

	host_fault_event(&course->request->fault, watch->up ? LND_EV_NI_UP : LND_EV_NI_DOWN, now,
			 &ev);
	LND_EVENT_SET(&ev, nid, watch->nid);
	if (watch->up && watch->down_ns)
		LND_EVENT_SET(&ev, duration_ns, now - watch->down_ns);
	print(course, &ev);
}

/* Returns how many NIs are down. One whose state cannot be read is not known to be up. */
static size_t sample(struct course *course, bool details)
{
	struct kernel_nis nis = { 0 };
	size_t down = 0;
	uint64_t now;
	int err;

	if (!course->watch_count)
		return 0;
	err = kernel_nis_read(details, &nis, NULL);
	now = clock_ns(CLOCK_MONOTONIC);
	for (struct ni_watch *w = course->watches; w < course->watches + course->watch_count; w++) {
		if (ni_watch_update(w, err ? NULL : &nis, now))
			print_change(course, w, now);
		down += err || !w->up;
	}
	kernel_nis_free(&nis);
	return down;
}

static void watch_nis(struct course *course, const struct impact *impact)
{
	struct kernel_nis nis = { 0 };

	if (course->request->verifying == VERIFY_NEVER || !impact->ni_count)
		return;
	kernel_nis_read(true, &nis, NULL);
	for (; course->watch_count < impact->ni_count; course->watch_count++)
		ni_watch_init(&course->watches[course->watch_count],
			      impact->nis[course->watch_count], &nis);
	kernel_nis_free(&nis);
}

static void catch_interruptions(void)
{
	const struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
}

static int await_start(struct host_fault *fault, struct lnd_error *why)
{
	int err = host_fault_start(fault, why);

	while (!err && fault->phase == HOST_FAULT_PENDING) {
		usleep(SAMPLE_US);
		err = interruptions ? host_fault_end(fault, why) : host_fault_poll(fault, why);
	}
	return err;
}

/* The rails are counted again under the lock, since the user may have taken minutes to answer. */
static int begin(struct course *course)
{
	struct host_fault *fault = &course->request->fault;
	struct impact impact;
	struct lnd_error why;
	int lock = impact_lock(&why);
	int err = lock < 0 ? lock : impact_read(fault, &impact, &why);

	if (!err) {
		err = check_rails(course->request, &impact, &why);
		if (!err) {
			watch_nis(course, &impact);
			catch_interruptions();
			err = await_start(fault, &why);
		}
		impact_free(&impact);
	}
	if (lock >= 0)
		close(lock);
	return err ? inject_fail(err, &why) : STATUS_OK;
}

static void sample_in_fault(struct course *course)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool is_settled = now > course->request->fault.start_ns + QUICK_SAMPLES_NS;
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

static int await_end(struct course *course, struct lnd_error *why)
{
	struct host_fault *fault = &course->request->fault;
	int err = 0;

	while (!err && fault->phase != HOST_FAULT_OVER) {
		uint64_t sampled_ns;

		sample_in_fault(course);
		sampled_ns = clock_ns(CLOCK_MONOTONIC);
		/* Anyone may end the fault, so a sample counts only if the fault outlived it. */
		err = host_fault_poll(fault, why);
		if (err || fault->phase == HOST_FAULT_OVER)
			break;
		course->held_ns = sampled_ns;
		usleep(course->needs_details ? 10 * SAMPLE_US : SAMPLE_US);
		err = interruptions ? host_fault_end(fault, why) : host_fault_poll(fault, why);
	}
	/* A real fault is reported as over only when its undo is done. */
	course->held_ns = MIN(course->held_ns, fault->end_ns - fault->undo_ms * LND_MSEC);
	return err;
}

/* A second interruption gives up on it. */
static void await_recovery(struct course *course)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + course->request->recover_ns;

	while (sample(course, course->needs_details) && clock_ns(CLOCK_MONOTONIC) < deadline &&
	       interruptions < 2)
		usleep(course->needs_details ? 10 * SAMPLE_US : SAMPLE_US);
	sample(course, true);
}

static int run_course(struct inject_request *request)
{
	struct course course = {
		.request = request,
		.printer = { .out = stdout, .json = request->json, .color = text_is_fancy(stdout) },
	};
	struct lnd_error why;
	int status = begin(&course), err;

	if (status)
		return status;
	print_fault(&course, LND_EV_FAULT_START, request->fault.start_ns);
	err = await_end(&course, &why);
	if (err)
		return inject_fail(err, &why);
	print_fault(&course, LND_EV_FAULT_END, request->fault.end_ns);
	await_recovery(&course);
	if (!inject_print_verdicts(request, course.watches, course.watch_count, course.held_ns))
		return STATUS_PROBLEM;
	return STATUS_OK;
}

int inject_host_wide(struct inject_request *request)
{
	struct impact impact;
	struct lnd_error why;
	int err = host_fault_check_rights(&why), status;

	if (!err)
		err = impact_read(&request->fault, &impact, &why);
	if (err)
		return inject_fail(err, &why);
	status = get_consent(request, &impact);
	impact_free(&impact);
	return status || request->dry_run ? status : run_course(request);
}
