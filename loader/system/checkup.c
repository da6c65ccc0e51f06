// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/checkup.h"

#include "loader/system/lnet.h"
#include "loader/system/rdma.h"
#include "loader/system/rights.h"
#include "loader/system/sysfs.h"
#include "model/nid.h"
#include "util/text.h"
#include "util/units.h"

#include <arpa/inet.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

/* A node with default settings and a few peers pins about this much. */
#define ENOUGH_LOCKED_MEMORY (64U << 20)

struct checkup {
	checkup_sink sink;
	void *context;
	const char *check;
	struct rights rights;
};

__attribute__((format(printf, 4, 5))) static void report(const struct checkup *checkup,
							 enum checkup_status status,
							 const char *fix, const char *format, ...)
{
	char detail[512];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	checkup->sink(&(struct checkup_result){ checkup->check, status, detail, fix },
		      checkup->context);
}

void checkup_report_error(const char *check, enum checkup_status status,
			  const struct lnd_error *why, checkup_sink sink, void *context)
{
	struct lnd_error cause = *why;
	char *remedy = strstr(cause.text, "; ");

	if (remedy)
		*remedy = '\0';
	sink(&(struct checkup_result){ check, status, cause.text, remedy ? remedy + 2 : NULL },
	     context);
}

static void report_error(const struct checkup *checkup, enum checkup_status status,
			 const struct lnd_error *why)
{
	checkup_report_error(checkup->check, status, why, checkup->sink, checkup->context);
}

static bool is_loaded(const char *module)
{
	return sysfs_exists("/sys/module/%s", module);
}

static void check_kernel(const struct checkup *checkup)
{
	struct utsname system;

	uname(&system);
	if (checkup->rights.bpf && libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) != 1)
		report(checkup, CHECKUP_PROBLEM,
		       "use Linux 5.8, RHEL 8.4 or later, outside any container that forbids BPF",
		       "%s gives no BPF ring buffer", system.release);
	else if (!sysfs_exists("/sys/bus/event_source/devices/kprobe"))
		report(checkup, CHECKUP_PROBLEM, "use a kernel with CONFIG_KPROBE_EVENTS",
		       "%s has no kprobes", system.release);
	else if (!sysfs_exists("/sys/bus/event_source/devices/uprobe"))
		report(checkup, CHECKUP_NOTE, "use a kernel with CONFIG_UPROBE_EVENTS",
		       "%s has no uprobes, so liblnd's events cannot be traced", system.release);
	else
		report(checkup, CHECKUP_OK, NULL, "%s on %s", system.release, system.machine);
}

static void check_btf(const struct checkup *checkup)
{
	if (sysfs_exists("/sys/kernel/btf/vmlinux"))
		report(checkup, CHECKUP_OK, NULL, "the kernel describes its types");
	else
		report(checkup, CHECKUP_NOTE, "use a kernel with CONFIG_DEBUG_INFO_BTF",
		       "the kernel has no BTF, so every hook is a kprobe");
}

static void check_module_btf(const struct checkup *checkup)
{
	if (!is_loaded("ib_core"))
		return;
	if (sysfs_exists("/sys/kernel/btf/ib_core"))
		report(checkup, CHECKUP_OK, NULL, "ib_core describes its types");
	else
		report(checkup, CHECKUP_NOTE, "for QP numbers, give watch --btf FILE",
		       "ib_core has no BTF, so its hooks are kprobes and QP events lack a number");
}

static void check_rights(const struct checkup *checkup)
{
	struct rights rights = checkup->rights;
	struct lnd_error why;

	rights.lockdown[0] = '\0';
	if (rights_allow_tracing(&rights, &why))
		report_error(checkup, CHECKUP_PROBLEM, &why);
	else if (rights.admin)
		report(checkup, CHECKUP_OK, NULL, "CAP_SYS_ADMIN");
	else
		report(checkup, CHECKUP_OK, NULL,
		       "CAP_BPF and CAP_PERFMON, so every hook is a kprobe");
}

static void check_lockdown(const struct checkup *checkup)
{
	const char *mode = checkup->rights.lockdown;

	if (!strcmp(mode, "confidentiality"))
		report(checkup, CHECKUP_PROBLEM, "boot with lockdown=integrity",
		       "confidentiality, which forbids tracing");
	else if (!strcmp(mode, "integrity"))
		report(checkup, CHECKUP_NOTE, "sign the module with an enrolled key, as DKMS can",
		       "integrity: tracing works, but the injector's module must be signed");
	else
		report(checkup, CHECKUP_OK, NULL, "%s", mode[0] ? mode : "none in sight");
}

static void check_modules(const struct checkup *checkup)
{
	if (!sysfs_exists("/sys/class/infiniband"))
		report(checkup, CHECKUP_PROBLEM,
		       "load the adapter's driver, or 'modprobe rdma_rxe' for a software device",
		       "ib_core is not loaded");
	else if (!sysfs_exists("/sys/class/misc/rdma_cm"))
		report(checkup, CHECKUP_NOTE, "modprobe rdma_ucm",
		       "rdma_ucm is not loaded, which programs need to connect over verbs");
	else
		report(checkup, CHECKUP_OK, NULL,
		       "the RDMA core and connection manager are loaded");
}

