// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/faults.h"

#include "model/model.h"

#include <stdio.h>
#include <string.h>

/* Sources report a little out of order. A clock that went back further is another run's. */
#define DISORDER_NS LND_SEC

const char *fault_name_of(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, fault) ? ev->fault : "unknown";
}

static bool is_in_effect(const struct fault *fault, uint64_t now)
{
	return (now >= fault->start || fault->start - now <= DISORDER_NS) &&
	       (now <= fault->end || now - fault->end <= FAULT_GRACE_NS);
}

/* Drop those that are over and, if that frees no room, the oldest. */
static void make_room(struct faults *faults, uint64_t now)
{
	size_t kept = 0;

	for (size_t i = 0; i < faults->count; i++)
		if (is_in_effect(&faults->list[i], now))
			faults->list[kept++] = faults->list[i];
	if (kept == FAULTS_MAX)
		memmove(faults->list, faults->list + 1, --kept * sizeof(faults->list[0]));
	faults->count = kept;
}

static bool is_from_liblnd(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, source) && ev->source == LND_SOURCE_CORE;
}

struct fault_scope fault_scope_of(const struct lnd_event *ev, const void *host)
{
	return (struct fault_scope){
		.host = host,
		.pid = LND_EVENT_HAS(ev, pid) ? ev->pid : 0,
		.nid = LND_EVENT_HAS(ev, nid) ? ev->nid : 0,
		.peer = LND_EVENT_HAS(ev, peer) ? ev->peer : 0,
		.device = LND_EVENT_HAS(ev, device) ? ev->device : "",
		.port = LND_EVENT_HAS(ev, port) ? ev->port : 0,
		.is_hardware = ev->kind <= LAST_DEVICE_KIND && !is_from_liblnd(ev),
	};
}

struct fault fault_of(const struct lnd_event *ev, const struct fault_scope *target, uint64_t now)
{
	uint64_t length = LND_EVENT_HAS(ev, duration_ns) ? ev->duration_ns : FAULT_LONGEST_NS;
	struct fault fault = {
		.host = target->host,
		.port = target->port,
		.nid = target->nid,
		.pid = target->pid,
		.in_process = is_from_liblnd(ev),
		.start = now,
		.end = length < LND_NEVER - now ? now + length : LND_NEVER,
	};

	snprintf(fault.name, sizeof(fault.name), "%s", fault_name_of(ev));
	snprintf(fault.device, sizeof(fault.device), "%s", target->device);
	return fault;
}

static void end(struct fault *fault, uint64_t now)
{
	fault->ended = true;
	fault->end = now;
}

bool fault_is_ended_by(const struct fault *fault, const struct lnd_event *ev,
		       const struct fault_scope *target)
{
	if (fault->host != target->host || strcmp(fault->name, fault_name_of(ev)) != 0)
		return false;
	if (fault->nid || target->nid)
		return fault->nid == target->nid;
	return !strcmp(fault->device, target->device) && fault->port == target->port;
}

void faults_apply(struct faults *faults, const struct lnd_event *ev,
		  const struct fault_scope *target, uint64_t now)
{
	if (ev->kind == LND_EV_FAULT_START) {
		make_room(faults, now);
		faults->list[faults->count++] = fault_of(ev, target, now);
		return;
	}
	for (struct fault *fault = faults->list; fault < faults->list + faults->count; fault++) {
		if (!fault->ended && fault_is_ended_by(fault, ev, target)) {
			end(fault, now);
			return;
		}
	}
}

void faults_end_process(struct faults *faults, const void *host, uint32_t pid, uint64_t now)
{
	for (struct fault *fault = faults->list; fault < faults->list + faults->count; fault++)
		if (!fault->ended && fault->in_process && fault->host == host && fault->pid == pid)
			end(fault, now);
}

/* Whether the two name nothing of one sort, by which they could be told apart. */
static bool cannot_compare(const struct fault *fault, const struct fault_scope *scope)
{
	return !(fault->nid && (scope->nid || scope->peer)) &&
	       !(fault->device[0] && scope->device[0]) &&
	       !(fault->in_process && scope->pid && fault->pid != scope->pid);
}

bool fault_reaches(const struct fault *fault, const struct fault_scope *scope)
{
	if (fault->in_process && scope->is_hardware)
		return false;
	if (fault->nid && (fault->nid == scope->nid || fault->nid == scope->peer))
		return true;
	if (fault->host != scope->host)
		return false;
	if (scope->is_vague && cannot_compare(fault, scope))
		return true;
	if (fault->in_process)
		return !fault->nid && fault->pid == scope->pid;
	if (!fault->device[0])
		return !fault->nid;
	return !strcmp(fault->device, scope->device) &&
	       (!fault->port || !scope->port || fault->port == scope->port);
}

bool fault_explains(const struct fault *fault, const struct fault_scope *scope, uint64_t first,
		    uint64_t last)
{
	return is_in_effect(fault, first) && is_in_effect(fault, last) &&
	       fault_reaches(fault, scope);
}

bool faults_cover(const struct faults *faults, const struct fault_scope *scope, uint64_t now)
{
	for (size_t i = 0; i < faults->count; i++)
		if (fault_explains(&faults->list[i], scope, now, now))
			return true;
	return false;
}

uint64_t faults_active(const struct faults *faults, const void *host, const char *name,
		       uint64_t now)
{
	uint64_t active = 0;

	for (size_t i = 0; i < faults->count; i++) {
		const struct fault *fault = &faults->list[i];

		active += !fault->ended && fault->host == host && is_in_effect(fault, now) &&
			  (!name || !strcmp(fault->name, name));
	}
	return active;
}
