// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"

#include "model/nid.h"
#include "util/stop.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int output_error;
static pid_t guarded_process;

/* Why a write failed inside printf() or another's fflush(), since stdio does not keep errno. */
static int lost_output_error(void)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	if (poll(&out, 1, 0) > 0 && out.revents & (POLLERR | POLLHUP))
		return -EPIPE;
	return write(STDOUT_FILENO, "", 0) < 0 ? -errno : -EIO;
}

int command_flush(void)
{
	int err = fflush(stdout) ? -errno : 0;

	if (!output_error && ferror(stdout))
		output_error = err ?: lost_output_error();
	return output_error;
}

static void check_output(void)
{
	int err;

	if (getpid() != guarded_process)
		return;
	err = command_flush();
	/* A network file system may refuse the data only now. */
	if (!err && close(STDOUT_FILENO))
		err = -errno;
	if (err && err != -EPIPE)
		_exit(command_fail(
			STATUS_UNABLE,
			"cannot write to standard output: %s; what it holds is not whole",
			strerror(-err)));
}

void command_guard_output(void)
{
	/* A closed descriptor would go to the next file opened, and what is printed with it. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			exit(STATUS_UNABLE);
	guarded_process = getpid();
	atexit(check_output);
}

void command_catch_signals(void)
{
	if (stop_on_signals())
		exit(command_fail(STATUS_UNABLE, "cannot catch signals: %m"));
}

int poll_for(struct pollfd *fds, size_t count, uint64_t ns)
{
	const struct timespec timeout = { (time_t)(ns / LND_SEC), (long)(ns % LND_SEC) };

	return ppoll(fds, count, &timeout, NULL);
}

static void __attribute__((format(printf, 1, 0))) warn(const char *format, va_list args)
{
	char text[4096];

	vsnprintf(text, sizeof(text), format, args);
	command_flush();
	fprintf(stderr, "%s: ", program_invocation_name);
	text_print_lines(stderr, text);
	fputc('\n', stderr);
}

void command_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	warn(format, args);
	va_end(args);
}

int command_fail(enum status status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	warn(format, args);
	va_end(args);
	return status;
}

/* Whether @guess's word abbreviates a long option; each option is offered to it on the way. */
static bool knows_flag(const struct argp *argp, struct guess *guess)
{
	for (const struct argp_option *o = argp->options; o && (o->name || o->key || o->doc); o++) {
		if (!o->name)
			continue;
		if (!strncmp(o->name, guess->word, strlen(guess->word)))
			return true;
		guess_offer(guess, o->name);
	}
	for (const struct argp_child *child = argp->children; child && child->argp; child++)
		if (knows_flag(child->argp, guess))
			return true;
	return false;
}

static void refuse_mistyped_flag(const struct argp *argp, const char *arg)
{
	static const struct argp_option builtin[] = {
		{ .name = "help" }, { .name = "usage" }, { .name = "version" }, { 0 }
	};
	const struct argp_child own[] = { { .argp = argp }, { 0 } };
	const struct argp all = { .options = builtin, .children = own };
	char flag[64];
	struct guess guess = { .word = flag };

	snprintf(flag, sizeof(flag), "%.*s", (int)strcspn(arg, "="), arg);
	if (knows_flag(&all, &guess))
		return;
	if (guess.best)
		exit(command_fail(STATUS_USAGE, "unknown flag --%s; did you mean --%s?", flag,
				  guess.best));
	exit(command_fail(STATUS_USAGE, "unknown flag --%s; see '%s --help'", flag,
			  program_invocation_name));
}

void command_parse(const struct argp *argp, int argc, char **argv, void *input)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (!strncmp(argv[i], "--", 2))
			refuse_mistyped_flag(argp, argv[i] + 2);
	if (argp_parse(argp, argc, argv, 0, NULL, input))
		exit(STATUS_USAGE);
}

error_t option_store(int key, char *arg, struct argp_state *state)
{
	int offset = key % KEY_SETS_BOOL;

	if (key - offset == KEY_SETS_BOOL)
		*((bool *)state->input + offset) = true;
	else if (key - offset == KEY_SETS_TEXT)
		*(const char **)((char *)state->input + offset) = arg;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static void require(int err, const char *flag, const struct lnd_error *why)
{
	if (err)
		exit(command_fail(STATUS_USAGE, "%s: %s", flag, why->text));
}

uint64_t option_duration(const char *flag, const char *text)
{
	struct lnd_error why;
	uint64_t ns = 0;

	require(parse_duration(text, &ns, &why), flag, &why);
	return ns;
}

uint64_t option_size(const char *flag, const char *text)
{
	struct lnd_error why;
	uint64_t bytes = 0;

	require(parse_size(text, &bytes, &why), flag, &why);
	return bytes;
}

uint64_t option_number(const char *flag, const char *text, uint64_t least, uint64_t most)
{
	struct lnd_error why;
	uint64_t number = 0;

	require(parse_number(text, least, most, &number, &why), flag, &why);
	return number;
}

lnd_nid_t option_nid(const char *flag, const char *text)
{
	struct lnd_error why;
	lnd_nid_t nid = 0;

	require(nid_parse(text, &nid, &why), flag, &why);
	return nid;
}
