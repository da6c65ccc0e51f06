/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A course for someone at a terminal: it shows who is hit, asks, and prints as it goes. */
#ifndef INJECT_HOST_CONSOLE_H
#define INJECT_HOST_CONSOLE_H

#include "inject/host/course.h"

/* It sets @course's callbacks. Returns 0, 1 if the course did not pass, or -errno. */
int console_inject(struct course *course, bool json, struct lnd_error *why);

#endif
