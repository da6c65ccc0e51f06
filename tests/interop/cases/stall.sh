#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# lst on two rails, one of which goes silent: first at the client's end, then at the server's.
. tests/interop/messages.sh
in_lab_with_lustre --guests 2 ${LAB_KEEP:+--shared "$LAB_KEEP"}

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

both_rails_carry() {
	local first second

	first=$(packets rail0) second=$(packets rail1)
	sleep 2
	(($(packets rail0) - first > 100 && $(packets rail1) - second > 100)) || fail "a rail is idle"
}

start_both 'o2ib(rail0) o2ib1(rail1)'
watch_messages events
lab-barrier watching
now=${EPOCHREALTIME/./}
on_guest 1 tee "$LAB_SHARED/clock" <<<"$now" >/dev/null
clock_offset=$(($(<"$LAB_SHARED/clock") - now))

on_guest 1 lnetctl discover 192.0.2.2@o2ib >/dev/null
on_guest 1 lst_begin 192.0.2.1@o2ib 192.0.2.2@o2ib
on_guest 1 lst_add writes -1 16 brw write size=64k
on_guest 1 lst run writes >/dev/null
on_guest 1 both_rails_carry
lacks "$tmp/events" '"stall"'

on_guest 1 silence rxe1
on_guest 1 is_named rxe1 198.51.100.1@o2ib1 198.51.100.2@o2ib1
on_guest 1 speak
on_guest 1 saw events '"stall-end".*"peer":"198.51.100.2@o2ib1"'
lacks "$tmp/events" '"stall","device":"rxe0"'

on_guest 1 both_rails_carry
on_guest 2 silence rxe0
on_guest 1 is_named rxe0 192.0.2.1@o2ib 192.0.2.2@o2ib
on_guest 2 speak
on_guest 1 saw events '"stall-end".*"peer":"192.0.2.2@o2ib"'

stop_watcher events
keep "$tmp/events" stall.jsonl
checks "$tmp/events" <<'END'
where({event: "stall"}) | all(.cause == "lnd" and .count > 0 and .duration_ns >= 1e9)
END
