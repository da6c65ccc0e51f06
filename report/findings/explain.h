/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "explain" prints. */
#ifndef REPORT_FINDINGS_EXPLAIN_H
#define REPORT_FINDINGS_EXPLAIN_H

#include "diagnose/explain/explain.h"
#include "diagnose/explain/verdict.h"
#include <stdio.h>

struct file_read {
	const char *path;
	const char *format; /* NULL if it did not open */
	bool has_frames;    /* and not lines */
	uint64_t lines, relevant, unknown;
	struct lnd_error warning, error; /* "" if there is none */
};

void finding_print(FILE *out, const struct finding *finding);
void finding_print_json(FILE *out, const struct finding *finding);

/* Parts that the page shares. The extent, ", 3 times, at ...", holds no text from outside. */
typedef void paragraph_printer(FILE *out, const char *label, const char *text);
void finding_print_paragraphs(FILE *out, const struct finding *finding, paragraph_printer *print);
void finding_print_extent(FILE *out, const struct finding *finding);

void verdict_print(FILE *out, const struct verdict *verdict);
void verdict_print_json(FILE *out, const struct verdict *verdict, const struct file_read *read,
			size_t count);

#endif
