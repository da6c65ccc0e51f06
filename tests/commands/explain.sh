#!/bin/bash
# explain on the kernel's own logs and captures, and on what people make of them.
. tests/lib.sh

cd tests/data/lustre-2.17
a=192.0.2.1@o2ib b=192.0.2.2@o2ib

# finds STATUS 'SEVERITY CAUSE, ...' FILE...
finds() {
	expect "$1" "$lndtrace" explain --json "${@:3}"
	holds "$tmp/out" "[.[:-1][] | \"\(.severity) \(.cause)\"] | join(\", \") == \"$2\""
}

# Each end alone, the capture alone, and all together give one finding.
for files in node-a.dmesg node-b.dmesg pcap '*g queue-depth.pcap'; do
	# shellcheck disable=SC2086
	finds 0 'info queue-depth' queue-depth.$files
	holds "$tmp/out" '.[0] | .offered_depth == 32 and .queue_depth == 8 and .count == 1'
	holds "$tmp/out" '.[1] | .healthy and .not_understood == 0'
done
holds "$tmp/out" '.[0].evidence | map(.file) | unique | length == 3'
finds 0 'info queue-depth' bulk.pcap

for file in no-listener.*; do
	finds 1 'error no-listener' "$file"
	holds "$tmp/out" ".[0] | .peer == \"$b\" and .at_fault == \"$b\""
done

finds 1 'error fatal-reject' wrong-net.node-a.dmesg
holds "$tmp/out" ".[0] | (.candidates | index(\"wrong-nid\")) and .settled_by == \"${b}1\""
finds 1 'error wrong-nid' wrong-net.pcap
finds 1 'error wrong-nid' wrong-net.*.dmesg
holds "$tmp/out" ".[0] | .at_fault == \"${a}1\" and .candidates == null"

for file in stale.*; do
	finds 0 'info peer-restarted' "$file"
	holds "$tmp/out" ".[0].summary | startswith(\"$a has restarted\")"
done
finds 0 'info peer-restarted' stale.*

for file in checksum.node-a.dmesg checksum.pcap; do
	finds 1 'error bad-checksum' "$file" checksum.node-b.dmesg
	holds "$tmp/out" ".[0].at_fault == \"$b\""
done

finds 1 'error cq-too-large' cq-too-large.node-a.dmesg
holds "$tmp/out" '.[0] | .count == 3 and .skipped == 1 and (.summary | test("33538"))'

finds 0 'warning link-down' link-down.*
holds "$tmp/out" ".[0] | .nid == \"198.51.100.1@o2ib1\" and (.summary | test(\"86.1 s.*$a\"))"
finds 1 'error path-loss' link-down.node-b.dmesg

finds 1 'error ni-down, error ni-down, info queue-depth' port-err.node-a.{dmesg,net-show.yaml,nis.txt}
holds "$tmp/out" '.[0].candidates == ["link-down", "device-fatal", "addr-lost"]'

# A log that has been running for long names none of its own NIDs.
for case in queue-depth wrong-net; do
	for node in a b; do
		grep -v 'Added LNI' $case.node-$node.dmesg >"$tmp/$case.$node"
	done
done
finds 0 'info queue-depth' "$tmp"/queue-depth.?
finds 1 'error wrong-nid' "$tmp"/wrong-net.?

# dmesg -t has no times, and journalctl -o json-pretty a line for each key.
cut -c 16- link-down.node-a.dmesg | finds 0 'warning link-down'
jq -R '{MESSAGE: .[15:]}' no-listener.node-a.dmesg | finds 1 'error no-listener'

# pdsh mixes the nodes' lines.
paste -d '\n' <(sed 's/^/a: /' link-down.node-a.dmesg) <(sed 's/^/b: /' link-down.node-b.dmesg) |
	gzip | finds 0 'warning link-down'
holds "$tmp/out" '.[0].host == "a"'

{
	printf 'Log of the client\r\n[root@a ~]# dmesg | grep LNet:\r\n'
	sed 's/$/  \r/' no-listener.node-a.dmesg
} | iconv -t UTF-16 | finds 1 'error no-listener' -
holds "$tmp/out" '.[0].evidence[0].line == 5 and .[1].not_understood == 0'

editcap -F pcapng checksum.pcap - | gzip | finds 1 'error bad-checksum'
head -c 1000 stale.pcap | finds 0 ''
has "$tmp/err" 'cut off inside frame 3'
holds "$tmp/out" '.[0].healthy == false'

# One problem with many peers is one finding.
for i in $(seq 300); do
	echo "[$i.0] LNet: 1:0:(o2iblnd_cb.c:1:f()) 10.0.$((i / 200)).$((i % 200))@o2ib: ADDR ERROR -110"
done | finds 1 'error path-loss'
holds "$tmp/out" '.[0] | .peer_count == 300 and .count == 300'

# What was not read is never called healthy.
printf '[1.0] LNetError: 1:0:(new.c:1:f()) \033]0;title\a is new\n' >"$tmp/new"
expect 0 "$lndtrace" explain "$tmp/new"
has "$tmp/out" '1 LNet line not understood'
lacks "$tmp/out" $'\033|nothing wrong'
echo '[1.0] usb 1-1: new device' | finds 0 ''
holds "$tmp/out" '.[0].healthy == false'
finds 2 '' README.md
has "$tmp/err" 'README.md is not a recording, a kernel log'
finds 2 '' /dev/null
finds 2 '' /dev/zero
has "$tmp/err" 'longer than the limit of 1 MiB'
finds 2 'error no-listener' no-listener.pcap missing
holds "$tmp/out" '.[1].files[1].error | test("No such file")'
gzip <link-down.node-b.dmesg | head -c -9 | finds 2 'error path-loss'
has "$tmp/err" 'cut short'

# A drill's recording: the fault is said to be injected, and all that follows from it is folded in.
for drill in port-err:link-down flap:port-flap device-fatal:device-fatal blackhole:path-loss \
	withhold-credits:credit-starved; do
	expect 0 "$lndtrace" run "${drill%:*}" -o "$tmp/drill"
	finds 0 "warning ${drill#*:}" "$tmp/drill"
	holds "$tmp/out" '.[0].injected'
done

# A fault is blamed as the metrics blame it: on its own port only, and until 30 s after its end.
# blamed FAULT_PORT SECOND EXPECTED: port 1 fails at SECOND, and a fault lasted from 100 to 105.
blamed() {
	cat >"$tmp/blame" <<-EOF
		[  100.000000] lndtrace_inject: injected port-err on mlx5_0 port $1 for 5000 ms (watchdog 7)
		[  105.000000] lndtrace_inject: ended port-err on mlx5_0 port $1 (real): expired
		[  $2.000000] infiniband mlx5_0: Port: 1 Link DOWN
	EOF
	"$lndtrace" explain --json "$tmp/blame" >"$tmp/out" || true
	holds "$tmp/out" "map(select(.cause == \"link-down\") | .injected == true) == [$3]"
}
blamed 1 106 true
blamed 2 106 false
blamed 1 125 true
blamed 1 140 false
