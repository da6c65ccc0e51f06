/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One kernel node's LNet settings: as its files give them, and as they take effect. */
#ifndef MODEL_SETTINGS_CONFIG_H
#define MODEL_SETTINGS_CONFIG_H

#include "model/known.h"
#include "model/nid.h"
#include "model/settings/params.h"
#include "model/severity.h"

#define CONFIG_MAX_SIZE	     (32U << 20) /* of one file; a large site's export lists every peer */
#define CONFIG_MAX_FILES     256
#define CONFIG_MAX_NETS	     64
#define CONFIG_MAX_NOTES     200
#define CONFIG_MAX_ROUTES    16384
#define CONFIG_MAX_ADDRESSES 4096

/* A line of a file; the file is NULL for none. */
struct place {
	const char *file;
	uint32_t line;
};

struct setting {
	int32_t value;
	int32_t asked;	    /* differs from the value if that was clamped */
	struct place place; /* nowhere for a default */
	bool left_out;	    /* of the block at that place, which makes it this value */
};

struct config_ni {
	lnd_nid_t nid; /* 0 if not given */
	char netdev[16];
};

struct config_net {
	uint32_t id; /* as nid_net(); 0 stands for any o2ib net, where the files name none */
	struct place place;
	bool imported;	 /* by lnetctl */
	bool is_unsound; /* it comes up with values that its driver never checked */
	size_t ni_count;
	struct config_ni nis[CONFIG_MAX_NIS];
	struct setting settings[PARAM_COUNT]; /* those that param_on() gives its driver */
	uint16_t max_frags;
	bool fixed_frags;
};

struct config_route {
	uint32_t net;
	lnd_nid_t gateway;
	int32_t hops; /* -1 if not given */
	uint32_t priority;
	struct place place;
	bool stranded; /* its gateway is on no local net, so LNet left it out */
};

struct config_address {
	char netdev[16];
	uint32_t ipv4; /* 0 for an IPv6 address */
	bool is_down;  /* its interface lacks the flag UP, so LNet passes over it */
};

/* What the options say of the number of CPU partitions; 0 where they do not. */
struct config_partitions {
	int asked, in_pattern;
	bool has_no_pattern; /* only then does the number that is asked for count */
};

/* Something that the administrator should hear about a line. */
struct config_note {
	enum severity severity; /* an error keeps LNet from starting, or from talking */
	const char *cause;
	enum module module; /* of a "bad-value": the one that will not load or start */
	struct place place;
	char text[320];
};

struct config {
	int release;
	bool opa; /* the node has an Omni-Path or qib device */

	struct setting options[PARAM_ROWS]; /* of the modules, and lnetctl's "global" */
	char *texts[TEXT_COUNT];
	size_t net_count, route_count, address_count, note_count, notes_dropped, file_count;
	struct config_net *nets;
	struct config_route *routes;
	struct config_address *addresses; /* none if they are not known */
	struct config_note *notes;
	char *files[CONFIG_MAX_FILES];

	enum tri forwards;
	struct place forwards_place;
	bool has_settings, will_not_start, out_of_memory;
	bool names_nets;    /* if not, the one net is a guess */
	bool nets_assumed;  /* ip2nets offers several, and the addresses are not known */
	bool routes_unseen; /* its nets come from a listing that would not show routes */
	bool refused[MODULE_OTHER];
	bool has_install[MODULE_OTHER + 1]; /* the last is libcfs */
	bool may_not_load[MODULE_OTHER];    /* its install command is not understood */
	struct config_partitions partitions;
};

/*
 * Fill a config in the order in which a node starts: addresses and module options, then
 * config_start_nets() and _routes() unless lnetctl adds the nets, then lnetctl's YAML, then
 * config_settle(). NULL if there is no memory.
 */
struct config *config_new(int release, bool opa);
void config_free(struct config *config);

/* Set an option as the kernel would now. Returns NULL, or why it refuses, in static memory. */
const char *config_set_option(struct config *config, const struct param *param, int64_t value,
			      struct place place);
void config_set_text(struct config *config, enum text_id id, const char *text, struct place place);

/* Its value so far, or its default. */
int32_t config_option(const struct config *config, const struct param *param);
#define CONFIG_OPTION(config, name) config_option(config, &config_params[PARAM_##name])

/* "" if it is not given. */
const char *config_text(const struct config *config, enum text_id id);
struct place config_text_place(const struct config *config, enum text_id id);

/* Bring up what "networks" or "ip2nets" ask for, and then "routes" and "forwarding". */
void config_start_nets(struct config *config);
void config_start_routes(struct config *config);
/* Add those of a text in the syntax of that option. */
void config_read_routes(struct config *config, const char *routes, struct place place);

/* Whether its driver takes the settings of @net, which is yet to be added. Notes say why not. */
bool config_net_starts(struct config *config, const struct config_net *net);

/* Apply the release's defaults and clamps. A config that starts then has a net. */
void config_settle(struct config *config);

/* These return NULL, with a note, when there are too many. Adding a net moves the others. */
struct config_net *config_add_net(struct config *config, uint32_t id, struct place place);
struct config_ni *config_add_ni(struct config *config, struct config_net *net, const char *netdev,
				lnd_nid_t nid);
void config_add_address(struct config *config, const char *netdev, uint32_t ipv4, bool is_down);

/* The interface that a tcp net takes if it names none; "" if the addresses are not known. */
const char *config_first_netdev(const struct config *config);

/* Of a settled config. */
enum tri config_starts(const struct config *config);

/* NULL, or in static memory why @list, as "[0,5]", names a CPU partition that cannot exist. */
const char *config_refuses_partitions(const struct config *config, const char *list);

/* Whether its release can parse the name of @net. */
bool config_knows_net(const struct config *config, uint32_t net);

const struct config_net *config_find_net(const struct config *config, uint32_t id);

/* The NID that @netdev gets on @net; 0 if that is not known. */
lnd_nid_t config_nid_of(const struct config *config, const char *netdev, uint32_t net);

/* Whether the addresses are known, and @netdev has none for @net. */
bool config_lacks_netdev(const struct config *config, const char *netdev, uint32_t net);

/* Whether @pattern, such as 10.0.[1-4].*, holds @ipv4. -EINVAL if it is no pattern. */
int ip_pattern_matches(const char *pattern, uint32_t ipv4);

/* Returns 0, or as LNet does: -EINVAL, -EEXIST (so also for a local net) or -EHOSTUNREACH. */
int config_add_route(struct config *config, const struct config_route *route);

/* Visit each word that the brackets in @text stand for. Returns 0, -EINVAL or what @visit did. */
int brackets_expand(const char *text, int (*visit)(void *context, char *word), void *context);

/* A NID as LNet reads it, which without a net is on tcp. */
bool gateway_parse(const char *text, lnd_nid_t *nid);

/* Note the routes that LNet left out, and keep the others. */
void config_settle_routes(struct config *config);

/* How many buffers of PARAM_tiny_router_buffers or its kin a router has. */
int32_t config_router_buffers(const struct config *config, enum param_id id);

void config_note(struct config *config, enum severity severity, const char *cause,
		 struct place place, const char *format, ...) __attribute__((format(printf, 5, 6)));

/* A value with which @module does not load or start. That stops LNet, if it needs the module. */
void config_refuse(struct config *config, enum module module, struct place place,
		   const char *format, ...) __attribute__((format(printf, 4, 5)));

static inline bool config_net_is_o2ib(const struct config_net *net)
{
	return !net->id || net->id >> 16 == LND_NET_O2IB;
}

/* "o2ib1"; "o2ib" for any. */
struct nid_text config_net_name(uint32_t id);

#endif
