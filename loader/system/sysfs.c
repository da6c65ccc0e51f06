// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int read_line(char *text, size_t size, const char *format, va_list args)
{
	char path[PATH_MAX];
	ssize_t len;
	int err;
	int fd;

	text[0] = '\0';
	vsnprintf(path, sizeof(path), format, args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	len = read(fd, text, size - 1);
	err = len < 0 ? -errno : 0;
	close(fd);
	text[len < 0 ? 0 : len] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return err;
}

int sysfs_read(char *text, size_t size, const char *format, ...)
{
	va_list args;
	int err;

	va_start(args, format);
	err = read_line(text, size, format, args);
	va_end(args);
	return err;
}

long sysfs_number(long otherwise, const char *format, ...)
{
	char text[32];
	va_list args;
	long number;
	char *end;

	va_start(args, format);
	read_line(text, sizeof(text), format, args);
	va_end(args);
	number = strtol(text, &end, 10);
	return end == text ? otherwise : number;
}

bool sysfs_exists(const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return access(path, F_OK) == 0;
}
