/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Faults that hit the whole host: events faked by the kernel module, real faults, and faults in the
 * kernel's LNet. Each is undone on time whatever becomes of the caller. All of this takes root.
 *
 * Errors: -EINVAL or -ENOENT for what was asked; -EBUSY for what is refused as unsafe; anything
 * else means that this machine cannot do it.
 */
#ifndef INJECT_HOST_FAULT_H
#define INJECT_HOST_FAULT_H

#include <lnd/event.h>
#include <lnd/fault.h>
#include <sys/types.h>

#define HOST_FAULT_MAX_NS (600 * LND_SEC)

enum host_way {
	HOST_BY_MODULE = 1 << 0,
	HOST_BY_PRELOAD = 1 << 1,
	HOST_FOR_REAL = 1 << 2,
	/*
	 * qp-error, disconnect, reject, hold-completions, drop and delay. They hit only the
	 * kernel's LNet, which must have an NI on the port, so they are no way to fault a liblnd
	 * node.
	 */
	HOST_IN_LNET = 1 << 3,
};

/* The ways in that have @kind, as a mask. Besides the preload, none has more than one. */
unsigned int host_fault_ways(enum lnd_fault_kind kind);

const char *host_fault_name(enum lnd_fault_kind kind);

/* The fault @name, which one of @ways must have. @also, unless NULL, names LND_FAULT_NONE. */
int host_fault_find(const char *name, unsigned int ways, const char *also,
		    enum lnd_fault_kind *kind, struct lnd_error *why);

static inline bool host_fault_is_in_lnet(enum lnd_fault_kind kind)
{
	return host_fault_ways(kind) & HOST_IN_LNET;
}

/* Whether it has a duration. The others, such as qp-error and disconnect, happen in an instant. */
bool host_fault_lasts(enum lnd_fault_kind kind);

enum host_phase { HOST_FAULT_PENDING, HOST_FAULT_ACTIVE, HOST_FAULT_OVER };

/* Set the first group and leave the rest zero. Times are on CLOCK_MONOTONIC. */
struct host_fault {
	enum lnd_fault_kind kind;
	uint64_t duration_ns;
	uint64_t period_ns; /* between the events of a flap; 0 means 100 ms */
	/* The share that blackhole, drop or delay hits; 0 means all. LNet takes only 1 in N. */
	double loss;
	uint64_t delay_ns; /* of delay, in whole seconds; 0 means 1 s */
	lnd_nid_t peer;	   /* for HOST_IN_LNET: only this NID of one peer; 0 means the whole rail */
	/*
	 * As in lnd/fault.h; empty means the default. For reject, a reason: no-resources, fatal,
	 * stale, max-frags, queue-depth or too-early. For drop, a health error such as
	 * remote-dropped, with which sends fail; without one, what arrives is lost in silence.
	 */
	char value[24];

	char device[64];
	uint32_t port; /* 0 if the whole device is hit */
	char netdev[16];
	bool reach_ipoib; /* a faked event goes to IPoIB too; the caller may set this */
	lnd_nid_t nid;	  /* if the target was given as one */

	enum host_phase phase;
	uint64_t id; /* the module's, or the watchdog's process */
	uint64_t start_ns;
	uint64_t end_ns;
	int watchdog;	  /* a socket to it, while a real fault of this process is not over */
	uint32_t undo_ms; /* how long before end_ns the undo of a real fault began */
	/*
	 * For HOST_IN_LNET, once it is over: the connections (qp-error, disconnect,
	 * hold-completions), requests (reject) or messages (drop, delay) that it hit. Its fault-end
	 * has this as count.
	 */
	uint64_t hits;
	bool has_hits; /* else that is not known */
};

/* Whether @fault is over and known to have hit nothing, so that nothing was rehearsed. */
static inline bool host_fault_missed(const struct host_fault *fault)
{
	return fault->has_hits && !fault->hits;
}

/* Check @fault's settings, and aim it at "DEVICE", "DEVICE/PORT", a local NID or an interface. */
int host_fault_aim(struct host_fault *fault, const char *target, struct lnd_error *why);

int host_fault_check_rights(struct lnd_error *why);

/* Check the rights, and refuse what is never safe. It changes nothing. */
int host_fault_check(const struct host_fault *fault, struct lnd_error *why);

/* The same, and load the module if @fault needs it: ahead of time, as that is slow. */
int host_fault_prepare(const struct host_fault *fault, struct lnd_error *why);

/*
 * Start @fault without waiting. Only course.h may, once its guards have passed the fault and loaded
 * the module. A faked fault is active on return, or over if it is one
 * event. A real one, or a drop or delay, is pending until its watchdog, which is this program run
 * again as "inject --watchdog", has applied it. A removal stays pending until the caller closes the
 * device.
 */
int host_fault_start(struct host_fault *fault, struct lnd_error *why);

/* Bring @fault's phase and times up to date, without waiting. After an error it is over. */
int host_fault_poll(struct host_fault *fault, struct lnd_error *why);

/*
 * Have @fault undone, whoever started it, without waiting: call it until the fault is over. It
 * gives up 30 s after @asked_ns, the time of the first call.
 */
int host_fault_end(struct host_fault *fault, uint64_t asked_ns, struct lnd_error *why);

/* The same, and wait for it. */
int host_fault_clear(struct host_fault *fault, struct lnd_error *why);

/* Every active fault on the host. Returns how many, in an array to free(), or -errno. */
int host_faults_list(struct host_fault **faults, struct lnd_error *why);

/* Whether a watchdog undoes it, and not the module. */
bool host_fault_has_watchdog(const struct host_fault *fault);

/* Whether a listed fault has lost its watchdog, and so waits for host_fault_clear(). */
bool host_fault_is_orphan(const struct host_fault *fault);

/* Whether it really takes the carrier from the interfaces of its ports. */
bool host_fault_drops_carrier(const struct host_fault *fault);

/* Whether @fault is on this port. */
bool host_fault_covers(const struct host_fault *fault, const char *device, uint32_t port);

struct host_target_text {
	char text[80];
};

/* "rxe0/1", or "rxe0" for the whole device. */
struct host_target_text host_fault_target(const struct host_fault *fault);

/* Make @ev an event of the injector's about @fault, at @time_ns: fault-start or fault-end, say. */
void host_fault_event(const struct host_fault *fault, enum lnd_event_kind kind, uint64_t time_ns,
		      struct lnd_event *ev);

#endif
