/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Lines of modprobe.d files, read as kmod and the kernel read them. */
#ifndef READERS_SETTINGS_MODPROBE_H
#define READERS_SETTINGS_MODPROBE_H

#include "model/settings/config.h"

/* Whether @line starts with one of modprobe's commands. */
bool modprobe_is_command(const char *line);

/* Whether it is "options" or "install", for one of LNet's modules. */
bool modprobe_is_for_lnet(const char *line);

/* Note what in @line, which may end in CR, looks right in an editor but is not to modprobe. */
void modprobe_note_characters(struct config *config, const char *line, struct place place);

/* Drop the blanks and the CR from its end, and a backslash that they keep from continuing it. */
void modprobe_trim(char *line);

/* Take a whole command, with its continuations joined. It changes @line. */
void modprobe_read(struct config *config, char *line, struct place place);

#endif
