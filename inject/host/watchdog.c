// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/watchdog.h"

#include "inject/host/kinds.h"
#include "inject/host/real.h"
#include "readers/log/fault_log.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not "lndtrace", so that whoever kills that by name spares the undo. */
#define WATCHDOG_NAME "lnd-watchdog"
#define STANDBY_NAME  "lnd-standby"
#define PATIENCE_NS   (30 * LND_SEC)

struct report {
	enum host_phase phase;
	uint64_t time_ns;
	uint64_t undo_ns; /* when the undo began, or 0 */
	uint64_t hits;
	bool has_hits;
	int err;
	struct lnd_error why;
};

static void send_report(struct report *report, enum host_phase phase)
{
	report->phase = phase;
	report->time_ns = clock_ns(CLOCK_MONOTONIC);
	send(STDIN_FILENO, report, sizeof(*report), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Returns whether a signal asked for an earlier end. */
static bool sleep_until(uint64_t end_ns)
{
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGINT);
	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < end_ns;) {
		struct timespec left = { (end_ns - now) / LND_SEC, (end_ns - now) % LND_SEC };

		if (sigtimedwait(&endings, NULL, &left) > 0)
			return true;
	}
	return false;
}

static int run_fault(int fd, struct real_record *record, struct report *report)
{
	struct host_fault *fault = &record->fault;
	const struct real_ops *ops = host_kind_of(fault->kind)->real;
	int err = ops->prepare ? ops->prepare(record, &report->why) : 0;
	const char *cause;

	if (err)
		return err;
	fault->id = getpid();
	fault->watchdog = 0;
	fault->phase = HOST_FAULT_ACTIVE;
	fault->start_ns = clock_ns(CLOCK_MONOTONIC);
	fault->end_ns = fault->start_ns + fault->duration_ns;
	err = real_record_write(fd, record, &report->why);
	if (err)
		return err;
	real_note_span(fault, fault->end_ns + PATIENCE_NS);
	fault_log_start(host_fault_name(fault->kind), fault->device, fault->port,
			fault->duration_ns);
	err = ops->apply(record, &report->why);
	if (err) {
		real_undo(fd, record, "it could not be applied", NULL);
		return err;
	}
	/* Applying it may have loaded modules, or waited for a device to be closed. */
	fault->end_ns = clock_ns(CLOCK_MONOTONIC) + fault->duration_ns;
	real_record_write(fd, record, NULL);
	real_note_span(fault, fault->end_ns + PATIENCE_NS);
	send_report(report, HOST_FAULT_ACTIVE);
	cause = sleep_until(fault->end_ns) ? "cleared" : "its time is up";
	report->undo_ns = clock_ns(CLOCK_MONOTONIC);
	return real_undo(fd, record, cause, &report->why);
}

static void try_to_set(const char *path, const char *value)
{
	FILE *setting = fopen(path, "we");

	if (!setting)
		return;
	fputs(value, setting);
	fclose(setting);
}

/* Slurm and systemd end a job by killing all of its cgroups, in whichever hierarchies there are. */
static void leave_cgroups(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		char path[PATH_MAX];

		if (strcmp(mount->mnt_type, "cgroup") != 0 &&
		    strcmp(mount->mnt_type, "cgroup2") != 0)
			continue;
		snprintf(path, sizeof(path), "%s/cgroup.procs", mount->mnt_dir);
		try_to_set(path, "0");
	}
	if (mounts)
		endmntent(mounts);
}

/*
 * Nothing shows a forgotten rule of LNet's, as a link that is down shows itself. So a second
 * process waits for the watchdog's death, to undo what it leaves. Returns its id, or -1.
 */
static pid_t start_standby(const char *device)
{
	int life[2];
	pid_t pid;
	char byte;

	if (pipe2(life, O_CLOEXEC))
		return -1;
	pid = fork();
	close(life[!pid]);
	if (pid)
		return pid;
	/* The injector learns of the watchdog's death by the end of this. */
	close(STDIN_FILENO);
	setsid();
	prctl(PR_SET_NAME, STANDBY_NAME);
	_exit(read(life[0], &byte, 1) || real_undo_orphan(device, NULL));
}

static int guard_fault(int fd, struct real_record *record, struct report *report)
{
	pid_t standby = 0;
	int err;

	if (host_fault_is_in_lnet(record->fault.kind))
		standby = start_standby(record->fault.device);
	if (standby < 0)
		return lnd_fail(&report->why, -EIO, "cannot start the watchdog's standby: %s",
				strerror(errno));
	err = run_fault(fd, record, report);
	report->hits = record->fault.hits;
	report->has_hits = record->fault.has_hits;
	if (standby) {
		kill(standby, SIGKILL);
		waitpid(standby, NULL, 0);
	}
	return err;
}

