// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/host_flags.h"
#include "cli/session.h"
#include "inject/host/fault.h"
#include "inject/rehearse/rehearsal.h"
#include "util/ask.h"
#include "util/hostlist.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <lnd/transfer.h>
#include <stdlib.h>
#include <unistd.h>

#define LEAST_BASELINE (2 * LND_SEC) /* a few readings of the ports' counters */

enum { OPT_HOLD = 0x100, OPT_BASELINE, OPT_RECOVER, OPT_STALL, OPT_SIZE };

struct rehearse {
	struct rehearsal plan;
	struct session session;
	struct agents_opts reach;
	const char *faults, *inflight;
	uint64_t hold;
	bool print, yes, dry_run;
};

#define SETS_OWN(member) SETS(struct rehearse, member)

static const struct argp_option options[] = {
	{ "server", SETS_OWN(plan.hosts[END_SERVER]), "HOST", 0, "The server to rehearse", 0 },
	{ "client", SETS_OWN(plan.hosts[END_CLIENT]), "HOST", 0, "The node that loads it", 0 },
	{ "print", SETS_OWN(print), NULL, 0, "Print the drill, to edit and run; inject nothing",
	  0 },
	{ "dry-run", SETS_OWN(dry_run), NULL, 0, "List whom it would hit; inject nothing", 0 },
	{ "yes", 'y', NULL, 0, "Do not ask first", 0 },
	{ "force", SETS_OWN(reach.force), NULL, 0, "Allow faults on a last healthy rail", 0 },
	{ NULL, 0, NULL, 0, "The load:", 0 },
	{ "dir", SETS_OWN(plan.dir), "DIR", 0,
	  "File I/O under this Lustre folder of the client's, in place of lst", 0 },
	{ "size", OPT_SIZE, "SIZE", 0, "Of each operation (1MiB)", 0 },
	{ "inflight", SETS_OWN(inflight), "N", 0, "Operations at once (8)", 0 },
	{ NULL, 0, NULL, 0, "The faults:", 0 },
	{ "faults", SETS_OWN(faults), "FAULT[=TIME],...", 0,
	  "Which, in what order, and for how long (" REHEARSAL_FAULTS ")", 0 },
	{ "rails", SETS_OWN(plan.rails), "RAIL,...", 0, "Only these: NIDs, client or server", 0 },
	{ "hold", OPT_HOLD, "TIME", 0, "How long a fault lasts (10s; a silent one 30s)", 0 },
	{ "baseline", OPT_BASELINE, "TIME", 0, "Load with no fault, before and after each (10s)",
	  0 },
	{ "recover-within", OPT_RECOVER, "TIME", 0, "Stop if a recovery takes longer (2m)", 0 },
	{ "max-stall", OPT_STALL, "TIME", 0, "Fail if the load waits longer (no limit)", 0 },
	{ 0 },
};

#define REFUSE(...) exit(command_fail(STATUS_USAGE, __VA_ARGS__))

static uint64_t option_time(const char *flag, const char *text, uint64_t least, uint64_t most)
{
	uint64_t ns = option_duration(flag, text);

	if (ns < least || ns > most)
		REFUSE("%s is '%s', but must be at %s %s", flag, text,
		       ns < least ? "least" : "most", duration_str(ns < least ? least : most).text);
	return ns;
}

static void check_hosts(const struct rehearsal *plan)
{
	for (enum end end = 0; end < ENDS; end++) {
		const char *host = plan->hosts[end];

		if (!host || !*host)
			REFUSE("name both hosts, as in --server oss01 --client cn001");
		if (!hostlist_name_is_plain(host) || strlen(host) >= HOST_NAME_CHARS)
			REFUSE("--%s: '%.80s' is not the name of one host", end_names[end], host);
		if (end == END_SERVER && !strcmp(host, plan->hosts[END_CLIENT]))
			REFUSE("--server and --client are both %s; a rehearsal takes two", host);
	}
}

