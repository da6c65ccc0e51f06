/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One kernel node's LNet settings: as its files give them, and as they take effect. */
#ifndef MODEL_SETTINGS_CONFIG_H
#define MODEL_SETTINGS_CONFIG_H

#include "model/nid.h"
#include "model/settings/params.h"
#include "model/severity.h"
#include "util/input.h"

#define CONFIG_MAX_SIZE	 (32U << 20) /* of one file; a large site's export lists every peer */
#define CONFIG_MAX_FILES 256
#define CONFIG_MAX_NETS	 64
#define CONFIG_MAX_NOTES 200

/* A line of a file; the file is NULL for none. */
struct place {
	const char *file;
	uint32_t line;
};

struct setting {
	int32_t value;
	int32_t asked;	    /* differs from the value if that was clamped */
	struct place place; /* nowhere for a default */
};

struct config_ni {
	lnd_nid_t nid; /* 0 if not given */
	char netdev[16];
};

struct config_net {
	uint32_t id; /* as nid_net(); 0 stands for any o2ib net, where the files name none */
	struct place place;
	size_t ni_count;
	struct config_ni nis[CONFIG_MAX_NIS];
	struct setting settings[PARAM_COUNT]; /* o2ib only */
	uint16_t max_frags;
	bool fixed_frags;
};

/* Something that the administrator should hear about a line. */
struct config_note {
	enum severity severity; /* an error keeps LNet from starting, or from talking */
	const char *cause;
	struct place place;
	char text[320];
};

struct config {
	int release;
	bool opa; /* the node has an Omni-Path or qib device */

	struct setting options[PARAM_COUNT]; /* of the modules, and lnetctl's "global" */
	size_t net_count, route_count, note_count, notes_dropped, file_count;
	struct config_net nets[CONFIG_MAX_NETS];
	uint32_t routes[CONFIG_MAX_NETS]; /* nets that it reaches through a router */
	struct config_note notes[CONFIG_MAX_NOTES];
	char *files[CONFIG_MAX_FILES];
	bool has_settings, will_not_start;
	int folders; /* being read; in one, an empty file masks another and is no mistake */
	struct place networks, ip2nets; /* where these options are given */
};

/* NULL if there is no memory. */
struct config *config_new(int release, bool opa);
void config_free(struct config *config);

/* @path is a file, a folder, "-", or several of those joined by commas. Returns 0 or -errno. */
int config_read(struct config *config, const char *path, struct lnd_error *why);
int config_read_input(struct config *config, struct input *in, struct lnd_error *why);

/* After the last file: apply the release's defaults and clamps. Every config then has a net. */
void config_settle(struct config *config);

/* For the readers. The first two return NULL, with a note, when there are too many. */
struct config_net *config_add_net(struct config *config, uint32_t id, struct place place);
struct config_ni *config_add_ni(struct config *config, struct config_net *net, const char *netdev,
				lnd_nid_t nid);
void config_add_route(struct config *config, uint32_t net);
void config_note(struct config *config, enum severity severity, const char *cause,
		 struct place place, const char *format, ...) __attribute__((format(printf, 5, 6)));

static inline bool config_net_is_o2ib(const struct config_net *net)
{
	return !net->id || net->id >> 16 == LND_NET_O2IB;
}

/* "o2ib1"; "o2ib" for any. */
struct nid_text config_net_name(uint32_t id);

#endif
