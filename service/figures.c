// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/figures.h"

#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MIB (1024.0 * 1024)

static double ops_per_second(const struct load_result *result)
{
	uint64_t elapsed = result->ended - result->started;

	return elapsed ? (double)result->ops * LND_SEC / (double)elapsed : 0;
}

void figures_print_json(FILE *out, const char *test, size_t threads, const struct load_spec *spec,
			const struct load_result *result)
{
	const struct latency *latency = &result->latency;
	struct json_object *line = json_object_new_object();

	json_put_text(line, "test", test);
	json_put_number(line, "size", spec->size);
	json_put_number(line, "inflight", spec->inflight);
	json_put_number(line, "threads", threads);
	json_put_number(line, "ops", result->ops);
	json_put_number(line, "duration_ns", result->ended - result->started);
	json_put_real(line, "ops_per_sec", ops_per_second(result));
	json_put_real(line, "bytes_per_sec", ops_per_second(result) * spec->size);
	if (latency->count) {
		struct json_object *part = json_put_object(line, "latency_ns");

		json_put_number(part, "min", latency->least);
		json_put_number(part, "mean", latency->sum / latency->count);
		json_put_number(part, "p50", latency_percentile(latency, 50));
		json_put_number(part, "p99", latency_percentile(latency, 99));
		json_put_number(part, "max", latency->most);
	}
	json_put_number(line, "failed", result->failed);
	if (spec->check) {
		json_put_number(line, "lost", result->lost);
		json_put_number(line, "duplicated", result->duplicated);
		json_put_number(line, "corrupt", result->corrupt);
	}
	json_print_line(out, line);
}

void figures_print_heading(FILE *out, bool check)
{
	fprintf(out, "%-8s %8s %8s %11s %10s %9s %9s %9s%s\n", "TEST", "SIZE", "INFLIGHT", "OPS/S",
		"MiB/S", "MEDIAN", "P99", "MAX", check ? "  PAYLOADS" : "");
	fflush(out);
}

static bool is_intact(const struct load_result *result)
{
	return !result->lost && !result->duplicated && !result->corrupt;
}

int figures_judge(const struct load_result *result, struct lnd_error *why)
{
	if (result->failed)
		return lnd_fail(why, -EIO, "%" PRIu64 " failed, the first with: %s", result->failed,
				strerror(-result->error));
	if (!is_intact(result))
		return lnd_fail(why, -EIO,
				"%" PRIu64 " lost, %" PRIu64 " duplicated, %" PRIu64 " corrupt",
				result->lost, result->duplicated, result->corrupt);
	return 0;
}

void figures_print(FILE *out, const char *test, const struct load_spec *spec,
		   const struct load_result *result)
{
	const struct latency *latency = &result->latency;
	const uint64_t times[] = { latency_percentile(latency, 50), latency_percentile(latency, 99),
				   latency->most };

	fprintf(out, "%-8s %8s %8u %11.0f %10.1f", test, size_str(spec->size).text, spec->inflight,
		ops_per_second(result), ops_per_second(result) * spec->size / MIB);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		fprintf(out, " %9s", latency->count ? duration_str(times[i]).text : "-");
	if (spec->check)
		fprintf(out, "  %s",
			result->failed	  ? "unknown" :
			is_intact(result) ? "intact" :
					    "DAMAGED");
	fputc('\n', out);
}
