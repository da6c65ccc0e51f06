// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

/* From a list of types, a function's parameters and the arguments that pass them on. */
#define PARAMETERS_0()		    void
#define PARAMETERS_1(A)		    A a
#define PARAMETERS_2(A, B)	    A a, B b
#define PARAMETERS_3(A, B, C)	    A a, B b, C c
#define PARAMETERS_4(A, B, C, D)    A a, B b, C c, D d
#define PARAMETERS_5(A, B, C, D, E) A a, B b, C c, D d, E e
#define ARGUMENTS_0
#define ARGUMENTS_1			  a
#define ARGUMENTS_2			  a, b
#define ARGUMENTS_3			  a, b, c
#define ARGUMENTS_4			  a, b, c, d
#define ARGUMENTS_5			  a, b, c, d, e
#define SEVENTH(a, b, c, d, e, f, g, ...) g
#define COUNTED(name, ...) \
	SEVENTH(0, ##__VA_ARGS__, name##_5, name##_4, name##_3, name##_2, name##_1, name##_0)

#define FORWARD(type, name, ...)                                        \
	static __typeof__(name) *found_##name;                          \
	type(name)(COUNTED(PARAMETERS, ##__VA_ARGS__)(__VA_ARGS__))     \
	{                                                               \
		return found_##name(COUNTED(ARGUMENTS, ##__VA_ARGS__)); \
	}
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
VERBS_CALLS(FORWARD)

static struct lnd_error failure;

/* Names are looked up as if we were linked, so that a preloaded library comes first. */
#define FIND(type, name, ...) &&(found_##name = dlsym(RTLD_DEFAULT, #name))

static void load(void)
{
	if (dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL) &&
	    dlopen("librdmacm.so.1", RTLD_NOW | RTLD_GLOBAL) VERBS_CALLS(FIND))
		return;
	lnd_fail(&failure, 0,
		 "the verbs transport needs libibverbs and librdmacm, which cannot be loaded (%s); "
		 "install them (RHEL and MOFED: libibverbs librdmacm; "
		 "Debian: librdmacm1 ibverbs-providers)",
		 dlerror());
}

int verbs_library_load(struct lnd_error *why)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return failure.text[0] ? lnd_fail(why, -ELIBACC, "%s", failure.text) : 0;
}
