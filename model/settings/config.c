// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/config.h"

#include "model/nid.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct config *config_new(int release, bool opa)
{
	struct config *config = calloc(1, sizeof(*config));

	if (config) {
		config->release = release;
		config->opa = opa;
	}
	return config;
}

void config_free(struct config *config)
{
	for (size_t i = 0; config && i < config->file_count; i++)
		free(config->files[i]);
	free(config);
}

struct config_net *config_add_net(struct config *config, uint32_t id, struct place place)
{
	struct config_net *net;

	for (net = config->nets; net < config->nets + config->net_count; net++)
		if (net->id == id)
			return net;
	if (config->net_count == CONFIG_MAX_NETS) {
		config_note(config, SEVERITY_WARNING, "not-read", place,
			    "nets after the first %d are not checked", CONFIG_MAX_NETS);
		return NULL;
	}
	config->net_count++;
	*net = (struct config_net){ .id = id, .place = place };
	return net;
}

struct config_ni *config_add_ni(struct config *config, struct config_net *net, const char *netdev,
				lnd_nid_t nid)
{
	struct config_ni *ni = net->nis;

	while (ni < net->nis + net->ni_count && !(nid && ni->nid == nid) &&
	       !(*netdev && !strcmp(ni->netdev, netdev) && !(nid && ni->nid)))
		ni++;
	if (ni == net->nis + CONFIG_MAX_NIS) {
		config_note(config, SEVERITY_WARNING, "not-read", net->place,
			    "interfaces after the first %d of a net are not listed",
			    CONFIG_MAX_NIS);
		return NULL;
	}
	net->ni_count += ni == net->nis + net->ni_count;
	if (nid)
		ni->nid = nid;
	if (*netdev)
		snprintf(ni->netdev, sizeof(ni->netdev), "%s", netdev);
	return ni;
}

void config_add_route(struct config *config, uint32_t net)
{
	for (size_t i = 0; i < config->route_count; i++)
		if (config->routes[i] == net)
			return;
	if (config->route_count < CONFIG_MAX_NETS)
		config->routes[config->route_count++] = net;
}

static bool same_note(const struct config_note *a, const struct config_note *b)
{
	return a->place.file == b->place.file && a->place.line == b->place.line &&
	       !strcmp(a->text, b->text);
}

void config_note(struct config *config, enum severity severity, const char *cause,
		 struct place place, const char *format, ...)
{
	struct config_note note = { .severity = severity, .cause = cause, .place = place };
	va_list args;

	va_start(args, format);
	vsnprintf(note.text, sizeof(note.text), format, args);
	va_end(args);
	config->will_not_start |= !strcmp(cause, "bad-value");
	for (size_t i = 0; i < config->note_count; i++)
		if (same_note(&config->notes[i], &note))
			return;
	if (config->note_count < CONFIG_MAX_NOTES) {
		config->notes[config->note_count++] = note;
		return;
	}
	config->notes_dropped++;
	if (severity == SEVERITY_ERROR)
		config->notes[CONFIG_MAX_NOTES - 1] = note;
}

struct nid_text config_net_name(uint32_t id)
{
	return net_str(id ? id : LND_NET_O2IB << 16);
}
