/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How other hosts are reached, for every command that runs a drill on them. */
#ifndef CLI_HOST_FLAGS_H
#define CLI_HOST_FLAGS_H

#include <argp.h>

/* A child parser. Its input is a struct agents_opts. */
extern const struct argp host_flags;

#endif
