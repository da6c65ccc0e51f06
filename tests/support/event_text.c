// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/event_text.h"

#include "tests/support/test.h"

#include <stdio.h>

struct lnd_event *event_of(const char *format, ...)
{
	static struct lnd_event ev;
	char text[1024];
	char *rest = text;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* Reading a field that is absent should show. */
	memset(&ev, 'x', sizeof(ev));
	lnd_event_init(&ev, lnd_kind_named(strsep(&rest, " ")));
	assert_int_not_equal(ev.kind, LND_EV_NONE);
	while (rest) {
		const struct lnd_field_info *field = lnd_field_named(strsep(&rest, "="));
		struct lnd_error why;

		if (!field)
			fail_msg("\"%s\" names an unknown field", format);
		else if (lnd_event_parse(&ev, field->field, strsep(&rest, " "), &why))
			fail_msg("%s", why.text);
	}
	return &ev;
}
