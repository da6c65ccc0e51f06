#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# In a storm of a million events each is printed or counted as lost, memory stays flat, and
# filters drop events before they take up the buffer.
. tests/lab/lib.sh
. tests/lab/watch.sh
in_lab_on_both_kernels --timeout 420

sm_change=13 lid_change=11

memory() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/${watchers[$1]}/status"
}

# Until the buffer has room for it, the marker is lost like any event.
has_caught_up() {
	grep -q "lid-change.*$1" "$tmp/all" && return
	fire "$1" 1 $lid_change 1
	((++fired))
	sleep 0.5
	return 1
}

start_watcher kind "$lndtrace" watch --no-pin --buffer 64KiB -e lid-change
start_watcher device "$lndtrace" watch --no-pin --buffer 64KiB -e '[ls]*-change' -d rail1
start_watcher nid "$lndtrace" watch --no-pin --buffer 64KiB -e sm-change -n '198.51.100.*@o2ib'
start_watcher unfiltered "$lndtrace" watch --no-pin --buffer 64KiB -e sm-change
kill -STOP "${watchers[@]}"
fire rxe0 1 $sm_change 5000
fire rxe1 1 $lid_change 1
kill -CONT "${watchers[@]}"
stop_watcher "${!watchers[@]}"
has "$tmp/kind.err" ' 1 event in .*, 0 lost'
has "$tmp/device.err" ' 1 event in .*, 0 lost'
has "$tmp/nid.err" ' 0 events in .*, 0 lost'
has "$tmp/unfiltered.err" ', 4[0-9]{3} lost'
has "$tmp/unfiltered" 'lost .* 4[0-9]{3} events were lost from ib_dispatch_event'

start_watcher all "$lndtrace" watch --json --no-pin --buffer 1MiB -e sm-change,lid-change
fired=20000
kill -STOP "${watchers[all]}"
fire rxe0 1 $sm_change $fired
kill -CONT "${watchers[all]}"
eventually 120 has_caught_up rxe1
before=$(memory all)
fire rxe0 1 $sm_change 1000000
((fired += 1000000))
eventually 120 has_caught_up rxe2
after=$(memory all)
stop_watcher all

printed=$(grep -c -e '-change"' "$tmp/all")
lost=$(grep '"lost"' "$tmp/all" | jq -s 'map(.count) | add')
echo "fired $fired, printed $printed, lost $lost; memory $before KiB, then $after KiB"
((printed + lost == fired)) || fail "events are unaccounted for"
((printed > 10000 && lost > 0)) || fail "the storm should have been partly printed and partly lost"
((after <= before + 256)) || fail "memory grew"
has "$tmp/all.err" " $printed events in .*, $lost lost"
