// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/modprobe.h"

#include "util/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

bool modprobe_is_command(const char *line)
{
	static const char *const commands[] = { "options",   "alias",	"install", "remove",
						"blacklist", "softdep", "weakdep" };
	size_t len;

	line += strspn(line, BLANKS);
	len = strcspn(line, BLANKS);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (len == strlen(commands[i]) && !strncmp(line, commands[i], len))
			return true;
	return false;
}

/* Cut the next word out of @rest, without its quotes. @open is set if one is never closed. */
static char *next_word(char **rest, bool *open)
{
	char *word = *rest + strspn(*rest, BLANKS), *to = word, *from = word;
	char quote = 0;

	if (!*word)
		return NULL;
	for (; *from && (quote || !strchr(BLANKS, *from)); from++) {
		if (*from == quote)
			quote = 0;
		else if (!quote && (*from == '"' || (*from == '\'' && to > word && to[-1] == '=')))
			quote = *from;
		else
			*to++ = *from;
	}
	*rest = from + (*from != 0);
	*to = 0;
	*open = quote;
	return word;
}

/* The kernel and modprobe take '-' and '_' for the same. */
static void underscore(char *name)
{
	while ((name = strchr(name, '-')))
		*name = '_';
}

static bool parse_net(struct config *config, const char *text, size_t len, struct place place,
		      uint32_t *id)
{
	struct lnd_error why;
	char name[32];

	snprintf(name, sizeof(name), "%.*s", (int)len, text);
	if (!lnd_net_parse(name, id, &why))
		return true;
	config_note(config, SEVERITY_ERROR, "bad-value", place, "%.200s; LNet will not start",
		    why.text);
	return false;
}

static const char *skip_partitions(const char *at)
{
	at += strspn(at, BLANKS);
	if (*at == '[' && strchr(at, ']'))
		at = strchr(at, ']') + 1;
	return at + strspn(at, BLANKS);
}

/* "o2ib1(ib0[0],ib1)[0,1]". Returns where it ends, or NULL after a note. */
static const char *read_net(struct config *config, const char *at, struct place place)
{
	size_t len = strcspn(at, BLANKS "([,;");
	struct config_net *net;
	uint32_t id;

	if (!parse_net(config, at, len, place, &id))
		return NULL;
	net = config_add_net(config, id, place);
	at += len;
	if (at[strspn(at, BLANKS)] != '(')
		return *at == '[' ? skip_partitions(at) : at;
	for (at += strspn(at, BLANKS); *at == '(' || *at == ','; at = skip_partitions(at + len)) {
		char netdev[16];

		at += 1 + strspn(at + 1, BLANKS);
		len = strcspn(at, BLANKS "[,)");
		snprintf(netdev, sizeof(netdev), "%.*s", (int)len, at);
		if (net && len)
			config_add_ni(config, net, netdev, 0);
	}
	if (*at == ')')
		return skip_partitions(at + 1);
	config_note(
		config, SEVERITY_ERROR, "bad-value", place,
		"the interfaces of %s lack their ')'; LNet will not start. A list with spaces in it needs quotes",
		config_net_name(id).text);
	return NULL;
}

/* Of several, only the last counts. */
static void forget_nets(struct config *config, struct place *option, struct place place,
			const char *name)
{
	size_t kept = 0;

	if (option->file)
		config_note(config, SEVERITY_WARNING, "overridden", *option,
			    "%s has no effect: %.150s:%u sets it again", name, place.file,
			    place.line);
	for (size_t i = 0; i < config->net_count; i++)
		if (config->nets[i].place.file != option->file ||
		    config->nets[i].place.line != option->line)
			memmove(&config->nets[kept++], &config->nets[i], sizeof(*config->nets));
	config->net_count = kept;
	*option = place;
}

static void read_networks(struct config *config, const char *at, struct place place)
{
	forget_nets(config, &config->networks, place, "networks");
	while (at && *(at += strspn(at, BLANKS ",")))
		at = read_net(config, at, place);
}

static const char *next_rule(const char *at)
{
	at += strcspn(at, ";");
	return at + strspn(at, BLANKS ";");
}

/* "o2ib0(ib0) 10.0.0.*; tcp0 192.168.*.*" */
static void read_ip2nets(struct config *config, const char *at, struct place place)
{
	forget_nets(config, &config->ip2nets, place, "ip2nets");
	config_note(
		config, SEVERITY_INFO, "assumed", place,
		"which nets of ip2nets apply depends on the node's addresses; all are taken to");
	for (at += strspn(at, BLANKS ";"); at && *at; at = at ? next_rule(at) : NULL)
		at = *at == '#' ? at : read_net(config, at, place);
}

/* "o2ib1 10.0.0.1@o2ib; [tcp1,tcp2] 2 10.0.0.[2-3]@o2ib" */
static void read_routes(struct config *config, const char *at)
{
	for (at += strspn(at, BLANKS ";"); *at; at = next_rule(at)) {
		const char *end = at + strcspn(at, BLANKS ";");

		while (at < end) {
			size_t len = strcspn(at, BLANKS ";[],");
			char name[32];
			uint32_t id;

			snprintf(name, sizeof(name), "%.*s", (int)len, at);
			if (!lnd_net_parse(name, &id, NULL))
				config_add_route(config, id);
			at += len ? len : 1;
		}
	}
}

static void set_option(struct config *config, enum param_id id, const char *text,
		       struct place place)
{
	const struct param *param = &config_params[id];
	struct setting *setting = &config->options[id];
	char *end;
	long value = strtol(text, &end, 0);

