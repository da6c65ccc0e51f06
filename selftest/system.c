// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The kernel, and whether it would take the injector's module. */
#include "inject/kmod/lndtrace_inject.h"
#include "loader/system/sysfs.h"
#include "selftest/parts.h"
#include "util/text.h"
#include "util/units.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glob.h>
#include <linux/if_ether.h>
#include <string.h>
#include <unistd.h>

#define OFA_ROOT      "/usr/src/ofa_kernel"
#define EVENT_SOURCES "/sys/bus/event_source/devices"

static bool runs_mofed(void)
{
	return sysfs_exists("/sys/module/mlx_compat");
}

static void describe_distribution(struct answers *answers)
{
	FILE *release = fopen("/etc/os-release", "re");
	char line[256], name[128] = "";

	while (release && fgets(line, sizeof(line), release))
		sscanf(line, "PRETTY_NAME=\"%127[^\"]", name);
	if (release)
		fclose(release);
	answers_describe(answers, "distribution", name);
}

static void describe_versions(struct selftest *test)
{
	struct answers *answers = &test->answers;
	char version[64], stack[96];

	answers_describe(answers, "lndtrace", LND_VERSION);
	describe_distribution(answers);
	answers_describe(answers, "kernel", test->machine.system.release);
	answers_describe(answers, "architecture", test->machine.system.machine);
	sysfs_read(version, sizeof(version), "/sys/module/mlx5_core/version");
	if (runs_mofed())
		snprintf(stack, sizeof(stack), "MOFED or DOCA %s", version);
	else
		snprintf(stack, sizeof(stack), "%s",
			 test->machine.rdma_core ? "the kernel's own" : "");
	answers_describe(answers, "rdma-stack", stack);
	sysfs_read(version, sizeof(version), "/sys/fs/lustre/version");
	answers_describe(answers, "lustre", version);
}

/* A kernel that lacks the type says EINVAL. A refusal tells nothing of it. */
static void try_ring_buffer(struct answers *answers)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, NULL, 0, 0, getpagesize(), NULL);

	if (fd < 0)
		return answer(answers, ASSUME_RING_BUFFER,
			      errno == EINVAL ? TRI_FALSE : TRI_UNKNOWN, "cannot make one: %s",
			      strerror(errno));
	close(fd);
	answer(answers, ASSUME_RING_BUFFER, TRI_TRUE, "%s", "");
}

/* As the walk of LNet's messages is run: a socket filter that is attached to nothing. */
static void try_test_run(struct answers *answers)
{
	enum { RESULT = 7 };
	static const char packet[ETH_ZLEN];
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = RESULT },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = packet, .data_size_in = sizeof(packet));
	int fd = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, NULL, "Dual BSD/GPL", code,
			       ARRAY_SIZE(code), NULL);

	if (fd < 0)
		return answer(answers, ASSUME_TEST_RUN, TRI_UNKNOWN, "cannot load a program: %s",
			      strerror(errno));
	if (bpf_prog_test_run_opts(fd, &run))
		answer(answers, ASSUME_TEST_RUN, errno == EPERM ? TRI_UNKNOWN : TRI_FALSE, "%s",
		       strerror(errno));
	else
		answer(answers, ASSUME_TEST_RUN, tri_of(run.retval == RESULT), "%s", "");
	close(fd);
}

void selftest_system(struct selftest *test)
{
	const struct machine *machine = &test->machine;
	struct answers *answers = &test->answers;

	answers_begin(answers, "System", "");
	describe_versions(test);
	try_ring_buffer(answers);
	try_test_run(answers);
	if (sysfs_exists(EVENT_SOURCES))
		answer(answers, ASSUME_SEMAPHORES,
		       tri_of(sysfs_exists(EVENT_SOURCES "/uprobe/format/ref_ctr_offset")), "%s",
		       "");
	else
		answer(answers, ASSUME_SEMAPHORES, TRI_UNKNOWN, "there is no " EVENT_SOURCES);
	if (machine->locked_memory == UINT64_MAX)
		answer(answers, ASSUME_LOCKED_MEMORY, TRI_TRUE, "%s", "");
	else
		answer(answers, ASSUME_LOCKED_MEMORY, TRI_FALSE,
		       "the limit is %s, for a process without CAP_IPC_LOCK",
		       size_str(machine->locked_memory).text);
}

