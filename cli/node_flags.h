/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What serve, ping and bench share: the flags that describe a node, and how they end. */
#ifndef CLI_NODE_FLAGS_H
#define CLI_NODE_FLAGS_H

#include "report/events/print.h"
#include "service/station.h"
#include "util/stop.h"

#include <argp.h>

#define MAX_SETTINGS 64

struct node_args {
	bool visiting; /* set beforehand: the node must leave no record on its peers */
	bool json;
	struct station_plan plan;
	struct event_printer printer; /* for standard output, once the flags are parsed */

	const char *config;
	bool has_route_flag;
	size_t setting_count;
	struct setting {
		const char *name, *value;
	} settings[MAX_SETTINGS];
};

/* argp children. At ARGP_KEY_INIT, point state->child_inputs[0] at a struct node_args. */
extern const struct argp_child node_flags[];

/* Add the o2ib NIDs in @text, separated by commas, or exit with STATUS_USAGE naming @flag. */
void option_nids(const char *flag, char *text, struct nid_list *list);

/* The same, on any net that a router can lead to. */
void option_peers(const char *flag, char *text, struct nid_list *list);

/* Report that a station did not open, and return the exit status for @err. */
int station_failure(int err, const struct lnd_error *why);

/* An lnd_event_fn whose context is a struct event_printer. It stops the command if output fails. */
void print_node_event(void *printer, const struct lnd_event *ev);

/* A stop request wakes @node. Call it with NULL before freeing that. */
void wake_on_stop(struct lnd_node *node);

/* Run @node until @duration, which may be LND_NEVER, has passed @since, or a stop is requested. */
void node_idle(struct lnd_node *node, uint64_t since, uint64_t duration);

#endif
