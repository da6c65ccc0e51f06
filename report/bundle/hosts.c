// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/bundle/hosts.h"

#include "model/bundle.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define MAX_PATH_LEN 1024
#define MAX_LINES    100000
#define MAX_TOLD     3

struct answer {
	struct json_object *facts, *files, *missing;
	int version;
	bool done;
};

static const char *text_of(struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

/* Whether it stays in the host's folder when the bundle is unpacked. */
static bool is_inside(const char *path)
{
	return *path && *path != '/' && strlen(path) < MAX_PATH_LEN &&
	       strcmp(path, BUNDLE_HOST) != 0 && strncmp(path, "..", 2) != 0 &&
	       !strstr(path, "/..");
}

static void take_facts(struct json_object *to, struct json_object *facts)
{
	json_object_object_foreach(facts, key, value)
		json_object_object_add(to, key, json_object_get(value));
}

static void take_line(struct answer *answer, struct json_object *line)
{
	struct json_object *facts = json_object_object_get(line, "facts");
	const char *path = text_of(line, "file");

	if (!answer->version)
		answer->version = json_object_get_int(json_object_object_get(line, "agent"));
	if (answer->version != BUNDLE_AGENT_VERSION)
		return;
	if (json_object_is_type(facts, json_type_object))
		take_facts(answer->facts, facts);
	if (path && is_inside(path) && text_of(line, "data"))
		json_object_array_add(answer->files, json_object_get(line));
	if (text_of(line, "missing") && text_of(line, "why"))
		json_put_text(answer->missing, text_of(line, "missing"), text_of(line, "why"));
	answer->done |= json_object_get_boolean(json_object_object_get(line, "done"));
}

/* A login may print a greeting, and a launcher may put the host's name before each line. */
static void parse(struct answer *answer, char *output)
{
	char *text;

	for (int count = 0; count < MAX_LINES && (text = strsep(&output, "\n")); count++) {
		struct json_object *line = json_tokener_parse(strchrnul(text, '{'));

		if (json_object_is_type(line, json_type_object))
			take_line(answer, line);
		json_object_put(line);
	}
}

static void find_failure(const struct answer *answer, struct lnd_error *failure)
{
	char said[sizeof(failure->text)];

	memcpy(said, failure->text, sizeof(said));
	if (answer->version && answer->version != BUNDLE_AGENT_VERSION)
		lnd_fail(failure, 0, "its lndtrace is too different; install this version there");
	else if (answer->done)
		*failure->text = '\0';
	else if (strstr(said, "lndtrace") &&
		 (strstr(said, "not found") || strstr(said, "No such") ||
		  strstr(said, "unknown command")))
		lnd_fail(failure, 0, "%s; install this lndtrace there, or name it with --program",
			 said);
	else if (!*said)
		lnd_fail(failure, 0, "%s",
			 answer->version ? "its answer was cut short" :
					   "the launcher ended without running lndtrace there");
}

/* A host goes by its own name, as in its logs, unless that does not tell it from another. */
static void settle_name(struct bundle_hosts *hosts, struct json_object *facts, const char *asked)
{
	const char *own = text_of(facts, "host"), *boot = text_of(facts, "boot_id") ?: "";
	const char *first = own ? text_of(hosts->boots, own) : NULL;

	if (!asked)
		return;
	json_put_text(facts, "asked_as", asked);
	if (!own || !*own || !fnmatch("localhost*", own, 0) || (first && strcmp(first, boot) != 0))
		json_put_text(facts, "host", asked);
	else
		json_put_text(hosts->boots, own, boot);
}

static void tell_gaps(struct bundle_hosts *hosts, const char *name, const struct answer *answer,
		      const char *failure)
{
	int told = 0, gaps = json_object_object_length(answer->missing);

	if (answer->version != BUNDLE_AGENT_VERSION) {
		hosts->silent++;
		hosts->warn("%s did not answer: %s", name, failure);
		return;
	}
	*(gaps || *failure ? &hosts->partial : &hosts->whole) += 1;
	if (*failure)
		hosts->warn("%s answered only in part: %s", name, failure);
	json_object_object_foreach(answer->missing, path, reason)
		if (told++ < MAX_TOLD)
			hosts->warn("%s: %s: %s", name, path, json_object_get_string(reason));
	if (gaps > MAX_TOLD)
		hosts->warn("%s: its " BUNDLE_HOST " lists %d more gaps", name, gaps - MAX_TOLD);
}

static int write_folder(struct bundle_file *file, const char *folder, const struct answer *answer)
{
	int err = bundle_file_add_json(file, folder, BUNDLE_HOST, answer->facts);

	for (size_t i = 0; !err && i < json_object_array_length(answer->files); i++) {
		struct json_object *line = json_object_array_get_idx(answer->files, i);
		struct json_object *data = json_object_object_get(line, "data");

		err = bundle_file_add(file, folder, text_of(line, "file"),
				      json_object_get_string(data),
				      json_object_get_string_len(data));
	}
	return err;
}

static int add_answer(struct bundle_hosts *hosts, struct answer *answer,
		      struct fanout_result *result)
{
	const char *folder, *failure = result->failure.text;

	parse(answer, result->output);
	find_failure(answer, &result->failure);
	settle_name(hosts, answer->facts, result->host);
	json_put_text(answer->facts, "format", BUNDLE_FORMAT);
	json_put_number(answer->facts, "version", BUNDLE_VERSION);
	json_put_text(answer->facts, "failure", *failure ? failure : NULL);
	json_object_object_add(answer->facts, "missing", json_object_get(answer->missing));
	folder = result->host ?: text_of(answer->facts, "host");
	if (!folder || !hostlist_name_is_plain(folder))
		folder = "localhost";
	tell_gaps(hosts, folder, answer, failure);
	return write_folder(hosts->file, folder, answer);
}

int bundle_add_host(struct bundle_hosts *hosts, struct fanout_result *result)
{
	struct answer answer = { .facts = json_object_new_object(),
				 .files = json_object_new_array(),
				 .missing = json_object_new_object() };
	int err = -ENOMEM;

	hosts->boots = hosts->boots ?: json_object_new_object();
	if (hosts->boots && answer.facts && answer.files && answer.missing)
		err = add_answer(hosts, &answer, result);
	json_object_put(answer.facts);
	json_object_put(answer.files);
	json_object_put(answer.missing);
	return err;
}

void bundle_hosts_free(struct bundle_hosts *hosts)
{
	json_object_put(hosts->boots);
	hosts->boots = NULL;
}
