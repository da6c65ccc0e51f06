// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/processes.h"

#include "loader/trace/ops.h"
#include "loader/trace/probe_sites.h"
#include "loader/trace/probed_files.h"
#include "process.skel.h"
#include "util/units.h"

#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc 2.28 has no name for it. Its number is the same on every machine that Lustre runs on. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

#define MAX_FOLLOWED	    512
#define EVERY_PID	    (-1)
#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode */

struct followed {
	uint32_t pid;
	int fd;
	bool ended;
};

struct processes {
	struct emitter *out;
	struct bpf_object *programs;
	struct bpf_link **links;
	size_t link_count;
	bool sums_ops;
	bool by_pid_only;
	bool by_sites;
	struct ops ops;

	int epoll_fd;
	struct followed followed[MAX_FOLLOWED];
	size_t followed_count;
};

/* In a container, ids must be those of its namespace. */
static void tell_pid_namespace(struct shared_state *state)
{
	struct stat ours;

	if (stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino != FIRST_PID_NAMESPACE) {
		state->pid_ns_device = ours.st_dev;
		state->pid_ns_inode = ours.st_ino;
	}
}

int processes_open(const struct tracer_opts *opts, struct maps *maps, struct emitter *out,
		   struct processes **result, struct lnd_error *why)
{
	struct processes *processes = calloc(1, sizeof(*processes));
	int err;

	if (!processes)
		return lnd_fail(why, -ENOMEM, "out of memory");
	processes->out = out;
	processes->sums_ops = opts->ops;
	processes->by_pid_only = !opts->all_processes && !opts->file_count;
	processes->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	processes->programs = processes->epoll_fd < 0 ? NULL : maps_open(process_bpf__elf_bytes);
	if (processes->programs) {
		bpf_program__set_autoload(program_named(processes->programs, "op"), opts->ops);
		if (!opts->ops)
			bpf_map__set_max_entries(
				bpf_object__find_map_by_name(processes->programs, "lnd_ops"), 1);
		err = maps_load(maps, processes->programs, why);
	} else {
		err = lnd_fail(why, -errno, "cannot open the BPF programs: %s", strerror(errno));
	}
	if (err) {
		processes_close(processes);
		return err;
	}
	processes->ops = (struct ops){ .fd = maps_fd(maps, "lnd_ops"), .out = out };
	processes->by_sites = probe_sites_are_needed();
	tell_pid_namespace(maps->state);
	*result = processes;
	return 0;
}

static int attach_probe(struct processes *processes, const char *probe, int fd, pid_t pid)
{
	LIBBPF_OPTS(bpf_usdt_opts, opts, .usdt_cookie = pid == EVERY_PID ? 0 : pid);
	struct bpf_link **links =
		reallocarray(processes->links, processes->link_count + 1, sizeof(*links));
	char path[32];

	if (!links)
		return -ENOMEM;
	processes->links = links;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (processes->by_sites)
		links[processes->link_count] =
			probe_site_attach(processes->programs, probe, path, pid);
	else
		links[processes->link_count] = bpf_program__attach_usdt(
			program_named(processes->programs, probe), pid, path, "lnd", probe, &opts);
	if (!links[processes->link_count])
		return -errno;
	processes->link_count++;
	return 0;
}

/* Those among @covered are left out, or their events would come twice. */
static int attach_files(struct processes *processes, const struct probed_files *files,
			const struct probed_files *covered, pid_t pid, struct lnd_error *why)
{
	int err = 0;

	for (size_t i = 0; i < files->count && !err; i++) {
		if (covered && probed_files_have(covered, files->fds[i]))
			continue;
		err = attach_probe(processes, "event", files->fds[i], pid);
		if (!err && processes->sums_ops)
			err = attach_probe(processes, "op", files->fds[i], pid);
	}
	if (err == -EACCES || err == -EPERM)
		return lnd_fail(why, -EPERM,
				"this kernel keeps probes in programs to CAP_SYS_ADMIN; use sudo");
	if (err == -ENOEXEC)
		return lnd_fail(
			why, -ENOTSUP,
			"before Linux 5.15, liblnd's probes can be read only in an optimised build for x86-64 or arm64; build it with -O2");
	if (err == -EEXIST)
		return lnd_fail(
			why, -ENOTSUP,
			"before Linux 5.15, the probes of these two builds of liblnd cannot be told apart; trace each by itself, with --program");
	if (err)
		return lnd_fail(
			why, err == -EINVAL ? -ENOTSUP : err,
			"cannot attach to liblnd's probes: %s; the kernel needs CONFIG_UPROBE_EVENTS, and LNDTRACE_DEBUG=1 shows more",
			strerror(-err));
	return 0;
}

static int attach_process(struct processes *processes, pid_t pid,
			  const struct probed_files *covered, struct lnd_error *why)
{
	struct probed_files files = { 0 };
	int err = probed_files_add_process(&files, pid);

	if (err == -ENOENT || err == -ESRCH)
		err = lnd_fail(why, -EINVAL, "there is no process %d", pid);
	else if (err)
		err = lnd_fail(why, -EPERM,
			       "cannot look into process %d: %s; use sudo, or run as its owner",
			       pid, strerror(-err));
	else if (!files.count)
		err = lnd_fail(
			why, -EINVAL,
			"process %d does not use liblnd; leave --pid out to see its connections from the kernel",
			pid);
	else
		err = attach_files(processes, &files, covered, pid, why);
	probed_files_free(&files);
	if (!err)
		processes_follow(processes, pid);
	return err;
}

static int find_files(const struct tracer_opts *opts, struct probed_files *files,
		      struct lnd_error *why)
{
	int err = 0;

