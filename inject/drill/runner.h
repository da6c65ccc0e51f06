/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the parts of the runner share. Times are on the drill's clock unless they say otherwise. */
#ifndef INJECT_DRILL_RUNNER_H
#define INJECT_DRILL_RUNNER_H

#include "inject/drill/run.h"

#include <lnd/lnd.h>

#define SETTLE_LOOK_NS (50 * LND_MSEC)

/* What holds in every run, whatever the drill expects. */
enum rule {
	RULE_HOST,
	RULE_SETTLE,
	RULE_VIOLATION,
	RULE_AUDIT,
	RULE_FLAWS, /* the first of one for each enum flaw */
	RULE_STUCK = RULE_FLAWS + FLAWS,
	RULE_CREDITS,
	RULE_CHARGED,
	RULES,
};

/* One node: a drill's node has as many as its count. */
struct member {
	struct party party; /* its name and, while it runs in this process, its node */
	struct run *run;
	const struct drill_node *spec;
	uint32_t index;
	struct run_host *host; /* if it has an agent */
	uint64_t lost_events;  /* by that host's tracer */
	bool has_log_gap;      /* some of that host's kernel log went unread */
	uint32_t restarts;
	struct lnd_transport *inner, *faulty;
	bool restarting;
	bool has_left;
	bool has_closed;	  /* gracefully, and with success */
	uint32_t slow_starts;	  /* in effect */
	uint64_t restart_ns;	  /* how long the restart that is due keeps it down */
	struct drill_flow *flows; /* that it sends */
};

/* A fault done outside the process, to one NID. */
struct strike {
	struct strike *next;
	struct run *run;
	const struct drill_step *step;
	struct member *member;
	lnd_nid_t nid;
	bool active;
	uint64_t number;	       /* in this run */
	enum lnd_event_kind told;      /* the last of fault-start and fault-end that was reported */
	uint64_t asked, started, over; /* since the epoch */
	struct reading hits;
};

#define RAIL_NOT_KNOWN UINT64_MAX

/* What differs between the simulator, verbs and ofi. NIDs here are the drill's. */
struct fabric {
	bool is_virtual;
	int (*open)(struct run *run);
	void (*close)(struct run *run); /* also after a failed open() */
	uint64_t (*now)(struct run *run);
	uint64_t (*stopwatch)(struct run *run); /* never held back, as the drill's clock can be */
	uint64_t (*wall)(struct run *run);
	int (*timer)(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx);
	/* Run the nodes and timers until that time, or until pause(). */
	void (*advance)(struct run *run, uint64_t until);
	void (*pause)(struct run *run);
	int (*transport)(struct member *member, struct lnd_transport **out);
	/* Bytes that have crossed the NID's rail, counted below the core; or RAIL_NOT_KNOWN. */
	uint64_t (*rail_bytes)(struct run *run, lnd_nid_t nid);
	/* The way that @step will be done, or a failure of the run. */
	enum drill_way (*choose_way)(struct run *run, const struct drill_step *step);

	/* The rest may be NULL. */
	/* Start a fault that ends by itself, and tell strike_report() of both. */
	void (*strike)(struct strike *strike);
	void (*undo)(struct strike *strike); /* end an active one now */
	size_t strike_size; /* of the fabric's struct that starts with a struct strike */
	lnd_nid_t (*wire_nid)(const struct run *run, lnd_nid_t nid);
	uint64_t (*then)(struct run *run, uint64_t wall); /* the drill's clock, at a past time */
	void (*tune)(const struct run *run, struct lnd_tunables *tunables);
	/* Takes the place of run_publish(), for an event of a node or a strike. */
	void (*event)(struct run *run, const struct lnd_event *ev);
	void (*returned)(struct member *member, const void *addr, size_t len);
};

extern const struct fabric drill_sim_fabric, drill_verbs_fabric, drill_ofi_fabric;

struct run {
	const struct drill *drill;
	const struct drill_run_opts *opts;
	const struct fabric *fabric;
	struct drill_result *result;
	uint64_t random;
	int error; /* ends the run with no verdict */
	struct lnd_error why;
	bool struck; /* a step has been taken */
	bool ended;  /* the duration is over */
	bool is_playing;
	bool is_cut_short;   /* it ends before its duration, with a broken rule */
	uint64_t script_end; /* how far the script came */
	uint32_t unmeasured; /* a bit for each count that a host failed to tell */
	struct member *members;
	struct drill_check broken[RULES];

