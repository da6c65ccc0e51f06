// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/print.h"

#include "inject/host/kinds.h"
#include "inject/host/module.h"
#include "model/nid.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

static struct json_object *fault_json(const struct host_fault *fault)
{
	struct json_object *object = json_object_new_object();

	json_put_text(object, "fault", host_fault_name(fault->kind));
	json_put_text(object, "device", fault->device);
	if (fault->port)
		json_put_number(object, "port", fault->port);
	if (fault->peer)
		json_put_text(object, "peer", nid_str(fault->peer).text);
	if (fault->value[0])
		json_put_text(object, "value", fault->value);
	return object;
}

static void print_fault(const struct host_fault *fault)
{
	fputs(host_fault_name(fault->kind), stdout);
	if (fault->value[0])
		printf(" (%s)", fault->value);
	fputs(" on ", stdout);
	text_print(stdout, host_fault_target(fault).text);
	if (fault->peer)
		printf(" for peer %s", nid_str(fault->peer).text);
}

static void put_handlers(struct json_object *object, const struct host_fault *fault,
			 const struct lndtrace_handlers *all)
{
	struct json_object *reached = json_put_array(object, "handlers");
	struct json_object *spared = json_put_array(object, "spared");

	for (size_t i = 0; i < all->count; i++)
		json_object_array_add(module_spares(fault, all->owners[i]) ? spared : reached,
				      json_text(all->owners[i]));
}

static void print_handlers(const struct host_fault *fault, const struct lndtrace_handlers *all,
			   bool spared)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++) {
		if (module_spares(fault, all->owners[i]) != spared)
			continue;
		if (!count++)
			fputs(spared ? "The event is kept from:" :
				       "The event goes to the handlers of:",
			      stdout);
		putchar(' ');
		text_print(stdout, all->owners[i]);
	}
	if (count)
		putchar('\n');
}

struct json_object *inject_impact_json(const struct host_fault *fault, const struct impact *impact)
{
	struct json_object *object = fault_json(fault);
	struct json_object *nids = impact->nis_unknown ? NULL : json_put_array(object, "nids");
	struct json_object *modules = json_put_array(object, "modules");
	struct json_object *processes = json_put_array(object, "processes");

	for (size_t i = 0; i < impact->ni_count; i++)
		json_object_array_add(nids, json_text(nid_str(impact->nis[i]).text));
	for (size_t i = 0; i < impact->holders.count; i++) {
		const struct holder *holder = &impact->holders.at[i];
		struct json_object *process;

		if (!holder->pid) {
			json_object_array_add(modules, json_text(holder->name));
			continue;
		}
		process = json_object_new_object();
		json_put_number(process, "pid", holder->pid);
		json_put_text(process, "name", holder->name);
		json_object_array_add(processes, process);
	}
	if (impact->has_connections)
		json_put_number(object, "connections", impact->connections);
	if (impact->has_handlers)
		put_handlers(object, fault, &impact->handlers);
	if (impact->bond.name[0])
		json_put_text(object, "bond", impact->bond.name);
	if (!impact->nis_unknown)
		json_put_flag(object, "last_rail", impact->last_rail);
	return object;
}

static void print_impact(const struct host_fault *fault, const struct impact *impact)
{
	print_fault(fault);
	puts(impact_hits_anyone(impact) ? " would hit:" : " would hit nobody.");
	if (impact->nis_unknown)
		puts("  NI       unknown: LNet's state cannot be read");
	for (size_t i = 0; i < impact->ni_count; i++)
		printf("  NI       %s\n", nid_str(impact->nis[i]).text);
	for (size_t i = 0; i < impact->holders.count; i++) {
		const struct holder *holder = &impact->holders.at[i];

		if (holder->pid)
			printf("  process  %d ", holder->pid);
		else
			fputs("  module   ", stdout);
		text_print(stdout, holder->name);
		putchar('\n');
	}
	if (impact->bond.name[0]) {
		fputs("  bond     ", stdout);
		text_print(stdout, impact->bond.name);
		putchar('\n');
	}
	if (host_fault_is_in_lnet(fault->kind) && impact->ni_count)
		printf("  peer     %s\n", fault->peer ? nid_str(fault->peer).text : "all of them");
	if (impact->has_connections)
		printf("Connections that are open now: %zu\n", impact->connections);
	print_handlers(fault, &impact->handlers, false);
	print_handlers(fault, &impact->handlers, true);
	if (!impact->has_handlers && host_fault_ways(fault->kind) & HOST_BY_MODULE)
		puts("Which handlers get the event is not known until " LNDTRACE_INJECT_NAME
		     " is loaded.");
}