	for (size_t i = 0; i < opts->file_count && !err; i++) {
		err = probed_files_add(files, opts->files[i]);
		if (err == -ENODATA)
			err = lnd_fail(
				why, -EINVAL,
				"%s holds no probes of liblnd; for a program that loads liblnd.so, name that library",
				opts->files[i]);
		else if (err)
			err = lnd_fail(why, -EINVAL, "cannot read %s: %s", opts->files[i],
				       strerror(-err));
	}
	if (!err && opts->all_processes)
		probed_files_add_all(files);
	return err;
}

static bool is_followed(const struct processes *processes, uint32_t pid)
{
	for (size_t i = 0; i < processes->followed_count; i++)
		if (processes->followed[i].pid == pid)
			return true;
	return false;
}

int processes_attach(struct processes *processes, const struct tracer_opts *opts,
		     struct lnd_error *why)
{
	struct probed_files everywhere = { 0 };
	int err = find_files(opts, &everywhere, why);

	if (!err)
		err = attach_files(processes, &everywhere, NULL, EVERY_PID, why);
	for (size_t i = 0; i < opts->pid_count && !err; i++)
		if (!is_followed(processes, opts->pids[i]))
			err = attach_process(processes, opts->pids[i], &everywhere, why);
	probed_files_free(&everywhere);
	return err;
}

void processes_detach(struct processes *processes)
{
	while (processes->link_count)
		bpf_link__destroy(processes->links[--processes->link_count]);
}

void processes_close(struct processes *processes)
{
	if (!processes)
		return;
	processes_detach(processes);
	for (size_t i = 0; i < processes->followed_count; i++)
		if (processes->followed[i].fd >= 0)
			close(processes->followed[i].fd);
	if (processes->epoll_fd >= 0)
		close(processes->epoll_fd);
	bpf_object__close(processes->programs);
	ops_free(&processes->ops);
	free(processes->links);
	free(processes);
}

int processes_fd(const struct processes *processes)
{
	return processes->epoll_fd;
}

static void copy_field(const struct lnd_event *from, const struct lnd_field_info *field,
		       struct lnd_event *to)
{
	const char *source = (const char *)from + field->offset;
	char *target = (char *)to + field->offset;

	memcpy(target, source, field->size);
	if (field->type == LND_TYPE_TEXT || field->type == LND_TYPE_LIST)
		target[field->size - 1] = '\0';
	else if (field->type == LND_TYPE_FLAG)
		*target = (char)(*source != 0);
	lnd_event_mark(to, field->field);
}

/* Its own clock may be a simulator's, and ours orders it among the kernel's events. */
static bool is_theirs_to_say(const struct lnd_field_info *field)
{
	return field->field != LND_FIELD_time && field->field != LND_FIELD_pid;
}

bool process_event_read(const struct process_record *record, struct lnd_event *ev)
{
	const struct lnd_event *theirs = &record->event;
	const struct lnd_field_info *field;

	if (!lnd_kind_name(theirs->kind))
		return false;
	lnd_event_init(ev, theirs->kind);
	for (size_t i = 0; (field = lnd_field_at(i)); i++)
		if (is_theirs_to_say(field) && lnd_event_has(theirs, field->field) &&
		    field->offset + field->size <= theirs->sz)
			copy_field(theirs, field, ev);
	if (!LND_EVENT_HAS(ev, source) || ev->source != LND_SOURCE_INJECTOR)
		LND_EVENT_SET(ev, source, LND_SOURCE_CORE);
	if (record->head.pid)
		LND_EVENT_SET(ev, pid, record->head.pid);
	return true;
}

void processes_follow(struct processes *processes, uint32_t pid)
{
	struct epoll_event readable = { .events = EPOLLIN | EPOLLONESHOT, .data.u32 = pid };
	int fd;

	if (!pid || processes->followed_count == MAX_FOLLOWED || is_followed(processes, pid))
		return;
	fd = (int)syscall(SYS_pidfd_open, pid, 0);
	processes->followed[processes->followed_count++] =
		(struct followed){ pid, fd, .ended = fd < 0 && errno == ESRCH };
	if (fd >= 0)
		epoll_ctl(processes->epoll_fd, EPOLL_CTL_ADD, fd, &readable);
}

void processes_find_ended(struct processes *processes)
{
	struct epoll_event ready;

	while (epoll_wait(processes->epoll_fd, &ready, 1, 0) == 1)
		for (size_t i = 0; i < processes->followed_count; i++)
			if (processes->followed[i].pid == ready.data.u32)
				processes->followed[i].ended = true;
}

bool processes_have_ended(const struct processes *processes)
{
	for (size_t i = 0; i < processes->followed_count; i++)
		if (processes->followed[i].ended)
			return true;
	return false;
}

void processes_tell_ended(struct processes *processes)
{
	for (size_t i = processes->followed_count; i--;) {
		struct followed *process = &processes->followed[i];
		struct lnd_event ev;

		if (!process->ended)
			continue;
		if (processes->sums_ops)
			ops_forget(&processes->ops, process->pid);
		lnd_event_init(&ev, LND_EV_PROCESS_EXIT);
		LND_EVENT_SET(&ev, source, LND_SOURCE_CORE);
		LND_EVENT_SET(&ev, pid, process->pid);
		emit(processes->out, &ev, clock_ns(CLOCK_MONOTONIC));
		if (process->fd >= 0)
			close(process->fd);
		*process = processes->followed[--processes->followed_count];
	}
}

void processes_report_ops(struct processes *processes)
{
	if (!processes->sums_ops)
		return;
	ops_report(&processes->ops);
	for (size_t i = 0; i < processes->ops.count; i++)
		processes_follow(processes, processes->ops.series[i].key.pid);
}

bool processes_are_over(const struct processes *processes)
{
	return processes->by_pid_only && !processes->followed_count;
}
