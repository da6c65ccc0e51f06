/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The parameters of lnet and its drivers, release by release. */
#ifndef MODEL_SETTINGS_PARAMS_H
#define MODEL_SETTINGS_PARAMS_H

#include <lnd/base.h>

#define CONFIG_MAX_NIS 64 /* on one net */

/* A release is the number after "2.". */
#define RELEASE_OLDEST 10
#define RELEASE_NEWEST 17

enum module { MODULE_O2IBLND, MODULE_LNET, MODULE_SOCKLND, MODULE_KFILND, MODULE_OTHER };

/* clang-format off */
/* PARAM(name, module, key in lnetctl's YAML, default in the newest release, first release, range) */
#define CONFIG_PARAMS(PARAM) \
	PARAM(peer_credits, O2IBLND, "peer_credits", 8, 10, INT) \
	PARAM(peer_credits_hiw, O2IBLND, "peercredits_hiw", 0, 10, INT) \
	PARAM(concurrent_sends, O2IBLND, "concurrent_sends", 0, 10, INT) \
	PARAM(credits, O2IBLND, "credits", 256, 10, INT) \
	PARAM(conns_per_peer, O2IBLND, "conns_per_peer", 1, 10, UINT) \
	PARAM(map_on_demand, O2IBLND, "map_on_demand", 1, 10, INT) \
	PARAM(service, O2IBLND, NULL, 987, 10, INT) \
	PARAM(require_privileged_port, O2IBLND, NULL, 0, 10, INT) \
	PARAM(use_privileged_port, O2IBLND, NULL, 1, 10, INT) \
	PARAM(timeout, O2IBLND, "timeout", 50, 10, INT) \
	PARAM(cksum, O2IBLND, NULL, 0, 10, INT) \
	PARAM(keepalive, O2IBLND, NULL, 100, 10, INT) \
	PARAM(retry_count, O2IBLND, NULL, 5, 10, INT) \
	PARAM(rnr_retry_count, O2IBLND, NULL, 6, 10, INT) \
	PARAM(peer_timeout, O2IBLND, "peer_timeout", 180, 10, INT) \
	PARAM(peer_buffer_credits, O2IBLND, "peer_buffer_credits", 0, 10, INT) \
	PARAM(ntx, O2IBLND, "ntx", 512, 10, INT) \
	PARAM(fmr_pool_size, O2IBLND, "fmr_pool_size", 512, 10, INT) \
	PARAM(fmr_flush_trigger, O2IBLND, "fmr_flush_trigger", 384, 10, INT) \
	PARAM(fmr_cache, O2IBLND, "fmr_cache", 1, 10, INT) \
	PARAM(nscheds, O2IBLND, NULL, 0, 10, INT) \
	PARAM(ib_mtu, O2IBLND, NULL, 0, 10, INT) \
	PARAM(dev_failover, O2IBLND, NULL, 0, 10, INT) \
	PARAM(wrq_sge, O2IBLND, NULL, 2, 10, UINT) \
	PARAM(use_fastreg_gaps, O2IBLND, NULL, 0, 11, INT) \
	PARAM(tos, O2IBLND, "tos", -1, 16, TOS) \
	PARAM(lnet_transaction_timeout, LNET, "transaction_timeout", 150, 11, POSITIVE) \
	PARAM(lnet_retry_count, LNET, "retry_count", 2, 12, UINT) \
	PARAM(lnet_health_sensitivity, LNET, "health_sensitivity", 100, 12, HEALTH) \
	PARAM(lnet_peer_discovery_disabled, LNET, "discovery", 0, 11, UINT) \
	PARAM(lnet_recovery_interval, LNET, "recovery_interval", 1, 12, UINT) \
	PARAM(lnet_recovery_limit, LNET, "recovery_limit", 0, 14, UINT) \
	PARAM(lnet_response_tracking, LNET, "response_tracking", 3, 14, TRACKING) \
	PARAM(lnet_max_recovery_ping_interval, LNET, "max_recovery_ping_interval", 900, 16, POSITIVE) \
	PARAM(lnet_drop_asym_route, LNET, "drop_asym_route", 0, 12, UINT) \
	PARAM(avoid_asym_router_failure, LNET, NULL, 1, 10, INT) \
	PARAM(accept_port, LNET, NULL, 988, 10, INT) \
	PARAM(tiny_router_buffers, LNET, NULL, 0, 10, INT) \
	PARAM(small_router_buffers, LNET, NULL, 0, 10, INT) \
	PARAM(large_router_buffers, LNET, NULL, 0, 10, INT)

/* The options that take text, and whose value matters here. */
#define CONFIG_TEXTS(PARAM) \
	PARAM(networks, LNET, NULL, 0, 10, TEXT) \
	PARAM(ip2nets, LNET, NULL, 0, 10, TEXT) \
	PARAM(routes, LNET, NULL, 0, 10, TEXT) \
	PARAM(forwarding, LNET, NULL, 0, 10, TEXT) \
	PARAM(accept, LNET, NULL, 0, 10, TEXT) \
	PARAM(ipif_name, O2IBLND, NULL, 0, 10, TEXT) \
	PARAM(traffic_class, KFILND, NULL, 0, 15, TEXT)
/* clang-format on */

#define PARAM_CONSTANT(name, ...) PARAM_##name,
enum param_id { CONFIG_PARAMS(PARAM_CONSTANT) PARAM_COUNT };

#define TEXT_CONSTANT(name, ...) TEXT_##name,
enum text_id { CONFIG_TEXTS(TEXT_CONSTANT) TEXT_COUNT };

#define PARAM_ROWS 144 /* at least those of config_params */

struct param {
	const char *name;
	enum module module;
	const char *yaml_key;
	int32_t initial;
	int since;
	int64_t least, most; /* outside them the module does not load; both 0 for text */
};

/* Those above, in their order, then those whose value does not matter here; a NULL name ends it. */
extern const struct param config_params[];

extern const char *const module_names[MODULE_OTHER];

/* NULL if there is none. */
const struct param *param_find(enum module module, const char *name);

const struct param *param_with_key(enum module module, const char *yaml_key);

/* What stands for @id on a net of the driver @module; NULL if it has no such setting. */
const struct param *param_on(enum module module, enum param_id id);

/* The driver of @net; 0 stands for any o2ib net. */
enum module module_of_net(uint32_t net);

int32_t param_default(const struct param *param, int release);

/* "2.15", "2.15.8" or "2.14.0-ddn154". Returns 0 or -EINVAL. */
int release_parse(const char *text, int *release, struct lnd_error *why);

#endif
