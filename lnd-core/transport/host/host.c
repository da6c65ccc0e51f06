// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Clocks, the queue of events, and sleeping. */
#include "host.h"

#include "lnd-core/transport/dice.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

/* Descriptors cost a system call to look at: do so each clock tick, or after this many polls. */
#define POLLS_PER_LOOK 256

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * LND_SEC + (uint64_t)now.tv_nsec;
}

uint64_t host_now(struct lnd_transport *tp)
{
	(void)tp;
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t host_wall(struct lnd_transport *tp)
{
	(void)tp;
	return read_clock(CLOCK_REALTIME);
}

uint64_t host_random(struct lnd_transport *tp)
{
	return dice_roll(&((struct host *)tp)->random);
}

void *host_alloc(struct lnd_transport *tp, size_t size)
{
	const size_t page = 4096;
	void *memory;

	(void)tp;
	if (size < page)
		return malloc(size);
	/* Whole pages, since a forked child may lack those that are registered. */
	return posix_memalign(&memory, page, (size + page - 1) / page * page) ? NULL : memory;
}

void host_free(struct lnd_transport *tp, void *memory, size_t size)
{
	(void)tp;
	(void)size;
	free(memory);
}

int host_watch(struct host *host, struct host_source *source, int fd)
{
	struct epoll_event watch = { .events = EPOLLIN, .data.ptr = source };

	*source = (struct host_source){ .fd = fd };
	if (fd < 0 || fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) ||
	    epoll_ctl(host->epoll_fd, EPOLL_CTL_ADD, fd, &watch))
		return -errno;
	return 0;
}

void host_unwatch(struct host *host, struct host_source *source)
{
	epoll_ctl(host->epoll_fd, EPOLL_CTL_DEL, source->fd, NULL);
}

