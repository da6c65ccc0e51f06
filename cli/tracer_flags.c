// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/tracer_flags.h"

#include <errno.h>

enum { PROGRAM = 0x200, PIN, NO_PIN, BUFFER };

static const struct argp_option options[] = {
	{ "pid", 'p', "PID", 0, "Trace liblnd in this process too; may be repeated", 0 },
	{ "program", PROGRAM, "FILE", 0, "Trace liblnd in every process that runs or loads FILE",
	  0 },
	{ "all-processes", 'a', NULL, 0, "Trace liblnd in every process that uses it", 0 },
	{ "stats", SETS(struct tracer_opts, stats), NULL, 0,
	  "Include liblnd's totals and credits, each second", 0 },
	{ "ops", SETS(struct tracer_opts, ops), NULL, 0,
	  "Sum each message's latency, size and credit wait", 0 },
	{ "no-kernel", SETS(struct tracer_opts, no_kernel), NULL, 0,
	  "Leave the kernel's events out", 0 },
	{ "pin", PIN, NULL, 0, "Allow fentry and tracepoints, which keep drivers from restarting",
	  0 },
	{ "no-pin", NO_PIN, NULL, 0, "Use only kprobes, which pin nothing (the default)", 0 },
	{ "wait", SETS(struct tracer_opts, wait_for_modules), NULL, 0,
	  "Start even if no RDMA module is loaded yet", 0 },
	{ "btf", SETS(struct tracer_opts, btf_path), "FILE", 0,
	  "Types of the RDMA modules, where they have no BTF", 0 },
	{ "buffer", BUFFER, "SIZE", 0, "Kernel buffer for events (default 4MiB)", 0 },
	{ 0 },
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct tracer_opts *opts = state->input;

	switch (key) {
	case 'p':
		if (opts->pid_count == TRACER_MAX_PIDS)
			argp_error(state, "name at most %d processes, or use --all-processes",
				   TRACER_MAX_PIDS);
		else
			opts->pids[opts->pid_count++] =
				(pid_t)option_number("--pid", arg, 1, INT32_MAX);
		return 0;
	case PROGRAM:
		if (opts->file_count == TRACER_MAX_FILES)
			argp_error(state, "name at most %d programs", TRACER_MAX_FILES);
		else
			opts->files[opts->file_count++] = arg;
		return 0;
	case 'a':
		opts->all_processes = true;
		return 0;
	case PIN:
	case NO_PIN:
		opts->no_pin = key == NO_PIN;
		return 0;
	case BUFFER:
		opts->buffer_bytes = option_size("--buffer", arg);
		if (!opts->buffer_bytes)
			argp_error(state, "--buffer cannot be 0");
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

const struct argp tracer_flags = { .options = options, .parser = parse };

void tracer_warn_of_gaps(const struct tracer *tracer)
{
	struct hook_status hook;

	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++)
		if (hook.missing)
			command_warn("cannot see %s: %s: %s%s%s", hook.purpose, hook.name,
				     hook.problem, hook.remedy ? "; " : "", hook.remedy ?: "");
}

int tracer_open_or_explain(const struct tracer_opts *opts, struct tracer **out)
{
	struct lnd_error why;
	int err = tracer_open(opts, out, &why);

	if (err)
		return command_fail(err == -EINVAL ? STATUS_USAGE : STATUS_UNABLE, "%s", why.text);
	tracer_warn_of_gaps(*out);
	return STATUS_OK;
}
