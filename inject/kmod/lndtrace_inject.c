// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Fakes RDMA device events for the consumers on the host, while the port goes on working, and
 * faults the connections of Lustre's ko2iblnd. The undo needs no process to be alive.
 */
#undef pr_fmt /* MOFED's compatibility header comes before this file */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "fake_event.h"
#include "lnd_probes.h"
#include "lnd_strike.h"

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

/* The kernel rounds a long timer by up to an eighth, so a long wait is made of short ones. */
#define LONGEST_WAIT_NS (50 * NSEC_PER_MSEC)

static const struct kind {
	const char *name;
	enum ib_event_type event;
	bool lasts;
	bool on_lnd;
} kinds[] = {
	[LNDTRACE_PORT_ERR] = { "port-err", IB_EVENT_PORT_ERR, true },
	[LNDTRACE_DEVICE_FATAL] = { "device-fatal", IB_EVENT_DEVICE_FATAL, true },
	[LNDTRACE_FLAP] = { "flap", IB_EVENT_PORT_ERR, true },
	[LNDTRACE_PORT_ACTIVE] = { "port-active", IB_EVENT_PORT_ACTIVE },
	[LNDTRACE_LID_CHANGE] = { "lid-change", IB_EVENT_LID_CHANGE },
	[LNDTRACE_PKEY_CHANGE] = { "pkey-change", IB_EVENT_PKEY_CHANGE },
	[LNDTRACE_SM_CHANGE] = { "sm-change", IB_EVENT_SM_CHANGE },
	[LNDTRACE_CLIENT_REREGISTER] = { "client-reregister", IB_EVENT_CLIENT_REREGISTER },
	[LNDTRACE_QP_ERROR] = { "qp-error", .on_lnd = true },
	[LNDTRACE_DISCONNECT] = { "disconnect", .on_lnd = true },
	[LNDTRACE_REJECT] = { "reject", .lasts = true, .on_lnd = true },
	[LNDTRACE_HOLD_COMPLETIONS] = { "hold-completions", .lasts = true, .on_lnd = true },
};

/* Known as a client and not by reference, so that a fault never holds up a device's removal. */
struct known_device {
	struct list_head link;
	struct ib_device *device;
};

struct fault {
	struct list_head link;
	struct lndtrace_fault asked;
	struct ib_device *device;
	bool down; /* a flap is not, half of the time */
	u64 turn_ns;
	u64 end_ns;
	struct aim aim; /* of one on ko2iblnd */
};

static void tick(struct work_struct *work);

static DEFINE_MUTEX(lock); /* over everything */
static LIST_HEAD(devices);
static LIST_HEAD(faults); /* by id */
static unsigned int fault_count;
static u64 last_id;
static struct lndtrace_fault ended[LNDTRACE_INJECT_MAX_FAULTS]; /* a ring */
static unsigned int ended_count;
static DECLARE_DELAYED_WORK(ticker, tick);
static struct ib_client client;

static bool truly_active(struct ib_device *device, u32 port)
{
	struct ib_port_attr attr;

	return !ib_query_port(device, port, &attr) && attr.state == IB_PORT_ACTIVE;
}

static bool covers(const struct fault *fault, const struct ib_device *device, u32 port)
{
	return fault->device == device && (!fault->asked.port || fault->asked.port == port);
}

static bool held_down(const struct ib_device *device, u32 port)
{
	const struct fault *fault;

	list_for_each_entry(fault, &faults, link)
		if (fault->down && covers(fault, device, port))
			return true;
	return false;
}

static void go_down(struct fault *fault)
{
	fault->down = true;
	fake_event(fault->device, kinds[fault->asked.kind].event, fault->asked.port,
		   fault->asked.flags);
}

static void come_up(struct fault *fault)
{
	struct ib_device *device = fault->device;
	u32 port;

	fault->down = false;
	for (port = rdma_start_port(device); port <= rdma_end_port(device); port++)
		if (covers(fault, device, port) && !held_down(device, port) &&
		    truly_active(device, port))
			fake_event(device, IB_EVENT_PORT_ACTIVE, port, fault->asked.flags);
}

