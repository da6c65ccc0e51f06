// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Debian's static libraries refer to others, for features that lndtrace never turns on: TLS,
 * encrypted and XML archives, and captures of D-Bus. The linker sends those names here.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

void portable_left_out(void);
int portable_nothing_to_do(void);
void arc4random_buf(void *buf, size_t size);

void portable_left_out(void)
{
	fputs("lndtrace: a part of a library that the portable build leaves out was called; "
	      "please report this\n",
	      stderr);
	abort();
}

/* libmicrohttpd starts and stops GnuTLS, even if no server uses it. */
int portable_nothing_to_do(void)
{
	return 0;
}

/* glibc has this from 2.36. libarchive asks for a few bytes, which the kernel gives whole. */
void arc4random_buf(void *buf, size_t size)
{
	if (getrandom(buf, size, 0) != (ssize_t)size)
		abort();
}
