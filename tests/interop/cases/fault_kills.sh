#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# A drill on guest 2 faults guest 1's LNet. Each fault is undone after kill -9 of the runner, of its
# ssh, and of the agent.
. tests/interop/faults.sh
in_lab_with_lustre --guests 2

faults=(reject:rxe0 drop:rxe0 hold-completions:rxe1 delay:rxe1)

# start_drill TIME: all four, for that long.
start_drill() {
	cat >"$tmp/drill.yaml" <<-END
		nodes: {server: {kind: kernel, host: guest1}}
		duration: 10m
		steps:
		  - {at: 0, inject: reject, target: server/1, for: $1}
		  - {at: 0, inject: drop, target: server/1, for: $1}
		  - {at: 0, inject: hold-completions, target: server/2, for: $1}
		  - {at: 0, inject: delay, target: server/2, for: $1}
	END
	background "$lndtrace" run "$tmp/drill.yaml" --yes --force --no-kernel >/dev/null
	runner=$!
}

# active COUNT
active() {
	"$lndtrace" inject --list --json >"$tmp/active"
	(($(wc -l <"$tmp/active") == $1))
}

kill_runner() {
	kill -9 "$runner"
}

# A shell lies between the two.
kill_ssh() {
	kill -9 "$(pgrep -xP "$(pgrep -d, -P "$runner")" ssh)"
}

kill_agent() {
	local watchdog fault

	watchdog=$(jq -s 'map(.watchdog // empty)[0]' "$tmp/active")
	kill -9 $(($(ps -o ppid= -p "$watchdog")))
	active 4 || fail "a fault was over before the kill"
	for fault in "${faults[@]}"; do
		ends_on_time "${fault%:*}" "${fault#*:}"
	done
}

all_is_undone() {
	eventually 60 active 0
	nothing_is_left
	lnet_connect 192.0.2.2@o2ib
	lnet_connect 198.51.100.2@o2ib1
	echo "All is undone after kill -9 of the $1"
}

# survives GUEST VICTIM TIME
survives() {
	on_guest 2 start_drill "$3"
	on_guest 1 eventually 60 active ${#faults[@]}
	on_guest "$1" "kill_$2"
	on_guest 1 all_is_undone "$2"
}

start_two_rails
ssh_start
on_guest 2 lnet_connect 198.51.100.1@o2ib1
survives 2 runner 9m
survives 2 ssh 9m
survives 1 agent 12s
kernel_is_sound
