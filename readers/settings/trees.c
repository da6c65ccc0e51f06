// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Folders and archives: which of their files tell of settings, and of which node. */
#include "model/bundle.h"
#include "readers/settings/addresses.h"
#include "readers/settings/hosts.h"
#include "util/hash.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_DEPTH	8
#define MAX_PASSED_OVER 16384

/* Under a node's root, as a bundle, a sosreport or a copy has it. */
static const struct known_path {
	const char *pattern;
	enum host_file_role role;
} known_paths[] = {
	{ "etc/modprobe.d/*", FILE_MODPROBE },
	{ "run/modprobe.d/*", FILE_MODPROBE },
	{ "usr/lib/modprobe.d/*", FILE_MODPROBE },
	{ "lib/modprobe.d/*", FILE_MODPROBE },
	{ "etc/lnet.conf", FILE_SETTINGS },
	{ "etc/lnet_routes.conf", FILE_ROUTES },
	{ BUNDLE_HOST, FILE_FACTS },
	{ BUNDLE_RELEASE, FILE_VERSION }, /* the modules' own sort after it, and so win */
	{ "sys/fs/lustre/version", FILE_VERSION },
	{ "sys/module/lustre/version", FILE_VERSION },
	{ "sys/module/lnet/parameters/accept_port_bulk", FILE_OPTION },
	{ "sys/module/lnet/parameters/lnet_*re*", FILE_OPTION },
	{ BUNDLE_LNETCTL "net-show.yaml", FILE_STATE },
	{ BUNDLE_LNETCTL "rout*-show.yaml", FILE_STATE },
	{ BUNDLE_LNETCTL "global-show.yaml", FILE_STATE },
	{ "sos_commands/host/hostname", FILE_HOSTNAME },
	{ "sos_commands/networking/ip_-o_addr", FILE_ADDRESSES },
	{ "sos_commands/networking/ip_-d_address", FILE_ADDRESSES },
	{ "sos_commands/lustre/lnetctl_net_show*", FILE_STATE },
	{ "sos_commands/lustre/lnetctl_route_show*", FILE_STATE },
};

/* Nothing else in these is LNet's. */
static const char *const system_folders[] = {
	"etc",	"run", "usr", "lib",	 "lib64",	 "sys",	     "proc",	    "var",
	"boot", "dev", "opt", "lnetctl", "sos_commands", "sos_logs", "sos_reports", "sos_strings"
};

struct finding {
	enum host_file_role role;
	size_t host_len; /* how much of the path is the node's folder */
	bool is_rooted;
};

static const char *base_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool has_suffix(const char *name, const char *suffix)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcmp(dot, suffix);
}

static const char *next_part(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash ? slash + 1 : NULL;
}

/* Where the first of them starts in @path, or NULL. */
static const char *system_part(const char *path)
{
	for (; path; path = next_part(path))
		for (size_t i = 0; i < ARRAY_SIZE(system_folders); i++)
			if (strcspn(path, "/") == strlen(system_folders[i]) &&
			    !strncmp(path, system_folders[i], strlen(system_folders[i])))
				return path;
	return NULL;
}

/* Files that lie in a folder of the node's, or in its modprobe.d. */
static bool find_loose(const char *path, size_t top, struct finding *out)
{
	static const char inner[] = "modprobe.d/";
	const char *base = base_of(path);

	out->host_len = base - path;
	if (out->host_len >= top + strlen(inner) &&
	    !strncmp(base - strlen(inner), inner, strlen(inner)))
		out->host_len -= strlen(inner);
	if (has_suffix(base, ".conf") || has_suffix(base, ".yaml") || has_suffix(base, ".yml"))
		out->role = FILE_SETTINGS;
	else
		out->role = fnmatch("*addr*", base, 0) ? FILE_PASSED_OVER : FILE_ADDRESSES;
	return true;
}

/* @path has @top characters that name the folder or the archive, with a slash. */
static bool find(const char *path, size_t top, struct finding *out)
{
	const char *system = system_part(path + top), *start = system ?: base_of(path);

	if (*base_of(path) == '.')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(known_paths); i++) {
		if (fnmatch(known_paths[i].pattern, start, FNM_PATHNAME))
			continue;
		*out = (struct finding){ known_paths[i].role, start - path, true };
		if (out->role == FILE_MODPROBE && !has_suffix(start, ".conf"))
			out->role = FILE_PASSED_OVER;
		return true;
	}
	out->is_rooted = false;
	return !system && find_loose(path, top, out);
}

/* Once a node has a root, the addresses are all that counts of what lies beside it. */
static void keep_only_addresses(struct host *host)
{
	size_t kept = 0;

	for (size_t i = 0; i < host->file_count; i++)
		if (host->files[i].role == FILE_ADDRESSES)
			host->files[kept++] = host->files[i];
		else
			free(host->files[i].name);
	host->file_count = kept;
}

