#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# collect on a real node: what the bundle holds, and that it leaves the node as it was.
. tests/interop/lib.sh
in_lab_with_lustre --guests 1
export PATH=$LUSTRE/lustre/utils/.libs:$PATH LD_LIBRARY_PATH+=:$LUSTRE/lustre/utils/.libs

# take STATUS [OPTION]...: a bundle, unpacked so that its host's folder is $node.
node=$tmp/lndtrace-bundle/guest1
take() {
	expect "$1" "$lndtrace" collect -o "$tmp/bundle.tar" "${@:2}"
	rm -rf "$node"
	tar -C "$tmp" -xf "$tmp/bundle.tar"
}

lnet_start 'o2ib(rail0)' peer_credits=16
lctl mark only-in-the-buffer
take 0
holds "$node/host.json" '.[0].nids == ["192.0.2.1@o2ib"]'
has "$node/kernel.log" "^$(date -u +%Y)-.*kernel: LNet: Added LNI 192.0.2.1@o2ib"
has "$node/sys/module/ko2iblnd/parameters/peer_credits" '^16$'
has "$node/sys/kernel/debug/lnet/nis" 192.0.2.1@o2ib
has "$node/lctl-version.txt" '^lctl 2\.'
has "$node/lnetctl/net-show.yaml" 'health value'
has "$node/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts" '^[0-9]'
expect 0 "$lndtrace" show --json "$tmp/bundle.tar"
holds "$tmp/out" 'map(.host) | unique == ["guest1"]'

# The first bundle left the debug buffer alone. The second takes the log from a journal.
mount -t cgroup2 cgroup /sys/fs/cgroup
background /lib/systemd/systemd-journald
journal_has_log() {
	journalctl --quiet --dmesg | grep 'Added LNI' >/dev/null
}
(eventually 30 journal_has_log) || fail "$(dmesg | tail -n 5; journalctl --dmesg 2>&1 | tail -n 5)"
dmesg --clear
take 0 --debug-log
has "$node/debug.log" only-in-the-buffer
has "$node/kernel.log" "^$(date -u +%Y)-.*kernel: LNet: Added LNI 192.0.2.1@o2ib"

expect 1 as_nobody "$lndtrace" collect -o /dev/null
has "$tmp/err" 'takes root'
