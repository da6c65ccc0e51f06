// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/merge.h"

#include "model/snapshot.h"
#include "model/story.h"
#include "readers/evidence.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 64

struct head {
	struct source *source;
	const struct lnd_event *event;
	uint64_t moment; /* an event without a time stays behind the one before it */
	size_t order;	 /* on the command line, which breaks ties */
	bool undated;
	const struct snapshot *snapshot; /* instead of events */
};

struct merge {
	struct merge_opts opts;
	struct recording_part *parts;
	bool first_was_given;
	bool told_of_dates;
	size_t count, files; /* still open, and in all */
	struct head *heap;
};

static bool is_before(const struct head *a, const struct head *b)
{
	return a->moment != b->moment ? a->moment < b->moment : a->order < b->order;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct head moving = merge->heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
		struct head *next = &merge->heap[child];

		if (child + 1 < merge->count && is_before(next + 1, next))
			next = &merge->heap[++child];
		if (!is_before(next, &moving))
			break;
		merge->heap[at] = *next;
	}
	merge->heap[at] = moving;
}

static void report(struct merge *merge, const struct head *head)
{
	const struct source_totals *totals = source_totals(head->source);
	const char *name = source_name(head->source);

	if (totals->warning.text[0])
		merge->opts.warn("%s: %s", name, totals->warning.text);
	if (totals->unknown)
		merge->opts.warn("%s: LNet lines not understood: %" PRIu64
				 ", first at line %" PRIu64,
				 name, totals->unknown, totals->first_unknown);
	if (!head->undated || (merge->opts.count == 1 && merge->files == 1) || merge->told_of_dates)
		return;
	merge->told_of_dates = true;
	merge->opts.warn("%s: it gives no dates, and the order of such a file among the others is "
			 "not known; 'journalctl -k -o short-iso-precise' gives them",
			 name);
}

/* Read the next event of the file at @at. At its end, the last of the heap takes its place. */
static int advance(struct merge *merge, size_t at, struct lnd_error *why)
{
	struct head *head = &merge->heap[at];
	const struct source_event *next;
	int got = head->snapshot ? 0 : source_next(head->source, &next, why);

	if (got >= 0 && !head->snapshot && merge->opts.take_snapshot &&
	    source_snapshot(head->source)) {
		head->snapshot = source_snapshot(head->source);
		head->moment = head->snapshot->time;
	} else if (got > 0) {
		head->event = &next->event;
		head->undated |= !LND_EVENT_HAS(head->event, time);
		head->moment = event_moment(head->event, head->moment);
	} else if (!got) {
		report(merge, head);
		source_close(head->source);
		*head = merge->heap[--merge->count];
	}
	return got < 0 ? got : 0;
}

static void allow_descriptors(size_t files)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= files + SPARE_DESCRIPTORS)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int add_file(void *context, struct input *in, struct lnd_error *why)
{
	struct merge *merge = context;
	struct head *heap = reallocarray(merge->heap, merge->count + 1, sizeof(*heap));
	int err;

	if (!heap) {
		input_close(in);
		return lnd_fail(why, -ENOMEM, "out of memory for %zu files", merge->files);
	}
	merge->heap = heap;
	heap[merge->count] = (struct head){ .order = merge->files++ };
	allow_descriptors(merge->files);
	err = source_open_input(in, &merge->opts.source, &heap[merge->count].source, why);
	return err ? err : advance(merge, merge->count++, why);
}

static void report_parts(struct merge *merge)
{
	recording_parts_report(merge->parts, merge->opts.warn);
	recording_parts_free(merge->parts);
	merge->parts = NULL;
}

int merge_open(const struct merge_opts *opts, struct merge **out, struct lnd_error *why)
{
	struct merge *merge = calloc(1, sizeof(*merge));
	struct site_visitor visitor = { add_file, merge, .keeps = true, .warn = opts->warn };
	int err = 0;

	if (!merge)
		return lnd_fail(why, -ENOMEM, "out of memory for %zu files", opts->count);
	merge->opts = *opts;
	merge->opts.source.parts = &merge->parts;
	for (size_t i = 0; !err && i < opts->count; i++)
		err = site_each_evidence(opts->paths[i], &visitor, why);
	if (err) {
		merge_close(merge);
		return err;
	}
	for (size_t i = merge->count / 2; i--;)
		sift_down(merge, i);
	*out = merge;
	return 0;
}

int merge_next(struct merge *merge, const struct lnd_event **out, struct lnd_error *why)
{
	bool must_advance = merge->first_was_given;

	for (; merge->count && (must_advance || merge->heap[0].snapshot); must_advance = false) {
		int err;

		if (merge->heap[0].snapshot)
			merge->opts.take_snapshot(merge->heap[0].snapshot, merge->opts.context);
		err = advance(merge, 0, why);
		if (err)
			return err;
		sift_down(merge, 0);
	}
	merge->first_was_given = true;
	if (!merge->count) {
		report_parts(merge);
		return 0;
	}
	*out = merge->heap[0].event;
	return 1;
}

void merge_close(struct merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->count; i++)
		source_close(merge->heap[i].source);
	recording_parts_free(merge->parts);
	free(merge->heap);
	free(merge);
}

bool merge_is_live(const struct merge_opts *opts)
{
	for (size_t i = 0; i < opts->count; i++) {
		const char *path = opts->paths[i];
		struct stat status;
		int err = strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status);

		if (!err && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
			return true;
	}
	return false;
}