static struct host *host_of(struct hosts *hosts, const char *path, size_t top,
			    const struct finding *found, struct lnd_error *why)
{
	char folder[PATH_MAX];
	struct host *host;

	snprintf(folder, sizeof(folder), "%.*s", (int)found->host_len - (found->host_len > 1),
		 path);
	host = hosts_get(hosts, hash_text(HASH_START - 1 - hosts->arguments, folder),
			 found->host_len > top ? base_of(folder) : folder, why);
	if (!host)
		return NULL;
	host->is_named = found->host_len > top;
	if (found->is_rooted && !host->is_root) {
		keep_only_addresses(host);
		free(host->error);
		host->error = NULL;
	}
	host->is_root |= found->is_rooted;
	return host;
}

/* One node's damaged file costs only that node. @in is NULL if the file is yet to be opened. */
static int add_file(struct hosts *hosts, const char *path, size_t top, const struct finding *found,
		    struct input *in, struct lnd_error *why)
{
	struct host_file file = { .role = found->role, .in_folder = true };
	struct host *host = host_of(hosts, path, top, found, why);
	struct input *opened = NULL;
	struct lnd_error problem;
	int err;

	if (!host)
		return -E2BIG;
	if (host->is_root && !found->is_rooted && found->role != FILE_ADDRESSES)
		return 0;
	err = in ? 0 : input_open(path, &opened, &problem);
	err = err ?: hosts_load(hosts, in ?: opened, &file, &problem);
	if (!err && (file.role != FILE_PASSED_OVER || file.len < MAX_PASSED_OVER))
		err = host_add_file(host, &file, &problem);
	input_close(opened);
	if (!err || host->error || file.role == FILE_PASSED_OVER)
		return 0;
	host->error = strdup(problem.text);
	return host->error ? 0 : lnd_fail(why, err, "%s", problem.text);
}

/* Whether only its content can tell that it is the output of "ip address". */
static bool may_be_addresses(const char *path, const struct finding *found)
{
	return found->role == FILE_PASSED_OVER && !strstr(path + found->host_len, "modprobe.d/");
}

static bool holds_addresses(struct input *in)
{
	struct lnd_error ignored;
	const char *start;
	ssize_t len = input_peek(in, 1024, &start, &ignored);

	return len > 0 && addresses_are_in(start, len);
}

static bool file_holds_addresses(const char *path)
{
	struct lnd_error ignored;
	struct input *in = NULL;
	bool holds = !input_open(path, &in, &ignored) && holds_addresses(in);

	input_close(in);
	return holds;
}

/* A member that cannot be unwrapped fails its archive, so only names of text are tried. */
static bool names_text(const char *base)
{
	return !strchr(base, '.') || has_suffix(base, ".txt") || has_suffix(base, ".out") ||
	       has_suffix(base, ".log");
}

bool hosts_want_member(const char *top, const char *name)
{
	struct finding found;

	return find(name, strlen(top) + 1, &found) &&
	       (!may_be_addresses(name, &found) || names_text(base_of(name)));
}

int hosts_add_member(struct hosts *hosts, const char *top, struct input *in, struct lnd_error *why)
{
	struct finding found;

	if (!find(input_name(in), strlen(top) + 1, &found))
		return 0;
	if (may_be_addresses(input_name(in), &found)) {
		if (!holds_addresses(in))
			return 0;
		found.role = FILE_ADDRESSES;
	}
	return add_file(hosts, input_name(in), strlen(top) + 1, &found, in, why);
}

static bool may_hold_settings(const char *folder)
{
	const char *system = system_part(folder);
	size_t len = system ? strlen(system) : 0;

	for (size_t i = 0; system && i < ARRAY_SIZE(known_paths); i++)
		if (!strncmp(known_paths[i].pattern, system, len) &&
		    known_paths[i].pattern[len] == '/')
			return true;
	return !system && *base_of(folder) != '.';
}

struct walk {
	struct hosts *hosts;
	char path[PATH_MAX];
	size_t top;
	struct lnd_error *why;
};

static int walk_folder(struct walk *w, int depth);

static int walk_entry(struct walk *w, int depth)
{
	struct finding found;
	struct stat status;

	if (stat(w->path, &status))
		return 0;
	if (S_ISDIR(status.st_mode))
		return depth < MAX_DEPTH && may_hold_settings(w->path + w->top) ?
			       walk_folder(w, depth + 1) :
			       0;
	if (!S_ISREG(status.st_mode) || !find(w->path, w->top, &found))
		return 0;
	if (may_be_addresses(w->path, &found) && file_holds_addresses(w->path))
		found.role = FILE_ADDRESSES;
	if (found.role == FILE_PASSED_OVER && status.st_size >= MAX_PASSED_OVER)
		return 0;
	return add_file(w->hosts, w->path, w->top, &found, NULL, w->why);
}

