/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A drill in memory, and reading one from YAML. docs/drills.md has the format. */
#ifndef INJECT_DRILL_DRILL_H
#define INJECT_DRILL_DRILL_H

#include "service/traffic.h"
#include "util/hostlist.h"

#include <lnd/fault.h>
#include <lnd/node.h>
#include <string.h>

#define DRILL_MAX_BYTES	   (1U << 20) /* of a file */
#define DRILL_MAX_ITEMS	   1024	      /* in each of nodes, traffic, steps and expect */
#define DRILL_MAX_MEMBERS  100000     /* nodes, with every count */
#define DRILL_MAX_FLOWS	   400000     /* traffic entries, with every count */
#define DRILL_MAX_INFLIGHT 65536
#define DRILL_MAX_BUFFERS  (2ULL << 30) /* bytes that all traffic may have in flight */
#define DRILL_MAX_TIME	   (86400 * LND_SEC)
#define DRILL_MAX_TERMS	   16 /* keys of one event pattern */
#define DRILL_NAME_CHARS   64

/* Of the loads that a host runs. */
#define DRILL_MAX_LST_INFLIGHT	1024
#define DRILL_MAX_FILE_INFLIGHT 64
#define DRILL_MAX_FILE_SIZE	(1U << 30)
#define DRILL_DIR_CHARS		256

#define DRILL_OP_FILE ((enum flow_op)(FLOW_ECHO + 1))

#define DRILL_LOSS "loss" /* the one fault that liblnd does not have */

enum drill_node_kind {
	DRILL_NODE_LOCAL,    /* liblnd, in this process */
	DRILL_NODE_EXTERNAL, /* lndtrace serve, or a kernel LNet elsewhere */
	DRILL_NODE_KERNEL,   /* the LNet of this host or another */
	DRILL_NODE_MACHINE,  /* a host of which no LNet is asked */
};

struct member;

struct ni_look {
	bool is_up, has_health;
	bool is_stuck;	 /* only its status is left down */
	bool is_unknown; /* its host is lost */
	uint32_t health;
};

/* A kind of node. The operations fail the run if they must, and each may be NULL. */
struct node_ops {
	bool is_in_process; /* it takes tunables and in-process faults, and its payload is counted
			     */
	bool is_in_reach;   /* faults can hit it, and its events are seen */
	bool has_agent;	    /* on its host, which traces, loads and injects for it */
	void (*open)(struct member *member);
	/* Fill in @looks for the NIs from @first up to @end. Every LNet in reach has it. */
	void (*look)(struct member *member, size_t first, size_t end, struct ni_look *looks);
};

/* With a count, it stands for that many members. Member i's addresses are these plus i,
 * unless its host has told them. */
struct drill_node {
	char name[DRILL_NAME_CHARS];
	enum drill_node_kind kind;
	const struct node_ops *ops;
	uint32_t count;
	uint32_t first_member; /* among all of the drill's */
	lnd_nid_t nids[LND_MAX_NIS];
	uint8_t device_of[LND_MAX_NIS]; /* the index of the first NID on the same device */
	size_t nid_count;
	struct hostlist hosts;		     /* one for each member; none is this host */
	lnd_nid_t (*host_nids)[LND_MAX_NIS]; /* each member's, or NULL */
	uint64_t start;
	uint64_t stop;	/* when it leaves for good; 0 is never */
	uint64_t close; /* how long it may then take to close gracefully; 0: it does not */
	bool listens;
	bool knows_peers; /* is given every NID of its peers, rather than discovering them */
	bool forwards;
	struct lnd_route *routes; /* those that it can use */
	size_t route_count;
	struct lnd_tunables tunables;
};

struct drill_traffic {
	uint32_t line;
	char name[DRILL_NAME_CHARS]; /* may be empty */
	const struct drill_node *from, *to;
	const struct load_ops *load;
	enum flow_op op;
	enum flow_buffer buffer;
	enum flow_end match;
	uint32_t least_size, most_size;
	uint32_t inflight;
	uint64_t interval; /* between operations; 0 is flat out */
	uint64_t start, stop;
	uint64_t count; /* of each sender's operations; 0 is no limit */
	uint64_t timeout;
	uint64_t cancel;		 /* after this long; 0 is never */
	char dir[DRILL_DIR_CHARS];	 /* of "op: file", which has no @to; else empty */
	const struct drill_node *server; /* whose OSTs take those files, or NULL */
	uint32_t measures; /* a bit for each enum tally_count that its operations can raise */
	bool ack, exact;
};

