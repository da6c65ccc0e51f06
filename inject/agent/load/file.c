// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Load on a file system: threads that each write a file, sync it, read it back and compare. */
#include "inject/agent/load/folder.h"
#include "inject/agent/load/osts.h"
#include "inject/agent/load/worker.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LUSTRE_MAGIC 0x0bd00bd0
#define BACKOFF_US   100000
#define JOIN_US	     5000
#define MOST_WRITERS 64

struct writer {
	pthread_t thread;
	bool is_running;
	char name[16];
	int fd;
	uint64_t *written, *read;
	_Atomic uint64_t began; /* its round, by CLOCK_MONOTONIC; 0 between rounds */
};

static struct {
	struct folder folder;
	size_t size, count;
	uint64_t interval; /* between one writer's rounds */
	struct writer writers[MOST_WRITERS];
	atomic_bool is_stopping;
	pthread_mutex_t lock;
	struct load_progress quick; /* the rounds that went well, since the last tick */
} files = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* No two words of a run are alike, so stale and misplaced data show too. */
static void fill(uint64_t *words, uint64_t seed)
{
	for (size_t i = 0; i < files.size / sizeof(*words); i++)
		words[i] = seed * 0x9e3779b97f4a7c15ULL + i * 0xbf58476d1ce4e5b9ULL;
}

static int open_file(struct writer *writer)
{
	if (writer->fd < 0)
		writer->fd = openat(files.folder.fd, writer->name,
				    O_RDWR | O_CREAT | O_DIRECT | O_NOFOLLOW | O_CLOEXEC, 0600);
	return writer->fd;
}

static void close_file(struct writer *writer)
{
	close(writer->fd);
	writer->fd = -1;
}

/* Returns the call that failed, or NULL. errno is 0 if it only fell short. */
static const char *write_and_read(struct writer *writer)
{
	if (open_file(writer) < 0)
		return "open";
	errno = 0;
	if (pwrite(writer->fd, writer->written, files.size, 0) != (ssize_t)files.size)
		return "write";
	if (fsync(writer->fd))
		return "sync";
	return pread(writer->fd, writer->read, files.size, 0) != (ssize_t)files.size ? "read" :
										       NULL;
}

static void do_round(struct writer *writer, struct load_progress *round)
{
	const char *failure = write_and_read(writer);
	size_t word = 0;

	if (failure) {
		round->failed = 1;
		round->error = errno;
		lnd_fail(&round->what, 0, "cannot %s %s/%s: %s", failure, files.folder.path,
			 writer->name, errno ? strerror(errno) : "it fell short");
		/* After an eviction, only a new descriptor works. */
		close_file(writer);
	} else if (memcmp(writer->read, writer->written, files.size) != 0) {
		while (writer->read[word] == writer->written[word])
			word++;
		round->corrupt = 1;
		lnd_fail(&round->what, 0, "%s/%s reads back wrong, from byte %zu",
			 files.folder.path, writer->name, word * sizeof(uint64_t));
	} else {
		round->delivered = 1;
		round->bytes = 2 * files.size;
	}
}

/* When the oldest round that is under way began, since the epoch; with none, now. */
static uint64_t oldest_round(void)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), oldest = now;

	for (size_t i = 0; i < files.count; i++) {
		uint64_t began = files.writers[i].began;

		oldest = began ? MIN(oldest, began) : oldest;
	}
	return clock_ns(CLOCK_REALTIME) - (now - oldest);
}

/* A round that failed or was slow is told by itself, since it counts by when it began. */
static void note_round(struct load_progress *round)
{
	round->oldest = oldest_round();
	if (!round->delivered || round->longest > AGENT_TICK_NS)
		return worker_report(round);
	pthread_mutex_lock(&files.lock);
	files.quick.delivered++;
	files.quick.bytes += round->bytes;
	files.quick.began = round->began;
	files.quick.longest = MAX(files.quick.longest, round->longest);
	pthread_mutex_unlock(&files.lock);
}

static void *keep_writing(void *arg)
{
	struct writer *writer = arg;

	while (!files.is_stopping) {
		struct load_progress round = { 0 };
		uint64_t began = clock_ns(CLOCK_MONOTONIC), due = began + files.interval;

		fill(writer->written, began + (writer - files.writers));
		round.began = clock_ns(CLOCK_REALTIME);
		writer->began = began = clock_ns(CLOCK_MONOTONIC);
		do_round(writer, &round);
		round.longest = clock_ns(CLOCK_MONOTONIC) - began;
		/* Else it was given up as lost. */
		if (atomic_exchange(&writer->began, 0))
			note_round(&round);
		if (round.failed)
			usleep(BACKOFF_US);
		for (uint64_t now; !files.is_stopping && (now = clock_ns(CLOCK_MONOTONIC)) < due;)
			usleep(MIN((due - now) / LND_USEC, BACKOFF_US));
	}
	return NULL;
}

