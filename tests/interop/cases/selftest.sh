#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The kernel's lst drives and checks traffic against `serve --lst`.
. tests/interop/checks.sh
in_lab_with_lustre --guests 2

loops=4 concurrency=8
bytes=$((loops * concurrency * (4096 + 65536 + 1048576)))

run_batch() {
	lst_add "$1" "$loops" "$concurrency" "${@:2}"
	lst_run "$1"
	lst_found_no_error
}

console_sees_us() {
	expect 0 lst ping --group servers
	has "$tmp/out" "$our_nid: Active \[session: interop"
}

spoil_one_write() {
	echo 1 >/sys/module/lnet_selftest/parameters/brw_inject_errors
	lst_add spoilt 64 1 brw write check=full size=64k
	lst_run spoilt
	expect 0 lst show_error --session clients servers
	has "$tmp/err" "$our_nid: \[Session 1 brw errors"
}

we_are_no_client() {
	lst add_batch backwards
	lst add_test --batch backwards --from servers --to clients ping >"$tmp/out" 2>&1 || true
	has "$tmp/out" "failed on .*$our_nid: Operation not supported"
}

console_shows_our_rate() {
	lst_add endless -1 8 brw write check=simple size=1M
	lst run endless >/dev/null
	expect 0 lst stat --count 1 servers
	has "$tmp/out" '^\[R\] Avg: [0-9.]*[1-9][0-9.]* +MiB/s'
	lst stop endless >/dev/null
	lst_found_no_error
}

on_guest 1 lnet_start 'o2ib(rail0)'
on_guest 2 serve_start "$our_nid" --allow "$kernel_nid" --lst
on_guest 1 lst_begin "$kernel_nid" "$our_nid"
on_guest 1 console_sees_us
on_guest 1 run_batch pings ping
passed "lst ping"
for size in 4k 64k 1M; do
	for op in read write; do
		on_guest 1 run_batch "$op$size" brw "$op" check=full "size=$size"
		passed "lst brw $op check=full size=$size"
	done
done
on_guest 1 expect 0 lst end_session
on_guest 1 kernel_counted_no_error
on_guest 2 serve_stop 0
on_guest 2 holds "$tmp/serve" "last.lst | .read_bytes == $bytes and .written_bytes == $bytes and
	.sessions == 1 and .dropped + .failed + .corrupt == 0"
on_guest 2 lacks "$tmp/serve" '"event":"(op-failed|protocol-error|timeout|reject)"'
passed "$bytes bytes each way, and no error on either side"

on_guest 2 serve_start "$our_nid" --allow "$kernel_nid" --lst
on_guest 1 lst_begin "$kernel_nid" "$our_nid"
on_guest 1 console_shows_our_rate
on_guest 1 we_are_no_client
passed "lst stat reads our counters, and we decline to be a client"
on_guest 1 spoil_one_write
on_guest 2 serve_stop 1
on_guest 2 holds "$tmp/serve" 'last.lst.corrupt == 1'
passed "a write that the kernel spoils on purpose fails our check"