/* A running tracer reads these two messages, so their wording is an interface. */
static void log_start(const struct lndtrace_fault *asked)
{
	const struct kind *kind = &kinds[asked->kind];
	__be32 address = cpu_to_be32((u32)asked->peer);
	char peer[32] = "";

	if (asked->peer)
		snprintf(peer, sizeof(peer), ", peer %pI4", &address);
	pr_notice("injected %s on %s port %u for %u ms (fault %llu, pid %d%s)\n", kind->name,
		  asked->device, asked->port, kind->lasts ? asked->duration_ms : 0, asked->id,
		  task_tgid_nr(current), peer);
}

static void log_end(const struct lndtrace_fault *asked, const char *cause)
{
	char hits[32] = "";

	if (kinds[asked->kind].on_lnd)
		snprintf(hits, sizeof(hits), ", hits %llu", asked->hits);
	pr_notice("ended %s on %s port %u (fault %llu%s): %s\n", kinds[asked->kind].name,
		  asked->device, asked->port, asked->id, hits, cause);
}

/* Have the probes that the active faults need, and @coming unless that is NULL. */
static int update_probes(const struct lndtrace_fault *coming)
{
	bool on_events = coming, on_rejects = coming && is_relabelled(coming->reason);
	const struct fault *fault;

	list_for_each_entry(fault, &faults, link) {
		on_events |= kinds[fault->asked.kind].on_lnd;
		on_rejects |= is_relabelled(fault->asked.reason);
	}
	return set_probes(on_events, on_rejects);
}

static void forget(struct fault *fault, const char *cause)
{
	bool on_lnd = kinds[fault->asked.kind].on_lnd;

	if (on_lnd) {
		release_held(&fault->aim);
		fault->asked.hits = fault->aim.hits;
		ended[ended_count++ % ARRAY_SIZE(ended)] = fault->asked;
	}
	log_end(&fault->asked, cause);
	list_del(&fault->link);
	fault_count--;
	if (on_lnd)
		update_probes(NULL);
	kfree(fault);
}

static void undo(struct fault *fault, const char *cause)
{
	if (fault->down)
		come_up(fault);
	forget(fault, cause);
}

static void tick(struct work_struct *work)
{
	struct fault *fault, *following;
	u64 now, next;

	mutex_lock(&lock);
	release_held(NULL);
	now = ktime_get_ns();
	next = now + LONGEST_WAIT_NS;
	list_for_each_entry_safe(fault, following, &faults, link) {
		if (now >= fault->end_ns) {
			undo(fault, "its time is up");
			continue;
		}
		if (now >= fault->turn_ns) {
			if (fault->down)
				come_up(fault);
			else
				go_down(fault);
			fault->turn_ns += (u64)fault->asked.period_ms * NSEC_PER_MSEC;
		}
		next = min3(next, fault->turn_ns, fault->end_ns);
	}
	if (fault_count)
		mod_delayed_work(system_highpri_wq, &ticker,
				 nsecs_to_jiffies(max(next, now) - now) + 1);
	mutex_unlock(&lock);
}

static struct ib_device *device_named(const char *name)
{
	const struct known_device *known;

	list_for_each_entry(known, &devices, link)
		if (!strcmp(known->device->name, name))
			return known->device;
	return NULL;
}

static bool makes_sense(const struct lndtrace_fault *asked)
{
	if (!asked->kind || asked->kind >= ARRAY_SIZE(kinds) ||
	    asked->flags & ~(u64)LNDTRACE_REACH_IPOIB ||
	    !memchr(asked->device, '\0', sizeof(asked->device)))
		return false;
	if (asked->kind == LNDTRACE_DEVICE_FATAL && asked->port)
		return false;
	if (asked->kind == LNDTRACE_FLAP && asked->period_ms < LNDTRACE_INJECT_MIN_PERIOD_MS)
		return false;
	if (asked->kind == LNDTRACE_REJECT ? !lndtrace_can_reject(asked->reason) : asked->reason)
		return false;
	if (asked->connection_count > LNDTRACE_INJECT_MAX_CONNECTIONS ||
	    (!kinds[asked->kind].on_lnd && (asked->peer || asked->connection_count)) ||
	    (asked->peer && !(u32)asked->peer))
		return false;
	return !kinds[asked->kind].lasts ||
	       (asked->duration_ms && asked->duration_ms <= LNDTRACE_INJECT_MAX_MS);
}

