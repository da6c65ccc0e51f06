// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* libfabric is loaded at run time, so that only those who use it need it. */
#include "provider.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#define SONAME "libfabric.so.1"

struct ofi_library ofi_library;
static struct lnd_error failure;

/* Debian's links in libinfinipath, which takes over SIGINT, SIGTERM and others as it loads. */
static void *open_keeping_signals(void)
{
	struct sigaction before[SIGSYS + 1];
	void *library;

	for (int number = 1; number <= SIGSYS; number++)
		sigaction(number, NULL, &before[number]);
	library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
	for (int number = 1; number <= SIGSYS; number++) {
		struct sigaction after;

		if (sigaction(number, NULL, &after) == 0 &&
		    after.sa_handler != before[number].sa_handler)
			sigaction(number, &before[number], NULL);
	}
	return library;
}

#define FIND(library, name) (ofi_library.name = dlsym(library, "fi_" #name))

static void load(void)
{
	void *library = open_keeping_signals();

	if (library && FIND(library, getinfo) && FIND(library, dupinfo) &&
	    FIND(library, freeinfo) && FIND(library, fabric) && FIND(library, strerror))
		return;
	lnd_fail(&failure, 0,
		 "the ofi transport needs libfabric, which cannot be loaded (%s); "
		 "install it (Debian: libfabric1; RHEL: libfabric)",
		 dlerror());
}

int ofi_library_load(struct lnd_error *why)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return failure.text[0] ? lnd_fail(why, -ELIBACC, "%s", failure.text) : 0;
}
