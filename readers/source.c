// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/source.h"

#include "readers/capture/capture.h"
#include "readers/capture/packet.h"
#include "readers/log/log.h"
#include "readers/recording/reader.h"
#include "readers/state.h"
#include "util/paste.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Text is read as a log until a line shows that it is something else, or that it is one. */
struct source {
	struct input *in;
	struct source_totals totals;
	bool has_text, ended;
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
	if (!state_recognise(line->text))
		return 0;
	source->totals.format = SOURCE_STATE;
	input_unread_line(source->in);
	return state_open(source->in, &source->totals, &source->state, why);
}

static int finish_text(struct source *source, struct lnd_error *why)
{
	struct lnd_error warning;

	source->ended = true;
	if (source->recording) {
		if (recording_warning(source->recording, &warning))
			source_warn(&source->totals, "%s", warning.text);
	} else if (log_reader_is_sure(source->log)) {
		if (!source->totals.relevant)
			source_warn(&source->totals, "it holds no lines from LNet");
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
		if (source->state)
			return state_next(source->state, out);
		got = input_line(source->in, &line, why);
		if (got <= 0)
			return got ? got : finish_text(source, why);
		source->totals.lines = line.number;
		got = 0;
		if (!source->recording && !log_reader_is_sure(source->log))
			got = recognise(source, &line, why);
		if (!got && source->recording)
			got = read_recorded(source, &line, out, why);
		else if (!got && !source->state)
			got = log_read_line(source->log, &line, out, why);
	}
	return got;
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
