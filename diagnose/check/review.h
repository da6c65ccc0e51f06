/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* All that is found about a site: its paths, and what breaks them or makes them fragile. */
#ifndef DIAGNOSE_CHECK_REVIEW_H
#define DIAGNOSE_CHECK_REVIEW_H

#include "diagnose/check/paths.h"

#define REVIEW_MAX_PATHS 20000

struct site_finding {
	uint64_t key;
	enum severity severity;
	const char *cause;
	struct group_set groups; /* of which it holds */
	struct place place;	 /* on the first of those */
	char text[600];
};

/* It holds between every group of one set and every group of the other. */
struct site_path {
	uint64_t key;
	struct group_set from, to;
	struct path path;
};

struct review {
	struct table findings, paths; /* in the order found */
	size_t path_counts[WAY_NONE]; /* of pairs of groups, by state */
	size_t paths_dropped;
	bool has_errors, out_of_memory;
};

/* With @find_paths false, only the findings. Free @out even if it runs out of memory. */
void review_site(const struct site *site, bool find_paths, struct review *out);
void review_free(struct review *review);

/* For the rules. Groups of which the same is said share one finding. */
void review_note(struct review *review, const struct site_group *group, enum severity severity,
		 const char *cause, struct place place, const char *format, ...)
	__attribute__((format(printf, 6, 7)));
void review_add_to(struct review *review, struct group_set *set, uint32_t index);

/* Whether @path lacks a way back only because its ends are not meant to talk; if so, it is noted.
 */
bool review_excuses(struct review *review, const struct site *site, const struct site_group *from,
		    const struct site_group *to, const struct path *path);

void review_strangers(struct review *review, const struct site *site, const struct site_group *a,
		      const struct site_group *b);
void review_routes(struct review *review, const struct site *site, const struct site_group *group);
void review_nids(struct review *review, const struct site *site);

/* @family holds the same number for groups that a path joins. */
void review_agreement(struct review *review, const struct site *site, const uint32_t *family);

#endif
