// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's steps. */
#include "inject/drill/parse/keys.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const drill_way_names[] = { "", "process", "module", "real", "lnet", NULL };

static const char *const directions[] = { "", "sent", "received", NULL };

static const struct key step_keys[] = {
	KEY("at", TIME, struct drill_step, at),
	{ .name = "inject" },
	{ .name = "target" },
	KEY("for", TIME, struct drill_step, fault.duration_ns, .least = 1),
	KEY("settle", TIME, struct drill_step, settle, .least = 1),
	KEY("steady", TIME, struct drill_step, steady, .least = 1),
	KEY("via", WORD, struct drill_step, via, .words = drill_way_names),
	KEY("value", TEXT, struct drill_step, value),
	KEY("delay", TIME, struct drill_step, fault.delay_ns, .least = 1),
	{ .name = "peer" },
	KEY("upon", TEXT, struct drill_step, upon),
	KEY("until", TIME, struct drill_step, until, .least = 1),
	KEY("direction", WORD, struct drill_step, fault.direction, .words = directions),
	KEY("nth", NUMBER, struct drill_step, fault.nth, .least = 1),
	{ .name = "probability" },
	KEY("repeat", NUMBER, struct drill_step, fault.repeat),
	KEY("count", NUMBER, struct drill_step, fault.count, .least = 1),
	KEY("optional", FLAG, struct drill_step, optional),
	{ 0 },
};

/* "0.1" or "10%". */
static int read_share(const struct yaml *value, double *share, struct lnd_error *why)
{
	char *unit;

	*share = strtod(value->text, &unit);
	unit += strspn(unit, " ");
	if (*unit == '%') {
		*share /= 100;
		unit++;
	}
	if (*unit || !(*share > 0 && *share <= 1))
		return yaml_fail(value, why,
				 "%s is '%.32s', but must be above 0 and at most 1, or 100%%",
				 value->key, value->text);
	return 0;
}

static int read_fault_name(const struct yaml *value, struct drill_step *step, struct lnd_error *why)
{
	const struct lnd_fault_info *info = lnd_fault_named(value->text);
	struct guess guess = { .word = value->text };

	if (info || !strcmp(value->text, DRILL_LOSS)) {
		step->name = info ? info->name : DRILL_LOSS;
		step->fault.kind = info ? info->kind : LND_FAULT_NONE;
		step->shape = info ? info->shape : LND_SHAPE_STATE;
		return 0;
	}
	guess_offer(&guess, DRILL_LOSS);
	for (size_t i = 0; (info = lnd_fault_at(i)); i++)
		guess_offer(&guess, info->name);
	return keys_unknown(value, "fault", &guess, "'lndtrace run --list' has a drill for each",
			    why);
}

static int read_target(const struct drill *drill, const struct yaml *value, struct drill_step *step,
		       struct lnd_error *why)
{
	size_t rail;

	if (!strpbrk(value->text, "@/")) {
		if (drill_find_node(drill, value, &step->node, why))
			return -EINVAL;
		step->count = step->node->count;
	} else {
		if (drill_find_nid(drill, value, &step->fault.nid, why))
			return -EINVAL;
		step->node = drill_node_with(drill, step->fault.nid, &step->first, &rail);
		step->count = 1;
	}
	if (!step->node->ops->is_in_reach)
		return yaml_fail(value, why, "%s is external, and out of this machine's reach",
				 step->node->name);
	return 0;
}

static int check_occasion(const struct yaml *value, struct lnd_error *why)
{
	struct guess guess = { .word = value->text };

	for (size_t i = 0; lnd_fault_occasion_at(i); i++) {
		if (!strcmp(lnd_fault_occasion_at(i), value->text))
			return 0;
		guess_offer(&guess, lnd_fault_occasion_at(i));
	}
	return keys_unknown(
		value, "occasion", &guess,
		"use a message type such as PUT_ACK, or connect, request or established", why);
}

static int check_timing(const struct drill *drill, const struct yaml *map,
			const struct drill_step *step, struct lnd_error *why)
{
	if (step->at >= drill->duration)
		return yaml_fail(map, why, "this step is at %s, but the drill's duration is %s",
				 duration_str(step->at).text, duration_str(drill->duration).text);
	if (step->until && (!*step->upon || step->until <= step->at))
		return yaml_fail(map, why, "'until' is a time after 'at', for a step with 'upon'");
	if (step->steady && !step->settle)
		return yaml_fail(map, why,
				 "'steady' is how long a recovery must last; add 'settle', such as "
				 "'settle: 2m'");
	if (step->settle && (*step->upon || step->fault.count))
		return yaml_fail(
			map, why,
			"'settle' waits from a fault's end, which 'upon' and 'count' leave "
			"open");
	if (step->settle && drill_step_end(step) >= drill->duration)
		return yaml_fail(map, why,
				 "to settle, this fault must end before the drill does, at %s",
				 duration_str(drill->duration).text);
	if (step->shape == LND_SHAPE_ONCE || step->fault.duration_ns ||
	    (step->shape == LND_SHAPE_EACH && step->fault.count))
		return 0;
	return yaml_fail(map, why, "every fault must end: give %s a time, such as 'for: 1s'%s",
			 step->name, step->shape == LND_SHAPE_EACH ? ", or a 'count'" : "");
}

static int check_fault(const struct yaml *map, struct drill_step *step, struct lnd_error *why)
{
	if (step->fault.kind == LND_FAULT_NONE) {
		if (keys_require(map, "value", "10%", why))
			return -EINVAL;
		if (step->via == DRILL_VIA_PROCESS || drill_step_is_aimed(step))
			return yaml_fail(map, why,
					 "loss is done to the link itself: it takes only "
					 "at, target, for and value");
		return read_share(yaml_get(map, "value"), &step->share, why);
	}
	if (step->via == DRILL_VIA_REAL && !drill_step_can_be_real(step))
		return yaml_fail(map, why,
				 "only link-down, blackhole, loss and remove can be real");
	if (step->via == DRILL_VIA_LNET && step->node->kind != DRILL_NODE_KERNEL)
		return yaml_fail(map, why, "'via: lnet' is for a kernel node");
	if (step->via > DRILL_VIA_PROCESS && step->via != DRILL_VIA_LNET &&
	    drill_step_is_aimed(step))
		return yaml_fail(map, why, "peer, upon, probability and count need 'via: process'");
	return lnd_fault_check(&step->fault, why) ? keys_blame(map, why) : 0;
}

int drill_read_step(struct drill *drill, const struct yaml *map, struct drill_step *step,
		    struct lnd_error *why)
{
	const struct yaml *peer = yaml_get(map, "peer");
	const struct yaml *upon = yaml_get(map, "upon");
	const struct yaml *probability = yaml_get(map, "probability");

	step->line = map->line;
	step->fault.sz = sizeof(step->fault);
	if (keys_read(map, step_keys, NULL, step, why) ||
	    keys_require(map, "inject", "port-err", why) ||
	    read_fault_name(yaml_get(map, "inject"), step, why) ||
	    keys_require(map, "target", drill->nodes[0].name, why) ||
	    read_target(drill, yaml_get(map, "target"), step, why) ||
	    (peer && drill_find_nid(drill, peer, &step->fault.peer, why)) ||
	    (upon && check_occasion(upon, why)) ||
	    (probability && read_share(probability, &step->fault.probability, why)) ||
	    check_timing(drill, map, step, why))
		return -EINVAL;
	step->fault.value = *step->value ? step->value : NULL;
	step->fault.upon = upon ? step->upon : NULL;
	return check_fault(map, step, why);
}
