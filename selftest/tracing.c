// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The hooks, and the layouts of the RDMA stack and of LNet. */
#include "loader/trace/layout.h"
#include "loader/trace/modules.h"
#include "selftest/parts.h"
#include "util/text.h"
#include "util/units.h"

#include <string.h>

#define NO_BTF "ib_core has no BTF; --btf FILE can give it"

static void append(struct lnd_error *list, const char *name, const char *remark)
{
	struct lnd_error before = *list;

	lnd_fail(list, 0, "%s; %s: %s", before.text, name, remark);
}

static void check_hooks_of(struct selftest *test, enum module_id module)
{
	struct lnd_error others = { "" };
	size_t attached = 0, missing = 0;
	struct hook_status hook;

	snprintf(test->answers.subject, sizeof(test->answers.subject), "%s",
		 hooked_modules[module]);
	if (module_current_load(module) == NOT_LOADED)
		return answer(&test->answers, ASSUME_HOOKS, TRI_UNKNOWN, "%s is not loaded",
			      hooked_modules[module]);
	for (size_t i = 0; i < KERNEL_HOOKS && tracer_hook_at(test->tracer, i, &hook); i++) {
		if (strcmp(hook.module, hooked_modules[module]) != 0)
			continue;
		attached += hook.mechanism != NULL;
		missing += hook.missing;
		if (hook.problem)
			append(&others, hook.name, hook.problem);
	}
	answer(&test->answers, ASSUME_HOOKS, tri_of(!missing), "%zu in %s%s", attached,
	       hooked_modules[module], others.text);
}

struct comparison {
	struct lnd_error remarks;
	size_t same, moved, unseen;
};

static void compare_offset(struct comparison *all, const char *member, int32_t usual, int32_t seen)
{
	char at[16];

	if (usual == OFFSET_UNKNOWN)
		return;
	if (seen == usual) {
		all->same++;
	} else if (seen == OFFSET_UNKNOWN) {
		all->unseen++;
		append(&all->remarks, member, "not in it");
	} else {
		all->moved++;
		snprintf(at, sizeof(at), "at %d", seen);
		append(&all->remarks, member, at);
	}
}

