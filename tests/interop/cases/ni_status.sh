#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# watch says that an NI is up only when LNet does, whichever way it has to learn that.
. tests/interop/lib.sh
. tests/lab/watch.sh
in_lab_with_lustre --guests 1 --timeout 300

nid=198.51.100.1@o2ib1

without_debugfs() {
	exec unshare -m sh -ec 'mount -t tmpfs none /sys/kernel/debug
		exec "$@"' - "$@"
}

sysctl -q kernel.perf_event_paranoid=2
lnet_load
lustre_load ko2iblnd
lnet_start 'o2ib(rail0) o2ib1(rail1)'
watch=("$lndtrace" watch --json --no-pin -e 'ni-down,ni-up,port-active')
start_watcher ioctl without_debugfs "${watch[@]}"
start_watcher neither without_debugfs setpriv --bounding-set -sys_admin "${watch[@]}"

fire rxe1 1 10 1
saw ioctl '"ni-down"'
# LNet must have stored the status as down.
sleep 3
fire rxe1 1 9 1
saw ioctl '"port-active"'
if ! lustre_is_before 2.17; then
	sleep 3
	lnetctl net show --net o2ib1 >"$tmp/shown"
	has "$tmp/shown" 'status: down'
	lacks "$tmp/ioctl" '"ni-up"'
fi
lnet_revive $nid
saw ioctl '"ni-up"'
stop_watcher ioctl neither

checks "$tmp/ioctl" <<<'where({device: "rxe1"}) | once({event: "ni-down"}) and once({event: "ni-up"})'
# Before 2.16 the status is the flag.
lustre_is_before 2.16 ||
	checks "$tmp/neither" <<<"once({event: \"blind\", name: \"ni-status\", nid: \"$nid\"}) and count({event: \"ni-up\"}) == 0"
