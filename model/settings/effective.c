// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What each release makes of the values that it is given. */
#include "model/settings/config.h"

#include <lnd/tunables.h>
#include <string.h>

#define LEAST_DEPTH	8
#define MOST_DEPTH	255
#define PAGE_FRAGS	256
#define FULL_HEALTH	1000
#define SMALL_QUEUE_MAX 32767 /* entries of Soft-RoCE's queues, and about those of mlx5's */

struct settling {
	struct config *config;
	struct setting *settings;
};

#define VALUE(s, name) ((s)->settings[PARAM_##name].value)
#define PLACE(s, name) ((s)->settings[PARAM_##name].place)

/* The kernel changes the value without a word; say so if somebody had chosen it. */
static void change(const struct settling *s, enum param_id id, int32_t value, const char *rule)
{
	struct setting *setting = &s->settings[id];

	if (setting->value != value && setting->place.file && setting->value)
		config_note(s->config, SEVERITY_WARNING, "clamped", setting->place,
			    "%s=%d becomes %d: %s", config_params[id].name, setting->value, value,
			    rule);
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
	config_note(s->config, SEVERITY_ERROR, "bad-value", s->settings[id].place,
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

static void settle_health(const struct settling *s)
{
	bool has_retries = s->config->release >= config_params[PARAM_lnet_retry_count].since;

	if (VALUE(s, lnet_health_sensitivity) < 0 ||
	    VALUE(s, lnet_health_sensitivity) > FULL_HEALTH)
		refuse(s, PARAM_lnet_health_sensitivity, "it must be from 0 to 1000");
	if (VALUE(s, lnet_retry_count) < 0) {
		refuse(s, PARAM_lnet_retry_count, "it cannot be negative");
		VALUE(s, lnet_retry_count) = 0;
	}
	if (!VALUE(s, lnet_health_sensitivity))
		change(s, PARAM_lnet_retry_count, 0, "lnet_health_sensitivity=0 turns resends off");
	if (VALUE(s, lnet_transaction_timeout) < 1 ||
	    (has_retries && VALUE(s, lnet_transaction_timeout) < VALUE(s, lnet_retry_count)))
		refuse(s,
		       PLACE(s, lnet_transaction_timeout).file ? PARAM_lnet_transaction_timeout :
								 PARAM_lnet_retry_count,
		       "lnet_transaction_timeout must be above lnet_retry_count");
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

static void note_hazards(const struct settling *s, const struct config_net *net)
{
	int32_t mtu = VALUE(s, ib_mtu), depth = VALUE(s, peer_credits);
	int32_t entries = depth * (net->max_frags + 3) + 2 * depth + 2;

	if (mtu && (mtu < 256 || mtu > 4096 || (mtu & (mtu - 1))))
		refuse(s, PARAM_ib_mtu, "it must be 0, 256, 512, 1024, 2048 or 4096");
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
	if (s->config->release >= 15 && PLACE(s, lnet_recovery_interval).file &&
	    VALUE(s, lnet_recovery_interval) != 1)
		config_note(s->config, SEVERITY_WARNING, "no-effect",
			    PLACE(s, lnet_recovery_interval),
			    "lnet_recovery_interval has no effect from 2.15 on");
}

static void settle_net(struct config *config, struct config_net *net)
{
	const struct settling s = { config, net->settings };

	for (enum param_id id = 0; id < PARAM_COUNT; id++) {
		struct setting *setting = &net->settings[id];
		const struct setting *option = &config->options[id];
		int32_t initial = param_default(id, config->release);

		if (!setting->place.file)
			*setting = option->place.file ? *option :
							(struct setting){ initial, initial, { 0 } };
		else if (option->place.file && option->asked != setting->asked)
			config_note(config, SEVERITY_WARNING, "overridden", option->place,
				    "%s=%d has no effect on %s: %.150s:%u sets it to %d",
				    config_params[id].name, option->asked,
				    config_net_name(net->id).text, setting->place.file,
				    setting->place.line, setting->asked);
	}
	settle_frags(&s, net);
	settle_credits(&s, net);
	settle_health(&s);
	settle_timeout(&s);
	note_hazards(&s, net);
}

void config_settle(struct config *config)
{
	struct place whole = { config->files[0], 0 };
	bool has_o2ib = false;

	if (config->networks.file && config->ip2nets.file)
		config_note(config, SEVERITY_ERROR, "bad-value", config->ip2nets,
			    "LNet will not start with both networks and ip2nets; keep one");
	if (config->file_count > 1)
		whole.file = NULL;
	if (!config->has_settings)
		config_note(config, SEVERITY_WARNING, "no-settings", whole,
			    "no line sets anything of LNet's, so these are the defaults");
	if (!config->net_count)
		config_add_net(config, 0, whole);
	for (struct config_net *net = config->nets; net < config->nets + config->net_count; net++) {
		if (!config_net_is_o2ib(net))
			continue;
		has_o2ib = true;
		settle_net(config, net);
	}
	if (!has_o2ib)
		config_note(config, SEVERITY_WARNING, "no-o2ib", config->nets[0].place,
			    "the node is on %s and has no o2ib net, so there is nothing to check",
			    config_net_name(config->nets[0].id).text);
}
