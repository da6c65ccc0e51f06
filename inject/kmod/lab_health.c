// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * For the lab, and never shipped: the part of the stand-in for lnet that lowers health by 100, of
 * its NI 192.0.2.1@o2ib or its peer 2001:db8::2@tcp1. A credit is taken at the same moment.
 *
 *   echo ni|peer|peer-inlined|peer-timeout >/sys/module/lnet/parameters/blame
 */
#include <linux/module.h>

struct blamed_ni {
	u8 before[56];
	u8 nid[20];
	void *data;
	int credits;
	void *queues[4];
	u8 counters[148];
	int health, fatal, priority;
	void *interface, *namespace;
	u8 after[256];
};

struct blamed_peer {
	u8 before[168];
	int credits, unused[5];
	void *net;
	u8 nid[20];
	int references, health;
	u8 after[320];
};

static struct blamed_ni ni = { .nid = { 0, 5, 0, 0, 192, 0, 2, 1 },
			       .credits = 256,
			       .queues = { &ni, &ni, &ni, &ni },
			       .health = 1000,
			       .priority = -1,
			       .interface = &ni,
			       .namespace = &ni };

static struct blamed_peer peer = { .credits = 128,
				   .net = &ni,
				   .nid = { 12, 2, 0, 1, 0x20, 0x01, 0x0d, 0xb8, [19] = 2 },
				   .references = 100,
				   .health = 1000 };

void lnet_handle_local_failure(struct blamed_ni *blamed);
void lnet_handle_remote_failure_locked(struct blamed_peer *blamed);
void lnet_handle_remote_failure(struct blamed_peer *blamed, bool inlined);

__attribute__((noipa)) void lnet_handle_local_failure(struct blamed_ni *blamed)
{
	blamed->credits--;
	blamed->health = max(blamed->health - 100, 0);
}

static void lower(struct blamed_peer *blamed)
{
	blamed->credits--;
	blamed->references--;
	blamed->health = max(blamed->health - 100, 0);
}

__attribute__((noipa)) void lnet_handle_remote_failure_locked(struct blamed_peer *blamed)
{
	lower(blamed);
}

__attribute__((noipa)) void lnet_handle_remote_failure(struct blamed_peer *blamed, bool inlined)
{
	if (inlined)
		lower(blamed);
	else
		lnet_handle_remote_failure_locked(blamed);
}

static int blame(const char *text, const struct kernel_param *parameter)
{
	if (sysfs_streq(text, "ni"))
		lnet_handle_local_failure(&ni);
	else if (sysfs_streq(text, "peer-timeout"))
		lnet_handle_remote_failure_locked(&peer);
	else
		lnet_handle_remote_failure(&peer, sysfs_streq(text, "peer-inlined"));
	return 0;
}

static const struct kernel_param_ops blame_ops = { .set = blame };

module_param_cb(blame, &blame_ops, NULL, 0200);
