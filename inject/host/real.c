// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/real.h"

#include "inject/host/kinds.h"
#include "loader/system/injected.h"
#include "readers/log/fault_log.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel reports a link's return from a queue that it runs once a second. */
#define SETTLE_NS (1500 * LND_MSEC)

int run_folder_open(const char *name, int flags, struct lnd_error *why)
{
	char path[128];
	int fd, err;

	snprintf(path, sizeof(path), RUN_FOLDER "/%s", name);
	if (flags & O_CREAT)
		mkdir(RUN_FOLDER, 0755);
	fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd >= 0)
		return fd;
	err = errno;
	return lnd_fail(why, -EIO, "cannot open %s: %s", path, strerror(err));
}

static int open_record(const char *device, int flags, struct lnd_error *why)
{
	char name[80];

	snprintf(name, sizeof(name), "fault.%s", device);
	return run_folder_open(name, flags, why);
}

static int refuse_second(const char *device, struct lnd_error *why)
{
	return lnd_fail(why, -EBUSY,
			"%s already has a real fault, a drop or a delay; wait for it, or run "
			"'lndtrace inject --clear'",
			device);
}

/* An empty record means no fault. It is never unlinked, which would race with locking it. */
static bool read_fault(int fd, struct host_fault *fault)
{
	return pread(fd, fault, sizeof(*fault), 0) == sizeof(*fault) &&
	       host_kind_of(fault->kind)->real;
}

static bool peek(const char *device, struct host_fault *fault)
{
	int fd = open_record(device, O_RDONLY, NULL);
	bool found = fd >= 0 && read_fault(fd, fault);

	if (fd >= 0)
		close(fd);
	return found;
}

int real_check(const struct host_fault *fault, struct lnd_error *why)
{
	struct host_fault active;

	if (peek(fault->device, &active))
		return refuse_second(fault->device, why);
	if (!fault->netdev[0] && !host_fault_is_in_lnet(fault->kind))
		return lnd_fail(why, -EOPNOTSUPP,
				"%s has no network interface; port-err works without one",
				host_fault_target(fault).text);
	return host_kind_of(fault->kind)->real->check(fault, why);
}

/* Returns the record, which may be empty, or -EBUSY if a watchdog has it. */
static int lock_record(const char *device, struct lnd_error *why)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open_record(device, O_RDWR | O_CREAT, why);

	if (fd < 0 || !fcntl(fd, F_SETLK, &lock))
		return fd;
	close(fd);
	return refuse_second(device, why);
}

int real_record_claim(const char *device, struct lnd_error *why)
{
	int fd = lock_record(device, why);
	struct host_fault stale;

	if (fd < 0 || !read_fault(fd, &stale))
		return fd;
	close(fd);
	return refuse_second(device, why);
}

static size_t size_of(const struct real_record *record)
{
	return offsetof(struct real_record, routes.messages) + record->routes.len;
}

static bool read_record(int fd, struct real_record *record)
{
	return read_fault(fd, &record->fault) &&
	       pread(fd, record, sizeof(*record), 0) == (ssize_t)size_of(record);
}

int real_record_write(int fd, const struct real_record *record, struct lnd_error *why)
{
	if (pwrite(fd, record, size_of(record), 0) == (ssize_t)size_of(record))
		return 0;
	return lnd_fail(why, -EIO, "cannot record the fault in " RUN_FOLDER "; is it full?");
}

void real_note_span(const struct host_fault *fault, uint64_t end_ns)
{
	if (!host_fault_is_in_lnet(fault->kind))
		injected_note(fault->device, fault->port, fault->start_ns, end_ns);
}

int real_undo(int fd, struct real_record *record, const char *cause, struct lnd_error *why)
{
	const struct host_fault *fault = &record->fault;
	struct lnd_error failure;
	int err = host_kind_of(fault->kind)->real->undo(record, &failure);

	real_note_span(fault, clock_ns(CLOCK_MONOTONIC) + SETTLE_NS);
	fault_log_end(host_fault_name(fault->kind), fault->device, fault->port,
		      err ? failure.text : cause);
	if (err)
		return lnd_fail(why, -EIO, "%s; 'lndtrace inject --clear' tries again",
				failure.text);
	if (ftruncate(fd, 0))
		return lnd_fail(why, -EIO, "cannot empty the fault's record: %s", strerror(errno));
	return 0;
}

int real_undo_orphan(const char *device, struct lnd_error *why)
{
	struct real_record *record = calloc(1, sizeof(*record));
	int fd, err = 0;

	if (!record)
		return lnd_fail(why, -ENOMEM, "out of memory");
	fd = lock_record(device, why);
	if (fd >= 0) {
		if (read_record(fd, record))
			err = real_undo(fd, record, "cleared without its watchdog", why);
		close(fd);
	}
	free(record);
	return fd < 0 && fd != -EBUSY ? fd : err;
}

pid_t real_watchdog_of(const char *device)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open_record(device, O_RDONLY, NULL);
	bool locked;

	if (fd < 0)
		return 0;
	locked = !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;
	close(fd);
	return locked && lock.l_pid > 0 ? lock.l_pid : 0;
}

int real_faults_list(struct host_fault **faults, struct lnd_error *why)
{
	int count = 0;
	glob_t records;

	*faults = NULL;
	if (glob(RUN_FOLDER "/fault.*", 0, NULL, &records))
		return 0;
	*faults = calloc(records.gl_pathc, sizeof(**faults));
	for (size_t i = 0; *faults && i < records.gl_pathc; i++)
		count += peek(records.gl_pathv[i] + strlen(RUN_FOLDER "/fault."), *faults + count);
	globfree(&records);
	return *faults ? count : lnd_fail(why, -ENOMEM, "out of memory");
}
