// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A node's files, taken in the order in which it starts. */
#include "readers/settings/addresses.h"
#include "readers/settings/files.h"

#include <errno.h>
#include <string.h>

struct documents {
	size_t count;
	struct lnetctl_file all[CONFIG_MAX_FILES];
};

static const struct lnetctl_file *with_section(const struct documents *docs, const char *key)
{
	for (size_t i = 0; i < docs->count; i++)
		if (yaml_first(yaml_get(docs->all[i].yaml.root, key)))
			return &docs->all[i];
	return NULL;
}

/* A copy such as lustre.conf.rpmsave looks as if it applied. */
static void note_if_passed_over(struct config *config, const struct host_file *file)
{
	struct config *trial = config_new(config->release, config->opa);
	struct lnetctl_file yaml = { 0 };

	if (trial && !settings_file_read(trial, file, &yaml, NULL) &&
	    (trial->has_settings || yaml.yaml.root))
		config_note(config, SEVERITY_WARNING, "no-effect",
			    (struct place){ config_keep_name(config, file->name), 0 },
			    "the file has no effect: modprobe reads only names that end in .conf");
	if (yaml.yaml.root)
		yaml_file_free(&yaml.yaml);
	config_free(trial);
}

static void read_addresses(struct config *config, const char *text)
{
	struct address_reader reader = { 0 };
	char line[512];

	for (; *text; text = strchr(text, '\n') + 1) {
		snprintf(line, sizeof(line), "%.*s", (int)strcspn(text, "\n"), text);
		addresses_read_line(&reader, config, line);
	}
}

static bool has_lines(const char *text)
{
	while (*(text += strspn(text, " \t\n")) == '#')
		text = strchr(text, '\n');
	return *text;
}

static int read_file(struct config *config, const struct host_file *file, bool running,
		     struct documents *docs, struct lnd_error *why)
{
	struct lnetctl_file *doc = &docs->all[docs->count];
	int err;

	if (file->role == FILE_FACTS)
		return addresses_read_facts(config, file->name, file->text, why);
	if (file->role == FILE_ROUTES && has_lines(file->text))
		config_note(config, SEVERITY_WARNING, "not-checked",
			    (struct place){ config_keep_name(config, file->name), 0 },
			    "its routes are not checked; lnet.service does not read this file");
	else if (file->role == FILE_ADDRESSES)
		read_addresses(config, file->text);
	else if (file->role == FILE_PASSED_OVER)
		note_if_passed_over(config, file);
	if (file->role != FILE_MODPROBE && file->role != (running ? FILE_STATE : FILE_SETTINGS))
		return 0;
	err = settings_file_read(config, file, doc, why);
	doc->is_listing |= running;
	docs->count += doc->yaml.root != NULL;
	/* What lnetctl says while LNet is down is no listing. */
	return file->role == FILE_STATE ? 0 : err;
}

/* lnet.service runs "lnetctl lnet configure" without --all, which leaves these unread. */
static void note_unread_options(struct config *config, const struct lnetctl_file *nets,
				bool with_routing)
{
	for (enum text_id id = TEXT_networks; id <= TEXT_forwarding; id++)
		if (*config_text(config, id) && (id != TEXT_forwarding || !with_routing))
			config_note(
				config, SEVERITY_WARNING, "no-effect",
				config_text_place(config, id),
				"%s has no effect: lnet.service takes nets, routes and forwarding from %.100s alone. It counts only if a mount starts LNet instead",
				config_params[PARAM_COUNT + id].name, nets->name);
}

