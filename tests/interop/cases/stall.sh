#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# lst on two rails, one of which goes silent: first at the client's end, then at the server's.
# LAB_KEEP names a folder in which to leave the recordings and the exporter's scrapes.
. tests/interop/messages.sh
. tests/monitoring/guest-lib.sh
in_lab_with_lustre --guests 2 ${LAB_KEEP:+--shared "$LAB_KEEP"}
port=9987
trap '(( $? == 0 )) || { grep -v hook "$tmp/events"; dmesg; } | tail -n 60 >&2' EXIT

# silence DEVICE: until speak. Notes when, by guest 1's clock.
silence() {
	background "$lndtrace" inject blackhole "$1" --for 2m --yes --force --no-verify --json >"$tmp/inject"
	injector=$!
	eventually 60 grep -q fault-start "$tmp/inject"
	echo $(($(time_of fault-start "$tmp/inject") + clock_offset)) >"$LAB_SHARED/silent-from"
}

speak() {
	kill -INT "$injector"
	wait "$injector"
}

# time_of PATTERN FILE: of the first such event, in microseconds.
time_of() {
	date -d "$(grep -m1 -E -- "$1" "$2" | sed 's/.*"time":"\([^"]*\)".*/\1/')" +%s%6N
}

# is_named DEVICE NID PEER
is_named() {
	local stall="\"stall\",\"device\":\"$1\".*\"nid\":\"$2\",\"peer\":\"$3\"" delay

	saw events "$stall"
	delay=$((($(time_of "$stall" "$tmp/events") - $(<"$LAB_SHARED/silent-from")) / 1000))
	echo "the stall from $2 to $3 was named after $delay ms"
	((delay > 0 && delay < 2000)) || fail "that is not within 2 s"
}

# heads_top PEER: in some frame, it is the first of the peers, for a stall.
heads_top() {
	awk -v peer="\"peer\":\"$1\"" '/"type":"summary"/ { peers = 0 }
		/"type":"peer"/ && !peers++ && index($0, peer) && /"trouble":"stall"/ { found = 1 }
		END { exit !found }' "$tmp/top"
}

# is_shown NID PEER NAME: by top and by the exporter, whose scrape is kept under that name.
is_shown() {
	(eventually 10 heads_top "$2") || fail "$2 does not head top: $(tail "$tmp/top")"
	exports "^lndtrace_peer_stalled_messages\{.*peer=\"$2\".*nid=\"$1\".*cause=\"lnd\"\} [1-9]"
	keep "$tmp/metrics" "$3.prom"
}

start_showing() {
	background "$lndtrace" top --json --interval 500ms >"$tmp/top"
	start_as_the_unit_would --listen "127.0.0.1:$port"
	exports '^lndtrace_hook_attached.*"message-walk".* 1$'
	eventually 60 grep -q summary "$tmp/top"
}

all_is_well() {
	scrape
	lacks "$tmp/metrics" '^lndtrace_peer_stalled_messages'
	keep "$tmp/metrics" healthy.prom
	lacks "$tmp/top" '"trouble":"stall"'
}

# It starts when the messages are stuck already.
doctor_finds() {
	expect 1 "$lndtrace" doctor
	has "$tmp/out" "$1.* stalled"
}

both_rails_carry() {
	local first second

	first=$(packets rail0) second=$(packets rail1)
	sleep 2
	(($(packets rail0) - first > 100 && $(packets rail1) - second > 100))
}

start_on_two_rails
watch_messages events
on_guest 1 start_showing
now=${EPOCHREALTIME/./}
on_guest 1 tee "$LAB_SHARED/clock" <<<"$now" >/dev/null
clock_offset=$(($(<"$LAB_SHARED/clock") - now))

on_guest 1 lst_add writes -1 16 brw write size=64k
on_guest 1 lst run writes >/dev/null
on_guest 1 eventually 30 both_rails_carry
lacks "$tmp/events" '"stall"'
on_guest 1 all_is_well

on_guest 1 silence rxe1
on_guest 1 is_named rxe1 198.51.100.1@o2ib1 198.51.100.2@o2ib1
on_guest 1 is_shown 198.51.100.1@o2ib1 198.51.100.2@o2ib1 silent-client
on_guest 1 speak
on_guest 1 saw events '"stall-end".*"peer":"198.51.100.2@o2ib1"'
lacks "$tmp/events" '"stall","device":"rxe0"'

on_guest 1 eventually 30 both_rails_carry
on_guest 2 silence rxe0
on_guest 1 is_named rxe0 192.0.2.1@o2ib 192.0.2.2@o2ib
on_guest 1 is_shown 192.0.2.1@o2ib 192.0.2.2@o2ib silent-server
on_guest 1 doctor_finds 192.0.2.2@o2ib
on_guest 2 speak
on_guest 1 saw events '"stall-end".*"peer":"192.0.2.2@o2ib"'

stop_watcher events
keep "$tmp/events" stall.jsonl
checks "$tmp/events" <<'END'
where({event: "stall"}) | length >= 2 and all(.cause == "lnd" and .count > 0 and .duration_ns >= 1e9)
END