static struct aim aim_of(struct ib_device *device, const struct lndtrace_fault *asked)
{
	return (struct aim){ .place = { device, asked->port, cpu_to_be32((u32)asked->peer) },
			     .reason = asked->reason };
}

/* It has taken no hold yet. Returns NULL if there is no memory. */
static struct fault *add_fault(struct ib_device *device, const struct lndtrace_fault *asked)
{
	struct fault *fault = kzalloc(sizeof(*fault), GFP_KERNEL);

	if (!fault)
		return NULL;
	fault->asked = *asked;
	fault->device = device;
	fault->end_ns = asked->start_ns + (u64)asked->duration_ms * NSEC_PER_MSEC;
	fault->turn_ns = U64_MAX;
	if (asked->kind == LNDTRACE_FLAP)
		fault->turn_ns = asked->start_ns + (u64)asked->period_ms * NSEC_PER_MSEC;
	list_add_tail(&fault->link, &faults);
	fault_count++;
	log_start(asked);
	mod_delayed_work(system_highpri_wq, &ticker, 0);
	return fault;
}

static int start_faked(struct ib_device *device, const struct lndtrace_fault *asked)
{
	struct fault *fault;

	if (!kinds[asked->kind].lasts) {
		log_start(asked);
		fake_event(device, kinds[asked->kind].event, asked->port, asked->flags);
		log_end(asked, "it was one event");
		return 0;
	}
	fault = add_fault(device, asked);
	if (!fault)
		return -ENOMEM;
	go_down(fault);
	return 0;
}

static int arm(struct ib_device *device, struct lndtrace_fault *asked, struct strike *strike)
{
	int err = update_probes(asked);
	struct fault *fault;

	/* Placing a probe can take as long as a short fault. */
	asked->start_ns = ktime_get_ns();
	fault = err ? NULL : add_fault(device, asked);
	if (!fault) {
		update_probes(NULL);
		return err ?: -ENOMEM;
	}
	fault->aim = aim_of(device, asked);
	strike->aim = &fault->aim;
	add_aim(&fault->aim);
	hold_connections(strike);
	return 0;
}

/* A server's connections take seconds, so the lock is let go: other faults must end on time. */
static int strike_once(struct ib_device *device, struct lndtrace_fault *asked,
		       struct strike *strike)
{
	struct aim aim = aim_of(device, asked);

	if (!ib_device_try_get(device))
		return -ENODEV;
	strike->aim = &aim;
	log_start(asked);
	mutex_unlock(&lock);
	if (asked->kind == LNDTRACE_QP_ERROR)
		asked->hits = fail_connections(strike, true);
	else
		asked->hits = close_connections(strike);
	ib_device_put(device);
	mutex_lock(&lock);
	log_end(asked, "it was one event");
	return 0;
}

static int start_on_lnd(struct ib_device *device, struct lndtrace_fault *asked)
{
	struct strike strike = { .count = asked->connection_count };
	int err;

	strike.connections = vmemdup_user(u64_to_user_ptr(asked->connections),
					  strike.count * sizeof(*strike.connections));
	if (IS_ERR(strike.connections))
		return PTR_ERR(strike.connections);
	asked->connections = 0;
	asked->hits = 0;
	if (kinds[asked->kind].lasts)
		err = arm(device, asked, &strike);
	else
		err = strike_once(device, asked, &strike);
	kvfree(strike.connections);
	return err;
}

static int start(struct lndtrace_fault *asked)
{
	const struct kind *kind;
	struct ib_device *device;

	if (!makes_sense(asked))
		return -EINVAL;
	kind = &kinds[asked->kind];
	device = device_named(asked->device);
	if (!device)
		return -ENODEV;
	if (asked->kind != LNDTRACE_DEVICE_FATAL &&
	    (!asked->port || !rdma_is_port_valid(device, asked->port)))
		return -ENXIO;
	/* Nothing would ever take that back. */
	if (asked->kind == LNDTRACE_PORT_ACTIVE && !truly_active(device, asked->port))
		return -ENETDOWN;
	if (kind->lasts && fault_count == LNDTRACE_INJECT_MAX_FAULTS)
		return -ENOSPC;

	asked->id = ++last_id;
	asked->start_ns = ktime_get_ns();
	return kind->on_lnd ? start_on_lnd(device, asked) : start_faked(device, asked);
}

