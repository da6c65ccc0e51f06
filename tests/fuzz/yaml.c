// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/yaml.h"

#include <stdlib.h>

static void check_tree(const struct yaml *value, unsigned int depth)
{
	uint32_t count = 0;

	for (const struct yaml *child = value->first; child; child = child->next, count++) {
		if (!child->key != (value->kind == YAML_LIST))
			abort();
		check_tree(child, depth + 1);
	}
	if (depth > YAML_MAX_DEPTH || count != value->count || !value->text || !value->line)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct yaml_options options = { .allow_duplicates = size % 2 };
	struct yaml_file file;

	if (!yaml_load_memory("sample", data, size, &options, &file, NULL)) {
		check_tree(file.root, 0);
		yaml_file_free(&file);
	}
	return 0;
}
