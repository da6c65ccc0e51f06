/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Small files under /sys and /proc, named by a printf format. */
#ifndef LOADER_SYSTEM_SYSFS_H
#define LOADER_SYSTEM_SYSFS_H

#include <stdbool.h>
#include <stddef.h>

/* The first line, without its newline. Returns 0, or -errno and leaves @text empty. */
int sysfs_read(char *text, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The decimal number that the file starts with, or @otherwise. */
long sysfs_number(long otherwise, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool sysfs_exists(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
