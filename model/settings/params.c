// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/params.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define ROW(name, module, key, initial, since) { #name, MODULE_##module, key, initial, since },
#define KNOWN(name, module, since)	       ROW(name, module, NULL, 0, since)

/* clang-format off */
const struct param config_params[] = {
	CONFIG_PARAMS(ROW)
	KNOWN(ipif_name, O2IBLND, 10)
	KNOWN(networks, LNET, 10)
	KNOWN(ip2nets, LNET, 10)
	KNOWN(routes, LNET, 10)
	KNOWN(accept, LNET, 10)
	KNOWN(accept_backlog, LNET, 10)
	KNOWN(accept_port, LNET, 10)
	KNOWN(accept_port_bulk, LNET, 17)
	KNOWN(accept_timeout, LNET, 10)
	KNOWN(alive_router_check_interval, LNET, 13)
	KNOWN(auto_down, LNET, 10)
	KNOWN(avoid_asym_router_failure, LNET, 10)
	KNOWN(check_routers_before_use, LNET, 10)
	KNOWN(config_on_load, LNET, 10)
	KNOWN(dead_router_check_interval, LNET, 10)
	KNOWN(enable_sysctl_setup, LNET, 16)
	KNOWN(forwarding, LNET, 10)
	KNOWN(large_router_buffers, LNET, 10)
	KNOWN(live_router_check_interval, LNET, 10)
	KNOWN(lnet_drop_asym_route, LNET, 12)
	KNOWN(lnet_interfaces_max, LNET, 11)
	KNOWN(lnet_numa_range, LNET, 10)
	KNOWN(local_nid_dist_zero, LNET, 10)
	KNOWN(lock_prim_nid, LNET, 15)
	KNOWN(peer_buffer_credits, LNET, 10)
	KNOWN(portal_rotor, LNET, 10)
	KNOWN(rnet_htable_size, LNET, 10)
	KNOWN(router_ping_timeout, LNET, 10)
	KNOWN(router_sensitivity_percentage, LNET, 13)
	KNOWN(small_router_buffers, LNET, 10)
	KNOWN(tiny_router_buffers, LNET, 10)
	KNOWN(use_tcp_bonding, LNET, 10)
	KNOWN(cpu_npartitions, LNET, 15)
	KNOWN(cpu_pattern, LNET, 15)
	{ 0 },
};
/* clang-format on */

const char *const module_names[MODULE_OTHER] = { "ko2iblnd", "lnet" };

const struct param *param_find(enum module module, const char *name)
{
	for (const struct param *param = config_params; param->name; param++)
		if (param->module == module && !strcmp(param->name, name))
			return param;
	return NULL;
}

int32_t param_default(enum param_id id, int release)
{
	switch (id) {
	case PARAM_timeout:
		return release >= 14 && release <= 16 ? 0 : 50;
	case PARAM_map_on_demand:
		return release > 10;
	case PARAM_lnet_retry_count:
		return release == 13 ? 3 : 2;
	case PARAM_lnet_transaction_timeout:
		return release == 11 ? 5 : release == 13 ? 10 : release < 16 ? 50 : 150;
	default:
		return config_params[id].initial;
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
