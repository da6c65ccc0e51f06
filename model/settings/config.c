// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/config.h"

#include "util/array.h"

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
	if (!config)
		return;
	for (size_t i = 0; i < config->file_count; i++)
		free(config->files[i]);
	for (size_t i = 0; i < TEXT_COUNT; i++)
		free(config->texts[i]);
	free(config->nets);
	free(config->routes);
	free(config->addresses);
	free(config->notes);
	free(config);
}

const struct config_net *config_find_net(const struct config *config, uint32_t id)
{
	for (size_t i = 0; i < config->net_count; i++)
		if (config->nets[i].id == id)
			return &config->nets[i];
	return NULL;
}

struct config_net *config_add_net(struct config *config, uint32_t id, struct place place)
{
	struct config_net *net = (struct config_net *)config_find_net(config, id);

	if (net)
		return net;
	if (config->net_count == CONFIG_MAX_NETS) {
		config_note(config, SEVERITY_WARNING, "not-read", place,
			    "nets after the first %d are not checked", CONFIG_MAX_NETS);
		return NULL;
	}
	net = ARRAY_ADD(config->nets, config->net_count);
	config->out_of_memory |= !net;
	if (net) {
		net->id = id;
		net->place = place;
	}
	return net;
}

void config_add_address(struct config *config, const char *netdev, uint32_t ipv4, bool is_down)
{
	struct config_address *address;

	/* A sosreport lists them several times, and not always with the flags. */
	for (size_t i = 0; i < config->address_count; i++) {
		address = &config->addresses[i];
		if (address->ipv4 == ipv4 && !strcmp(address->netdev, netdev)) {
			address->is_down |= is_down;
			return;
		}
	}
	address = ARRAY_ADD(config->addresses, config->address_count);
	config->out_of_memory |= !address;
	if (address) {
		snprintf(address->netdev, sizeof(address->netdev), "%s", netdev);
		address->ipv4 = ipv4;
		address->is_down = is_down;
	}
}

const char *config_first_netdev(const struct config *config)
{
	for (size_t i = 0; i < config->address_count; i++)
		if (!config->addresses[i].is_down)
			return config->addresses[i].netdev;
	return config->address_count ? config->addresses[0].netdev : "";
}

enum tri config_starts(const struct config *config)
{
	if (config->will_not_start)
		return TRI_FALSE;
	for (size_t i = 0; i < config->net_count; i++) {
		enum module module = module_of_net(config->nets[i].id);

		if (module == MODULE_OTHER || config->may_not_load[module])
			return TRI_UNKNOWN;
	}
	return config->may_not_load[MODULE_LNET] ? TRI_UNKNOWN : TRI_TRUE;
}

bool config_knows_net(const struct config *config, uint32_t net)
{
	enum { TYPE_EFA = 18, TYPE_BXI3F = 19 };

	if (net >> 16 == TYPE_EFA || net >> 16 == TYPE_BXI3F)
		return config->release >= 17;
	return module_of_net(net) != MODULE_KFILND || config->release >= 15;
}

/* Other drivers name a device, and make their address from it. */
static bool uses_netdevs(uint32_t net)
{
	return net &&
	       (module_of_net(net) == MODULE_O2IBLND || module_of_net(net) == MODULE_SOCKLND);
}

lnd_nid_t config_nid_of(const struct config *config, const char *netdev, uint32_t net)
{
	for (size_t i = 0; uses_netdevs(net) && i < config->address_count; i++)
		if (!strcmp(config->addresses[i].netdev, netdev) && !config->addresses[i].is_down)
			return config->addresses[i].ipv4 ?
				       lnd_nid_make(net, config->addresses[i].ipv4) :
				       0;
	return 0;
}

bool config_lacks_netdev(const struct config *config, const char *netdev, uint32_t net)
{
	for (size_t i = 0; i < config->address_count; i++)
		if (!strcmp(config->addresses[i].netdev, netdev) && !config->addresses[i].is_down &&
		    (config->addresses[i].ipv4 || module_of_net(net) == MODULE_SOCKLND))
			return false;
	return config->address_count && uses_netdevs(net);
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

static bool same_note(const struct config_note *a, const struct config_note *b)
{
	return a->place.file == b->place.file && a->place.line == b->place.line &&
	       !strcmp(a->text, b->text);
}

static void add_note(struct config *config, const struct config_note *note)
{
	struct config_note *room;

	for (size_t i = 0; i < config->note_count; i++)
		if (same_note(&config->notes[i], note))
			return;
	if (config->note_count == CONFIG_MAX_NOTES) {
		config->notes_dropped++;
		if (note->severity == SEVERITY_ERROR)
			config->notes[CONFIG_MAX_NOTES - 1] = *note;
		return;
	}
	room = ARRAY_ADD(config->notes, config->note_count);
	config->out_of_memory |= !room;
	if (room)
		*room = *note;
}

void config_note(struct config *config, enum severity severity, const char *cause,
		 struct place place, const char *format, ...)
{
	struct config_note note = { severity, cause, MODULE_OTHER, place, "" };
	va_list args;

	va_start(args, format);
	vsnprintf(note.text, sizeof(note.text), format, args);
	va_end(args);
	add_note(config, &note);
}

void config_refuse(struct config *config, enum module module, struct place place,
		   const char *format, ...)
{
	struct config_note note = { SEVERITY_ERROR, "bad-value", module, place, "" };
	va_list args;

	va_start(args, format);
	vsnprintf(note.text, sizeof(note.text), format, args);
	va_end(args);
	config->refused[module] = true;
	add_note(config, &note);
}

struct nid_text config_net_name(uint32_t id)
{
	return net_str(id ? id : LND_NET_O2IB << 16);
}
