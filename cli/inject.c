// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "inject/host/console.h"
#include "inject/host/launch.h"
#include "inject/host/print.h"
#include "inject/host/watchdog.h"
#include "model/nid.h"
#include "report/events/print.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum key {
	KEY_FOR = 256,
	KEY_EVERY,
	KEY_LOSS,
	KEY_PEER,
	KEY_REASON,
	KEY_ERROR,
	KEY_BY,
	KEY_AFTER,
	KEY_FORCE,
	KEY_REACH_IPOIB,
	KEY_VERIFY,
	KEY_NO_VERIFY,
	KEY_RECOVER,
	KEY_LIST,
	KEY_CLEAR,
	KEY_JSON,
	KEY_WATCHDOG,
};

static const struct argp_option options[] = {
	{ "for", KEY_FOR, "TIME", 0, "How long it lasts: required, and at most 10m", 1 },
	{ "every", KEY_EVERY, "TIME", 0, "Between the events of a flap (100ms)", 1 },
	{ "loss", KEY_LOSS, "PERCENT", 0, "Of what blackhole, drop or delay hits (100)", 1 },
	{ "json", KEY_JSON, 0, 0, "Print one JSON object a line", 1 },
	{ .doc = "For the whole host:", .group = 2 },
	{ "dry-run", 'n', 0, 0, "List who would be hit, and stop", 2 },
	{ "yes", 'y', 0, 0, "Hit them without asking", 2 },
	{ "force", KEY_FORCE, 0, 0,
	  "Even the last healthy rail or a bond's active slave, or if NI state is unreadable", 2 },
	{ "reach-ipoib", KEY_REACH_IPOIB, 0, 0,
	  "Give a faked event to IPoIB too, which really drops its carrier", 2 },
	{ "verify", KEY_VERIFY, 0, 0,
	  "Check that each NI goes down and comes back; the default where LNet has one", 2 },
	{ "no-verify", KEY_NO_VERIFY, 0, 0, "Do not check that NIs recover", 2 },
	{ "recover-within", KEY_RECOVER, "TIME", 0, "How long an NI may take to come back (10s)",
	  2 },
	{ "list", KEY_LIST, 0, 0, "List the active faults", 2 },
	{ "clear", KEY_CLEAR, 0, 0, "Undo them all now", 2 },
	{ .doc = "For the kernel's LNet:", .group = 3 },
	{ "peer", KEY_PEER, "NID", 0, "Hit only this NID of one peer, and not the whole rail", 3 },
	{ "reason", KEY_REASON, "NAME", 0,
	  "Of a reject: no-resources (the default), fatal, stale, max-frags, queue-depth or too-early",
	  3 },
	{ "error", KEY_ERROR, "NAME", 0,
	  "Have drop fail sends with this health error, such as remote-dropped or local-timeout",
	  3 },
	{ "by", KEY_BY, "TIME", 0, "How late delay makes a send, in whole seconds (1s)", 3 },
	{ .doc = "For one program:", .group = 4 },
	{ "after", KEY_AFTER, "TIME", 0, "From when it opens the device to the fault (1s)", 4 },
	{ "watchdog", KEY_WATCHDOG, 0, OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

struct arguments {
	struct course course;
	const char *target;
	char **program;
	uint64_t after_ns;
	int job; /* KEY_LIST, KEY_CLEAR, KEY_WATCHDOG or 0 */
	bool json;
	bool has_reason, has_error;
	bool has_duration;
	bool has_after;
	bool has_host_flag;
};

#define REFUSE(...) exit(command_fail(STATUS_USAGE, __VA_ARGS__))

static enum lnd_fault_kind fault_named(const char *name)
{
	enum lnd_fault_kind kind;
	struct lnd_error why;

	if (host_fault_find(name, ~0U, NULL, &kind, &why))
		REFUSE("%s", why.text);
	return kind;
}

static double option_percent(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if ((*end && strcmp(end, "%") != 0) || !(percent > 0 && percent <= 100))
		REFUSE("--loss: '%s' is not a percentage above 0 and up to 100", text);
	return percent / 100;
}

static void check_way(const struct arguments *args)
{
	enum lnd_fault_kind kind = args->course.fault.kind;
	unsigned int ways = host_fault_ways(kind);

	if (!args->program) {
		if (ways == HOST_BY_PRELOAD)
			REFUSE("the kernel does not pass on a faked %s; fault one program by adding "
			       "'-- PROGRAM'",
			       host_fault_name(kind));
		if (args->has_after)
			REFUSE("--after goes with '-- PROGRAM'");
		return;
	}
	if (!args->program[0])
		REFUSE("there is no program after '--'");
	if (ways & HOST_IN_LNET)
		REFUSE("%s hits the kernel's LNet; leave out '-- PROGRAM'", host_fault_name(kind));
	if (!(ways & HOST_BY_PRELOAD))
		REFUSE("%s is a real fault, which hits the whole host; leave out '-- PROGRAM'",
		       host_fault_name(kind));
	if (args->has_host_flag)
		REFUSE("--dry-run, --reach-ipoib and the options of --verify are for host-wide "
		       "faults, not for '-- PROGRAM'");
}

static void check_options_fit(const struct arguments *args)
{
	const struct host_fault *fault = &args->course.fault;
	enum lnd_fault_kind kind = fault->kind;

	if (fault->period_ns && kind != LND_FAULT_FLAP)
		REFUSE("--every goes with flap");
	if (fault->loss && kind != LND_FAULT_BLACKHOLE && kind != LND_FAULT_DROP &&
	    kind != LND_FAULT_DELAY)
		REFUSE("--loss goes with blackhole, drop or delay");
	if (args->has_reason && kind != LND_FAULT_REJECT)
		REFUSE("--reason goes with reject");
	if (args->has_error && kind != LND_FAULT_DROP)
		REFUSE("--error goes with drop");
	if (fault->delay_ns && kind != LND_FAULT_DELAY)
		REFUSE("--by goes with delay");
	if (fault->reach_ipoib && host_fault_ways(kind) & (HOST_FOR_REAL | HOST_IN_LNET))
		REFUSE("--reach-ipoib goes with a faked event, and %s is a real fault",
		       host_fault_name(kind));
}

static void check_arguments(const struct arguments *args)
{
	const struct host_fault *fault = &args->course.fault;

	if (args->job && (fault->kind || args->program || args->has_duration ||
			  args->has_host_flag || fault->peer))
		REFUSE("--list and --clear are about every fault, and take only --json");
	if (args->job)
		return;
	if (!args->target)
		REFUSE("name a fault and a target, as in 'lndtrace inject port-err mlx5_0/1 --for 5s'");
	if (host_fault_lasts(fault->kind) && !args->has_duration)
		REFUSE("every fault ends: say when with --for, as in '--for 5s'");
	check_options_fit(args);
	check_way(args);
}

static error_t parse_host_flag(int key, const char *value, struct arguments *args)
{
	switch (key) {
	case 'n':
		args->course.dry_run = true;
		break;
	case KEY_REACH_IPOIB:
		args->course.fault.reach_ipoib = true;
		break;
	case KEY_VERIFY:
		args->course.verifying = VERIFY_ALWAYS;
		break;
	case KEY_RECOVER:
		args->course.recover_ns = option_duration("--recover-within", value);
		if (args->course.recover_ns > 3600 * LND_SEC)
			REFUSE("--recover-within is at most 60m");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	args->has_host_flag = true;
	return 0;
}

static error_t parse_lnet_flag(int key, const char *value, struct arguments *args)
{
	struct host_fault *fault = &args->course.fault;
	struct lnd_error why;

	switch (key) {
	case KEY_PEER:
		if (fault->peer)
			REFUSE("--peer takes one NID; leave it out to hit every peer on the rail");
		if (nid_parse(value, &fault->peer, &why))
			REFUSE("--peer: %s", why.text);
		return 0;
	case KEY_REASON:
	case KEY_ERROR:
		if (!*value)
			REFUSE("--reason and --error take a name; --help has some");
		snprintf(fault->value, sizeof(fault->value), "%s", value);
		*(key == KEY_REASON ? &args->has_reason : &args->has_error) = true;
		return 0;
	case KEY_BY:
		fault->delay_ns = option_duration("--by", value);
		if (!fault->delay_ns)
			REFUSE("--by is at least 1s");
		return 0;
	default:
		return parse_host_flag(key, value, args);
	}
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct arguments *args = state->input;
	struct course *course = &args->course;

	switch (key) {
	case KEY_FOR:
		course->fault.duration_ns = option_duration("--for", value);
		args->has_duration = true;
		return 0;
	case KEY_EVERY:
		course->fault.period_ns = option_duration("--every", value);
		if (!course->fault.period_ns)
			REFUSE("--every is at least 10ms");
		return 0;
	case KEY_LOSS:
		course->fault.loss = option_percent(value);
		return 0;
	case KEY_AFTER:
		args->after_ns = option_duration("--after", value);
		args->has_after = true;
		return 0;
	case 'y':
		course->yes = true;
		return 0;
	case KEY_FORCE:
		course->force = true;
		return 0;
	case KEY_NO_VERIFY:
		course->verifying = VERIFY_NEVER;
		return 0;
	case KEY_JSON:
		args->json = true;
		return 0;
	case KEY_LIST:
	case KEY_CLEAR:
	case KEY_WATCHDOG:
		if (args->job && args->job != key)
			REFUSE("choose one of --list and --clear");
		args->job = key;
		return 0;
	case ARGP_KEY_ARG:
		if (args->target)
			REFUSE("'%s' is one argument too many; a program goes after '--'", value);
		if (course->fault.kind)
			args->target = value;
		else
			course->fault.kind = fault_named(value);
		return 0;
	default:
		return parse_lnet_flag(key, value, args);
	}
}

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.args_doc = "FAULT TARGET --for TIME\nFAULT TARGET --for TIME -- PROGRAM [ARGUMENT...]\n"
		    "--list | --clear",
	.doc = "Inject one fault, which undoes itself. It hits the whole host, as root, or only "
	       "PROGRAM, as anyone. TARGET is DEVICE[/PORT], a local NID or an interface.\v"
	       "Faked, while the link goes on working:\n"
	       "  port-err, device-fatal, flap\n"
	       "Faked, and only one event, so they need no --for:\n"
	       "  port-active, lid-change, pkey-change, sm-change, client-reregister,\n"
	       "  gid-change (only for a program)\n"
	       "Real, and only for the whole host:\n"
	       "  link-down, blackhole and remove (the last two only on Soft-RoCE)\n"
	       "In the kernel's LNet, on any adapter, for a rail or one --peer:\n"
	       "  reject, hold-completions (the nearest to a silent rail), drop, delay,\n"
	       "  qp-error and disconnect (these two need no --for)\n\n"
	       "Example:\n"
	       "  lndtrace inject port-err mlx5_0/1 --for 5s",
};

static int inject_fail(int err, const struct lnd_error *why)
{
	bool is_usage = err == -EINVAL || err == -ENOENT || err == -EBUSY || err == -ECANCELED ||
			err == COURSE_NEEDS_CONSENT;

	return command_fail(is_usage ? STATUS_USAGE : STATUS_UNABLE, "%s", why->text);
}

static void print_event(void *printer, const struct lnd_event *ev)
{
	event_print(printer, ev);
}

/* Standard output is the program's. */
static int inject_program(struct arguments *args)
{
	struct event_printer printer = { .out = stderr,
					 .json = args->json,
					 .color = text_is_fancy(stderr) };
	struct launch launch = { args->program, args->after_ns, print_event, &printer, 0, false };
	struct host_fault *fault = &args->course.fault;
	struct lnd_error why;
	int err = launch_run(&launch, fault, &why);
	int status;

	if (err)
		return inject_fail(err, &why);
	status = WIFEXITED(launch.wait_status) ? WEXITSTATUS(launch.wait_status) :
						 128 + WTERMSIG(launch.wait_status);
	if (fault->phase != HOST_FAULT_PENDING)
		return status;
	if (launch.opened)
		command_warn(
			"nothing was injected: %s ended within %s of opening %s; lower --after",
			args->program[0], duration_str(args->after_ns).text, fault->device);
	else
		command_warn(
			"nothing was injected: %s never opened %s, or did so where the preload "
			"cannot see it (static, set-user-ID, or through dlsym)",
			args->program[0], fault->device);
	return status ? status : STATUS_PROBLEM;
}

static int inject_list(bool clear, bool json)
{
	struct host_fault *faults = NULL;
	struct lnd_error why;
	int count = host_fault_check_rights(&why) ?: host_faults_list(&faults, &why);
	int status = STATUS_OK;

	if (count < 0)
		return inject_fail(count, &why);
	if (!count && !json)
		puts("No fault is active.");
	for (int i = 0; i < count; i++) {
		int err = clear ? host_fault_clear(&faults[i], &why) : 0;

		if (err)
			status = inject_fail(err, &why);
		else
			inject_print_active(&faults[i], clear, json);
	}
	free(faults);
	return status;
}

static int run(int argc, char **argv)
{
	struct arguments args = { .course.recover_ns = 10 * LND_SEC, .after_ns = LND_SEC };
	struct lnd_error why;
	int own = 1, err;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	if (own < argc)
		args.program = argv + own + 1;
	command_parse(&argp, own, argv, &args);
	check_arguments(&args);
	if (args.job == KEY_WATCHDOG)
		return watchdog_main(&why) ? inject_fail(-EINVAL, &why) : STATUS_OK;
	if (args.job)
		return inject_list(args.job == KEY_CLEAR, args.json);
	if (args.after_ns > 86400 * LND_SEC)
		return command_fail(STATUS_USAGE, "--after is at most a day");
	err = host_fault_aim(&args.course.fault, args.target, &why);
	if (err)
		return inject_fail(err, &why);
	if (args.program)
		return inject_program(&args);
	err = console_inject(&args.course, args.json, &why);
	if (err < 0)
		return inject_fail(err, &why);
	return err ? STATUS_PROBLEM : STATUS_OK;
}

COMMAND(inject, "inject one fault, which undoes itself", &argp, run);
