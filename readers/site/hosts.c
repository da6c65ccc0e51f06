// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/site/hosts.h"

#include "model/bundle.h"
#include "util/hostlist.h"
#include "util/json.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FOLDERS 1000000
#define MAX_FACTS   (1U << 20)
#define SOS_MARK    "/sos_commands/"

/* The surest is first. A running kernel's name beats the one that it would get at boot. */
static const char *const naming_files[] = {
	BUNDLE_HOST,
	"sos_commands/host/hostname",
	"sos_commands/general/hostname",
	"proc/sys/kernel/hostname",
	"etc/hostname",
	"hostname",
};

/* Returns its rank, from 1 for the least sure; or 0. @len is that of the host's folder. */
static int rank_of(const char *path, size_t *len)
{
	size_t whole = strlen(path);

	for (size_t i = 0; i < ARRAY_SIZE(naming_files); i++) {
		size_t tail = strlen(naming_files[i]);

		*len = whole - tail;
		if (whole > tail && path[*len - 1] == '/' && !strcmp(path + *len, naming_files[i]))
			return (int)(ARRAY_SIZE(naming_files) - i);
	}
	return 0;
}

static struct host_folder *folder_at(struct host_folder **folders, const char *path, size_t len)
{
	struct host_folder *folder;

	HASH_FIND(hh, *folders, path, len, folder);
	if (folder || HASH_COUNT(*folders) == MAX_FOLDERS)
		return folder;
	folder = calloc(1, sizeof(*folder) + len + 1);
	if (!folder)
		return NULL;
	memcpy(folder->path, path, len);
	HASH_ADD_KEYPTR(hh, *folders, folder->path, len, folder);
	return folder;
}

bool host_folders_note(struct host_folder **folders, const char *path)
{
	const char *mark = strstr(path, SOS_MARK);
	struct host_folder *folder = mark ? folder_at(folders, path, mark + 1 - path) : NULL;
	size_t len;

	if (folder)
		folder->is_report = true;
	return rank_of(path, &len);
}

static void set_name(struct host_folder *folder, const char *name, int rank)
{
	if (rank <= folder->rank)
		return;
	folder->rank = rank;
	snprintf(folder->name, sizeof(folder->name), "%s", name);
}

static const char *text_of(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void note_gap(struct host_folder *folder, struct json_object *facts)
{
	struct json_object *missing = json_object_object_get(facts, "missing");
	struct lnd_error gap = { 0 };

	if (text_of(facts, "failure")) {
		lnd_fail(&gap, 0, "%s: %s",
			 text_of(facts, "time") ? "answered only in part" : "did not answer",
			 text_of(facts, "failure"));
	} else if (json_object_is_type(missing, json_type_object)) {
		json_object_object_foreach(missing, path, reason)
			if (!*gap.text)
				lnd_fail(&gap, 0, "was not collected whole: %s: %s", path,
					 json_object_get_string(reason));
	}
	if (*gap.text && !folder->gap)
		folder->gap = strdup(gap.text);
}

static int take_facts(struct host_folder **folders, const char *path, struct json_object *facts,
		      struct lnd_error *why)
{
	int version = json_object_get_int(json_object_object_get(facts, "version"));
	size_t len;
	int rank = rank_of(path, &len);
	struct host_folder *folder = folder_at(folders, path, len);

	if (!folder)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", path);
	folder->is_report = true;
	set_name(folder, text_of(facts, "host") ?: "", rank);
	note_gap(folder, facts);
	if (version <= BUNDLE_VERSION)
		return 0;
	return lnd_fail(
		why, -EPROTO,
		"%s is of a bundle of version %d, and this lndtrace reads up to %d; upgrade it",
		path, version, BUNDLE_VERSION);
}

static int read_facts(struct host_folder **folders, struct input *in, struct lnd_error *why)
{
	struct json_object *facts;
	const char *text;
	ssize_t got = input_peek(in, MAX_FACTS, &text, why);
	int err = 0;

	if (got <= 0)
		return (int)got;
	facts = json_tokener_parse(text);
	if (!strcmp(text_of(facts, "format") ?: "", BUNDLE_FORMAT))
		err = take_facts(folders, input_name(in), facts, why);
	json_object_put(facts);
	return err;
}

int host_folders_read(struct host_folder **folders, struct input *in, struct lnd_error *why)
{
	size_t len;
	int rank = rank_of(input_name(in), &len);
	struct host_folder *folder;
	struct input_line line;

	if (rank == ARRAY_SIZE(naming_files))
		return read_facts(folders, in, why);
	if (input_line(in, &line, why) <= 0 || !hostlist_name_is_plain(line.text) ||
	    !strncmp(line.text, "localhost", 9))
		return 0;
	folder = folder_at(folders, input_name(in), len);
	if (folder)
		set_name(folder, line.text, rank);
	return 0;
}

struct host_folder *host_folders_find(struct host_folder *folders, const char *path)
{
	struct host_folder *innermost = NULL, *folder;

	for (const char *slash = path; folders && (slash = strchr(slash, '/'));) {
		size_t len = ++slash - path;

		HASH_FIND(hh, folders, path, len, folder);
		/* A report has many files that are called "hostname". */
		if (folder && (folder->is_report || !innermost || !innermost->is_report))
			innermost = folder;
	}
	return innermost;
}

void host_folders_free(struct host_folder **folders)
{
	struct host_folder *folder = *folders;

	HASH_CLEAR(hh, *folders);
	while (folder) {
		struct host_folder *next = folder->hh.next;

		free(folder->gap);
		free(folder);
		folder = next;
	}
}
