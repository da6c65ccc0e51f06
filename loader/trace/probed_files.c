// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/probed_files.h"

#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_id {
	dev_t device;
	ino_t inode;
	bool probed;
};

static bool section_has_probes(Elf *elf, size_t names, Elf_Scn *section)
{
	static const char provider_and_name[] = "lnd\0event";
	const char *name;
	Elf_Data *data;
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
		return false;
	name = elf_strptr(elf, names, header.sh_name);
	data = name && !strcmp(name, ".note.stapsdt") ? elf_getdata(section, NULL) : NULL;
	return data && data->d_buf &&
	       memmem(data->d_buf, data->d_size, provider_and_name, sizeof(provider_and_name));
}

static bool has_probes(int fd)
{
	Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	Elf_Scn *section = NULL;
	bool found = false;
	size_t names;

	if (elf && elf_getshdrstrndx(elf, &names) == 0)
		while (!found && (section = elf_nextscn(elf, section)))
			found = section_has_probes(elf, names, section);
	elf_end(elf);
	return found;
}

static struct file_id *find_seen(const struct probed_files *files, const struct stat *file)
{
	for (size_t i = 0; i < files->seen_count; i++)
		if (files->seen[i].device == file->st_dev && files->seen[i].inode == file->st_ino)
			return &files->seen[i];
	return NULL;
}

int probed_files_add(struct probed_files *files, const char *path)
{
	struct file_id *seen;
	struct stat file;
	int fd;

	if (stat(path, &file))
		return -errno;
	seen = find_seen(files, &file);
	if (seen)
		return seen->probed ? 0 : -ENODATA;
	if (!S_ISREG(file.st_mode))
		return -ENODATA;
	if (files->count == PROBED_FILES_MOST)
		return -EMFILE;
	seen = reallocarray(files->seen, files->seen_count + 1, sizeof(*seen));
	if (!seen)
		return -ENOMEM;
	files->seen = seen;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	seen += files->seen_count++;
	*seen = (struct file_id){ file.st_dev, file.st_ino, has_probes(fd) };
	if (!seen->probed) {
		close(fd);
		return -ENODATA;
	}
	files->fds[files->count++] = fd;
	return 0;
}

/* A line of /proc/PID/maps. One that has been deleted is reached only through map_files. */
static void add_mapping(struct probed_files *files, pid_t pid, char *line)
{
	char path[PATH_MAX + 64];
	char *name = strchr(line, '/');
	char *mode = strchr(line, ' ');

	if (!name || !mode || mode + 3 >= name || mode[3] != 'x')
		return;
	name[strcspn(name, "\n")] = '\0';
	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, name);
	if (probed_files_add(files, path) != -ENOENT)
		return;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%.*s", pid, (int)(mode - line), line);
	probed_files_add(files, path);
}

int probed_files_add_process(struct probed_files *files, pid_t pid)
{
	char line[PATH_MAX + 128];
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/exe", pid);
	probed_files_add(files, line);
	snprintf(line, sizeof(line), "/proc/%d/maps", pid);
	maps = fopen(line, "re");
	if (!maps)
		return -errno;
	while (fgets(line, sizeof(line), maps))
		add_mapping(files, pid, line);
	fclose(maps);
	return 0;
}

static void add_libraries_under(struct probed_files *files, const char *prefix)
{
	static const char *const folders[] = { "", "/../lib*", "/../lib/*" };
	char pattern[PATH_MAX + 32];
	glob_t found;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		snprintf(pattern, sizeof(pattern), "%s%s/liblnd.so.*", prefix, folders[i]);
		if (glob(pattern, 0, NULL, &found))
			continue;
		for (size_t j = 0; j < found.gl_pathc; j++)
			probed_files_add(files, found.gl_pathv[j]);
		globfree(&found);
	}
}

void probed_files_add_all(struct probed_files *files)
{
	const struct dirent *entry;
	char program[PATH_MAX];
	DIR *processes;

	probed_files_add(files, "/proc/self/exe");
	if (realpath("/proc/self/exe", program))
		add_libraries_under(files, dirname(program));
	add_libraries_under(files, "/usr/bin");
	add_libraries_under(files, "/usr/local/bin");
	processes = opendir("/proc");
	if (!processes)
		return;
	while ((entry = readdir(processes))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			probed_files_add_process(files, pid);
	}
	closedir(processes);
}

bool probed_files_have(const struct probed_files *files, int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && find_seen(files, &file);
}

void probed_files_free(struct probed_files *files)
{
	while (files->count)
		close(files->fds[--files->count]);
	free(files->seen);
	*files = (struct probed_files){ 0 };
}
