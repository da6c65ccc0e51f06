#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# serve, ping and bench on verbs, and Wireshark's reading of what they put on the wire.
. tests/lab/lib.sh
. tests/serve.sh

in_guest() {
	local dumper

	background tcpdump -i rail0 -s 4400 -B 65536 -U -Z root -w "$tmp/wire.pcap" udp port 4791 \
		2>"$tmp/tcpdump"
	dumper=$!
	eventually 120 grep -q listening "$tmp/tcpdump"
	serve_start 192.0.2.2@o2ib
	expect 0 "$lndtrace" ping 192.0.2.2@o2ib --json --timeout 60s --peer-credits 32
	holds "$tmp/out" 'any(.event == "conn-up" and .nid == "192.0.2.1@o2ib") and last.queue_depth == 8'
	for size in 256 16KiB; do
		expect 0 "$lndtrace" bench 192.0.2.2@o2ib --timeout 60s --check --count 20 --size $size
	done
	serve_stop 0
	# tcpdump writes in order, so a datagram sent now is there only once all the rest is.
	echo end-of-capture >/dev/udp/192.0.2.3/4791
	eventually 60 grep -q end-of-capture "$tmp/wire.pcap"
	kill "$dumper"
	wait "$dumper"
	has "$tmp/tcpdump" '^0 packets dropped by kernel'
	cp "$tmp/wire.pcap" "$LAB_SHARED"
}

if [[ -n ${LAB_GUEST:-} ]]; then
	ip neighbour add 192.0.2.3 lladdr 02:00:00:00:00:03 dev rail0
	ip route add 192.0.2.3 dev rail0
	in_guest
	exit
fi

# One object for each frame that is, or ought to be, an o2ib message. Opcodes up to 5 are SENDs.
decode() {
	tshark -n -r "$1" -Y 'lnet || (infiniband.bth.opcode <= 5 && ip.dst != 192.0.2.3)' -T fields \
		-e lnet.ib.type -e lnet.msg_type -e lnet.ib.nob -e lnet.payload_length -e udp.length \
		-e _ws.malformed -e infiniband.cm.rej.reason 2>"$tmp/tshark" |
		jq -Rc 'split("\t") | (.[2:5] | map(tonumber? // 0)) as [$len, $payload, $udp] |
			{kind: (if .[6] != "" then "reject" else "\(.[0])/\(.[1])" end),
			 $len, $payload, $udp, flagged: (.[5] != "")}'
}

mkdir "$tmp/shared"
tests/lab/run --shared "$tmp/shared" -- "$0"
decode "$tmp/shared/wire.pcap" >"$tmp/ours"
decode tests/data/lustre-2.17/bulk.pcap >"$tmp/kernel"

# Every message type but PUT_NAK, and in IMMEDIATEs every LNet type; nothing else.
holds "$tmp/ours" 'map(.kind) | unique == ["0xc0/", "0xc1/", "0xd0/", "0xd1/0", "0xd1/1", "0xd1/2",
	"0xd1/3", "0xd2/1", "0xd4/", "0xd5/", "0xd6/2", "0xd7/", "reject"]'

# Wireshark 4.0 calls three kinds malformed even when the kernel sends them: a reject, a GET_REQ,
# and a PUT whose payload it has no dissector for. Only what it flags there is excused here.
excused=$(jq -cs 'map(select(.flagged).kind) | unique' "$tmp/kernel")
holds "$tmp/ours" "map(select(.flagged).kind) - $excused == []"

# The lengths that it reads add up in those too. UDP, the RoCE header and its CRC take 24 bytes.
holds "$tmp/ours" 'map(select(.kind | startswith("0xd"))) | all(.udp == .len + 24)'
holds "$tmp/ours" 'map(select(.kind | startswith("0xd1"))) | all(.len == 120 + .payload)'
holds "$tmp/ours" 'map(select(.kind == "0xd6/2")) | all(.len == 148)'
