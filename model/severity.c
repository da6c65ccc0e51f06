// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/severity.h"

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "error" };

	return names[severity];
}