enum drill_way {
	DRILL_VIA_BEST,
	DRILL_VIA_PROCESS,
	DRILL_VIA_MODULE,
	DRILL_VIA_REAL, /* on the simulator, done to its links and devices */
	DRILL_VIA_LNET, /* to the connections or messages of a kernel's LNet */
};

extern const char *const drill_way_names[];

struct drill_step {
	uint32_t line;
	uint64_t at;
	uint64_t until;	  /* when one with an occasion is ended or disarmed; 0 is never */
	uint64_t settle;  /* how long after its end recovery may take; 0 is not to wait */
	uint64_t steady;  /* how long a recovery must then last, to count as one */
	const char *name; /* of the fault */
	const struct drill_node *node;
	uint32_t first, count; /* the node's members that it hits */
	enum drill_way via;
	enum lnd_fault_shape shape;
	/* Its nid is 0 for a whole node. Its kind is LND_FAULT_NONE for loss, which is only real.
	 */
	struct lnd_fault fault;
	char value[32], upon[32];
	double share;  /* of packets that loss drops */
	bool optional; /* its fault may never happen */
};

/* Both ends are included. */
struct drill_range {
	uint64_t least, most;
};

struct drill_term {
	enum lnd_field field;
	bool numeric;
	struct drill_range range; /* if numeric */
	char text[DRILL_NAME_CHARS + 8];
};

struct drill_pattern {
	enum lnd_event_kind kind;
	struct drill_term terms[DRILL_MAX_TERMS];
	size_t term_count;
	uint64_t within; /* of the pattern before it; LND_NEVER is no limit */
};

extern const char *const drill_count_names[TALLY_COUNTS + 1];

enum drill_phase { DRILL_BEFORE, DRILL_DURING, DRILL_AFTER, DRILL_PHASES };
enum drill_load { DRILL_ANY_LOAD, DRILL_BUSY, DRILL_IDLE, DRILL_LIGHT };

extern const char *const drill_load_names[];

enum drill_expect_kind {
	DRILL_EXPECT_EVENT,
	DRILL_EXPECT_ORDER,
	DRILL_EXPECT_RAIL,
	DRILL_EXPECT_COUNTS,
	DRILL_EXPECT_NI,
	DRILL_EXPECT_ROUTE,
};

struct drill_expect {
	enum drill_expect_kind kind;
	uint32_t line;
	char *text;	       /* as it was written, on one line */
	uint64_t since, until; /* only events, or operations begun, in this time count */

	/* EVENT has one pattern, and ORDER several. */
	struct drill_pattern *patterns;
	size_t pattern_count;
	struct drill_range times;
	uint64_t by; /* LND_NEVER is no limit */

	/* RAIL and NI. For NI, 0 is every NI of the local and kernel nodes. */
	lnd_nid_t nid;
	enum drill_load loads[DRILL_PHASES];
	uint64_t at; /* LND_NEVER is the end */
	uint32_t up;
	struct drill_range health;
	uint32_t host, gateway; /* of ROUTE, which has @at and @up too: among all members */

	/* COUNTS */
	const struct drill_traffic *traffic; /* NULL is all of it */
	uint32_t bounded;		     /* a bit for each enum tally_count */
	struct drill_range bounds[TALLY_COUNTS];
};

extern const char *const drill_adapter_names[];

/* Where a node is, whatever its file says. */
struct drill_place {
	const char *node, *hosts;
};

struct agents;
struct yaml_file;

struct drill {
	char name[DRILL_NAME_CHARS];
	char description[256];
	uint64_t seed;
	uint64_t duration;
	uint64_t bits_per_sec, latency, disorder; /* of the simulator; 0 is its default */
	uint32_t adapter;			  /* enum lnd_sim_adapter */
	struct drill_node *nodes;
	struct drill_traffic *traffic;
	struct drill_step *steps;
	struct drill_expect *expects;
	size_t node_count, traffic_count, step_count, expect_count;
	uint32_t member_count, in_process_count, hosted_count; /* the last have agents */

