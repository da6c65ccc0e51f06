// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/check/predict.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define VALUE(net, name) ((net)->settings[PARAM_##name].value)

static void __attribute__((format(printf, 2, 3)))
say(struct prediction *out, const char *format, ...)
{
	size_t len = strlen(out->text);
	va_list args;

	va_start(args, format);
	vsnprintf(out->text + len, sizeof(out->text) - len, format, args);
	va_end(args);
}

static struct lnd_limits limits_of(const struct config_net *net)
{
	return (struct lnd_limits){ .version = 2,
				    .queue_depth = VALUE(net, peer_credits),
				    .offer_frags = net->max_frags,
				    .max_frags = net->max_frags,
				    .fixed_frags = net->fixed_frags };
}

static uint32_t scaled_hiw(const struct config *config, const struct config_net *net,
			   uint32_t depth)
{
	uint32_t hiw = VALUE(net, peer_credits_hiw);

	if (config->release >= 16)
		return depth * hiw / VALUE(net, peer_credits);
	return hiw < depth || config->release < 12 ? hiw : depth - 1;
}

static void describe_rejects(const struct lnd_limits *listener, const char *const names[2],
			     struct prediction *out)
{
	const struct lnd_handshake *shake = &out->handshake;

	say(out, "%s offers queue depth %u and %u fragments", names[0], shake->first.queue_depth,
	    shake->first.max_frags);
	for (uint32_t i = 0; i < shake->reject_count; i++) {
		say(out, "; %s rejects (%s) ", names[1], lnd_reason_name(shake->rejects[i]));
		if (shake->rejects[i] == LND_REASON_QUEUE_DEPTH)
			say(out, "with its limit of %u", listener->queue_depth);
		else
			say(out, "as it takes %s %u", listener->fixed_frags ? "only" : "at most",
			    listener->max_frags);
		if (i + 1 < shake->reject_count || shake->connects)
			say(out, ", and %s retries", names[0]);
	}
	if (!shake->reject_count)
		say(out, ", which %s accepts", names[1]);
	else if (shake->connects)
		say(out, ". That is harmless");
}

static void negotiate(const struct config *const configs[2], const struct config_net *const nets[2],
		      const char *const names[2], struct prediction *out)
{
	const struct lnd_limits limits[] = { limits_of(nets[0]), limits_of(nets[1]) };
	const struct lnd_handshake *shake = &out->handshake;

	lnd_negotiate(&limits[0], &limits[1], &out->handshake);
	describe_rejects(&limits[1], names, out);
	out->connects = tri_of(shake->connects);
	if (!shake->connects) {
		out->cause = lnd_reason_name(shake->rejects[shake->reject_count - 1]);
		say(out, ". %s cannot adapt; give both the same map_on_demand", names[0]);
		return;
	}
	out->hiw = scaled_hiw(configs[0], nets[0], shake->last.queue_depth);
	for (int i = 0; i < 2; i++) {
		if (scaled_hiw(configs[i], nets[i], shake->last.queue_depth) <=
		    shake->last.queue_depth)
			continue;
		out->cause = "credit-starved";
		say(out,
		    ". But %s returns credits only once it owes %d, more than the depth, so one-way traffic stalls; give both the same peer_credits",
		    names[i], VALUE(nets[i], peer_credits_hiw));
	}
}

static void refuse(struct prediction *out, const char *cause, enum lnd_reason reason)
{
	out->cause = cause;
	out->handshake.rejects[out->handshake.reject_count++] = reason;
}

static void predict_tcp(const struct config *const configs[2], const char *const names[2],
			struct prediction *out)
{
	int32_t ports[] = { CONFIG_OPTION(configs[0], accept_port),
			    CONFIG_OPTION(configs[1], accept_port) };

	if (!strcmp(config_text(configs[1], TEXT_accept), "none")) {
		out->cause = "no-listener";
		say(out, "%s has accept=none, so it takes no connection", names[1]);
	} else if (ports[0] != ports[1]) {
		out->cause = "no-listener";
		say(out,
		    "%s dials port %d, but %s listens on port %d; give both the same accept_port",
		    names[0], ports[0], names[1], ports[1]);
	} else {
		out->connects = TRI_TRUE;
		say(out, "%s dials port %d, on which %s listens", names[0], ports[0], names[1]);
	}
}

