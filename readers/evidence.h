/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The files that `explain` and `show` read, out of a folder, an archive, a bundle or a sosreport.
 */
#ifndef READERS_EVIDENCE_H
#define READERS_EVIDENCE_H

#include "readers/site/walk.h"

/* site_each(), for those that readers/source.h gets something from. */
int site_each_evidence(const char *path, struct site_visitor *visitor, struct lnd_error *why);

#endif
