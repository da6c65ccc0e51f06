// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/severity.h"

#include "util/text.h"

void severity_print(FILE *out, enum severity severity)
{
	static const char *const colors[] = { "1;36", "1;33", "1;31" };

	if (text_is_fancy(out))
		fprintf(out, "\033[%sm%s:\033[0m ", colors[severity], severity_name(severity));
	else
		fprintf(out, "%s: ", severity_name(severity));
}