int watchdog_main(struct lnd_error *why)
{
	static struct real_record record;
	struct report report = { 0 };
	int fd;

	if (recv(STDIN_FILENO, &record.fault, sizeof(record.fault), MSG_TRUNC) !=
		    sizeof(record.fault) ||
	    !host_kind_of(record.fault.kind)->real)
		return lnd_fail(why, -EINVAL, "--watchdog is only for lndtrace's own use");
	/* It may outlive its parent, and must not keep a file system busy. */
	if (chdir("/"))
		return lnd_fail(why, -EIO, "the watchdog cannot go to /: %s", strerror(errno));
	prctl(PR_SET_NAME, WATCHDOG_NAME);
	/* Memory is short on the very nodes where faults are rehearsed. */
	try_to_set("/proc/self/oom_score_adj", "-1000");
	leave_cgroups();
	fd = real_record_claim(record.fault.device, &report.why);
	report.err = fd < 0 ? fd : guard_fault(fd, &record, &report);
	if (fd >= 0)
		close(fd);
	send_report(&report, HOST_FAULT_OVER);
	return 0;
}

static int spawn(int socket, pid_t *pid)
{
	char *const argv[] = { WATCHDOG_NAME, "inject", "--watchdog", NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all;
	int err;

	/* It is born with every signal blocked, so only SIGKILL can come between fault and undo. */
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	err = posix_spawn(pid, "/proc/self/exe", &files, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return -err;
}

int watchdog_start(struct host_fault *fault, struct lnd_error *why)
{
	int ends[2], err;
	pid_t pid = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return lnd_fail(why, -EIO, "cannot start the watchdog: %s", strerror(errno));
	err = send(ends[0], fault, sizeof(*fault), 0) < 0 ? -errno : spawn(ends[1], &pid);
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return lnd_fail(why, -EIO, "cannot start the watchdog: %s", strerror(-err));
	}
	fault->id = pid;
	fault->watchdog = ends[0];
	fault->phase = HOST_FAULT_PENDING;
	return 0;
}

static void mark_over(struct host_fault *fault, uint64_t time_ns)
{
	if (fault->watchdog) {
		close(fault->watchdog);
		waitpid(fault->id, NULL, 0);
	}
	fault->watchdog = 0;
	fault->phase = HOST_FAULT_OVER;
	fault->end_ns = time_ns;
	if (!fault->start_ns)
		fault->start_ns = time_ns;
}

int watchdog_poll(struct host_fault *fault, struct lnd_error *why)
{
	struct report report;
	ssize_t len = recv(fault->watchdog, &report, sizeof(report), MSG_DONTWAIT);
	int err;

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (len != sizeof(report)) {
		mark_over(fault, clock_ns(CLOCK_MONOTONIC));
		err = real_undo_orphan(fault->device, why);
		return err ? err :
			     lnd_fail(why, -EIO, "the watchdog died, so the fault was undone");
	}
	if (report.phase == HOST_FAULT_OVER) {
		mark_over(fault, report.time_ns);
		fault->hits = report.hits;
		fault->has_hits = report.has_hits;
		if (report.undo_ns)
			fault->undo_ms = (report.time_ns - report.undo_ns) / LND_MSEC + 1;
		return report.err ? lnd_fail(why, report.err, "%s", report.why.text) : 0;
	}
	fault->phase = HOST_FAULT_ACTIVE;
	fault->start_ns = report.time_ns;
	fault->end_ns = report.time_ns + fault->duration_ns;
	return 0;
}

int watchdog_end(struct host_fault *fault, uint64_t asked_ns, struct lnd_error *why)
{
	/* A child's id is ours until we reap it; anyone else's is trusted only with the lock. */
	pid_t pid = fault->watchdog ? (pid_t)fault->id : real_watchdog_of(fault->device);

	if (!pid) {
		mark_over(fault, clock_ns(CLOCK_MONOTONIC));
		return real_undo_orphan(fault->device, why);
	}
	if (clock_ns(CLOCK_MONOTONIC) > asked_ns + PATIENCE_NS)
		return lnd_fail(why, -ETIMEDOUT,
				"the watchdog, process %d, is still busy with %s; a removal "
				"cannot be undone until every user has closed the device",
				pid, fault->device);
	kill(pid, SIGTERM);
	kill(pid, SIGCONT);
	return fault->watchdog ? watchdog_poll(fault, why) : 0;
}
