// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/params.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define RANGE_TEXT	0, 0
#define RANGE_INT	INT32_MIN, INT32_MAX
#define RANGE_UINT	0, UINT32_MAX
#define RANGE_POSITIVE	1, UINT32_MAX
#define RANGE_PLURAL	2, UINT32_MAX
#define RANGE_TOS	(-1), 255
#define RANGE_HEALTH	0, 1000
#define RANGE_PERCENT	0, 100
#define RANGE_TRACKING	0, 3
#define RANGE_KFI_KEY	INT32_MIN, UINT16_MAX

#define ROW(name, module, key, initial, since, range) \
	{ #name, MODULE_##module, key, initial, since, RANGE_##range },
#define KNOWN(name, module, since, range) ROW(name, module, NULL, 0, since, range)

const struct param config_params[PARAM_ROWS] = {
	CONFIG_PARAMS(ROW)
	CONFIG_TEXTS(ROW)
	ROW(lnet_interfaces_max, LNET, "max_interfaces", 200, 11, INT)
	ROW(lnet_numa_range, LNET, "numa_range", 0, 10, UINT)
	ROW(router_sensitivity_percentage, LNET, "router_sensitivity", 100, 13, PERCENT)
	ROW(accept_backlog, LNET, NULL, 127, 10, INT)
	ROW(accept_port_bulk, LNET, NULL, 988, 17, INT)
	ROW(accept_timeout, LNET, NULL, 5, 10, INT)
	ROW(alive_router_check_interval, LNET, NULL, 60, 13, INT)
	ROW(auto_down, LNET, NULL, 1, 10, INT)
	ROW(router_ping_timeout, LNET, NULL, 50, 10, INT)
	KNOWN(check_routers_before_use, LNET, 10, INT)
	KNOWN(config_on_load, LNET, 10, INT)
	KNOWN(dead_router_check_interval, LNET, 10, INT)
	KNOWN(live_router_check_interval, LNET, 10, INT)
	KNOWN(local_nid_dist_zero, LNET, 10, INT)
	KNOWN(peer_buffer_credits, LNET, 10, INT)
	KNOWN(portal_rotor, LNET, 10, INT)
	KNOWN(rnet_htable_size, LNET, 10, INT)
	KNOWN(use_tcp_bonding, LNET, 10, INT)
	KNOWN(lock_prim_nid, LNET, 15, INT)
	KNOWN(cpu_npartitions, LNET, 15, INT)
	KNOWN(cpu_pattern, LNET, 15, TEXT)
	KNOWN(enable_sysctl_setup, LNET, 16, INT)

	ROW(peer_credits, SOCKLND, "peer_credits", 8, 10, INT)
	ROW(credits, SOCKLND, "credits", 256, 10, INT)
	ROW(peer_timeout, SOCKLND, "peer_timeout", 180, 10, INT)
	ROW(peer_buffer_credits, SOCKLND, "peer_buffer_credits", 0, 10, INT)
	ROW(conns_per_peer, SOCKLND, "conns_per_peer", 0, 15, UINT)
	ROW(sock_timeout, SOCKLND, "timeout", 50, 10, INT)
	ROW(tos, SOCKLND, "tos", -1, 16, TOS)
	KNOWN(nscheds, SOCKLND, 10, INT)
	KNOWN(nconnds, SOCKLND, 10, INT)
	KNOWN(nconnds_max, SOCKLND, 10, INT)
	KNOWN(min_reconnectms, SOCKLND, 10, INT)
	KNOWN(max_reconnectms, SOCKLND, 10, INT)
	KNOWN(eager_ack, SOCKLND, 10, INT)
	KNOWN(typed_conns, SOCKLND, 10, INT)
	KNOWN(min_bulk, SOCKLND, 10, INT)
	KNOWN(tx_buffer_size, SOCKLND, 10, INT)
	KNOWN(rx_buffer_size, SOCKLND, 10, INT)
	KNOWN(nagle, SOCKLND, 10, INT)
	KNOWN(round_robin, SOCKLND, 10, INT)
	KNOWN(keepalive, SOCKLND, 10, INT)
	KNOWN(keepalive_idle, SOCKLND, 10, INT)
	KNOWN(keepalive_count, SOCKLND, 10, INT)
	KNOWN(keepalive_intvl, SOCKLND, 10, INT)
	KNOWN(enable_csum, SOCKLND, 10, INT)
	KNOWN(inject_csum_error, SOCKLND, 10, INT)
	KNOWN(enable_irq_affinity, SOCKLND, 10, INT)
	KNOWN(nonblk_zcack, SOCKLND, 10, INT)
	KNOWN(zc_min_payload, SOCKLND, 10, INT)
	KNOWN(zc_recv, SOCKLND, 10, INT)
	KNOWN(zc_recv_min_nfrags, SOCKLND, 10, INT)
	KNOWN(backoff_init, SOCKLND, 10, INT)
	KNOWN(backoff_max, SOCKLND, 10, INT)
	KNOWN(protocol, SOCKLND, 10, INT)
	KNOWN(skip_mr_route_setup, SOCKLND, 15, UINT)

	ROW(peer_credits, KFILND, "peer_credits", 16, 15, KFI_KEY)
	ROW(credits, KFILND, "credits", 512, 15, KFI_KEY)
	ROW(peer_timeout, KFILND, "peer_timeout", -1, 15, INT)
	ROW(peer_buffer_credits, KFILND, "peer_buffer_credits", -1, 15, INT)
	ROW(kfi_timeout, KFILND, "timeout", 125, 17, INT)
	KNOWN(auth_key, KFILND, 15, POSITIVE)
	KNOWN(tx_scale_factor, KFILND, 15, POSITIVE)
	KNOWN(rx_cq_scale_factor, KFILND, 15, POSITIVE)
	KNOWN(tx_cq_scale_factor, KFILND, 15, POSITIVE)
	KNOWN(immediate_rx_buf_count, KFILND, 15, PLURAL)
	KNOWN(cksum, KFILND, 15, UINT)
	KNOWN(eq_size, KFILND, 15, UINT)
	KNOWN(prov_cpu_exclusive, KFILND, 15, UINT)
	KNOWN(wq_high_priority, KFILND, 15, UINT)
	KNOWN(wq_cpu_intensive, KFILND, 15, UINT)
	KNOWN(wq_max_active, KFILND, 15, UINT)
	KNOWN(prov_major_version, KFILND, 15, INT)
	KNOWN(prov_minor_version, KFILND, 15, INT)
	{ 0 },
};
/* clang-format on */

const char *const module_names[MODULE_OTHER] = { "ko2iblnd", "lnet", "ksocklnd", "kkfilnd" };

const struct param *param_find(enum module module, const char *name)
{
	for (const struct param *param = config_params; param->name; param++)
		if (param->module == module && !strcmp(param->name, name))
			return param;
	return NULL;
}

const struct param *param_with_key(enum module module, const char *yaml_key)
{
	for (const struct param *param = config_params; param->name; param++)
		if (param->module == module && param->yaml_key &&
		    !strcmp(param->yaml_key, yaml_key))
			return param;
	return NULL;
}

const struct param *param_on(enum module module, enum param_id id)
{
	const struct param *param = &config_params[id];

	if (param->module == module || param->module == MODULE_LNET)
		return param;
	return param->yaml_key ? param_with_key(module, param->yaml_key) : NULL;
}

enum module module_of_net(uint32_t net)
{
	enum { TYPE_TCP = 2, TYPE_KFI = 16 };

	switch (net >> 16) {
	case 0:
	case LND_NET_O2IB:
		return MODULE_O2IBLND;
	case TYPE_TCP:
		return MODULE_SOCKLND;
	case TYPE_KFI:
		return MODULE_KFILND;
	default:
		return MODULE_OTHER;
	}
}

int32_t param_default(const struct param *param, int release)
{
	if (param->yaml_key && !strcmp(param->yaml_key, "timeout"))
		return release >= 14 && release <= 16 ? 0 : param->initial;
	switch (param - config_params) {
	case PARAM_map_on_demand:
		return release > 10;
	case PARAM_lnet_retry_count:
		return release == 13 ? 3 : 2;
	case PARAM_lnet_transaction_timeout:
		return release == 11 ? 5 : release == 13 ? 10 : release < 16 ? 50 : 150;
	default:
		return param->initial;
	}
}

int release_parse(const char *text, int *release, struct lnd_error *why)
{
	const char *number = text + (*text == 'v');
	char *end;
	long minor = strncmp(number, "2.", 2) ? 0 : strtol(number + 2, &end, 10);

	if (minor < RELEASE_OLDEST || minor > RELEASE_NEWEST || !strchr(".-_", *end))
		return lnd_fail(
			why, -EINVAL,
			"'%.64s' is not a release that is known here; give one from 2.%d to 2.%d",
			text, RELEASE_OLDEST, RELEASE_NEWEST);
	*release = (int)minor;
	return 0;
}
