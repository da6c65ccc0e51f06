// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/launch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST_MARK      "{host}"
#define BETWEEN_LINES  " | "
#define STATUS_NOT_RUN 127
#define STREAMS	       3

static bool needs_no_quotes(const char *word)
{
	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("._-+:@/=,", *at))
			return false;
	return *word;
}

int launch_check(const struct launch *launch, struct lnd_error *why)
{
	if (launch->command && !launch->command[strspn(launch->command, " \t")])
		return lnd_fail(why, -EINVAL, "the launcher is empty; write it like 'ssh {host}'");
	for (char *const *word = launch->argv; *word; word++)
		if (!needs_no_quotes(*word))
			return lnd_fail(why, -EINVAL,
					"'%.200s' cannot be passed to another host; "
					"use only letters, digits and . _ - + : @ / = ,",
					*word);
	return 0;
}

/* NULL if there is no memory. */
static char *shell_line(const struct launch *launch, const char *host)
{
	const char *command = launch->command ?: LAUNCH_DEFAULT, *at = command;
	char *line = NULL;
	size_t len;
	FILE *out = open_memstream(&line, &len);

	if (!out)
		return NULL;
	for (const char *mark; (mark = strstr(at, HOST_MARK)); at = mark + strlen(HOST_MARK))
		fprintf(out, "%.*s%s", (int)(mark - at), at, host);
	fprintf(out, "%s %s", at, at == command ? host : "");
	for (char *const *word = launch->argv; *word; word++)
		fprintf(out, " %s", *word);
	fclose(out);
	return line;
}

static void become(char *const *argv, const int streams[STREAMS])
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 0; i < STREAMS; i++)
		dup2(streams[i], i);
	execvp(argv[0], argv);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", argv[0]);
	_exit(STATUS_NOT_RUN);
}

static int spawn(char *const *argv, struct launched *out)
{
	int *ours[STREAMS] = { &out->in, &out->out, &out->err }, theirs[STREAMS];
	int made = 0, err;

	for (int ends[2]; made < STREAMS && !pipe2(ends, O_CLOEXEC); made++) {
		theirs[made] = ends[made != STDIN_FILENO];
		*ours[made] = ends[made == STDIN_FILENO];
		fcntl(*ours[made], F_SETFL, O_NONBLOCK);
	}
	out->pid = made == STREAMS ? fork() : -1;
	if (!out->pid)
		become(argv, theirs);
	err = out->pid < 0 ? -errno : 0;
	while (made--)
		close(theirs[made]);
	return err;
}

int launch_start(const struct launch *launch, const char *host, struct launched *out,
		 struct lnd_error *why)
{
	char *shell[] = { "/bin/sh", "-c", NULL, NULL };
	int err = host ? launch_check(launch, why) : 0;

	*out = (struct launched){ .in = -1, .out = -1, .err = -1 };
	if (err)
		return err;
	if (host && !hostlist_name_is_plain(host))
		return lnd_fail(why, -EINVAL, "'%.80s' is no host's name", host);
	if (host)
		shell[2] = shell_line(launch, host);
	err = host && !shell[2] ? -ENOMEM : spawn(host ? shell : launch->argv, out);
	free(shell[2]);
	if (!err)
		return 0;
	launch_end(out);
	return lnd_fail(why, err, "cannot start a process: %s", strerror(-err));
}

/* The cause of a failure is often not on the last line, as with ssh's "Connection closed". */
static void add_to_complaint(struct launched *child, char letter)
{
	char *text = child->complaint, *second;
	size_t len = strlen(text);

	while (len + sizeof(BETWEEN_LINES) >= sizeof(child->complaint)) {
		second = strstr(text, BETWEEN_LINES);
		if (!second && child->is_in_line)
			return;
		second = second ? second + strlen(BETWEEN_LINES) : text + len;
		len -= second - text;
		memmove(text, second, len + 1);
	}
	snprintf(text + len, sizeof(child->complaint) - len, "%s%c",
		 len && !child->is_in_line ? BETWEEN_LINES : "", letter);
	child->is_in_line = true;
}

bool launch_read_complaint(struct launched *child)
{
	char text[4096];
	ssize_t got = child->err < 0 ? -1 : read(child->err, text, sizeof(text));

	if (!got) {
		close(child->err);
		child->err = -1;
	}
	for (ssize_t i = 0; i < got; i++) {
		if (text[i] == '\n' || text[i] == '\r')
			child->is_in_line = false;
		else if (child->is_in_line || !isspace((unsigned char)text[i]))
			add_to_complaint(child, text[i]);
	}
	return got > 0;
}

bool launch_has_ended(struct launched *child, int *status)
{
	if (child->pid > 0 && waitpid(child->pid, status, WNOHANG))
		child->pid = 0;
	return child->pid <= 0;
}

void launch_end(struct launched *child)
{
	const int streams[] = { child->in, child->out, child->err };
	int status;

	if (child->pid > 0) {
		kill(-child->pid, SIGKILL);
		kill(child->pid, SIGKILL); /* it may not lead its group yet */
	}
	/* One that hangs in the kernel cannot be waited for. */
	for (int tries = 0; tries < 20 && !launch_has_ended(child, &status); tries++)
		usleep(1000);
	for (int i = 0; i < STREAMS; i++)
		if (streams[i] >= 0)
			close(streams[i]);
	*child = (struct launched){ .in = -1, .out = -1, .err = -1 };
}
