/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What each fault of a finished run did. docs/rehearsing.md defines the figures. */
#ifndef INJECT_DRILL_OUTCOME_OUTCOME_H
#define INJECT_DRILL_OUTCOME_OUTCOME_H

#include "inject/drill/run.h"
#include "model/nid.h"
#include "report/timeline/chart.h"
#include "util/units.h"

enum outcome_verdict {
	OUTCOME_PASSED,
	OUTCOME_FAILED,
	OUTCOME_UNJUDGED, /* the drill missed a check that tells no one fault from another */
	OUTCOME_NOT_RUN,
};

/* For JSON, and for people. */
extern const char *const outcome_verdict_names[], *const outcome_verdict_words[];

/* What became of the traffic on the rail that was hit. */
enum rail_course { COURSE_UNKNOWN, COURSE_WAS_IDLE, COURSE_LEFT, COURSE_FELL, COURSE_STAYED };

/* Whether something happened and, if so, how long it took. */
struct delay {
	enum tri happened;
	uint64_t ns;
};

struct stretch {
	uint64_t from, to;
};

struct outcome {
	const struct drill_step *step;
	size_t number;	  /* from 1 */
	char target[160]; /* its node, and its NID if it has one */
	enum outcome_verdict verdict;
	char reason[800]; /* unless it passed */

	/* The rest is only for a fault that started. */
	bool has_started;
	uint64_t start, end;
	uint64_t until; /* when the next one started, or the run ended */
	struct stretch phases[DRILL_PHASES];
	struct delay notice;		 /* from its start */
	enum lnd_event_kind notice_kind; /* the event that showed it */
	char notice_host[sizeof(((struct lnd_event *)0)->host)];
	struct delay recovery; /* from its end */
	lnd_nid_t still_down;
	bool has_relapsed;   /* its rail had errors again, in the time of a fault on another */
	size_t disturbed_by; /* the number of a fault that relapsed in this one's time, or 0 */
	struct reading stall, usual_stall; /* the longest, and the longest before it */
	struct reading failed, corrupt;
	struct reading rates[DRILL_PHASES]; /* of the load, in bytes a second */
	enum rail_course course;
};

/* All zeros is empty. */
struct outcomes {
	struct outcome *list; /* one for each step */
	size_t count;
	bool *is_explained; /* for each missed check: it is known which faults it is down to */
};

/* Keep @ev, of a run of @drill, among the @events that outcomes and the page are made of. */
int outcomes_note_event(const struct drill *drill, struct chart *events,
			const struct lnd_event *ev);

/* Both return 0 or -ENOMEM. */
int outcomes_measure(const struct drill *drill, const struct drill_result *result,
		     const struct chart *events, struct outcomes *out);

void outcomes_free(struct outcomes *outcomes);

/* In bytes a second, over the whole periods within @stretch. */
struct reading rail_rate(const struct drill_history *history, const struct rail_history *rail,
			 struct stretch stretch);

/* Of all the traffic together. */
struct load_slot load_in_slot(const struct drill_history *history, size_t slot);

/* verdict.c: give each measured outcome the share of the drill's verdict that is its own. */
void outcomes_judge(const struct drill *drill, const struct drill_result *result,
		    const struct chart *events, struct outcomes *all);

/* words.c. The text is raw: escape it for wherever it goes. */

struct outcome_text {
	char text[512];
};

/* "2. port-err on oss01 192.0.2.1@o2ib" */
struct outcome_text outcome_title(const struct outcome *outcome);

/* Its figures, as a sentence. */
struct outcome_text outcome_figures(const struct outcome *outcome);

/* Where its rail's traffic went, or "". */
const char *outcome_course(const struct outcome *outcome);

/* Whether the load stood still for much longer than it does with no fault. */
bool outcome_froze(const struct outcome *outcome);

/* What a reader should know although it may have passed, or "". */
struct outcome_text outcome_caution(const struct outcome *outcome);

/* Each is "-" for what is not known. */
struct unit_text delay_str(struct delay delay, const char *never);
struct unit_text stall_str(struct reading stall);
struct unit_text rate_str(struct reading rate);
struct unit_text count_str(struct reading count);

#endif
