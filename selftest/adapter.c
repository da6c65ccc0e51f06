// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Runs the loopback connection and traces it. That is in a process of its own, so that a provider
 * which crashes or hangs costs only its answers.
 */
#include "selftest/loopback.h"
#include "selftest/parts.h"
#include "util/units.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_NS	  (45 * LND_SEC)
#define SETTLE_MS 20

struct trial {
	struct answer answers[ASSUMPTION_COUNT];
	bool answered[ASSUMPTION_COUNT];

	const struct rdma_port *port;
	char addr[INET_ADDRSTRLEN + 1]; /* with its colon */
	char data[2 * sizeof(LOOPBACK_DATA)];
	unsigned int requests, accepts, ups, downs;
};

static bool is_ours(const struct trial *trial, const struct lnd_event *ev)
{
	return !strcmp(ev->device, trial->port->device) &&
	       !strncmp(ev->addr, trial->addr, strlen(trial->addr)) &&
	       !strncmp(ev->peer_addr, trial->addr, strlen(trial->addr)) &&
	       !LND_EVENT_HAS(ev, peer);
}

static int take_event(const struct lnd_event *ev, void *context)
{
	struct trial *trial = context;

	if (!is_ours(trial, ev))
		return 0;
	trial->requests += ev->kind == LND_EV_CONN_REQUEST && !strcmp(ev->data, trial->data);
	trial->accepts += ev->kind == LND_EV_CONN_ACCEPT;
	trial->ups += ev->kind == LND_EV_CONN_UP;
	trial->downs += ev->kind == LND_EV_CONN_DOWN;
	return 0;
}

/* Returns false if the child has not closed @fd in time. */
static bool collect(struct trial *trial, struct tracer *tracer, int fd)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { tracer ? tracer_fd(tracer) : -1, POLLIN, 0 } };
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + MOST_NS;
	struct answer got;

	while (clock_ns(CLOCK_MONOTONIC) < deadline) {
		if (poll(fds, 2, 1000) <= 0)
			continue;
		if (fds[1].revents)
			tracer_drain(tracer, take_event, trial);
		if (!fds[0].revents)
			continue;
		if (read(fd, &got, sizeof(got)) != sizeof(got))
			return true;
		trial->answers[got.assumption] = got;
		trial->answered[got.assumption] = true;
	}
	return false;
}

/* Returns why any answer is missing. */
static const char *run_child(struct trial *trial, struct tracer *tracer, uint32_t ipv4)
{
	int ends[2], status = 0;
	bool ended;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return strerror(errno);
	child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		loopback_run(trial->port->device, ipv4, ends[1]);
	}
	close(ends[1]);
	ended = child > 0 && collect(trial, tracer, ends[0]);
	close(ends[0]);
	if (child < 0)
		return "cannot start a process";
	if (!ended) {
		kill(child, SIGKILL);
		return "the trial hung, and was ended";
	}
	waitpid(child, &status, 0);
	for (int i = 0; tracer && i < 10 && trial->downs < 2; i++) {
		poll(NULL, 0, SETTLE_MS);
		tracer_drain(tracer, take_event, trial);
	}
	return WIFSIGNALED(status) ? "the trial crashed" : "a step before it failed";
}

static const char *run_trial(struct trial *trial, struct selftest *test)
{
	const struct rdma_port *port = trial->port;
	const struct rdma_port_addr *addr = port->addrs;
	char text[INET_ADDRSTRLEN];

	while (addr < port->addrs + port->addr_count && addr->standby)
		addr++;
	if (!port->active)
		return "the port is not active";
	if (addr == port->addrs + port->addr_count)
		return "the port has no IPv4 address in use";
	/* librdmacm would have the kernel load it. */
	if (!test->machine.rdma_cm)
		return "rdma_ucm is not loaded";
	inet_ntop(AF_INET, &(struct in_addr){ htonl(addr->ipv4) }, text, sizeof(text));
	snprintf(trial->addr, sizeof(trial->addr), "%s:", text);
	for (size_t i = 0; LOOPBACK_DATA[i]; i++)
		sprintf(trial->data + 2 * i, "%02x", LOOPBACK_DATA[i]);
	return run_child(trial, test->tracer, addr->ipv4);
}

static void judge_trace(struct selftest *test, const struct trial *trial)
{
	if (!test->tracer)
		return answer(&test->answers, ASSUME_TRACED, TRI_UNKNOWN, "%s",
			      test->untraced.text);
	if (trial->answers[ASSUME_CONNECTS].holds != TRI_TRUE)
		return answer(&test->answers, ASSUME_TRACED, TRI_UNKNOWN,
			      "there was no connection");
	answer(&test->answers, ASSUME_TRACED,
	       trial->requests >= 2 && trial->accepts >= 2 && trial->ups >= 2 && trial->downs >= 2 ?
		       TRI_TRUE :
	       tracer_lost(test->tracer) ? TRI_UNKNOWN :
					   TRI_FALSE,
	       "of its 2 ends, %u gave conn-request, %u conn-accept, %u conn-up and %u conn-down",
	       trial->requests, trial->accepts, trial->ups, trial->downs);
}

void selftest_adapter(struct selftest *test, const struct rdma_port *port)
{
	struct trial trial = { .port = port };
	const char *untried = run_trial(&trial, test);

	for (enum assumption each = ASSUME_CONNECTS; each < ASSUME_TRACED; each++)
		if (trial.answered[each])
			answers_print(&test->answers, &trial.answers[each]);
		else
			answer(&test->answers, each, TRI_UNKNOWN, "%s", untried);
	judge_trace(test, &trial);
}