static bool predict_start(const struct config *const configs[2], const char *const names[2],
			  struct prediction *out)
{
	*out = (struct prediction){ .connects = TRI_FALSE };
	if (!configs[0]->will_not_start && !configs[1]->will_not_start)
		return true;
	out->cause = "startup-failed";
	say(out, "LNet will not start on %s", names[!configs[0]->will_not_start]);
	return false;
}

/* A failure stands whether or not the modules load; a connection does not. */
static void doubt_loading(const struct config *const configs[2], const char *const names[2],
			  struct prediction *out)
{
	for (size_t i = 0; i < 2 && out->connects == TRI_TRUE; i++) {
		if (!configs[i]->may_not_load[MODULE_LNET] &&
		    !configs[i]->may_not_load[module_of_net(out->net_id)])
			continue;
		*out = (struct prediction){ .connects = TRI_UNKNOWN,
					    .net_id = out->net_id,
					    .cause = "install-command" };
		say(out, "whether an install command loads the modules on %s is not known",
		    names[i]);
	}
}

void predict_net(const struct config *const configs[2], const struct config_net *const nets[2],
		 const char *const names[2], struct prediction *out)
{
	bool starts = predict_start(configs, names, out);

	out->net_id = nets[0]->id ?: nets[1]->id;
	if (!starts)
		return;
	if (module_of_net(out->net_id) == MODULE_SOCKLND) {
		predict_tcp(configs, names, out);
	} else if (!config_net_is_o2ib(nets[0])) {
		out->connects = TRI_UNKNOWN;
		out->cause = "driver-not-known";
		say(out, "both are on %s, but the handshake of its driver is not checked",
		    config_net_name(out->net_id).text);
	} else if (nets[0]->is_unsound || nets[1]->is_unsound) {
		out->connects = TRI_UNKNOWN;
		out->cause = "bad-mtu";
		say(out, "what %s does with its ib_mtu is not known", names[!nets[0]->is_unsound]);
	} else if (VALUE(nets[0], service) != VALUE(nets[1], service)) {
		refuse(out, "no-listener", LND_REASON_NO_LISTENER);
		say(out, "%s dials port %d, but %s listens on port %d; give both the same service",
		    names[0], VALUE(nets[0], service), names[1], VALUE(nets[1], service));
	} else if (VALUE(nets[1], require_privileged_port) &&
		   !VALUE(nets[0], use_privileged_port)) {
		refuse(out, "privileged-port", LND_REASON_FATAL);
		say(out,
		    "%s requires a privileged port, and %s does not use one; set use_privileged_port=1 on %s",
		    names[1], names[0], names[0]);
	} else {
		negotiate(configs, nets, names, out);
	}
	doubt_loading(configs, names, out);
}

bool nets_meet(const struct config_net *a, const struct config_net *b)
{
	return a->id == b->id ||
	       (config_net_is_o2ib(a) && config_net_is_o2ib(b) && (!a->id || !b->id));
}

size_t predict(const struct config *dialler, const struct config *listener,
	       const char *const names[2], struct prediction out[CONFIG_MAX_NETS])
{
	const struct config *const configs[] = { dialler, listener };
	size_t count = 0;

	for (size_t i = 0; i < dialler->net_count; i++) {
		for (size_t j = 0; j < listener->net_count && count < CONFIG_MAX_NETS; j++) {
			const struct config_net *const nets[] = { &dialler->nets[i],
								  &listener->nets[j] };

			if (nets_meet(nets[0], nets[1]))
				predict_net(configs, nets, names, &out[count++]);
		}
	}
	return count ?: !predict_start(configs, names, out);
}

bool settings_fail(const struct config *config)
{
	for (size_t i = 0; i < config->note_count; i++)
		if (config->notes[i].severity == SEVERITY_ERROR)
			return true;
	return false;
}
