/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The parameters of the ko2iblnd and lnet modules, release by release. */
#ifndef MODEL_SETTINGS_PARAMS_H
#define MODEL_SETTINGS_PARAMS_H

#include <lnd/base.h>

#define CONFIG_MAX_NIS 64 /* on one net */

/* A release is the number after "2.". */
#define RELEASE_OLDEST 10
#define RELEASE_NEWEST 17

enum module { MODULE_O2IBLND, MODULE_LNET, MODULE_OTHER };

/* clang-format off */
/* PARAM(name, module, key in lnetctl's YAML, default in the newest release, first release) */
#define CONFIG_PARAMS(PARAM) \
	PARAM(peer_credits, O2IBLND, "peer_credits", 8, 10) \
	PARAM(peer_credits_hiw, O2IBLND, "peercredits_hiw", 0, 10) \
	PARAM(concurrent_sends, O2IBLND, "concurrent_sends", 0, 10) \
	PARAM(credits, O2IBLND, "credits", 256, 10) \
	PARAM(conns_per_peer, O2IBLND, "conns_per_peer", 1, 10) \
	PARAM(map_on_demand, O2IBLND, "map_on_demand", 1, 10) \
	PARAM(service, O2IBLND, NULL, 987, 10) \
	PARAM(require_privileged_port, O2IBLND, NULL, 0, 10) \
	PARAM(use_privileged_port, O2IBLND, NULL, 1, 10) \
	PARAM(timeout, O2IBLND, "timeout", 50, 10) \
	PARAM(cksum, O2IBLND, NULL, 0, 10) \
	PARAM(keepalive, O2IBLND, NULL, 100, 10) \
	PARAM(retry_count, O2IBLND, NULL, 5, 10) \
	PARAM(rnr_retry_count, O2IBLND, NULL, 6, 10) \
	PARAM(peer_timeout, O2IBLND, "peer_timeout", 180, 10) \
	PARAM(peer_buffer_credits, O2IBLND, "peer_buffer_credits", 0, 10) \
	PARAM(ntx, O2IBLND, "ntx", 512, 10) \
	PARAM(fmr_pool_size, O2IBLND, "fmr_pool_size", 512, 10) \
	PARAM(fmr_flush_trigger, O2IBLND, "fmr_flush_trigger", 384, 10) \
	PARAM(fmr_cache, O2IBLND, "fmr_cache", 1, 10) \
	PARAM(nscheds, O2IBLND, NULL, 0, 10) \
	PARAM(ib_mtu, O2IBLND, NULL, 0, 10) \
	PARAM(dev_failover, O2IBLND, NULL, 0, 10) \
	PARAM(wrq_sge, O2IBLND, NULL, 2, 10) \
	PARAM(use_fastreg_gaps, O2IBLND, NULL, 0, 11) \
	PARAM(tos, O2IBLND, "tos", -1, 16) \
	PARAM(lnet_transaction_timeout, LNET, "transaction_timeout", 150, 11) \
	PARAM(lnet_retry_count, LNET, "retry_count", 2, 12) \
	PARAM(lnet_health_sensitivity, LNET, "health_sensitivity", 100, 12) \
	PARAM(lnet_peer_discovery_disabled, LNET, "discovery", 0, 11) \
	PARAM(lnet_recovery_interval, LNET, "recovery_interval", 1, 12) \
	PARAM(lnet_recovery_limit, LNET, "recovery_limit", 0, 14) \
	PARAM(lnet_response_tracking, LNET, "response_tracking", 3, 14) \
	PARAM(lnet_max_recovery_ping_interval, LNET, "max_recovery_ping_interval", 900, 16)
/* clang-format on */

#define PARAM_CONSTANT(name, ...) PARAM_##name,
enum param_id { CONFIG_PARAMS(PARAM_CONSTANT) PARAM_COUNT };

struct param {
	const char *name;
	enum module module;
	const char *yaml_key;
	int32_t initial;
	int since;
};

/* Those above, in their order, then those whose value does not matter here; a NULL name ends it. */
extern const struct param config_params[];

extern const char *const module_names[MODULE_OTHER];

/* NULL if there is none. */
const struct param *param_find(enum module module, const char *name);

int32_t param_default(enum param_id id, int release);

/* "2.15", "2.15.8" or "2.14.0-ddn154". Returns 0 or -EINVAL. */
int release_parse(const char *text, int *release, struct lnd_error *why);

#endif
