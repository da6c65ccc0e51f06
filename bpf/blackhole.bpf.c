// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A tc filter that drops RoCEv2 packets until a deadline, and leaves all others alone. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define ROCE_PORT	4791
#define FRAGMENT_OFFSET 0x1fff

/* A packet is dropped if a random 32-bit number is below this. */
__u64 threshold;
/* So the fault ends even if nothing is left to detach it. */
__u64 end_ns;

/* Where the UDP header is, or 0. */
static __u32 find_udp(struct __sk_buff *skb)
{
	struct ipv6hdr v6;
	struct iphdr v4;

	if (skb->protocol == bpf_htons(ETH_P_IP) &&
	    !bpf_skb_load_bytes(skb, ETH_HLEN, &v4, sizeof(v4)) && v4.protocol == IPPROTO_UDP &&
	    !(v4.frag_off & bpf_htons(FRAGMENT_OFFSET)))
		return ETH_HLEN + v4.ihl * 4;
	if (skb->protocol == bpf_htons(ETH_P_IPV6) &&
	    !bpf_skb_load_bytes(skb, ETH_HLEN, &v6, sizeof(v6)) && v6.nexthdr == IPPROTO_UDP)
		return ETH_HLEN + sizeof(v6);
	return 0;
}

static bool is_doomed(struct __sk_buff *skb)
{
	__u32 offset = find_udp(skb);
	struct udphdr udp;

	return offset && !bpf_skb_load_bytes(skb, offset, &udp, sizeof(udp)) &&
	       udp.dest == bpf_htons(ROCE_PORT) && bpf_ktime_get_ns() < end_ns &&
	       bpf_get_prandom_u32() < threshold;
}

SEC("tc")
int drop_arriving(struct __sk_buff *skb)
{
	return is_doomed(skb) ? TC_ACT_SHOT : TC_ACT_UNSPEC;
}

/* Stolen, not shot: rxe takes a failed send for a broken queue pair, even the CM's own. */
SEC("tc")
int drop_leaving(struct __sk_buff *skb)
{
	return is_doomed(skb) ? TC_ACT_STOLEN : TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
