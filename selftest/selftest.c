// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "selftest/selftest.h"

#include "loader/system/machine.h"
#include "selftest/parts.h"
#include "util/json.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define HOLDS                                                                                     \
	"This report holds the versions of the system, the RDMA stack and Lustre, the models "    \
	"and firmware of the adapters, the names of kernel modules, and some limits and counts. " \
	"It holds no host name, address, NID, GUID, or name of a device or an interface."

static int ignore_event(const struct lnd_event *ev, void *context)
{
	(void)ev;
	(void)context;
	return 0;
}

/* Time for a message to prove its layout, and for counters to move. */
static void look(struct tracer *tracer)
{
	struct pollfd ready = { .fd = tracer ? tracer_fd(tracer) : -1, .events = POLLIN };
	uint64_t now = clock_ns(CLOCK_MONOTONIC), end = now + SELFTEST_LOOK_NS;

	for (; now < end; now = clock_ns(CLOCK_MONOTONIC))
		if (poll(&ready, 1, (int)((end - now) / LND_MSEC) + 1) > 0)
			tracer_drain(tracer, ignore_event, NULL);
}

/* Adapters are numbered, since udev may have put a GUID in a device's name. */
static void try_ports(struct selftest *test, const struct reading *bytes)
{
	const struct rdma_ports *all = &test->machine.snapshot.ports;
	size_t adapter = 0;
	char subject[32];

	for (size_t i = 0; i < all->count; i++) {
		const struct rdma_port *port = &all->ports[i];

		adapter += !i || strcmp(port->device, port[-1].device) != 0;
		snprintf(subject, sizeof(subject), "adapter%zu/%u", adapter, port->port);
		answers_begin(&test->answers, "Port", subject);
		selftest_port(test, port, bytes ? bytes[i] : (struct reading){ 0 });
		selftest_adapter(test, port);
	}
	if (all->count)
		return;
	answers_begin(&test->answers, "Ports", "");
	for (enum assumption each = ASSUME_SYSFS; each < ASSUMPTION_COUNT; each++)
		answer(&test->answers, each, TRI_UNKNOWN, "no RDMA device was found");
}

static void sum_up(const struct answers *answers)
{
	struct json_object *line;

	if (!answers->json) {
		fprintf(answers->out,
			"\n%zu yes, %zu no, %zu not known. A \"no\" need not be a fault: docs/stacks.md says what each means.\n%s\n",
			answers->counts[TRI_TRUE], answers->counts[TRI_FALSE],
			answers->counts[TRI_UNKNOWN], HOLDS);
		return;
	}
	line = json_object_new_object();
	json_put_number(line, "yes", answers->counts[TRI_TRUE]);
	json_put_number(line, "no", answers->counts[TRI_FALSE]);
	json_put_number(line, "not_known", answers->counts[TRI_UNKNOWN]);
	json_put_text(line, "holds", HOLDS);
	json_print_line(answers->out, line);
}

int selftest_run(const struct tracer_opts *tracing, FILE *out, bool json, struct lnd_error *why)
{
	struct selftest test = { .answers = { .out = out, .json = json },
				 .btf_path = tracing->btf_path };
	const struct rdma_ports *all = &test.machine.snapshot.ports;
	int err = tracer_open(tracing, &test.tracer, &test.untraced);
	struct reading *bytes;

	if (err == -EINVAL && tracing->btf_path)
		return lnd_fail(why, err, "%s", test.untraced.text);
	if (err == -ENODEV)
		lnd_fail(&test.untraced, 0, "neither an RDMA stack nor LNet is loaded");
	machine_read(&test.machine);
	bytes = calloc(all->count + 1, sizeof(*bytes));
	for (size_t i = 0; bytes && i < all->count; i++)
		bytes[i] = selftest_port_bytes(&all->ports[i]);
	selftest_system(&test);
	if (test.tracer || all->count)
		look(test.tracer);
	selftest_tracing(&test);
	selftest_lnet(&test);
	selftest_module(&test);
	try_ports(&test, bytes);
	sum_up(&test.answers);
	free(bytes);
	snapshot_free(&test.machine.snapshot);
	tracer_close(test.tracer);
	return 0;
}
