// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/modules.h"

#include "loader/system/sysfs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const char *const hooked_modules[MODULES] = {
	[IB_CORE] = "ib_core",	 [IB_UVERBS] = "ib_uverbs", [IB_CM] = "ib_cm",
	[RDMA_CM] = "rdma_cm",	 [LIBCFS] = "libcfs",	    [LNET] = "lnet",
	[KO2IBLND] = "ko2iblnd",
};

bool module_is_lustre(enum module_id module)
{
	return module == LIBCFS || module == LNET || module == KO2IBLND;
}

static bool rdma_is_built_in(void)
{
	return sysfs_exists("/sys/class/infiniband") &&
	       !sysfs_exists("/sys/module/ib_core/initstate");
}

bool modules_have_rdma(void)
{
	return sysfs_exists("/sys/class/infiniband");
}

/* A load is known by the inode of its folder in sysfs. */
static uint64_t load_of(const char *name, bool may_be_built_in)
{
	struct stat folder;
	char path[64];
	char state[16];

	snprintf(path, sizeof(path), "/sys/module/%s", name);
	if (sysfs_read(state, sizeof(state), "%s/initstate", path))
		return may_be_built_in && rdma_is_built_in() ? BUILT_IN : NOT_LOADED;
	if (!strcmp(state, "coming"))
		return STARTING;
	if (strcmp(state, "live") != 0 || stat(path, &folder))
		return NOT_LOADED;
	return BUILT_IN + 1 + folder.st_ino;
}

uint64_t module_current_load(enum module_id module)
{
	return load_of(hooked_modules[module], !module_is_lustre(module));
}

uint64_t lustre_module_load(const char *name)
{
	uint64_t load = load_of(name, false);

	return load == STARTING ? NOT_LOADED : load;
}

const struct btf *module_btf(struct kernel_btf *btf, enum module_id module)
{
	if (btf->modules[module] || !sysfs_exists("/sys/kernel/btf/%s", hooked_modules[module]))
		return btf->modules[module];
	if (!btf->base)
		btf->base = btf__load_vmlinux_btf();
	if (btf->base)
		btf->modules[module] = btf__load_module_btf(hooked_modules[module], btf->base);
	return btf->modules[module];
}

void kernel_btf_free(struct kernel_btf *btf)
{
	for (enum module_id module = 0; module < MODULES; module++)
		btf__free(btf->modules[module]);
	btf__free(btf->base);
}
