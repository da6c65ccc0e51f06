// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What each release makes of the values that it is given. */
#include "model/settings/config.h"

#include "util/text.h"

#include <lnd/tunables.h>
#include <string.h>

#define LEAST_DEPTH	8
#define MOST_DEPTH	255
#define PAGE_FRAGS	256
#define MOST_TCP_CONNS	127
#define SMALL_QUEUE_MAX 32767 /* entries of Soft-RoCE's queues, and about those of mlx5's */

#define MTU_RULE "it must be 0, 256, 512, 1024, 2048 or 4096"

struct settling {
	struct config *config;
	struct setting *settings;
	enum module module;
};

#define VALUE(s, name) ((s)->settings[PARAM_##name].value)
#define PLACE(s, name) ((s)->settings[PARAM_##name].place)

/* The kernel changes the value without a word; say so if somebody had chosen it. */
static void change(const struct settling *s, enum param_id id, int32_t value, const char *rule)
{
	struct setting *setting = &s->settings[id];

	if (setting->value != value && setting->place.file && setting->value)
		config_note(s->config, SEVERITY_WARNING, "clamped", setting->place,
			    "%s=%d becomes %d: %s", param_on(s->module, id)->name, setting->value,
			    value, rule);
	setting->value = value;
}

static void clamp(const struct settling *s, enum param_id id, int32_t least, int32_t most,
		  const char *rule)
{
	int32_t value = s->settings[id].value;

	change(s, id, value < least ? least : value > most ? most : value, rule);
}

static void refuse(const struct settling *s, enum param_id id, const char *rule)
{
	if (s->settings[id].left_out)
		rule = "it is missing from the block, which before 2.14 makes it 0";
	config_refuse(s->config, s->module, s->settings[id].place,
		      "%s=%d keeps LNet from starting: %s", config_params[id].name,
		      s->settings[id].value, rule);
}

static void settle_frags(const struct settling *s, struct config_net *net)
{
	int release = s->config->release;

	net->max_frags = release < 15 ? PAGE_FRAGS : LND_MAX_FRAGS;
	if (release == 10) {
		if (VALUE(s, map_on_demand) < 0 || VALUE(s, map_on_demand) > PAGE_FRAGS)
			change(s, PARAM_map_on_demand, 0, "2.10 takes 0 to 256");
		if (VALUE(s, map_on_demand) == 1)
			change(s, PARAM_map_on_demand, 2,
			       "in 2.10 it counts fragments, and 2 is the least");
		if (VALUE(s, map_on_demand))
			net->max_frags = VALUE(s, map_on_demand);
	} else if (VALUE(s, map_on_demand)) {
		/* It is a flag everywhere, but 2.15 shows it as given. */
		if (release != 15)
			VALUE(s, map_on_demand) = 1;
	} else if (release > 12) {
		config_note(
			s->config, SEVERITY_WARNING, "clamped", PLACE(s, map_on_demand),
			"map_on_demand=0 becomes 1: kernels no longer have the global memory region that 0 needs");
		VALUE(s, map_on_demand) = 1;
	}
	net->fixed_frags = !VALUE(s, map_on_demand);
}

static void settle_credits(const struct settling *s, const struct config_net *net)
{
	int32_t depth;

	if (VALUE(s, credits) < 2) {
		refuse(s, PARAM_credits, "an interface needs credits to send");
		VALUE(s, credits) = 2;
	}
	clamp(s, PARAM_peer_credits, LEAST_DEPTH, MOST_DEPTH, "it is kept from 8 to 255");
	clamp(s, PARAM_peer_credits, 0, VALUE(s, credits), "it cannot exceed credits");
	depth = VALUE(s, peer_credits);
	clamp(s, PARAM_peer_credits_hiw, depth / 2, depth - 1,
	      "it is kept from peer_credits/2 to peer_credits-1");
	if (!VALUE(s, concurrent_sends))
		VALUE(s, concurrent_sends) = net->max_frags <= PAGE_FRAGS / 8 ? 2 * depth : depth;
	clamp(s, PARAM_concurrent_sends, depth / 2, 2 * depth,
	      "it is kept from half to twice peer_credits");
	if (VALUE(s, conns_per_peer) < 1)
		VALUE(s, conns_per_peer) = 1;
}

static void settle_other_credits(const struct settling *s)
{
	if (!VALUE(s, credits) || !VALUE(s, peer_credits))
		refuse(s, VALUE(s, credits) ? PARAM_peer_credits : PARAM_credits,
		       "an interface needs credits to send");
	else
		clamp(s, PARAM_peer_credits, INT32_MIN, VALUE(s, credits),
		      "it cannot exceed credits");
	if (s->module == MODULE_SOCKLND)
		clamp(s, PARAM_conns_per_peer, 0, MOST_TCP_CONNS, "that is the most");
}