void inject_print_impact(const struct host_fault *fault, const struct impact *impact, bool json)
{
	if (json)
		json_print_line(stdout, inject_impact_json(fault, impact));
	else
		print_impact(fault, impact);
	fflush(stdout);
}

static uint64_t since(uint64_t from_ns, uint64_t to_ns)
{
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

static uint64_t early_by(const struct host_fault *fault, const struct ni_watch *watch)
{
	return since(ni_watch_released_ns(watch, fault->kind), fault->end_ns);
}

static struct json_object *verdict_json(const struct host_fault *fault,
					const struct ni_watch *watch, enum ni_verdict verdict)
{
	struct json_object *object = json_object_new_object();
	struct ni_remedy remedy = ni_watch_remedy(watch);

	json_put_text(object, "nid", nid_str(watch->nid).text);
	json_put_text(object, "verdict", ni_verdict_name(verdict));
	if (watch->down_ns)
		json_put_number(object, "down_after_ns", since(fault->start_ns, watch->down_ns));
	if (verdict == NI_BACK_EARLY)
		json_put_number(object, "early_by_ns", early_by(fault, watch));
	else if (watch->up && watch->up_ns)
		json_put_number(object, "up_after_ns", since(fault->end_ns, watch->up_ns));
	if (watch->fatal != TRI_UNKNOWN)
		json_put_flag(object, "fatal", watch->fatal == TRI_TRUE);
	json_put_text(object, "remedy", remedy.command[0] ? remedy.command : NULL);
	return object;
}

static void print_why_down(const struct ni_watch *watch)
{
	struct ni_remedy remedy = ni_watch_remedy(watch);

	if (!watch->present)
		puts("  LNet no longer lists it; see 'lnetctl net show'.");
	else if (watch->trouble == NI_TROUBLE_LINK)
		puts("  Its fatal flag is set, so LNet holds the link to be down. Check the port\n"
		     "  with 'rdma link', and for other faults with 'lndtrace inject --list'.");
	else if (watch->trouble == NI_TROUBLE_ADDRESS)
		puts("  Its interface has lost its IP address; see 'ip address'.");
	else if (watch->trouble == NI_TROUBLE_HEALTH)
		puts("  Its health fell to 0. LNet marks it up once that is 1000 again.");
	else if (watch->trouble == NI_TROUBLE_SILENCE)
		puts("  This is a router, which marks it up when a node on its net next pings it.");
	else if (watch->trouble == NI_TROUBLE_STUCK)
		puts("  Its fatal flag has cleared, but its status stays down: Lustre's defect "
		     "LU-20093.");
	else
		puts("  Its fatal flag cannot be read. If that has cleared, this is\n"
		     "  Lustre's defect LU-20093.");
	if (remedy.command[0])
		printf("  To bring it up: %s\n", remedy.command);
}

static void print_not_known(const struct ni_watch *watch)
{
	printf("not known %s: ", nid_str(watch->nid).text);
	if (watch->unread)
		puts("its state could not be read after the undo; see 'lnetctl net show'");
	else if (!watch->was_up)
		puts("was down before the fault, so there was no fall to recover from");
	else
		puts("was never seen down, and nothing measured its traffic\n"
		     "  I/O can stall on an NI that is up. To measure it, put the fault in a drill with\n"
		     "  traffic, for 'lndtrace run'. To inject without a verdict, add --no-verify.");
}

static void print_verdict(const struct host_fault *fault, const struct ni_watch *watch,
			  enum ni_verdict verdict)
{
	if (verdict == NI_NOT_KNOWN) {
		print_not_known(watch);
		return;
	}
	printf("%s %s: ", ni_verdict_passes(verdict) ? "ok    " : "FAILED",
	       nid_str(watch->nid).text);
	if (!watch->was_up)
		fputs("was down before the fault, and ", stdout);
	else if (watch->down_ns)
		printf("went down after %s, and ",
		       duration_str(since(fault->start_ns, watch->down_ns)).text);
	switch (verdict) {
	case NI_RECOVERED:
		printf("was up %s after the undo\n",
		       duration_str(since(fault->end_ns, watch->up_ns)).text);
		break;
	case NI_BACK_EARLY:
		printf("came back %s before the undo\n"
		       "  The fault ended early, so it was not rehearsed. A carrier that bounces, or a\n"
		       "  port-active event, clears the NI's fatal flag; 'lndtrace watch' shows those.\n",
		       duration_str(early_by(fault, watch)).text);
		if (!watch->up)
			print_why_down(watch);
		break;
	case NI_NOT_KNOWN:
		break;
	case NI_NEVER_DOWN:
		puts("was never seen down. LNet did not react, or --for was too short to see it");
		break;
	case NI_STAYED_DOWN:
	case NI_WAS_DOWN:
		printf("is still down %s after the undo\n",
		       duration_str(since(fault->end_ns, clock_ns(CLOCK_MONOTONIC))).text);
		print_why_down(watch);
		break;
	}
}

static const char *why_missed(const struct host_fault *fault)
{
	if (fault->kind == LND_FAULT_REJECT)
		return "Only new connections are rejected. Inject a disconnect meanwhile, while the "
		       "peer sends.";
	if (!host_fault_lasts(fault->kind))
		return "LNet connects when it first sends; 'lnetctl ping' of the peer makes it.";
	return "It needs traffic on that rail; 'lndtrace top' shows where there is some.";
}

static void print_hits(const struct course *course)
{
	const struct host_fault *fault = &course->fault;
	const char *victim = host_kind_of(fault->kind)->victim;

	if (!fault->has_hits)
		printf("not known: what it hit, since %s\n",
		       host_fault_has_watchdog(fault) ?
			       "something else deleted its rules, or LNet was stopped" :
			       "the module was unloaded");
	else if (!fault->hits)
		printf("FAILED: it hit no %s, so nothing was rehearsed\n  %s\n", victim,
		       why_missed(fault));
	else
		printf("It hit %llu %s%s. What that did to I/O was not measured; a drill does that.\n",
		       (unsigned long long)fault->hits, victim, fault->hits == 1 ? "" : "s");
}

void inject_print_verdicts(const struct course *course, bool json)
{
	const struct host_fault *fault = &course->fault;
	struct json_object *summary = fault_json(fault), *nis;

	if (course->watch_count || !course_passed(course))
		json_put_flag(summary, "passed", course_passed(course));
	if (fault->has_hits)
		json_put_number(summary, "hits", fault->hits);
	if (!json && host_fault_is_in_lnet(fault->kind))
		print_hits(course);
	nis = json_put_array(summary, "nis");
	for (size_t i = 0; i < course->watch_count; i++) {
		const struct ni_watch *watch = &course->watches[i];
		enum ni_verdict verdict = ni_watch_verdict(watch, fault->kind, course->held_ns);

		if (json)
			json_object_array_add(nis, verdict_json(fault, watch, verdict));
		else
			print_verdict(fault, watch, verdict);
	}
	if (json)
		json_print_line(stdout, summary);
	else
		json_object_put(summary);
}

void inject_print_active(const struct host_fault *fault, bool cleared, bool json)
{
	uint64_t left_ns = cleared ? 0 : since(clock_ns(CLOCK_MONOTONIC), fault->end_ns);
	bool orphaned = !cleared && host_fault_is_orphan(fault);
	struct json_object *object;

	if (json) {
		object = fault_json(fault);
		json_put_number(object, "duration_ns", fault->duration_ns);
		json_put_number(object, "left_ns", left_ns);
		if (host_fault_has_watchdog(fault) && !orphaned && !cleared)
			json_put_number(object, "watchdog", fault->id);
		json_put_flag(object, "orphaned", orphaned);
		json_print_line(stdout, object);
		return;
	}
	print_fault(fault);
	if (cleared)
		puts(": undone");
	else if (orphaned)
		puts(": its watchdog is gone; 'lndtrace inject --clear' undoes it");
	else
		printf(": %s of %s left\n", duration_str(left_ns).text,
		       duration_str(fault->duration_ns).text);
}
