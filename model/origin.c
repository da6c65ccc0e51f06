// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/origin.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void source_warn(struct source_totals *totals, const char *format, ...)
{
	struct lnd_error clause, before = totals->warning;
	va_list args;

	va_start(args, format);
	vsnprintf(clause.text, sizeof(clause.text), format, args);
	va_end(args);
	if (!strstr(before.text, clause.text))
		lnd_fail(&totals->warning, 0, "%s%s%s", before.text, *before.text ? "; " : "",
			 clause.text);
}
