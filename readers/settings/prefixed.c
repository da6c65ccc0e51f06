// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The output of clush and pdsh: "host: line", or blocks under a heading as "clush -b" and dshbak
 * print. */
#include "readers/lnet/lnetctl.h"
#include "readers/settings/hosts.h"
#include "readers/settings/modprobe.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/hostlist.h"
#include "util/paste.h"

#include <ctype.h>
#include <errno.h>

struct dealer {
	struct hosts *hosts;
	const struct host_file *file;
	uint32_t line;
	const char *heading; /* in the file, where it names @named */
	size_t heading_len;
	struct hostlist named;
	struct lnd_error *why;
};

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

static bool is_rule(const char *line)
{
	return *line == '-' && strspn(line, "-") >= 8 && line[strspn(line, "- ")] == '\n';
}

static bool starts_heading(const char *line)
{
	return is_rule(line) && *next_line(line) && is_rule(next_line(next_line(line)));
}

/* The length of the host's name, if the line starts with one. */
static size_t prefix_len(const char *line)
{
	size_t len = 0;

	while (isalnum((unsigned char)line[len]) || (line[len] && strchr("._-[],@", line[len])))
		len++;
	return isalnum((unsigned char)*line) && line[len] == ':' && isspace(line[len + 1]) ? len :
											     0;
}

static const char *after_prefix(const char *line)
{
	line += prefix_len(line) + 1;
	return line + (*line != '\n');
}

static bool starts_settings(const char *line)
{
	char start[64];

	snprintf(start, sizeof(start), "%.*s", (int)strcspn(line, "\n"), line);
	return modprobe_is_command(start) || lnetctl_starts_section(start) ||
	       (*start == '/' && strstr(start, ".conf:")) || strstr(start, " inet ");
}

bool hosts_are_prefixed(const char *text)
{
	size_t lines = 0, prefixed = 0;
	bool has_settings = false;

	for (const char *line = text; *line; line = next_line(line)) {
		size_t len = prefix_len(line);

		if (starts_heading(line) && lines < 4)
			return strstr(text, "\noptions") || strstr(text, "\nnet:");
		lines += line[strspn(line, " \t")] != '\n';
		/* "ip address" numbers its lines so. */
		len = len > strspn(line, "0123456789") ? len : 0;
		prefixed += len > 0;
		has_settings = has_settings || (len && starts_settings(after_prefix(line)));
	}
	return has_settings && 2 * prefixed >= lines;
}

static struct host_file *file_of(struct dealer *d, struct host *host)
{
	const struct host_file empty = { .role = FILE_SETTINGS, .name = d->file->name };

	if ((!host->file_count ||
	     strcmp(host->files[host->file_count - 1].name, empty.name) != 0) &&
	    host_add_file(host, &empty, d->why))
		return NULL;
	return &host->files[host->file_count - 1];
}

static int deal_to(struct dealer *d, const char *name, const char *text, size_t len)
{
	struct host *host = hosts_get(d->hosts, hash_text(HASH_START, name), name, d->why);
	struct host_file *file = host ? file_of(d, host) : NULL;
	uint32_t *number;
	char *longer;

	if (!file)
		return -E2BIG;
	host->is_named = true;
	d->hosts->size += len;
	number = ARRAY_ADD(file->lines, file->line_count);
	longer = number && d->hosts->size <= HOSTS_MAX_SIZE ?
			 realloc(file->text, file->len + len + 1) :
			 NULL;
	if (!longer)
		return lnd_fail(d->why, -ENOMEM, "%s is too large, once each host has its copy",
				file->name);
	*number = d->line;
	file->text = longer;
	memcpy(longer + file->len, text, len);
	longer[file->len += len] = 0;
	return 0;
}

static int deal(struct dealer *d, const char *line)
{
	const char *path_end = *line == '/' ? line + strcspn(line, ": \n") : NULL;
	int err = 0;

	/* grep puts a file's name before each line. */
	if (path_end && *path_end == ':')
		line = path_end + 1;
	for (size_t i = 0; !err && i < d->named.count; i++)
		err = deal_to(d, d->named.names[i], line, next_line(line) - line);
	return err;
}

static int name_hosts(struct dealer *d, const char *text, size_t len)
{
	struct lnd_error why;
	char *names;
	int err;

	if (d->heading && d->heading_len == len && !strncmp(d->heading, text, len))
		return 0;
	hostlist_free(&d->named);
	d->named = (struct hostlist){ 0 };
	d->heading = text;
	d->heading_len = len;
	names = strndup(text, len);
	if (!names)
		return lnd_fail(d->why, -ENOMEM, "out of memory reading %s", d->file->name);
	err = hostlist_add(&d->named, names, &why);
	free(names);
	return err ? lnd_fail(d->why, err, "%s:%u: %s", d->file->name, d->line, why.text) : 0;
}

/* "clush: cn3: exited with exit code 255" or "pdsh@admin: cn3: ssh exited with exit code 255" */
static bool is_complaint(const char *line)
{
	return !strncmp(line, "clush: ", 7) || (!strncmp(line, "pdsh@", 5) && prefix_len(line));
}

/* A host that is named only in a complaint must still be heard of, as one that was not read. */
static int deal_complaint(struct dealer *d, const char *line)
{
	const char *about = line + prefix_len(line) + 2;
	int err = prefix_len(about) ? name_hosts(d, about, prefix_len(about)) : 0;

	for (size_t i = 0; !err && prefix_len(about) && i < d->named.count; i++) {
		const char *name = d->named.names[i];
		struct host *host = hosts_get(d->hosts, hash_text(HASH_START, name), name, d->why);

		if (!host)
			return -E2BIG;
		host->is_named = true;
		if (!host->file_count && !host->error)
			host->error = strndup(line, strcspn(line, "\n"));
	}
	return err;
}

/* Above the first host's line, "Subject: our settings" is none. */
static bool is_title(const struct dealer *d, const char *line)
{
	return memchr(line, '@', prefix_len(line)) ||
	       (!d->heading && isupper((unsigned char)*line) &&
		!starts_settings(after_prefix(line)));
}

static int deal_lines(struct dealer *d)
{
	bool in_blocks = false;
	int err = 0;

	for (const char *line = d->file->text; !err && *line; line = next_line(line)) {
		size_t len = prefix_len(line);

		d->line++;
		if (starts_heading(line)) {
			in_blocks = true;
			line = next_line(line);
			err = name_hosts(d, line, strcspn(line, " \n"));
			line = next_line(line);
			d->line += 2;
		} else if (is_complaint(line)) {
			err = deal_complaint(d, line);
		} else if (in_blocks) {
			err = deal(d, line);
		} else if (len && !is_title(d, line)) {
			err = name_hosts(d, line, len) ?: deal(d, after_prefix(line));
		}
	}
	return err;
}

int hosts_add_prefixed(struct hosts *hosts, const struct host_file *file, struct lnd_error *why)
{
	struct dealer d = { .hosts = hosts, .file = file, .why = why };
	int err;

	if (!hosts_are_prefixed(file->text))
		return 0;
	err = deal_lines(&d);
	hostlist_free(&d.named);
	return err ?: 1;
}