/* Under a node's root, which may be this host's, only the system's folders are entered. */
static int walk_folder(struct walk *w, int depth)
{
	struct dirent **entries;
	int count = scandir(w->path, &entries, NULL, alphasort), err = 0;
	size_t len = strlen(w->path);
	bool is_root = false;

	if (count < 0)
		return lnd_fail(w->why, -errno, "cannot read %s: %s", w->path, strerror(errno));
	for (int i = 0; i < count; i++)
		is_root |= !strcmp(entries[i]->d_name, "etc");
	for (int i = 0; i < count; i++) {
		snprintf(w->path + len, sizeof(w->path) - len, "%s%s",
			 w->path[len - 1] == '/' ? "" : "/", entries[i]->d_name);
		if (!err && entries[i]->d_name[0] != '.')
			err = walk_entry(
				w, is_root && !system_part(entries[i]->d_name) ? MAX_DEPTH : depth);
		free(entries[i]);
	}
	w->path[len] = 0;
	free(entries);
	return err;
}

static bool has_entry(const char *folder, const char *name)
{
	char path[PATH_MAX + 16];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return !stat(path, &status);
}

int hosts_add_folder(struct hosts *hosts, const char *folder, struct lnd_error *why)
{
	struct walk w = { .hosts = hosts, .why = why };
	size_t len = strlen(folder);

	while (len > 1 && folder[len - 1] == '/')
		len--;
	snprintf(w.path, sizeof(w.path), "%.*s", (int)len, folder);
	w.top = len + (w.path[len - 1] != '/');
	if (!strcmp(base_of(w.path), "etc") && has_entry(w.path, "modprobe.d"))
		w.top = base_of(w.path) - w.path;
	return walk_folder(&w, strcmp(base_of(w.path), "modprobe.d") ? 0 : MAX_DEPTH);
}

static int rank_of(const struct host_file *file)
{
	return file->role == FILE_PASSED_OVER ? FILE_SETTINGS : (int)file->role;
}

/* modprobe goes by the files' own names, and of equal ones takes that under etc, run, usr or lib.
 */
static int compare_files(const void *left, const void *right)
{
	const struct host_file *a = left, *b = right;
	size_t same = 0;

	if (rank_of(a) != rank_of(b))
		return rank_of(a) - rank_of(b);
	if (a->role == FILE_MODPROBE && strcmp(base_of(a->name), base_of(b->name)) != 0)
		return strcmp(base_of(a->name), base_of(b->name));
	while (a->name[same] && a->name[same] == b->name[same])
		same++;
	if (a->role == FILE_MODPROBE && (a->name[same] == 'l') != (b->name[same] == 'l'))
		return a->name[same] == 'l' ? 1 : -1;
	return strcmp(a->name, b->name);
}

static void order_files(struct host *host)
{
	size_t kept = 0;

	qsort(host->files, host->file_count, sizeof(*host->files), compare_files);
	for (size_t i = 0; i < host->file_count; i++) {
		const struct host_file *file = &host->files[i];

		if (kept && file->role == FILE_MODPROBE &&
		    host->files[kept - 1].role == FILE_MODPROBE &&
		    !strcmp(base_of(file->name), base_of(host->files[kept - 1].name)))
			free(file->name);
		else
			host->files[kept++] = *file;
	}
	host->file_count = kept;
}

static void take_hostname(struct host *host)
{
	for (size_t i = 0; i < host->file_count; i++) {
		const char *text = host->files[i].text;
		char *name = host->files[i].role == FILE_HOSTNAME && *text > ' ' ?
				     strndup(text, strcspn(text, ".\n")) :
				     NULL;

		if (name) {
			free(host->name);
			host->name = name;
			host->is_named = true;
		}
	}
}

static bool holds_settings(const struct host *host)
{
	for (size_t i = 0; i < host->file_count; i++)
		if (host->files[i].role == FILE_SETTINGS)
			return true;
	return host->is_root || host->error;
}

static int compare_hosts(const void *a, const void *b)
{
	return strverscmp((*(struct host *const *)a)->name, (*(struct host *const *)b)->name);
}

void hosts_tidy(struct hosts *hosts, size_t first)
{
	bool has_roots = false, has_own_files = false;
	size_t kept = first;

	for (size_t i = first; i < hosts->count; i++) {
		has_roots |= hosts->all[i]->is_root;
		has_own_files |= !hosts->all[i]->is_named && holds_settings(hosts->all[i]);
	}
	/* A folder with settings of its own is one node, whatever old copies lie below it. */
	for (size_t i = first; i < hosts->count; i++) {
		struct host *host = hosts->all[i];

		if (!holds_settings(host) || (has_own_files && host->is_named && !has_roots) ||
		    (has_roots && !host->is_root && !host->is_named))
			continue;
		if (host->file_count && host->files[0].in_folder)
			order_files(host);
		take_hostname(host);
		hosts->all[kept++] = host;
	}
	hosts->count = kept;
	if (kept > first)
		qsort(hosts->all + first, kept - first, sizeof(struct host *), compare_hosts);
}
