// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/collect/logs.h"

#include "loader/collect/answer.h"
#include "loader/system/sysfs.h"
#include "model/bundle.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORD_MAX 8192
#define JOURNALCTL                                                                 \
	"journalctl", "--boot", "--quiet", "--no-pager", "--no-hostname", "--utc", \
		"--output=short-iso-precise"

/* A record is "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT", then lines about its device. */
static void print_record(FILE *log, const char *record, uint64_t boot_ns)
{
	const char *text = strchr(record, ';'), *field = strchr(record, ',');
	char date[32];
	time_t seconds;
	struct tm utc;
	uint64_t ns;

	field = field ? strchr(field + 1, ',') : NULL;
	if (!text || !field)
		return;
	ns = boot_ns + strtoull(field + 1, NULL, 10) * LND_USEC;
	seconds = (time_t)(ns / LND_SEC);
	strftime(date, sizeof(date), "%FT%T", gmtime_r(&seconds, &utc));
	/* The kernel escapes a newline within a message. */
	do {
		const char *end = strchrnul(++text, '\n'), *inner = strstr(text, "\\x0a");

		end = inner && inner < end ? inner : end;
		fprintf(log, "%s.%06" PRIu64 "+0000 kernel: %.*s\n", date,
			(uint64_t)(ns % LND_SEC / LND_USEC), (int)(end - text), text);
		text = end == inner ? end + 3 : NULL;
	} while (text);
}

static int read_ring(FILE *log)
{
	uint64_t boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC), err = 0;
	char record[RECORD_MAX + 1];

	if (fd < 0)
		return -errno;
	/* As dmesg does, start where the log was last cleared. */
	lseek(fd, 0, SEEK_DATA);
	while (!err && ftell(log) < 2L * ANSWER_LOG_MAX) {
		ssize_t got = read(fd, record, RECORD_MAX);

		if (got > 0) {
			record[got] = '\0';
			print_record(log, record, boot_ns);
		} else if (!got || errno != EPIPE) { /* which says that the writer overtook us */
			err = got ? -errno : -EAGAIN;
		}
	}
	close(fd);
	return err == -EAGAIN ? 0 : err ?: -EFBIG;
}

static void answer_ring(FILE *out)
{
	struct lnd_error why;
	char *text = NULL;
	size_t len = 0;
	FILE *log = open_memstream(&text, &len);
	int err = log ? read_ring(log) : -ENOMEM;

	if (log)
		fclose(log);
	if (len || !err)
		answer_file(out, BUNDLE_KERNEL_LOG, text, len);
	free(text);
	if (!err)
		return;
	lnd_fail(&why, err, "cannot read /dev/kmsg: %s%s", strerror(-err),
		 err == -EPERM || err == -EACCES ? "; that takes root" : "");
	answer_missing(out, BUNDLE_KERNEL_LOG, why.text);
}

/* The journal reaches further back than the kernel's ring, and its dates do not drift. */
void answer_logs(FILE *out)
{
	static char *const kernel[] = { JOURNALCTL, "--dmesg", "--lines=200000", NULL };
	static char *const service[] = { JOURNALCTL, "--unit=lnet.service", "--lines=1000", NULL };
	struct answer_command command = { BUNDLE_KERNEL_LOG, kernel, true, .is_optional = true };
	bool has_journal = sysfs_exists("/run/systemd/journal/socket");

	if (!has_journal || !answer_output(out, &command))
		answer_ring(out);
	command = (struct answer_command){ BUNDLE_SERVICE_LOG, service, .is_optional = true };
	if (has_journal)
		answer_output(out, &command);
}

void answer_debug_log(FILE *out)
{
	static char *const argv[] = { "lctl", "debug_kernel", NULL };

	answer_output(out, &(struct answer_command){ BUNDLE_DEBUG_LOG, argv, .is_log = true });
}