static void check_dir(const char *dir)
{
	if (*dir != '/')
		REFUSE("--dir is on the client, so give its whole path, from /");
	if (strlen(dir) >= DRILL_DIR_CHARS)
		REFUSE("--dir has %zu bytes, but the most is %d", strlen(dir), DRILL_DIR_CHARS - 1);
	for (; *dir; dir += text_printable_len(dir))
		if (!text_printable_len(dir))
			REFUSE("--dir has a control character, or is not UTF-8");
}

static void check_load(struct rehearse *r)
{
	struct rehearsal *plan = &r->plan;

	if (plan->dir)
		check_dir(plan->dir);
	if (!plan->size || plan->size % 4096)
		REFUSE("--size must be a multiple of 4KiB");
	if (!plan->dir && plan->size > LND_MAX_TRANSFER)
		REFUSE("lst moves at most 1MiB at once; lower --size, or give --dir");
	if (plan->size > DRILL_MAX_FILE_SIZE)
		REFUSE("--size is at most %s", size_str(DRILL_MAX_FILE_SIZE).text);
	plan->inflight =
		option_number(plan->dir ? "--inflight, with --dir" : "--inflight", r->inflight, 1,
			      plan->dir ? DRILL_MAX_FILE_INFLIGHT : DRILL_MAX_LST_INFLIGHT);
}

/* It grows with the number of @rails, which only the hosts can tell. */
static int check_length(const struct rehearsal *plan, size_t rails, struct lnd_error *why)
{
	uint64_t length = plan->baseline;

	for (size_t i = 0; i < plan->fault_count; i++)
		length += rails * (plan->faults[i].hold + plan->baseline);
	if (length <= DRILL_MAX_TIME)
		return 0;
	return lnd_fail(
		why, -EINVAL,
		"that would take over a day; lower --baseline or --hold, or name fewer --faults or --rails");
}

static void check_options(struct rehearse *r, struct argp_state *state)
{
	struct rehearsal *plan = &r->plan;
	const struct session *s = &r->session;
	struct lnd_error why;

	check_hosts(plan);
	check_load(r);
	if ((r->print || r->dry_run) && (s->page.path || s->junit.path || s->output))
		argp_error(state, "%s runs nothing, so it has no --report, --junit or --output",
			   r->print ? "--print" : "--dry-run");
	if (rehearsal_set_faults(plan, r->faults, r->hold, &why))
		REFUSE("--faults: %s", why.text);
	if (plan->rails && rehearsal_check_rails(plan->rails, &why))
		REFUSE("--rails: %s", why.text);
	if (check_length(plan, 1, &why))
		REFUSE("%s", why.text);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct rehearse *r = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &r->session;
		state->child_inputs[1] = &r->reach;
		return 0;
	case 'y':
		r->yes = true;
		return 0;
	case OPT_HOLD:
		r->hold = option_time("--hold", arg, LND_MSEC, HOST_FAULT_MAX_NS);
		return 0;
	case OPT_BASELINE:
		r->plan.baseline = option_time("--baseline", arg, LEAST_BASELINE, DRILL_MAX_TIME);
		return 0;
	case OPT_RECOVER:
		r->plan.recover_within =
			option_time("--recover-within", arg, LND_SEC, DRILL_MAX_TIME);
		return 0;
	case OPT_STALL:
		r->plan.max_stall = option_time("--max-stall", arg, LND_MSEC, DRILL_MAX_TIME);
		return 0;
	case OPT_SIZE:
		r->plan.size = option_size("--size", arg);
		return 0;
	case ARGP_KEY_END:
		check_options(r, state);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &session_flags, .group = 10 },
						 { .argp = &host_flags, .group = 11 },
						 { 0 } },
	.doc = "Test that a Lustre server and a client ride out faults on each of their rails, under "
	       "checked load. It lists whom it would hit and asks first, waits for full recovery after "
	       "each fault, and stops at the first that is not recovered from.\v"
	       "Exit status: 0 passed; 1 failed, or an NI was in trouble already; 2 bad usage, or refused "
	       "as unsafe; 3 a host cannot be reached, or cannot do it.\n\n"
	       "Example:\n  lndtrace rehearse --server oss01 --client cn001 --report oss01.html\n"
	       "  lndtrace rehearse --server oss01 --client cn001 --dir /mnt/scratch/test",
};

