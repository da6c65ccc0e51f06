# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# check's lines, each run's after a line with its seed, as "SEED FACT". A node that does not start
# has no facts. Each NI has its tunables in the order below; "lnetctl net show" has no timeout in 2.15.
# On tcp, 0 connections means by the link's speed, which in the lab gives 1.
def tunables($lustre):
	[.peer_credits, .credits, .peer_timeout, .peer_buffer_credits, (if .sock_timeout then [.conns_per_peer, 1] | max else .conns_per_peer end),
	 .peer_credits_hiw, .concurrent_sends, .map_on_demand, .fmr_pool_size, .fmr_flush_trigger,
	 .fmr_cache, .ntx, .tos, (select($lustre != "2.15") | .timeout // .sock_timeout)] |
	map(values | tostring) | join(" ");

def options:
	[.lnet_transaction_timeout, .lnet_retry_count, .lnet_health_sensitivity,
	 .lnet_peer_discovery_disabled, .lnet_drop_asym_route, .lnet_response_tracking] |
	map(tostring) | join(" ");

def facts:
	(.routes[]? | "route \(.net) \(.gateway) \(.hops // -1) \(.priority)"),
	(.router_buffers | values | "forwards \(.tiny) \(.small) \(.large)"),
	(. as $net | range(.nids | length) |
		"ni \($net.nids[.]) \($net.netdevs[.]) \($net.settings | tunables($net.lustre))"),
	(.settings | values | "options \(options)");

[foreach inputs as $line ({};
	if $line.seed then $line elif $line.starts then .starts = true else . end;
	select(.starts) | "\(.seed) \($line | facts)")] | unique[]
