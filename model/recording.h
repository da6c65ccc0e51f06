/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the writer and the readers of a recording agree on. docs/events.md has the format. */
#ifndef MODEL_RECORDING_H
#define MODEL_RECORDING_H

#define RECORDING_FORMAT  "lndtrace"
#define RECORDING_VERSION 1

/* How every recording starts. */
#define RECORDING_MAGIC "{\"format\":\"" RECORDING_FORMAT "\""

#endif
