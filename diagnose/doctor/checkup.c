// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/doctor/checkup.h"

#include "util/text.h"
#include "util/units.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A node with default settings and a few peers pins about this much. */
#define ENOUGH_LOCKED_MEMORY (64U << 20)

struct checkup {
	checkup_sink sink;
	void *context;
	const char *check;
	const struct machine *machine;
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

static void check_kernel(const struct checkup *checkup)
{
	const struct utsname *system = &checkup->machine->system;

	if (checkup->machine->ring_buffer == TRI_FALSE)
		report(checkup, CHECKUP_PROBLEM,
		       "use Linux 5.8, RHEL 8.4 or later, outside any container that forbids BPF",
		       "%s gives no BPF ring buffer", system->release);
	else if (!checkup->machine->kprobes)
		report(checkup, CHECKUP_PROBLEM, "use a kernel with CONFIG_KPROBE_EVENTS",
		       "%s has no kprobes", system->release);
	else if (!checkup->machine->uprobes)
		report(checkup, CHECKUP_NOTE, "use a kernel with CONFIG_UPROBE_EVENTS",
		       "%s has no uprobes, so liblnd's events cannot be traced", system->release);
	else
		report(checkup, CHECKUP_OK, NULL, "%s on %s", system->release, system->machine);
}

static void check_btf(const struct checkup *checkup)
{
	if (checkup->machine->kernel_btf)
		report(checkup, CHECKUP_OK, NULL, "the kernel describes its types");
	else
		report(checkup, CHECKUP_NOTE, "use a kernel with CONFIG_DEBUG_INFO_BTF",
		       "the kernel has no BTF, so every hook is a kprobe");
}

static void check_module_btf(const struct checkup *checkup)
{
	if (!checkup->machine->ib_core)
		return;
	if (checkup->machine->ib_core_btf)
		report(checkup, CHECKUP_OK, NULL, "ib_core describes its types");
	else
		report(checkup, CHECKUP_NOTE, "for QP numbers, give watch --btf FILE",
		       "ib_core has no BTF, so its hooks are kprobes and QP events lack a number");
}

static void check_rights(const struct checkup *checkup)
{
	if (checkup->machine->rights_error.text[0])
		report_error(checkup, CHECKUP_PROBLEM, &checkup->machine->rights_error);
	else if (checkup->machine->admin)
		report(checkup, CHECKUP_OK, NULL, "CAP_SYS_ADMIN");
	else
		report(checkup, CHECKUP_OK, NULL,
		       "CAP_BPF and CAP_PERFMON, so every hook is a kprobe");
}

static void check_lockdown(const struct checkup *checkup)
{
	const char *mode = checkup->machine->lockdown;

	if (!strcmp(mode, "confidentiality"))
		report(checkup, CHECKUP_PROBLEM, "boot with lockdown=integrity",
		       "confidentiality, which forbids tracing");
	else if (!strcmp(mode, "integrity"))
		report(checkup, CHECKUP_NOTE, "sign the module with an enrolled key, as DKMS can",
		       "integrity: tracing works, but the injector's module must be signed");
	else
		report(checkup, CHECKUP_OK, NULL, "%s", mode[0] ? mode : "none in sight");
}

/* A node whose LNet runs without ko2iblnd is whole without RDMA. */
static enum checkup_status status_without_rdma(const struct machine *machine)
{
	for (size_t i = 0; i < machine->snapshot.ni_count; i++)
		if (nid_is_o2ib(machine->snapshot.nis[i].nid))
			return CHECKUP_PROBLEM;
	return machine->snapshot.ni_count ? CHECKUP_NOTE : CHECKUP_PROBLEM;
}

static void check_modules(const struct checkup *checkup)
{
	if (!checkup->machine->rdma_core)
		report(checkup, status_without_rdma(checkup->machine),
		       "load the adapter's driver, or 'modprobe rdma_rxe' for a software device",
		       "ib_core is not loaded");
	else if (!checkup->machine->rdma_cm)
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
	const struct rdma_ports all = checkup->machine->snapshot.ports;

	if (checkup->machine->ports_error.text[0])
		return report_error(checkup, CHECKUP_PROBLEM, &checkup->machine->ports_error);
	if (!all.count)
		report(checkup, status_without_rdma(checkup->machine),
		       "load the adapter's driver, or on a test machine 'rdma link add rxe0 type rxe netdev eth0'; drills on sim and ofi need none",
		       "there is no RDMA device");
	for (size_t i = 0; i < all.count; i++)
		check_port(checkup, &all.ports[i]);
}

static void check_locked_memory(const struct checkup *checkup)
{
	uint64_t limit = checkup->machine->locked_memory;

	if (limit == UINT64_MAX)
		report(checkup, CHECKUP_OK, NULL, "unlimited");
	else if (limit >= ENOUGH_LOCKED_MEMORY)
		report(checkup, CHECKUP_OK, NULL, "%s", size_str(limit).text);
	else
		report(checkup, CHECKUP_NOTE,
		       "'ulimit -l unlimited' (systemd: LimitMEMLOCK=infinity)",
		       "%s, which is little for a node on verbs that lacks CAP_IPC_LOCK",
		       size_str(limit).text);
}

static void check_lnet(const struct checkup *checkup)
{
	const struct machine *machine = checkup->machine;

	if (!machine->lnet_loaded)
		report(checkup, CHECKUP_OK, NULL, "the kernel's LNet is not loaded");
	else if (machine->lnet_error.text[0])
		report_error(checkup, CHECKUP_NOTE, &machine->lnet_error);
	else if (!machine->snapshot.ni_count)
		report(checkup, CHECKUP_NOTE, "lnetctl lnet configure --all",
		       "LNet is loaded, but has no network");
}

static void check_neterror(const struct checkup *checkup)
{
	if (!checkup->machine->lnet_loaded)
		return;
	if (checkup->machine->logs_neterror == TRI_UNKNOWN)
		report(checkup, CHECKUP_NOTE, "run as root, with debugfs mounted",
		       "cannot tell whether LNet logs network errors");
	else if (checkup->machine->logs_neterror == TRI_TRUE)
		report(checkup, CHECKUP_OK, NULL, "LNet logs network errors");
	else
		report(checkup, CHECKUP_NOTE, "lctl set_param printk=+neterror",
		       "off, so dmesg lacks most of LNet's rejects and connection errors");
}

void checkup_run(const struct machine *machine, checkup_sink sink, void *context)
{
	static const struct {
		const char *name;
		void (*run)(const struct checkup *checkup);
	} checks[] = {
		{ "kernel", check_kernel },	    { "btf", check_btf },
		{ "module-btf", check_module_btf }, { "rights", check_rights },
		{ "lockdown", check_lockdown },	    { "modules", check_modules },
		{ "device", check_devices },	    { "locked-memory", check_locked_memory },
		{ "neterror", check_neterror },	    { "lnet", check_lnet },
	};
	struct checkup checkup = { .sink = sink, .context = context, .machine = machine };

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		checkup.check = checks[i].name;
		checks[i].run(&checkup);
	}
}
