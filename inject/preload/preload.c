// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Fakes device events inside one unmodified verbs program.
 *
 * A context's async_fd becomes an epoll descriptor over the real one and a timer, so it is
 * readable when either kind of event is due. Real events stay in the kernel until the program
 * asks: one that was read ahead would count as delivered, and destroying its queue pair would
 * wait for an acknowledgement for ever.
 */
#include "inject/preload/plan.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/mlx5dv.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#undef ibv_query_port

#define PHYS_STATE_POLLING 2

/* An open context of the planned device. */
struct shim {
	struct shim *next;
	struct ibv_context *context;
	pthread_mutex_t reading; /* while async_fd is the real one again */
	int real_fd;
	int merged_fd;
	int timer_fd;
	uint32_t ports;
	uint64_t next_step;
	int (*query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);
};

static struct {
	__typeof__(ibv_open_device) *open_device;
	__typeof__(ibv_close_device) *close_device;
	__typeof__(ibv_get_async_event) *get_async_event;
	__typeof__(ibv_query_device) *query_device;
	__typeof__(ibv_query_port) *query_port;
} real;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over the list, and shims' steps */
static struct shim *shims;
static struct plan plan;
static uint64_t origin_ns;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * LND_SEC + now.tv_nsec;
}

static void read_plan(void)
{
	uint64_t *const numbers[] = { &plan.port, &plan.event, &plan.after_ns, &plan.duration_ns,
				      &plan.period_ns };
	char *text = getenv(PLAN_VARIABLE);
	int used = 0;

	if (!text || sscanf(text, "%63s %15s%n", plan.device, plan.listener, &used) != 2) {
		plan.device[0] = '\0';
		return;
	}
	text += used;
	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
		*numbers[i] = strtoull(text, &text, 10);
}

static void set_up(void)
{
	/* Not RTLD_NEXT, which misses a libibverbs that came in with a plug-in. */
	void *verbs = dlopen("libibverbs.so.1", RTLD_LAZY);

	if (!verbs) {
		fprintf(stderr, "lndtrace's preload: %s\n", dlerror());
		abort();
	}
	real.open_device = dlvsym(verbs, "ibv_open_device", "IBVERBS_1.1");
	real.close_device = dlvsym(verbs, "ibv_close_device", "IBVERBS_1.1");
	real.get_async_event = dlvsym(verbs, "ibv_get_async_event", "IBVERBS_1.1");
	real.query_device = dlvsym(verbs, "ibv_query_device", "IBVERBS_1.1");
	real.query_port = dlvsym(verbs, "ibv_query_port", "IBVERBS_1.1");
	read_plan();
}

/* It lasts until the context is closed, which no other call may overlap. */
static struct shim *shim_of(const struct ibv_context *context)
{
	struct shim *shim;

	pthread_once(&once, set_up);
	pthread_mutex_lock(&lock);
	for (shim = shims; shim && shim->context != context; shim = shim->next)
		;
	pthread_mutex_unlock(&lock);
	return shim;
}