	if (end == text || *end || value < INT32_MIN || value > INT32_MAX) {
		config_note(config, SEVERITY_ERROR, "bad-value", place,
			    "%s takes a whole number, not '%.40s'; the %s module will not load",
			    param->name, text, module_names[param->module]);
		return;
	}
	if (text[0] == '0' && value > 7 && (text[1] | 0x20) != 'x')
		config_note(config, SEVERITY_WARNING, "octal", place,
			    "%s=%.40s means %ld: a leading 0 makes it octal", param->name, text,
			    value);
	if (setting->place.file && setting->asked != value)
		config_note(config, SEVERITY_WARNING, "overridden", setting->place,
			    "%s=%d has no effect: %.150s:%u sets it to %ld", param->name,
			    setting->asked, place.file, place.line, value);
	*setting = (struct setting){ .value = value, .asked = value, .place = place };
}

static void note_unknown(struct config *config, enum module module, const char *name,
			 struct place place)
{
	enum module other = module == MODULE_LNET ? MODULE_O2IBLND : MODULE_LNET;
	struct guess guess = { .word = name };
	char prefixed[80];

	snprintf(prefixed, sizeof(prefixed), "lnet_%s", name);
	for (const struct param *param = config_params; param->name; param++)
		if (param->module == module)
			guess_offer(&guess, param->name);
	if (param_find(module, prefixed))
		guess.best = param_find(module, prefixed)->name;
	else if (param_find(other, name))
		guess.best = NULL;
	if (guess.best)
		config_note(config, SEVERITY_WARNING, "unknown-option", place,
			    "%s has no option '%.64s', so it has no effect; did you mean %s?",
			    module_names[module], name, guess.best);
	else if (param_find(other, name))
		config_note(config, SEVERITY_WARNING, "unknown-option", place,
			    "%.64s has no effect here: it is an option of %s, not of %s", name,
			    module_names[other], module_names[module]);
	else
		config_note(config, SEVERITY_WARNING, "unknown-option", place,
			    "%s has no option '%.64s', so it has no effect", module_names[module],
			    name);
}

static void read_option(struct config *config, const struct param *param, const char *value,
			struct place place)
{
	if (param->since > config->release)
		config_note(config, SEVERITY_WARNING, "no-effect", place,
			    "%s has no effect: it came with Lustre 2.%d", param->name,
			    param->since);
	else if (!value)
		config_note(
			config, SEVERITY_ERROR, "bad-value", place,
			"%s has no value, so the %s module will not load; write %s=VALUE with no spaces",
			param->name, module_names[param->module], param->name);
	else if (param - config_params < PARAM_COUNT)
		set_option(config, param - config_params, value, place);
	else if (!strcmp(param->name, "networks"))
		read_networks(config, value, place);
	else if (!strcmp(param->name, "ip2nets"))
		read_ip2nets(config, value, place);
	else if (!strcmp(param->name, "routes"))
		read_routes(config, value);
}

static void read_options(struct config *config, enum module module, char *rest, struct place place)
{
	bool open = false, remark = false, after_bare = false;
	char *word;

	while ((word = next_word(&rest, &open))) {
		char *value = strchr(word, '=');
		const struct param *param;

		if (value)
			*value++ = 0;
		underscore(word);
		remark |= *word == '#';
		param = param_find(module, word);
		if (param && remark)
			config_note(
				config, SEVERITY_WARNING, "not-a-comment", place,
				"%s counts although it follows '#': modprobe has comments only on lines of their own",
				word);
		if (open && !remark)
			config_note(
				config, SEVERITY_ERROR, "bad-value", place,
				"a quote in %.64s is never closed, so it takes in the rest of the line",
				word);
		else if (param)
			read_option(config, param, value, place);
		else if (!remark && !after_bare)
			note_unknown(config, module, word, place);
		/* The pieces of "name = value" earn one note. */
		after_bare = param ? !value || !*value : after_bare && !*word && value && !*value;
	}
}

static void note_other_module(struct config *config, const char *name, struct place place)
{
	struct guess guess = { .word = name };

	guess_offer(&guess, "ko2iblnd");
	guess_offer(&guess, "ko2iblnd_opa");
	if (!strcasecmp(name, "lnet") || !strcmp(name, "inet"))
		guess.best = "lnet";
	if (guess.best && guess.distance <= 2)
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"there is no module '%.64s', so the line has no effect; did you mean %s?",
			name, strchr(guess.best, '_') ? "ko2iblnd-opa" : guess.best);
	else if (!strncmp(name, "ko2iblnd", 8))
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"'options ko2iblnd-%.64s' has no effect unless the module is loaded under that alias, and Lustre's probe picks only ko2iblnd-opa",
			name + 8 + (name[8] == '_'));
	else
		return;
	config->has_settings = true;
}

void modprobe_read(struct config *config, char *line, struct place place)
{
	bool open;
	char *command = next_word(&line, &open), *module = next_word(&line, &open);

	if (!module)
		return;
	underscore(module);
	if (!strcmp(command, "blacklist") && !strcmp(module, "ko2iblnd"))
		config_note(
			config, SEVERITY_INFO, "blacklisted", place,
			"ko2iblnd is blacklisted, which can keep LNet from loading it on demand");
	if (strcmp(command, "options") != 0)
		return;
	if (!strcmp(module, "lnet")) {
		read_options(config, MODULE_LNET, line, place);
	} else if (!strcmp(module, "ko2iblnd") ||
		   (config->opa && !strcmp(module, "ko2iblnd_opa"))) {
		read_options(config, MODULE_O2IBLND, line, place);
	} else if (!strcmp(module, "ko2iblnd_opa")) {
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"'options ko2iblnd-opa' has no effect without an Omni-Path or qib device; if the node has one, give --opa. To tune other adapters, write 'options ko2iblnd'");
	} else {
		note_other_module(config, module, place);
		return;
	}
	config->has_settings = true;
}
