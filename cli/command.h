/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What every command shares: registration, exit statuses, options and errors. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <argp.h>
#include <lnd/base.h>
#include <poll.h>
#include <stddef.h>

enum status {
	STATUS_OK,
	STATUS_PROBLEM, /* a check, drill or diagnosis found one */
	STATUS_USAGE,	/* bad usage or input */
	STATUS_UNABLE,	/* this machine cannot do it */
};

struct command {
	const char *name;
	const char *summary;
	const struct argp *argp;	   /* its doc ends with an example */
	int (*run)(int argc, char **argv); /* argv[0] is "lndtrace NAME" */
};

/* Each command's file ends with one of these; the linker collects them. */
#define COMMAND(id, summary_text, parser, function)                                                \
	static const struct command command_##id = { #id, summary_text, parser, function };        \
	static const struct command *const entry_##id __attribute__((used, section("commands"))) = \
		&command_##id

/* argp_parse(), with the likely spelling of a mistyped flag. Exits on bad usage. */
void command_parse(const struct argp *argp, int argc, char **argv, void *input);

/* Print to stderr after the command's name, with control characters made visible. */
void command_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, returning @status. */
int command_fail(enum status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Flush standard output. Returns 0, or from its first failure on, the reason as -errno. */
int command_flush(void);

/*
 * From now on, an exit after standard output has failed says so, and has STATUS_UNABLE. A reader
 * that has gone, as "head" does, is no failure.
 */
void command_guard_output(void);

/* stop_on_signals(), or an exit with STATUS_UNABLE. */
void command_catch_signals(void);

/* poll(), with a timeout in nanoseconds. */
int poll_for(struct pollfd *fds, size_t count, uint64_t ns);

/*
 * The key of a long option that only sets a member of its parser's input: a bool to true, or a
 * string to the argument. It needs no case of its own, if the parser ends in option_store().
 */
enum { KEY_SETS_BOOL = 1 << 21, KEY_SETS_TEXT = 1 << 22 };
#define SETS(type, member) \
	(offsetof(type, member) + _Generic(((type *)0)->member, bool: KEY_SETS_BOOL, const char *: KEY_SETS_TEXT))

error_t option_store(int key, char *arg, struct argp_state *state);

/* An option's value, or an exit with STATUS_USAGE that names @flag. */
uint64_t option_duration(const char *flag, const char *text);
uint64_t option_size(const char *flag, const char *text);
uint64_t option_number(const char *flag, const char *text, uint64_t least, uint64_t most);
lnd_nid_t option_nid(const char *flag, const char *text);

#endif