static void tell_listener(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	size_t len = strlen(plan.listener);

	if (fd < 0)
		return;
	memcpy(address.sun_path + 1, plan.listener, len);
	sendto(fd, &origin_ns, sizeof(origin_ns), MSG_DONTWAIT | MSG_NOSIGNAL,
	       (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + len);
	close(fd);
}

static struct step next_step(const struct shim *shim)
{
	return plan_step(&plan, shim->ports, shim->next_step);
}

/* This also makes the timer unreadable, until that step is due. */
static void arm(const struct shim *shim)
{
	uint64_t time_ns = next_step(shim).time_ns;
	struct itimerspec when = { 0 };

	if (time_ns != LND_NEVER) {
		when.it_value.tv_sec = (origin_ns + time_ns) / LND_SEC;
		when.it_value.tv_nsec = (origin_ns + time_ns) % LND_SEC;
	}
	timerfd_settime(shim->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static int fake_port_state(int err, uint8_t port, struct ibv_port_attr *attr)
{
	if (!err && plan_holds_down(&plan, port, now_ns() - origin_ns)) {
		attr->state = IBV_PORT_DOWN;
		attr->phys_state = PHYS_STATE_POLLING;
	}
	return err;
}

/* ibv_query_port() is inline, and calls this through the context. */
static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		      size_t size)
{
	return fake_port_state(shim_of(context)->query_port(context, port, attr, size), port, attr);
}

/* What programs that were built before it became inline call. */
int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	const struct shim *shim = shim_of(context);
	int err = real.query_port(context, port_num, port_attr);

	return shim ? fake_port_state(err, port_num, (struct ibv_port_attr *)port_attr) : err;
}

static int merge(int one, int other)
{
	struct epoll_event readable = { .events = EPOLLIN };
	int fd = epoll_create1(EPOLL_CLOEXEC);

	if (fd < 0 || (!epoll_ctl(fd, EPOLL_CTL_ADD, one, &readable) &&
		       !epoll_ctl(fd, EPOLL_CTL_ADD, other, &readable)))
		return fd;
	close(fd);
	return -1;
}

static void enlist(struct shim *shim)
{
	uint64_t opened_ns = now_ns();

	pthread_mutex_lock(&lock);
	if (!origin_ns) {
		origin_ns = opened_ns;
		tell_listener();
	}
	/* As with real events, a context does not get those from before it was opened. */
	while (opened_ns > origin_ns && next_step(shim).time_ns < opened_ns - origin_ns)
		shim->next_step++;
	arm(shim);
	shim->next = shims;
	shims = shim;
	pthread_mutex_unlock(&lock);
}

static bool wrap(struct ibv_context *context)
{
	struct verbs_context *extended = verbs_get_ctx_op(context, query_port);
	struct ibv_device_attr attr;
	struct shim *shim;
	int merged;

	if (real.query_device(context, &attr))
		return false;
	shim = calloc(1, sizeof(*shim));
	if (!shim)
		return false;
	shim->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	merged = merge(context->async_fd, shim->timer_fd);
	if (merged < 0) {
		close(shim->timer_fd);
		free(shim);
		return false;
	}
	pthread_mutex_init(&shim->reading, NULL);
	shim->context = context;
	shim->merged_fd = merged;
	shim->ports = attr.phys_port_cnt;
	shim->real_fd = context->async_fd;
	fcntl(shim->real_fd, F_SETFL, O_NONBLOCK);
	context->async_fd = merged;
	if (extended) {
		shim->query_port = extended->query_port;
		extended->query_port = query_port;
	}
	enlist(shim);
	return true;
}

/* Takes what a call that opens a device returned. */
static struct ibv_context *adopt(struct ibv_context *context)
{
	int err;

	if (!context || strcmp(context->device->name, plan.device) != 0 || wrap(context))
		return context;
	err = errno;
	real.close_device(context);
	errno = err;
	return NULL;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	pthread_once(&once, set_up);
	return adopt(real.open_device(device));
}

/* How UCX, and so most of MPI, opens a ConnectX. It does not pass through ibv_open_device(). */
struct ibv_context *mlx5dv_open_device(struct ibv_device *device, struct mlx5dv_context_attr *attr)
{
	void *mlx5 = dlopen("libmlx5.so.1", RTLD_LAZY);
	__typeof__(mlx5dv_open_device) *open_device =
		mlx5 ? dlsym(mlx5, "mlx5dv_open_device") : NULL;

	if (!open_device) {
		errno = EOPNOTSUPP;
		return NULL;
	}
	pthread_once(&once, set_up);
	return adopt(open_device(device, attr));
}

int ibv_close_device(struct ibv_context *context)
{
	struct shim *shim = shim_of(context), **link = &shims;

	if (!shim)
		return real.close_device(context);
	pthread_mutex_lock(&lock);
	while (*link != shim)
		link = &(*link)->next;
	*link = shim->next;
	pthread_mutex_unlock(&lock);
	if (shim->query_port)
		verbs_get_ctx(context)->query_port = shim->query_port;
	close(shim->merged_fd);
	close(shim->timer_fd);
	context->async_fd = shim->real_fd;
	free(shim);
	return real.close_device(context);
}

static bool truly_active(struct ibv_context *context, uint8_t port)
{
	struct ibv_port_attr attr = { 0 };

	return !real.query_port(context, port, (struct _compat_ibv_port_attr *)&attr) &&
	       attr.state == IBV_PORT_ACTIVE;
}

static bool take_fake(struct shim *shim, struct ibv_async_event *event)
{
	struct step step;
	bool due;

	do {
		pthread_mutex_lock(&lock);
		step = next_step(shim);
		due = step.time_ns <= now_ns() - origin_ns;
		if (due) {
			shim->next_step++;
			arm(shim);
		}
		pthread_mutex_unlock(&lock);
	} while (due && step.event == IBV_EVENT_PORT_ACTIVE &&
		 !truly_active(shim->context, step.port));
	if (due)
		*event = (struct ibv_async_event){ .element.port_num = step.port,
						   .event_type = step.event };
	return due;
}

/*
 * Only the library can pass a real event to the provider, which may have to flush a queue for it.
 * It reads async_fd, so that is the kernel's again for the call, which is made only for an event.
 */
static int take_real(struct shim *shim, struct ibv_async_event *event)
{
	struct pollfd kernel = { .fd = shim->real_fd, .events = POLLIN };
	int cancellable, err;

	if (poll(&kernel, 1, 0) <= 0) {
		errno = EAGAIN;
		return -1;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
	pthread_mutex_lock(&shim->reading);
	shim->context->async_fd = shim->real_fd;
	err = real.get_async_event(shim->context, event);
	shim->context->async_fd = shim->merged_fd;
	pthread_mutex_unlock(&shim->reading);
	pthread_setcancelstate(cancellable, NULL);
	return err;
}

/* Whether a signal could have interrupted a read(). It always interrupts a poll(). */
static bool signals_interrupt(void)
{
	struct sigaction action;

	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL &&
		    action.sa_handler != SIG_IGN && !(action.sa_flags & SA_RESTART))
			return true;
	return false;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct shim *shim = shim_of(context);
	struct pollfd either = { .fd = shim ? shim->merged_fd : -1, .events = POLLIN };

	if (!shim)
		return real.get_async_event(context, event);
	while (!take_fake(shim, event)) {
		if (!take_real(shim, event))
			return 0;
		if (errno != EAGAIN || fcntl(either.fd, F_GETFL) & O_NONBLOCK)
			return -1;
		if (poll(&either, 1, -1) < 0 && signals_interrupt()) {
			errno = EINTR;
			return -1;
		}
	}
	return 0;
}

static bool is_event_fd(const struct ib_uverbs_ioctl_hdr *command, uint16_t attr)
{
	static const uint16_t uses[][3] = {
		{ UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, UVERBS_ATTR_CREATE_CQ_EVENT_FD },
		{ UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, UVERBS_ATTR_CREATE_QP_EVENT_FD },
		{ UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, UVERBS_ATTR_CREATE_SRQ_EVENT_FD },
		{ UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, UVERBS_ATTR_CREATE_WQ_EVENT_FD },
	};

	for (size_t i = 0; i < sizeof(uses) / sizeof(uses[0]); i++)
		if (command->object_id == uses[i][0] && command->method_id == uses[i][1] &&
		    attr == uses[i][2])
			return true;
	return false;
}

/* The library hands async_fd to the kernel with each new queue, which must get the real one. */
static void restore_event_fd(struct ib_uverbs_ioctl_hdr *command)
{
	for (size_t i = 0; i < command->num_attrs; i++) {
		struct ib_uverbs_attr *attr = &command->attrs[i];

		if (!is_event_fd(command, attr->attr_id))
			continue;
		pthread_mutex_lock(&lock);
		for (const struct shim *shim = shims; shim; shim = shim->next)
			if (attr->data_s64 == shim->merged_fd)
				attr->data_s64 = shim->real_fd;
		pthread_mutex_unlock(&lock);
	}
}

int ioctl(int fd, unsigned long request, ...)
{
	static __typeof__(ioctl) *found;
	__typeof__(ioctl) *real_ioctl = __atomic_load_n(&found, __ATOMIC_RELAXED);
	void *argument;
	va_list args;

	if (!real_ioctl) {
		real_ioctl = dlsym(RTLD_NEXT, "ioctl");
		__atomic_store_n(&found, real_ioctl, __ATOMIC_RELAXED);
	}
	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (request == RDMA_VERBS_IOCTL && argument)
		restore_event_fd(argument);
	return real_ioctl(fd, request, argument);
}