static int status_of(int err)
{
	if (err == -ENETDOWN)
		return STATUS_PROBLEM;
	return err == -EINVAL || err == -EBUSY || err == -ECANCELED ? STATUS_USAGE : STATUS_UNABLE;
}

/* Whom it would hit goes to @out or, as JSON, to the standard output. */
static int make_plan(struct rehearse *r, FILE *out, struct lnd_error *why)
{
	struct rehearsal *plan = &r->plan;
	bool json = out && r->dry_run && r->session.json;
	struct agents **agents = &r->session.opts.agents;
	int err = agents_open(&r->reach, agents, why) ?:
							agents_reach(*agents, plan->hosts, ENDS, why);

	for (enum end end = 0; !err && end < ENDS; end++)
		plan->facts[end] = agents_facts(*agents, plan->hosts[end]);
	err = err ?: rehearsal_plan(plan, why);
	err = err ?: check_length(plan, plan->step_count / plan->fault_count, why);
	for (enum end end = 0; !err && end < ENDS; end++)
		if (plan->is_spared[end])
			command_warn("%s gets no fault, as it has no second RDMA rail to %s",
				     plan->hosts[end], plan->hosts[!end]);
	return err ?: rehearsal_foresee(plan, *agents, json ? stdout : out, json, why);
}

static int write_drill(const struct rehearsal *plan, struct drill_report *report,
		       struct lnd_error *why)
{
	size_t len;
	FILE *memory = open_memstream(&report->text, &len);

	if (memory)
		rehearsal_write_drill(memory, plan);
	if (!memory || fclose(memory))
		return lnd_fail(why, -ENOMEM, "out of memory");
	return drill_parse(report->text, len, report->path, &report->drill, why);
}

static int ask(const struct rehearse *r, FILE *out, struct lnd_error *why)
{
	fprintf(out,
		"Each also hits every peer that uses that rail.\nThey take %s, and up to %s more for each recovery.\n\n",
		duration_str(rehearsal_duration(&r->plan)).text,
		duration_str(r->plan.recover_within).text);
	fflush(out);
	if (r->yes || r->dry_run)
		return 0;
	if (!isatty(STDIN_FILENO))
		return lnd_fail(why, -ECANCELED,
				"there is no terminal to ask on; --yes goes ahead without asking");
	return ask_to_go_ahead() ? 0 : lnd_fail(why, -ECANCELED, "nothing was injected");
}

static int rehearse(struct rehearse *r, struct drill_report *report)
{
	struct session *s = &r->session;
	FILE *out = s->json || r->print ? stderr : stdout;
	int err = make_plan(r, r->print ? NULL : out, &report->why) ?:
			  write_drill(&r->plan, report, &report->why);

	if (!err && r->print)
		return fputs(report->text, stdout) < 0 ? STATUS_UNABLE : STATUS_OK;
	err = err ?: ask(r, out, &report->why);
	if (!err)
		return r->dry_run ? STATUS_OK : session_run(s);
	command_warn("%s", report->why.text);
	if (s->json && !r->print)
		report_print_json(stdout, report, false);
	/* Someone who says no keeps the earlier reports. */
	return err == -ECANCELED ? STATUS_USAGE : session_refuse(s, status_of(err));
}

static int run(int argc, char **argv)
{
	struct drill_report report = { .path = "rehearsal", .on = DRILL_ON_VERBS };
	struct rehearse r = {
		.plan = { .size = 1 << 20,
			  .baseline = 10 * LND_SEC,
			  .recover_within = 120 * LND_SEC },
		.session = { .opts = { .on = DRILL_ON_VERBS,
				       .strict_timing = true,
				       .hit_others = true },
			     .reports = &report,
			     .count = 1,
			     .shows_faults = true },
		.faults = REHEARSAL_FAULTS,
		.inflight = "8",
	};
	int status;

	command_parse(&parser, argc, argv, &r);
	r.session.opts.force = r.reach.force;
	status = session_check_outputs(&r.session) ?: rehearse(&r, &report);
	session_free(&r.session);
	return status;
}

COMMAND(rehearse, "test a real server and client against faults on each rail", &parser, run);