	/* Each belongs to one part. */
	void *world; /* the fabric's */
	struct workload *workload;
	struct cue *cues;
	struct strike *strikes;
	struct judge *judge;
	struct places *places;
	struct rail_watch *rails;
	struct script *script;
	struct chronicler *chronicler;
	struct run_host *hosts;
	size_t host_count;
	struct {
		uint64_t since; /* since the epoch */
		/* From when the nodes have been well, since the epoch and by the drill's clock. */
		uint64_t well_since, well_at; /* the first is 0 while they are not */
		uint64_t recovered,
			steady_until; /* the second by the stopwatch; 0 while it has not */
		uint32_t relapses;
		struct lnd_error relapse; /* the last */
		uint64_t deadline;	  /* by the stopwatch; 0 while nothing is awaited */
	} settling;
};

static inline uint64_t run_now(struct run *run)
{
	return run->fabric->now(run);
}

static inline lnd_nid_t run_wire_nid(const struct run *run, lnd_nid_t nid)
{
	return nid && run->fabric->wire_nid ? run->fabric->wire_nid(run, nid) : nid;
}

static inline lnd_nid_t member_nid(const struct member *member, size_t rail)
{
	return drill_node_nid(member->spec, member->index, rail);
}

/* run.c */

/* End the run with no verdict, unless it has ended already. Returns @err. */
int run_fail(struct run *run, int err, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Zeroed memory, or NULL and a failed run. */
void *run_alloc(struct run *run, size_t count, size_t size);

/* Call @fn at @when, outside every node. It cannot be cancelled. */
void run_at(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx);

/* Fail the run if its owner has asked for that. Returns whether it has failed. */
bool run_is_stopped(struct run *run);

/* Skip the rest of the script, and go on to the verdict. */
void run_cut_short(struct run *run);

uint64_t run_random(struct run *run);

/* The member that has @nid, which one must. */
struct member *run_member_with(struct run *run, lnd_nid_t nid, size_t *rail);

/* Give an event, which happened at @at, to the expectations and the run's owner. */
void run_publish(struct run *run, const struct lnd_event *ev, uint64_t at);

/* Report an event that has just happened. */
void run_report(struct run *run, const struct lnd_event *ev);

/* script.c. A @when is a time of the script's. */

int script_open(struct run *run);
void script_close(struct run *run);

/* How far the script is behind the drill's clock, by the waits that are over. */
uint64_t script_lag(const struct run *run);

/* Where the script stood at @time. */
uint64_t script_time(const struct run *run, uint64_t time);
bool script_has_come(struct run *run, uint64_t when);

/* The soonest that @when can come. */
uint64_t script_due(struct run *run, uint64_t when);
void script_at(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx);

/* The step that it waits for next, or NULL; and the end of that wait. */
const struct drill_step *script_awaits(const struct run *run);
void script_resume(struct run *run);

/* settle.c */

void settle_start(struct run *run);
void settle_event(struct run *run, const struct lnd_event *ev);

/* Whether an NI is up, with full health. If not, @what says so. */
bool ni_look_is_well(const struct ni_look *look, const struct member *member, size_t rail,
		     struct lnd_error *what);

/* history.c */

int history_open(struct run *run);
void history_start(struct run *run);
void history_tend(struct run *run); /* off the simulator, call it often */
void history_end(struct run *run);
void history_count(struct run *run, const struct drill_traffic *traffic, enum tally_count count,
		   uint64_t amount);
void history_fault(struct run *run, const struct drill_step *step, const struct lnd_event *ev);
void history_free(struct drill_history *history);

/* rules.c */

/* Only the first breach of each rule is kept. */
void rule_break(struct run *run, enum rule rule, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void rules_audit(struct run *run);

/* With traffic over and faults gone, wait for the nodes to fall quiet, and check what is left. */
void rules_check_at_rest(struct run *run);

/* member.c */

int members_open(struct run *run);
void members_close(struct run *run);

/* steps.c */

/* Among the outcomes of one step's strikes, the later here prevails. */
enum step_outcome { STEP_NEVER_STARTED, STEP_HIT_NOTHING, STEP_HAPPENED, STEP_HITS_UNKNOWN };

int steps_open(struct run *run);
void steps_close(struct run *run);

/* Set the steps' timers. */
void steps_start(struct run *run);

/* End every fault now. */
void steps_end(struct run *run);

/* Make @ev the start or end, now, of a fault that the runner does itself to @member. */
void steps_event(struct member *member, enum lnd_event_kind kind, const char *fault,
		 struct lnd_event *ev);

/* Credit a fault-start or fault-end from @member's transport to its step, and make it the drill's.
 */
void steps_note_fault(const struct member *member, struct lnd_event *ev);

/* @member's node is about to be freed, and will not report the end of the faults that it has. */
void steps_note_hits(const struct member *member);

/* What has become of @step's fault so far. */
enum step_outcome steps_outcome(const struct run *run, const struct drill_step *step);

/* Whether a strike of @step is still in effect. */
bool steps_is_active(const struct run *run, const struct drill_step *step);

/* The same as the next, unless that has been reported. */
void strike_tell(struct strike *strike, enum lnd_event_kind kind, uint64_t time);

/* Report that @strike started or ended at @time, since the epoch. */
void strike_report(struct strike *strike, enum lnd_event_kind kind, uint64_t time);

/* workload.c */

int workload_open(struct run *run);
void workload_start(struct run *run);

/* Whether every flow that starts with the drill has finished an operation. */
bool workload_is_warm(const struct run *run);

/* Wait for what is in flight, and count what never arrived. */
void workload_finish(struct run *run);

/* After the members, and before the verdict: take a last look at the buffers, and free them. */
void workload_stop(struct run *run);
void workload_close(struct run *run);

/* @member has a new node. Returns 0 or a negative errno. */
int workload_member_started(struct member *member);

/* How many pairs of a sender and its target there are, of those that have not left. */
uint64_t workload_pairs(struct run *run);

/* The bytes so far of the load on hosts that should cross the rails of @member, which has an agent.
 */
uint64_t workload_hosted_payload(const struct member *member);

/* Count the operations so far that @member sends or is the target of. */
void workload_operations(const struct member *member, uint64_t *begun, uint64_t *finished);

/* judge.c */

int judge_open(struct run *run);
void judge_close(struct run *run);
void judge_event(struct run *run, const struct lnd_event *ev, uint64_t at);

/* Add @amount to a count, or for TALLY_MAX_STALL raise it, for an operation begun at @began. */
void judge_count(struct run *run, const struct drill_traffic *traffic, uint64_t began,
		 enum tally_count count, uint64_t amount);

/* A count so far, over the operations that @expect covers. */
uint64_t judge_tally(const struct run *run, const struct drill_expect *expect,
		     enum tally_count count);

/* Look at the NIs whose state is expected at the end. */
void judge_last_look(struct run *run);

/* Fill in the result's checks and verdict. */
void judge_verdict(struct run *run);

/* Append to what @check has seen. */
void check_say(struct drill_check *check, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* blind_spots.c */

/* Fail the run if it cannot see the events that @expect is about. */
void blind_spots_refuse(struct run *run, const struct drill_expect *expect);

/* How many events this process's tracer has lost so far. */
uint64_t blind_spots_lost(const struct run *run);

/* Miss @check if one of those @lost in this run, or what a host missed, could be against it. */
void blind_spots_judge(const struct run *run, const struct drill_expect *expect, uint64_t lost,
		       struct drill_check *check);

/* places.c */

/* Fail the run if it is clear already that an absence names a device or route that no node has. */
int places_open(struct run *run);
void places_note_event(struct run *run, const struct lnd_event *ev);

/* @member's node is about to be freed. */
void places_note_node(const struct member *member);

/* Miss @check if @expect names a place that the run never had. */
void places_judge(const struct run *run, const struct drill_expect *expect,
		  struct drill_check *check);

/* evidence.c */

/* Add a missed check for each step and traffic entry, or the drill, that came to nothing. */
void evidence_judge(struct run *run);

/* rails.c */

int rails_open(struct run *run);

/* After the members: fail the run, before any fault, if a rail that it judges has no counter. */
int rails_check_counters(struct run *run);
void rails_close(struct run *run);
void rails_event(struct run *run, const struct lnd_event *ev);

/* Recovery is full, so what came before tells nothing of the next fault. */
void rails_note_recovery(struct run *run);

/* Take the last sample. */
void rails_end(struct run *run);
void rails_judge(struct run *run, const struct drill_expect *expect, struct drill_check *check);

#endif
