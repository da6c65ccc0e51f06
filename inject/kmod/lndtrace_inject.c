// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Fakes RDMA device events for the consumers on the host, and takes them back. Only the
 * notification is fake: the port goes on working. The undo needs no process to be alive.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "fake_event.h"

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
} kinds[] = {
	[LNDTRACE_PORT_ERR] = { "port-err", IB_EVENT_PORT_ERR, true },
	[LNDTRACE_DEVICE_FATAL] = { "device-fatal", IB_EVENT_DEVICE_FATAL, true },
	[LNDTRACE_FLAP] = { "flap", IB_EVENT_PORT_ERR, true },
	[LNDTRACE_PORT_ACTIVE] = { "port-active", IB_EVENT_PORT_ACTIVE },
	[LNDTRACE_LID_CHANGE] = { "lid-change", IB_EVENT_LID_CHANGE },
	[LNDTRACE_PKEY_CHANGE] = { "pkey-change", IB_EVENT_PKEY_CHANGE },
	[LNDTRACE_SM_CHANGE] = { "sm-change", IB_EVENT_SM_CHANGE },
	[LNDTRACE_CLIENT_REREGISTER] = { "client-reregister", IB_EVENT_CLIENT_REREGISTER },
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
};

static void tick(struct work_struct *work);

static DEFINE_MUTEX(lock); /* over everything */
static LIST_HEAD(devices);
static LIST_HEAD(faults); /* by id */
static unsigned int fault_count;
static u64 last_id;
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

	pr_notice("injected %s on %s port %u for %u ms (fault %llu, pid %d)\n", kind->name,
		  asked->device, asked->port, kind->lasts ? asked->duration_ms : 0, asked->id,
		  task_tgid_nr(current));
}

static void log_end(const struct lndtrace_fault *asked, const char *cause)
{
	pr_notice("ended %s on %s port %u (fault %llu): %s\n", kinds[asked->kind].name,
		  asked->device, asked->port, asked->id, cause);
}

static void forget(struct fault *fault, const char *cause)
{
	log_end(&fault->asked, cause);
	list_del(&fault->link);
	fault_count--;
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
	return !kinds[asked->kind].lasts ||
	       (asked->duration_ms && asked->duration_ms <= LNDTRACE_INJECT_MAX_MS);
}

static int start_lasting(struct ib_device *device, const struct lndtrace_fault *asked)
{
	struct fault *fault;

	if (fault_count == LNDTRACE_INJECT_MAX_FAULTS)
		return -ENOSPC;
	fault = kzalloc(sizeof(*fault), GFP_KERNEL);
	if (!fault)
		return -ENOMEM;
	fault->asked = *asked;
	fault->device = device;
	fault->end_ns = asked->start_ns + (u64)asked->duration_ms * NSEC_PER_MSEC;
	fault->turn_ns = U64_MAX;
	if (asked->kind == LNDTRACE_FLAP)
		fault->turn_ns = asked->start_ns + (u64)asked->period_ms * NSEC_PER_MSEC;
	list_add_tail(&fault->link, &faults);
	fault_count++;
	log_start(asked);
	go_down(fault);
	mod_delayed_work(system_highpri_wq, &ticker, 0);
	return 0;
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

	asked->id = ++last_id;
	asked->start_ns = ktime_get_ns();
	if (kind->lasts)
		return start_lasting(device, asked);
	log_start(asked);
	fake_event(device, kind->event, asked->port, asked->flags);
	log_end(asked, "it was one event");
	return 0;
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
}

module_init(inject_init);
module_exit(inject_exit);
MODULE_DESCRIPTION("Fake RDMA device events that undo themselves");
MODULE_LICENSE("Dual BSD/GPL");