static int check_dir(const char *dir, bool needs_lustre, struct lnd_error *why)
{
	struct statfs system;

	if (statfs(dir, &system))
		return lnd_fail(why, -errno,
				"cannot use %s: %m; 'dir' must be a folder that exists", dir);
	if (needs_lustre && system.f_type != LUSTRE_MAGIC)
		return lnd_fail(why, -EINVAL,
				"%s is not on Lustre, so its I/O would show nothing of LNet; "
				"is the file system mounted?",
				dir);
	return 0;
}

static int place_files(struct json_object *job, struct lnd_error *why)
{
	struct osts osts = { 0 };
	struct json_object *item;
	char path[PATH_MAX + 16];
	int err;

	MESSAGE_EACH(item, job, "server")
	if (osts.nid_count < LND_MAX_NIS)
		osts.server[osts.nid_count++] = message_nid(item, "nid");
	if (!osts.nid_count)
		return 0;
	err = osts_find(&osts, files.folder.path, why);
	for (unsigned int file = 0; file < files.folder.file_count && !err; file++) {
		snprintf(path, sizeof(path), "%s/%u", files.folder.path, file + 1);
		err = osts_make_file(&osts, file, path, why);
	}
	return err;
}

static int files_open(struct json_object *job, struct lnd_error *why)
{
	size_t count = MIN(message_number(job, "inflight"), MOST_WRITERS), page = getpagesize();
	const char *dir = message_text(job, "dir");
	int err = check_dir(dir, message_tri(job, "lustre") == TRI_TRUE, why) ?:
			  folder_make(&files.folder, dir, count, why);

	err = err ?: place_files(job, why);
	files.size = message_number(job, "size");
	files.interval = message_number(job, "interval") * count;
	while (!err && files.count < count) {
		struct writer *writer = &files.writers[files.count++];

		snprintf(writer->name, sizeof(writer->name), "%u", (unsigned int)files.count);
		writer->fd = -1;
		writer->written = aligned_alloc(page, roundup(files.size, page));
		writer->read = aligned_alloc(page, roundup(files.size, page));
		if (!writer->written || !writer->read)
			err = lnd_fail(why, -ENOMEM, "out of memory; lower size or inflight");
		else if (open_file(writer) < 0)
			err = lnd_fail(why, -errno, "cannot make a file for direct I/O in %s: %m",
				       dir);
	}
	return err;
}

static int files_go(struct lnd_error *why)
{
	for (struct writer *writer = files.writers; writer < files.writers + files.count;
	     writer++) {
		int err = pthread_create(&writer->thread, NULL, keep_writing, writer);

		if (err)
			return lnd_fail(why, -err, "cannot start a thread: %s", strerror(err));
		writer->is_running = true;
	}
	return 0;
}

static int files_tick(struct lnd_error *why)
{
	struct load_progress quick;

	(void)why;
	pthread_mutex_lock(&files.lock);
	quick = files.quick;
	files.quick = (struct load_progress){ 0 };
	pthread_mutex_unlock(&files.lock);
	quick.oldest = oldest_round();
	if (quick.delivered)
		worker_report(&quick);
	return 0;
}

static void give_up(struct writer *writer)
{
	uint64_t began = atomic_exchange(&writer->began, 0);
	struct load_progress round = { .lost = 1, .longest = clock_ns(CLOCK_MONOTONIC) - began };

	round.began = clock_ns(CLOCK_REALTIME) - round.longest;
	lnd_fail(&round.what, 0, "I/O to %s/%s still hangs after %s", files.folder.path,
		 writer->name, duration_str(round.longest).text);
	if (began)
		worker_report(&round);
}

static int files_finish(struct lnd_error *why)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + WORKER_PATIENCE_NS;
	bool hangs = false;

	files.is_stopping = true;
	for (struct writer *writer = files.writers; writer < files.writers + files.count;
	     writer++) {
		/* A timed join goes by the system's clock, which can step. */
		while ((writer->is_running = pthread_tryjoin_np(writer->thread, NULL)) &&
		       clock_ns(CLOCK_MONOTONIC) < deadline)
			usleep(JOIN_US);
		if (writer->is_running)
			give_up(writer);
		hangs |= writer->is_running;
	}
	files_tick(why);
	for (size_t i = 0; i < files.count && !hangs; i++)
		close_file(&files.writers[i]);
	return hangs ? 0 : folder_remove(&files.folder, why);
}

/* It outwaits I/O that hangs, since only then can the folder go. */
static void files_close(void)
{
	files.is_stopping = true;
	for (struct writer *writer = files.writers; writer < files.writers + files.count;
	     writer++) {
		if (writer->is_running)
			pthread_join(writer->thread, NULL);
		close_file(writer);
		free(writer->written);
		free(writer->read);
	}
	folder_remove(&files.folder, NULL);
}

const struct worker_ops file_worker = {
	.name = "file",
	.open = files_open,
	.go = files_go,
	.tick = files_tick,
	.finish = files_finish,
	.close = files_close,
};