int host_init(struct host *host, const struct lnd_transport_ops *ops,
	      const struct host_hooks *hooks, struct lnd_error *why)
{
	int err = 0;

	host->tp.ops = ops;
	host->hooks = hooks;
	host->alarm = LND_NEVER;
	host->rings_at = LND_NEVER;
	host->waker.fd = -1;
	host->timer.fd = -1;
	host->netlink.fd = -1;
	TAILQ_INIT(&host->rails);
	TAILQ_INIT(&host->ending);
	host->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (host->epoll_fd < 0 || getrandom(&host->random, sizeof(host->random), 0) < 0)
		err = -errno;
	if (!err)
		err = host_watch(host, &host->waker, eventfd(0, EFD_CLOEXEC));
	if (!err)
		err = host_watch(host, &host->timer, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
	if (!err)
		err = host_watch(host, &host->netlink, host_netlink_open());
	if (!err)
		return 0;
	host_release(host);
	return lnd_fail(why, err, "cannot open the transport's descriptors: %s%s", strerror(-err),
			err == -EMFILE ? "; raise 'ulimit -n'" : "");
}

void host_release(struct host *host)
{
	const int fds[] = { host->netlink.fd, host->timer.fd, host->waker.fd, host->epoll_fd };

	for (size_t i = 0; i < COUNT(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(host->slots);
}

void host_attach(struct host *host, struct lnd_tp_event *ev, const void *data, size_t len)
{
	ev->len = data ? MIN(len, sizeof(host->data.bytes)) : 0;
	ev->data = host->data.bytes;
	if (ev->len)
		memcpy(host->data.bytes, data, ev->len);
}

void host_forget(struct host *host, const void *subject)
{
	uint32_t kept = host->head;

	for (uint32_t i = host->head; i < host->tail; i++) {
		if (host->subjects[i] == subject)
			continue;
		host->subjects[kept] = host->subjects[i];
		host->events[kept++] = host->events[i];
	}
	host->tail = kept;
	if (host->head == host->tail)
		host->head = host->tail = 0;
}

static void need_attention(struct host *host)
{
	atomic_store_explicit(&host->attention, true, memory_order_release);
}

/* Returns whether it had rung. */
static bool silence_timer(struct host *host)
{
	uint64_t rings;

	if (likely(!host->timer.ready))
		return false;
	host->timer.ready = false;
	if (read(host->timer.fd, &rings, sizeof(rings)) > 0)
		host->rings_at = LND_NEVER;
	return true;
}

/* Mark the sources that are ready. Returns how many there are besides the timer, or -EINTR. */
static int look(struct host *host, int timeout_ms)
{
	struct epoll_event ready[64];
	int count = epoll_wait(host->epoll_fd, ready, COUNT(ready), timeout_ms);

	if (count < 0)
		return -EINTR;
	for (int i = 0; i < count; i++)
		((struct host_source *)ready[i].data.ptr)->ready = true;
	count -= silence_timer(host);
	if (count || (host->alarm != LND_NEVER && host_now(&host->tp) >= host->alarm))
		need_attention(host);
	host->until_look = POLLS_PER_LOOK;
	host->looked_at = read_clock(CLOCK_MONOTONIC_COARSE);
	return count;
}

static COLD void attend(struct host *host)
{
	atomic_exchange(&host->attention, false);
	if (host->netlink.ready && host_rails_refresh(host))
		host->netlink.ready = false;
	if (!host->hooks->manage(host) || host->netlink.ready)
		need_attention(host);
}

static void refill(struct host *host)
{
	bool quiet;

	if (host->until_look == 0 || host->looked_at != read_clock(CLOCK_MONOTONIC_COARSE))
		look(host, 0);
	else
		host->until_look--;
	quiet = host->hooks->harvest(host);
	if (unlikely(!TAILQ_EMPTY(&host->ending)))
		host_settle(host, quiet);
	if (unlikely(atomic_load_explicit(&host->attention, memory_order_relaxed)))
		attend(host);
}

int host_poll(struct lnd_transport *tp, struct lnd_tp_event *events, int most)
{
	struct host *host = (struct host *)tp;
	uint32_t count;

	if (host->tail == 0)
		refill(host);
	count = MIN(host->tail - host->head, (uint32_t)most);
	memcpy(events, &host->events[host->head], count * sizeof(*events));
	host->head += count;
	if (host->head == host->tail)
		host->head = host->tail = 0;
	return (int)count;
}

/* Returns whether there was a wake-up to take. */
static bool take_wake(struct host *host)
{
	eventfd_t count;

	if (!host->waker.ready)
		return false;
	host->waker.ready = false;
	return eventfd_read(host->waker.fd, &count) == 0;
}

static bool is_idle(struct host *host)
{
	return !take_wake(host) && host->tail == 0 && TAILQ_EMPTY(&host->ending) &&
	       !atomic_load(&host->attention);
}

bool host_arm(struct lnd_transport *tp, uint64_t *deadline)
{
	struct host *host = (struct host *)tp;

	tp->ops->flush(tp);
	if (!is_idle(host) || !host->hooks->arm(host, deadline) || !is_idle(host))
		return false;
	*deadline = MIN(*deadline, host->alarm);
	/* The caller may sleep on our descriptor by itself, and we would not know what woke it. */
	host->until_look = 0;
	return true;
}

int host_fd(struct lnd_transport *tp)
{
	return ((struct host *)tp)->epoll_fd;
}

/*
 * A timeout would start and cancel a kernel timer at every sleep. This one is left
 * running while it is early enough, and so is set about once for each time that it rings.
 */
static void ring_by(struct host *host, uint64_t deadline)
{
	/* Zero would stop it. */
	const struct itimerspec when = { .it_value = { (time_t)(deadline / LND_SEC),
						       (long)(deadline % LND_SEC) ?: 1 } };

	if (deadline >= host->rings_at)
		return;
	host->rings_at = deadline;
	timerfd_settime(host->timer.fd, TFD_TIMER_ABSTIME, &when, NULL);
}

int host_wait(struct lnd_transport *tp, uint64_t deadline)
{
	struct host *host = (struct host *)tp;
	int ready;

	do {
		ring_by(host, deadline);
		ready = look(host, -1);
	} while (ready == 0 && host_now(tp) < deadline);
	take_wake(host);
	return MIN(ready, 0);
}

void host_wake(struct lnd_transport *tp)
{
	int interrupted = errno;

	eventfd_write(((struct host *)tp)->waker.fd, 1);
	errno = interrupted;
}

void host_summon(struct host *host)
{
	need_attention(host);
	host_wake(&host->tp);
}

bool host_is_pin_limit(int err)
{
	struct rlimit limit;

	return (err == -ENOMEM || err == -EPERM) && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	       limit.rlim_cur != RLIM_INFINITY;
}

int host_pin_failed(int err, size_t len, struct lnd_error *why)
{
	size_t kib = (len + 1023) / 1024;
	struct rlimit limit;

	if (!host_is_pin_limit(err) || getrlimit(RLIMIT_MEMLOCK, &limit))
		return lnd_fail(why, err, "cannot register %zu KiB: %s", kib, strerror(-err));
	return lnd_fail(why, -ENOMEM,
			"cannot pin %zu KiB more: the locked-memory limit is %llu KiB; "
			"raise 'ulimit -l' (systemd: LimitMEMLOCK=) or lower peer_credits",
			kib, (unsigned long long)limit.rlim_cur / 1024);
}