/* The folders that inject/kmod/Kbuild looks in. */
static bool has_mofed_headers(const char *release)
{
	char pattern[512];
	glob_t found;

	snprintf(pattern, sizeof(pattern), OFA_ROOT "/{*/%s,%s,default}/Module.symvers", release,
		 release);
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return false;
	globfree(&found);
	return true;
}

static void check_headers(struct selftest *test)
{
	const char *release = test->machine.system.release;

	if (!sysfs_exists("/lib/modules/%s/build/Makefile", release))
		answer(&test->answers, ASSUME_MODULE_HEADERS, TRI_FALSE,
		       "the kernel's are missing: kernel-devel, or Debian's linux-headers");
	else if (runs_mofed() && !has_mofed_headers(release))
		answer(&test->answers, ASSUME_MODULE_HEADERS, TRI_FALSE,
		       "the RDMA stack's are missing from " OFA_ROOT ": mlnx-ofa_kernel-devel");
	else
		answer(&test->answers, ASSUME_MODULE_HEADERS, TRI_TRUE, "%s", "");
}

struct installed {
	bool exists, is_signed, is_for_mofed;
};

static struct installed find_installed(void)
{
	FILE *info = popen("PATH=/usr/sbin:/sbin:/usr/bin:/bin modinfo " LNDTRACE_INJECT_NAME
			   " 2>/dev/null",
			   "re");
	struct installed module = { 0 };
	char line[512];

	while (info && fgets(line, sizeof(line), info)) {
		module.exists = true;
		module.is_signed |= !strncmp(line, "sig", strlen("sig"));
		if (!strncmp(line, "depends:", strlen("depends:")))
			module.is_for_mofed = strstr(line, "mlx_compat");
	}
	if (info)
		pclose(info);
	return module;
}

static void check_fit(struct selftest *test, const struct installed *module)
{
	if (!module->exists)
		answer(&test->answers, ASSUME_MODULE_FITS, TRI_UNKNOWN, "it is not installed");
	else if (test->machine.ib_core && module->is_for_mofed != runs_mofed())
		answer(&test->answers, ASSUME_MODULE_FITS, TRI_FALSE, "it was built for %s",
		       module->is_for_mofed ? "MOFED or DOCA" : "the kernel's own stack");
	else
		answer(&test->answers, ASSUME_MODULE_FITS, TRI_UNKNOWN,
		       "only loading it tells: run 'modprobe " LNDTRACE_INJECT_NAME "' first");
}

static void check_signing(struct selftest *test, const struct installed *module)
{
	const char *lockdown = test->machine.lockdown;
	char enforced[8];

	sysfs_read(enforced, sizeof(enforced), "/sys/module/module/parameters/sig_enforce");
	if (enforced[0] == 'Y' || (lockdown[0] && strcmp(lockdown, "none") != 0))
		answer(&test->answers, ASSUME_MODULE_SIGNING,
		       module->exists && !module->is_signed ? TRI_FALSE : TRI_UNKNOWN,
		       "this kernel takes only modules with a signature that it trusts, and ours %s",
		       !module->exists	 ? "is not installed" :
		       module->is_signed ? "has one that only loading it would test" :
					   "has none");
	else if (!lockdown[0])
		answer(&test->answers, ASSUME_MODULE_SIGNING, TRI_UNKNOWN,
		       "the kernel does not tell whether it is locked down, as under Secure Boot");
	else
		answer(&test->answers, ASSUME_MODULE_SIGNING, TRI_TRUE, "%s", "");
}

void selftest_module(struct selftest *test)
{
	struct installed module;

	answers_begin(&test->answers, "The injector's module", "");
	check_headers(test);
	if (sysfs_exists("/sys/module/" LNDTRACE_INJECT_NAME)) {
		answer(&test->answers, ASSUME_MODULE_FITS, TRI_TRUE, "it is loaded");
		answer(&test->answers, ASSUME_MODULE_SIGNING, TRI_TRUE, "it is loaded");
		return;
	}
	module = find_installed();
	check_fit(test, &module);
	check_signing(test, &module);
}
