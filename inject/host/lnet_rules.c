// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/lnet_rules.h"

#include "inject/host/kinds.h"
#include "model/nid.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#define FAULT_IOCTL	64
#define REQUEST_VERSION 0x1000a
#define MOST_RULES	4096
#define MARK		0x6c6e640000000000ULL

/* Those for delay rules are four higher. */
enum operation { ADD = 0, DELETE = 1, LIST = 3 };

struct request {
	uint32_t len, version;
	uint64_t unused[2];
	uint32_t operation, index;
	uint32_t more_unused[8];
	struct {
		uint32_t len;
		uint64_t address;
	} buffers[4]; /* the first two follow */
	struct lnet_rule rule;
	struct {
		uint64_t matched, by_type[4], hits, unused[7];
	} counts;
};

_Static_assert(offsetof(struct request, rule) == 128 && sizeof(struct lnet_rule) == 104,
	       "LNet's layout");

static int ask_kernel(const struct lnet_device *device, unsigned int number, void *request)
{
	return ioctl(device->fd, _IOWR('e', number, long), request) < 0 ? -errno : 0;
}

int lnet_rules_open(struct lnet_device *device)
{
	int err = lnet_device_open(device);

	device->ask = ask_kernel;
	return err;
}

static int ask(const struct lnet_device *device, const struct host_fault *fault,
	       enum operation operation, struct request *request)
{
	request->len = sizeof(*request);
	request->version = REQUEST_VERSION;
	request->operation = operation + (fault->kind == LND_FAULT_DELAY ? 4 : 0);
	request->buffers[0].len = sizeof(request->rule);
	request->buffers[1].len = sizeof(request->counts);
	return device->ask(device, FAULT_IOCTL, request);
}

static int append(struct lnet_rules *rules, const struct lnet_rule *rule)
{
	struct lnet_rule *more;

	if (rules->count == MOST_RULES)
		return -E2BIG;
	more = reallocarray(rules->at, rules->count + 1, sizeof(*rule));
	if (!more)
		return -ENOMEM;
	rules->at = more;
	more[rules->count++] = *rule;
	return 0;
}

static bool has_pair(const struct lnet_rules *rules, const struct lnet_rule *rule)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rules->at[i].source == rule->source &&
		    rules->at[i].destination == rule->destination)
			return true;
	return false;
}

static uint64_t mark_of(const struct host_fault *fault)
{
	return MARK ^ fault->start_ns;
}

/* "Any NID" would do for these, but from 2.16 deleting such a rule deletes all that it covers. */
static lnd_nid_t all_on(uint32_t net)
{
	return lnd_nid_make(net, UINT32_MAX);
}

static int plan_rule(const struct host_fault *fault, lnd_nid_t from, lnd_nid_t to, lnd_nid_t local,
		     struct lnet_rules *plan)
{
	uint32_t error = host_fault_health_error(fault);
	struct lnet_rule rule = { .source = from,
				  .destination = to,
				  .local = local,
				  .one_in = host_fault_one_in(fault),
				  .detail = error ? 1U << error : fault->delay_ns / LND_SEC,
				  .mark = mark_of(fault) };

	return has_pair(plan, &rule) ? 0 : append(plan, &rule);
}

/* Between the NI @own and @net. Only a drop on arrival can name the NI, and so hit what is routed.
 */
static int plan_net(const struct host_fault *fault, const struct snapshot *node, lnd_nid_t own,
		    uint32_t net, struct lnet_rules *plan)
{
	lnd_nid_t other = fault->peer ?: all_on(net);
	lnd_nid_t neighbour = fault->peer ?: all_on(nid_net(own));
	int err;

	if (!net || net == nid_net(LND_NID_LO))
		return 0;
	if (host_fault_acts_on_sends(fault))
		return plan_rule(fault, own, other, LND_NID_ANY, plan);
	err = plan_rule(fault, other, own, LND_NID_ANY, plan);
	if (err || node->forwards != TRI_TRUE || net == nid_net(own))
		return err;
	return plan_rule(fault, neighbour, all_on(net), own, plan);
}

static int plan_ni(const struct host_fault *fault, const struct snapshot *node, lnd_nid_t own,
		   struct lnet_rules *plan)
{
	int err = 0;

	for (size_t i = 0; i < node->ni_count && !err; i++)
		err = plan_net(fault, node, own, nid_net(node->nis[i].nid), plan);
	for (size_t i = 0; i < node->route_count && !err; i++)
		err = plan_net(fault, node, own, node->routes[i].net, plan);
	return err;
}

