/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* For util/yaml.c: a file's text, made fit for libyaml. Every line keeps its number. */
#ifndef UTIL_YAML_TEXT_H
#define UTIL_YAML_TEXT_H

#include "util/yaml.h"

struct yaml_text {
	char *data; /* from malloc(); every line ends in a newline */
	size_t len;
	uint32_t title_lines;
	uint32_t first_tab; /* the first line indented with a tab, or 0 */
	size_t after_tab;   /* the most spaces that follow one; a tab is wider than that */
};

int yaml_text_read(struct input *in, const struct yaml_options *options, struct yaml_text *out,
		   struct lnd_error *why);

/* A copy with tab stops every @width columns in indentation. Returns 0 or -ENOMEM. */
int yaml_text_expand(const struct yaml_text *text, unsigned int width, struct yaml_text *out);

/* By how many different amounts a line is indented further than the one before. */
int yaml_text_steps(const struct yaml_text *text);

#endif