static int start(struct config *config, const struct documents *docs, struct lnd_error *why)
{
	const struct lnetctl_file *nets =
		with_section(docs, "net") ?: with_section(docs, "ip2nets");
	bool has_options = config->has_settings;
	int err = 0;

	config->names_nets = nets;
	config->forwards = TRI_FALSE;
	if (!nets) {
		config_start_nets(config);
		config_start_routes(config);
		config->routes_unseen =
			!config->names_nets && !config->route_count && !with_section(docs, "route");
	} else if (!nets->is_listing) {
		note_unread_options(config, nets, with_section(docs, "routing"));
	}
	if (nets)
		err = lnetctl_read(config, nets, why);
	for (size_t i = 0; !err && i < docs->count; i++)
		if (&docs->all[i] != nets)
			err = lnetctl_read(config, &docs->all[i], why);
	if (!nets || !nets->is_listing || with_section(docs, "global") ||
	    with_section(docs, "routing"))
		return err;
	/* "net show" says nothing of routes or forwarding. */
	if (has_options && !with_section(docs, "route"))
		config_start_routes(config);
	if (!*config_text(config, TEXT_networks) && !*config_text(config, TEXT_ip2nets)) {
		config->routes_unseen = !config->route_count;
		if (!config->forwards_place.file)
			config->forwards = TRI_UNKNOWN;
	}
	return err;
}

static int read_config(const struct host *host, bool running, struct config *config,
		       struct lnd_error *why)
{
	struct documents docs;
	int err = 0;

	docs.count = 0;
	for (size_t i = 0; !err && i < host->file_count; i++)
		err = read_file(config, &host->files[i], running, &docs, why);
	if (!err && running && !with_section(&docs, "net"))
		err = -ENODATA;
	err = err ?: start(config, &docs, why);
	if (!err)
		config_settle(config);
	while (docs.count)
		yaml_file_free(&docs.all[--docs.count].yaml);
	if (!err && config->out_of_memory)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", host->name);
	return err;
}

/* NULL if the host's files do not show it. */
static struct config *read_running(const struct host *host, int release, bool opa)
{
	struct config *running = NULL;

	for (size_t i = 0; !running && i < host->file_count; i++)
		if (host->files[i].role == FILE_STATE)
			running = config_new(release, opa);
	if (running && !read_config(host, true, running, NULL))
		return running;
	config_free(running);
	return NULL;
}

static void note_running(struct config *config, const char *what, const char *net, int now,
			 int next)
{
	if (now != next)
		config_note(
			config, SEVERITY_WARNING, "running-differs", (struct place){ 0 },
			"the running LNet has %s%s %d, but these files give %d; it is the files that are checked",
			what, net, now, next);
}

static void compare_with_running(struct config *config, const struct config *running)
{
	for (size_t i = 0; i < running->net_count; i++) {
		const struct config_net *now = &running->nets[i];
		struct config_net *next = (struct config_net *)config_find_net(config, now->id);
		struct nid_text name = config_net_name(now->id);

		note_running(config, "a count of interfaces on ", name.text, (int)now->ni_count,
			     next ? (int)(next->ni_count ?: 1) : 0);
		if (!next)
			continue;
		note_running(config, "peer_credits on ", name.text,
			     now->settings[PARAM_peer_credits].value,
			     next->settings[PARAM_peer_credits].value);
		if (!next->ni_count || !next->nis[0].nid) {
			memcpy(next->nis, now->nis, sizeof(next->nis));
			next->ni_count = now->ni_count;
		}
	}
	if (!running->routes_unseen)
		note_running(config, "a count of routes of", "", (int)running->route_count,
			     (int)config->route_count);
	if (running->forwards != TRI_UNKNOWN)
		note_running(config, "routing set to", "", running->forwards == TRI_TRUE,
			     config->forwards == TRI_TRUE);
}

int host_read(const struct host *host, int release, bool opa, struct config **out,
	      struct lnd_error *why)
{
	struct config *config, *running;
	int err;

	if (host->error)
		return lnd_fail(why, -EIO, "%s", host->error);
	config = config_new(release, opa);
	if (!config)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", host->name);
	err = read_config(host, false, config, why);
	if (err) {
		config_free(config);
		return err;
	}
	running = read_running(host, release, opa);
	if (running && !config->names_nets && !config->will_not_start) {
		config_note(running, SEVERITY_INFO, "assumed", (struct place){ 0 },
			    "no file names the nets, so it is the running LNet that is checked");
		*out = running;
		config_free(config);
		return 0;
	}
	if (running)
		compare_with_running(config, running);
	config_free(running);
	*out = config;
	return 0;
}
