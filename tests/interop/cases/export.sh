#!/bin/bash
# export and top on the kernel's LNet: NI state, health and messages, a reject, and an injected fault.
. tests/interop/lib.sh
. tests/monitoring/guest-lib.sh
in_lab_with_lustre --guests 1
port=9987

lnet_start 'o2ib(rail0) o2ib1(rail1)'
start_as_the_unit_would --listen "127.0.0.1:$port"
ni='host="guest1",nid="192.0.2.1@o2ib",device="rxe0",port="1"'
exports "^lndtrace_ni_up\{$ni\} 1$"
has "$tmp/metrics" "^lndtrace_ni_health\{$ni\} 1000$"
has "$tmp/metrics" "^lndtrace_ni_credits\{$ni\} 256$"
has "$tmp/metrics" "^lndtrace_messages_total\{$ni,direction=\"sent\"\} 0$"
has "$tmp/metrics" '^lndtrace_hook_attached.*module="ko2iblnd"\} 1$'

echo "Nothing listens at the peer"
! lnetctl ping 198.51.100.2@o2ib1 >/dev/null 2>&1 || fail "the ping was answered"
exports '^lndtrace_rejects_total.*nid="198.51.100.1@o2ib1".*reason="no-listener",direction="received",harmful="true",injected="false"\} [1-9]'
exports '^lndtrace_messages_total.*nid="198.51.100.1@o2ib1".*direction="sent"\} [1-9]'

echo "What an injected fault does to LNet counts as injected"
background "$lndtrace" inject port-err rxe0 --for 10m --yes --force --no-verify >/dev/null
exports "^lndtrace_ni_injected\{$ni\} 1$"
expect 0 "$lndtrace" top --json --count 1 --interval 100ms
holds "$tmp/out" 'any(.nid == "192.0.2.1@o2ib" and .state == "down") and any(.peer == "198.51.100.2@o2ib1")'
kill -INT $!
wait $!
if ! lustre_is_before 2.17; then
	echo "An NI whose status stays down has not recovered"
	sleep 3
	exports "^lndtrace_ni_up\{$ni\} 0$"
	lacks "$tmp/metrics" '^lndtrace_recovery_duration_seconds_count.* [1-9]'
	lnet_revive 192.0.2.1@o2ib
fi
exports "^lndtrace_recovery_duration_seconds_count\{$ni,injected=\"true\"\} 1$"
has "$tmp/metrics" "^lndtrace_ni_downs_total\{$ni,injected=\"true\"\} 1$"
has "$tmp/metrics" "^lndtrace_ni_downs_total\{$ni,injected=\"false\"\} 0$"

echo "Lustre unloads under the exporter, and its NIs go"
# Lustre 2.15 can hit an assertion if it has connections as it stops, and recovery pings make more.
if lustre_is_before 2.16; then
	lnetctl peer del --prim_nid 198.51.100.2@o2ib1
	lnetctl net set --all --health 1000
	sleep 2
	for net in o2ib o2ib1; do
		"$LUSTRE/lustre/utils/lctl" --net $net disconnect
	done
	sleep 2
fi
lnet_stop
has_no_ni() {
	! scraped '^lndtrace_ni_up'
}
eventually 120 has_no_ni
has "$tmp/metrics" '^lndtrace_port_up'
lacks "$tmp/exporter" cannot