#define COMPARE_OFFSET(name, type, member, usual) \
	compare_offset(&all, #type "." #member, usual, described->name);

void selftest_offsets(struct answers *answers, const struct kernel_layout *described)
{
	struct comparison all = { .remarks = { "by BTF" } };

	KERNEL_FIELDS(COMPARE_OFFSET)
	if (!all.same && !all.moved)
		return answer(
			answers, ASSUME_OFFSETS, TRI_UNKNOWN,
			"there is no BTF for them; 'traced', below, tries those of connections");
	answer(answers, ASSUME_OFFSETS, all.unseen && !all.moved ? TRI_UNKNOWN : tri_of(!all.moved),
	       "%s", all.remarks.text);
}

/* The tracer's layout would not do: it has the usual offset for what no BTF describes. */
static void check_offsets(struct selftest *test)
{
	static const enum module_id describers[] = { IB_CORE, RDMA_CM };
	struct kernel_layout described = layout_unknown();
	struct kernel_btf btf = { 0 };

	if (test->btf_path)
		layout_from_file(&described, test->btf_path, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(describers); i++) {
		const struct btf *types = module_btf(&btf, describers[i]);

		if (types)
			layout_from_btf(&described, types);
	}
	kernel_btf_free(&btf);
	selftest_offsets(&test->answers, &described);
}

static void check_event_port(struct answers *answers)
{
	struct kernel_btf btf = { 0 };
	const struct btf *core = module_btf(&btf, IB_CORE);
	int64_t bytes = core ? layout_member_size(core, "ib_event", "element.port_num") : -1;

	if (bytes > 0)
		answer(answers, ASSUME_EVENT_PORT, tri_of(bytes == 1 || bytes == 4), "%d bits",
		       (int)bytes * 8);
	else
		answer(answers, ASSUME_EVENT_PORT, TRI_UNKNOWN, "ib_core has no BTF");
	kernel_btf_free(&btf);
}

static void check_layout(struct selftest *test, const struct kernel_layout *layout)
{
	struct answers *answers = &test->answers;

	if (layout->device_name != OFFSET_UNKNOWN)
		answer(answers, ASSUME_DEVICE_NAME, TRI_TRUE, "at byte %d", layout->device_name);
	else if (test->machine.snapshot.ports.count)
		answer(answers, ASSUME_DEVICE_NAME, TRI_FALSE, "not in one place for all devices");
	else
		answer(answers, ASSUME_DEVICE_NAME, TRI_UNKNOWN, "there is no device");
	check_offsets(test);
	if (layout->qp_num != OFFSET_UNKNOWN)
		answer(answers, ASSUME_QP_NUMBER, TRI_TRUE, "at byte %d", layout->qp_num);
	else if (test->machine.rdma_core)
		answer(answers, ASSUME_QP_NUMBER, TRI_FALSE, NO_BTF);
	else
		answer(answers, ASSUME_QP_NUMBER, TRI_UNKNOWN, "ib_core is not loaded");
}

void selftest_tracing(struct selftest *test)
{
	struct answers *answers = &test->answers;
	struct tracer_findings found;

	answers_begin(answers, "Tracing", "");
	if (test->tracer) {
		for (enum module_id module = 0; module < MODULES; module++)
			check_hooks_of(test, module);
		answers->subject[0] = '\0';
		tracer_findings(test->tracer, &found);
		check_layout(test, found.layout);
	} else {
		for (enum assumption each = ASSUME_HOOKS; each <= ASSUME_QP_NUMBER; each++)
			answer(answers, each, TRI_UNKNOWN, "%s", test->untraced.text);
	}
	check_event_port(answers);
	answer(answers, ASSUME_PORT_EVENTS, TRI_UNKNOWN,
	       "that takes a real one: run 'lndtrace watch' while a link goes down");
}

static void count_nis(struct selftest *test, enum assumption assumption, size_t good, size_t all)
{
	answer(&test->answers, assumption, all ? tri_of(good == all) : TRI_UNKNOWN,
	       "%zu of %zu NIs", good, all);
}

static void check_state(struct selftest *test)
{
	const struct snapshot *lnet = &test->machine.snapshot;
	size_t small = 0, with_health = 0, with_flag = 0, o2ib = 0, with_port = 0;

	for (size_t i = 0; i < lnet->ni_count; i++) {
		const struct ni_state *ni = &lnet->nis[i];

		/* The ioctls leave out large NIDs. */
		small += !nid_is_large(ni->nid);
		with_health += ni->health.known;
		with_flag += ni->fatal != TRI_UNKNOWN;
		o2ib += nid_is_o2ib(ni->nid);
		with_port += nid_is_o2ib(ni->nid) && ni->port_up != TRI_UNKNOWN;
	}
	answer(&test->answers, ASSUME_LNET_TABLES,
	       lnet->unread			   ? TRI_FALSE :
	       lnet->has_peers && lnet->has_routes ? TRI_TRUE :
						     TRI_UNKNOWN,
	       "%zu NIs, %zu peer NIs and %zu routes were read, and %zu entries were not",
	       lnet->ni_count, lnet->peer_ni_count, lnet->route_count, lnet->unread);
	if (test->machine.admin) {
		count_nis(test, ASSUME_LNET_IOCTLS, with_health, small);
		count_nis(test, ASSUME_FATAL_FLAG, with_flag, small);
	} else {
		answer(&test->answers, ASSUME_LNET_IOCTLS, TRI_UNKNOWN, "that takes root");
		answer(&test->answers, ASSUME_FATAL_FLAG, TRI_UNKNOWN, "that takes root");
	}
	count_nis(test, ASSUME_NI_PORTS, with_port, o2ib);
}

static struct hook_status status_of_walk(const struct tracer *tracer)
{
	struct hook_status hook;

	for (size_t i = 0; tracer_hook_at(tracer, i, &hook); i++)
		if (!strcmp(hook.name, STALL_HOOK))
			return hook;
	return (struct hook_status){ .problem = "the kernel is not traced" };
}

static void check_messages(struct selftest *test)
{
	static const char *const releases[] = { "2.12", "2.15 to 2.17", "after 2.17" };
	const struct hook_status walk = status_of_walk(test->tracer);
	struct answers *answers = &test->answers;
	struct tracer_findings found;

	tracer_findings(test->tracer, &found);
	if (found.messages.lists_at)
		answer(answers, ASSUME_MESSAGE_LISTS, TRI_TRUE, "at byte %zu of the_lnet",
		       found.messages.lists_at);
	else
		answer(answers, ASSUME_MESSAGE_LISTS,
		       walk.missing && test->machine.admin ? TRI_FALSE : TRI_UNKNOWN, "%s",
		       walk.problem ?: "");
	if (!walk.mechanism)
		answer(answers, ASSUME_MESSAGE_LAYOUT,
		       walk.missing && found.messages.lists_at ? TRI_FALSE : TRI_UNKNOWN, "%s",
		       walk.problem);
	else if (found.messages.layout && found.messages.layout <= ARRAY_SIZE(releases))
		answer(answers, ASSUME_MESSAGE_LAYOUT, TRI_TRUE, "a live message proved that of %s",
		       releases[found.messages.layout - 1]);
	else
		answer(answers, ASSUME_MESSAGE_LAYOUT, TRI_UNKNOWN,
		       "no message was caught in flight in %s; try again under load",
		       duration_str(SELFTEST_LOOK_NS).text);
}

void selftest_lnet(struct selftest *test)
{
	const struct machine *machine = &test->machine;
	struct answers *answers = &test->answers;
	const char *unread = !machine->lnet_loaded	   ? "LNet is not loaded" :
			     machine->snapshot.gap.text[0] ? machine->snapshot.gap.text :
							     "LNet has no network";

	answers_begin(answers, "LNet", "");
	if (machine->snapshot.ni_count || machine->snapshot.unread)
		check_state(test);
	else
		for (enum assumption each = ASSUME_LNET_TABLES; each <= ASSUME_NI_PORTS; each++)
			answer(answers, each, TRI_UNKNOWN, "%s", unread);
	if (test->tracer)
		check_messages(test);
	else
		for (enum assumption each = ASSUME_MESSAGE_LISTS; each <= ASSUME_MESSAGE_LAYOUT;
		     each++)
			answer(answers, each, TRI_UNKNOWN, "%s", test->untraced.text);
	answer(answers, ASSUME_LNET_FAILURES, TRI_UNKNOWN,
	       "that takes a real one: run 'lndtrace watch' while a peer is lost");
}
