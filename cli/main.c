// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>

/* The linker's names for the bounds of the section that COMMAND() fills. */
extern const struct command *const first_command[] __asm__("__start_commands")
	__attribute__((weak));
extern const struct command *const end_of_commands[] __asm__("__stop_commands")
	__attribute__((weak));

const char *argp_program_version = "lndtrace " LND_VERSION;

static void print_usage(FILE *out)
{
	fputs("Usage: lndtrace COMMAND [ARGUMENT...]\n"
	      "Trace, explain and rehearse failures of Lustre's RDMA network.\n\n",
	      out);
	for (const struct command *const *c = first_command; c < end_of_commands; c++)
		fprintf(out, "  %-9s %s\n", (*c)->name, (*c)->summary);
	fputs("\n'lndtrace COMMAND --help' has the options and an example.\n"
	      "Exit status: 0 fine, 1 a problem was found, 2 bad usage or input,\n"
	      "3 this machine cannot do it.\n",
	      out);
}

static int run(const struct command *command, int argc, char **argv)
{
	static char name[32];

	snprintf(name, sizeof(name), "lndtrace %s", command->name);
	program_invocation_name = name;
	argv[0] = name;
	return command->run(argc, argv);
}

int main(int argc, char **argv)
{
	struct guess guess = { .word = argv[1] };

	program_invocation_name = program_invocation_short_name;
	argp_err_exit_status = STATUS_USAGE;
	command_guard_output();
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
		return STATUS_OK;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts(argp_program_version);
		return STATUS_OK;
	}
	for (const struct command *const *c = first_command; c < end_of_commands; c++) {
		if (!strcmp((*c)->name, argv[1]))
			return run(*c, argc - 1, argv + 1);
		guess_offer(&guess, (*c)->name);
	}
	guess_offer(&guess, "--help");
	guess_offer(&guess, "--version");
	if (guess.best)
		return command_fail(STATUS_USAGE, "unknown command '%s'; did you mean '%s'?",
				    argv[1], guess.best);
	return command_fail(STATUS_USAGE, "unknown command '%s'; 'lndtrace --help' lists them",
			    argv[1]);
}
