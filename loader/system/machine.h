/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The facts that `doctor` judges. */
#ifndef LOADER_SYSTEM_MACHINE_H
#define LOADER_SYSTEM_MACHINE_H

#include "model/machine.h"

/* The caller frees the snapshot in @out. */
void machine_read(struct machine *out);

#endif