int lnet_rules_plan(const struct host_fault *fault, const struct snapshot *node,
		    struct lnet_rules *plan, struct lnd_error *why)
{
	int err = 0;

	*plan = (struct lnet_rules){ 0 };
	for (size_t i = 0; i < node->ni_count && !err; i++) {
		lnd_nid_t own = node->nis[i].nid;
		const struct rdma_port *port = rdma_port_of_addr(&node->ports, nid_ipv4(own));

		if (nid_is_o2ib(own) && port && host_fault_covers(fault, port->device, port->port))
			err = plan_ni(fault, node, own, plan);
	}
	if (err)
		return lnd_fail(why, -EIO, "cannot make a rule for each net (%s); name a peer",
				strerror(-err));
	return plan->count ? 0 : host_fault_lacks_ni(fault, why);
}

/* LNet's rules of this fault's sort. */
struct listing {
	struct lnet_rules ours, others;
	uint64_t hits; /* of ours */
};

static int list(const struct lnet_device *device, const struct host_fault *fault,
		struct listing *listing)
{
	int err = 0;

	*listing = (struct listing){ 0 };
	for (uint32_t index = 0; !err; index++) {
		struct request request = { .index = index };
		bool is_ours;

		err = ask(device, fault, LIST, &request);
		if (err)
			break;
		is_ours = request.rule.mark == mark_of(fault);
		listing->hits += is_ours ? request.counts.hits : 0;
		err = append(is_ours ? &listing->ours : &listing->others, &request.rule);
	}
	/* An LNet that is not configured has none. */
	return err == -ENOENT || err == -ENETDOWN ? 0 : err;
}

static void listing_free(struct listing *listing)
{
	free(listing->ours.at);
	free(listing->others.at);
}

int lnet_rules_check(const struct lnet_device *device, const struct host_fault *fault,
		     const struct lnet_rules *plan, struct lnd_error *why)
{
	const char *name = host_fault_name(fault->kind);
	struct listing listing;
	int err = list(device, fault, &listing);

	if (err)
		err = lnd_fail(why, -EIO, "cannot list LNet's %s rules: %s", name, strerror(-err));
	for (size_t i = 0; i < listing.others.count && !err; i++) {
		const struct lnet_rule *rule = &listing.others.at[i];

		if (has_pair(plan, rule))
			err = lnd_fail(why, -EBUSY,
				       "LNet already has a %s rule from %s to %s, which the undo "
				       "would delete; 'lctl net_%s_list' shows it",
				       name, nid_str(rule->source).text,
				       nid_str(rule->destination).text, name);
	}
	listing_free(&listing);
	return err;
}

int lnet_rules_add(const struct lnet_device *device, const struct host_fault *fault,
		   const struct lnet_rules *plan, struct lnd_error *why)
{
	int err = 0;

	for (size_t i = 0; i < plan->count && !err; i++)
		err = ask(device, fault, ADD, &(struct request){ .rule = plan->at[i] });
	if (!err)
		return 0;
	/* 2.12 reads our rule as one with no rate. */
	return lnd_fail(why, -EIO, "LNet refused a %s rule: %s%s", host_fault_name(fault->kind),
			strerror(-err), err == -EINVAL ? "; this takes Lustre 2.13 or later" : "");
}

/* A rule that another has added since, for the same pair, goes with ours and is put back. */
static int delete_one(const struct lnet_device *device, const struct host_fault *fault,
		      struct lnet_rule *rule, const struct lnet_rules *others)
{
	int err = ask(device, fault, DELETE, &(struct request){ .rule = *rule });

	/* LNet puts each new rule first. */
	for (size_t i = others->count; i-- && !err;)
		if (has_pair(&(struct lnet_rules){ rule, 1 }, &others->at[i]))
			err = ask(device, fault, ADD, &(struct request){ .rule = others->at[i] });
	return err;
}

int lnet_rules_delete(const struct lnet_device *device, struct host_fault *fault,
		      struct lnd_error *why)
{
	struct listing listing;
	int err = list(device, fault, &listing);

	fault->hits = listing.hits;
	fault->has_hits = listing.ours.count;
	for (size_t i = 0; i < listing.ours.count && !err; i++)
		err = delete_one(device, fault, &listing.ours.at[i], &listing.others);
	listing_free(&listing);
	if (err && err != -ENETDOWN)
		return lnd_fail(why, -EIO, "cannot delete LNet's %s rules: %s",
				host_fault_name(fault->kind), strerror(-err));
	return 0;
}
