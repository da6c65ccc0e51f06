#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# --ops over o2ib and tcp: counts beside lnetctl's, sizes, a delay rule, a resend, and a reload.
. tests/interop/messages.sh
in_lab_with_lustre --guests 2 ${LAB_KEEP:+--shared "$LAB_KEEP"}

other=$((3 - LAB_GUEST))

start_nets() {
	lnet_load
	insmod "$LUSTRE/lnet/klnds/socklnd/ksocklnd.ko"
	lnet_start 'o2ib(rail0) tcp(rail1)'
}

# counts_in KEY: the NIDs and counts of lnetctl's output, as JSON lines.
counts_in() {
	awk -v key="$1" '
		$1 == "-" && $2 == "nid:" { nid = $3; own = 0 }
		$1 == "statistics:" { own = 1 }
		own && $1 == "send_count:" { sent = $2 }
		own && $1 == "recv_count:" {
			printf "{\"lnetctl\":{\"%s\":\"%s\"},\"sent\":%d,\"received\":%d}\n", key, nid, sent, $2
			own = 0
		}'
}

lnetctl_counts() {
	lnetctl net show -v 4 | counts_in nid
	lnetctl peer show --nid "192.0.2.$other@o2ib" -v 4 | counts_in peer
}

run_lst() {
	lnetctl discover 192.0.2.2@o2ib >/dev/null
	lst_begin 192.0.2.1@o2ib 192.0.2.2@o2ib
	lst_add pings 100 2 ping
	lst_add writes 20 2 brw write size=64k
	lst_add reads 15 2 brw read size=128k
	for batch in pings writes reads; do
		lst_run $batch
	done
}

# A rule matches where it is, on the way out, and the ping's GET is the only message that it meets.
delay_a_ping() {
	for net in 192.0.2.2@o2ib 198.51.100.2@tcp; do
		lctl net_delay_add -s "${net/.2@/.1@}" -d "$net" -r 1 -l 3 -m GET >/dev/null
	done
	expect 0 lnetctl ping --timeout 20 192.0.2.2@o2ib
	lctl net_delay_del -a >/dev/null
}

fail_a_send() {
	lctl net_drop_add -s 192.0.2.1@o2ib -d 192.0.2.2@o2ib -r 1 -e remote_dropped >/dev/null
	lst_add resent 10 1 ping
	lst_run resent
	lctl net_drop_del -a >/dev/null
}

# Programs built in the tree, with the libraries that they need.
lctl() {
	LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$LUSTRE/lustre/utils/.libs "$LUSTRE/lustre/utils/.libs/lctl" "$@"
}

# shellcheck disable=SC2016 # for jq
checks_prelude='def total($wanted): where($wanted) | map(.count) | add // 0;'

start_nets
lustre_load lnet_selftest
watch_messages counts --ops
lab-barrier watching
on_guest 1 run_lst
sleep 1
lnetctl_counts >"$tmp/lnetctl"
stop_watcher counts
lab-barrier counted
keep "$tmp/counts" ops.jsonl
keep "$tmp/lnetctl" lnetctl.jsonl
cat "$tmp/lnetctl" >>"$tmp/counts"
checks "$tmp/counts" <<'END'
map(select(.lnetctl and .sent > 50) | .lnetctl | .nid // .peer | sub(".*@"; "")) | sort == ["o2ib", "o2ib", "tcp", "tcp"]

. as $all | map(select(.lnetctl)) | all(. as $theirs | all("sent", "received";
	. as $way | $theirs[$way] == ($all | total($theirs.lnetctl + {name: "size", direction: $way}))))

total({name: "size", op: "get", bytes: 65536}) == 40 and total({name: "size", op: "put", bytes: 131072}) == 30

total({name: "credit-wait"}) > 0 and total({name: "latency"}) > 0 and total({name: "failed"}) == 0
END

[[ $LAB_GUEST == 1 ]] || { lab-barrier faults && exit; }
watch_messages faults --ops
delay_a_ping
fail_a_send
lnetctl stats show >"$tmp/stats"

echo "Lustre unloads and comes back under the tracer"
lst end_session >/dev/null
lnet_stop
rmmod ksocklnd lnet
saw faults 'hook-detached.*message-walk'
start_nets
saw faults 'hook-attached.*ksocknal_send'
expect 0 lnetctl ping 198.51.100.2@tcp
stop_watcher faults
keep "$tmp/faults" faults.jsonl
lab-barrier faults
checks "$tmp/faults" <<END
map(select(.name == "latency" and .duration_ns > 2147483648)) | length > 0 and all(.duration_ns == 4294967296 and .op == "get" and .direction == "sent")

total({name: "credit-wait", duration_ns: 4294967296}) == total({name: "latency", duration_ns: 4294967296})

total({name: "failed", peer: "192.0.2.2@o2ib"}) > 0

total({name: "resent"}) | . > 0 and . == $(sed -n 's/^ *resend_count: //p' "$tmp/stats")

(map(.event == "hook-attached") | rindex(true)) as \$from | .[\$from:] | total({name: "size", op: "get", peer: "198.51.100.2@tcp"}) > 0
END
