// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/timeline/dial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DAY 86400

long dial_offset(const struct dial *dial, time_t second)
{
	struct tm local;

	return dial->is_dated && localtime_r(&second, &local) ? local.tm_gmtoff : 0;
}

time_t dial_next_change(const struct dial *dial, time_t from, time_t until)
{
	long offset = dial_offset(dial, from);

	/* No zone changes twice in a day. */
	for (time_t step = DAY; step; step /= 2)
		while (from < until && dial_offset(dial, from + step) == offset)
			from += step;
	return from + 1;
}

static time_t shifted(const struct dial *dial, uint64_t moment)
{
	time_t second = (time_t)(moment / LND_SEC);

	return second + dial_offset(dial, second);
}

struct dial dial_of(const struct chart *chart, bool from_start)
{
	struct dial dial = { .is_dated = chart->is_dated && !from_start,
			     .origin = from_start ? chart->first : 0 };

	tzset();
	dial.offset = dial_offset(&dial, (time_t)(chart->first / LND_SEC));
	dial.spans_days = shifted(&dial, chart->first) / DAY != shifted(&dial, chart->last) / DAY;
	return dial;
}

static void add_zone(struct dial_text *out, long offset)
{
	size_t len = strlen(out->text);
	int minutes = (int)labs(offset) / 60;

	snprintf(out->text + len, sizeof(out->text) - len, minutes ? " UTC%c%02d:%02d" : " UTC",
		 offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

static size_t spell(const struct dial *dial, uint64_t moment, bool with_date, struct dial_text *out)
{
	time_t seconds = shifted(dial, moment);
	struct tm parts = { 0 };

	gmtime_r(&seconds, &parts);
	return strftime(out->text, sizeof(out->text), with_date ? "%F %T" : "%T", &parts);
}

struct dial_text dial_time(const struct dial *dial, uint64_t moment, int decimals)
{
	long offset = dial_offset(dial, (time_t)(moment / LND_SEC));
	struct dial_text out;
	size_t len;

	if (!dial->is_dated) {
		snprintf(out.text, sizeof(out.text), "%.*f s", decimals,
			 (double)(moment - dial->origin) / LND_SEC);
		return out;
	}
	len = spell(dial, moment, dial->spans_days, &out);
	snprintf(out.text + len, sizeof(out.text) - len, ".%09" PRIu64,
		 (uint64_t)(moment % LND_SEC));
	out.text[len + (decimals ? (size_t)decimals + 1 : 0)] = 0;
	if (offset != dial->offset)
		add_zone(&out, offset);
	return out;
}

struct dial_text dial_date(const struct dial *dial, uint64_t moment)
{
	struct dial_text out;

	spell(dial, moment, true, &out);
	add_zone(&out, dial_offset(dial, (time_t)(moment / LND_SEC)));
	return out;
}
