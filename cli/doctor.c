// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/doctor.h"
#include "cli/command.h"
#include "diagnose/doctor/checkup.h"
#include "diagnose/doctor/network.h"
#include "diagnose/trouble.h"
#include "loader/feed/feed.h"
#include "loader/feed/look.h"
#include "loader/system/lnet.h"
#include "loader/system/machine.h"
#include "loader/trace/tracer.h"
#include "selftest/selftest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LOOK_NS (STUCK_NS + 500 * LND_MSEC)

enum { PIN = 0x100, NO_PIN, FROM };

struct doctor {
	struct tracer_opts tracing;
	struct merge_opts files;
	bool json;
	bool snapshot;
	bool self_test;
	size_t results, problems;
};

static const struct argp_option options[] = {
	{ "json", SETS(struct doctor, json), NULL, 0,
	  "Print one JSON object for each check and each hook", 0 },
	{ "snapshot", SETS(struct doctor, snapshot), NULL, 0,
	  "Only print the state of the ports and LNet, as text for --from and explain", 0 },
	{ "self-test", SETS(struct doctor, self_test), NULL, 0,
	  "Try what lndtrace assumes of the kernel, Lustre and the adapters, as a report to send to its developers. It injects nothing, and connects each port only to itself",
	  0 },
	{ "from", FROM, "FILE", 0, "Judge LNet by saved snapshots, not this machine", 0 },
	{ "pin", PIN, NULL, 0, "Try the hooks as watch --pin would", 0 },
	{ "no-pin", NO_PIN, NULL, 0, "Try only kprobes (the default)", 0 },
	{ "btf", SETS(struct doctor, tracing.btf_path), "FILE", 0,
	  "Try them as watch --btf FILE would", 0 },
	{ 0 },
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct doctor *doctor = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		doctor->files.paths = calloc((size_t)state->argc, sizeof(*doctor->files.paths));
		return doctor->files.paths ? 0 : ENOMEM;
	case FROM:
	case ARGP_KEY_ARG:
		doctor->files.paths[doctor->files.count++] = arg;
		return 0;
	case PIN:
	case NO_PIN:
		doctor->tracing.no_pin = key == NO_PIN;
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.args_doc = "[--from FILE...]",
	.doc = "Say what works on this machine, which NIs, peers and routes are sick, and the fix. "
	       "It attaches the tracer's hooks, and watches LNet for 2 s.\v"
	       "Examples:\n"
	       "  sudo lndtrace doctor\n"
	       "  sudo lndtrace doctor --snapshot >oss1.snapshot\n"
	       "  sudo lndtrace doctor --self-test >report.txt\n"
	       "  lndtrace doctor --from oss1.snapshot",
};

static void take_result(const struct checkup_result *result, void *context)
{
	struct doctor *doctor = context;

	doctor->results++;
	doctor->problems += result->status == CHECKUP_PROBLEM;
	(doctor->json ? checkup_print_json : checkup_print)(stdout, result);
}

static void check_hooks(struct doctor *doctor, const struct tracer *tracer)
{
	struct hook_status hook;
	struct lnd_error text;

	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++) {
		if (!hook.missing)
			continue;
		lnd_fail(&text, 0, "cannot see %s: %s: %s", hook.purpose, hook.name, hook.problem);
		take_result(
			&(struct checkup_result){ "hooks", CHECKUP_NOTE, text.text,
						  hook.remedy ?:
							  "use a newer release of that module" },
			doctor);
	}
	if (!doctor->json)
		hook_print_heading(stdout);
	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++)
		(doctor->json ? hook_print_json : hook_print)(stdout, &hook);
}

static void check_network(struct doctor *doctor, const struct snapshot *first,
			  struct tracer *tracer)
{
	struct model *model = model_new(0);
	int err = model ? look_at_lnet(first, tracer, LOOK_NS, model) : -ENOMEM;
	struct lnd_error why;

	if (model)
		checkup_network(model, take_result, doctor);
	if (lnd_fail(&why, err, "cannot watch LNet: %s", strerror(-err)))
		checkup_report_error("lnet", CHECKUP_PROBLEM, &why, take_result, doctor);
	model_free(model);
}

static int check_machine(struct doctor *doctor)
{
	struct tracer *tracer = NULL;
	struct machine machine;
	struct lnd_error why;
	int err = tracer_open(&doctor->tracing, &tracer, &why);
	size_t obstacles;

	if (err == -EINVAL && doctor->tracing.btf_path)
		return command_fail(STATUS_USAGE, "%s", why.text);
	machine_read(&machine);
	checkup_run(&machine, take_result, doctor);
	obstacles = doctor->problems;
	check_network(doctor, &machine.snapshot, tracer);
	snapshot_free(&machine.snapshot);
	if (!err)
		check_hooks(doctor, tracer);
	else if (obstacles && (err == -ENODEV || err == -EPERM))
		take_result(&(struct checkup_result){ "hooks", CHECKUP_NOTE,
						      "not tried, because of the problems above",
						      NULL },
			    doctor);
	else
		checkup_report_error("hooks", CHECKUP_PROBLEM, &why, take_result, doctor);
	tracer_close(tracer);
	return doctor->problems ? STATUS_PROBLEM : STATUS_OK;
}

static bool has_only_snapshots(const struct model *model)
{
	for (const struct host *host = model->hosts; host; host = host->next)
		if (host->is_traced)
			return false;
	return true;
}

static int check_files(struct doctor *doctor)
{
	struct feed_opts opts = { .files = doctor->files };
	const struct model *model;
	struct lnd_error why;
	struct feed *feed;
	int err;

	opts.files.warn = command_warn;
	opts.to_the_end = true;
	if (feed_open(&opts, &feed, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	model = feed_lock(feed);
	err = !has_only_snapshots(model);
	if (!err)
		checkup_network(model, take_result, doctor);
	feed_unlock(feed);
	feed_close(feed);
	if (err || !doctor->results)
		return command_fail(
			STATUS_USAGE,
			"--from takes only what 'doctor --snapshot' printed on a node with LNet up; for other files, use 'lndtrace explain'");
	return doctor->problems ? STATUS_PROBLEM : STATUS_OK;
}

static int print_snapshot(void)
{
	struct lnd_error why;

	return kernel_snapshot_save(stdout, &why) ? command_fail(STATUS_UNABLE, "%s", why.text) :
						    STATUS_OK;
}

static int run_self_test(const struct doctor *doctor)
{
	struct lnd_error why;

	if (doctor->snapshot || doctor->files.count)
		return command_fail(
			STATUS_USAGE,
			"--self-test tries this machine, and takes no file and no --snapshot; redirect its report");
	return selftest_run(&doctor->tracing, stdout, doctor->json, &why) ?
		       command_fail(STATUS_USAGE, "%s", why.text) :
		       STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct doctor doctor = { .tracing.no_pin = true };
	int status;

	command_parse(&argp, argc, argv, &doctor);
	if (doctor.self_test)
		status = run_self_test(&doctor);
	else if (doctor.snapshot && (doctor.files.count || doctor.json))
		status = command_fail(
			STATUS_USAGE,
			"--snapshot prints plain text, and takes no file; redirect it");
	else if (doctor.snapshot)
		status = print_snapshot();
	else
		status = doctor.files.count ? check_files(&doctor) : check_machine(&doctor);
	free(doctor.files.paths);
	return status;
}

COMMAND(doctor, "say what works on this machine, and how to fix the rest", &argp, run);
