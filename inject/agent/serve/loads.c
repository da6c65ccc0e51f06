// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* An agent's loads, each made by a process of inject/agent/load/worker.h. */
#include "inject/agent/serve/parts.h"
#include "util/clock.h"
#include "util/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct load {
	bool is_open, has_said_done;
	bool is_forsaken; /* its drill is over, and the next may use its number */
	uint64_t number;
	struct launched worker;
	struct inflow inflow;
	char folder[384]; /* that it has made, and not removed */
} loads[AGENT_MAX_LOADS];

static void tell_failure(uint64_t number, const char *error)
{
	struct json_object *message = message_of("load", number);

	json_put_text(message, "stage", "done");
	json_put_text(message, "error", error);
	message_say(message);
}

int loads_open(struct exchange *exchange)
{
	static char *const argv[] = { "/proc/self/exe", "agent", "load", NULL };
	uint64_t number = message_number(exchange->request, "load");
	struct load *load = loads;
	int err;

	while (load < loads + AGENT_MAX_LOADS && load->is_open)
		load++;
	if (load == loads + AGENT_MAX_LOADS)
		err = lnd_fail(&exchange->why, -E2BIG, "a host makes at most %d loads",
			       AGENT_MAX_LOADS);
	else
		err = launch_start(&(struct launch){ .argv = argv }, NULL, &load->worker,
				   &exchange->why);
	if (err) {
		tell_failure(number, exchange->why.text);
		return err;
	}
	*load = (struct load){ .is_open = true, .number = number, .worker = load->worker };
	json_put_number(exchange->request, "boot_time", clock_boot_time());
	message_write(load->worker.in, exchange->request);
	return 0;
}

static struct load *load_named_in(struct json_object *request)
{
	for (struct load *load = loads; load < loads + AGENT_MAX_LOADS; load++)
		if (load->is_open && load->worker.in >= 0 &&
		    load->number == message_number(request, "load"))
			return load;
	return NULL;
}

int loads_order(struct exchange *exchange)
{
	const struct load *load = load_named_in(exchange->request);

	if (load)
		message_write(load->worker.in, exchange->request);
	return 0;
}

static void halt_load(struct load *load)
{
	if (load && load->worker.in >= 0) {
		close(load->worker.in);
		load->worker.in = -1;
	}
}

int loads_halt(struct exchange *exchange)
{
	halt_load(load_named_in(exchange->request));
	return 0;
}

static void pass_on(void *ctx, struct json_object *message)
{
	struct load *load = ctx;

	load->has_said_done |= !strcmp(message_text(message, "stage"), "done");
	if (message_part(message, "folder", json_type_string))
		MESSAGE_COPY(load->folder, message, "folder");
	else if (!load->is_forsaken)
		message_say(json_object_get(message));
}

static void tell_death(const struct load *load)
{
	struct lnd_error death;

	lnd_fail(&death, 0, "the process that made it has died%s%s",
		 *load->folder ? "; remove the folder that it left, " : "", load->folder);
	tell_failure(load->number, death.text);
}

size_t loads_tend(bool halt, struct pollfd fds[AGENT_MAX_LOADS])
{
	size_t count = 0;

	for (struct load *load = loads; load < loads + AGENT_MAX_LOADS; load++) {
		int got;

		if (!load->is_open)
			continue;
		if (halt)
			halt_load(load);
		load->is_forsaken |= halt;
		got = messages_read(load->worker.out, &load->inflow, pass_on, load);
		if (got >= 0 || got == -EAGAIN) {
			fds[count++] = (struct pollfd){ .fd = load->worker.out, .events = POLLIN };
			continue;
		}
		if (!load->has_said_done && !load->is_forsaken)
			tell_death(load);
		launch_end(&load->worker);
		free(load->inflow.text);
		load->is_open = false;
	}
	return count;
}
