// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/doctor.h"

#include "util/json.h"
#include "util/text.h"

#define HOOK_ROW "%-27s %-10s %-10s %-4s %s"

static const char *const status_names[] = { "ok", "note", "problem" };

void checkup_print(FILE *out, const struct checkup_result *result)
{
	static const char *const colors[] = { "\033[32m", "\033[33m", "\033[1;31m" };
	bool color = text_is_fancy(out);

	fprintf(out, "%s%-8s%s %-14s ", color ? colors[result->status] : "",
		status_names[result->status], color ? "\033[0m" : "", result->check);
	text_print(out, result->detail);
	if (result->fix) {
		fprintf(out, "\n%23s fix: ", "");
		text_print(out, result->fix);
	}
	fputc('\n', out);
}

void checkup_print_json(FILE *out, const struct checkup_result *result)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "check", result->check);
	json_put_text(line, "status", status_names[result->status]);
	json_put_text(line, "detail", result->detail);
	json_put_text(line, "fix", result->fix);
	json_print_line(out, line);
}

void hook_print_heading(FILE *out)
{
	fprintf(out, "\n" HOOK_ROW "\n", "HOOK", "MODULE", "BY", "PINS", "FOR");
}

void hook_print(FILE *out, const struct hook_status *hook)
{
	fprintf(out, HOOK_ROW, hook->name, hook->module, hook->mechanism ?: "-",
		hook->pins ? "yes" : "no", hook->purpose);
	fprintf(out, hook->problem ? " (%s)\n" : "\n", hook->problem);
}

void hook_print_json(FILE *out, const struct hook_status *hook)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "hook", hook->name);
	json_put_text(line, "module", hook->module);
	json_put_text(line, "mechanism", hook->mechanism);
	json_put_flag(line, "pins", hook->pins);
	json_put_text(line, "purpose", hook->purpose);
	json_put_text(line, "detail", hook->problem);
	json_print_line(out, line);
}
