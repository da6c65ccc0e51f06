// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/node.h"

#include "model/nid.h"
#include "util/json.h"
#include "util/units.h"

#include <string.h>

void listener_print(FILE *out, const struct listener *listener)
{
	fputs("listening on ", out);
	for (size_t i = 0; i < listener->count; i++)
		fprintf(out, "%s, ", nid_str(listener->nids[i]).text);
	fprintf(out, "port %d, queue depth %d%s%s\n", listener->tunables->service,
		listener->tunables->peer_credits, listener->is_open ? ", open to any peer" : "",
		listener->serves_lst ? ", as an lst server" : "");
}

void listener_print_json(FILE *out, const struct listener *listener)
{
	struct json_object *line = json_object_new_object();
	struct json_object *list = json_put_array(line, "listening");

	for (size_t i = 0; i < listener->count; i++)
		json_object_array_add(list, json_text(nid_str(listener->nids[i]).text));
	json_put_number(line, "service", listener->tunables->service);
	json_put_number(line, "queue_depth", listener->tunables->peer_credits);
	json_print_line(out, line);
}

static const char *advice(const struct ping_result *ping)
{
	switch (ping->refused.kind ? ping->refused.reason : LND_REASON_NONE) {
	case LND_REASON_NO_LISTENER:
		return "start LNet or 'lndtrace serve' there, and use the same --service at both ends";
	case LND_REASON_FATAL:
		return "check the NID's net, the peer's --allow or require_privileged_port, and its log";
	case LND_REASON_MAX_FRAGS:
		return "with map_on_demand=0 the fragment count is fixed; set it to 1 at both ends";
	case LND_REASON_TOO_EARLY:
		return "the peer is still starting; try again";
	case LND_REASON_NONE:
		return "check the address and the link; 'lndtrace doctor' checks this end";
	default:
		return "the peer's log says more; 'lndtrace explain' reads it";
	}
}

static void put_answer(struct json_object *line, const struct ping_result *ping)
{
	const struct lnd_ping_info *info = &ping->info;
	struct json_object *nis;

	json_put_number(line, "duration_ns", ping->took);
	json_put_number(line, "version", ping->agreed.version);
	json_put_number(line, "queue_depth", ping->agreed.queue_depth);
	json_put_number(line, "max_frags", ping->agreed.max_frags);
	json_put_flag(line, "liblnd", info->liblnd);
	json_put_flag(line, "multi_rail", info->features & LND_PING_MULTI_RAIL);
	json_put_flag(line, "discovery", info->features & LND_PING_DISCOVERY);
	json_put_flag(line, "router", !(info->features & LND_PING_NOT_ROUTER));
	nis = json_put_array(line, "nis");
	for (uint32_t i = 0; i < info->count; i++) {
		struct json_object *ni = json_object_new_object();

		json_put_text(ni, "nid", nid_str(info->nis[i].nid).text);
		json_put_text(ni, "state", info->nis[i].up ? "up" : "down");
		json_object_array_add(nis, ni);
	}
}

void ping_print_json(FILE *out, const struct ping_result *ping)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "peer", nid_str(ping->peer).text);
	json_put_flag(line, "answered", !ping->status);
	if (!ping->status) {
		put_answer(line, ping);
	} else {
		struct lnd_event failure = { 0 };
		char name[LND_FIELD_CHARS];

		LND_EVENT_SET(&failure, error, -ping->status);
		lnd_event_format(&failure, LND_FIELD_error, name);
		json_put_text(line, "error", name);
		if (ping->refused.kind)
			json_put_text(line, "reason", lnd_reason_name(ping->refused.reason));
		json_put_text(line, "advice", advice(ping));
	}
	json_print_line(out, line);
}

void ping_print(FILE *out, const struct ping_result *ping, bool with_details)
{
	const struct lnd_ping_info *info = &ping->info;

	fputs(nid_str(ping->peer).text, out);
	if (ping->status) {
		fprintf(out, " did not answer (%s): %s\n",
			ping->refused.kind ? lnd_reason_name(ping->refused.reason) :
					     strerror(-ping->status),
			advice(ping));
		return;
	}
	fprintf(out, " answered in %s", duration_str(ping->took).text);
	if (!with_details) {
		fputc('\n', out);
		return;
	}
	fprintf(out, ": %s, o2ib version %u, %s, discovery %s%s\n",
		info->liblnd ? "liblnd" : "kernel LNet", ping->agreed.version,
		info->features & LND_PING_MULTI_RAIL ? "multi-rail" : "single-rail",
		info->features & LND_PING_DISCOVERY ? "on" : "off",
		info->features & LND_PING_NOT_ROUTER ? "" : ", a router");
	for (uint32_t i = 0; i < info->count; i++)
		fprintf(out, "  %-24s %s%s\n", nid_str(info->nis[i].nid).text,
			info->nis[i].up ? "up" : "down", i ? "" : ", primary");
}