	/* One with agents is read again once its hosts are known: see bind.h. */
	struct yaml_file *yaml;
	const struct drill_place *places;
	size_t place_count;
	const struct agents *agents;	  /* once it is bound */
	const struct drill_node *unbound; /* the first node whose NIDs are stand-ins, or NULL */
};

/*
 * Read a drill from @len bytes of @text. Errors start with "@file:LINE: ", and
 * @file also names a drill that has no name. Returns 0, -EINVAL or -ENOMEM.
 */
int drill_parse(const char *text, size_t len, const char *file, struct drill **out,
		struct lnd_error *why);

/* The same, from the file at @path. */
int drill_load(const char *path, struct drill **out, struct lnd_error *why);

/* NULL is fine. */
void drill_free(struct drill *drill);

/* The node that has @nid, or NULL. Sets which member has it, and which of its NIDs it is. */
const struct drill_node *drill_node_with(const struct drill *drill, lnd_nid_t nid, uint32_t *member,
					 size_t *rail);

static inline lnd_nid_t drill_node_nid(const struct drill_node *node, uint32_t member, size_t rail)
{
	return node->host_nids ? node->host_nids[member][rail] : node->nids[rail] + member;
}

/* As agents.h names it. */
static inline const char *drill_node_host(const struct drill_node *node, uint32_t member)
{
	return node->hosts.count ? node->hosts.names[member] : "";
}

/* What @pattern asks of @field, or NULL. */
const struct drill_term *drill_pattern_term(const struct drill_pattern *pattern,
					    enum lnd_field field);

/* The node whose events @pattern is kept to, by "nid" or "host", or NULL. */
const struct drill_node *drill_pattern_node(const struct drill *drill,
					    const struct drill_pattern *pattern);

/* Returns how many terms @ev misses, and tells its values for them in @said. */
size_t drill_pattern_misses(const struct drill_pattern *pattern, const struct lnd_event *ev,
			    char *said, size_t size);

static inline bool range_has(struct drill_range range, uint64_t value)
{
	return value >= range.least && value <= range.most;
}

/* Whether @host is @name, or a member of it such as "client-17". */
static inline bool drill_host_is_of(const char *host, const char *name)
{
	size_t len = strlen(name);

	if (strncmp(host, name, len) != 0)
		return false;
	host += len;
	return !*host || (*host == '-' && host[1] && !host[1 + strspn(host + 1, "0123456789")]);
}

static inline bool drill_traffic_is_lst(const struct drill_traffic *traffic)
{
	return traffic->from->ops->has_agent && traffic->to;
}

/* Each member of the larger end takes part in one flow, but lst counts all that go to a target. */
static inline uint32_t drill_flow_count(const struct drill_traffic *traffic)
{
	if (traffic->from->ops->has_agent)
		return (traffic->to ?: traffic->from)->count;
	return traffic->from->count > traffic->to->count ? traffic->from->count :
							   traffic->to->count;
}

/* Whether @expect names @count, with a range that takes in 0. */
static inline bool drill_expect_allows_none(const struct drill_expect *expect,
					    enum tally_count count)
{
	return expect->bounded >> count & 1 && !expect->bounds[count].least;
}

/* Whether @expect holds if its event never comes. */
static inline bool drill_expect_is_absence(const struct drill_expect *expect)
{
	return expect->kind == DRILL_EXPECT_EVENT && !expect->times.least;
}

/* When the script has its fault over. */
static inline uint64_t drill_step_end(const struct drill_step *step)
{
	return step->at + (step->shape == LND_SHAPE_ONCE ? 1 : step->fault.duration_ns);
}

/* Whether a step picks its moment or its victims, as only a fault in the process can. */
static inline bool drill_step_is_aimed(const struct drill_step *step)
{
	return step->fault.peer || step->fault.upon || step->fault.count ||
	       step->fault.probability > 0;
}

/* Whether a step's fault can be done to the link or device itself. */
static inline bool drill_step_can_be_real(const struct drill_step *step)
{
	enum lnd_fault_kind kind = step->fault.kind;

	return kind == LND_FAULT_NONE || kind == LND_FAULT_LINK_DOWN ||
	       kind == LND_FAULT_BLACKHOLE || kind == LND_FAULT_REMOVE;
}

static inline bool drill_fault_is_instant(const char *name)
{
	const struct lnd_fault_info *info = lnd_fault_named(name);

	return info && info->shape == LND_SHAPE_ONCE;
}

#endif
