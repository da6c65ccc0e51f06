// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/collect/host.h"

#include "loader/collect/answer.h"
#include "loader/collect/logs.h"
#include "loader/system/lnet.h"
#include "loader/system/sysfs.h"
#include "model/bundle.h"
#include "util/json.h"
#include "util/text.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

/* None of these waits for a lock of LNet's. */
static const char *const settings[] = {
	"/{etc,run,usr/lib}/modprobe.d/*",
	"/etc/{lnet.conf,lnet_routes.conf,os-release}",
	"/proc/{cmdline,modules,uptime,version}",
	"/proc/sys/net/ipv4/conf/*/{accept_local,arp_announce,arp_filter,arp_ignore,rp_filter}",
	"/sys/module/{lnet,ko2iblnd,ksocklnd,kkfilnd,kefalnd}/parameters/*",
	"/sys/module/{lnet,ko2iblnd,lustre,ib_core,mlx5_core,mlx4_core,hfi1}/version",
	"/sys/fs/lustre/{version,timeout}",
	"/sys/class/net/*/{operstate,mtu,mode,carrier_changes}",
};

static const char *const devices[] = {
	"/sys/class/infiniband/*/{fw_ver,hca_type,board_id}",
	"/sys/class/infiniband/*/ports/*/{state,phys_state,rate,link_layer,lid,sm_lid}",
	"/sys/class/infiniband/*/ports/*/{counters,hw_counters}/*",
};

#define TABLES "/sys/kernel/debug/lnet/{nis,peers,routes,routers,buffers,stats,printk,catastrophe}"

/* Never "peer show" or "export": they make a request for each peer, under LNet's main lock. */
static const struct {
	const char *path;
	char *const argv[6];
} lnetctl_calls[] = {
	{ BUNDLE_LNETCTL "net-show.yaml", { "lnetctl", "net", "show", "-v", "4" } },
	{ BUNDLE_LNETCTL "route-show.yaml", { "lnetctl", "route", "show", "-v" } },
	{ BUNDLE_LNETCTL "routing-show.yaml", { "lnetctl", "routing", "show" } },
	{ BUNDLE_LNETCTL "global-show.yaml", { "lnetctl", "global", "show" } },
};

static void put_addresses(struct json_object *array)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		return;
	for (const struct ifaddrs *at = list; at; at = at->ifa_next) {
		struct json_object *entry;
		char text[NI_MAXHOST];

		if (!at->ifa_addr || getnameinfo(at->ifa_addr, sizeof(struct sockaddr_in6), text,
						 sizeof(text), NULL, 0, NI_NUMERICHOST))
			continue;
		entry = json_object_new_object();
		json_put_text(entry, "netdev", at->ifa_name);
		json_put_text(entry, "address", text);
		json_object_array_add(array, entry);
	}
	freeifaddrs(list);
}

static void put_first_line(struct json_object *object, const char *key, const char *path)
{
	char text[128];

	if (!sysfs_read(text, sizeof(text), "%s", path))
		json_put_text(object, key, text);
}

static void introduce(FILE *out)
{
	struct json_object *line = json_object_new_object();
	struct json_object *facts;
	struct utsname system;
	time_t now = time(NULL);
	char date[32];
	struct tm utc;

	uname(&system);
	strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&now, &utc));
	json_put_number(line, "agent", BUNDLE_AGENT_VERSION);
	facts = json_put_object(line, "facts");
	json_put_text(facts, "host", system.nodename);
	put_first_line(facts, "boot_id", "/proc/sys/kernel/random/boot_id");
	json_put_text(facts, "time", date);
	json_put_text(facts, "lndtrace", LND_VERSION);
	json_put_text(facts, "kernel", system.release);
	put_first_line(facts, "lnet", "/sys/module/lnet/version");
	put_first_line(facts, "lustre", "/sys/fs/lustre/version");
	json_put_flag(facts, "lnet_loaded", kernel_lnet_is_loaded());
	put_addresses(json_put_array(facts, "addresses"));
	json_print_line(out, line);
	fflush(out);
}

static void tell_nids(FILE *out, const struct snapshot *snapshot)
{
	struct json_object *line = json_object_new_object();
	struct json_object *nids = json_put_array(json_put_object(line, "facts"), "nids");

	for (size_t i = 0; i < snapshot->ni_count; i++)
		json_object_array_add(nids, json_text(nid_str(snapshot->nis[i].nid).text));
	json_print_line(out, line);
}

static void answer_state(FILE *out)
{
	struct lnd_error why = { "out of memory" };
	char *text = NULL;
	size_t len = 0;
	FILE *state = open_memstream(&text, &len);
	int err = state ? kernel_snapshot_save(state, &why) : -ENOMEM;

	if (state && !fclose(state))
		answer_file(out, BUNDLE_STATE, text, len);
	if (err)
		answer_missing(out, BUNDLE_STATE, why.text);
	free(text);
}

/* Only if it is loaded, since lnetctl could load it. */
static void answer_lnet(FILE *out)
{
	struct snapshot snapshot = { 0 };
	struct lnd_error why;

	/* If this fails, the state has told why. */
	if (!kernel_nis_read(false, &snapshot, &why))
		tell_nids(out, &snapshot);
	answer_copies(out, TABLES);
	for (size_t i = 0; snapshot.ni_count && i < ARRAY_SIZE(lnetctl_calls); i++)
		answer_output(out, &(struct answer_command){ .path = lnetctl_calls[i].path,
							     .argv = lnetctl_calls[i].argv });
	snapshot_free(&snapshot);
}

/* On a router no module of Lustre's is loaded, and LNet's own version is not the release. */
static void answer_release(FILE *out)
{
	static char *const argv[] = { "lctl", "--version", NULL };

	answer_output(out, &(struct answer_command){ BUNDLE_RELEASE, argv, .is_optional = true });
}

/* What can hang on a sick node comes last, so that the rest has been sent by then. */
void answer_host(FILE *out, bool debug_log)
{
	introduce(out);
	answer_logs(out);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		answer_copies(out, settings[i]);
	answer_release(out);
	if (debug_log && kernel_lnet_is_loaded())
		answer_debug_log(out);
	answer_state(out);
	if (kernel_lnet_is_loaded())
		answer_lnet(out);
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++)
		answer_copies(out, devices[i]);
	fputs("{\"done\":true}\n", out);
}
