// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/timeline/dial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#define DAY 86400

static time_t shifted(const struct dial *dial, uint64_t moment)
{
	return (time_t)(moment / LND_SEC) + dial->offset;
}

struct dial dial_of(const struct chart *chart, bool from_start)
{
	struct dial dial = { .is_dated = chart->is_dated && !from_start,
			     .origin = from_start ? chart->first : 0 };
	time_t first = (time_t)(chart->first / LND_SEC);
	struct tm local;

	tzset();
	if (dial.is_dated && localtime_r(&first, &local))
		dial.offset = local.tm_gmtoff;
	dial.spans_days = shifted(&dial, chart->first) / DAY != shifted(&dial, chart->last) / DAY;
	return dial;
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
	return out;
}

struct dial_text dial_date(const struct dial *dial, uint64_t moment)
{
	struct dial_text out;
	size_t len = spell(dial, moment, true, &out);
	int minutes = (int)labs(dial->offset) / 60;

	snprintf(out.text + len, sizeof(out.text) - len, minutes ? " UTC%c%02d:%02d" : " UTC",
		 dial->offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
	return out;
}
