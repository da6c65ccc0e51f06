/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "check" prints of one node, and of a pair. */
#ifndef REPORT_FINDINGS_CHECK_H
#define REPORT_FINDINGS_CHECK_H

#include "diagnose/check/predict.h"
#include "model/settings/site.h"

#include <stdio.h>

struct json_object;

/* Its notes, nets and routes; with @all, also the settings that were left at their default. */
void check_print_node(FILE *out, const struct site_group *node, const char *path,
		      bool release_guessed, bool all);
void check_print_node_json(FILE *out, const struct site_group *node);

void check_print_place(FILE *out, struct place place);
void check_put_place(struct json_object *object, struct place place);
void check_print_note(FILE *out, const struct config_note *note);
void check_print_net(FILE *out, const struct config *config, const struct config_net *net,
		     bool all);

/* @names are the dialler's and the listener's. */
void prediction_print(FILE *out, const char *const names[2], const struct prediction *verdict);
void prediction_print_json(FILE *out, const char *const names[2], const struct prediction *verdict);

#endif
