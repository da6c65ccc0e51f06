// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/host_flags.h"

#include "cli/command.h"
#include "inject/agent/agents.h"

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "On other hosts:", 0 },
	{ "launch", SETS(struct agents_opts, launch), "COMMAND", 0,
	  "How to run a program as root on {host}, such as 'ssh {host} sudo -n' (default ssh)", 0 },
	{ "program", SETS(struct agents_opts, program), "PATH", 0,
	  "Where lndtrace is there, if not on the PATH", 0 },
	{ 0 },
};

const struct argp host_flags = { .options = options, .parser = option_store };
