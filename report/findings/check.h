/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "check" prints. */
#ifndef REPORT_FINDINGS_CHECK_H
#define REPORT_FINDINGS_CHECK_H

#include "diagnose/check/predict.h"

#include <stdio.h>

struct check_node {
	const char *name, *path;
	int release;
	bool release_given, opa;
	struct config *config;
};

/* Its notes and nets; with @all, also the settings that were left at their default. */
void check_print_node(FILE *out, const struct check_node *node, bool all);
void check_print_node_json(FILE *out, const struct check_node *node);

/* @names are the dialler's and the listener's. */
void prediction_print(FILE *out, const char *const names[2], const struct prediction *verdict);
void prediction_print_json(FILE *out, const char *const names[2], const struct prediction *verdict);

#endif
