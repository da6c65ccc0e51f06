#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# watch on Lustre's own ko2iblnd: rejects in both directions, NIs, closed and abandoned
# connections, and unloading while traced. Guest 2 traces without module BTF.
. tests/interop/lib.sh
. tests/lab/watch.sh
in_lab_with_lustre --guests 2 --timeout 600

ours=192.0.2.$LAB_GUEST@o2ib theirs=192.0.2.$((3 - LAB_GUEST))@o2ib

unload_lustre() {
	lnet_stop
	rmmod lnet libcfs
}

start_lustre() {
	lnet_load
	lustre_load ko2iblnd "$@"
	eventually 120 has_attached $((++loads))
	lnet_start 'o2ib(rail0) o2ib1(rail1)'
	lnetctl set discovery 0
	lnetctl set retry_count 0
}

has_attached() {
	[[ $(grep -cE '"blind".*"(lnet|ko2iblnd)"' "$tmp/watch") == $((2 * $1)) ]]
}

pings() {
	lnetctl ping --timeout 30 "$theirs" >/dev/null
}

ping_fails() {
	! lnetctl ping --timeout "$2" "$1" >/dev/null 2>&1 || fail "$1 answered"
}

fault_the_port() {
	fire rxe1 1 10 2
	saw watch '"ni-down"'
	expect 1 "$lndtrace" doctor --json --no-pin
	holds "$tmp/out" 'any(.check == "lnet" and .detail == "198.51.100.1@o2ib1 is down")'
	fire rxe1 1 9 2
	lnet_revive 198.51.100.1@o2ib1
	saw watch '"ni-up"'
}

notes_neterror_off() {
	echo -neterror >/sys/kernel/debug/lnet/printk
	expect 0 "$lndtrace" doctor --json --no-pin
	holds "$tmp/out" 'any(.check == "neterror" and .status == "note" and (.fix | test("[+]neterror")))'
	holds "$tmp/out" 'any(.hook == "kiblnd_close_conn_locked" and .mechanism == "kprobe")'
}

be_deaf() {
	until [[ -e $tmp/enough ]]; do sleep 1; done | build/tests/programs/cm_actor 192.0.2.12 192.0.2.12 deaf:987
}

listen_without_answering() {
	ip address add 192.0.2.12/24 dev rail0
	background be_deaf >"$tmp/deaf"
	eventually 60 grep -q ready "$tmp/deaf"
}

# Before 2.16 the message fails at once (LU-16184), and the attempt to connect goes on.
gives_up_dialling() {
	if lustre_is_before 2.16; then
		eventually 30 sh -c 'dmesg | grep "Timed out tx for 192.0.2.12@o2ib"'
	else
		saw watch '"conn-failed".*"peer":"192.0.2.12@o2ib".*"ENETDOWN"'
	fi
}

loads=0
if ((LAB_GUEST == 1)); then
	start_watcher watch "$lndtrace" watch --json --pin
	start_lustre peer_credits=32 timeout=20
else
	start_watcher watch without_module_btf "$lndtrace" watch --json --no-pin
fi
on_guest 2 true
on_guest 1 ping_fails "$theirs" 10
on_guest 2 start_lustre
on_guest 1 lnet_connect "$theirs"
on_guest 1 fault_the_port
on_guest 2 notes_neterror_off
on_guest 2 listen_without_answering
on_guest 1 ping_fails 192.0.2.12@o2ib 1
on_guest 1 gives_up_dialling
on_guest 2 touch "$tmp/enough"

# Only a tracer that starts now finds a connection older than itself.
on_guest 1 start_watcher late "$lndtrace" watch --json --no-pin -e conn-down
on_guest 2 tc qdisc add dev rail0 root netem loss 100%
on_guest 1 ping_fails "$theirs" 1
on_guest 1 saw late '"conn-down"'
on_guest 2 tc qdisc del dev rail0 root

on_guest 2 unload_lustre
on_guest 2 start_lustre
on_guest 1 eventually 120 pings
on_guest 1 unload_lustre
on_guest 2 saw watch '"peer-close"'
stop_watcher "${!watchers[@]}"

checks_prelude="{nid: \"$ours\", peer: \"$theirs\", device: \"rxe0\", netdev: \"rail0\"} as \$pair |"
if ((LAB_GUEST == 1)); then
	checks "$tmp/watch" <<'END'
where($pair + {event: "reject", reason: "no-listener"}) | length > 0 and all(.direction == "received")

count($pair + {event: "reject", direction: "received", reason: "queue-depth", queue_depth: 8, offered_depth: 32}) > 0

count($pair + {event: "conn-up", direction: "sent", queue_depth: 8, max_frags: 257, offered_depth: 32, attempts: 2}) > 0

where({nid: "198.51.100.1@o2ib1", device: "rxe1", port: 1, netdev: "rail1"})
	| count({event: "port-err"}) == 2 and once({event: "ni-down"}) and once({event: "ni-up"})

where($pair + {event: "conn-down", cause: "local-close"}) | (first.error | IN("EIO", "ETIMEDOUT")) and last.error == null

once({event: "hook-detached", name: "kiblnd_close_conn_locked"})
END
	checks "$tmp/late" <<<"first | has_all(\$pair) and .error != null"
else
	checks "$tmp/watch" <<'END'
where($pair + {event: "reject", reason: "no-listener"}) | length > 0 and all(.direction == "sent" and .offered_depth == 32)

count($pair + {event: "reject", direction: "sent", reason: "queue-depth", queue_depth: 8, offered_depth: 32})
	== count($pair + {event: "conn-request", queue_depth: 32})

count($pair + {event: "conn-up", direction: "received", queue_depth: 8, offered_depth: 32, attempts: 2}) > 0

count($pair + {event: "conn-down", cause: "peer-close"}) > 0 and count({event: "hook-attached", name: "kiblnd_cq_event"}) == 2
END
fi
