// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/source.h"

#include "readers/capture/capture.h"
#include "readers/capture/packet.h"
#include "readers/lnet/pasted.h"
#include "readers/log/log.h"
#include "readers/recording/reader.h"
#include "readers/state.h"
#include "util/paste.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define PREFIXED \
	"lnetctl's output with a host before each line is not read; pass it through 'dshbak'"

/*
 * Text is read as a log until a line shows that it is something else, or that it is one. lnetctl's
 * output and a log's lines may take turns, as they do in a mail.
 */
struct source {
	struct input *in;
	struct source_totals totals;
	bool has_text, had_state, has_prefixed, ended;
	struct log_reader *log;
	struct recording_reader *recording;
	struct recording_part **parts;
	struct capture *capture;
	struct state_reader *state;
	struct source_event recorded;
};

static int no_memory(const struct input *in, struct lnd_error *why)
{
	return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
}

static int start(struct source *source, const struct source_options *options, struct lnd_error *why)
{
	const char *head;
	ssize_t got = input_peek(source->in, 4, &head, why);

	if (got < 0)
		return got;
	if (options && options->progress)
		input_show_progress(source->in);
	if (got >= 4 && packet_file_recognise(head)) {
		source->totals.format = SOURCE_CAPTURE;
		return capture_open(source->in, options && options->messages, &source->totals,
				    &source->capture, why);
	}
	source->totals.format = SOURCE_LOG;
	source->log = log_reader_new(source->in, &source->totals);
	return source->log ? 0 : no_memory(source->in, why);
}

int source_open_input(struct input *in, const struct source_options *options, struct source **out,
		      struct lnd_error *why)
{
	struct source *source = calloc(1, sizeof(*source));
	int err;

	if (!source) {
		err = no_memory(in, why);
		input_close(in);
		return err;
	}
	source->in = in;
	source->parts = options ? options->parts : NULL;
	err = start(source, options, why);
	if (err)
		source_close(source);
	else
		*out = source;
	return err;
}

int source_open(const char *path, const struct source_options *options, struct source **out,
		struct lnd_error *why)
{
	struct input *in;
	int err = input_open(path, &in, why);

	return err ? err : source_open_input(in, options, out, why);
}

void source_close(struct source *source)
{
	if (!source)
		return;
	state_close(source->state);
	capture_close(source->capture);
	if (source->recording)
		recording_reader_free(source->recording);
	log_reader_free(source->log);
	input_close(source->in);
	free(source);
}

static int read_recorded(struct source *source, const struct input_line *line,
			 const struct source_event **out, struct lnd_error *why)
{
	struct lnd_error problem;
	int got = recording_read_line(source->recording, line->text, line->len,
				      &source->recorded.event, &problem);
	const struct recording_part *part = recording_new_part(source->recording);

	if (got < 0)
		return lnd_fail(why, got, "%s: %s", source_name(source), problem.text);
	if (part && source->parts && recording_parts_add(source->parts, part, source_name(source)))
		return no_memory(source->in, why);
	source->totals.relevant += got;
	source->recorded.line = line->number;
	source->recorded.text = line->text;
	source->recorded.is_json = true;
	*out = &source->recorded;
	return got;
}

static int start_state(struct source *source, struct lnd_error *why)
{
	bool is_first = !source->had_state && !log_reader_is_sure(source->log);
	struct lnd_error cause;
	int err;

	input_unread_line(source->in);
	err = state_open(source->in, source->log, &source->totals, &source->state, &cause);
	/* What else the file holds is still evidence. */
	if (err == -EINVAL && !is_first) {
		source_warn(&source->totals, "a part is left out: %s", cause.text);
		if (!source->totals.unknown++)
			source->totals.first_unknown = source->totals.lines;
		return 1;
	}
	if (is_first)
		source->totals.format = SOURCE_STATE;
	source->had_state = true;
	return err ? lnd_fail(why, err, "%s", cause.text) : 1;
}

