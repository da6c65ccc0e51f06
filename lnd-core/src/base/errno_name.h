/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef CORE_ERRNO_NAME_H
#define CORE_ERRNO_NAME_H

#include <stdint.h>

/* Such as "EIO", or NULL. glibc has strerrorname_np() only from 2.32. */
const char *errno_name(uint64_t err);

#endif