static void settle_timeout(const struct settling *s)
{
	int64_t whole = VALUE(s, lnet_transaction_timeout), retries = VALUE(s, lnet_retry_count);
	int release = s->config->release;

	if (release == 12 || release == 13) {
		bool tuned =
			PLACE(s, lnet_transaction_timeout).file || PLACE(s, lnet_retry_count).file;

		change(s, PARAM_timeout,
		       !tuned  ? 5 :
		       retries ? whole / retries :
				 whole,
		       "this release ignores it, and divides lnet_transaction_timeout by lnet_retry_count");
	} else if (release > 13 && !VALUE(s, timeout)) {
		VALUE(s, timeout) = whole - 1 > retries ? (whole - 1) / (retries + 1) : 1;
	}
}

static bool mtu_is_valid(const struct settling *s)
{
	int32_t mtu = VALUE(s, ib_mtu);

	return !mtu || (mtu >= 256 && mtu <= 4096 && !(mtu & (mtu - 1)));
}

/* Before 2.17 a bad MTU ends the filling in of defaults, and the net comes up all the same. */
static void leave_unfilled(const struct settling *s, struct config_net *net,
			   const struct setting *given)
{
	static const enum param_id common[] = { PARAM_peer_credits, PARAM_credits,
						PARAM_peer_timeout, PARAM_peer_buffer_credits };
	static const enum param_id own[] = { PARAM_peer_credits_hiw, PARAM_conns_per_peer,
					     PARAM_fmr_pool_size,    PARAM_fmr_flush_trigger,
					     PARAM_fmr_cache,	     PARAM_ntx };
	bool has_block = given[PARAM_peer_buffer_credits].place.file;

	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		if (!given[common[i]].place.file)
			s->settings[common[i]].value = -1;
	for (size_t i = 0; has_block && i < ARRAY_SIZE(own); i++)
		if (!given[own[i]].place.file)
			s->settings[own[i]].value = 0;
	if (given[PARAM_map_on_demand].left_out)
		VALUE(s, map_on_demand) = 0;
	net->is_unsound = true;
	config_note(
		s->config, SEVERITY_ERROR, "bad-mtu", PLACE(s, ib_mtu),
		"ib_mtu=%d leaves %s without its defaults and limits, and a send can then crash the node: " MTU_RULE,
		VALUE(s, ib_mtu), config_net_name(net->id).text);
}

static void note_hazards(const struct settling *s, const struct config_net *net)
{
	int32_t depth = VALUE(s, peer_credits);
	int32_t entries = depth * (net->max_frags + 3) + 2 * depth + 2;

	if (!mtu_is_valid(s) && !net->is_unsound)
		refuse(s, PARAM_ib_mtu, MTU_RULE);
	if (VALUE(s, service) < 1 || VALUE(s, service) > UINT16_MAX)
		refuse(s, PARAM_service, "it is a port, from 1 to 65535");
	if (!net->fixed_frags && VALUE(s, fmr_pool_size) < VALUE(s, ntx) / 4)
		refuse(s, PLACE(s, fmr_pool_size).file ? PARAM_fmr_pool_size : PARAM_ntx,
		       "fmr_pool_size must be at least a quarter of ntx");
	if (VALUE(s, cksum) && s->config->release >= 15)
		config_note(
			s->config, SEVERITY_WARNING, "bad-checksum", PLACE(s, cksum),
			"with cksum=1, Lustre 2.15.8 and later send bad sums on FastReg devices, and peers then close the connection; set cksum=0");
	if (entries > SMALL_QUEUE_MAX)
		config_note(
			s->config, SEVERITY_INFO, "cq-too-large", PLACE(s, peer_credits),
			"peer_credits=%d needs queues of %d entries on a FastReg device; one that allows %d, such as Soft-RoCE, cannot connect at all, and others lower the depth",
			depth, entries, SMALL_QUEUE_MAX);
}

