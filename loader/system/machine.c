// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/machine.h"

#include "loader/system/lnet.h"
#include "loader/system/rights.h"
#include "loader/system/sysfs.h"

#include <bpf/libbpf.h>
#include <string.h>
#include <sys/resource.h>

static void read_rights(struct machine *out)
{
	struct rlimit limit = { 0 };
	struct rights rights;

	rights_read(&rights);
	out->admin = rights.admin;
	if (rights.bpf)
		out->ring_buffer =
			tri_of(libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) == 1);
	snprintf(out->lockdown, sizeof(out->lockdown), "%s", rights.lockdown);
	rights.lockdown[0] = '\0';
	rights_allow_tracing(&rights, &out->rights_error);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	out->locked_memory = limit.rlim_cur;
}

static void read_lnet(struct machine *out)
{
	FILE *mask = kernel_lnet_open("printk");
	struct lnd_error why;
	char classes[512];

	if (mask && fgets(classes, sizeof(classes), mask))
		out->logs_neterror = tri_of(strstr(classes, "neterror"));
	if (mask)
		fclose(mask);
	if (kernel_snapshot_read(&out->snapshot, &why) ||
	    snapshot_check_whole(&out->snapshot, &why))
		*(out->snapshot.has_ports ? &out->lnet_error : &out->ports_error) = why;
}

void machine_read(struct machine *out)
{
	*out = (struct machine){
		.kprobes = sysfs_exists("/sys/bus/event_source/devices/kprobe"),
		.uprobes = sysfs_exists("/sys/bus/event_source/devices/uprobe"),
		.kernel_btf = sysfs_exists("/sys/kernel/btf/vmlinux"),
		.ib_core = sysfs_exists("/sys/module/ib_core"),
		.ib_core_btf = sysfs_exists("/sys/kernel/btf/ib_core"),
		.rdma_core = sysfs_exists("/sys/class/infiniband"),
		.rdma_cm = sysfs_exists("/sys/class/misc/rdma_cm"),
		.lnet_loaded = kernel_lnet_is_loaded(),
	};
	uname(&out->system);
	read_rights(out);
	read_lnet(out);
}
