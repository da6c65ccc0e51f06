/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "check" prints of a site. False means that memory ran out. */
#ifndef REPORT_FINDINGS_SITE_H
#define REPORT_FINDINGS_SITE_H

#include "diagnose/check/review.h"

#include <stdio.h>

struct site_report {
	const struct site *site;
	const struct review *review;
	size_t unread; /* nodes whose files could not be read */
	bool all;      /* leave nothing out */
	bool release_guessed;
};

bool site_print(FILE *out, const struct site_report *report);
void site_print_json(FILE *out, const struct site_report *report);
bool site_write_html(FILE *out, const struct site_report *report);

/* Only the review's findings, which is all that it adds for one node or two. */
bool site_print_findings(FILE *out, const struct site_report *report);
void site_print_findings_json(FILE *out, const struct site_report *report);

/* Parts that the page shares. */
void site_print_group(FILE *out, const struct site_report *report, const struct site_group *group);
bool site_print_path(FILE *out, const struct site_report *report, const struct site_path *path);
void site_print_verdict(FILE *out, const struct site_report *report);

#endif
