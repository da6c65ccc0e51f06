/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Turns the events of any number of files into findings: each problem once, worst first. */
#ifndef DIAGNOSE_EXPLAIN_EXPLAIN_H
#define DIAGNOSE_EXPLAIN_EXPLAIN_H

#include "diagnose/explain/verdict.h"
#include "model/nidset.h"
#include "model/origin.h"
#include "model/severity.h"

#include <sys/types.h>

#define EVIDENCE_CHARS	 320
#define FINDING_EVIDENCE 8
#define FINDING_NAMES	 64

struct evidence {
	const char *file; /* NULL if there is none */
	uint64_t line;
	bool is_frame;
	char text[EVIDENCE_CHARS];
};

struct moment {
	enum { CLOCK_UNKNOWN, CLOCK_SINCE_BOOT, CLOCK_SINCE_EPOCH } clock;
	uint64_t ns;
};

struct finding {
	const char *cause;
	enum severity severity;
	bool injected;
	char summary[1024], advice[1024];

	/* The node whose evidence says the most, and the other end. 0 or NULL where unknown. */
	const char *host;
	lnd_nid_t nid, peer;
	struct lnd_event facts; /* depths, devices and the like */

	/* Where one problem shows on many nodes, or with many peers: the first few, and how many.
	 */
	size_t host_count, peer_count;
	const char *hosts[FINDING_NAMES];
	lnd_nid_t peers[FINDING_NAMES];

	const char *side;	       /* "local", "peer", "both", "path", "neither" or "unknown" */
	char at_fault[128];	       /* the node, for "local" and "peer" */
	const char *at_fault_host;     /* its name, or NULL */
	const char *const *candidates; /* causes, ended by NULL, where the files cannot tell */
	char settled_by[128];	       /* the node whose log would */

	uint64_t count, skipped; /* how often, and how many of those the kernel only counted */
	struct moment first, last;
	struct moment last_effect; /* or @last, if that is later */
	size_t evidence_count;
	const struct evidence *evidence[FINDING_EVIDENCE];
};

struct explainer;

/* All zeros asks about everything. */
struct question {
	uint64_t since, until;
	const struct nidset *nids; /* it must outlive the explainer */
};

/* @question may be NULL. Returns NULL if there is no memory. */
struct explainer *explainer_new(const struct question *question);
void explainer_free(struct explainer *explainer);

/* Name a file, then hand over its events. Each returns 0 or -ENOMEM. */
int explainer_begin_file(struct explainer *explainer, const char *name);
int explainer_take(struct explainer *explainer, const struct source_event *item);

/* After the last file. Returns how many findings there are, or -ENOMEM. */
ssize_t explainer_finish(struct explainer *explainer);

const struct shortfall *explainer_shortfall(const struct explainer *explainer);

/* @out points into @explainer. */
void explainer_finding(const struct explainer *explainer, size_t index, struct finding *out);

#endif
