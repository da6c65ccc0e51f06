// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/evidence.h"

#include "model/bundle.h"
#include "readers/source.h"

#include <string.h>

#define GLANCE 4096
#define SAMPLE (4U << 20)

static const char *const paths[] = {
	BUNDLE_KERNEL_LOG,
	BUNDLE_SERVICE_LOG,
	BUNDLE_DEBUG_LOG,
	BUNDLE_STATE,

	"sos_commands/kernel/dmesg",
	"sos_commands/logs/journalctl_--no-pager*",
	"sos_commands/lustre/lctl_debug_kernel",
	"sos_commands/lustre/lnetctl_*",
	"var/log/kern.log*",
	"var/log/messages*",
	"var/log/syslog*",
	/* sos keeps the end of a large file here, and leaves a link in its place. */
	"sos_strings/*/var.log.kern.log*",
	"sos_strings/*/var.log.messages*",
	"sos_strings/*/var.log.syslog*",
	"sos_strings/*/journalctl_--no-pager*",
	NULL,
};

static bool has(const char *data, size_t len, const char *text)
{
	return memmem(data, len, text, strlen(text));
}

/* Whether reading it gives anything, or fails for a reason that the user should hear. */
static bool gives_anything(const char *data, size_t len)
{
	const struct source_totals *totals;
	const struct source_event *event;
	struct source *source;
	struct input *in;
	struct lnd_error why;
	bool gives;
	int got;

	if (input_open_memory("sample", data, len, &in, &why) ||
	    source_open_input(in, NULL, &source, &why))
		return true;
	got = source_next(source, &event, &why);
	totals = source_totals(source);
	gives = got > 0 || totals->relevant || totals->unknown ||
		totals->format == SOURCE_RECORDING || totals->format == SOURCE_CAPTURE ||
		(got < 0 && totals->format != SOURCE_LOG);
	source_close(source);
	return gives;
}

static bool is_evidence(struct input *in)
{
	struct lnd_error why;
	const char *data;
	ssize_t len = input_peek(in, GLANCE, &data, &why);

	if (len < 0 || has(data, len, "LNetError: "))
		return true;
	len = input_peek(in, SAMPLE, &data, &why);
	/* In a long text, what matters may come later. */
	return len < 0 || (len >= SAMPLE && !memchr(data, 0, GLANCE)) || gives_anything(data, len);
}

int site_each_evidence(const char *path, struct site_visitor *visitor, struct lnd_error *why)
{
	static const struct site_choice evidence = {
		"line from LNet or Lustre, recording, capture or output of lnetctl", paths,
		is_evidence
	};

	return site_each(path, &evidence, visitor, why);
}
