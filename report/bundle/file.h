/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A bundle's tar file. It takes its name only once it is whole, and only its owner can read it. */
#ifndef REPORT_BUNDLE_FILE_H
#define REPORT_BUNDLE_FILE_H

#include "util/json.h"

struct bundle_file;

/* It is compressed as the end of @path says. Returns 0, or as output_check() does. */
int bundle_file_open(const char *path, struct bundle_file **out, struct lnd_error *why);

/* Add a file to a host's @folder. A failure lasts, and these return it from then on. */
int bundle_file_add(struct bundle_file *file, const char *folder, const char *path,
		    const char *data, size_t len);
int bundle_file_add_json(struct bundle_file *file, const char *folder, const char *path,
			 struct json_object *object);

/* Frees @file. Unless it is kept, what had its name stays. Returns 0 or -errno. */
int bundle_file_close(struct bundle_file *file, bool keep, struct lnd_error *why);

#endif
