/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Values that may be not known, as they are when zeroed. */
#ifndef MODEL_KNOWN_H
#define MODEL_KNOWN_H

#include <stdbool.h>
#include <stdint.h>

/* libbpf.h has taken TRI_NO and TRI_YES. */
enum tri { TRI_UNKNOWN, TRI_FALSE, TRI_TRUE };

struct reading {
	bool known;
	int64_t value;
};

static inline enum tri tri_of(bool yes)
{
	return yes ? TRI_TRUE : TRI_FALSE;
}

static inline struct reading reading_of(int64_t value)
{
	return (struct reading){ true, value };
}

#endif