/* Returns 1 if another reader has taken @line and those after it, 0, or a negative errno. */
static int recognise(struct source *source, struct input_line *line, struct lnd_error *why)
{
	source->has_text |= line->had_nul || line->text[strspn(line->text, " \t")];
	/* "journalctl -o json-pretty" starts with a brace alone. */
	if ((line->len > 1 || line->unfinished) && recording_recognise(line->text, line->len)) {
		source->totals.format = SOURCE_RECORDING;
		source->recording = recording_reader_new();
		return source->recording ? 0 : no_memory(source->in, why);
	}
	line->len = paste_tidy(line->text);
	return state_recognise(line->text) ? start_state(source, why) : 0;
}

/* This is asked of every line of a log, most of which start with a date. */
static bool may_be_pasted(const char *text)
{
	return (*text >= 'a' && *text <= 'z') || *text == ' ' || *text == '>';
}

/* pdsh mixes the lines of its hosts, so "oss1: net:" cannot be read as it comes. */
static void note_prefixed_output(struct source *source, const char *text)
{
	const char *blank = strchr(text, ' ');

	if (source->has_prefixed || !blank || blank == text || blank[-1] != ':' ||
	    blank[1] == ' ' || !pasted_starts_output(blank))
		return;
	source->has_prefixed = true;
	source_warn(&source->totals, PREFIXED);
}

static int read_line(struct source *source, struct input_line *line,
		     const struct source_event **out, struct lnd_error *why)
{
	int taken = 0;

	if (!source->recording && may_be_pasted(line->text))
		note_prefixed_output(source, line->text);
	if (!source->recording && !source->had_state && !log_reader_is_sure(source->log))
		taken = recognise(source, line, why);
	else if (!source->recording && may_be_pasted(line->text) &&
		 pasted_starts_output(line->text))
		taken = start_state(source, why);
	if (taken)
		return taken < 0 ? taken : 0;
	return source->recording ? read_recorded(source, line, out, why) :
				   log_read_line(source->log, line, out, why);
}

static int finish_text(struct source *source, struct lnd_error *why)
{
	struct lnd_error warning;

	source->ended = true;
	if (source->recording) {
		if (recording_warning(source->recording, &warning))
			source_warn(&source->totals, "%s", warning.text);
	} else if (source->had_state || log_reader_is_sure(source->log)) {
		if (!source->had_state && !source->totals.relevant)
			source_warn(&source->totals, "it holds no lines from LNet");
	} else if (source->has_prefixed) {
		return lnd_fail(why, -EILSEQ, "%s: " PREFIXED, source_name(source));
	} else if (source->has_text) {
		return lnd_fail(
			why, -EILSEQ,
			"%s is not a recording, a kernel log, a capture or the output of 'lnetctl net show'; for settings, use 'lndtrace check'",
			source_name(source));
	} else {
		source_warn(&source->totals, "it is empty");
	}
	return 0;
}

int source_next(struct source *source, const struct source_event **out, struct lnd_error *why)
{
	struct input_line line;
	int got = 0;

	while (!got && !source->ended) {
		if (source->capture)
			return capture_next(source->capture, out, why);
		if (source->state && state_next(source->state, out))
			return 1;
		got = input_line(source->in, &line, why);
		if (got <= 0)
			return got ? got : finish_text(source, why);
		/* Only now, so that source_snapshot() also has one that gave no event. */
		state_close(source->state);
		source->state = NULL;
		source->totals.lines = line.number;
		got = read_line(source, &line, out, why);
	}
	return got;
}

const struct snapshot *source_snapshot(const struct source *source)
{
	const struct snapshot *snapshot = source->state ? state_snapshot(source->state) : NULL;

	return snapshot && snapshot->time ? snapshot : NULL;
}

const char *source_name(const struct source *source)
{
	return input_name(source->in);
}

const struct source_totals *source_totals(const struct source *source)
{
	return &source->totals;
}

const char *source_format_name(enum source_format format)
{
	static const char *const names[] = { "recording", "log", "capture", "state" };

	return names[format];
}
