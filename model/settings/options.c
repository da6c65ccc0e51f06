// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Setting a module's options. Some refuse a value because of those that were set before it. */
#include "model/settings/config.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int32_t config_option(const struct config *config, const struct param *param)
{
	const struct setting *option = &config->options[param - config_params];

	return option->place.file ? option->value : param_default(param, config->release);
}

static const char *refusal_of(const struct config *config, const struct param *param, int64_t value)
{
	static char text[120];
	int32_t retries = CONFIG_OPTION(config, lnet_retry_count);
	int32_t timeout = CONFIG_OPTION(config, lnet_transaction_timeout);
	bool is_retries = param == &config_params[PARAM_lnet_retry_count];
	bool is_old = config->release <= 12;

	if (value < param->least || value > param->most)
		snprintf(text, sizeof(text), "it must be from %" PRId64 " to %" PRId64,
			 param->least, param->most);
	else if (is_retries && !CONFIG_OPTION(config, lnet_health_sensitivity) && (value || is_old))
		return "lnet_health_sensitivity is 0 by then, which allows no retries";
	else if (is_retries && value > timeout)
		snprintf(text, sizeof(text),
			 "it cannot exceed lnet_transaction_timeout, which is %d by then", timeout);
	else if (param == &config_params[PARAM_lnet_transaction_timeout] && config->release >= 12 &&
		 value + is_old <= retries)
		snprintf(text, sizeof(text), "it must exceed lnet_retry_count, which is %d by then",
			 retries);
	else
		return NULL;
	return text;
}

static void turn_retries_off(struct config *config, struct place place)
{
	struct setting *retries = &config->options[PARAM_lnet_retry_count];

	if (retries->place.file && retries->value)
		config_note(
			config, SEVERITY_WARNING, "clamped", retries->place,
			"lnet_retry_count=%d becomes 0: lnet_health_sensitivity=0 turns resends off",
			retries->value);
	if (!retries->place.file)
		retries->place = place;
	retries->value = 0;
}

const char *config_set_option(struct config *config, const struct param *param, int64_t value,
			      struct place place)
{
	const char *refusal = refusal_of(config, param, value);

	if (refusal)
		return refusal;
	if (param == &config_params[PARAM_lnet_health_sensitivity] && !value)
		turn_retries_off(config, place);
	if (param == &config_params[PARAM_lnet_peer_discovery_disabled])
		value = value != 0;
	if (value > INT32_MAX)
		value = INT32_MAX;
	config->options[param - config_params] = (struct setting){ value, value, place, false };
	return NULL;
}

const char *config_text(const struct config *config, enum text_id id)
{
	return config->texts[id] ?: "";
}

struct place config_text_place(const struct config *config, enum text_id id)
{
	return config->options[PARAM_COUNT + id].place;
}

static bool is_listed(const char *word, const char *list)
{
	char spaced[64];

	snprintf(spaced, sizeof(spaced), " %s ", word);
	return !strchr(word, ' ') && strstr(list, spaced);
}

void config_set_text(struct config *config, enum text_id id, const char *text, struct place place)
{
	static const char classes[] =
		" best_effort low_latency dedicated_access bulk_data scavenger network_ctrl ";
	enum { LONGEST_TEXT = 1024 }; /* that the kernel takes for any module's option */
	const struct param *param = &config_params[PARAM_COUNT + id];

	if (config->texts[id] && strcmp(config->texts[id], text) != 0)
		config_note(
			config, SEVERITY_WARNING, "overridden", config_text_place(config, id),
			"%s has no effect: %.150s:%u sets it again%s", param->name, place.file,
			place.line,
			id == TEXT_networks && place.file != config_text_place(config, id).file ?
				". If the files are different nodes', give each as an argument" :
				"");
	if (strlen(text) > LONGEST_TEXT)
		config_refuse(
			config, param->module, place,
			"%s is longer than %d characters, so the module will not load; use lnet.conf",
			param->name, LONGEST_TEXT);
	if (id == TEXT_accept && !is_listed(text, " secure all none "))
		config_refuse(config, MODULE_LNET, place,
			      "accept is secure, all or none, not '%.40s'; LNet will not start",
			      text);
	if (id == TEXT_traffic_class && !is_listed(text, classes))
		config_refuse(config, MODULE_KFILND, place,
			      "traffic_class '%.40s' keeps kkfilnd from loading; choose from%s",
			      text, classes);
	free(config->texts[id]);
	config->texts[id] = strdup(text);
	config->out_of_memory |= !config->texts[id];
	config->options[PARAM_COUNT + id].place = place;
}