static void check_port(const struct checkup *checkup, const struct rdma_port *port)
{
	struct in_addr addr = { htonl(port->addrs[0].ipv4) };
	char text[INET_ADDRSTRLEN] = "no IPv4 address";
	const char *fix = NULL;

	if (port->addr_count)
		inet_ntop(AF_INET, &addr, text, sizeof(text));
	if (!strcmp(port->state, "INIT"))
		fix = "see that the fabric's subnet manager runs (sminfo) and admits this port; a second one could take the fabric over";
	else if (!port->active)
		fix = "if it is meant to be used, check its cable and 'ip link set NETDEV up'";
	else if (!port->addr_count)
		fix = "if it is meant for LNet, give its network interface an address";
	report(checkup, fix ? CHECKUP_NOTE : CHECKUP_OK, fix, "%s:%u is %s, on %s, %s",
	       port->device, port->port, port->state,
	       port->netdev[0] ? port->netdev : "no interface", text);
}

static void check_devices(const struct checkup *checkup)
{
	struct rdma_ports all;
	struct lnd_error why;

	if (rdma_ports_read(&all, &why))
		return report_error(checkup, CHECKUP_PROBLEM, &why);
	if (!all.count)
		report(checkup, CHECKUP_PROBLEM,
		       "load the adapter's driver, or on a test machine 'rdma link add rxe0 type rxe netdev eth0'; drills on sim and ofi need none",
		       "there is no RDMA device");
	for (size_t i = 0; i < all.count; i++)
		check_port(checkup, &all.ports[i]);
	rdma_ports_free(&all);
}

static void check_locked_memory(const struct checkup *checkup)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == RLIM_INFINITY)
		report(checkup, CHECKUP_OK, NULL, "unlimited");
	else if (limit.rlim_cur >= ENOUGH_LOCKED_MEMORY)
		report(checkup, CHECKUP_OK, NULL, "%s", size_str(limit.rlim_cur).text);
	else
		report(checkup, CHECKUP_NOTE,
		       "'ulimit -l unlimited' (systemd: LimitMEMLOCK=infinity)",
		       "%s, which is little for a node on verbs that lacks CAP_IPC_LOCK",
		       size_str(limit.rlim_cur).text);
}

static void check_ni(const struct checkup *checkup, const struct kernel_ni *ni)
{
	struct nid_text nid = nid_str(ni->nid);
	char mark_up[160];

	snprintf(mark_up, sizeof(mark_up), "lnetctl net set --nid %s --health 1000", nid.text);
	if (ni->up && !ni->fatal)
		report(checkup, CHECKUP_OK, NULL, "%s is up", nid.text);
	else if (ni->has_details && !ni->fatal)
		report(checkup, CHECKUP_PROBLEM, mark_up,
		       "%s stays down though its link is back (LU-20093)", nid.text);
	else
		report(checkup, CHECKUP_PROBLEM, "bring its port back up", "%s is down", nid.text);
}

static void check_lnet(const struct checkup *checkup)
{
	struct kernel_nis all;
	struct lnd_error why;

	if (!kernel_lnet_is_loaded())
		return report(checkup, CHECKUP_OK, NULL, "the kernel's LNet is not loaded");
	if (kernel_nis_read(true, &all, &why))
		return report_error(checkup, CHECKUP_NOTE, &why);
	if (!all.count)
		report(checkup, CHECKUP_NOTE, "lnetctl lnet configure --all",
		       "LNet is loaded, but has no network");
	for (size_t i = 0; i < all.count; i++)
		check_ni(checkup, &all.nis[i]);
	kernel_nis_free(&all);
}

static void check_neterror(const struct checkup *checkup)
{
	char classes[512] = "";
	FILE *mask;
	bool read;

	if (!kernel_lnet_is_loaded())
		return;
	mask = kernel_lnet_open("printk");
	read = mask && fgets(classes, sizeof(classes), mask);
	if (mask)
		fclose(mask);
	if (!read)
		report(checkup, CHECKUP_NOTE, "run as root, with debugfs mounted",
		       "cannot tell whether LNet logs network errors");
	else if (strstr(classes, "neterror"))
		report(checkup, CHECKUP_OK, NULL, "LNet logs network errors");
	else
		report(checkup, CHECKUP_NOTE, "lctl set_param printk=+neterror",
		       "off, so dmesg lacks most of LNet's rejects and connection errors");
}

void checkup_run(checkup_sink sink, void *context)
{
	static const struct {
		const char *name;
		void (*run)(const struct checkup *checkup);
	} checks[] = {
		{ "kernel", check_kernel },
		{ "btf", check_btf },
		{ "module-btf", check_module_btf },
		{ "rights", check_rights },
		{ "lockdown", check_lockdown },
		{ "modules", check_modules },
		{ "device", check_devices },
		{ "locked-memory", check_locked_memory },
		{ "lnet", check_lnet },
		{ "neterror", check_neterror },
	};
	struct checkup checkup = { .sink = sink, .context = context };

	rights_read(&checkup.rights);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		checkup.check = checks[i].name;
		checks[i].run(&checkup);
	}
}
