// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/doctor.h"
#include "cli/command.h"
#include "diagnose/doctor/checkup.h"
#include "loader/system/lnet.h"
#include "loader/system/machine.h"
#include "loader/trace/tracer.h"

#include <errno.h>

enum { PIN = 0x100, NO_PIN };

struct doctor {
	struct tracer_opts tracing;
	bool json;
	bool snapshot;
	size_t problems;
};

static const struct argp_option options[] = {
	{ "json", SETS(struct doctor, json), NULL, 0,
	  "Print one JSON object for each check and each hook", 0 },
	{ "snapshot", SETS(struct doctor, snapshot), NULL, 0,
	  "Only print the state of the ports and LNet, as text for --from and explain", 0 },
	{ "pin", PIN, NULL, 0, "Try the hooks as watch --pin would", 0 },
	{ "no-pin", NO_PIN, NULL, 0, "Try only kprobes (the default)", 0 },
	{ "btf", SETS(struct doctor, tracing.btf_path), "FILE", 0,
	  "Try them as watch --btf FILE would", 0 },
	{ 0 },
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct doctor *doctor = state->input;

	if (key != PIN && key != NO_PIN)
		return option_store(key, arg, state);
	doctor->tracing.no_pin = key == NO_PIN;
	return 0;
}

static const struct argp argp = {
	.options = options,
	.parser = parse,
	.doc = "Say what works on this machine, and the fix for what does not. It attaches the "
	       "tracer's hooks for a moment, to list them.\v"
	       "Example:\n"
	       "  sudo lndtrace doctor",
};

static void take_result(const struct checkup_result *result, void *context)
{
	struct doctor *doctor = context;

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
		take_result(&(struct checkup_result){ "hooks", CHECKUP_NOTE, text.text,
						      "use a newer release of that module" },
			    doctor);
	}
	if (!doctor->json)
		hook_print_heading(stdout);
	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++)
		(doctor->json ? hook_print_json : hook_print)(stdout, &hook);
}

static int run(int argc, char **argv)
{
	struct doctor doctor = { .tracing.no_pin = true };
	struct tracer *tracer = NULL;
	struct machine machine;
	struct lnd_error why;
	int err;

	command_parse(&argp, argc, argv, &doctor);
	if (doctor.snapshot)
		return kernel_snapshot_save(stdout, &why) ?
			       command_fail(STATUS_UNABLE, "%s", why.text) :
			       STATUS_OK;
	err = tracer_open(&doctor.tracing, &tracer, &why);
	if (err == -EINVAL && doctor.tracing.btf_path)
		return command_fail(STATUS_USAGE, "%s", why.text);
	machine_read(&machine);
	checkup_run(&machine, take_result, &doctor);
	snapshot_free(&machine.snapshot);
	if (!err)
		check_hooks(&doctor, tracer);
	else if (doctor.problems && (err == -ENODEV || err == -EPERM))
		take_result(&(struct checkup_result){ "hooks", CHECKUP_NOTE,
						      "not tried, because of the problems above",
						      NULL },
			    &doctor);
	else
		checkup_report_error("hooks", CHECKUP_PROBLEM, &why, take_result, &doctor);
	tracer_close(tracer);
	return doctor.problems ? STATUS_PROBLEM : STATUS_OK;
}

COMMAND(doctor, "say what works on this machine, and how to fix the rest", &argp, run);
