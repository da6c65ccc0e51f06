// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "selftest/answer.h"

#include "util/json.h"
#include "util/text.h"

#include <stdarg.h>

#define ASSUMPTION_ROW(constant, name, words) { name, words },
static const struct {
	const char *name, *words;
} assumptions[] = { ASSUMPTIONS(ASSUMPTION_ROW) };

static const char *const verdicts[] = {
	[TRI_UNKNOWN] = "not-known",
	[TRI_FALSE] = "no",
	[TRI_TRUE] = "yes",
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void print_json(const struct answers *answers, const struct answer *answer)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "check", assumptions[answer->assumption].name);
	json_put_text(line, "subject", unless_empty(answers->subject));
	json_put_text(line, "answer", verdicts[answer->holds]);
	json_put_text(line, "assumption", assumptions[answer->assumption].words);
	json_put_text(line, "detail", unless_empty(answer->detail));
	json_print_line(answers->out, line);
}

void answers_print(struct answers *answers, const struct answer *answer)
{
	answers->counts[answer->holds]++;
	if (answers->json)
		return print_json(answers, answer);
	fprintf(answers->out, "  %-10s %-16s %s\n", verdicts[answer->holds],
		assumptions[answer->assumption].name, assumptions[answer->assumption].words);
	if (!answer->detail[0])
		return;
	fprintf(answers->out, "%30s  ", "");
	text_print(answers->out, answer->detail);
	fputc('\n', answers->out);
}

void answer(struct answers *answers, enum assumption assumption, enum tri holds, const char *format,
	    ...)
{
	struct answer made = { .assumption = assumption, .holds = holds };
	va_list args;

	va_start(args, format);
	vsnprintf(made.detail, sizeof(made.detail), format, args);
	va_end(args);
	answers_print(answers, &made);
}

void answers_describe(struct answers *answers, const char *name, const char *value)
{
	struct json_object *line;

	if (!answers->json) {
		fprintf(answers->out, "  %-27s ", name);
		text_print(answers->out, unless_empty(value) ?: "-");
		fputc('\n', answers->out);
		return;
	}
	line = json_object_new_object();
	json_put_text(line, "fact", name);
	json_put_text(line, "subject", unless_empty(answers->subject));
	json_put_text(line, "value", unless_empty(value));
	json_print_line(answers->out, line);
}

void answers_begin(struct answers *answers, const char *heading, const char *subject)
{
	snprintf(answers->subject, sizeof(answers->subject), "%s", subject);
	if (!answers->json)
		fprintf(answers->out, "\n%s%s%s\n", heading, *subject ? " " : "", subject);
}
