// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Prints the tables that end docs/events.md. */
#include "model/event.h"

#include <stdio.h>

static const char *type_of(const struct lnd_field_info *field)
{
	switch (field->type) {
	case LND_TYPE_NUMBER:
		return field_is_identifier(field->field) ? "number in a string" : "number";
	case LND_TYPE_FLAG:
		return "boolean";
	case LND_TYPE_LIST:
		return "array of strings";
	default:
		return "string";
	}
}

static void print_reason(unsigned int number, const char *name)
{
	if (number < LND_REASON_UNKNOWN)
		printf("| `%s` | o2ib %u |\n", name, number);
	else if (number == LND_REASON_UNKNOWN)
		printf("| `%s` | any other |\n", name);
	else
		printf("| `%s` | CM %u |\n", name, number - 256);
}

int main(void)
{
	const struct lnd_kind_info *kind;
	const struct lnd_field_info *field;

	puts("\n## Events\n\n| Event | Number | Meaning | Usual keys |\n|---|---|---|---|");
	for (size_t i = 0; (kind = lnd_kind_at(i)); i++)
		printf("| `%s` | %d | %s | %s |\n", kind->name, kind->kind, kind->meaning,
		       kind->fields);
	puts("\n## Causes in logs and lnetctl's output\n\n| Event | Cause | Meaning |\n|---|---|---|");
#define PRINT_CAUSE(kind, name, meaning) \
	printf("| `%s` | `%s` | %s |\n", lnd_kind_name(LND_EV_##kind), name, meaning);
	LND_LOG_CAUSES(PRINT_CAUSE)
	puts("\n## Keys\n\n| Key | JSON type | Meaning |\n|---|---|---|");
	for (size_t i = 0; (field = lnd_field_at(i)); i++)
		printf("| `%s` | %s | %s |\n", field->key, type_of(field), field->meaning);
	puts("\n## Reject reasons\n\n| Reason | Code on the wire |\n|---|---|");
#define PRINT_REASON(number, constant, name) print_reason(number, name);
	LND_REJECT_REASONS(PRINT_REASON)
	return 0;
}
