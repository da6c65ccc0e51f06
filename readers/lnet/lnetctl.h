/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* lnetctl's YAML (`net show`, `export`, lnet.conf): the walk through it, and the state in it. */
#ifndef READERS_LNET_LNETCTL_H
#define READERS_LNET_LNETCTL_H

#include "model/snapshot.h"
#include "util/yaml.h"

/* Its keys are the sections. */
extern const struct yaml_options lnetctl_yaml_options;

/* Whether @line opens a section, such as "net:". */
bool lnetctl_starts_section(const char *line);

enum lnetctl_part {
	LNETCTL_SECTION,
	LNETCTL_NET,
	LNETCTL_NI, /* of the last net */
	LNETCTL_PEER,
	LNETCTL_PEER_NI, /* of the last peer */
	LNETCTL_ROUTE,
	LNETCTL_ROUTING, /* a CPU partition's buffers, or the flag */
};

typedef int lnetctl_visitor(enum lnetctl_part part, const struct yaml *entry, void *context);

/* Visit each part that is not empty, in the file's order, until @visit returns other than 0. */
int lnetctl_walk(const struct yaml *root, lnetctl_visitor *visit, void *context);

/* Whether the host is a router, which only an export tells. */
enum tri lnetctl_forwards(const struct yaml *root);

/* Set in @ni all that its entry can say, but for the NID. */
void lnetctl_ni_state(const struct yaml *entry, struct ni_state *ni);

/* Add to @out. An NI that is there already, from debugfs, keeps its credits. Returns 0 or -ENOMEM.
 */
int lnetctl_snapshot(const struct yaml *root, struct snapshot *out);

/* The same for a program's output, which may also be -EINVAL. */
int lnetctl_snapshot_text(const char *text, size_t len, struct snapshot *out);

#endif
