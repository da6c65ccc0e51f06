/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* For util/yaml.c: a file's text, made fit for libyaml. Every line keeps its number. */
#ifndef UTIL_YAML_TEXT_H
#define UTIL_YAML_TEXT_H

#include "util/yaml.h"

struct yaml_text {
	char *data; /* from malloc(); every line ends in a newline */
	size_t len;
};

int yaml_text_read(struct input *in, const struct yaml_options *options, struct yaml_text *out,
		   struct lnd_error *why);

#endif
