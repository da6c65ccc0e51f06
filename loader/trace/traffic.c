// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/traffic.h"

#include "loader/trace/modules.h"
#include "loader/trace/ops.h"
#include "util/units.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

/* A younger message is still under a second old when the next walk is half a second late. */
#define LISTED_AGE (250 * LND_MSEC)

/* Each is exported or called through a pointer, so no call to it can have been inlined. */
static const struct {
	const char *function;
	const char *module;
	const char *purpose;
} places[TRAFFIC_PROBES] = {
	{ "lnet_finalize", "lnet", "histograms of LNet's messages" },
	{ "lolnd_send", "lnet", "credit waits and resends on lo" },
	{ "kiblnd_send", "ko2iblnd", "credit waits and resends on o2ib" },
	{ "ksocknal_send", "ksocklnd", "credit waits and resends on tcp" },
	{ "kfilnd_send", "kkfilnd", "credit waits and resends on kfi" },
	{ "kefalnd_send", "kefalnd", "credit waits and resends on efa" },
};

static const char *const type_names[MESSAGE_TYPES] = { "ack", "put", "get", "reply" };

struct series {
	struct message_key key;
	struct op_totals totals;
};

static void set_unloaded(struct traffic *traffic, size_t index)
{
	traffic->probes[index] = (struct traffic_probe){ .load = NOT_LOADED };
	lnd_fail(&traffic->probes[index].problem, 0, "%s is not loaded", places[index].module);
}

void traffic_init(struct traffic *traffic, const struct message_programs *programs,
		  struct emitter *out)
{
	*traffic = (struct traffic){ .programs = programs,
				     .out = out,
				     .series = TABLE_OF(struct series, key, MESSAGE_KEYS) };
	for (size_t i = 0; i < TRAFFIC_PROBES; i++)
		set_unloaded(traffic, i);
}

void traffic_forget(struct traffic *traffic)
{
	for (size_t i = 0; i < TRAFFIC_PROBES; i++) {
		bpf_link__destroy(traffic->probes[i].link);
		traffic->probes[i].link = NULL;
	}
	table_clear(&traffic->series);
}

static void tell(struct traffic *traffic, enum lnd_event_kind kind, size_t index, const char *cause)
{
	struct lnd_event ev;

	lnd_event_init(&ev, kind);
	LND_EVENT_SET_TEXT(&ev, name, places[index].function);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	emit(traffic->out, &ev, clock_ns(CLOCK_MONOTONIC));
}

static void detach(struct traffic *traffic, size_t index, const char *cause)
{
	if (traffic->probes[index].link)
		tell(traffic, LND_EV_HOOK_DETACHED, index, cause);
	bpf_link__destroy(traffic->probes[index].link);
	set_unloaded(traffic, index);
}

void traffic_attach(struct traffic *traffic)
{
	for (size_t i = 0; i < TRAFFIC_PROBES; i++) {
		uint64_t load = lustre_module_load(places[i].module);
		struct traffic_probe *probe = &traffic->probes[i];

		if (load == probe->load)
			continue;
		detach(traffic, i, "module-unloaded");
		if (load == NOT_LOADED)
			continue;
		probe->load = load;
		probe->link = bpf_program__attach_kprobe(i ? traffic->programs->send :
							     traffic->programs->finalize,
							 false, places[i].function);
		probe->missing = !probe->link;
		if (probe->link)
			tell(traffic, LND_EV_HOOK_ATTACHED, i, "kprobe");
		else
			lnd_fail(&probe->problem, 0, "a kprobe failed: %s", strerror(errno));
	}
}

void traffic_detach(struct traffic *traffic, const char *cause, const char *problem)
{
	for (size_t i = 0; i < TRAFFIC_PROBES; i++) {
		detach(traffic, i, cause);
		if (problem)
			lnd_fail(&traffic->probes[i].problem, 0, "%s", problem);
	}
	traffic->probes[0].missing = problem != NULL;
}

void traffic_list_starts(struct traffic *traffic, struct flights *flights, uint64_t now)
{
	struct message_state *state = traffic->programs->state;
	int fd = traffic->programs->starts_fd;
	bool listed_all = true;

	TABLE_FOR_EACH(struct flight, flight, &flights->all) {
		uint64_t start = flight->start_is_exact ? flight->start : START_UNKNOWN;

		if (flight->is_gone && flight->is_listed) {
			bpf_map_delete_elem(fd, &flight->id);
			state->old_count--;
		} else if (!flight->is_gone && !flight->is_listed && now - start >= LISTED_AGE) {
			flight->is_listed = bpf_map_update_elem(fd, &flight->id, &start, 0) == 0;
			state->old_count += flight->is_listed;
			listed_all &= flight->is_listed;
		}
	}
	if (listed_all && flights->known_at)
		__atomic_store_n(&state->young_from, flights->known_at - LISTED_AGE,
				 __ATOMIC_RELEASE);
}

static void report_series(struct traffic *traffic, const struct message_key *key,
			  const struct message_totals *row)
{
	const struct op_totals *totals = &row->totals;
	struct series *series = table_get(&traffic->series, key);
	struct lnd_event ev;
	lnd_nid_t nid;

	if (!series || !memcmp(&series->totals, totals, sizeof(*totals)))
		return;
	/* A new row gets its NIDs just after it is made, the NI's last. */
	if (!nid_from_kernel(&row->nid, &nid))
		return;
	lnd_event_init(&ev, LND_EV_OP_STATS);
	LND_EVENT_SET(&ev, nid, nid);
	if (nid_from_kernel(&row->peer, &nid))
		LND_EVENT_SET(&ev, peer, nid);
	LND_EVENT_SET(&ev, direction, key->is_received ? LND_DIR_RECEIVED : LND_DIR_SENT);
	LND_EVENT_SET_TEXT(&ev, op, type_names[key->type]);
	ops_tell_growth(traffic->out, &ev, &series->totals, totals);
}

void traffic_report(struct traffic *traffic)
{
	int fd = traffic->programs->totals_fd;
	struct message_totals row;
	struct message_key key;

	for (size_t i = 0; i < MESSAGE_KEYS && !bpf_map_get_next_key(fd, i ? &key : NULL, &key);
	     i++)
		if (bpf_map_lookup_elem(fd, &key, &row) == 0)
			report_series(traffic, &key, &row);
}

void traffic_probe_status(const struct traffic *traffic, size_t index, struct hook_status *out)
{
	const struct traffic_probe *probe = &traffic->probes[index];

	*out = (struct hook_status){ .name = places[index].function,
				     .module = places[index].module,
				     .purpose = places[index].purpose,
				     .mechanism = probe->link ? "kprobe" : NULL,
				     .problem = probe->link ? NULL : probe->problem.text,
				     .missing = probe->missing };
}