static struct fault *first_from(u64 id)
{
	struct fault *fault;

	list_for_each_entry(fault, &faults, link)
		if (fault->asked.id >= id)
			return fault;
	return NULL;
}

static int tell_next(struct lndtrace_fault *asked)
{
	const struct fault *fault = first_from(asked->id);

	if (!fault)
		return -ENOENT;
	*asked = fault->asked;
	return 0;
}

static int tell_ended(struct lndtrace_fault *asked)
{
	const struct lndtrace_fault *one;

	for (one = ended; one < ended + ARRAY_SIZE(ended); one++) {
		if (one->id && one->id == asked->id) {
			*asked = *one;
			return 0;
		}
	}
	return -ENOENT;
}

static int end(const struct lndtrace_fault *asked)
{
	struct fault *fault = first_from(asked->id);

	if (!fault || fault->asked.id != asked->id)
		return -ENOENT;
	undo(fault, "cleared");
	return 0;
}

static int tell_handlers(struct lndtrace_handlers *asked)
{
	struct ib_device *device;

	if (!memchr(asked->device, '\0', sizeof(asked->device)))
		return -EINVAL;
	device = device_named(asked->device);
	return device ? list_handlers(device, asked) : -ENODEV;
}

static int obey(unsigned int command, void *asked)
{
	switch (command) {
	case LNDTRACE_INJECT_START:
		return start(asked);
	case LNDTRACE_INJECT_NEXT:
		return tell_next(asked);
	case LNDTRACE_INJECT_END:
		return end(asked);
	case LNDTRACE_INJECT_HANDLERS:
		return tell_handlers(asked);
	case LNDTRACE_INJECT_ENDED:
		return tell_ended(asked);
	default:
		return -ENOTTY;
	}
}

static long control(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	void *asked;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	asked = memdup_user(user, _IOC_SIZE(command));
	if (IS_ERR(asked))
		return PTR_ERR(asked);
	mutex_lock(&lock);
	err = obey(command, asked);
	mutex_unlock(&lock);
	if (!err && copy_to_user(user, asked, _IOC_SIZE(command)))
		err = -EFAULT;
	kfree(asked);
	return err;
}

static int device_added(struct ib_device *device)
{
	struct known_device *known = kzalloc(sizeof(*known), GFP_KERNEL);

	if (!known)
		return -ENOMEM;
	known->device = device;
	ib_set_client_data(device, &client, known);
	mutex_lock(&lock);
	list_add(&known->link, &devices);
	mutex_unlock(&lock);
	return 0;
}

static void device_removed(struct ib_device *device, void *data)
{
	struct known_device *known = data;
	struct fault *fault, *following;

	mutex_lock(&lock);
	list_for_each_entry_safe(fault, following, &faults, link)
		if (fault->device == device)
			forget(fault, "the device is gone");
	list_del(&known->link);
	mutex_unlock(&lock);
	kfree(known);
}

static struct ib_client client = {
	.name = LNDTRACE_INJECT_NAME,
	.add = device_added,
	.remove = device_removed,
};

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = control,
};

static struct miscdevice control_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = LNDTRACE_INJECT_NAME,
	.fops = &operations,
	.mode = 0600,
};

static int __init inject_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	err = misc_register(&control_device);
	if (err)
		ib_unregister_client(&client);
	return err;
}

static void __exit inject_exit(void)
{
	struct fault *fault, *following;

	misc_deregister(&control_device);
	mutex_lock(&lock);
	list_for_each_entry_safe(fault, following, &faults, link)
		undo(fault, "the module is unloading");
	mutex_unlock(&lock);
	cancel_delayed_work_sync(&ticker);
	ib_unregister_client(&client);
	/* An interrupt may still be in withhold(). */
	synchronize_rcu();
}

module_init(inject_init);
module_exit(inject_exit);
MODULE_DESCRIPTION("RDMA faults that undo themselves");
MODULE_LICENSE("Dual BSD/GPL");
