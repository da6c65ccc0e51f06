/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Names folded as clush and Slurm write them: "mds1,oss[01-16,20]". */
#ifndef UTIL_HOSTFOLD_H
#define UTIL_HOSTFOLD_H

#include <stddef.h>

/* This sorts @names. Free the result, which is NULL without memory. */
char *hostfold(const char **names, size_t count);

#endif
