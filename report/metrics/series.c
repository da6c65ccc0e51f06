// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/metrics/series.h"

#include "util/text.h"

#include <inttypes.h>
#include <string.h>

#define NUMBER_CHARS 32

size_t series_label(struct series *series, const char *key, const char *value)
{
	size_t before = series->len;
	char *out = series->labels + before;

	*out++ = before ? ',' : '{';
	out = stpcpy(stpcpy(out, key), "=\"");
	while (*value) {
		size_t len = text_printable_len(value);

		if (*value == '"' || *value == '\\')
			*out++ = '\\';
		if (len)
			out = mempcpy(out, value, len);
		else
			out += sprintf(out, "\\\\x%02x", (unsigned char)*value);
		value += len ? len : 1;
	}
	*out++ = '"';
	series->len = (size_t)(out - series->labels);
	return before;
}

void series_plain_label(struct series *series, const char *key, const char *value)
{
	char *out = series->labels + series->len;

	*out++ = series->len ? ',' : '{';
	out = stpcpy(stpcpy(stpcpy(out, key), "=\""), value);
	*out++ = '"';
	series->len = (size_t)(out - series->labels);
}

static const char *format_value(const struct series *series, uint64_t value,
				char text[NUMBER_CHARS])
{
	int len;

	if (!series->in_seconds) {
		snprintf(text, NUMBER_CHARS, "%" PRIu64, value);
		return text;
	}
	len = snprintf(text, NUMBER_CHARS, "%llu.%09llu", value / LND_SEC, value % LND_SEC);
	while (text[len - 1] == '0')
		len--;
	text[len - (text[len - 1] == '.')] = '\0';
	return text;
}

static void write_sample(const struct series *series, const char *suffix, const char *value)
{
	char line[SERIES_LABEL_CHARS + 256];
	char *end = stpcpy(stpcpy(line, series->name), suffix);

	end = mempcpy(end, series->labels, series->len);
	end = stpcpy(stpcpy(end, series->len ? "} " : " "), value);
	*end++ = '\n';
	fwrite_unlocked(line, 1, (size_t)(end - line), series->out);
}

void series_value(struct series *series, uint64_t value)
{
	char text[NUMBER_CHARS];

	if (value || !series->skips_zeros)
		write_sample(series, "", value ? format_value(series, value, text) : "0");
}

void series_reading(struct series *series, struct reading reading)
{
	char text[NUMBER_CHARS];

	if (!reading.known)
		return;
	snprintf(text, sizeof(text), "%" PRId64, reading.value);
	write_sample(series, "", text);
}

void series_by_injected(struct series *series, const uint64_t values[2])
{
	for (int injected = 0; injected < 2; injected++) {
		size_t before = series_label(series, "injected", injected ? "true" : "false");

		series_value(series, values[injected]);
		series->len = before;
	}
}

void series_histogram(struct series *series, const struct histogram *histogram,
		      const uint64_t *bounds)
{
	char text[NUMBER_CHARS];
	char count[NUMBER_CHARS];
	uint64_t total = 0;
	size_t bucket = 0;

	if (series->skips_zeros && !memcmp(histogram, &(struct histogram){ 0 }, sizeof(*histogram)))
		return;
	do {
		const char *bound =
			bounds[bucket] ? format_value(series, bounds[bucket], text) : "+Inf";
		size_t before = series_label(series, "le", bound);

		total += histogram->counts[bucket];
		snprintf(count, sizeof(count), "%" PRIu64, total);
		write_sample(series, "_bucket", count);
		series->len = before;
	} while (bounds[bucket++]);
	write_sample(series, "_sum", format_value(series, histogram->sum, text));
	write_sample(series, "_count", count);
}