static void take_option(const struct settling *s, const struct config_net *net, enum param_id id)
{
	const struct param *param = param_on(s->module, id);
	struct setting *setting = &s->settings[id];
	const struct setting *option;
	int32_t initial;

	if (!param)
		return;
	option = &s->config->options[param - config_params];
	initial = config_option(s->config, param);
	if (!setting->place.file)
		*setting = option->place.file ?
				   *option :
				   (struct setting){ .value = initial, .asked = initial };
	else if (setting->left_out && option->place.file && option->asked != setting->asked &&
		 (id != PARAM_map_on_demand || !option->asked != !setting->asked))
		config_note(
			s->config, SEVERITY_WARNING, "overridden", option->place,
			"%s=%d has no effect on %s: before 2.16 a key that is missing from a YAML block, as at %.120s:%u, loses its module option; add it there",
			param->name, option->asked, config_net_name(net->id).text,
			setting->place.file, setting->place.line);
	else if (!setting->left_out && option->place.file && option->asked != setting->asked)
		config_note(s->config, SEVERITY_WARNING, "overridden", option->place,
			    "%s=%d has no effect on %s: %.150s:%u sets it to %d", param->name,
			    option->asked, config_net_name(net->id).text, setting->place.file,
			    setting->place.line, setting->asked);
}

/* From 2.16 a new NI starts from the module's values, as they are clamped among themselves. */
static void clamp_before_import(const struct settling *s)
{
	int32_t credits = config_option(s->config, param_on(s->module, PARAM_credits));

	if (credits > 0)
		clamp(s, PARAM_peer_credits, INT32_MIN, credits,
		      "it cannot exceed the module's credits");
}

static void settle_net(struct config *config, struct config_net *net)
{
	const struct settling s = { config, net->settings, module_of_net(net->id) };
	struct setting given[PARAM_COUNT];

	memcpy(given, net->settings, sizeof(given));
	for (enum param_id id = 0; id < PARAM_COUNT; id++)
		take_option(&s, net, id);
	if (s.module == MODULE_OTHER) {
		config_note(
			config, SEVERITY_INFO, "not-checked", net->place,
			"the driver of %s is not known here, so whether it starts is not checked",
			config_net_name(net->id).text);
		return;
	}
	if (net->imported && !given[PARAM_peer_credits].place.file && config->release >= 16)
		clamp_before_import(&s);
	settle_timeout(&s);
	if (s.module != MODULE_O2IBLND) {
		settle_other_credits(&s);
		return;
	}
	if (mtu_is_valid(&s) || config->release >= 17) {
		settle_frags(&s, net);
		settle_credits(&s, net);
	} else {
		leave_unfilled(&s, net, given);
	}
	note_hazards(&s, net);
}

bool config_net_starts(struct config *config, const struct config_net *net)
{
	enum module module = module_of_net(net->id);
	struct config_net trial = *net;
	size_t notes = config->note_count;
	bool starts;

	if (module == MODULE_OTHER)
		return true;
	settle_net(config, &trial);
	starts = !config->refused[module];
	config->refused[module] = false;
	if (starts)
		config->note_count = notes;
	return starts;
}

static void note_retired(struct config *config, const char *name, int since, const char *instead)
{
	const struct param *param = param_find(MODULE_LNET, name);
	const struct setting *option = &config->options[param - config_params];

	if (config->release >= since && option->place.file && option->value != param->initial)
		config_note(config, SEVERITY_WARNING, "no-effect", option->place,
			    "%s has no effect from 2.%d on%s", name, since, instead);
}

static bool uses(const struct config *config, enum module module)
{
	for (size_t i = 0; i < config->net_count; i++)
		if (module_of_net(config->nets[i].id) == module)
			return true;
	return module == MODULE_LNET;
}

/* A driver that no net needs is never loaded. */
static void judge_refusals(struct config *config)
{
	for (size_t i = 0; i < config->note_count; i++) {
		struct config_note *note = &config->notes[i];

		if (note->module != MODULE_OTHER && !uses(config, note->module))
			note->severity = SEVERITY_WARNING;
	}
	for (enum module module = 0; module < MODULE_OTHER; module++)
		config->will_not_start |= config->refused[module] && uses(config, module);
}

void config_settle(struct config *config)
{
	struct place whole = { config->file_count == 1 ? config->files[0] : NULL, 0 };

	if (!config->has_settings)
		config_note(config, SEVERITY_WARNING, "no-settings", whole,
			    "no line sets anything of LNet's, so these are the defaults");
	if (!config->names_nets)
		config_add_net(config, 0, whole);
	for (size_t i = 0; i < config->net_count; i++)
		settle_net(config, &config->nets[i]);
	note_retired(config, "lnet_recovery_interval", 15, "");
	note_retired(config, "use_tcp_bonding", 15, "; give the net several interfaces");
	note_retired(config, "live_router_check_interval", 13, "; use alive_router_check_interval");
	note_retired(config, "dead_router_check_interval", 13, "; use alive_router_check_interval");
	judge_refusals(config);
	if (!config->net_count && !config->will_not_start) {
		config_note(config, SEVERITY_ERROR, "no-net", whole, "LNet comes up with no net");
		config->will_not_start = true;
	}
	config_settle_routes(config);
}
