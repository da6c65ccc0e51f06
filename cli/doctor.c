// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "diagnose/doctor/checkup.h"
#include "loader/system/machine.h"
#include "loader/trace/tracer.h"
#include "util/json.h"
#include "util/text.h"

#include <errno.h>

enum { JSON = 0x100, PIN, NO_PIN, BTF };

struct doctor {
	struct tracer_opts tracing;
	bool json;
	size_t problems;
};

static const struct argp_option options[] = {
	{ "json", JSON, NULL, 0, "Print one JSON object for each check and each hook", 0 },
	{ "pin", PIN, NULL, 0, "Try the hooks as watch --pin would", 0 },
	{ "no-pin", NO_PIN, NULL, 0, "Try only kprobes (the default)", 0 },
	{ "btf", BTF, "FILE", 0, "Try them as watch --btf FILE would", 0 },
	{ 0 },
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct doctor *doctor = state->input;

	if (key == JSON)
		doctor->json = true;
	else if (key == PIN || key == NO_PIN)
		doctor->tracing.no_pin = key == NO_PIN;
	else if (key == BTF)
		doctor->tracing.btf_path = arg;
	else
		return ARGP_ERR_UNKNOWN;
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

static void print_result(const struct checkup_result *result, void *context)
{
	static const char *const names[] = { "ok", "note", "problem" };
	static const char *const colors[] = { "\033[32m", "\033[33m", "\033[1;31m" };
	struct doctor *doctor = context;
	bool color = text_is_fancy(stdout);

	doctor->problems += result->status == CHECKUP_PROBLEM;
	if (doctor->json) {
		struct json_object *line = json_object_new_object();

		json_put_text(line, "check", result->check);
		json_put_text(line, "status", names[result->status]);
		json_put_text(line, "detail", result->detail);
		json_put_text(line, "fix", result->fix);
		return json_print_line(stdout, line);
	}
	printf("%s%-8s%s %-14s ", color ? colors[result->status] : "", names[result->status],
	       color ? "\033[0m" : "", result->check);
	text_print(stdout, result->detail);
	if (result->fix) {
		printf("\n%23s fix: ", "");
		text_print(stdout, result->fix);
	}
	putchar('\n');
}

static void print_hook(const struct doctor *doctor, const struct hook_status *hook)
{
	struct json_object *line;

	if (!doctor->json) {
		printf("%-27s %-10s %-10s %-4s %s", hook->name, hook->module,
		       hook->mechanism ?: "-", hook->pins ? "yes" : "no", hook->purpose);
		printf(hook->problem ? " (%s)\n" : "\n", hook->problem);
		return;
	}
	line = json_object_new_object();
	json_put_text(line, "hook", hook->name);
	json_put_text(line, "module", hook->module);
	json_put_text(line, "mechanism", hook->mechanism);
	json_put_flag(line, "pins", hook->pins);
	json_put_text(line, "purpose", hook->purpose);
	json_put_text(line, "detail", hook->problem);
	json_print_line(stdout, line);
}

static void check_hooks(struct doctor *doctor, const struct tracer *tracer)
{
	struct hook_status hook;
	struct lnd_error text;

	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++) {
		if (!hook.missing)
			continue;
		lnd_fail(&text, 0, "cannot see %s: %s: %s", hook.purpose, hook.name, hook.problem);
		print_result(&(struct checkup_result){ "hooks", CHECKUP_NOTE, text.text,
						       "use a newer release of that module" },
			     doctor);
	}
	if (!doctor->json)
		printf("\n%-27s %-10s %-10s %-4s %s\n", "HOOK", "MODULE", "BY", "PINS", "FOR");
	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++)
		print_hook(doctor, &hook);
}

static int run(int argc, char **argv)
{
	struct doctor doctor = { .tracing.no_pin = true };
	struct tracer *tracer = NULL;
	struct machine machine;
	struct lnd_error why;
	int err;

	command_parse(&argp, argc, argv, &doctor);
	err = tracer_open(&doctor.tracing, &tracer, &why);
	if (err == -EINVAL && doctor.tracing.btf_path)
		return command_fail(STATUS_USAGE, "%s", why.text);
	machine_read(&machine);
	checkup_run(&machine, print_result, &doctor);
	snapshot_free(&machine.snapshot);
	if (!err)
		check_hooks(&doctor, tracer);
	else if (doctor.problems && (err == -ENODEV || err == -EPERM))
		print_result(&(struct checkup_result){ "hooks", CHECKUP_NOTE,
						       "not tried, because of the problems above",
						       NULL },
			     &doctor);
	else
		checkup_report_error("hooks", CHECKUP_PROBLEM, &why, print_result, &doctor);
	tracer_close(tracer);
	return doctor.problems ? STATUS_PROBLEM : STATUS_OK;
}

COMMAND(doctor, "say what works on this machine, and how to fix the rest", &argp, run);
