// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/process.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What follows @key in the first record of /proc/PID/FILE that starts with it, to free(). */
static char *find_record(pid_t pid, const char *file, char separator, const char *key)
{
	char path[64], *record = NULL, *value = NULL;
	size_t size = 0;
	FILE *in;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	in = fopen(path, "re");
	if (!in)
		return NULL;
	while (!value && getdelim(&record, &size, separator, in) > 0)
		if (!strncmp(record, key, strlen(key)))
			value = strdup(record + strlen(key));
	free(record);
	fclose(in);
	return value;
}

pid_t process_parent(pid_t pid)
{
	char *text = find_record(pid, "status", '\n', "PPid:");
	pid_t parent = text ? strtol(text, NULL, 10) : 0;

	free(text);
	return parent;
}

char *process_variable(pid_t pid, const char *variable)
{
	char key[64];

	snprintf(key, sizeof(key), "%s=", variable);
	return find_record(pid, "environ", '\0', key);
}

/* By name, because stat() of a file on a stuck Lustre mount would never return. */
bool process_has_open(pid_t pid, const char *path)
{
	const struct dirent *entry;
	bool found = false;
	char link[128];
	DIR *fds;

	snprintf(link, sizeof(link), "/proc/%d/fd", pid);
	fds = opendir(link);
	if (!fds)
		return false;
	while (!found && (entry = readdir(fds))) {
		ssize_t len = readlinkat(dirfd(fds), entry->d_name, link, sizeof(link));

		found = len == (ssize_t)strlen(path) && !memcmp(link, path, len);
	}
	closedir(fds);
	return found;
}
