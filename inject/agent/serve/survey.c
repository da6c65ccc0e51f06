// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What an agent reads of its host: versions and settings once, and LNet's state all the time. */
#include "inject/agent/load/program.h"
#include "inject/agent/serve/parts.h"
#include "loader/system/lnet.h"
#include "loader/system/lnet_ioctl.h"
#include "loader/system/rdma.h"
#include "loader/system/sysfs.h"
#include "util/text.h"

#include <string.h>
#include <sys/utsname.h>

/* Those that decide how a failure goes. */
static const char *const settings[] = {
	"lnet.lnet_transaction_timeout",
	"lnet.lnet_retry_count",
	"lnet.lnet_health_sensitivity",
	"lnet.lnet_recovery_interval",
	"lnet.lnet_recovery_limit",
	"lnet.lnet_peer_discovery_disabled",
	"lnet.alive_router_check_interval",
	"lnet.router_ping_timeout",
	"lnet.router_sensitivity_percentage",
	"lnet.avoid_asym_router_failure",
	"ko2iblnd.timeout",
	"ko2iblnd.retry_count",
	"ko2iblnd.rnr_retry_count",
	"ko2iblnd.keepalive",
	"ko2iblnd.dev_failover",
	"ptlrpc.at_min",
	"ptlrpc.at_max",
	"obdclass.at_min",
	"obdclass.at_max",
};

/* Each NI has its own of these, for which the module's are only defaults. */
static const char *const ni_settings[NI_SETTINGS] = {
	[NI_PEER_TIMEOUT] = "ko2iblnd.peer_timeout",
	[NI_PEER_CREDITS] = "ko2iblnd.peer_credits",
	[NI_CREDITS] = "ko2iblnd.credits",
	[NI_CONNS_PER_PEER] = "ko2iblnd.conns_per_peer",
};

/* Of one setting, each once: " 8, 32,". */
struct values {
	char text[48];
};

static void put_setting(struct json_object *list, const char *name, const char *value)
{
	struct json_object *item = message_add_item(list);

	json_put_text(item, "name", name);
	json_put_text(item, "value", value);
}

static void add_values(void *ctx, const uint32_t of_ni[NI_SETTINGS])
{
	struct values *all = ctx;

	for (size_t i = 0; i < NI_SETTINGS; i++) {
		size_t used = strlen(all[i].text);
		char value[16];

		snprintf(value, sizeof(value), " %u,", of_ni[i]);
		if (!strstr(all[i].text, value))
			snprintf(all[i].text + used, sizeof(all[i].text) - used, "%s", value);
	}
}

static void put_ni_settings(struct json_object *list)
{
	struct values all[NI_SETTINGS] = { 0 };
	struct lnet_device device;
	int err = lnet_device_open(&device) ?: lnet_read_ni_settings(&device, add_values, all);

	lnet_device_close(&device);
	for (size_t i = 0; !err && i < NI_SETTINGS && *all[i].text; i++) {
		*strrchr(all[i].text, ',') = '\0';
		put_setting(list, ni_settings[i], all[i].text + 1);
	}
}

static void put_settings(struct json_object *list)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		const char *name = settings[i], *dot = strchr(name, '.');
		char value[48];

		if (!sysfs_read(value, sizeof(value), "/sys/module/%.*s/parameters/%s",
				(int)(dot - name), name, dot + 1))
			put_setting(list, name, value);
	}
	put_ni_settings(list);
}

/* On a router only the tools tell a release, and the modules that run may be of another. */
static void put_release(struct json_object *facts)
{
	struct lnd_error said;
	char release[48];

	if (!sysfs_read(release, sizeof(release), "/sys/fs/lustre/version"))
		json_put_text(facts, "lustre", release);
	if (!program_run((char *[]){ "lctl", "--version", NULL }, 10 * LND_SEC, &said) &&
	    sscanf(said.text, "lctl %47s", release) == 1)
		json_put_text(facts, "lustre_tools", release);
}

static void put_rails(struct json_object *list, const struct snapshot *now, bool of_o2ib)
{
	for (const struct ni_state *ni = now->nis; ni < now->nis + now->ni_count; ni++) {
		const struct rdma_port *port = rdma_port_of_addr(&now->ports, nid_ipv4(ni->nid));
		struct json_object *rail;

		if (nid_is_o2ib(ni->nid) != of_o2ib)
			continue;
		rail = message_add_item(list);
		message_put_nid(rail, "nid", ni->nid);
		message_put_tri(rail, "up", ni_is_usable(ni));
		message_put_reading(rail, "health", ni->health);
		if (ni_why_down(ni) == NI_TROUBLE_STUCK)
			json_put_flag(rail, "stuck", true);
		if (!port)
			continue;
		json_put_text(rail, "device", port->device);
		json_put_number(rail, "port", port->port);
		json_put_text(rail, "netdev", port->netdev);
	}
}

static void put_routes(struct json_object *list, const struct snapshot *now)
{
	for (const struct route_state *r = now->routes; r < now->routes + now->route_count; r++) {
		struct json_object *route = message_add_item(list);

		message_put_nid(route, "gateway", r->gateway);
		json_put_number(route, "net", r->net);
		message_put_tri(route, "up", r->up);
	}
}

static void put_sick_peers(struct json_object *list, const struct snapshot *now,
			   const lnd_nid_t *peers, size_t count)
{
	for (const struct peer_ni_state *p = now->peer_nis; p < now->peer_nis + now->peer_ni_count;
	     p++) {
		for (size_t i = 0; p->health.known && p->health.value < FULL_HEALTH && i < count;
		     i++) {
			struct json_object *peer =
				peers[i] == p->nid ? message_add_item(list) : NULL;

			if (!peer)
				continue;
			message_put_nid(peer, "nid", p->nid);
			message_put_reading(peer, "health", p->health);
		}
	}
}

void survey_state(struct json_object *message, const lnd_nid_t *peers, size_t peer_count)
{
	struct json_object *rails = json_put_array(message, "rails");
	struct snapshot now = { 0 };
	struct lnd_error why;

	if (peer_count			      ? kernel_snapshot_read(&now, &why) :
	    rdma_ports_read(&now.ports, &why) ?:
						kernel_own_state_read(&now, &why))
		json_put_text(message, "gap", why.text);
	put_rails(rails, &now, true);
	put_rails(rails, &now, false);
	put_routes(json_put_array(message, "routes"), &now);
	if (peer_count)
		put_sick_peers(json_put_array(message, "sick"), &now, peers, peer_count);
	message_put_tri(message, "forwards", now.forwards);
	message_put_reading(message, "resends", now.totals.resends);
	snapshot_free(&now);
}

int survey_facts(struct exchange *exchange)
{
	struct json_object *facts = exchange->answer;
	struct utsname system;

	uname(&system);
	json_put_text(facts, "hostname", system.nodename);
	json_put_text(facts, "kernel", system.release);
	json_put_flag(facts, "lnet", kernel_lnet_is_loaded());
	lifelines_list(facts);
	if (!kernel_lnet_is_loaded())
		return 0;
	put_release(facts);
	put_settings(json_put_array(facts, "settings"));
	survey_state(facts, NULL, 0);
	return 0;
}
