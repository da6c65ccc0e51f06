/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Lines of modprobe.d files, read as kmod and the kernel read them. */
#ifndef READERS_SETTINGS_MODPROBE_H
#define READERS_SETTINGS_MODPROBE_H

#include "model/settings/config.h"

/* Whether @line starts with one of modprobe's commands. */
bool modprobe_is_command(const char *line);

/* Take a whole command, with its continuations joined. It changes @line. */
void modprobe_read(struct config *config, char *line, struct place place);

#endif
