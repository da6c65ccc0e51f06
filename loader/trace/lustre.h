/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Follows the failures of the kernel's LNet: by records, and by a look at what no hook can tell. */
#ifndef LOADER_TRACE_LUSTRE_H
#define LOADER_TRACE_LUSTRE_H

#include "loader/trace/completions.h"
#include "loader/trace/hooks.h"
#include "loader/trace/nis.h"
#include "loader/trace/routes.h"

struct lustre {
	struct inventory *inventory;
	struct emitter *out;
	struct nis nis;
	struct completions completions;
	struct routes routes;
	uint64_t look_due;     /* LND_NEVER while LNet is not loaded */
	uint64_t masked_since; /* 0 while its debug mask lets completion errors through */
	struct hook_status route_status;
};

void lustre_init(struct lustre *lustre, struct inventory *inventory, struct emitter *out);
void lustre_free(struct lustre *lustre);

/* Once the hooks are attached. It gives no event, as nobody listens yet. */
void lustre_start(struct lustre *lustre, const struct hooks *hooks);

/* LNet was loaded or unloaded. */
void lustre_forget(struct lustre *lustre);

/* A record of a hook from HOOK_LUSTRE_LINK to HOOK_LUSTRE_MESSAGE. */
void lustre_take(struct lustre *lustre, const struct record *record);

/* Call once @look_due has come, and when modules have come or gone. */
void lustre_look(struct lustre *lustre, const struct hooks *hooks);

/* Correct the status of a hook that is attached, but that Lustre's settings leave blind. */
void lustre_amend_status(const struct lustre *lustre, enum hook_id id, struct hook_status *status);

#endif
